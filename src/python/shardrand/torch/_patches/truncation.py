"""`trunc_normal_` asks no mode or generator, so its patch stays while either exists."""

from collections.abc import Iterator
from typing import Any

from torch import Tensor, nn

from .._ops import truncation
from .._state import innermost
from .patch import Patch, Patches


def _patches() -> Iterator[Patch]:
    original = nn.init._no_grad_trunc_normal_

    def truncated_normal(tensor: Tensor, *parameters: float, generator: Any = None) -> Tensor:
        if hasattr(generator, "_as_a_mode"):
            with generator._as_a_mode("trunc_normal_") as own:
                return truncation.fill(own, tensor, *parameters)
        if generator is None and (mode := innermost()) and mode.takes(tensor.device):
            return truncation.fill(mode, tensor, *parameters)
        return original(tensor, *parameters, generator=generator)  # type: ignore[arg-type, misc]

    yield Patch(nn.init, "_no_grad_trunc_normal_", truncated_normal)


truncation_patch = Patches(_patches)
