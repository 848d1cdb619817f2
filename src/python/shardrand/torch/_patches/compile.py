"""In a mode, compiled functions run eagerly: generated code would draw unseen."""

import itertools
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch.overrides import _get_current_function_mode_stack
from torch.utils._python_dispatch import _get_current_dispatch_mode_stack

from ..._generator import Generator
from .._frames import callers, module_of, warn
from .._functions import FunctionMode
from .._state import Mode, innermost
from .patch import Patch

# `torch.cond`, `flex_attention` and their kin compile only to capture what their functions close
# over, and then run the graph eagerly.
_CAPTURERS = ("torch._higher_order_ops.", "torch.nn.attention.")


class _Stance:
    """`torch.compiler.set_stance("force_eager")`, for the threads that are in a mode."""

    def __init__(self, original: Any) -> None:
        self._original = original

    def __getattr__(self, name: str) -> Any:
        return getattr(self._original, name)

    @property
    def stance(self) -> str:
        mode = innermost()
        if mode is None or torch.compiler.is_exporting():
            return str(self._original.stance)
        # Only now, since it walks the stack.
        if _warn_if_compiled not in mode.filler.checks:
            mode.filler.checks.append(_warn_if_compiled)
        return "force_eager"


def _warn_if_compiled(generator: Generator) -> None:
    wrappers = (frame for frame in callers() if frame.f_code.co_name == "compile_wrapper")
    if any(frame.f_back and module_of(frame.f_back) != __name__ for frame in wrappers):
        warn(
            "torch.compile runs eagerly in shardrand.torch.mode, so this op gives the eager "
            "stream; on a GPU, Inductor's code draws other values unless fallback_random is set"
        )


class _Lifted(threading.local):
    modes: tuple[Any, ...] = ()  # ours, outermost first, while a graph is captured without them


_lifted = _Lifted()


@contextmanager
def _modes_lifted() -> Iterator[None]:
    """The compiler refuses to work under a dispatch mode."""
    functions = _top_of(_get_current_function_mode_stack(), FunctionMode)
    modes = (*functions, *_top_of(_get_current_dispatch_mode_stack(), Mode))
    outer, _lifted.modes = _lifted.modes, modes
    for mode in reversed(modes):
        mode.__exit__(None, None, None)
    try:
        yield
    finally:
        for mode in modes:
            mode.__enter__()
        _lifted.modes = outer


def _top_of(stack: list[Any], kind: type) -> list[Any]:
    """From the first mode of that kind on."""
    return list(itertools.dropwhile(lambda mode: not isinstance(mode, kind), stack))


def _eager_in_the_modes(graph: Callable[..., Any], examples: object) -> Callable[..., Any]:
    def run(*args: Any) -> Any:
        with ExitStack() as stack:
            for mode in _lifted.modes:
                stack.enter_context(mode)
            return graph(*args)

    return run


def patches() -> Iterator[Patch]:
    from torch._dynamo import eval_frame  # takes a second

    original: Callable[..., Any] = torch.compile

    def compile(*args: Any, **options: Any) -> Any:
        captures = "backend" in options and module_of(sys._getframe(1)).startswith(_CAPTURERS)
        if not captures or innermost() is None or torch.compiler.is_exporting():
            return original(*args, **options)
        compiled = original(*args, **options | {"backend": _eager_in_the_modes})

        def capture_and_run(*args: Any, **kwargs: Any) -> Any:
            with _modes_lifted():
                return compiled(*args, **kwargs)

        return capture_and_run

    yield Patch(eval_frame, "_stance", _Stance(eval_frame._stance))
    yield Patch(torch, "compile", compile)
