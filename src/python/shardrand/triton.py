"""The random functions of `triton.language`, as in Triton 3.4 and later.

Each result has the shape of `offsets`. As in Triton, their dtype counts: a negative offset of up to
32 bits is not widened by its sign. The values are those of an NVIDIA GPU.
"""

from collections.abc import Callable
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core
from ._arguments import wrapped

__all__ = ["rand", "rand4x", "randint", "randint4x", "randn", "randn4x"]

_CHUNK = 1 << 18  # offsets, after which Python can see Ctrl-C


def randint(seed: SupportsIndex, offsets: ArrayLike) -> NDArray[np.uint32]:
    return _evaluate(_core.triton_randint, np.uint32, 1, seed, offsets)[0]


def randint4x(seed: SupportsIndex, offsets: ArrayLike) -> tuple[NDArray[np.uint32], ...]:
    return _evaluate(_core.triton_randint, np.uint32, 4, seed, offsets)


def rand(seed: SupportsIndex, offsets: ArrayLike) -> NDArray[np.float32]:
    return _evaluate(_core.triton_rand, np.float32, 1, seed, offsets)[0]


def rand4x(seed: SupportsIndex, offsets: ArrayLike) -> tuple[NDArray[np.float32], ...]:
    return _evaluate(_core.triton_rand, np.float32, 4, seed, offsets)


def randn(seed: SupportsIndex, offsets: ArrayLike) -> NDArray[np.float32]:
    return _evaluate(_core.triton_randn, np.float32, 1, seed, offsets)[0]


def randn4x(seed: SupportsIndex, offsets: ArrayLike) -> tuple[NDArray[np.float32], ...]:
    return _evaluate(_core.triton_randn, np.float32, 4, seed, offsets)


def _evaluate(
    function: Callable[[int, NDArray[np.uint64], NDArray[Any]], None],
    dtype: DTypeLike,
    count: int,
    seed: SupportsIndex,
    offsets: ArrayLike,
) -> tuple[NDArray[Any], ...]:
    given = offsets if isinstance(offsets, range) else np.asarray(offsets)
    shape = (len(given),) if isinstance(given, range) else given.shape
    flat = given if isinstance(given, range) else given.reshape(-1)
    key, out = wrapped("seed", seed), np.empty((count, len(flat)), dtype)
    for first in range(0, len(flat), _CHUNK):
        part = np.asarray(flat[first : first + _CHUNK])
        if part.dtype.kind not in "iu":
            raise TypeError(f"offsets: expected integers of up to 64 bits, got {part.dtype}")
        counters = part.astype(np.uint32) if part.itemsize <= 4 else part
        function(key, counters.astype(np.uint64), out[:, first : first + _CHUNK])
    return tuple(row.reshape(shape) for row in out)
