"""What the dispatcher knows of each random op, looked up once."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch._ops import OpOverload

from . import stateless
from .kernels import KERNELS, Kernel

_has_kernel = torch._C._dispatch_has_kernel_for_dispatch_key

# Kernels under these keys are made of other ops, and are the same code on every device.
_COMPOSITE_KEYS = (
    torch._C.DispatchKey.CompositeImplicitAutograd,
    torch._C.DispatchKey.CompositeExplicitAutograd,
    torch._C.DispatchKey.CompositeExplicitAutogradNonFunctional,
)

_DEVICE_KEYS = torch._C.DispatchKey.CPU, torch._C.DispatchKey.CUDA

_TAGGED_BUT_NEVER_RANDOM = {"aten::_fused_sdp_choice", "aten::_nested_tensor_softmax_with_shape"}

_BUILT_IN = {"aten", "prim", "profiler", "shardrand"}

_CPU = torch.device("cpu")

_SWITCHES = ("train", "training", "dropout", "dropout_p")


@dataclass(frozen=True)
class RandomOp:
    name: str
    family: str  # the name without its namespace and overload
    is_seeded: bool  # it draws from a generator
    defaults: dict[str, Any]  # of every parameter, in order
    switches: tuple[str, ...]  # the parameters that turn drawing off when they are 0
    kernel: Kernel | None
    composite: Callable[..., Any] | None

    def by_name(self, args: Sequence[Any], kwargs: dict[str, Any]) -> dict[str, Any]:
        arguments = self.defaults | kwargs
        arguments.update(zip(self.defaults, args, strict=False))
        return arguments

    def sided(self, arguments: dict[str, Any]) -> list[Any]:
        """Returns the arguments whose device decides which generator draws."""
        written = "self" if self.family.endswith("_") else "out"
        return [arguments[written]] if written in arguments else list(arguments.values())

    def draws(self, arguments: dict[str, Any]) -> bool:
        return not self.switches or 0 not in map(arguments.get, self.switches)


@functools.cache
def random_op(op: OpOverload[..., Any]) -> RandomOp | None:
    name = op.name()
    is_stateless = name in stateless.KERNELS or name in stateless.COMPOSITES
    is_tagged = torch.Tag.nondeterministic_seeded in op.tags and not is_custom(op)
    if not (is_stateless or is_tagged) or name in _TAGGED_BUT_NEVER_RANDOM:
        return None
    defaults = {parameter.name: parameter.default_value for parameter in op._schema.arguments}
    switches = tuple(switch for switch in _SWITCHES if switch in defaults)
    family, kernel = op.overloadpacket.__name__, KERNELS.get(name) or stateless.KERNELS.get(name)
    return RandomOp(name, family, not is_stateless, defaults, switches, kernel, _composite(op))


def is_custom(op: OpOverload[..., Any]) -> bool:
    return op.namespace not in _BUILT_IN and "c10d" not in op.namespace


def device_of(arguments: dict[str, Any]) -> torch.device:
    if (device := arguments.get("device")) is not None:
        return device if isinstance(device, torch.device) else torch.device(device)
    for value in arguments.values():
        if isinstance(value, torch.Tensor):
            return value.device
    return _CPU


def _composite(op: OpOverload[..., Any]) -> Callable[..., Any] | None:
    if not any(_has_kernel(op.name(), key) for key in _DEVICE_KEYS):
        for key in _COMPOSITE_KEYS:
            if _has_kernel(op.name(), key):
                return functools.partial(op._op_dk, key)
    return None
