"""Sees PyTorch's functions before they decompose, which they do differently on a CPU and a GPU."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import torch
from torch.nn import functional
from torch.overrides import TorchFunctionMode, redispatch_function

from ._dispatch import DispatchMode

_DROPOUTS = {torch.dropout, torch.ops.aten.dropout, torch.ops.aten.dropout.default}

# A function mode is off inside the function that it was asked about, and these call dropout.
# Backward does when it recomputes a checkpoint.
_ENTERED = {
    functional.dropout,
    functional.multi_head_attention_forward,
    torch.Tensor.backward,
    torch.autograd.backward,
    torch.autograd.grad,
}


class FunctionMode(TorchFunctionMode):
    def __init__(self, dispatch: DispatchMode) -> None:
        super().__init__()
        self.dispatch = dispatch

    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: Iterable[type],
        args: Sequence[Any] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        kwargs = kwargs or {}
        if self.dispatch.paused:
            return func(*args, **kwargs)
        if func in _ENTERED:
            with self:
                return redispatch_function(func, types, args, kwargs)
        outer = self.dispatch.caller
        self.dispatch.caller = getattr(func, "__name__", "").partition(".")[0]
        try:
            return (_gpu_dropout if func in _DROPOUTS else func)(*args, **kwargs)
        finally:
            self.dispatch.caller = outer


def _gpu_dropout(input: torch.Tensor, p: float, train: bool) -> torch.Tensor:
    if train and 0 < p < 1 and input.numel() > 0:
        return torch.native_dropout(input, p, train)[0]
    return torch.dropout(input, p, train)
