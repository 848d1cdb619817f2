"""A DTensor gathers a copy for a view that cuts a sharded dim, and writes to that are lost."""

import torch
from torch.distributed.tensor import DTensor
from torch.utils._pytree import tree_leaves

from .._frames import warn

_MARK = "_shardrand_gathered"


def note_view(base: torch.Tensor, result: object) -> None:
    """A mark outlives `.data` and inference mode, which autograd's `_base` does not."""
    for view in tree_leaves(result):
        if _is_gathered(base) or _are_apart(base, view):
            setattr(view, _MARK, True)


def warn_if_gathered(out: DTensor) -> None:
    if _is_gathered(out):
        warn(
            "this view cuts a sharded dim of its DTensor, so it is a gathered copy: writing to "
            "it leaves the DTensor as it was. Fill the whole tensor instead"
        )


def _is_gathered(tensor: torch.Tensor) -> bool:
    return hasattr(tensor, _MARK) or _are_apart(tensor._base, tensor)


def _are_apart(base: object, view: object) -> bool:
    if not isinstance(base, DTensor) or not isinstance(view, DTensor):
        return False
    shares_memory = torch._C._is_alias_of(base._local_tensor, view._local_tensor)  # type: ignore[attr-defined]
    return not shares_memory and view.device_mesh.get_coordinate() is not None
