"""A patch is there for every thread, and behaves as the original does outside a mode."""

import functools
import os
import threading
from collections.abc import Callable, Iterable
from types import FunctionType
from typing import Any, NamedTuple

from .._state import Mode

# A fork waits for this lock, so that its child gets whole patches and a lock that is free.
_lock = threading.RLock()
os.register_at_fork(
    before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
)

_INHERITED = object()


class Patch(NamedTuple):
    owner: object
    name: str
    value: object


def patch_when(
    find_mode: Callable[[], Mode | None], owner: object, name: str, ours: Callable[..., Any]
) -> Patch:
    """Patches a function with `ours`, which takes the mode and then the function's arguments."""
    original = getattr(owner, name)

    def function(*args: Any, **kwargs: Any) -> Any:
        if mode := find_mode():
            return ours(mode, *args, **kwargs)
        return original(*args, **kwargs)

    return Patch(owner, name, function)


class Patches:
    """The patches hold from the first `__enter__`, on any thread, to the last `__exit__`."""

    def __init__(
        self, *sources: Callable[[], Iterable[Patch]], on_removal: Callable[[], None] | None = None
    ) -> None:
        self._sources = sources
        self._on_removal = on_removal
        self._users = 0
        self._originals: list[tuple[Patch, Any]] = []

    def __enter__(self) -> None:
        with _lock:
            if self._users == 0:
                patches = [patch for source in self._sources for patch in source()]
                self._originals = [(one, _own(one.owner, one.name)) for one in patches]
                for owner, name, value in patches:
                    if isinstance(value, FunctionType):
                        # PyTorch reads some signatures.
                        functools.update_wrapper(value, getattr(owner, name))
                    setattr(owner, name, value)
            self._users += 1

    def __exit__(self, *exception: object) -> None:
        with _lock:
            self._users -= 1
            if self._users == 0 and self._on_removal:
                self._on_removal()
            while self._users == 0 and self._originals:
                (owner, name, value), original = self._originals.pop()
                if _own(owner, name) is not value:
                    continue  # The program has set its own since.
                if original is _INHERITED:
                    delattr(owner, name)
                else:
                    setattr(owner, name, original)


def _own(owner: object, name: str) -> object:
    return type(owner) if name == "__class__" else vars(owner).get(name, _INHERITED)
