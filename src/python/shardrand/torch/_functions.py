"""Sees PyTorch's functions before they decompose, which they do differently on a CPU and a GPU."""

import sys
from collections.abc import Callable, Iterable, Sequence
from types import FunctionType
from typing import Any

import torch
from torch import nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from ._frames import warn
from ._ops import attention
from ._state import Mode, on_side, warn_if_autocast_is_lost

aten = torch.ops.aten
_COND = torch.ops.higher_order.cond

# A function mode is off inside the function that it was asked about, and these call dropout or
# attention. Backward does when it recomputes a checkpoint.
_ENTERED = {
    functional.multi_head_attention_forward,
    torch.Tensor.backward,
    torch.autograd.backward,
    torch.autograd.grad,
}

_NO_OVERRIDES = dict.fromkeys(("has_torch_function", "has_torch_function_unary"), lambda _: False)

_SPARSE = nn.init.sparse_.__code__
# These return before they draw if their tensor is on the meta device.
_SKIP_META = {nn.init.orthogonal_.__code__, _SPARSE}
_IS_META = torch.Tensor.is_meta.__get__  # type: ignore[attr-defined]


def _dropout(mode: Mode, input: torch.Tensor, p: float, train: bool) -> torch.Tensor:
    if train and 0 < p < 1 and input.numel() > 0 and mode.takes(input.device):
        warn_if_autocast_is_lost(mode, input)
        return torch.native_dropout(input, p, True)[0]
    return torch.dropout(input, p, train)


def _functional_dropout(
    mode: Mode, input: torch.Tensor, p: float = 0.5, training: bool = True, inplace: bool = False
) -> torch.Tensor:
    if inplace:
        mode.filler.caller = "dropout_"
    elif 0 <= p <= 1:
        return _dropout(mode, input, p, training)
    return functional.dropout(input, p, training, inplace)


_AS_ON_A_GPU: dict[object, Callable[..., Any]] = {
    functional.dropout: _functional_dropout,
    **dict.fromkeys((torch.dropout, aten.dropout, aten.dropout.default), _dropout),
    functional.scaled_dot_product_attention: attention.attend,
    aten.scaled_dot_product_attention: attention.attend,
    aten.scaled_dot_product_attention.default: attention.attend,
}


class FunctionMode(TorchFunctionMode):
    def __init__(self, dispatch: Mode) -> None:
        super().__init__()
        self.dispatch = dispatch
        dispatch.function_mode = self

    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: Iterable[type],
        args: Sequence[Any] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        kwargs = kwargs or {}
        dispatch = self.dispatch
        if dispatch.paused and dispatch.where == "all":
            return func(*args, **kwargs)
        if func in _ENTERED:
            with self:
                return _without_overrides(func)(*args, **kwargs)
        if func is _COND:
            predicate, if_true, if_false, operands = args
            return self._branch(if_true if predicate else if_false, operands)
        if func is torch.randperm and sys._getframe(1).f_code is _SPARSE:
            with on_side(paused=dispatch.paused, on_gpu=False):  # it names no device
                return func(*args, **kwargs)
        if dispatch.advance_on_meta and func == _IS_META and sys._getframe(1).f_code in _SKIP_META:
            return False
        filler = dispatch.filler
        outer, filler.caller = filler.caller, name_of(func)
        try:
            if replacement := _AS_ON_A_GPU.get(func):
                return replacement(dispatch, *args, **kwargs)
            return func(*args, **kwargs)
        finally:
            filler.caller = outer

    def _branch(self, branch: Callable[..., Any], operands: Sequence[Any]) -> Any:
        """Without PyTorch's operator, whose backward pass would run the branch unseen."""
        generator = self.dispatch.filler.generator
        start = generator.get_offset()
        with self:
            result = branch(*operands)
        has_gradients = any(getattr(x, "requires_grad", False) for x in tree_leaves(result))
        if has_gradients and generator.get_offset() != start:
            warn(
                "PyTorch draws again in the backward pass of this torch.cond, and the mode does "
                "not: gradients and later draws will differ from the GPU's"
            )
        return result


def name_of(func: Callable[..., Any]) -> str:
    return str(getattr(func, "__name__", "")).partition(".")[0]


def _without_overrides(func: Any) -> Callable[..., Any]:
    """A copy that does not ask the mode about itself again, while the functions it calls do."""
    names = func.__globals__ | _NO_OVERRIDES
    copy = FunctionType(func.__code__, names, None, func.__defaults__, func.__closure__)
    copy.__kwdefaults__ = func.__kwdefaults__
    return copy
