"""Catches activation checkpoints that would recompute with other values than they first drew."""

from collections import deque
from weakref import WeakKeyDictionary

import torch

from .._generator import Generator
from ._frames import callers, module_of

# PyTorch's own checkpoint, and the base of all others.
_CHECKPOINT_MODULES = {"torch.utils.checkpoint", "torch.autograd.function"}

OUTSIDE_THE_MODE = (
    "this backward pass recomputes code that ran in shardrand.torch.mode or replay, and would draw "
    "other values outside it; enter it around both the checkpoint and its backward pass"
)


class _Starts:
    """The seeds and offsets at which modes inside checkpoints began to draw from one generator."""

    def __init__(self) -> None:
        self._positions: deque[tuple[int, int]] = deque(maxlen=2**16)
        self._saw_backward = False

    def add(self, seed: int, offset: int) -> None:
        # Else those of an earlier run with this seed could pass for this run's.
        last = self._positions
        while self._saw_backward and last and last[-1][0] == seed and last[-1][1] >= offset:
            last.pop()
        self._saw_backward = False
        self._positions.append((seed, offset))

    def are_repeated_at(self, seed: int, offset: int) -> bool:
        self._saw_backward = True
        return (seed, offset) in reversed(self._positions)


_starts: WeakKeyDictionary[Generator, _Starts] = WeakKeyDictionary()


def is_in_backward() -> bool:
    return torch._C._current_graph_task_id() != -1


def is_recomputing() -> bool:
    """A backward pass turns gradients on only to run a forward pass again."""
    return is_in_backward() and torch.is_grad_enabled()


class RewindCheck:
    """A mode that is entered to recompute must start where one started before, or with a new
    generator."""

    def __init__(self) -> None:
        self._recomputes = is_recomputing()
        self._has_drawn = False

    def __call__(self, generator: Generator) -> None:
        if self._has_drawn or _CHECKPOINT_MODULES.isdisjoint(map(module_of, callers())):
            self._has_drawn = True
            return
        position = generator.initial_seed(), generator.get_offset()
        if not self._recomputes:
            _starts.setdefault(generator, _Starts()).add(*position)
        elif generator in _starts and not _starts[generator].are_repeated_at(*position):
            raise RuntimeError(
                "an activation checkpoint is recomputing a function that enters "
                "shardrand.torch.mode, and would draw other values than its forward pass; "
                "enter the mode around both the checkpoint and its backward pass"
            )
        self._has_drawn = True


class RepeatCheck:
    """A recomputation may draw only what a forward pass drew."""

    def __init__(self) -> None:
        self._furthest: dict[int, int] = {}  # by seed, the offset of a forward pass's draw

    def __call__(self, generator: Generator) -> None:
        seed, offset = generator._native.seed, generator._native.offset
        if offset <= self._furthest.get(seed, -1):
            return
        if not is_recomputing():
            self._furthest[seed] = offset
        elif seed in self._furthest:
            raise RuntimeError(
                "this backward pass draws new values, so a checkpoint's gradients would be wrong; "
                "it must restore the host's state or that of torch.cuda"
            )
