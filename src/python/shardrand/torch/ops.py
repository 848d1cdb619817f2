"""Pure random ops over a seed and an offset that are tensors, so they compile and can be captured.

Each returns its result and the next offset. Both are those of PyTorch's eager CUDA kernel on `gpu`,
whatever device they are computed on. `seed` and `offset` are int64 tensors on the result's device,
with one element unless there are rows; a negative number stands for one of 2^63 or more.

`torch` names the release whose rules to follow. With `shard` and `seeding`, an op gives one rank's
part of the whole tensor, and the offset that every rank gets.
"""

from collections.abc import Sequence
from typing import Any

from torch import Tensor, get_default_dtype, int64
from torch import dtype as DType
from torch.compiler import is_compiling

from .._arguments import Seeding
from .._shard import Shard
from ._library import dropout as _dropout
from ._library import factories as _factories
from ._library import multinomial as _multinomial
from ._library.planning import sharding_arguments as _sharding

__all__ = ["dropout", "multinomial", "rand", "randint", "randn"]


def rand(
    shape: int | Sequence[int],
    seed: Tensor,
    offset: Tensor,
    *,
    gpu: str,
    dtype: DType | None = None,
    torch: str | None = None,
    shard: Shard | None = None,
    seeding: Seeding | None = None,
) -> tuple[Tensor, Tensor]:
    """`torch.rand`. `shape` is the whole tensor's."""
    shape = (shape,) if isinstance(shape, int) else shape
    dtype = dtype or get_default_dtype()
    return _factories.RAND(shape, seed, offset, dtype, gpu, torch, *_sharding(shard, seeding))


def randn(
    shape: int | Sequence[int],
    seed: Tensor,
    offset: Tensor,
    *,
    gpu: str,
    dtype: DType | None = None,
    torch: str | None = None,
    shard: Shard | None = None,
    seeding: Seeding | None = None,
) -> tuple[Tensor, Tensor]:
    """`torch.randn`. `shape` is the whole tensor's."""
    shape = (shape,) if isinstance(shape, int) else shape
    dtype = dtype or get_default_dtype()
    return _factories.RANDN(shape, seed, offset, dtype, gpu, torch, *_sharding(shard, seeding))


def randint(
    low: Any,
    high: Any,
    shape: Any = None,
    seed: Any = None,
    offset: Any = None,
    *,
    gpu: str,
    dtype: DType | None = None,
    torch: str | None = None,
    shard: Shard | None = None,
    seeding: Seeding | None = None,
) -> tuple[Tensor, Tensor]:
    """`torch.randint`. As there, `low` may be left out: `randint(high, shape, seed, offset)`."""
    if isinstance(shape, Tensor):
        shape, seed, offset = None, shape, seed if offset is None else offset
    if shape is None:
        low, high, shape = 0, low, high
    return _factories.RANDINT(
        low, high, shape, seed, offset, dtype or int64, gpu, torch, *_sharding(shard, seeding)
    )


def dropout(
    input: Tensor,
    p: float,
    seed: Tensor,
    offset: Tensor,
    *,
    gpu: str,
    dtype: DType | None = None,
    torch: str | None = None,
    shard: Shard | None = None,
    seeding: Seeding | None = None,
) -> tuple[Tensor, Tensor]:
    """`F.dropout` in training, of the input cast to `dtype`. Backward draws the mask again.

    As on a GPU, the mask depends on the input's dtype, strides and alignment. With `shard`, the
    input is a rank's part of a row-major tensor, and how it lies in memory does not matter.
    """
    if dtype is not None:
        input = input.to(dtype)
    op = _dropout.DROPOUT if is_compiling() else _dropout.eagerly
    return op(input, p, seed, offset, gpu, torch, *_sharding(shard, seeding))


def multinomial(
    weights: Tensor,
    num_samples: int,
    seed: Tensor,
    offset: Tensor,
    *,
    gpu: str,
    dtype: DType | None = None,
    torch: str | None = None,
) -> tuple[Tensor, Tensor]:
    """`torch.multinomial` without replacement, of the weights cast to `dtype`. `seed` and `offset`
    have an element for each row, which gets what a call of its own would."""
    if dtype is not None:
        weights = weights.to(dtype)
    return _multinomial.MULTINOMIAL(weights, num_samples, seed, offset, gpu, torch)
