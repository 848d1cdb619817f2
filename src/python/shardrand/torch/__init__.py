"""Makes PyTorch's own random ops draw from a shardrand Generator."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import get_args

from .. import _core
from .._arguments import Seeding, choice
from .._generator import Generator as Stream
from ._dispatch import DispatchMode
from ._functions import FunctionMode
from ._generator import Generator
from ._ops.filler import Filler
from ._patches import autocast, compile, dtensor_factories, gpu_state, host_state
from ._patches.patch import Patches
from ._patches.truncation import truncation_patch
from ._recomputation import RewindCheck
from ._state import Attention, Where, on_side, shadowed
from ._trace import Tracer

__all__ = ["Generator", "mode", "on_gpu", "pause"]

# Pickles name it as `shardrand.torch.Generator`.
Generator.__module__ = __name__

_PATCHES = Patches(
    autocast.patches,
    compile.patches,
    dtensor_factories.patches,
    gpu_state.patches,
    host_state.patches,
)


@contextmanager
def mode(
    generator: Stream | Generator,
    seeding: Seeding | None = None,
    *,
    where: Where = "all",
    attention: Attention | None = None,
    trace: str | os.PathLike[str] | None = None,
    advance_on_meta: bool = False,
) -> Iterator[None]:
    """On this thread, random ops give what they would on the generator's GPU, or raise.

    With `where="gpu"`, CPU tensors keep PyTorch's own generator, except inside `on_gpu()`.
    `attention` names the kernel whose dropout `scaled_dot_product_attention` takes. `trace` is a
    file to write, with a line of JSON for each draw.

    A DTensor fills its local shard, and needs `seeding`: "single-device" for its part of the
    unsharded tensor, or "dtensor" for the values that DTensor gives. Meta tensors leave the
    generator alone, unless `advance_on_meta`.
    """
    given = generator
    if isinstance(generator, Generator):
        generator = generator._stream
    if not isinstance(generator, Stream):
        raise TypeError(f"generator: expected a shardrand.Generator, got {generator!r}")
    if seeding is not None:
        choice("seeding", _core.Seeding, seeding)
    _require_one_of("where", get_args(Where), where)
    _require_one_of("attention", (*get_args(Attention), None), attention)
    tracer = None if trace is None else Tracer(trace)
    filler = Filler(generator, seeding, tracer, checks=[RewindCheck()])
    dispatch = DispatchMode(filler, where, attention, advance_on_meta, given, autocast.seems_lost())
    with _PATCHES, truncation_patch, shadowed(), FunctionMode(dispatch), dispatch:
        yield


@contextmanager
def on_gpu() -> Iterator[None]:
    """Marks code that the original run did on its GPU: in a mode with `where="gpu"`, its CPU
    tensors draw from the mode's generator too. Outside a mode it does nothing."""
    with on_side(paused=False, on_gpu=True):
        yield


@contextmanager
def pause() -> Iterator[None]:
    """Gives this thread PyTorch's own generators back, for draws that a GPU program makes on the
    host. Outside a mode it does nothing."""
    with on_side(paused=True, on_gpu=False):
        yield


def _require_one_of(subject: str, choices: tuple[object, ...], value: object) -> None:
    if value not in choices:
        expected = ", ".join(map(repr, choices))
        raise ValueError(f"{subject}: expected one of {expected}, got {value!r}")
