"""The stateless keys of `torch.func._random`.

A key is a uint64 array whose last dim is (seed, offset); any other dims make a batch. The values
depend on no GPU, stride or back end, so prefer keys wherever no existing stream has to be matched.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core, _memory, _multinomial
from ._arguments import DTypeLike, Size, dims, dtype_of, integer, spread_shape, wrapped
from ._distributions import Bits, Normal, RandInt, Uniform
from ._draw import Draw, wrap
from ._keys import array_beside, checked, keys_in
from ._op import Op

__all__ = ["bits", "draw", "fold_in", "key", "multinomial", "normal", "randint", "split", "uniform"]


def key(seed: int) -> NDArray[np.uint64]:
    return np.array([integer("seed", seed, 0, 2**64), 0], np.uint64)


def fold_in(key: ArrayLike, data: int) -> NDArray[np.uint64]:
    """A new key, for each of a batch, that depends on `data`."""
    return _folded(checked(key), wrapped("data", data), 1).reshape(np.shape(key))


def split(key: ArrayLike, num: int = 2) -> NDArray[np.uint64]:
    """`num` new keys for each of a batch, with the new dim first."""
    return _folded(checked(key), 0, integer("num", num, low=1))


def draw(
    key: ArrayLike,
    distribution: Uniform | Normal | RandInt | Bits,
    shape: Size,
    *,
    dtype: DTypeLike = "float32",
) -> Draw:
    """A batch has as many dims as `shape`, and broadcasts to it. Each of its keys fills the
    trailing dims in which the batch has size 1. Keys on a GPU stay there, and each fill
    reads them."""
    if type(distribution).__name__ not in _core.keyed_distributions:
        served = " or ".join(_core.keyed_distributions)
        raise TypeError(f"distribution: expected {served} for a key, got {distribution!r}")
    source = keys_in(key)
    op = Op(distribution, dtype_of(dtype), dims("shape", shape))
    return wrap(op.draw(source), source, op)


def uniform(
    key: ArrayLike,
    *shape: Size,
    low: float = Uniform.low,
    high: float = Uniform.high,
    dtype: DTypeLike = "float32",
) -> NDArray[Any]:
    """Unlike a generator's, this uniform can round up to `high`."""
    return draw(key, Uniform(low, high), spread_shape(shape), dtype=dtype).numpy()


def normal(
    key: ArrayLike,
    *shape: Size,
    mean: float = Normal.mean,
    std: float = Normal.std,
    dtype: DTypeLike = "float32",
) -> NDArray[Any]:
    return draw(key, Normal(mean, std), spread_shape(shape), dtype=dtype).numpy()


def randint(
    key: ArrayLike,
    *shape: Size,
    low: int | None = 0,
    high: int | None = None,
    dtype: DTypeLike = "int32",
) -> NDArray[Any]:
    """Integers in [low, high). None is the dtype's limit."""
    name = dtype_of(dtype).name
    if "int" not in name:
        raise ValueError(f"dtype: expected an integer dtype for a key's integers, got {name}")
    least, end = np.iinfo(name).min, np.iinfo(name).max + 1
    first = least if low is None else integer("low", low, least, end)
    stop = end if high is None else integer("high", high, first + 1, end + 1)
    if stop - first == end - least:
        return bits(key, *shape, dtype=name)
    # RandInt's bounds are int64, so those of uint64 are moved down, and its values up again.
    shift = 2**63 if name == "uint64" else 0
    bounded = RandInt(first - shift, None if stop == end else stop - shift)
    values = draw(key, bounded, spread_shape(shape), dtype="int64" if shift else name).numpy()
    if shift:
        values = values.view(np.uint64)
        values ^= np.uint64(shift)
    return values


def bits(key: ArrayLike, *shape: Size, dtype: DTypeLike = "int32") -> NDArray[Any]:
    """Integers over the dtype's whole range."""
    return draw(key, Bits(), spread_shape(shape), dtype=dtype).numpy()


def multinomial(
    key: ArrayLike,
    weights: object,
    num_samples: int = 1,
    *,
    out: object = None,
    threads: int = 0,
    stream: int | None = None,
) -> Any:
    """Samples without replacement, from one key for each row of weights. PyTorch has no such op.
    The other arguments and the result are those of `Generator.multinomial`."""
    keys = keys_in(key)
    prepared = _multinomial.prepare(weights, num_samples, out, stream)
    array = array_beside(prepared.memory, keys, stream)
    _core.multinomial_keyed(
        _memory.borrow_input("key", array, stream), *prepared.arguments(threads)
    )
    return prepared.written()


def _folded(keys: NDArray[np.uint64], first: int, count: int) -> NDArray[np.uint64]:
    """The keys with each of `count` numbers folded in, along a new first dim."""
    result = np.empty((count, *keys.shape), np.uint64)
    _core.fold_in(np.ascontiguousarray(keys).reshape(-1, 2), first, result.reshape(-1, 2))
    return result
