"""Lets a program say "cuda" on a machine without one: the side follows the tensor.

The function mode turns each "cuda" into "cpu", and answers questions about a tensor's device. The
dispatch mode hands the side on from an op's inputs to its results, in the backward pass too.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch._ops import OpOverload
from torch.overrides import _get_current_function_mode_stack
from torch.utils._device import DeviceContext, _device_constructors

from ._dispatch import DispatchMode
from ._frames import never_compiled
from ._functions import SPECIAL, FunctionMode
from ._sides import is_on_gpu, set_side, storage_of, storages_in
from ._state import Mode

Handler = Callable[..., Any]
"""Takes the function mode and PyTorch's function, then that function's arguments."""

_PINNED = "_shardrand_pinned"
_CPU_AUTOCAST = torch._C.DispatchKeySet(torch._C.DispatchKey.AutocastCPU)
_CONSTRUCTORS = _device_constructors()
# The other constructors take data, and stay on its device.
_FACTORIES = {one for one in _CONSTRUCTORS if not one.__name__.endswith(("tensor", "asarray"))}
# These give back their input's memory where they can, which a move between sides must not.
_SHARING = {Tensor.to, Tensor.cpu, Tensor.type, Tensor.type_as, torch.as_tensor, torch.asarray}


class ReplayDispatch(DispatchMode):
    @never_compiled
    def __torch_dispatch__(
        self,
        func: OpOverload[..., Any],
        types: Iterable[type],
        args: Sequence[Any] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        with torch._C.DisableTorchFunction():
            result = DispatchMode.__torch_dispatch__(self, func, types, args, kwargs)
            inputs = storages_in((*args, *kwargs.values()) if kwargs else args)
            if self.side_of(inputs):
                for storage in storages_in((result,)):
                    if storage not in inputs:
                        set_side(storage, True)
        return result


class ReplayFunctions(FunctionMode):
    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: Iterable[type],
        args: Sequence[Any] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        mode = self.dispatch
        if not (kwargs or func in _NOTABLE or torch.is_autocast_enabled("cpu")):
            # This is `call` in few steps, since those are all that a small op costs.
            filler = mode.filler
            outer = mode.named_side, mode.call_arguments, filler.function
            mode.named_side, mode.call_arguments, filler.function = None, args, func
            try:
                return func(*args)
            finally:
                mode.named_side, mode.call_arguments, filler.function = outer
        kwargs = kwargs or {}
        if mode.gpu.is_gone:
            return func(*args, **kwargs)
        if handler := _HANDLERS.get(func):
            return handler(self, func, *args, **kwargs)
        if func in _CONSTRUCTORS and kwargs.get("device") is None:
            kwargs["device"] = _default_device()
        is_factory = func in _FACTORIES or (func is torch.normal and (args[2:] or "size" in kwargs))
        if is_factory and kwargs.get("device") is None and kwargs.get("out") is None:
            # A size or a bound may be a GPU's tensor, which has no say in the result's side.
            kwargs["device"] = "cpu"
        if kwargs and (kwargs.get("device") is not None or kwargs.get("pin_memory")):
            return self.on_named_device(func, args, kwargs)
        return self.call(func, args, kwargs)

    def call(
        self,
        func: Callable[..., Any],
        args: Sequence[Any],
        kwargs: dict[str, Any],
        side: bool | None = None,
    ) -> Any:
        mode = self.dispatch
        outer = mode.named_side, mode.call_arguments
        mode.named_side, mode.call_arguments = side, (*args, *kwargs.values()) if kwargs else args
        try:
            if torch.is_autocast_enabled("cpu") and mode.side_of([]):
                with torch._C._ExcludeDispatchKeyGuard(_CPU_AUTOCAST):
                    return FunctionMode.__torch_function__(self, func, (), args, kwargs)
            return FunctionMode.__torch_function__(self, func, (), args, kwargs)
        finally:
            mode.named_side, mode.call_arguments = outer

    def on_named_device(
        self, func: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any]
    ) -> Any:
        is_pinned = kwargs.pop("pin_memory", False)
        side = None
        if kwargs.get("device") is not None:
            side, kwargs["device"] = _split(self.dispatch, kwargs["device"])
        if isinstance(func, OpOverload) and not side:
            side = None  # Other dispatch modes pass on the "cpu" that a GPU's tensor really has.
        result = self.on_side(side, func, args, kwargs)
        if is_pinned:
            setattr(storage_of(result), _PINNED, True)
        return result

    def on_side(
        self, side: bool | None, func: Any, args: Sequence[Any], kwargs: dict[str, Any]
    ) -> Any:
        result = self.call(func, args, kwargs, side)
        if side is None or not isinstance(result, Tensor) or not result.is_cpu:
            return result
        if func not in _SHARING or torch.nn.parameter.is_lazy(result):
            set_side(storage_of(result), side)
            return result
        if is_on_gpu(result) != side:
            result = self.call(Tensor.clone, (result,), {}, side)
        if args and isinstance(args[0], Tensor) and is_on_gpu(args[0]) != side and result.grad_fn:
            _send_gradient_back(self.dispatch, result, "cpu" if side else "cuda")
        return result


def _send_gradient_back(mode: Mode, moved: Any, device: str) -> None:
    def move(gradients: tuple[Tensor | None, ...], _: object) -> Any:
        if not mode.gpu.is_gone and gradients[0] is not None:
            return (gradients[0].to(device),)
        return None

    moved.grad_fn.register_hook(move)


def _default_device() -> torch.device | None:
    """`torch.set_default_device` acts below this mode, where "cuda" would reach PyTorch."""
    modes = reversed(_get_current_function_mode_stack())
    return next((mode.device for mode in modes if isinstance(mode, DeviceContext)), None)


def _spelt_out(device: Any) -> Any:
    """A bare number is the index of a GPU."""
    return torch.device("cuda", device) if type(device) is int else device


def _split(mode: Mode, device: Any) -> tuple[bool, torch.device]:
    """Returns whether the device is the GPU, and where its tensors really lie."""
    device = torch.device(_spelt_out(device))
    if device.type != "cuda":
        return False, device
    mode.gpu.claim(device.index)
    return True, torch.device("cpu")


def _to(functions: ReplayFunctions, func: Any, tensor: Tensor, *args: Any, **kwargs: Any) -> Any:
    target = args[0] if args else kwargs.get("tensor", kwargs.get("other"))
    if isinstance(target, Tensor):
        return functions.on_side(is_on_gpu(target), func, (tensor, *args), kwargs)
    if isinstance(target, str | int | torch.device):
        side, device = _split(functions.dispatch, target)
        return functions.on_side(side, func, (tensor, device, *args[1:]), kwargs)
    return functions.on_named_device(func, (tensor, *args), kwargs)


def _cuda(
    functions: ReplayFunctions,
    func: Any,
    tensor: Tensor,
    device: Any = None,
    non_blocking: bool = False,
    **options: Any,
) -> Any:
    return _to(functions, Tensor.to, tensor, "cuda" if device is None else device, **options)


def _type(
    functions: ReplayFunctions, func: Any, tensor: Tensor, dtype: Any = None, *args: Any, **kw: Any
) -> Any:
    if dtype is None:
        name = tensor.type()
        return name.replace("torch.", "torch.cuda.") if is_on_gpu(tensor) else name
    if isinstance(dtype, torch.dtype):
        return functions.call(func, (tensor, dtype, *args), kw)
    name = dtype if isinstance(dtype, str) else f"{dtype.__module__}.{dtype.__name__}"
    return functions.on_side(".cuda" in name, func, (tensor, name.replace(".cuda", ""), *args), kw)


def _like_the_tensor(
    functions: ReplayFunctions, func: Any, tensor: Tensor, *args: Any, **kwargs: Any
) -> Any:
    """These functions build their result out of the dispatch mode's sight."""
    if kwargs.get("device") is not None:
        return functions.on_named_device(func, (tensor, *args), kwargs)
    return functions.on_side(is_on_gpu(tensor), func, (tensor, *args), kwargs)


