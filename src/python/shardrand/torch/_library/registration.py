"""How an op is defined, and what the kernels of all of them do alike."""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from ... import _core, _memory
from .._frames import never_compiled
from .planning import Planned

Kernel = Callable[..., Any]
Op = Callable[..., tuple[Tensor, Tensor]]

# `custom_op` would wrap each kernel in Python that costs more than a small draw.
LIBRARY = torch.library.Library("shardrand", "FRAGMENT")

PROFILE = "str gpu, str? torch"


def declare(name: str, parameters: str, results: str = "(Tensor, Tensor)") -> Any:
    LIBRARY.define(f"{name}({parameters}) -> {results}", tags=(torch.Tag.pt2_compliant_tag,))
    return getattr(torch.ops.shardrand, name).default


def implement(
    op: Any, kernel: Kernel, fake: Kernel, autograd: Kernel = torch.library.fallthrough_kernel
) -> None:
    for key in "CPU", "CUDA":
        LIBRARY.impl(op, never_compiled(kernel), key)
    torch.library.register_fake(op, fake, lib=LIBRARY)
    LIBRARY.impl(op, autograd, "Autograd")


def require_state(seed: Tensor, offset: Tensor, device: torch.device, count: int = 1) -> None:
    for name, tensor in ("seed", seed), ("offset", offset):
        if tensor.dtype is not torch.int64:
            raise ValueError(f"{name}: expected an int64 tensor, got {tensor.dtype}")
        if tensor.device != device:
            raise ValueError(f"{name}: expected a tensor on {device}, got one on {tensor.device}")
        if tensor.numel() != count or (count > 1 and tensor.shape[0] != count):
            expected = "one element" if count == 1 else f"an element for each of {count} rows"
            raise ValueError(f"{name}: expected {expected}, got the shape {tuple(tensor.shape)}")


@functools.lru_cache(256)
def scalar(increment: int) -> Tensor:
    """PyTorch would otherwise wrap the number in a tensor at each call."""
    return torch.tensor((increment + 2**63) % 2**64 - 2**63, dtype=torch.int64, device="cpu")


def current_stream(vendor: _core.Vendor | None, index: int) -> int:
    return 0 if vendor is None else torch._C._cuda_getCurrentRawStream(index)


def fill(planned: Planned, out: Tensor, seed: Tensor, offset: Tensor) -> None:
    """`out` has the draw's dtype and shape, and the seed's device."""
    vendor, index = _memory.device_of(seed)
    planned.draw.fill_at_state(
        out.data_ptr(),
        out.stride(),
        seed.data_ptr(),
        offset.data_ptr(),
        vendor,
        index,
        torch.get_num_threads(),
        current_stream(vendor, index),
    )
