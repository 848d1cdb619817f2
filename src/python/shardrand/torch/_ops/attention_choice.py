"""Which attention kernel the GPU would have run."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch.nn.attention import SDPBackend

from ..._generator import Generator
from .._releases import Release, agreed
from .._state import pytorchs_generators
from .capability import Capability, possible_capabilities

# PyTorch moves cuDNN from last to first on some GPUs.
_DEFAULT_ORDER = ["flash", "efficient", "math"]
_KERNELS: dict[SDPBackend, tuple[str, Callable[[], bool]]] = {
    SDPBackend.FLASH_ATTENTION: ("flash", torch.backends.cuda.flash_sdp_enabled),
    SDPBackend.EFFICIENT_ATTENTION: ("efficient", torch.backends.cuda.mem_efficient_sdp_enabled),
    SDPBackend.MATH: ("math", torch.backends.cuda.math_sdp_enabled),
    SDPBackend.CUDNN_ATTENTION: ("cudnn", torch.backends.cuda.cudnn_sdp_enabled),
}
_NAMES = {name for name, _ in _KERNELS.values()}
# From this release on, fused kernels take 3 dims, and more ways of sharing keys among heads.
_WIDER_FUSION = (2, 14)

_ALIGNED_INPUTS = (2, 13)  # From this release on, the efficient kernel declines others.
_CUDNN_IN_SIXTEENTHS = (2, 12)  # From this release on, cuDNN declines other rates of dropout.
_CUDNN_FIRST = (2, 9)  # From this release on, and in 2.5.0, cuDNN goes first on an H100 or B200.

_UNKNOWN_GPU = """\
scaled_dot_product_attention with dropout: the kernel, and so the mask, depends on which GPU this \
is. Name it as shardrand.gpus() does, or name the kernel that ran, as in attention="flash"."""
_UNKNOWN_MASK = """\
scaled_dot_product_attention: shardrand does not know the dropout mask of cuDNN, which PyTorch \
picks here. If the run had cuDNN 9.15 or older, or turned it off, name the kernel that ran, as in \
attention="flash"."""


class Call(NamedTuple):
    query: torch.Tensor
    key: torch.Tensor
    value: torch.Tensor
    attn_mask: torch.Tensor | None
    dropout_p: float
    is_causal: bool
    enable_gqa: bool
    dtype: torch.dtype  # after autocast

    @property
    def inputs(self) -> tuple[torch.Tensor, ...]:
        return self.query, self.key, self.value


def _find_obstacles(call: Call, release: Release, capability: Capability) -> dict[str, str]:
    """Tells, for each kernel that does not take these shapes on this GPU, why."""
    if common := _obstacle_to_fusion(call, release >= _WIDER_FUSION):
        return dict.fromkeys(("flash", "efficient", "cudnn"), common)
    found = {
        "flash": _obstacle_to_flash(call, capability),
        "efficient": _obstacle_to_efficient(call, release, capability),
        "cudnn": _obstacle_to_cudnn(call, release),
    }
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


def _obstacle_to_flash(call: Call, capability: Capability) -> str | None:
    if capability < (8, 0):
        return "a GPU from before Ampere"
    is_training = torch.is_grad_enabled() and any(x.requires_grad for x in call.inputs)
    has_little_shared_memory = (8, 6) <= capability <= (8, 9) or capability >= (12, 0)
    if is_training and has_little_shared_memory and call.query.size(-1) > 192:
        return "heads of more than 192 features to train on this GPU"
    if call.attn_mask is not None:
        return "an attn_mask"
    if call.query.size(-1) > 256:
        return "heads of more than 256 features"
    if call.query.size(-1) != call.value.size(-1):
        return "queries and values with different numbers of features"
    if call.is_causal and call.query.size(-2) != call.key.size(-2):
        return "is_causal with queries and keys of different lengths"
    return None


def _obstacle_to_efficient(call: Call, release: Release, capability: Capability) -> str | None:
    if call.query.size(-3) != call.key.size(-3) and release < _WIDER_FUSION:
        return "enable_gqa before PyTorch 2.14"
    size = call.dtype.itemsize
    uses_tensor_cores = capability >= ((7, 0) if size == 2 else (8, 0))
    if uses_tensor_cores and any(x.size(-1) * size % 16 for x in call.inputs):
        return "heads whose size is not a multiple of 16 bytes"
    # An input that autocast converts starts a storage of its own.
    offsets = [int(x.storage_offset()) * size for x in call.inputs if x.dtype == call.dtype]
    if release >= _ALIGNED_INPUTS and capability >= (8, 0) and any(x % 16 for x in offsets):
        return "inputs that are not aligned to 16 bytes"
    return None


def _obstacle_to_cudnn(call: Call, release: Release) -> str | None:
    """Leaves out the limits that depend on cuDNN's version, so that a doubt ends in a refusal."""
    if release >= _CUDNN_IN_SIXTEENTHS and call.dropout_p * 16 % 1:
        return "a dropout_p that is no multiple of 1/16"
    if any(x.size(-1) > 256 or x.size(-1) % 8 for x in call.inputs):
        return "heads whose features are over 256, or no multiple of 8"
    if 1 in (call.query.size(-2), call.key.size(-2)):
        return "a single query or key"
    return None


