"""Counts the moves of the host's generator that no mode saw.

Each such move is a draw by another thread or an extension, which may have been meant for the GPU.
"""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from .._locks import new_lock

HOST = torch.default_generator


def _position(generator: torch.Generator = HOST) -> bytes:
    with torch._C.DisableTorchFunction():
        state = generator.get_state()
        return ctypes.string_at(state.data_ptr(), state.numel())


class _HostWatch:
    def __init__(self) -> None:
        self._lock = new_lock(self)
        self._position = b""
        self._unseen_moves = 0
        self._is_inside_a_move = False

    def unseen_moves(self) -> int:
        with self._lock:
            if not self._is_inside_a_move and (position := _position()) != self._position:
                self._position = position
                # A program that holds the generator itself can seed it without a mode's knowledge.
                seeded = torch._C.Generator().manual_seed(HOST.initial_seed())
                self._unseen_moves += position != _position(seeded)
            return self._unseen_moves

    @contextmanager
    def seen_move(self) -> Iterator[None]:
        with self._lock:
            self.unseen_moves()
            outer, self._is_inside_a_move = self._is_inside_a_move, True
            try:
                yield
            finally:
                self._position, self._is_inside_a_move = _position(), outer


host_watch = _HostWatch()
