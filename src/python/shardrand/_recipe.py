"""What generators and draws pickle as: arguments, never C++ bytes. Version 1 opens for good."""

from typing import TypedDict, cast

from . import _core
from ._arguments import dtype_of
from ._distribution_base import Distribution
from ._keys import GpuKeys, Keys
from ._op import Cut, Op, WordSource
from ._profile import gpus, host_generator, profile
from ._shard import Shard

VERSION = 1


class Position(TypedDict):
    """A place in a generator's stream."""

    gpu: str
    torch: str
    math: str
    seed: int
    offset: int


class SavedPosition(Position, total=False):
    catalog_name: str | None  # only for a GPU whose size is inferred


class HostPosition(TypedDict):
    """A place in the stream of the CPU's generator."""

    cpu: str
    torch: str
    state: bytes  # as PyTorch has it


class KeyFields(TypedDict):
    batch: tuple[int, ...]
    words: bytes


class Recipe(TypedDict):
    """Of one draw, from a position or from keys."""

    position: SavedPosition | HostPosition | None
    keys: KeyFields | None
    distribution: Distribution
    dtype: str
    shape: tuple[int, ...] | Shard
    strides: tuple[int, ...] | None
    seeding: str | None
    cuts: tuple[Cut, ...]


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


def saved_position_of(generator: _core.Generator) -> SavedPosition:
    position = cast(SavedPosition, position_of(generator))
    if generator.profile.inferred:
        position["catalog_name"] = generator.profile.catalog_name
    return position


def generator_at(position: SavedPosition) -> _core.Generator:
    name, rules = position.get("catalog_name"), (position["torch"], position["math"])
    whose = profile(position["gpu"], *rules)
    # The saved size decides the values, even if the catalog has since been corrected.
    if name and name in gpus() and (named := profile(name, *rules)).gpu == whose.gpu:
        whose = named
    generator = _core.Generator(whose, position["seed"])
    generator.offset = position["offset"]
    return generator


def host_position_of(generator: _core.HostGenerator) -> HostPosition:
    return HostPosition(cpu=generator.cpu, torch=generator.torch, state=generator.state)


def host_generator_at(position: HostPosition) -> _core.HostGenerator:
    generator = host_generator(position["cpu"], position["torch"], 0)
    generator.state = position["state"]
    return generator


def write(source: WordSource, op: Op, cuts: tuple[Cut, ...]) -> Recipe:
    position: SavedPosition | HostPosition | None = None
    if isinstance(source, _core.Generator):
        position = saved_position_of(source)
    elif isinstance(source, _core.HostGenerator):
        position = host_position_of(source)
    elif isinstance(source, GpuKeys):
        raise TypeError("pickle: expected a draw whose keys are in CPU memory, got one of a GPU's")
    return Recipe(
        position=position,
        keys=KeyFields(batch=source.batch, words=source.words)
        if isinstance(source, Keys)
        else None,
        distribution=op.distribution,
        dtype=op.dtype.name,
        shape=op.shape,
        strides=op.strides,
        seeding=op.seeding,
        cuts=cuts,
    )


def read(recipe: Recipe) -> tuple[WordSource, Op, tuple[Cut, ...]]:
    dtype = dtype_of(recipe["dtype"])
    op = Op(recipe["distribution"], dtype, recipe["shape"], recipe["strides"], recipe["seeding"])
    position = recipe["position"]
    if position is not None and "cpu" in position:
        return host_generator_at(cast(HostPosition, position)), op, recipe["cuts"]
    if position is not None:
        return generator_at(position), op, recipe["cuts"]
    assert recipe["keys"] is not None
    return Keys(**recipe["keys"]), op, recipe["cuts"]
