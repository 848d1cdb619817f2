"""DTensor's `rand` and `randn` draw a plain local tensor, whose placement a mode cannot see."""

from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.distributed.tensor import _api as dtensor_api

from .._state import innermost
from .patch import Patch


def patches() -> Iterator[Patch]:
    original = dtensor_api._dtensor_init_helper

    def create(factory: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        if factory in (torch.rand, torch.randn) and (mode := innermost()) and not mode.paused:
            raise NotImplementedError(
                f"shardrand cannot seed torch.distributed.tensor.{factory.__name__}; "
                "call uniform_ or normal_ on an empty DTensor"
            )
        return original(factory, *args, **kwargs)

    yield Patch(dtensor_api, "_dtensor_init_helper", create)
