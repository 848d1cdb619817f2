"""A DTensor gathers a copy for a view that cuts a sharded dim, and writes to that are lost."""

import weakref
from collections.abc import Sequence
from typing import Any

import torch
from torch._ops import OpOverload
from torch.distributed.tensor import DTensor
from torch.utils._pytree import tree_leaves

from .._sides import storage_of

# The ids of the copies' storages, which `.data`, `to_local` and further views all share.
copies: set[int] = set()


def note_view(base: torch.Tensor, result: object) -> None:
    with torch._C.DisableTorchFunction():
        for view in tree_leaves(result):
            if _are_apart(base, view):
                storage = storage_of(view)
                copies.add(id(storage))
                weakref.finalize(storage, copies.discard, id(storage))


def require_lasting_writes(
    op: OpOverload[..., Any], args: Sequence[Any], kwargs: dict[str, Any]
) -> None:
    if torch.Tag.inplace_view in op.tags:
        return
    for place, parameter in enumerate(op._schema.arguments):
        if parameter.alias_info and parameter.alias_info.is_write:
            for out in tree_leaves(
                args[place] if place < len(args) else kwargs.get(parameter.name)
            ):
                if isinstance(out, torch.Tensor):
                    require_lasting_write(out)


def require_lasting_write(out: torch.Tensor) -> None:
    with torch._C.DisableTorchFunction():
        if id(storage_of(out)) in copies or _are_apart(out._base, out):
            raise RuntimeError(
                "this view cuts a sharded dim of its DTensor, so it is a gathered copy, and a "
                "write to it would be lost. Fill the whole tensor, or multiply it by a mask"
            )


def _are_apart(base: object, view: object) -> bool:
    if not isinstance(base, DTensor) or not isinstance(view, DTensor):
        return False
    shares_memory = torch._C._is_alias_of(base._local_tensor, view._local_tensor)  # type: ignore[attr-defined]
    return not shares_memory and view.device_mesh.get_coordinate() is not None
