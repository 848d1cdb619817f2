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
from .._frames import callers, module_of
from .._functions import FunctionMode
from .._state import Mode, innermost, present_replay
from .patch import Patch

# `flex_attention`, `scan` and their kin compile only to capture what their functions close
# over, and then run the graph eagerly.
_CAPTURERS = ("torch._higher_order_ops.", "torch.nn.attention.")

# The function mode runs these two in Python, and needs no graph.
_CONTROL_FLOW = ("torch._higher_order_ops.cond", "torch._higher_order_ops.while_loop")
_EAGER_BACKENDS = {"eager", "aot_eager", "cudagraphs", "_eager_in_the_modes"}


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
        # The check walks the stack, so it waits until a compiled function has been called.
        if self._original.stance != "force_eager" and _require_eager_stream not in mode.host_checks:
            mode.filler.checks.append(_require_eager_stream)
            mode.host_checks.append(_require_eager_stream)
        return "force_eager"


def _require_eager_stream(generator: Generator) -> None:
    from torch._dynamo import eval_frame

    frames = (frame for frame in callers() if module_of(frame) == eval_frame.__name__)
    contexts = (frame.f_locals.get("self") for frame in frames)
    for context in contexts:
        if isinstance(context, eval_frame.DisableContext):
            return
        if isinstance(context, eval_frame.OptimizeContext):
            if eval_frame._stance._original.stance != "force_eager":  # type: ignore[attr-defined]
                _require_eager_backend(context.callback)
            return


def _require_eager_backend(backend: Any) -> None:
    while hasattr(backend, "_torchdynamo_orig_backend"):
        backend = backend._torchdynamo_orig_backend
    name = getattr(backend, "compiler_name", None) or getattr(backend, "__name__", None)
    if name == "inductor":
        from torch._inductor import config

        if getattr(backend, "config", {}).get("fallback_random", config.fallback_random):
            return
    elif name in _EAGER_BACKENDS:
        return
    raise NotImplementedError(
        f"a random op under torch.compile: the {name} back end has a stream of its own. Set "
        "torch._inductor.config.fallback_random = True, here and on the GPU, or do not compile"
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


def _refuse_captured_draw(generator: Generator) -> None:
    raise NotImplementedError(
        'the graph of this operator says "cpu" for both sides of a replay, so shardrand cannot '
        "tell whose draw this is; draw outside the operator, and pass the values in"
    )


def _eager_in_the_modes(graph: Callable[..., Any], examples: object) -> Callable[..., Any]:
    def run(*args: Any) -> Any:
        with ExitStack() as stack:
            for mode in _lifted.modes:
                stack.enter_context(mode)
            if replay := present_replay():
                replay.host_checks.append(_refuse_captured_draw)
                stack.callback(replay.host_checks.remove, _refuse_captured_draw)
            return graph(*args)

    return run


def patches() -> Iterator[Patch]:
    from torch._dynamo import eval_frame  # takes a second

    original: Callable[..., Any] = torch.compile

    def compile(*args: Any, **options: Any) -> Any:
        captures = "backend" in options and module_of(sys._getframe(1)).startswith(_CAPTURERS)
        if not captures or innermost() is None or torch.compiler.is_exporting():
            return original(*args, **options)
        if getattr(args[0], "__module__", None) in _CONTROL_FLOW:
            return args[0]
        compiled = original(*args, **options | {"backend": _eager_in_the_modes})

        def capture_and_run(*args: Any, **kwargs: Any) -> Any:
            with _modes_lifted():
                return compiled(*args, **kwargs)

        return capture_and_run

    yield Patch(eval_frame, "_stance", _Stance(eval_frame._stance))
    yield Patch(torch, "compile", compile)
