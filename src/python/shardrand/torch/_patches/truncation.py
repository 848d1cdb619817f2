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
            with generator._as_a_mode(nn.init.trunc_normal_) as own:
                return truncation.fill(own, tensor, *parameters)
        if mode := innermost():
            if generator is None and mode.takes(tensor.device, tensor):
                return truncation.fill(mode, tensor, *parameters)
            if tensor.is_cpu and truncation.differs_from_installed(mode):
                return truncation.fill_on_the_host(mode, tensor, generator, *parameters)
        return original(tensor, *parameters, generator=generator)  # type: ignore[arg-type, misc]

    yield Patch(nn.init, "_no_grad_trunc_normal_", truncated_normal)


truncation_patch = Patches(_patches)
