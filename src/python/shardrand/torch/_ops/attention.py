"""`scaled_dot_product_attention` with the dropout of one of the GPU's kernels."""

import math
from contextlib import nullcontext

import torch
from torch import nn
from torch.distributed.tensor import DTensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from .._state import Mode
from .attention_choice import Call, choose_kernel

_CPU_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.MATH]

# The mask is an op, so that a recording sees it as it sees any other draw.
torch.library.define(
    "shardrand::attention_mask_",
    "(Tensor(a!) keep, float p, str kernel) -> Tensor(a!)",
    tags=torch.Tag.nondeterministic_seeded,
)


def attend(
    mode: Mode,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attn_mask: torch.Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> torch.Tensor:
    inputs = query, key, value
    if dropout_p == 0 or not mode.takes(query.device, query) or any(x.numel() == 0 for x in inputs):
        # The program may have allowed only kernels that a CPU lacks.
        stands_for_gpu = query.is_cpu and mode.takes(query.device, query)
        is_confined = stands_for_gpu and not torch.backends.cuda.math_sdp_enabled()
        with sdpa_kernel(_CPU_KERNELS) if is_confined else nullcontext():
            return functional.scaled_dot_product_attention(
                *inputs, attn_mask, dropout_p, is_causal, scale=scale, enable_gqa=enable_gqa
            )
    dtype = _checked_dtype(mode, inputs, attn_mask, is_causal)
    call = Call(*inputs, attn_mask, dropout_p, is_causal, enable_gqa, dtype)
    kernel = choose_kernel(mode.attention, call, mode.filler.generator)
    if kernel != mode.attention:
        mode.require_no_lost_autocast(query)  # The dtype had a say in the choice.

    is_narrow = kernel == "math" and torch.backends.cuda.fp16_bf16_reduction_math_sdp_allowed()
    precision = dtype if is_narrow else torch.promote_types(dtype, torch.float32)
    query, key, value = (x.to(dtype).to(precision) for x in inputs)
    if enable_gqa:
        heads = query.size(-3)
        key, value = (x.repeat_interleave(heads // x.size(-3), dim=-3) for x in (key, value))
    if attn_mask is not None:
        attn_mask = attn_mask.to(_cast_dtype(attn_mask))
    with torch._C._DisableAutocast():
        weights = _weights(query, key, attn_mask, is_causal, scale)
        output = (_dropped(mode, weights, dropout_p, kernel) @ value).to(dtype)
    return _laid_out(output, kernel, call.query)


def _checked_dtype(
    mode: Mode,
    inputs: tuple[torch.Tensor, ...],
    attn_mask: torch.Tensor | None,
    is_causal: bool,
) -> torch.dtype:
    if any(isinstance(x, DTensor) or x.is_nested for x in inputs):
        raise mode.filler.refusal("attention dropout of DTensors or nested tensors")
    dtype, *others = dtypes = [_cast_dtype(x) for x in inputs]
    if others != [dtype, dtype]:
        raise RuntimeError(f"query, key and value: expected one dtype, got {dtypes}")
    if attn_mask is None:
        return dtype
    if type(attn_mask) not in (torch.Tensor, nn.Parameter):
        raise mode.filler.refusal(f"attention dropout with a {type(attn_mask).__name__} as mask")
    if is_causal:
        raise RuntimeError("attn_mask: expected none together with is_causal=True")
    if _cast_dtype(attn_mask) not in (torch.bool, torch.float32, dtype):
        raise RuntimeError(f"attn_mask: expected bool, float32 or {dtype}, got {attn_mask.dtype}")
    return dtype


def _cast_dtype(tensor: torch.Tensor) -> torch.dtype:
    device = "cuda" if tensor.is_cpu and torch.is_autocast_enabled("cuda") else tensor.device.type
    is_cast = device != "meta" and torch.is_autocast_enabled(device)
    if is_cast and tensor.is_floating_point() and tensor.dtype != torch.float64:
        return torch.get_autocast_dtype(device)
    return tensor.dtype


def _weights(
    query: torch.Tensor,
    key: torch.Tensor,
    attn_mask: torch.Tensor | None,
    is_causal: bool,
    scale: float | None,
) -> torch.Tensor:
    """Follows PyTorch's math kernel, which splits the scale between the two factors."""
    scale = 1 / math.sqrt(query.size(-1)) if scale is None else scale
    root = math.sqrt(abs(scale))
    scores = (query * math.copysign(root, scale)) @ (key.mT * root)
    if is_causal:
        attn_mask = scores.new_ones(scores.shape[-2:], dtype=torch.bool).tril()
    if attn_mask is not None:
        attn_mask = attn_mask.expand_as(scores)
        is_bool = attn_mask.dtype == torch.bool
        scores = scores.masked_fill(~attn_mask, -math.inf) if is_bool else scores + attn_mask
    return torch._safe_softmax(scores, -1)


def _dropped(mode: Mode, weights: torch.Tensor, p: float, kernel: str) -> torch.Tensor:
    if kernel == "math" and 0 < p < 1:
        return torch.native_dropout(weights, p, True)[0]
    if kernel == "math":
        return torch.dropout(weights, p, True)
    transforms = torch._C._functorch.get_interpreter_stack() or []
    if any(one.key() == torch._C._functorch.TransformType.Vmap for one in transforms):
        raise mode.filler.refusal("a fused kernel's attention dropout under vmap")
    with torch._C._DisableFuncTorch():  # whose tensors have no memory of their own
        keep = torch.empty((1, *weights.shape)[-4:], dtype=torch.bool, device=weights.device)
        torch.ops.shardrand.attention_mask_(keep, p, kernel)
    return weights * keep.view(weights.shape) / (1 - p)


def _laid_out(output: torch.Tensor, kernel: str, query: torch.Tensor) -> torch.Tensor:
    """Lays the output out as the kernel does, which decides a later dropout's mask."""
    if kernel == "math":
        return output
    if kernel == "flash":
        return torch.empty_like(query, dtype=output.dtype).copy_(output)
    return output.transpose(-3, -2).contiguous().transpose(-3, -2)
