"""What the GPU's generator and the CPU's have in common."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Generic, TypeVar, overload

from . import _core, _distribution_base, _memory
from ._arguments import DTypeLike, Seeding, Size, dims, dtype_of, integer, spread_shape, wrapped
from ._distribution_base import Distribution
from ._distributions import Normal, RandInt, Uniform
from ._draw import Draw, wrap
from ._op import Op
from ._shard import Shard

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Native = TypeVar("Native", _core.Generator, _core.HostGenerator)
Self = TypeVar("Self", bound="GeneratorBase[Any]")

_UNIFORM = _distribution_base.native(Uniform())
_NORMAL = _distribution_base.native(Normal())


class GeneratorBase(Generic[Native]):
    _native: Native
    _lock: threading.RLock

    def manual_seed(self: Self, seed: int) -> Self:
        """Starts the stream again, from this seed."""
        with self._moving() as native:
            native.seed = wrapped("seed", seed)
        return self

    def initial_seed(self) -> int:
        return self._native.seed

    def get_state(self) -> NDArray[np.uint8]:
        """The 16 bytes of `torch.cuda.get_rng_state()`, or the 5,056 of `torch.get_rng_state()`."""
        import numpy as np

        return np.frombuffer(bytearray(self._native.state), np.uint8)

    def set_state(self: Self, state: object) -> Self:
        """Takes bytes, or a uint8 array or tensor."""
        import numpy as np

        array = np.asarray(memoryview(state) if isinstance(state, bytes) else state)
        if array.dtype != np.uint8:
            raise TypeError(f"state: expected bytes or uint8 elements, got {array.dtype}")
        with self._moving() as native:
            native.state = array.tobytes()
        return self

    def draw(
        self,
        distribution: Distribution,
        shape: Size | Shard,
        *,
        dtype: DTypeLike = "float32",
        strides: Size | None = None,
        seeding: Seeding | None = None,
    ) -> Draw:
        """Decides the next op's values, and computes none. Dropping the result skips the op.

        A Shard for `shape` gives one rank's part, and needs `seeding`. `strides` are the whole
        tensor's, in elements: PyTorch fills in memory order.
        """
        if seeding is not None and not isinstance(shape, Shard):
            raise ValueError(f"seeding: expected a Shard to apply it to, got the shape {shape}")
        op = Op(
            distribution,
            dtype_of(dtype),
            shape if isinstance(shape, Shard) else dims("shape", shape),
            None if strides is None else dims("strides", strides),
            seeding,
        )
        with self._moving() as native:
            # `_moving` replaces the old state and never changes it, so the draw may keep it.
            return wrap(op.draw(native), self._native, op)

    def rand(self, *size: Size, dtype: DTypeLike = "float32") -> NDArray[Any]:
        return self._new(_UNIFORM, spread_shape(size), dtype)

    def randn(self, *size: Size, dtype: DTypeLike = "float32") -> NDArray[Any]:
        return self._new(_NORMAL, spread_shape(size), dtype)

    @overload
    def randint(self, high: int, /, size: Size, *, dtype: DTypeLike = ...) -> NDArray[Any]: ...
    @overload
    def randint(
        self, low: int = ..., high: int = ..., size: Size = ..., *, dtype: DTypeLike = ...
    ) -> NDArray[Any]: ...
    def randint(  # type: ignore[misc]
        self, low: Any = 0, high: Any = None, size: Any = None, *, dtype: DTypeLike = "int64"
    ) -> NDArray[Any]:
        """`randint(high, size)` or `randint(low, high, size)`, as in PyTorch."""
        if size is None:
            low, high, size = 0, low, high
        elif high is None:
            low, high = 0, low
        if not hasattr(size, "__iter__"):
            raise TypeError(f"size: expected a tuple of sizes, got {size!r}")
        return self._new(_distribution_base.native(RandInt(low, high)), dims("size", size), dtype)

    def randperm(self, n: int, *, dtype: DTypeLike = "int64") -> NDArray[Any]:
        """It is not a Draw. A GPU's sorts, and takes about 9 bytes of memory per element."""
        out = _memory.new_array((integer("n", n, low=0),), dtype_of(dtype))
        with self._moving() as native:
            native.randperm(_memory.borrow(out).target, 0)
        return out

    def _new(
        self, distribution: _core.Distribution, shape: tuple[int, ...], dtype: DTypeLike
    ) -> NDArray[Any]:
        """In one call to the extension, since small draws spend their time getting there."""
        core_dtype, allocate = _memory.allocator(dtype)
        with self._lock:
            out, self._native = self._native.sample(distribution, core_dtype, shape, allocate)
        return out

    @contextmanager
    def _moving(self) -> Iterator[Native]:
        """Lends a copy of the state, which takes its place unless the block raises."""
        with self._lock:
            native = self._native.copy()
            yield native
            self._native = native
