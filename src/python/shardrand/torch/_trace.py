"""Writes a line of JSON for each draw. `shardrand diff` compares two such files."""

import dataclasses
import json
import math
import os
from typing import Any, NamedTuple

import torch

from .. import _core, _recipe
from .._distribution_base import Distribution
from .._op import Op
from .._shard import Shard
from ._checksum import checksum
from ._frames import program_frame
from ._host_watch import HOST
from ._ops.tensors import local
from ._trace_file import TraceFile

_VERSION = 2


class Result(NamedTuple):
    """An op that has been run, described by its tensors."""

    name: str
    drawn: torch.Tensor  # the op takes a random number for each of its elements
    parameters: dict[str, int]
    shard: Shard | None
    seeding: str | None
    values: torch.Tensor | None
    distribution: Distribution | None = None


class Tracer:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        if not isinstance(path, str | os.PathLike):
            raise TypeError(f"trace: expected a path, got {path!r}")
        self._file = TraceFile.open(path)
        self.has_ended = False  # The threads that a recording started may outlive it.

    def write_draw(
        self,
        name: str | None,
        start: _core.Generator,
        op: Op,
        increment: int,
        values: torch.Tensor | None,
    ) -> None:
        shard = op.shape if isinstance(op.shape, Shard) else None
        self._write(
            values,
            op=name,
            shape=shard.shape if shard else op.shape,
            dtype=op.dtype.name,
            **_recipe.position_of(start),
            increment=increment,
            shard=_describe(shard),
            seeding=op.seeding,
            strides=op.strides,
            distribution=type(op.distribution).__name__,
            parameters=_parameters_of(op.distribution),
        )

    def write_pytorchs(self, name: str, generator: torch.Generator, result: Any) -> None:
        """Writes what PyTorch drew from the host's generator, or one that the program passed."""
        values = local(result[0] if isinstance(result, tuple) else result)
        values = values.values() if values.is_nested else values
        unknown = dict.fromkeys(("gpu", "torch", "math", "offset", "increment"))
        kind = "host" if generator._cdata == HOST._cdata else "torch"  # type: ignore[attr-defined]
        op = Result(name, values, {}, None, None, values)
        self.write_result(op, **unknown, seed=generator.initial_seed(), generator=kind)

    def write_result(self, op: Result, **position: object) -> None:
        self._write(
            op.values,
            op=op.name,
            shape=op.drawn.shape,
            dtype=str(op.drawn.dtype).removeprefix("torch."),
            **position,
            shard=_describe(op.shard),
            seeding=op.seeding,
            strides=op.drawn.stride(),
            distribution=op.distribution and type(op.distribution).__name__,
            parameters=_parameters_of(op.distribution) if op.distribution else op.parameters,
        )

    def _write(self, values: torch.Tensor | None, **line: object) -> None:
        frame = program_frame()
        line["device"] = "meta" if values is None else values.device.type
        line["fingerprint"] = None if values is None or values.is_meta else checksum(values)
        # A file's name may hold bytes that are no text, which JSON cannot.
        line["file"] = frame and frame.f_code.co_filename.encode(errors="replace").decode()
        line["line"] = frame and frame.f_lineno
        self._file.write(json.dumps({**line, "version": _VERSION}) + "\n")


def _describe(shard: Shard | None) -> dict[str, Any] | None:
    if shard is None:
        return None
    return {"mesh": shard.mesh, "placements": shard.placements, "rank": shard.rank}


def _parameters_of(distribution: Distribution) -> dict[str, object]:
    return {key: _for_json(value) for key, value in dataclasses.asdict(distribution).items()}


def _for_json(value: object) -> object:
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
