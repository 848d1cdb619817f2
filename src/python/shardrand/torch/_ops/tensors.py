"""Finds the memory of a tensor or a DTensor, and writes to it."""

import functools

import numpy as np
import torch
from torch.distributed.tensor import DTensor

from ... import _core, _memory, _shard
from ..._arguments import dtype_of

core_dtype = functools.cache(dtype_of)
_PLAIN = (torch.Tensor, torch.nn.Parameter)


def local(tensor: torch.Tensor) -> torch.Tensor:
    return tensor._local_tensor if isinstance(tensor, DTensor) else tensor


def is_plain_on_the_host(tensor: torch.Tensor) -> bool:
    is_strided = type(tensor) in _PLAIN and tensor.is_cpu and tensor.layout is torch.strided
    return is_strided and not (tensor.is_conj() or tensor.is_neg()) and tensor.numel() > 0


def host_target(out: torch.Tensor) -> _core.Target:
    _memory.require_storage(out)
    return _core.Target(out.data_ptr(), core_dtype(out.dtype), out.shape, out.stride(), None, 0)


def has_a_part(tensor: torch.Tensor) -> bool:
    return not isinstance(tensor, DTensor) or tensor.device_mesh.get_coordinate() is not None


def shard_of(tensor: DTensor) -> _shard.Shard | None:
    mesh = tensor.device_mesh
    coordinate = mesh.get_coordinate()
    if coordinate is None:
        return None
    rank = int(np.ravel_multi_index(tuple(coordinate), mesh.shape))
    return _shard.Shard(tensor.shape, mesh.shape, tensor.placements, rank)


def held(tensor: torch.Tensor) -> torch.Tensor | None:
    """Returns the values that this process has."""
    return local(tensor) if has_a_part(tensor) else None


def write_draw(draw: _core.Draw, out: torch.Tensor, *inputs: torch.Tensor) -> None:
    read = [_memory.borrow_input("inputs", local(one).to(out.device), None) for one in inputs]
    written = _memory.borrow(out.detach() if out.requires_grad else out)
    written.fill(draw, torch.get_num_threads(), read)


def row_major_like(tensor: torch.Tensor) -> torch.Tensor:
    return torch.empty_like(tensor, memory_format=torch.contiguous_format)


def nested_like(tensor: torch.Tensor, shape: torch.Size) -> tuple[int, ...]:
    """Returns strides without gaps for `shape`, whose dims nest as those of `tensor` do."""
    outermost_first = sorted(range(tensor.ndim), key=tensor.stride, reverse=True)
    return torch.empty_permuted(shape, outermost_first, device="meta").stride()
