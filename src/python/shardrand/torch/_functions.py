"""Sees PyTorch's functions before they decompose, which they do differently on a CPU and a GPU."""

import sys
from collections.abc import Callable, Iterable, Sequence
from types import CodeType, FunctionType
from typing import Any

import torch
from torch import nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from ._ops import attention
from ._state import Mode, marked

aten = torch.ops.aten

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
    if train and 0 < p < 1 and input.numel() > 0 and mode.takes(input.device, input):
        mode.require_no_lost_autocast(input)
        return torch.native_dropout(input, p, True)[0]
    return torch.dropout(input, p, train)


def _functional_dropout(
    mode: Mode, input: torch.Tensor, p: float = 0.5, training: bool = True, inplace: bool = False
) -> torch.Tensor:
    if inplace:
        mode.filler.function = torch.dropout_
    elif 0 <= p <= 1:
        return _dropout(mode, input, p, training)
    return functional.dropout(input, p, training, inplace)


def _cond(predicate: Any, if_true: Any, if_false: Any, operands: Any) -> Any:
    return (if_true if predicate else if_false)(*operands)


def _while_loop(goes_on: Any, body: Any, carried: Any, constants: Any) -> Any:
    while goes_on(*carried, *constants):
        carried = body(*carried, *constants)
    return carried


_CONTROL_FLOW: dict[object, Callable[..., Any]] = {
    torch.ops.higher_order.cond: _cond,
    torch.ops.higher_order.while_loop: _while_loop,
}

_AS_ON_A_GPU: dict[object, Callable[..., Any]] = {
    functional.dropout: _functional_dropout,
    **dict.fromkeys((torch.dropout, aten.dropout, aten.dropout.default), _dropout),
    functional.scaled_dot_product_attention: attention.attend,
    aten.scaled_dot_product_attention: attention.attend,
    aten.scaled_dot_product_attention.default: attention.attend,
}

SPECIAL = {*_AS_ON_A_GPU, *_ENTERED, *_CONTROL_FLOW, _IS_META, torch.randperm}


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
        filler = self.dispatch.filler
        outer, filler.function = filler.function, func
        try:
            if func not in SPECIAL:
                return func(*args, **kwargs)
            return self._call_special(func, sys._getframe(1).f_code, args, kwargs)
        finally:
            filler.function = outer

    def _call_special(
        self, func: Callable[..., Any], caller: CodeType, args: Sequence[Any], kwargs: Any
    ) -> Any:
        mode = self.dispatch
        if replacement := _AS_ON_A_GPU.get(func):
            return replacement(mode, *args, **kwargs)
        if mode.is_shadowed:
            return func(*args, **kwargs)
        if func in _ENTERED:
            return self._enter(func, args, kwargs)
        if func in _CONTROL_FLOW:
            return self._run_in_python(_CONTROL_FLOW[func], args)
        if func is torch.randperm and caller is _SPARSE and mode.where == "gpu":
            with marked(on_gpu=False):  # It names no device.
                return func(*args, **kwargs)
        if func == _IS_META and caller in _SKIP_META and mode.advance_on_meta:
            return False
        return func(*args, **kwargs)

    def _enter(self, func: Callable[..., Any], args: Sequence[Any], kwargs: Any) -> Any:
        mode = self.dispatch
        mark, knows_side = mode.mark, mode.knows_side
        mode.filler.function = None
        try:
            with self:
                return _without_overrides(func)(*args, **kwargs)
        finally:
            # A backward pass brings back the marks of its forward pass.
            mode.knows_side = knows_side
            if mode.mark != mark:
                mode.set_mark(mark)

    def _run_in_python(self, operator: Callable[..., Any], args: Sequence[Any]) -> Any:
        """Runs without PyTorch's operator, whose backward pass would run the bodies unseen."""
        mode = self.dispatch
        draws = mode.gpu_draws + mode.host_draws
        with self:
            result = operator(*args)
        if mode.gpu_draws + mode.host_draws != draws:
            for value in tree_leaves(result):
                if getattr(value, "grad_fn", None):
                    value.register_hook(_refuse_to_draw_again)
        return result


def _refuse_to_draw_again(gradient: torch.Tensor) -> None:
    raise NotImplementedError(
        "PyTorch draws again in the backward pass of this cond or while_loop, which shardrand "
        "does not reproduce; draw outside its body, and pass the values in"
    )


def _without_overrides(func: Any) -> Callable[..., Any]:
    """A copy that does not ask the mode about itself again, while the functions it calls do."""
    names = func.__globals__ | _NO_OVERRIDES
    copy = FunctionType(func.__code__, names, None, func.__defaults__, func.__closure__)
    copy.__kwdefaults__ = func.__kwdefaults__
    return copy
