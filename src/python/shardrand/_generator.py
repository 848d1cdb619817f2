"""PyTorch's CUDA generator."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any, Literal, overload

from . import _core, _distribution_base, _memory, _multinomial, _recipe
from ._arguments import DTypeLike, Seeding, Size, dims, dtype_of, integer, spread_shape, wrapped
from ._checkpoints import read_state
from ._distribution_base import Distribution
from ._distributions import DropoutMask, Normal, RandInt, Uniform
from ._draw import Draw, Out, wrap
from ._locks import new_lock
from ._op import Op
from ._profile import profile
from ._shard import Shard

if TYPE_CHECKING:
    from os import PathLike

    import numpy as np
    from numpy.typing import NDArray

_UNIFORM = _distribution_base.native(Uniform())
_NORMAL = _distribution_base.native(Normal())


class Generator:
    """The stream of `torch.Generator("cuda")` on the named GPU, under that PyTorch release's rules.

    `math="portable"` trades the GPU's last bits of logarithms and sines for speed. A call that
    raises leaves the generator as it was. Threads may share one, and then take turns.
    """

    def __init__(
        self, seed: int, *, gpu: str, torch: str = "2.14", math: Literal["gpu", "portable"] = "gpu"
    ) -> None:
        self._native = _core.Generator(profile(gpu, torch, math), wrapped("seed", seed))
        self._lock = new_lock(self)

    @classmethod
    def from_checkpoint(
        cls,
        path: str | PathLike[str],
        *,
        gpu: str,
        name: str | None = None,
        device: object = None,
        torch: str = "2.14",
        math: Literal["gpu", "portable"] = "gpu",
    ) -> Generator:
        """Continues from the GPU state in a file: one that `torch.save` wrote, like a trainer's
        `rng_state.pth`, or any that the command takes.

        If the file holds several states, `name` picks an entry, and `device` the one with that
        number in its name or list.
        """
        return cls(0, gpu=gpu, torch=torch, math=math).set_state(read_state(path, name, device))

    @property
    def gpu(self) -> str:
        """As its sizes: "nvidia:108:2048"."""
        return self._native.profile.gpu

    @property
    def torch(self) -> str:
        return self._native.profile.torch

    @property
    def math(self) -> str:
        return self._native.profile.math

    def manual_seed(self, seed: int) -> Generator:
        """Also returns the offset to 0."""
        with self._moving() as native:
            native.seed = wrapped("seed", seed)
        return self

    def initial_seed(self) -> int:
        return self._native.seed

    def get_offset(self) -> int:
        return self._native.offset

    def set_offset(self, offset: int) -> Generator:
        with self._moving() as native:
            native.offset = integer("offset", offset, 0, 2**64)
        return self

    def get_state(self) -> NDArray[np.uint8]:
        """The 16 bytes of `torch.cuda.get_rng_state()`."""
        import numpy as np

        return np.frombuffer(bytearray(self._native.state), np.uint8)

    def set_state(self, state: object) -> Generator:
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
        """Decides the next op's values, in constant time. Dropping the result skips the op.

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

    def fill(
        self, distribution: Distribution, out: Out, *, threads: int = 0, stream: int | None = None
    ) -> Out:
        """An in-place op like `normal_`: draws with the dtype, shape and strides of `out`, and
        writes to it as `Draw.fill` does."""
        if isinstance(distribution, DropoutMask):
            raise ValueError("distribution: a DropoutMask needs its input's dtype; use draw()")
        memory = _memory.borrow(out, stream)
        op = Op(distribution, memory.target.dtype, memory.target.shape, memory.target.strides)
        with self._moving() as native:
            memory.fill(op.draw(native), threads)
        return out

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
        """It sorts, so it is not a Draw, and takes about 16 bytes of memory per element."""
        out = _memory.new_array((integer("n", n, low=0),), dtype_of(dtype))
        with self._moving() as native:
            native.randperm(_memory.borrow(out).target, 0)
        return out

    def bernoulli(
        self, p: object, *, out: Any = None, threads: int = 0, stream: int | None = None
    ) -> Any:
        """`torch.bernoulli(p)` as a new array, or `out.bernoulli_(p)`, which writes as `Draw.fill`
        does. `p` is an array or tensor of probabilities, on the device of `out`."""
        chances = _memory.borrow_input("p", p, stream)
        if out is None:
            out = _memory.new_array(chances.shape, chances.dtype)
        memory = _memory.borrow(out, stream)
        with self._moving() as native:
            _core.bernoulli(
                native, chances, memory.target, _memory.thread_limit(threads), memory.stream
            )
        memory.mark_written()
        return out

    def multinomial(
        self, weights: object, num_samples: int = 1, replacement: bool = False, *, threads: int = 0
    ) -> NDArray[np.int64]:
        """`torch.multinomial` of a row of weights in CPU memory, or of a matrix of rows. Several
        samples with replacement are refused."""
        prepared = _multinomial.prepare(weights, num_samples)
        limit = _memory.thread_limit(threads)
        with self._moving() as native:
            _core.multinomial(native, prepared.weights, prepared.out, limit, bool(replacement))
        return prepared.samples

    def __repr__(self) -> str:
        position = _recipe.position_of(self._native).items()
        return f"<shardrand.Generator {' '.join(f'{name}={value}' for name, value in position)}>"

    def __getstate__(self) -> tuple[int, _recipe.SavedPosition]:
        return _recipe.VERSION, _recipe.saved_position_of(self._native)

    def __setstate__(self, state: tuple[int, _recipe.SavedPosition]) -> None:
        _recipe.require_known(state[0])
        self._native = _recipe.generator_at(state[1])
        self._lock = new_lock(self)

    def _new(
        self, distribution: _core.Distribution, shape: tuple[int, ...], dtype: DTypeLike
    ) -> NDArray[Any]:
        """In one call to the extension, since small draws spend their time getting there."""
        core_dtype, allocate = _memory.allocator(dtype)
        with self._lock:
            out, self._native = self._native.sample(distribution, core_dtype, shape, allocate)
        return out

    @contextmanager
    def _moving(self) -> Iterator[_core.Generator]:
        """Lends a copy of the state, which takes its place unless the block raises."""
        with self._lock:
            native = self._native.copy()
            yield native
            self._native = native


def multinomial(
    generators: Iterable[Generator], weights: object, num_samples: int = 1, *, threads: int = 0
) -> NDArray[np.int64]:
    """For each row of a matrix, what its own generator's `multinomial` gives for that row alone."""
    rows = list(generators)
    if strangers := [row for row in rows if not isinstance(row, Generator)]:
        raise TypeError(f"generators: expected shardrand.Generator, got {strangers[0]!r}")
    prepared = _multinomial.prepare(weights, num_samples)
    with ExitStack() as stack:
        # Locks are taken in one order, so that two such calls cannot wait for each other.
        moving = {row: stack.enter_context(row._moving()) for row in sorted(set(rows), key=id)}
        natives = [moving[row] for row in rows]
        _core.multinomial_by_row(
            natives, prepared.weights, prepared.out, _memory.thread_limit(threads)
        )
    return prepared.samples
