"""The file of a trace, which belongs to one process and keeps all of that process's draws."""

from __future__ import annotations

import collections
import fcntl
import os
import stat
import threading
import weakref
from typing import BinaryIO

_Identity = tuple[int, int]  # a file's device and inode

_lock = threading.Lock()
_begun: set[_Identity] = set()
_open: weakref.WeakValueDictionary[_Identity, TraceFile] = weakref.WeakValueDictionary()
# These stay locked between one mode and the next. A program may have a trace for each of its
# steps, so not all can stay open.
_recent: collections.deque[TraceFile] = collections.deque(maxlen=64)


class TraceFile:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.close = weakref.finalize(self, file.close)

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> TraceFile:
        """Replaces the trace of a run that has ended, and continues one of this process."""
        with _lock:
            # Without a buffer, a run that crashes leaves all of its draws.
            trace = cls(open(path, "ab", buffering=0))  # noqa: SIM115 (it outlives the mode)
            status = os.fstat(trace._file.fileno())
            identity = status.st_dev, status.st_ino
            if not stat.S_ISREG(status.st_mode):
                return trace
            if known := _open.get(identity):
                return known
            trace._claim(os.fspath(path))
            if identity not in _begun:
                trace._file.truncate(0)
            _begun.add(identity)
            _open[identity] = trace
            _recent.append(trace)
            return trace

    def write(self, line: str) -> None:
        """A forked process, such as a DataLoader's worker, writes nothing to its parent's trace."""
        data = line.encode()
        while data and self.close.alive:
            data = data[self._file.write(data) :]

    def _claim(self, path: str) -> None:
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ValueError(
                f"trace: another process is writing {path!r}; give each its own file, such as one "
                "with its rank in the name"
            ) from None
        with open(path, "rb") as old:
            first = old.readline(1 << 16)
        if first and not (first.startswith(b"{") and b'"op"' in first and b'"seed"' in first):
            raise ValueError(f"trace: {path!r} holds something else, which would be lost")


def _forget_the_parents() -> None:
    global _lock
    _lock = threading.Lock()
    for trace in list(_open.values()):
        trace.close()
    _open.clear()
    _begun.clear()


os.register_at_fork(after_in_child=_forget_the_parents)
