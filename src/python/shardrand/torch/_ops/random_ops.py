"""What the dispatcher knows of each random op, looked up once."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch._ops import OpOverload

from .kernels import KERNELS, Kernel

_has_kernel = torch._C._dispatch_has_kernel_for_dispatch_key

# Kernels under these keys are made of other ops, and are the same code on every device.
_COMPOSITE_KEYS = (
    torch._C.DispatchKey.CompositeImplicitAutograd,
    torch._C.DispatchKey.CompositeExplicitAutograd,
    torch._C.DispatchKey.CompositeExplicitAutogradNonFunctional,
)

_TAGGED_BUT_NEVER_RANDOM = {"aten::_fused_sdp_choice", "aten::_nested_tensor_softmax_with_shape"}

_SWITCHES = ("train", "training", "dropout", "dropout_p")


@dataclass(frozen=True)
class RandomOp:
    name: str
    defaults: dict[str, Any]  # of every parameter, in order
    switches: tuple[str, ...]  # the parameters that turn drawing off when they are 0
    kernel: Kernel | None
    composite: Callable[..., Any] | None

    def by_name(self, args: Sequence[Any], kwargs: dict[str, Any]) -> dict[str, Any]:
        return {**self.defaults, **dict(zip(self.defaults, args, strict=False)), **kwargs}

    def draws(self, arguments: dict[str, Any]) -> bool:
        return not self.switches or 0 not in map(arguments.get, self.switches)


@functools.cache
def random_op(op: OpOverload[..., Any]) -> RandomOp | None:
    name = op.name()
    if torch.Tag.nondeterministic_seeded not in op.tags or name in _TAGGED_BUT_NEVER_RANDOM:
        return None
    defaults = {parameter.name: parameter.default_value for parameter in op._schema.arguments}
    switches = tuple(switch for switch in _SWITCHES if switch in defaults)
    return RandomOp(name, defaults, switches, KERNELS.get(name), _composite(op))


def _composite(op: OpOverload[..., Any]) -> Callable[..., Any] | None:
    if not _has_kernel(op.name(), torch._C.DispatchKey.CUDA):
        for key in _COMPOSITE_KEYS:
            if _has_kernel(op.name(), key):
                return functools.partial(op._op_dk, key)
    return None
