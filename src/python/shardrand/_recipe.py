"""What generators and draws pickle as: arguments, never C++ bytes. Version 1 opens for good."""

from typing import TypedDict

from . import _core, _distributions, _shard
from ._arguments import choice, dtype_of
from ._profile import profile

VERSION = 1


class Position(TypedDict):
    """A place in a generator's stream."""

    gpu: str
    torch: str
    math: str
    seed: int
    offset: int


class Keys(TypedDict):
    batch: tuple[int, ...]
    words: bytes  # little-endian uint64 pairs


Box = tuple[tuple[int, int, int], ...]
"""Start, stop and step for each leading dim."""


class Recipe(TypedDict):
    """Of one draw, from a position or from keys."""

    position: Position | None
    keys: Keys | None
    distribution: _distributions.Distribution
    dtype: str
    shape: tuple[int, ...] | _shard.Shard
    strides: tuple[int, ...] | None
    seeding: str | None
    cuts: tuple[Box | _shard.Shard, ...]


def require_known(version: int) -> None:
    if version > VERSION:
        raise ValueError(
            f"pickle: expected version {VERSION} or earlier, got {version}; upgrade shardrand"
        )


def position_of(generator: _core.Generator) -> Position:
    whose = generator.profile
    return Position(
        gpu=whose.gpu,
        torch=whose.torch,
        math=whose.math,
        seed=generator.seed,
        offset=generator.offset,
    )


def generator_at(position: Position) -> _core.Generator:
    whose = profile(position["gpu"], position["torch"], position["math"])
    generator = _core.Generator(whose, position["seed"])
    generator.offset = position["offset"]
    return generator


def plan(recipe: Recipe) -> _core.Draw:
    """Every draw is made here, so one that is unpickled equals the one that was pickled."""
    draw = _plan_whole(recipe)
    for cut in recipe["cuts"]:
        draw = draw.slice(cut) if isinstance(cut, tuple) else draw.shard(_shard.native(cut))
    return draw


def _plan_whole(recipe: Recipe) -> _core.Draw:
    position, keys, shape = recipe["position"], recipe["keys"], recipe["shape"]
    op = _distributions.native(recipe["distribution"]), dtype_of(recipe["dtype"])
    if position is None:
        assert keys is not None
        assert isinstance(shape, tuple)
        return _core.draw_keyed(keys["words"], keys["batch"], *op, shape)
    generator = generator_at(position)
    if isinstance(shape, tuple):
        return generator.draw(*op, shape, recipe["strides"])
    seeding = choice("seeding", _core.Seeding, recipe["seeding"])
    return generator.draw_shard(*op, _shard.native(shape), seeding, recipe["strides"])
