"""Owns the state of a mode: its generator, its options, and which side the program is on."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Literal

import torch
from torch.utils._python_dispatch import TorchDispatchMode, _get_current_dispatch_mode_stack

from ._frames import warn
from ._ops.filler import Filler
from ._recomputation import RepeatCheck

Where = Literal["all", "gpu"]
Attention = Literal["flash", "efficient", "math"]

FAKE = torch._C._TorchDispatchModeKey.FAKE


class _Thread(threading.local):
    on_gpu = False  # the program is inside `on_gpu()`


this_thread = _Thread()


@dataclass(eq=False)
class Mode(TorchDispatchMode):
    filler: Filler
    where: Where = "all"
    attention: Attention | None = None
    advance_on_meta: bool = False
    given: object = None  # what the program passed as the generator
    lost_autocast: bool = False  # the program asked for CUDA's, and PyTorch turned it off
    function_mode: AbstractContextManager[object] = field(default_factory=nullcontext)
    paused: bool = False
    is_shadowed: bool = False  # the program has entered another mode inside this one
    repeats: RepeatCheck = field(default_factory=RepeatCheck)

    def __post_init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        if self.where == "gpu":
            self.filler.checks.append(self.repeats)

    def takes(self, device: torch.device) -> bool:
        """Tells whether a draw on this device is ours."""
        if self.paused or torch._C._get_dispatch_mode(FAKE) is not None:
            return False
        kind = device.type
        if kind == "meta":
            return self.advance_on_meta
        return self.where == "all" or kind != "cpu" or this_thread.on_gpu


def warn_if_autocast_is_lost(mode: Mode, input: torch.Tensor) -> None:
    if not (mode.lost_autocast or torch.is_autocast_enabled("cuda")):
        return
    if input.is_cpu and input.dtype == torch.float32 and not torch.is_autocast_enabled("cpu"):
        warn(
            'torch.autocast("cuda") does nothing to CPU tensors, so this dropout sees float32 '
            'where the GPU may have seen 16 bits and drawn another mask; use torch.autocast("cpu")'
        )


def innermost() -> Mode | None:
    """PyTorch keeps its stack of modes per thread, and hands it on to autograd's."""
    modes = reversed(_get_current_dispatch_mode_stack())
    return next((mode for mode in modes if isinstance(mode, Mode)), None)


@contextmanager
def on_side(*, paused: bool, on_gpu: bool) -> Iterator[None]:
    mode = innermost()
    before = mode is not None and mode.paused, this_thread.on_gpu
    set_side(mode, paused, on_gpu)
    try:
        yield
    finally:
        set_side(mode, *before)


def set_side(mode: Mode | None, paused: bool, on_gpu: bool) -> None:
    this_thread.on_gpu = on_gpu
    if mode is not None:
        mode.paused = paused


@contextmanager
def shadowed() -> Iterator[None]:
    """Pauses the present mode, so that a new one decides alone."""
    outer = innermost()
    with on_side(paused=True, on_gpu=this_thread.on_gpu), ExitStack() as undo:
        if outer is not None:
            outer.is_shadowed = True
            undo.callback(setattr, outer, "is_shadowed", False)
        yield