def _with_lengths_on_the_host(functions: ReplayFunctions, func: Any, *args: Any) -> Any:
    data, lengths = functions.call(func, args, {})
    set_side(storage_of(lengths), False)
    return data, lengths


def _gradient(functions: ReplayFunctions, func: Any, tensor: Tensor) -> Any:
    """Autograd moves a gradient to its tensor's device, as for a host scalar in a GPU's op."""
    if (gradient := func(tensor)) is not None:
        set_side(storage_of(gradient), is_on_gpu(tensor))
    return gradient


def _pinned(functions: ReplayFunctions, func: Any, tensor: Tensor, device: Any = None) -> Tensor:
    if not hasattr(storage_of(tensor), _PINNED):
        tensor = tensor.clone()
        setattr(storage_of(tensor), _PINNED, True)
    return tensor


def _with_indices_spelt_out(functions: ReplayFunctions, func: Any, *args: Any, **kw: Any) -> Any:
    if "device" in kw:
        kw["device"] = _spelt_out(kw["device"])
    return func(*map(_spelt_out, args[:1]), *args[1:], **kw)


def _on_a_gpu(answer: Callable[[int], object]) -> Handler:
    """`answer` takes the GPU's index."""

    def handler(functions: ReplayFunctions, func: Any, tensor: Tensor) -> Any:
        return answer(functions.dispatch.gpu.index or 0) if is_on_gpu(tensor) else func(tensor)

    return handler


def _getter(name: str) -> object:
    return getattr(Tensor, name).__get__


_HANDLERS: dict[object, Any] = {
    _getter("device"): _on_a_gpu(lambda index: torch.device("cuda", index)),
    _getter("is_cuda"): _on_a_gpu(lambda index: True),
    _getter("is_cpu"): _on_a_gpu(lambda index: False),
    _getter("grad"): _gradient,
    Tensor.get_device: _on_a_gpu(lambda index: index),
    torch.get_device: _on_a_gpu(lambda index: index),
    Tensor.to: _to,
    Tensor.type_as: _to,
    Tensor.cuda: _cuda,
    Tensor.cpu: lambda functions, func, *args, **kw: functions.on_side(False, func, args, kw),
    Tensor.type: _type,
    Tensor.new: _like_the_tensor,
    Tensor.new_tensor: _like_the_tensor,
    Tensor.__deepcopy__: _like_the_tensor,
    torch._pack_padded_sequence: _with_lengths_on_the_host,
    torch._pad_packed_sequence: _with_lengths_on_the_host,
    Tensor.pin_memory: _pinned,
    Tensor.is_pinned: lambda functions, func, x, device=None: hasattr(storage_of(x), _PINNED),
    torch.device: _with_indices_spelt_out,
    torch._C._nn._parse_to: _with_indices_spelt_out,
}
_NOTABLE = {*_HANDLERS, *_CONSTRUCTORS, *SPECIAL, torch.normal}
