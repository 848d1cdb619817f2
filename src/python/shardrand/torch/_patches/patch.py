"""A patch is there for every thread, and behaves as the original does outside a mode."""

import functools
import threading
from collections.abc import Callable, Iterable
from types import FunctionType
from typing import Any, NamedTuple


class Patch(NamedTuple):
    owner: object
    name: str
    value: object


class Patches:
    """The patches hold from the first `__enter__`, on any thread, to the last `__exit__`."""

    def __init__(self, *sources: Callable[[], Iterable[Patch]]) -> None:
        self._sources = sources
        self._lock = threading.RLock()
        self._users = 0
        self._originals: list[tuple[Patch, Any]] = []

    def __enter__(self) -> None:
        with self._lock:
            if self._users == 0:
                patches = [patch for source in self._sources for patch in source()]
                self._originals = [(one, getattr(one.owner, one.name)) for one in patches]
                for (owner, name, value), original in self._originals:
                    if isinstance(value, FunctionType):
                        functools.update_wrapper(value, original)  # PyTorch reads some signatures
                    setattr(owner, name, value)
            self._users += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._users -= 1
            while self._users == 0 and self._originals:
                (owner, name, value), original = self._originals.pop()
                if getattr(owner, name) is value:  # else the program has set its own since
                    setattr(owner, name, original)
