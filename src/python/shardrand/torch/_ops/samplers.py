"""The floating ops that read a tensor: `poisson`, gamma, Dirichlet, `binomial` and `rrelu`."""

from typing import Any

import torch
from torch import Tensor
from torch.distributed.tensor import DTensor

from ..._distributions import Binomial, Poisson, RReluNoise, StandardGamma
from .filler import Filler
from .row_sums import row_sums
from .tensor_ops import draw_from
from .tensors import row_major_like


def _require_one_device(filler: Filler, op: str, tensor: Tensor) -> None:
    if isinstance(tensor, DTensor) and filler.seeding == "dtensor":
        raise NotImplementedError(
            f'DTensor has no {op}, so seeding="dtensor" has no values for it; use "single-device"'
        )


def poisson(filler: Filler, rate: Tensor) -> Tensor:
    _require_one_device(filler, "poisson", rate)
    return draw_from(filler, Poisson(), row_major_like(rate), rate)


def standard_gamma(filler: Filler, concentration: Tensor) -> Tensor:
    _require_one_device(filler, "gamma", concentration)
    out = row_major_like(concentration)
    return draw_from(filler, StandardGamma(), out, concentration)


def dirichlet(filler: Filler, concentration: Tensor) -> Tensor:
    if isinstance(concentration, DTensor):
        raise NotImplementedError("aten::_sample_dirichlet takes no DTensor; use full_tensor()")
    # An order of summation that is not known must be refused before the generator moves.
    add_up = row_sums(concentration)
    gammas = standard_gamma(filler, concentration)
    limits = torch.finfo(gammas.dtype)
    return gammas.div_(add_up(gammas)).clamp_(limits.tiny, 1 - limits.eps)


def binomial(filler: Filler, count: Tensor, prob: Tensor) -> Tensor:
    _require_one_device(filler, "binomial", count)
    if count.dtype != prob.dtype:
        raise RuntimeError(f"Found dtype {prob.dtype} but expected {count.dtype}")
    if isinstance(count, DTensor) and isinstance(prob, DTensor):
        prob = prob.redistribute(placements=count.placements)
    if torch.broadcast_shapes(count.shape, prob.shape) != count.shape:
        # PyTorch then lays out the result after its inputs, which changes the values.
        if not (count.is_contiguous() and prob.is_contiguous()):
            raise filler.refusal("aten::binomial that broadcasts a strided count")
        count, prob = torch.broadcast_tensors(count, prob)
    return draw_from(filler, Binomial(), row_major_like(count), count, prob)


def rrelu(
    filler: Filler,
    input: Tensor,
    noise: Tensor,
    lower: float = 1 / 8,
    upper: float = 1 / 3,
    training: bool = True,
    *,
    out: Tensor | None = None,
) -> Tensor:
    # Autograd has already saved the noise, so its version must not rise.
    draw_from(filler, RReluNoise(lower, upper), noise.data, input)
    if out is None:
        return torch.mul(input, noise).contiguous()
    return torch.mul(input, noise, out=out)


def rrelu_(filler: Filler, input: Tensor, *arguments: Any) -> Tensor:
    return rrelu(filler, input, *arguments, out=input)
