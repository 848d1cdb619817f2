"""Which attention kernel the GPU would have run."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch.nn.attention import SDPBackend

from .._frames import warn

# PyTorch moves cuDNN from last to first on some GPUs.
_DEFAULT_ORDER = ["flash", "efficient", "math"]
_KERNELS: dict[SDPBackend, tuple[str, Callable[[], bool]]] = {
    SDPBackend.FLASH_ATTENTION: ("flash", torch.backends.cuda.flash_sdp_enabled),
    SDPBackend.EFFICIENT_ATTENTION: ("efficient", torch.backends.cuda.mem_efficient_sdp_enabled),
    SDPBackend.MATH: ("math", torch.backends.cuda.math_sdp_enabled),
    SDPBackend.CUDNN_ATTENTION: ("cudnn", torch.backends.cuda.cudnn_sdp_enabled),
}
# From this release on, fused kernels take 3 dims, and more ways of sharing keys among heads.
_WIDER_FUSION = (2, 14)

_ADVICE = """\
scaled_dot_product_attention with dropout: each of the GPU's kernels has its own mask, so give \
shardrand.torch.mode the one that the original run used:
  attention="flash"      float16 or bfloat16 on an A100, RTX 30 or later, with no attn_mask
  attention="efficient"  float32, or with an attn_mask, or float16 on a V100 or T4
  attention="math"       float64, or bfloat16 on a V100 or T4
For 16-bit inputs on an H100 or B200, PyTorch prefers cuDNN (after 9.15), whose mask is unknown; \
such a run can be replayed only if it chose another kernel with sdpa_kernel."""


class Call(NamedTuple):
    query: torch.Tensor
    key: torch.Tensor
    value: torch.Tensor
    attn_mask: torch.Tensor | None
    is_causal: bool
    enable_gqa: bool
    dtype: torch.dtype  # after autocast

    @property
    def inputs(self) -> tuple[torch.Tensor, ...]:
        return self.query, self.key, self.value


def find_obstacles(call: Call, release: tuple[int, ...]) -> dict[str, str]:
    """For each kernel that does not take these shapes, why."""
    is_wide = release >= _WIDER_FUSION
    if common := _obstacle_to_fusion(call, is_wide):
        return dict.fromkeys(("flash", "efficient", "cudnn"), common)
    found = {"flash": _obstacle_to_flash(call), "efficient": _obstacle_to_efficient(call, is_wide)}
    return {kernel: obstacle for kernel, obstacle in found.items() if obstacle}


def _obstacle_to_fusion(call: Call, is_wide: bool) -> str | None:
    dims = [x.ndim for x in call.inputs]
    if dims != [4, 4, 4] and not (is_wide and dims == [3, 3, 3]):
        return f"inputs of {dims} dims"
    if len({x.shape[:-3] for x in call.inputs}) > 1:
        return "a batch that is broadcast"
    heads, key_heads, value_heads = (x.size(-3) for x in call.inputs)
    may_share = call.enable_gqa or (is_wide and key_heads == 1)
    if key_heads != value_heads or not (heads == key_heads or may_share):
        return "heads that are broadcast"
    read = call.inputs if call.attn_mask is None else (*call.inputs, call.attn_mask)
    if any(x.stride()[-1:] != (1,) for x in read) and call.query.size(-1) > 1:
        return "a last dim whose stride is not 1"
    return None


def _obstacle_to_flash(call: Call) -> str | None:
    if call.attn_mask is not None:
        return "an attn_mask"
    if call.query.size(-1) > 256:
        return "heads of more than 256 features"
    if call.query.size(-1) != call.value.size(-1):
        return "queries and values with different numbers of features"
    if call.is_causal and call.query.size(-2) != call.key.size(-2):
        return "is_causal with queries and keys of different lengths"
    return None


def _obstacle_to_efficient(call: Call, is_wide: bool) -> str | None:
    if call.query.size(-3) != call.key.size(-3) and not is_wide:
        return "enable_gqa before PyTorch 2.14"
    if any(x.size(-1) * call.dtype.itemsize % 16 for x in call.inputs):
        return "heads whose size is not a multiple of 16 bytes"
    return None


def choose_kernel(named: str | None, dtype: torch.dtype, obstacles: dict[str, str]) -> str:
    """The one that the mode names, unless `sdpa_kernel` rules it out or puts another first.

    A kernel that is named may take any dtype: a CPU often replays a 16-bit run in float32.
    """
    allowed = _allowed_kernels()
    order = [name for name in allowed if name != "cudnn"]
    is_reordered = order != sorted(order, key=_DEFAULT_ORDER.index)
    # Where no GPU runs, only the program can have put cuDNN first.
    is_reordered |= bool(order) and allowed[0] == "cudnn" and not torch.cuda.is_initialized()
    if len(allowed) == 1:
        named = allowed[0]
    is_preferred = named in allowed and not is_reordered
    if named and is_preferred and named not in obstacles:
        return named

    able = [name for name in allowed if name not in obstacles and _takes(name, dtype)]
    if not able:
        raise RuntimeError(
            f"scaled_dot_product_attention: none of the kernels {allowed} takes these inputs of "
            f"{dtype}. {'; '.join(f'{name} cannot have {why}' for name, why in obstacles.items())}"
        )
    depends_on_the_gpu = len(able) > 1 and ("cudnn" in able or "flash" in able)
    if named is None and not is_reordered and (order == _DEFAULT_ORDER or depends_on_the_gpu):
        raise NotImplementedError(_ADVICE)
    if named and is_preferred:
        warn(
            f"the {named} attention kernel does not take {obstacles[named]}, so this call gets "
            f"the {able[0]} kernel's dropout, as it would on the GPU"
        )
    return able[0]


def _allowed_kernels() -> list[str]:
    """By `sdpa_kernel`, in its order."""
    backends = map(SDPBackend, torch._C._get_sdp_priority_order())
    rows = (_KERNELS[backend] for backend in backends if backend in _KERNELS)
    return [name for name, is_enabled in rows if is_enabled()]


def _takes(kernel: str, dtype: torch.dtype) -> bool:
    if dtype in (torch.float16, torch.bfloat16):
        return True
    return kernel == "math" or (kernel == "efficient" and dtype == torch.float32)
