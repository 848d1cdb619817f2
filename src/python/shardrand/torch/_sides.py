"""In a replay, a GPU's tensor lies in host memory, and its storage remembers the side.

Views, `.data` and parameters share their storage, so they share the side at no cost.
"""

from collections.abc import Iterable
from typing import Any

import torch

from ._ops.tensors import local

_ON_GPU = "_shardrand_on_gpu"
_SEQUENCES = list, tuple
_PLAIN = torch.Tensor, torch.nn.Parameter


def storage_of(tensor: torch.Tensor) -> torch.UntypedStorage:
    """The caller must have turned function modes off."""
    try:
        if type(tensor) in _PLAIN:
            return tensor.untyped_storage()
        with torch._C.DisableTorchFunction():
            return local(tensor).untyped_storage()
    except NotImplementedError:
        if torch._C._functorch.is_functorch_wrapped_tensor(tensor):
            return storage_of(torch._C._functorch.get_unwrapped(tensor))
        if tensor.is_mkldnn:
            return torch.UntypedStorage()
        with torch._C._DisableTorchDispatch(), torch.no_grad():
            return (tensor._values() if tensor.is_sparse else tensor.values()).untyped_storage()


def storages_in(values: Iterable[Any]) -> list[torch.UntypedStorage]:
    storages = []
    for value in values:
        if isinstance(value, torch.Tensor):
            storages.append(storage_of(value))
        elif isinstance(value, _SEQUENCES):
            storages += storages_in(value)
    return storages


def any_on_gpu(storages: Iterable[torch.UntypedStorage]) -> bool:
    for storage in storages:  # noqa: SIM110 (every op pays for this loop, and `any` is slower)
        if getattr(storage, _ON_GPU, False):
            return True
    return False


def is_on_gpu(tensor: torch.Tensor) -> bool:
    return tensor.is_cpu and getattr(storage_of(tensor), _ON_GPU, False)


def set_side(storage: torch.UntypedStorage, on_gpu: bool) -> None:
    setattr(storage, _ON_GPU, on_gpu)
