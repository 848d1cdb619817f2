"""A custom autograd function that draws may be a checkpoint, whose backward pass draws again."""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch.autograd.function import BackwardCFunction
from torch.utils._python_dispatch import TorchDispatchMode

from ._frames import callers
from ._ops.random_ops import random_op
from ._recomputation import OUTSIDE_THE_MODE
from ._state import Mode, innermost


class _NoDraws(TorchDispatchMode):
    def __torch_dispatch__(
        self, func: Any, types: Iterable[type], args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        if (op := random_op(func)) and op.is_seeded:
            arguments = op.by_name(args, kwargs or {})
            if op.draws(arguments) and arguments.get("generator") is None:
                raise RuntimeError(OUTSIDE_THE_MODE)
        return func(*args, **kwargs or {})


class _Forward:
    """The mode and the mark in which one call of a function began."""

    def __init__(self, mode: Mode | None) -> None:
        self.mode: Mode | None = mode
        self.mark: bool | None = mode.mark if mode else None
        self.used_gpu = False
        self._outer: list[tuple[Mode, bool | None, bool]] = []

    def before_backward(self, gradients: object) -> None:
        if self.mode is None:
            return
        if mode := innermost():
            self._outer.append((mode, mode.mark, mode.knows_side))
            mode.set_mark(self.mark)
            mode.knows_side = True
            checks = mode.filler.checks
            checks += [check for check in self.mode.filler.checks if check not in checks]
        elif self.used_gpu:
            # Autograd puts the thread's modes back after each node.
            torch._C._push_on_torch_dispatch_stack(_NoDraws())  # type: ignore[no-untyped-call]

    def after_backward(self, *gradients: object) -> None:
        if self._outer:
            mode, mark, knows_side = self._outer.pop()
            mode.set_mark(mark)
            mode.knows_side = knows_side


def note_forward_passes(mode: Mode | None, uses_gpu: bool = False) -> None:
    """Call this before a draw or a change of side, for the functions whose forward pass is running.

    PyTorch has no hook for the start of one, so their contexts are found on Python's stack.
    """
    if torch._C._is_fwd_grad_enabled() or torch.is_inference_mode_enabled():
        return  # Autograd turns forward gradients off inside a forward pass.
    for frame in callers():
        code = frame.f_code
        if code.co_name != "forward" or not code.co_argcount:
            continue
        context: Any = frame.f_locals.get(code.co_varnames[0])
        if isinstance(context, BackwardCFunction):
            if not hasattr(context, "_shardrand_forward"):
                forward = context._shardrand_forward = _Forward(mode)  # type: ignore[attr-defined]
                context.register_prehook(forward.before_backward)
                context.register_hook(forward.after_backward)
            context._shardrand_forward.used_gpu |= uses_gpu  # type: ignore[attr-defined]
