"""Writes a line of JSON for each draw. `shardrand diff` compares two such files."""

import dataclasses
import json
import math
import os
import zlib
from typing import Any, NamedTuple

import torch

from .. import _core, _recipe
from .._op import Op
from .._shard import Shard
from ._frames import program_frame
from ._trace_file import TraceFile

_VERSION = 2


class Result(NamedTuple):
    """An op that is not a Draw."""

    name: str
    drawn: torch.Tensor  # the op takes a random number for each of its elements
    parameters: dict[str, int]
    shard: Shard | None
    seeding: str | None
    values: torch.Tensor | None


class Tracer:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        if not isinstance(path, str | os.PathLike):
            raise TypeError(f"trace: expected a path, got {path!r}")
        self._file = TraceFile.open(path)

    def write_draw(
        self,
        name: str | None,
        start: _core.Generator,
        op: Op,
        increment: int,
        values: torch.Tensor | None,
    ) -> None:
        shard = op.shape if isinstance(op.shape, Shard) else None
        parameters = dataclasses.asdict(op.distribution)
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
            parameters={key: _for_json(value) for key, value in parameters.items()},
        )

    def write_pytorchs(self, name: str, generator: torch.Generator, values: torch.Tensor) -> None:
        """Writes what PyTorch drew from a generator that the program passed."""
        unknown = dict.fromkeys(("gpu", "torch", "math", "offset", "increment"))
        op = Result(name, values, {}, None, None, values)
        self.write_result(op, **unknown, seed=generator.initial_seed(), generator="torch")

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
            distribution=None,
            parameters=op.parameters,
        )

    def _write(self, values: torch.Tensor | None, **line: object) -> None:
        frame = program_frame()
        line["device"] = "meta" if values is None else values.device.type
        line["fingerprint"] = None if values is None or values.is_meta else _checksum(values)
        # A file's name may hold bytes that are no text, which JSON cannot.
        line["file"] = frame and frame.f_code.co_filename.encode(errors="replace").decode()
        line["line"] = frame and frame.f_lineno
        self._file.write(json.dumps({**line, "version": _VERSION}) + "\n")


def _describe(shard: Shard | None) -> dict[str, Any] | None:
    if shard is None:
        return None
    return {"mesh": shard.mesh, "placements": shard.placements, "rank": shard.rank}


def _for_json(value: object) -> object:
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _checksum(values: torch.Tensor) -> str:
    """Returns the CRC-32 of every value, in row-major order."""
    in_a_row = torch.empty(values.numel(), dtype=values.dtype, device="cpu")
    in_a_row.view(values.shape).copy_(values.detach())
    return f"{zlib.crc32(in_a_row.view(torch.uint8).numpy().data):08x}"
