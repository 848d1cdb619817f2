"""Sees every op, and decides for each random one: ours, PyTorch's, or an error."""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch._ops import HigherOrderOperator, OpOverload
from torch.distributed.tensor import DTensor
from torch.fx import GraphModule

from ._frames import callers, module_of, never_compiled, warn
from ._ops import gathered
from ._ops.random_ops import RandomOp, random_op
from ._ops.tensors import local
from ._state import FAKE, Mode

# Off the GPU, attention, RNNs and TorchScript reach `bernoulli_` where a GPU runs a fused kernel
# with another stream. These functions are the ones that reach it on a GPU too.
_BERNOULLI_CALLERS = {
    *("bernoulli", "bernoulli_", "dropout_", "dropout1d", "dropout2d", "dropout3d"),
    *("alpha_dropout", "feature_dropout", "feature_alpha_dropout"),
    *("alpha_dropout_", "feature_dropout_", "feature_alpha_dropout_"),
}


class DispatchMode(Mode):
    supports_higher_order_operators = True

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """`never_compiled` does that, without PyTorch's wrapper around every op."""
        return False

    @never_compiled
    def __torch_dispatch__(
        self,
        func: OpOverload[..., Any] | HigherOrderOperator,
        types: Iterable[type],
        args: Sequence[Any] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        kwargs = kwargs or {}
        if not isinstance(func, OpOverload):
            return func(*map(self._inside_if_a_graph, args), **kwargs)
        if (op := random_op(func)) is not None:
            arguments = op.by_name(args, kwargs)
            device = _device_of(arguments)
            draws, is_default = op.draws(arguments), arguments.get("generator") is None
            if draws and self.takes(device):
                if is_default:
                    return self._draw(op, device, args, kwargs)
                if DTensor in types:
                    raise ValueError(
                        f"generator: expected none for {op.name} on a DTensor in the mode"
                    )
            elif draws and is_default and device.type == "cpu" and not self.paused:
                self.repeats.note_host_draw()
            if draws and not is_default and self.filler.tracer and not self.is_shadowed:
                return self._trace_pytorchs(op, arguments["generator"], func(*args, **kwargs))
        if DTensor in types and func._schema.is_mutable and isinstance(args[0], DTensor):
            gathered.warn_if_gathered(args[0])
        result = func(*args, **kwargs)
        if DTensor in types and func.is_view:
            gathered.note_view(args[0], result)
        return result

    def _draw(
        self, op: RandomOp, device: torch.device, args: Sequence[Any], kwargs: dict[str, Any]
    ) -> Any:
        if op.kernel is not None:
            if args and getattr(args[0], "is_nested", False):
                raise self.filler.refusal(f"{op.name} on a nested tensor")
            is_bernoulli = op.name == "aten::bernoulli_.float" and device.type != "cuda"
            if is_bernoulli and self.filler.caller not in _BERNOULLI_CALLERS:
                raise self.filler.refusal(f"{op.name} as a part of dropout")
            if op.name == "aten::random_" and device.type == "cpu" and self.where == "gpu":
                _warn_if_loading_data()
            kwargs.pop("generator", None)
            # Else the function mode would see the kernel's own steps.
            with torch._C.DisableTorchFunction():
                return op.kernel(self.filler, *args, **kwargs)
        if op.composite is None:
            raise self.filler.refusal(op.name)
        with self:
            return op.composite(*args, **kwargs)

    def _trace_pytorchs(self, op: RandomOp, generator: torch.Generator, result: Any) -> Any:
        values = local(result[0] if isinstance(result, tuple) else result)
        is_real = torch._C._get_dispatch_mode(FAKE) is None and not values.is_meta
        if self.filler.tracer and is_real:
            name = op.name.removeprefix("aten::").partition(".")[0]
            with torch._C.DisableTorchFunction():
                dense = values.values() if values.is_nested else values
                self.filler.tracer.write_pytorchs(name, generator, dense)
        return result

    def _inside_if_a_graph(self, argument: Any) -> Any:
        """The body of `while_loop` or its kin would run without this mode, and draw unseen."""
        if not isinstance(argument, GraphModule):
            return argument

        def body(*args: Any) -> Any:
            with self.function_mode, self:
                return argument(*args)

        return body


def _warn_if_loading_data() -> None:
    """A `DataLoader` begins each epoch by drawing a seed."""
    if any(module_of(frame) == "torch.utils.data.dataloader" for frame in callers()):
        warn(
            "a DataLoader draws on the host, but inside on_gpu() it takes the GPU's stream and "
            "shifts every later draw; iterate outside on_gpu(), or inside pause()"
        )


def _device_of(arguments: dict[str, Any]) -> torch.device:
    device: torch.device | None = arguments.get("device")
    if device is not None:
        return device
    tensors = (value for value in arguments.values() if isinstance(value, torch.Tensor))
    return next((tensor.device for tensor in tensors), torch.device("cpu"))
