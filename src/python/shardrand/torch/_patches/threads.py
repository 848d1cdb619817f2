"""PyTorch's modes belong to one thread, so a replay or a recording hands its own on to new ones."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager

from torch.utils._python_dispatch import TorchDispatchMode, _pop_mode, _push_mode

from .patch import Patch, Patches

Context = Callable[[], AbstractContextManager[object]]


class _Thread(threading.local):
    contexts: tuple[Context, ...] = ()  # outermost first


_this_thread = _Thread()


@contextmanager
def inherited(context: Context) -> Iterator[None]:
    """Each thread that starts inside this block runs inside `context()`, as do its own threads."""
    outer = _this_thread.contexts
    _this_thread.contexts = *outer, context
    try:
        with _start_patch:
            yield
    finally:
        _this_thread.contexts = outer


@contextmanager
def pushed(mode: TorchDispatchMode) -> Iterator[None]:
    """Entering a mode sets flags for the whole process, which a late thread would undo."""
    _push_mode(mode)
    try:
        yield
    finally:
        _pop_mode()


def _patches() -> Iterator[Patch]:
    original = threading.Thread.start

    def start(thread: threading.Thread) -> None:
        contexts, run = _this_thread.contexts, thread.run

        def run_inside() -> None:
            del thread.run
            _this_thread.contexts = contexts
            with ExitStack() as stack:
                for context in contexts:
                    stack.enter_context(context())
                run()

        if contexts:
            thread.run = run_inside  # type: ignore[method-assign]
        original(thread)

    yield Patch(threading.Thread, "start", start)


_start_patch = Patches(_patches)
