"""Values that are decided but not yet computed."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from types import EllipsisType
from typing import TYPE_CHECKING, Any, NamedTuple, SupportsIndex, TypeVar

from . import _core, _memory, _recipe, _shard
from ._keys import GpuKeys, Keys, array_beside
from ._op import Cut, Op, WordSource

if TYPE_CHECKING:
    from numpy.typing import NDArray

Out = TypeVar("Out")
Subscript = SupportsIndex | slice | EllipsisType


class _Cuts(NamedTuple):
    """A linked list, so that a part shares its parent's and is cut in constant time."""

    last: Cut
    earlier: _Cuts | None


class Draw:
    """The values of one random op. It is small and immutable: keep it for later, fill it twice,
    pickle it, or cut out a part that costs only its own size."""

    _native: _core.Draw | _core.HostDraw
    # What a pickle is written from.
    _source: WordSource  # a generator as it stood before the op
    _op: Op
    _cuts: _Cuts | None

    def __init__(self) -> None:
        raise TypeError("a Draw comes from Generator.draw or keys.draw")

    @property
    def shape(self) -> tuple[int, ...]:
        return self._native.shape

    @property
    def dtype(self) -> str:
        return self._native.dtype.name

    @property
    def strides(self) -> tuple[int, ...]:
        """Those of the tensor that was drawn, in elements. `fill` takes any."""
        return self._native.strides

    @property
    def increment(self) -> int:
        """How far the op moved its generator's offset, or how many words the CPU's gave it."""
        return self._native.increment

    @property
    def tolerance(self) -> str | None:
        """How far the values may be from the GPU's if they are computed elsewhere, or else None."""
        if isinstance(self._native, _core.HostDraw):
            return self._native.tolerance
        source = self._source
        return self._native.tolerance(
            source.profile if isinstance(source, _core.Generator) else None
        )

    @property
    def inferred(self) -> tuple[str, ...]:
        """The GPU's sizes that the values rest on, and that the catalog has only inferred."""
        native, source = self._native, self._source
        if isinstance(native, _core.Draw) and isinstance(source, _core.Generator):
            return tuple(source.profile.inferred) if native.depends_on_gpu_size else ()
        return ()

    def __getitem__(self, index: Subscript | tuple[Subscript, ...]) -> Draw:
        """A part of this draw: `draw[0, :4, ..., ::2]`. An integer drops its dim."""
        parts = list(index) if isinstance(index, tuple) else [index]
        given = [part for part in parts if part is not ...]
        if len(given) > len(self.shape) or len(parts) > len(given) + 1:
            raise IndexError(f"slice: expected at most one for each dim of {self.shape}")
        for gap in [place for place, part in enumerate(parts) if part is ...]:
            given[gap:gap] = [slice(None)] * (len(self.shape) - len(given))
        return self._cut(tuple(map(_bounds, given, self.shape)))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("copy: a Draw holds no values, so an array of them is always new")
        values = self.numpy()
        return values if dtype is None else values.astype(dtype, copy=False)

    def shard(self, shard: _shard.Shard) -> Draw:
        """The elements of this draw that a rank owns."""
        _shard.native(shard)  # refuses a tuple, which would pass for a box
        return self._cut(shard)

    def fill(self, out: Out, *inputs: object, threads: int = 0, stream: int | None = None) -> Out:
        """Writes to a tensor, or a DLPack or buffer object, of the same dtype and shape.
        An op that reads tensors takes its `inputs`, or a shard's part of them, on that device.

        A CPU fill releases the GIL, and uses at most `threads` (0: every core). A GPU fill is
        enqueued on `stream`: by default PyTorch's current one for a tensor, else the default one.
        """
        memory = _memory.borrow(out, stream)
        borrowed = [_memory.borrow_input("inputs", one, stream) for one in inputs]
        draw = self._reaching(memory, stream)
        if isinstance(draw._native, _core.HostDraw):
            if inputs:
                raise ValueError(f"inputs: expected none for this draw, got {len(inputs)}")
            draw._native.fill(memory.target, _memory.thread_limit(threads))
            memory.mark_written()
            return out
        memory.fill(draw._native, threads, borrowed)
        return out

    def numpy(self, *inputs: object, threads: int = 0) -> NDArray[Any]:
        """The values, in a new row-major array."""
        return self.fill(
            _memory.new_array(self.shape, self._native.dtype), *inputs, threads=threads
        )

    def __repr__(self) -> str:
        text = f"{self._op.distribution}: {self.dtype} {self.shape}"
        if self.tolerance:
            text += f"; tolerance: {self.tolerance}"
        if self.inferred:
            text += f"; inferred: {', '.join(self.inferred)}"
        return f"<shardrand.Draw of {text}>"

    def __getstate__(self) -> tuple[int, _recipe.Recipe]:
        return _recipe.VERSION, _recipe.write(self._source, self._op, self._cuts_in_order())

    def __setstate__(self, state: tuple[int, _recipe.Recipe]) -> None:
        _recipe.require_known(state[0])
        vars(self).update(vars(_drawn_again(*_recipe.read(state[1]))))

    def _cuts_in_order(self) -> tuple[Cut, ...]:
        newest_first, cuts = [], self._cuts
        while cuts is not None:
            newest_first.append(cuts.last)
            cuts = cuts.earlier
        return tuple(newest_first[::-1])

    def _reaching(self, memory: _memory.Memory, stream: int | None) -> Draw:
        """This draw, with any batch of keys on the device of that memory."""
        source = self._source
        if isinstance(source, Keys) and source.batch and not memory.target.on_host:
            source = GpuKeys(array_beside(memory, source, stream))
        if not isinstance(source, GpuKeys):
            return self
        _core.require_beside(memory.target, "key", source.borrow(stream))
        return _drawn_again(source, self._op, self._cuts_in_order())

    def _cut(self, cut: Cut) -> Draw:
        if isinstance(cut, tuple):
            part = self._native.slice(
                [(at, at + 1, 1) if isinstance(at, int) else at for at in cut]
            )
            for dim in reversed(range(len(cut))):
                part = part.squeezed(dim) if isinstance(cut[dim], int) else part
        else:
            part = self._native.shard(_shard.native(cut))
        return wrap(part, self._source, self._op, _Cuts(cut, self._cuts))


