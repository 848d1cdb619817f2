"""At its first random op, DTensor gives every rank the state of rank 0, unless it was seeded."""

import weakref
from typing import Any

import torch
import torch.distributed as dist
from torch.distributed.tensor import DTensor, _random

from ..._generator import Generator

_settled: weakref.WeakSet[Any] = weakref.WeakSet()  # worlds whose ranks keep their states now


def keep_own_states() -> None:
    _settled.add(dist.group.WORLD)


def share_rank_zeros(generator: Generator, op: object, tensor: Any) -> None:
    if dist.group.WORLD in _settled or _random._rng_tracker or not isinstance(tensor, DTensor):
        return
    mesh = tensor.device_mesh
    if op in DTensor._op_dispatcher._random_ops and mesh.get_coordinate() is not None:
        keep_own_states()
        state = torch.from_numpy(generator.get_state())
        state = state.to(tensor.device) if tensor.is_cuda else state
        dist.broadcast(state, 0)
        generator.set_state(state.cpu())
