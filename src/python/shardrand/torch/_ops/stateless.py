"""Ops that have no generator, but whose CPU kernels give other values than a GPU's."""

from collections.abc import Callable
from typing import Any

import torch

from ... import keys
from ..._distributions import Normal, Uniform
from .filler import Filler

aten = torch.ops.aten


def _keyed(name: str, kind: type[Uniform | Normal]) -> Callable[..., Any]:
    def kernel(filler: Filler, out: torch.Tensor, key: torch.Tensor, *parameters: float) -> Any:
        if not out.is_cpu or out.numel() == 0:
            return getattr(aten, name)(out, key, *parameters)
        draw = keys.draw(key.numpy(), kind(*parameters), tuple(out.shape), dtype=out.dtype)
        draw.fill(out.detach(), threads=torch.get_num_threads())
        return out

    return kernel


def _fractional_pool(name: str) -> Callable[..., Any]:
    """A GPU places the windows in the input's dtype, and PyTorch's CPU kernel does not."""

    def kernel(filler: Filler, input: torch.Tensor, *args: Any) -> Any:
        if input.is_cpu and input.element_size() == 2:
            raise filler.refusal(f"aten::{name} of {input.dtype}")
        return getattr(aten, name)(input, *args)

    return kernel


KERNELS = {
    "aten::_philox_uniform_": _keyed("_philox_uniform_", Uniform),
    "aten::_philox_normal_": _keyed("_philox_normal_", Normal),
    "aten::fractional_max_pool2d": _fractional_pool("fractional_max_pool2d"),
    "aten::fractional_max_pool3d": _fractional_pool("fractional_max_pool3d"),
}

# PyTorch composes these from the ops above.
COMPOSITES = {f"aten::_philox_{op}{out}" for op in ("uniform", "normal") for out in ("", ".out")}
