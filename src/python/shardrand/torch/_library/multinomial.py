"""Sampling without replacement, from a seed and an offset for each row."""

import torch
from torch import Tensor

from ... import _core, _memory
from ..._distributions import Exponential
from .._ops.tensors import core_dtype
from .planning import plan
from .registration import PROFILE, Op, current_stream, declare, implement, require_state


def _checked(
    weights: Tensor, num_samples: int, seed: Tensor, offset: Tensor, gpu: str, release: str | None
) -> tuple[_core.Profile, Tensor]:
    """Returns the profile, and a new tensor for the samples."""
    if weights.ndim not in (1, 2):
        raise ValueError(f"weights: prob_dist must be 1 or 2 dim, got {tuple(weights.shape)}")
    rows = weights.shape[:-1]
    require_state(seed, offset, weights.device, rows[0] if rows else 1)
    profile = plan(Exponential, (), weights.dtype, (), None, gpu, release, None).profile
    return profile, weights.new_empty((*rows, num_samples), dtype=torch.int64)


def _kernel(
    weights: Tensor, num_samples: int, seed: Tensor, offset: Tensor, gpu: str, release: str | None
) -> tuple[Tensor, Tensor]:
    # The library refuses 0 in PyTorch's words.
    profile, samples = _checked(weights, max(num_samples, 0), seed, offset, gpu, release)
    _memory.require_storage(weights)
    moved = offset.clone()
    device = _memory.device_of(weights)
    _core.multinomial_at_states(
        profile,
        _core.Input(*_view(seed), *device),
        _core.Target(*_view(moved), *device),
        _core.Input(*_view(weights), *device),
        _core.Target(*_view(samples), *device),
        torch.get_num_threads(),
        current_stream(*device),
    )
    return samples, moved


def _view(tensor: Tensor) -> tuple[int, _core.DType, tuple[int, ...], tuple[int, ...]]:
    return tensor.data_ptr(), core_dtype(tensor.dtype), tensor.shape, tensor.stride()


def _fake(
    weights: Tensor, num_samples: int, seed: Tensor, offset: Tensor, gpu: str, release: str | None
) -> tuple[Tensor, Tensor]:
    return _checked(weights, num_samples, seed, offset, gpu, release)[1], torch.empty_like(offset)


MULTINOMIAL: Op = declare(
    "multinomial", f"Tensor weights, SymInt num_samples, Tensor seed, Tensor offset, {PROFILE}"
)
implement(MULTINOMIAL, _kernel, _fake)
