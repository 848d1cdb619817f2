"""Makes DTensor's own `rand`, `randn` and `manual_seed` work in a mode, on a CPU mesh too."""

from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.distributed.tensor import _api, _random

from .._ops import rank_seeds
from .._state import Mode, innermost
from .patch import Patch, patch_when

_FILLS: dict[object, str] = {torch.rand: "uniform_", torch.randn: "normal_"}


def _drawing_mode() -> Mode | None:
    mode = innermost()
    return mode if mode and mode.mark is not False else None


def patches() -> Iterator[Patch]:
    create = _api._dtensor_init_helper

    def create_and_fill(mode: Mode, factory: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        """PyTorch draws a plain local tensor, whose placement a mode cannot see."""
        if factory not in _FILLS:
            return create(factory, *args, **kwargs)
        tensor = create(torch.empty, *args, **kwargs)
        with torch.no_grad():
            getattr(tensor, _FILLS[factory])()
        return tensor

    class Tracker(_random.OffsetBasedRNGTracker):
        """`manual_seed` makes a tracker, which a CPU mesh cannot have and a mode does not need."""

        def __new__(cls, device_mesh: Any, *args: Any, **kwargs: Any) -> Any:
            if _drawing_mode() and device_mesh.device_type == "cpu":
                return rank_seeds.keep_own_states()
            return super().__new__(cls)

    yield patch_when(_drawing_mode, _api, "_dtensor_init_helper", create_and_fill)
    yield patch_when(_drawing_mode, _random, "is_rng_supported_mesh", lambda mode, mesh: True)
    yield Patch(_random, "OffsetBasedRNGTracker", Tracker)
