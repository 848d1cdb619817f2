"""The random functions of `triton.language`, as in Triton 3.4 and later.

`seed` is an integer or an array of them, and each result has the shape that it and `offsets`
broadcast to. As in Triton, dtypes count: a seed is widened by its sign, and an offset of up to 32
bits is not. The values are those of an NVIDIA GPU.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core
from ._arguments import wrapped

__all__ = ["rand", "rand4x", "randint", "randint4x", "randn", "randn4x"]

Seeds = SupportsIndex | ArrayLike
_Chunk = tuple[NDArray[np.uint64], NDArray[Any]]  # seeds and offsets

_CHUNK = 1 << 16  # offsets, which stay in the cache, and after which Python can see Ctrl-C


def randint(seed: Seeds, offsets: ArrayLike) -> NDArray[np.uint32]:
    return _evaluate(_core.triton_randint, np.uint32, 1, seed, offsets)[0]


def randint4x(seed: Seeds, offsets: ArrayLike) -> tuple[NDArray[np.uint32], ...]:
    return _evaluate(_core.triton_randint, np.uint32, 4, seed, offsets)


def rand(seed: Seeds, offsets: ArrayLike) -> NDArray[np.float32]:
    return _evaluate(_core.triton_rand, np.float32, 1, seed, offsets)[0]


def rand4x(seed: Seeds, offsets: ArrayLike) -> tuple[NDArray[np.float32], ...]:
    return _evaluate(_core.triton_rand, np.float32, 4, seed, offsets)


def randn(seed: Seeds, offsets: ArrayLike) -> NDArray[np.float32]:
    return _evaluate(_core.triton_randn, np.float32, 1, seed, offsets)[0]


def randn4x(seed: Seeds, offsets: ArrayLike) -> tuple[NDArray[np.float32], ...]:
    return _evaluate(_core.triton_randn, np.float32, 4, seed, offsets)


def _evaluate(
    function: Callable[[NDArray[np.uint64], NDArray[Any], NDArray[Any]], None],
    dtype: DTypeLike,
    count: int,
    seed: Seeds,
    offsets: ArrayLike,
) -> tuple[NDArray[Any], ...]:
    seeds = _seeds(seed)
    if isinstance(offsets, range) and seeds.ndim == 0:
        shape, chunks = (len(offsets),), _range_chunks(seeds, offsets)
    else:
        given = _integers("offsets", offsets)
        shape, chunks = np.broadcast(seeds, given).shape, _array_chunks(seeds, given)
    out, first = np.empty((count, math.prod(shape)), dtype), 0
    for some_seeds, some_offsets in chunks:
        function(some_seeds, some_offsets, out[:, first : first + len(some_offsets)])
        first += len(some_offsets)
    return tuple(row.reshape(shape) for row in out)


def _integers(subject: str, values: Any) -> NDArray[Any]:
    array = np.asarray(values)
    if array.dtype.kind not in "iu" and array.size > 0:
        raise TypeError(f"{subject}: expected integers of up to 64 bits, got {array.dtype}")
    return array


def _seeds(seed: Any) -> NDArray[Any]:
    if isinstance(seed, list | tuple):  # whose integers may fit no one dtype
        each = np.array(seed, object)
        return np.array([wrapped("seed", one) for one in each.flat], np.uint64).reshape(each.shape)
    if np.ndim(seed) == 0:
        return np.array(wrapped("seed", seed), np.uint64)
    return _integers("seed", seed)


def _range_chunks(seed: NDArray[np.uint64], offsets: range) -> Iterator[_Chunk]:
    _integers("offsets", [*offsets[:1], *offsets[-1:]])
    steps = np.arange(min(len(offsets), _CHUNK), dtype=np.uint64) * np.uint64(offsets.step % 2**64)
    for first in range(0, len(offsets), _CHUNK):
        yield seed.reshape(1), steps[: len(offsets) - first] + np.uint64(offsets[first] % 2**64)


def _unsigned(array: NDArray[Any], size: int) -> NDArray[Any]:
    """A view spares the copy that a cast would make."""
    return array.view(f"u{size}") if array.dtype == f"i{size}" else array


def _array_chunks(seeds: NDArray[Any], offsets: NDArray[Any]) -> Iterator[_Chunk]:
    """They are broadcast and cast a chunk at a time, in row-major order."""
    for some_seeds, some_offsets in np.nditer(
        [_unsigned(seeds, 8), _unsigned(offsets, max(offsets.itemsize, 4))],
        ["buffered", "external_loop", "refs_ok", "zerosize_ok"],
        [["readonly", "aligned"], ["readonly", "aligned"]],
        [np.uint64, np.uint32 if offsets.itemsize <= 4 else np.uint64],
        order="C",
        casting="unsafe",
        buffersize=_CHUNK,
    ):
        distinct = some_seeds[:1] if some_seeds.strides == (0,) else some_seeds
        yield np.ascontiguousarray(distinct), np.ascontiguousarray(some_offsets)
