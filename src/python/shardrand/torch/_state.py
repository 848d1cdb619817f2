"""Owns the state of a mode: its generator, its options, and which side the program is on."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any, Literal

import torch
from torch.overrides import _get_current_function_mode_stack
from torch.utils._python_dispatch import TorchDispatchMode, _get_current_dispatch_mode_stack

from .._generator import Generator
from ._host_watch import host_watch
from ._ops.filler import Filler
from ._recomputation import is_recomputing
from ._sides import any_on_gpu, storages_in

Where = Literal["all", "gpu"]
Attention = Literal["flash", "efficient", "math"]

FAKE = torch._C._TorchDispatchModeKey.FAKE

has_real_gpu = torch.cuda.is_available  # A replay replaces that name.


def pytorchs_generators() -> tuple[torch.Generator, ...]:
    """Returns the default generators of the real GPUs, which exist once CUDA has started."""
    return tuple(vars(torch.cuda)["default_generators"])


@dataclass
class Gpu:
    """The one device that a mode stands for. The threads of a replay share it."""

    name: str = ""
    current: int | None = None  # the index that a bare "cuda" means in a replay
    index: int | None = None  # the first that the program used
    is_gone: bool = False  # the replay has ended, though some of its threads may go on

    def claim(self, index: int | None) -> None:
        """Takes None for "cuda" without an index."""
        index = self.current if index is None else index
        if self.index is None:
            self.index = index
        elif index not in (None, self.index):
            raise ValueError(
                f"device: expected cuda:{self.index}, the one GPU that shardrand stands for, got "
                f"cuda:{index}; give each GPU a process or a mode of its own"
            )

    @property
    def current_index(self) -> int:
        return (self.index or 0) if self.current is None else self.current


class Mode(TorchDispatchMode):
    # These three decide the side of a CPU tensor, in this order. True is the GPU's.
    mark: bool | None = None  # of the innermost `on_gpu()` or `pause()`
    named_side: bool | None = None  # of the device that a replay's present call names
    call_arguments: Iterable[Any] = ()  # of that call, for an op inside it that reads no tensor

    function_mode: AbstractContextManager[object] = nullcontext()
    given: object = None  # what the program passed as the generator
    traces_pytorchs = False  # draws from a `torch.Generator` go into the filler's trace
    knows_side = False  # a backward pass has brought back the mark of its forward pass
    is_shadowed = False  # the program has entered another mode inside this one
    is_lent = False  # the filler is that of a generator which the program passed to an op
    lost_autocast = False  # the program asked for CUDA's, and PyTorch turned it off
    was_marked = False
    unmarked_op: str | None = None  # one that the host drew for, though models run it on a GPU
    gpu_draws = host_draws = 0

    _unseen_moves = 0
    _missed_a_draw = False
    _real_generator: Any = None
    _real_position: tuple[int, int] | None = None

    def __init__(
        self,
        filler: Filler,
        where: Where | Literal["replay"] = "all",
        attention: Attention | None = None,
        advance_on_meta: bool = False,
        gpu: Gpu | None = None,
    ) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.filler = filler
        self.where = where
        self.attention = attention
        self.advance_on_meta = advance_on_meta
        self.gpu = gpu or Gpu()
        self.host_checks: list[Callable[[Generator], None]] = []  # before each of the host's draws

    def takes(self, device: torch.device, *inputs: Any) -> bool:
        """Tells whether a draw on this device, by an op that reads these inputs, is the GPU's."""
        if self.mark is False or self.gpu.is_gone or torch._C._get_dispatch_mode(FAKE) is not None:
            return False
        kind = device.type
        if kind == "meta":
            return self.advance_on_meta
        if self.mark or self.where == "all" or kind != "cpu":
            return True
        if self.where == "gpu":
            return False
        with torch._C.DisableTorchFunction():
            return self.side_of(storages_in(inputs))

    def side_of(self, inputs: list[torch.UntypedStorage]) -> bool:
        """Tells whether a replay's op gives a GPU's tensor."""
        if self.named_side is not None:
            return self.named_side
        return any_on_gpu(inputs or storages_in(self.call_arguments))

    def set_mark(self, mark: bool | None) -> None:
        is_watching = self.where != "gpu" if self.mark is None else self.mark
        before = self._unseen_moves
        self.restart_watch()
        self._missed_a_draw |= is_watching and self._unseen_moves != before
        self.mark = mark
        self.was_marked |= mark is True

    def restart_watch(self) -> None:
        self._unseen_moves = host_watch.unseen_moves()

    def require_no_missed_draw(self) -> None:
        if self._missed_a_draw:
            self._missed_a_draw = False
            raise RuntimeError(
                "another thread or an extension drew from the host's generator where shardrand "
                "could not see whether the GPU should have. Enter the mode on that thread, start "
                "the thread inside the replay, or put a draw that is the host's inside pause()"
            )

    def note_host_draw(self) -> None:
        if self.where == "gpu" and self.mark is None and not self.knows_side and is_recomputing():
            raise RuntimeError(
                "this backward pass draws, and shardrand cannot tell on which side its forward "
                "pass did. Run both in the same mode, or call it inside on_gpu() or pause()"
            )
        self.host_draws += 1

    def require_no_lost_autocast(self, input: torch.Tensor) -> None:
        if self.lost_autocast and input.dtype == torch.float32:
            raise RuntimeError(
                'this torch.autocast("cuda") was made without a GPU, so it turned itself off, and '
                "dropout's mask depends on the dtype; create and enter it inside the mode or replay"
            )

    def follow(self, real_generator: Any = None) -> None:
        """Keeps a real GPU's generator in step with ours, since extensions draw from that one."""
        real = self._real_generator = self._real_generator or real_generator
        if real is None or self.is_lent:
            return
        ours = self.filler.generator
        if self._real_position == (ours.initial_seed(), ours.get_offset()):
            ours.manual_seed(real.initial_seed()).set_offset(real.get_offset())
        self._real_position = ours.initial_seed(), ours.get_offset()
        real.manual_seed(ours.initial_seed()).set_offset(ours.get_offset())

    def finish(self) -> None:
        self.follow()
        self.set_mark(self.mark)
        self.require_no_missed_draw()
        if self.where == "gpu" and self.unmarked_op and not (self.was_marked or self.gpu_draws):
            raise RuntimeError(
                f'the GPU never drew in this mode with where="gpu", and {self.unmarked_op} took '
                "the host's generator. Mark the GPU's code with on_gpu(), or the host's with "
                "pause(), or use shardrand.torch.replay, which needs no marks"
            )

    @contextmanager
    def shadowed(self) -> Iterator[None]:
        """Pauses this mode, so that a new one decides alone."""
        before, self.is_shadowed = self.mark, True
        self.set_mark(False)
        try:
            yield
        finally:
            self.is_shadowed = False
            self.set_mark(before)

    @contextmanager
    def lent(self, filler: Filler) -> Iterator["Mode"]:
        """Gives every draw to another generator for a while."""
        before = self.filler, self.mark, self.is_lent
        self.filler, self.mark, self.is_lent = filler, True, True
        try:
            yield self
        finally:
            self.filler, self.mark, self.is_lent = before

    @contextmanager
    def seeing_functions(self) -> Iterator[None]:
        """Turns the function mode on again inside a call, where PyTorch has turned it off."""
        is_on = self.function_mode in _get_current_function_mode_stack()
        with torch._C._EnableTorchFunction(), nullcontext() if is_on else self.function_mode:
            yield


def innermost() -> Mode | None:
    """PyTorch keeps its stack of modes per thread, and hands it on to autograd's."""
    for mode in reversed(_get_current_dispatch_mode_stack()):
        if isinstance(mode, Mode) and not mode.gpu.is_gone:
            return mode
    return None


def present_replay() -> Mode | None:
    mode = innermost()
    return mode if mode and mode.where == "replay" else None


class _Thread(threading.local):
    on_gpu = False  # the program is inside `on_gpu()`, which also marks a mode that starts there


this_thread = _Thread()


@contextmanager
def marked(*, on_gpu: bool) -> Iterator[None]:
    mode = innermost()
    before, this_thread.on_gpu = this_thread.on_gpu, on_gpu
    mark = mode.mark if mode else None
    if mode:
        mode.set_mark(on_gpu)
    try:
        yield
    finally:
        this_thread.on_gpu = before
        if mode:
            mode.set_mark(mark)
    if mode:
        mode.require_no_missed_draw()
