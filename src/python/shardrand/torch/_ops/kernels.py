"""The random ops that have a GPU kernel of their own. PyTorch composes the others from these."""

import ctypes
import functools
from collections.abc import Callable
from typing import Any

import torch
from torch.distributed.tensor import DTensor

from ..._distribution_base import Distribution
from ..._distributions import (
    AttentionMask,
    Bernoulli,
    Cauchy,
    Exponential,
    Geometric,
    LogNormal,
    Normal,
    RandInt,
    Random,
    Uniform,
)
from . import samplers, tensor_ops
from .filler import Filler, remembered
from .tensor_ops import traced
from .tensors import local, row_major_like

Kernel = Callable[..., Any]
"""Takes a Filler, then the op's arguments."""


def _in_place(distribution: Callable[..., Distribution]) -> Kernel:
    return lambda filler, out, *parameters: filler.fill(out, remembered(distribution, *parameters))


def _new(empty: Callable[..., torch.Tensor], distribution: Distribution) -> Kernel:
    return lambda filler, shape, **options: filler.fill(empty(shape, **options), distribution)


def _randint(filler: Filler, *bounds_and_size: Any, **options: Any) -> torch.Tensor:
    *bounds, size = bounds_and_size
    low, high = (0, *bounds)[-2:]
    return filler.fill(_integers(size, **options), remembered(RandInt, low, high))


def _integers(size: Any, dtype: torch.dtype = torch.int64, **options: Any) -> torch.Tensor:
    return torch.empty(size, dtype=dtype, **options)


def _native_dropout(
    filler: Filler, input: torch.Tensor, p: float, train: bool | None
) -> tuple[torch.Tensor, torch.Tensor]:
    mask = filler.dropout_mask(input, p)
    if p == 1:
        return torch.zeros_like(input), mask
    if not isinstance(input, DTensor):
        return torch.mul(mask, input).mul_(_dropout_scale(p, input.dtype)), mask
    output = torch.empty_like(input)
    torch.mul(local(input), local(mask), out=local(output)).mul_(_dropout_scale(p, input.dtype))
    return output, mask


@functools.lru_cache(64)
def _dropout_scale(p: float, dtype: torch.dtype) -> torch.Tensor:
    """In the kernel's own precision. `mul_` keeps it in float32 for 16-bit tensors too."""
    if dtype == torch.float64:
        return torch.tensor(1 / (1 - p), dtype=dtype, device="cpu")
    return torch.tensor(1 / ctypes.c_float(1 - p).value, dtype=torch.float32, device="cpu")


def _normal_of_tensors(
    filler: Filler,
    mean: torch.Tensor | float,
    std: torch.Tensor | float = 1.0,
    *,
    out: torch.Tensor | None = None,
) -> torch.Tensor:
    if any(isinstance(part, DTensor) for part in (mean, std, out)):
        raise NotImplementedError("aten::normal takes no DTensor; scale and shift randn_like")
    if isinstance(std, torch.Tensor) and not std.is_meta and not (std >= 0).all():
        raise ValueError("std: expected elements of 0 or more")
    tensors = [part for part in (mean, std) if isinstance(part, torch.Tensor)]
    whole = torch.broadcast_tensors(*tensors)[0]
    if out is None:
        out = row_major_like(whole)
    elif out.shape != whole.shape:
        out.resize_(whole.shape)
    if not isinstance(std, torch.Tensor):
        return filler.fill(out, Normal(0, std)).add_(mean)
    if not isinstance(mean, torch.Tensor):
        mean = torch.tensor(mean, dtype=out.dtype, device="cpu").item()
    return filler.fill(out, Normal()).mul_(std).add_(mean)


def _randperm(
    filler: Filler, n: int, *, out: torch.Tensor | None = None, **options: Any
) -> torch.Tensor:
    return filler.randperm(_integers(n, **options) if out is None else out.resize_(n))


IN_PLACE: dict[str, Callable[..., Distribution]] = {
    "aten::uniform_": Uniform,
    "aten::normal_": Normal,
    "aten::log_normal_": LogNormal,
    "aten::exponential_": Exponential,
    "aten::cauchy_": Cauchy,
    "aten::geometric_": Geometric,
    "aten::bernoulli_.float": Bernoulli,
    "aten::random_": Random,
    "aten::random_.from": RandInt,
    "aten::random_.to": lambda high: RandInt(0, high),
    "shardrand::attention_mask_": AttentionMask,
}

KERNELS: dict[str, Kernel] = {
    **{name: _in_place(distribution) for name, distribution in IN_PLACE.items()},
    "aten::native_dropout": _native_dropout,
    "aten::randperm.generator_out": _randperm,
    "aten::bernoulli": traced("bernoulli", tensor_ops.bernoulli),
    "aten::bernoulli.out": traced("bernoulli", tensor_ops.bernoulli),
    "aten::bernoulli_.Tensor": traced("bernoulli", tensor_ops.bernoulli_),
    "aten::poisson": traced("poisson", samplers.poisson),
    "aten::_standard_gamma": traced("_standard_gamma", samplers.standard_gamma),
    "aten::_sample_dirichlet": traced("_sample_dirichlet", samplers.dirichlet),
    "aten::binomial": traced("binomial", samplers.binomial),
    "aten::rrelu_with_noise": traced("rrelu_with_noise", samplers.rrelu),
    "aten::rrelu_with_noise.out": traced("rrelu_with_noise", samplers.rrelu),
    "aten::rrelu_with_noise_": traced("rrelu_with_noise", samplers.rrelu_),
    "aten::multinomial": tensor_ops.multinomial,
    "aten::multinomial.out": tensor_ops.multinomial,
    **{
        f"aten::normal.{operands}{out}": _normal_of_tensors
        for operands in ("Tensor_float", "float_Tensor", "Tensor_Tensor")
        for out in ("", "_out")
    },
    # PyTorch would compose these, at twice the cost for a small tensor.
    "aten::rand": _new(torch.empty, Uniform()),
    "aten::randn": _new(torch.empty, Normal()),
    "aten::rand_like": _new(torch.empty_like, Uniform()),
    "aten::randn_like": _new(torch.empty_like, Normal()),
    "aten::randint": _randint,
    "aten::randint.low": _randint,
    "aten::randperm": _randperm,
}
