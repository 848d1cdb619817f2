"""CUDA's autocast does nothing to CPU tensors, and dropout's mask depends on the dtype."""

from collections.abc import Iterator
from typing import Any

import torch

from .._recomputation import is_recomputing
from .._state import innermost
from .patch import Patch


def seems_lost() -> bool:
    """For a region that was entered before the mode: it is open, yet casts on no device."""
    torch.autocast_increment_nesting()
    is_open = torch.autocast_decrement_nesting() > 0
    casts = torch.is_autocast_enabled("cpu") or torch.is_autocast_enabled("cuda")
    return is_open and not casts and not is_recomputing()


def patches() -> Iterator[Patch]:
    """Without a GPU, `autocast` turns itself off and keeps no record that it was wanted."""
    create = torch.autocast.__init__
    enter, leave = torch.autocast.__enter__, torch.autocast.__exit__

    def init(
        self: Any, device_type: str, dtype: Any = None, enabled: bool = True, *args: Any, **kw: Any
    ) -> None:
        create(self, device_type, dtype, enabled, *args, **kw)
        self._shardrand_wanted = enabled

    def on_enter(self: Any) -> Any:
        if self.device == "cuda" and (mode := innermost()):
            self._shardrand_outer = mode, mode.lost_autocast
            mode.lost_autocast = getattr(self, "_shardrand_wanted", True)
        return enter(self)  # type: ignore[no-untyped-call]

    def on_exit(self: Any, *exception: Any) -> Any:
        if outer := vars(self).pop("_shardrand_outer", None):
            outer[0].lost_autocast = outer[1]
        return leave(self, *exception)

    yield Patch(torch.autocast, "__init__", init)
    yield Patch(torch.autocast, "__enter__", on_enter)
    yield Patch(torch.autocast, "__exit__", on_exit)
