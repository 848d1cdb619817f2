"""Plans each op once, for any seed and offset."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch

from ... import _core
from ..._arguments import dtype_of
from ..._distribution_base import Distribution
from ..._generator import Generator
from ..._op import Op
from ..._profile import DEFAULT_TORCH
from ..._shard import Shard
from .. import _releases

SHARDING = (
    "int[]? whole=None, int[]? mesh=None, str? placements=None, int? rank=None, str? seeding=None"
)


def sharding_arguments(shard: Shard | None, seeding: str | None) -> tuple[Any, ...]:
    """The values for the parameters of `SHARDING`."""
    if shard is None:
        if seeding is not None:
            raise ValueError("seeding: expected a Shard to apply it to, got shard=None")
        return ()
    if not isinstance(shard, Shard):
        raise TypeError(f"shard: expected a shardrand.Shard, got {shard!r}")
    return shard.shape, shard.mesh, ",".join(shard.placements), shard.rank, seeding


class Sharding(NamedTuple):
    whole: tuple[int, ...]
    mesh: tuple[int, ...]
    placements: str
    rank: int
    seeding: str | None = None


def sharding_in(arguments: Sequence[Any]) -> Sharding | None:
    """The dispatcher leaves out the last arguments where they have their defaults."""
    return Sharding(tuple(arguments[0]), tuple(arguments[1]), *arguments[2:]) if arguments else None


def is_concrete(*numbers: int) -> bool:
    """Planning with a symbolic number would tie the graph to its present value."""
    return all(type(number) is int for number in numbers)


class Planned(NamedTuple):
    draw: _core.Draw  # from an offset of 0
    shape: tuple[int, ...]
    increment: int
    profile: _core.Profile


@functools.lru_cache(4096)
def plan(
    kind: Callable[..., Distribution],
    parameters: tuple[float, ...],
    dtype: torch.dtype,
    shape: tuple[int, ...],
    strides: tuple[int, ...] | None,
    gpu: str,
    release: str | None,
    sharding: Sharding | None,
) -> Planned:
    op = Op(kind(*parameters), dtype_of(dtype), shape, strides)
    if sharding is not None:
        if shape != sharding.whole:
            raise ValueError(f"shape: expected the shard's whole {sharding.whole}, got {shape}")
        shard = Shard(shape, sharding.mesh, sharding.placements, sharding.rank)
        op = op._replace(shape=shard, seeding=sharding.seeding)
    generator = Generator(0, gpu=gpu, torch=DEFAULT_TORCH if release is None else release)
    _releases.require_known(generator)
    _releases.agreed(
        generator, kind.__name__, lambda one: op.draw(_releases.native_under(generator, one)).rules
    )
    draw = op.draw(generator._native)
    return Planned(draw, draw.shape, draw.increment, generator._native.profile)
