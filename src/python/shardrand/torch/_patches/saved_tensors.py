"""In a replay, a tensor keeps its side when `torch.save` or a hook of autograd stores it."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import serialization

from .._sides import any_on_gpu, set_side
from .._state import Mode, present_replay
from .patch import Patch, patch_when


def _restore(mode: Mode, storage: torch.UntypedStorage, device: Any) -> torch.UntypedStorage:
    mode.gpu.claim(device if isinstance(device, int) else torch.device(device or "cuda").index)
    set_side(storage, True)
    return storage


def _copy_to_gpu(mode: Mode, storage: Any, device: Any = None, non_blocking: bool = False) -> Any:
    return storage if any_on_gpu([storage]) else _restore(mode, storage.clone(), device)


def patches() -> Iterator[Patch]:
    tag, restore = serialization.location_tag, serialization.default_restore_location
    autograd = torch._C._autograd
    push = autograd._push_saved_tensors_default_hooks

    def location_tag(mode: Mode, storage: Any) -> Any:
        is_gpus = any_on_gpu([getattr(storage, "_untyped_storage", storage)])
        return f"cuda:{mode.gpu.index or 0}" if is_gpus else tag(storage)

    def restore_location(mode: Mode, storage: Any, location: str) -> Any:
        if location.startswith("cuda"):
            return _restore(mode, storage, location)
        return restore(storage, location)  # type: ignore[no-untyped-call]

    def push_hooks(mode: Mode, pack: Any, unpack: Any) -> None:
        def pack_in_the_replay(tensor: torch.Tensor) -> Any:
            """Autograd calls this inside a function, where a GPU's tensor would say "cpu"."""
            with mode.seeing_functions():
                return pack(tensor)

        push(pack_in_the_replay, unpack)

    yield patch_when(present_replay, autograd, "_push_saved_tensors_default_hooks", push_hooks)
    yield patch_when(present_replay, serialization, "location_tag", location_tag)
    yield patch_when(present_replay, serialization, "default_restore_location", restore_location)
    yield patch_when(present_replay, torch.UntypedStorage, "cuda", _copy_to_gpu)
