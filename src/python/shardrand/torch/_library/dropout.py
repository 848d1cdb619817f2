"""Dropout, whose backward pass draws the mask again.

The mask depends on how the input lies in memory, which a compiler is free to change. So `dropout`
turns the layout into arguments while it is traced, and both passes go by those.
"""

import functools
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

from ... import _core
from ..._distributions import DropoutMask
from .._ops.kernels import _dropout_scale
from .planning import SHARDING, Planned, Sharding, is_concrete, plan, sharding_in
from .registration import LIBRARY, PROFILE, Op, declare, fill, implement, require_state, scalar

_WIDEST_READ = 8  # elements

_PARAMETERS = "Tensor input, float p, Tensor seed, Tensor offset"
# No strides mean row-major ones. The storage offset of `original` overrules `start`.
_LAYOUT = "SymInt[]? strides, SymInt start, Tensor? original"
_WITH_LAYOUT = f"{_PARAMETERS}, {_LAYOUT}, {PROFILE}, {SHARDING}"

DROPOUT: Op = declare("dropout", f"{_PARAMETERS}, {PROFILE}, {SHARDING}")
# Inductor's disk cache holds calls of these two, so a new signature needs a new name.
FORWARD: Op = declare("dropout_forward", _WITH_LAYOUT)
# Its input is the gradient, and its offset the one that the forward pass returned.
BACKWARD = declare("dropout_backward", _WITH_LAYOUT, "Tensor")


class _Differentiated(torch.autograd.Function):
    """Serves both passes. `register_autograd` would take several times as long as a small op."""

    @staticmethod
    def forward(ctx: Any, op: Op, input: Tensor, arguments: tuple[Any, ...]) -> Any:
        with torch._C._AutoDispatchBelowAutograd():
            result = op(input, *arguments)
        ctx.p, seed, offset, *ctx.others = arguments
        # Keeping the next offset leaves the program free to overwrite the one that it gave.
        ctx.save_for_backward(seed, result[1] if op is FORWARD else offset)
        return result

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[None, Tensor, None]:
        return None, BACKWARD(gradients[0], ctx.p, *ctx.saved_tensors, *ctx.others), None


def _with_autograd(op: Op, input: Tensor, *arguments: Any) -> Any:
    # The function refuses a tangent, which would otherwise be lost without a word.
    if (input.requires_grad and torch.is_grad_enabled()) or forward_ad._current_level >= 0:
        return _Differentiated.apply(op, input, arguments)
    with torch._C._AutoDispatchBelowAutograd():
        return op(input, *arguments)


def _traced(input: Tensor, p: float, seed: Tensor, offset: Tensor, *others: Any) -> Any:
    start = input.storage_offset() % _WIDEST_READ
    # Only a function's argument can be a base that starts within its storage. PyTorch reuses the
    # graph for other storage offsets, even in later processes, so both passes read the real one.
    base_start: Any = (input if input._base is None else input._base).storage_offset()
    original = None if is_concrete(base_start) and base_start == 0 else input.detach()
    return FORWARD(input, p, seed, offset, input.stride(), start, original, *others)


def eagerly(input: Tensor, p: float, seed: Tensor, offset: Tensor, *others: Any) -> Any:
    """`DROPOUT` with one trip through the dispatcher, since trips are most of a small op's cost."""
    strides = None if input.is_contiguous() else input.stride()
    start = input.storage_offset() % _WIDEST_READ
    return _with_autograd(FORWARD, input, p, seed, offset, strides, start, None, *others)


@functools.lru_cache(4096)
def _plan_mask(
    p: float,
    dtype: torch.dtype,
    shape: tuple[int, ...],
    strides: tuple[int, ...] | None,
    start: int,
    gpu: str,
    release: str | None,
    sharding: Sharding | None,
) -> Planned:
    if sharding is not None:
        planned = plan(DropoutMask, (p,), dtype, sharding.whole, None, gpu, release, sharding)
        if shape != planned.shape:
            raise ValueError(f"input: expected the shard's local {planned.shape}, got {shape}")
        return planned
    if strides is None or _core.is_dense(shape, strides):
        address = start * dtype.itemsize
        return plan(DropoutMask, (p, address), dtype, shape, strides, gpu, release, None)
    # A GPU reads an input that has gaps or repeats as it does a misaligned one.
    return plan(DropoutMask, (p, dtype.itemsize), dtype, shape, None, gpu, release, None)


def _checked_plan(
    input: Tensor,
    p: float,
    seed: Tensor,
    offset: Tensor,
    strides: Sequence[int] | None,
    start: int,
    original: Tensor | None,
    gpu: str,
    release: str | None,
    *sharded: Any,
) -> Planned:
    require_state(seed, offset, input.device)
    if original is not None:
        start = int(original.storage_offset()) % _WIDEST_READ
    hashable = None if strides is None else tuple(strides)
    sharding = sharding_in(sharded)
    return _plan_mask(p, input.dtype, input.shape, hashable, start, gpu, release, sharding)


def _masked(planned: Planned, input: Tensor, seed: Tensor, offset: Tensor) -> Tensor:
    mask = torch.empty_like(input, dtype=torch.bool)
    fill(planned, mask, seed, offset)
    return mask.mul(input)


def _forward(
    input: Tensor, p: float, seed: Tensor, offset: Tensor, *others: Any
) -> tuple[Tensor, Tensor]:
    planned = _checked_plan(input, p, seed, offset, *others)
    if p in (0, 1):
        return input * (1 - p), offset.clone()
    # A compiler may have moved the input to the start of a buffer.
    if input.storage_offset() != 0:
        actual = _checked_plan(input, p, seed, offset, *others[:2], input, *others[3:])
        if actual.draw.rules != planned.draw.rules:
            raise ValueError(
                "input: expected the alignment that this code was compiled for, since the mask "
                f"depends on it, got storage offset {input.storage_offset()}; pass in a clone"
            )
    output = _masked(planned, input, seed, offset).mul_(_dropout_scale(p, input.dtype))
    return output, offset.add(scalar(planned.increment))


def _backward(gradient: Tensor, p: float, seed: Tensor, end: Tensor, *others: Any) -> Tensor:
    planned = _checked_plan(gradient, p, seed, end, *others)
    if p in (0, 1):
        return gradient * (1 - p)
    # PyTorch rounds this scale once, and that of the forward pass twice.
    return _masked(planned, gradient, seed, end.sub(scalar(planned.increment))).mul_(1 / (1 - p))


def _fake_backward(
    input: Tensor,
    p: float,
    seed: Tensor,
    offset: Tensor,
    strides: Sequence[int] | None,
    start: int,
    original: Tensor | None,
    gpu: str,
    release: str | None,
    *sharded: Any,
) -> Tensor:
    require_state(seed, offset, input.device)
    # One element stands in for a shape that may be symbolic.
    shape = tuple(map(int, input.shape)) if sharded else (1,)
    _plan_mask(p, input.dtype, shape, None, 0, gpu, release, sharding_in(sharded))
    return torch.empty_like(input)


def _fake_forward(
    input: Tensor, p: float, seed: Tensor, offset: Tensor, *others: Any
) -> tuple[Tensor, Tensor]:
    return _fake_backward(input, p, seed, offset, *others), torch.empty_like(offset)


LIBRARY.impl(DROPOUT, _traced, "CompositeImplicitAutograd")
implement(FORWARD, _forward, _fake_forward, functools.partial(_with_autograd, FORWARD))
implement(BACKWARD, _backward, _fake_backward, functools.partial(_with_autograd, BACKWARD))
