"""The context managers that the package offers."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Literal, get_args

from .. import _core
from .._arguments import Seeding, choice
from .._generator import Generator as Stream
from .._profile import DEFAULT_TORCH
from . import _releases
from ._custom_functions import note_forward_passes
from ._dispatch import DispatchMode
from ._functions import FunctionMode
from ._generator import Generator
from ._ops.filler import Filler
from ._patches import (
    autocast,
    compile,
    cuda,
    data_loading,
    dtensor,
    gpu_state,
    host_state,
    saved_tensors,
    threads,
)
from ._patches.patch import Patches
from ._patches.truncation import truncation_patch
from ._recomputation import RepeatCheck, RewindCheck
from ._record import Recorder, recording_tracer
from ._replay import ReplayDispatch, ReplayFunctions
from ._state import Attention, Gpu, Where, innermost, marked, this_thread
from ._trace import Tracer

TracePath = str | os.PathLike[str]

_MODE_PATCHES = Patches(
    autocast.patches,
    compile.patches,
    data_loading.patches,
    dtensor.patches,
    gpu_state.patches,
    host_state.patches,
    on_removal=autocast.remove_kernels,
)
_REPLAY_PATCHES = Patches(cuda.patches, saved_tensors.patches)

_MARK_IS_IGNORED = 'where: expected "gpu" for a program that uses on_gpu(), got "all"'


@contextmanager
def replay(
    gpu: str,
    torch: str = DEFAULT_TORCH,
    *,
    math: Literal["gpu", "portable"] = "gpu",
    attention: Attention | None = None,
    trace: TracePath | None = None,
) -> Iterator[Stream]:
    """Runs code that says "cuda" on the CPU, with the random values of that GPU and release.

    It yields the GPU's default generator, which is seeded from entropy, as PyTorch's is. It covers
    the threads that start inside it. `attention` overrules the kernel that PyTorch would pick, and
    `trace` is as in `record`.
    """
    stream = Stream(int.from_bytes(os.urandom(6), "little"), gpu=gpu, torch=torch, math=math)
    _require_one_of("attention", (*get_args(Attention), None), attention)
    _releases.require_known(stream)
    if innermost() is not None:
        raise RuntimeError("replay: expected to start outside any mode or other replay")
    device = Gpu(gpu, current=0)

    def new_modes() -> ReplayFunctions:
        filler = Filler(stream, "dtensor")
        return ReplayFunctions(ReplayDispatch(filler, "replay", attention, gpu=device))

    @contextmanager
    def on_a_thread() -> Iterator[None]:
        functions = new_modes()
        dispatch = functions.dispatch
        with autocast.reaching_cpu_tensors(dispatch), functions, threads.pushed(dispatch):
            yield

    recording = nullcontext() if trace is None else record(trace)
    try:
        with (
            _REPLAY_PATCHES,
            cuda.without_hub_kernels(),
            _entered(new_modes()),
            threads.inherited(on_a_thread),
            recording,
        ):
            yield stream
    finally:
        device.is_gone = True


@contextmanager
def record(trace: TracePath) -> Iterator[None]:
    """Writes a line of JSON for each draw, of the host and of the GPU, and changes none of them.

    It covers the threads that start inside it. Under `torchrun`, rank 3 writes `a.rank3.jsonl` for
    `a.jsonl`.
    """
    if "RANK" in os.environ and isinstance(trace, str | os.PathLike):
        trace = Path(trace).with_stem(f"{Path(trace).stem}.rank{os.environ['RANK']}")
    tracer = Tracer(trace)
    try:
        with Recorder(tracer), threads.inherited(lambda: threads.pushed(Recorder(tracer))):
            yield
    finally:
        tracer.has_ended = True


@contextmanager
def mode(
    generator: Stream | Generator,
    seeding: Seeding | None = None,
    *,
    where: Where = "all",
    attention: Attention | None = None,
    trace: TracePath | None = None,
    advance_on_meta: bool = False,
) -> Iterator[None]:
    """On this thread, random ops give what they would on the generator's GPU, or raise.

    With `where="gpu"`, CPU tensors keep PyTorch's own generator, except inside `on_gpu()`.
    `attention` overrules the kernel whose dropout `scaled_dot_product_attention` takes. `trace` is
    a file to write, with a line of JSON for each draw.

    A DTensor fills its local shard, and needs `seeding`: "single-device" for its part of the
    unsharded tensor, or "dtensor" for the values that DTensor gives. Meta tensors leave the
    generator alone, unless `advance_on_meta`.
    """
    stream = generator._stream if isinstance(generator, Generator) else generator
    if not isinstance(stream, Stream):
        raise TypeError(f"generator: expected a shardrand.Generator, got {generator!r}")
    if seeding is not None:
        choice("seeding", _core.Seeding, seeding)
    _require_one_of("where", get_args(Where), where)
    _require_one_of("attention", (*get_args(Attention), None), attention)
    _releases.require_known(stream)
    outer = innermost()
    if outer is not None and outer.where == "replay":
        raise RuntimeError("mode: expected to start outside a replay, which has its own generator")
    if outer is None and where == "all" and this_thread.on_gpu:
        raise ValueError(_MARK_IS_IGNORED)
    note_forward_passes(outer)
    tracer = recording_tracer() if trace is None else Tracer(trace)
    filler = Filler(stream, seeding, tracer, checks=[RewindCheck(), RepeatCheck()])
    dispatch = DispatchMode(filler, where, attention, advance_on_meta)
    dispatch.given, dispatch.traces_pytorchs = generator, trace is not None
    dispatch.mark, dispatch.was_marked = this_thread.on_gpu or None, this_thread.on_gpu
    with outer.shadowed() if outer else nullcontext(), _entered(FunctionMode(dispatch)):
        yield


@contextmanager
def on_gpu() -> Iterator[None]:
    """Marks code that the original run did on its GPU: in a mode with `where="gpu"`, its CPU
    tensors draw from the mode's generator too. Outside a mode it does nothing."""
    if (present := innermost()) and present.where == "all" and present.mark is None:
        raise ValueError(_MARK_IS_IGNORED)
    note_forward_passes(present)
    with marked(on_gpu=True):
        yield


@contextmanager
def pause() -> Iterator[None]:
    """Gives this thread PyTorch's own generators back, for draws that a GPU program makes on the
    host. Outside a mode it does nothing."""
    note_forward_passes(innermost())
    with marked(on_gpu=False):
        yield


@contextmanager
def _entered(functions: FunctionMode) -> Iterator[None]:
    dispatch = functions.dispatch
    with _MODE_PATCHES, host_state.generator_patch, truncation_patch:
        with autocast.reaching_cpu_tensors(dispatch), functions, dispatch:
            dispatch.restart_watch()
            yield
        dispatch.finish()


def _require_one_of(subject: str, choices: tuple[object, ...], value: object) -> None:
    if value not in choices:
        expected = ", ".join(map(repr, choices))
        raise ValueError(f"{subject}: expected one of {expected}, got {value!r}")
