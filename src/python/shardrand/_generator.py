"""PyTorch's CUDA generator."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, Literal

from . import _core, _memory, _multinomial, _recipe
from ._arguments import integer, wrapped
from ._checkpoints import read_state
from ._distribution_base import Distribution
from ._distributions import DropoutMask
from ._draw import Out
from ._generator_base import GeneratorBase
from ._locks import new_lock
from ._op import Op
from ._profile import DEFAULT_TORCH, profile

if TYPE_CHECKING:
    from os import PathLike


class Generator(GeneratorBase[_core.Generator]):
    """The stream of `torch.Generator("cuda")` on the named GPU, under that PyTorch release's rules.

    `math="portable"` trades the GPU's last bits of logarithms and sines for speed. A call that
    raises leaves the generator as it was. Threads may share one, and then take turns.
    """

    def __init__(
        self,
        seed: int,
        *,
        gpu: str,
        torch: str = DEFAULT_TORCH,
        math: Literal["gpu", "portable"] = "gpu",
    ) -> None:
        self._native = _core.Generator(profile(gpu, torch, math), wrapped("seed", seed))
        self._lock = new_lock(self)
        self._names_release = torch is not DEFAULT_TORCH

    @classmethod
    def from_checkpoint(
        cls,
        path: str | PathLike[str],
        *,
        gpu: str,
        name: str | None = None,
        device: object = None,
        torch: str = DEFAULT_TORCH,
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

    def get_offset(self) -> int:
        return self._native.offset

    def set_offset(self, offset: int) -> Generator:
        with self._moving() as native:
            native.offset = integer("offset", offset, 0, 2**64)
        return self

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
        self,
        weights: object,
        num_samples: int = 1,
        replacement: bool = False,
        *,
        deterministic: bool = False,
        out: object = None,
        threads: int = 0,
        stream: int | None = None,
    ) -> Any:
        """`torch.multinomial` of a row of weights, or of a matrix of rows. Weights in CPU memory
        give a NumPy array, and a GPU's tensor gives one on its device. `out` is written as by
        `Draw.fill`, and other GPU arrays need it.

        `replacement` needs CPU memory. `deterministic` stands for
        `torch.use_deterministic_algorithms(True)`, which bears on one row sampled with replacement.
        """
        prepared = _multinomial.prepare(weights, num_samples, out, stream)
        arguments = prepared.arguments(threads)
        with self._moving() as native:
            if replacement and num_samples != 1:
                _core.multinomial_with_replacement(native, *arguments[:3], bool(deterministic))
            else:
                _core.multinomial(native, *arguments)
        return prepared.written()

    def __repr__(self) -> str:
        position = _recipe.position_of(self._native).items()
        return f"<shardrand.Generator {' '.join(f'{name}={value}' for name, value in position)}>"

    def __getstate__(self) -> tuple[int, _recipe.SavedPosition]:
        return _recipe.VERSION, _recipe.saved_position_of(self._native)

    def __setstate__(self, state: tuple[int, _recipe.SavedPosition]) -> None:
        _recipe.require_known(state[0])
        self._native = _recipe.generator_at(state[1])
        self._lock = new_lock(self)
        self._names_release = True


def multinomial(
    generators: Iterable[Generator],
    weights: object,
    num_samples: int = 1,
    *,
    out: object = None,
    threads: int = 0,
    stream: int | None = None,
) -> Any:
    """For each row of a matrix, what its own generator's `multinomial` gives for that row alone."""
    rows = list(generators)
    if strangers := [row for row in rows if not isinstance(row, Generator)]:
        raise TypeError(f"generators: expected shardrand.Generator, got {strangers[0]!r}")
    prepared = _multinomial.prepare(weights, num_samples, out, stream)
    with ExitStack() as stack:
        # Locks are taken in one order, so that two such calls cannot wait for each other.
        moving = {row: stack.enter_context(row._moving()) for row in sorted(set(rows), key=id)}
        natives = [moving[row] for row in rows]
        _core.multinomial_by_row(natives, *prepared.arguments(threads))
    return prepared.written()
