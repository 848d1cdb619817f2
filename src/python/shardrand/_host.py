"""PyTorch's CPU generator."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from . import _core, _distribution_base, _memory, _recipe
from ._arguments import wrapped
from ._checkpoints import read_host_state
from ._distribution_base import Distribution
from ._draw import Out
from ._generator_base import GeneratorBase
from ._locks import new_lock
from ._profile import host_generator

if TYPE_CHECKING:
    from os import PathLike


class HostGenerator(GeneratorBase[_core.HostGenerator]):
    """The stream of `torch.Generator("cpu")` on that kind of CPU, in that PyTorch release.

    A call that raises leaves the generator as it was. Threads may share one, and then take turns.
    """

    def __init__(
        self, seed: int, *, cpu: Literal["x86", "arm"] = "x86", torch: str = "2.14"
    ) -> None:
        self._native = host_generator(cpu, torch, wrapped("seed", seed))
        self._lock = new_lock(self)

    @classmethod
    def from_checkpoint(
        cls,
        path: str | PathLike[str],
        *,
        name: str | None = None,
        cpu: Literal["x86", "arm"] = "x86",
        torch: str = "2.14",
    ) -> HostGenerator:
        """Continues from the CPU state in a file: one that `torch.save` wrote, like a trainer's
        `rng_state.pth`, or any that the command takes. `name` picks one of several."""
        return cls(0, cpu=cpu, torch=torch).set_state(read_host_state(path, name))

    @property
    def cpu(self) -> str:
        return self._native.cpu

    @property
    def torch(self) -> str:
        return self._native.torch

    def fill(self, distribution: Distribution, out: Out, *, threads: int = 0) -> Out:
        """An in-place op like `normal_`: draws with the dtype, shape and strides of `out`, which is
        in CPU memory, and writes to it as `Draw.fill` does."""
        memory = _memory.borrow(out)
        what = _distribution_base.native(distribution)
        with self._moving() as native:
            native.fill(what, memory.target, _memory.thread_limit(threads))
        memory.mark_written()
        return out

    def __repr__(self) -> str:
        return (
            f"<shardrand.HostGenerator cpu={self.cpu} torch={self.torch} seed={self._native.seed}>"
        )

    def __getstate__(self) -> tuple[int, _recipe.HostPosition]:
        return _recipe.VERSION, _recipe.host_position_of(self._native)

    def __setstate__(self, state: tuple[int, _recipe.HostPosition]) -> None:
        _recipe.require_known(state[0])
        self._native = _recipe.host_generator_at(state[1])
        self._lock = new_lock(self)
