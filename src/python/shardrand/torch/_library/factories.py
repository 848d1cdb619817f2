"""The ops that make a tensor from nothing but a seed and an offset."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from ..._distribution_base import Distribution
from ..._distributions import Normal, RandInt, Uniform
from .planning import SHARDING, is_concrete, plan, sharding_in
from .registration import PROFILE, Op, declare, fill, implement, require_state, scalar


def _factory(name: str, kind: Callable[..., Distribution], **stand_ins: int) -> Op:
    """Each keyword is an integer parameter of the distribution, with a value that is valid."""
    count = len(stand_ins)

    def kernel(*arguments: Any) -> tuple[Tensor, Tensor]:
        shape, seed, offset, dtype, gpu, release, *sharded = arguments[count:]
        device = seed.device
        require_state(seed, offset, device)
        sharding = sharding_in(sharded)
        planned = plan(kind, arguments[:count], dtype, tuple(shape), None, gpu, release, sharding)
        out = torch.empty(size=planned.shape, dtype=dtype, device=device)
        fill(planned, out, seed, offset)
        return out, offset.add(scalar(planned.increment))

    def fake(*arguments: Any) -> tuple[Tensor, Tensor]:
        shape, seed, offset, dtype, gpu, release, *sharded = arguments[count:]
        require_state(seed, offset, seed.device)
        parameters = arguments[:count]
        if not is_concrete(*parameters):
            parameters = tuple(stand_ins.values())
        is_known = bool(sharded) or is_concrete(*shape)
        whole = tuple(map(int, shape)) if is_known else ()
        planned = plan(kind, parameters, dtype, whole, None, gpu, release, sharding_in(sharded))
        out = seed.new_empty(planned.shape if is_known else shape, dtype=dtype)
        return out, torch.empty_like(offset)

    op: Op = declare(
        name,
        "".join(f"SymInt {parameter}, " for parameter in stand_ins)
        + f"SymInt[] shape, Tensor seed, Tensor offset, ScalarType dtype, {PROFILE}, {SHARDING}",
    )
    implement(op, kernel, fake)
    return op


RAND = _factory("rand", Uniform)
RANDN = _factory("randn", Normal)
RANDINT = _factory("randint", RandInt, low=0, high=1)
