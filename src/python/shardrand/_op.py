"""The arguments that decide a draw's values."""

from typing import NamedTuple, overload

from . import _core, _distribution_base, _shard
from ._arguments import choice
from ._distribution_base import Distribution
from ._keys import GpuKeys, Keys

WordSource = _core.Generator | _core.HostGenerator | Keys | GpuKeys


class Op(NamedTuple):
    """One random op, apart from where its words come from."""

    distribution: Distribution
    dtype: _core.DType
    shape: tuple[int, ...] | _shard.Shard
    strides: tuple[int, ...] | None = None
    seeding: str | None = None

    @overload
    def draw(self, source: _core.Generator | Keys | GpuKeys) -> _core.Draw: ...
    @overload
    def draw(self, source: WordSource) -> _core.Draw | _core.HostDraw: ...
    def draw(self, source: WordSource) -> _core.Draw | _core.HostDraw:
        """Moves a generator past the op. The draw of a batch of keys points into `source`."""
        what = _distribution_base.native(self.distribution), self.dtype
        if isinstance(source, Keys):
            assert isinstance(self.shape, tuple)
            return _core.draw_keyed(source.words, source.batch, *what, self.shape)
        if isinstance(source, GpuKeys):
            assert isinstance(self.shape, tuple)
            return _core.draw_from_gpu_keys(source.borrow(), *what, self.shape)
        if isinstance(self.shape, tuple):
            return source.draw(*what, self.shape, self.strides)
        seeding = choice("seeding", _core.Seeding, self.seeding)
        return source.draw_shard(*what, _shard.native(self.shape), seeding, self.strides)


Box = tuple[tuple[int, int, int] | int, ...]
"""For each leading dim: its start, stop and step, or the one position at which it is dropped."""

Cut = Box | _shard.Shard
