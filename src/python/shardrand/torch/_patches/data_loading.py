"""A `DataLoader` is the host's, and so are the workers that it forks."""

from collections.abc import Iterator
from typing import Any

from torch.utils.data import dataloader

from .._state import Mode, innermost, marked
from .patch import Patch, patch_when


def _mode_with_marks() -> Mode | None:
    """In a replay, a loader's tensors tell their side as any others do."""
    mode = innermost()
    return mode if mode and mode.where != "replay" else None


def _on_the_host(owner: type, name: str) -> Patch:
    original = getattr(owner, name)

    def paused(mode: Mode, self: object) -> Any:
        with marked(on_gpu=False):
            return original(self)

    return patch_when(_mode_with_marks, owner, name, paused)


def patches() -> Iterator[Patch]:
    yield _on_the_host(dataloader.DataLoader, "__iter__")
    yield _on_the_host(dataloader._BaseDataLoaderIter, "__next__")
