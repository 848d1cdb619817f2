"""Which call made this tensor?"""

import json
import os
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from . import _core, _shard, _stored
from ._arguments import Seeding, Size, choice, dims, integer, wrapped
from ._profile import profile


@dataclass(frozen=True, kw_only=True)
class Match:
    """A call that gives the tensor. The fields are those of `shardrand identify --json`."""

    sampler: Literal["rand", "randn"]
    seed: int
    offset: int
    gpus: list[str]
    exact: bool
    largest_error: float
    parameters: dict[str, float]
    dtype: str
    shape: tuple[int, ...]
    gpu: str | None
    wave: int | None
    zeroed_rows: list[int]
    rank: int | None
    seeding: Seeding | None
    command: str
    host: Literal["x86", "arm"] | None = None
    torch: str | None = None


def identify(
    tensor: object,
    *,
    name: str | None = None,
    seed: int | range | None = None,
    offset: int | range | None = None,
    gpu: str | None = None,
    host: Literal["x86", "arm"] | None = None,
    mesh: Size | None = None,
    placements: Iterable[object] | None = None,
    shape: Size | None = None,
    rank: int | None = None,
    threads: int = 0,
) -> list[Match]:
    """The calls of `rand` or `randn` that give an array, a tensor, or the one in a file.

    `name` picks one of a file's entries. With `mesh` and `placements` the tensor is one rank's part
    of a DTensor of `shape`. If nothing matches, a warning says what was searched.
    `gpu` tries only that GPU, and `host` only the generator of that kind of CPU.
    """
    if isinstance(tensor, str | os.PathLike):
        os.stat(tensor)  # so that a missing file raises what it does anywhere in Python
        source: object = os.fsencode(tensor)
    elif name is not None:
        raise ValueError(f"name: expected a file to look {name!r} up in, got an array")
    else:
        source = _stored.describe("tensor", tensor)

    if gpu is not None and host is not None:
        raise ValueError("host: expected either it or gpu, got both")
    sharding = None
    if mesh is not None and placements is not None:
        sharding = (
            dims("mesh", mesh),
            _shard.placements_text(placements),
            None if shape is None else dims("shape", shape),
            None if rank is None else integer("rank", rank),
        )
    elif any(hint is not None for hint in (mesh, placements, shape, rank)):
        raise ValueError("mesh: expected both it and placements for a shard, got only one or none")
    found = _core.identify(
        source,
        name,
        _ends("seed", seed),
        _ends("offset", offset),
        None if gpu is None else profile(gpu, "2.14").gpu,
        None if host is None else choice("host", _core.HostCpu, host),
        sharding,
        integer("threads", threads, 0, 4097),
    )
    result = json.loads(found)
    if not result["matches"]:
        warnings.warn(result["reason"], stacklevel=2)
    return [Match(**row | {"shape": tuple(row["shape"])}) for row in result["matches"]]


def _ends(subject: str, wanted: int | range | None) -> tuple[int, int] | None:
    if wanted is None:
        return None
    if not isinstance(wanted, range):
        return (wrapped(subject, wanted),) * 2
    if not wanted or wanted.step not in ((1, 4) if subject == "offset" else (1,)):
        raise ValueError(
            f"{subject}: expected a range of neighbours that is not empty, got {wanted}"
        )
    return integer(subject, wanted[0], 0, 2**64), integer(subject, wanted[-1], 0, 2**64)
