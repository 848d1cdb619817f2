"""Finds the program's own code inside an op, which PyTorch would run out of a mode's sight."""

import functools
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any

import torch
from torch._ops import OpOverload
from torch.fx import GraphModule
from torch.utils._pytree import tree_leaves

from .random_ops import device_of


def kernel_of(
    op: OpOverload[..., Any], types: Iterable[type], args: Sequence[Any], kwargs: dict[str, Any]
) -> Callable[..., Any] | None:
    """Returns the kernel of a custom op on plain tensors, whether it is in Python or in C++."""
    with torch._C.DisableTorchFunction():
        tensors = [x for x in tree_leaves((args, kwargs)) if isinstance(x, torch.Tensor)]
        devices = {x.device.type for x in tensors} | {device_of(kwargs).type}
        is_plain = all(x.layout is torch.strided and not x.is_quantized for x in tensors)
    key = "CUDA" if "cuda" in devices else "CPU"
    has_kernel = torch._C._dispatch_has_computed_kernel_for_dispatch_key(op.name(), key)
    if types or not (is_plain and has_kernel and devices <= {"cpu", "cuda"}):
        return None
    keys = torch._C.DispatchKeySet(getattr(torch._C.DispatchKey, key))
    return functools.partial(torch.library.get_kernel(op, key).call_boxed, keys)


class _Body(functools.partial[Any]):
    """A graph that one mode has wrapped, and that the next must wrap too."""


def with_bodies_inside(
    context: Callable[[], AbstractContextManager[object]], args: Sequence[Any]
) -> list[Any]:
    """Returns the arguments of a higher-order operator, with each graph inside the context."""

    def run(graph: Callable[..., Any], *inputs: Any) -> Any:
        with context():
            return graph(*inputs)

    return [_Body(run, x) if isinstance(x, GraphModule | _Body) else x for x in args]
