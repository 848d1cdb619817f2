"""The calls with which `verify` holds `shardrand.torch.ops` against PyTorch's own ops."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from .. import ops


class Pair(NamedTuple):
    """Both take an input, and ours also a seed, an offset and the keywords for the profile."""

    theirs: Callable[[Tensor], Tensor]
    ours: Callable[..., tuple[Tensor, Tensor]]
    is_close_on_amd: bool = False


def inputs(wave: int, device: str) -> list[Tensor]:
    """Between them, each width at which dropout reads."""
    ramp = torch.arange(5 * wave + 16, device=device) % 257 / 256
    narrow = ramp.bfloat16()
    return [ramp[:1000], ramp[2:], narrow, narrow[1:-7], narrow.view(8, -1).T, ramp.double()[::2]]


def _gradient(y: Tensor, x: Tensor) -> Tensor:
    return torch.autograd.grad(y, x, x.detach())[0]


def _their_gradient(x: Tensor) -> Tensor:
    x = x.detach().requires_grad_()
    return _gradient(functional.dropout(x, 0.3), x)


def _our_gradient(x: Tensor, *state: Tensor, **profile: Any) -> tuple[Tensor, Tensor]:
    x = x.detach().requires_grad_()
    y, offset = ops.dropout(x, 0.3, *state, **profile)
    return _gradient(y, x), offset


PAIRS = {
    "rand": Pair(
        lambda x: torch.rand(x.shape, dtype=x.dtype, device=x.device),
        lambda x, *state, **profile: ops.rand(x.shape, *state, dtype=x.dtype, **profile),
    ),
    "randn": Pair(
        lambda x: torch.randn(x.shape, dtype=x.dtype, device=x.device),
        lambda x, *state, **profile: ops.randn(x.shape, *state, dtype=x.dtype, **profile),
        is_close_on_amd=True,
    ),
    "randint": Pair(
        lambda x: torch.randint(-9, 2**50, x.shape, device=x.device),
        lambda x, *state, **profile: ops.randint(-9, 2**50, x.shape, *state, **profile),
    ),
    "dropout": Pair(
        lambda x: functional.dropout(x, 0.3),
        lambda x, *state, **profile: ops.dropout(x, 0.3, *state, **profile),
    ),
    "dropout's gradient": Pair(_their_gradient, _our_gradient),
    "multinomial": Pair(
        lambda x: torch.multinomial(x.flatten(), 5),
        lambda x, *state, **profile: ops.multinomial(x.flatten(), 5, *state, **profile),
        is_close_on_amd=True,
    ),
}