def fill(
    draws: Iterable[Draw], outs: Iterable[object], *, threads: int = 0, stream: int | None = None
) -> None:
    """Writes each draw to its array or tensor as `Draw.fill` does, but with few GPU launches, or
    with CPU threads shared among small tensors. All of `outs` are on one device. The result is that
    of one call for each, in order, but a pair that is refused stops all of them."""
    # These lists keep alive what the extension only has the addresses of.
    given, arrays = list(draws), list(outs)
    if len(arrays) != len(given):
        raise ValueError(f"outs: expected one for each of {len(given)} draws, got {len(arrays)}")
    if strangers := [draw for draw in given if not isinstance(draw, Draw)]:
        raise TypeError(f"draws: expected shardrand.Draw, got {strangers[0]!r}")
    memories = [_memory.borrow(out, stream) for out in arrays]
    placed = [draw._reaching(memory, stream) for draw, memory in zip(given, memories, strict=True)]
    natives = [draw._native for draw in placed if isinstance(draw._native, _core.Draw)]
    if len(natives) != len(placed):
        raise TypeError("draws: expected none of a HostGenerator; fill those one by one")
    if not memories:
        return
    if len({memory.stream for memory in memories}) > 1:
        raise ValueError("outs: expected memory on one device and stream; make a call for each")
    targets = [memory.target for memory in memories]
    _core.fill_list(natives, targets, _memory.thread_limit(threads), memories[0].stream)
    for memory in memories:
        memory.mark_written()


def _drawn_again(source: WordSource, op: Op, cuts: tuple[Cut, ...]) -> Draw:
    draw = wrap(
        op.draw(source if isinstance(source, Keys | GpuKeys) else source.copy()), source, op
    )
    for cut in cuts:
        draw = draw._cut(cut)
    return draw


def wrap(
    native: _core.Draw | _core.HostDraw, source: WordSource, op: Op, cuts: _Cuts | None = None
) -> Draw:
    draw = Draw.__new__(Draw)
    draw._native, draw._source, draw._op, draw._cuts = native, source, op, cuts
    return draw


def _bounds(part: slice | SupportsIndex, size: int) -> tuple[int, int, int] | int:
    if not isinstance(part, slice):
        # An array or a bool would be a mask or a gather in NumPy and PyTorch.
        is_integer = hasattr(part, "__index__") and getattr(part, "ndim", 0) == 0
        if not is_integer or isinstance(part, bool) or "bool" in str(getattr(part, "dtype", "")):
            raise TypeError(f"slice: expected integers or slices like 2:3, got {part!r}")
        position = operator.index(part)
        if not -size <= position < size:
            raise IndexError(f"slice: expected an index within a dim of {size}, got {position}")
        return position % size
    start, stop, step = part.indices(size)
    if step < 0:
        raise ValueError(f"slice: expected a step of 1 or more, got {step}")
    return start, max(start, stop), min(step, size + 1)