def choose_kernel(named: str | None, call: Call, generator: Generator) -> str:
    """Returns PyTorch's choice, or the kernel that is named if that one can have run."""

    def under(release: Release) -> str:
        choices = {_choose(named, call, release, one) for one in possible_capabilities(generator)}
        kernels = [choice for choice in choices if choice in _NAMES]
        if not kernels:
            raise RuntimeError(f"scaled_dot_product_attention: {min(choices)}")
        if len(kernels) > 1 and named not in kernels:
            raise NotImplementedError(_UNKNOWN_GPU)
        return named if named in kernels else kernels[0]

    kernel = agreed(generator, "the kernel of scaled_dot_product_attention", under)
    if kernel == "cudnn":
        raise NotImplementedError(_UNKNOWN_MASK)
    return kernel


def _choose(named: str | None, call: Call, release: Release, capability: Capability) -> str:
    """Returns a kernel, or why there is none.

    A kernel that is named may take any dtype: a CPU often replays a 16-bit run in float32.
    """
    allowed, obstacles = _allowed_kernels(), _find_obstacles(call, release, capability)
    order = [name for name in allowed if name != "cudnn"]
    is_reordered = order != sorted(order, key=_DEFAULT_ORDER.index)
    # Where no GPU runs, only the program can have put cuDNN first.
    is_reordered |= bool(order) and allowed[0] == "cudnn" and not pytorchs_generators()
    if len(allowed) == 1:
        named = allowed[0]
    if named and named in allowed and not is_reordered and named not in obstacles:
        return named

    able = [one for one in allowed if one not in obstacles and _takes(one, call.dtype, capability)]
    if not able:
        reasons = "; ".join(f"{name} cannot have {why}" for name, why in obstacles.items())
        return f"none of the kernels {allowed} takes these inputs of {call.dtype}. {reasons}"
    prefers_cudnn = capability[0] in (9, 10) and (release >= _CUDNN_FIRST or release == (2, 5))
    if "cudnn" in able and prefers_cudnn and named is None and not is_reordered:
        return "cudnn"
    return able[0]


def _allowed_kernels() -> list[str]:
    """Returns those that `sdpa_kernel` allows, in its order."""
    backends = map(SDPBackend, torch._C._get_sdp_priority_order())
    rows = (_KERNELS[backend] for backend in backends if backend in _KERNELS)
    return [name for name, is_enabled in rows if is_enabled()]


def _takes(kernel: str, dtype: torch.dtype, capability: Capability) -> bool:
    if kernel == "math" or dtype == torch.float16:
        return True
    if dtype == torch.bfloat16:
        return capability >= (8, 0)
    return kernel == "efficient" and dtype == torch.float32
