"""Fills tensors and DTensors from a generator."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field

import torch
from torch.distributed.tensor import DTensor

from ... import _core, _distribution_base, _memory, _recipe, _shard
from ..._arguments import Seeding
from ..._distribution_base import Distribution
from ..._distributions import DropoutMask
from ..._generator import Generator
from ..._op import Op
from .. import _releases
from .._checksum import checksum
from .._trace import Result, Tracer
from . import tensors
from .tensors import core_dtype, held, host_target, is_plain_on_the_host, local

_WIDEST_READ = 32  # bytes, by dropout


def remembered(kind: Callable[..., Distribution], *parameters: object) -> Distribution:
    """A program draws with few distinct parameters, and a small op would mostly check them."""
    return _distribution(kind, parameters, repr(parameters))  # as keys, 0.0 and -0.0 are equal


@functools.lru_cache(256)
def _distribution(
    kind: Callable[..., Distribution], parameters: tuple[object, ...], key: str
) -> Distribution:
    return kind(*parameters)


def address_of_dropouts_input(read: torch.Tensor, written: torch.Tensor) -> int:
    # A GPU aligns every storage. It reads an input that has gaps or repeats one element at a time,
    # as it does a misaligned one.
    first = int(read.storage_offset()) if read.stride() == written.stride() else 1
    return first * read.element_size() % _WIDEST_READ


@dataclass
class Filler:
    generator: Generator
    seeding: Seeding | None = None
    tracer: Tracer | None = None
    checks: list[Callable[[Generator], None]] = field(default_factory=list)  # before each draw
    function: object = None  # the one that the program is in, if it is known

    @property
    def caller(self) -> str | None:
        name = getattr(self.function, "__name__", None)
        return name and str(name).partition(".")[0]

    def fill(self, out: torch.Tensor, distribution: Distribution) -> torch.Tensor:
        self.fill_like(out, out, distribution)
        return out

    def dropout_mask(self, input: torch.Tensor, p: float) -> torch.Tensor:
        _memory.require_storage(local(input))
        mask = torch.empty_like(input, dtype=torch.bool)
        address = address_of_dropouts_input(self._launched(input), self._launched(mask))
        self.fill_like(mask, input, remembered(DropoutMask, p, address))
        return mask

    def fill_like(
        self,
        out: torch.Tensor,
        like: torch.Tensor,
        distribution: Distribution,
        write: Callable[..., None] | None = None,
        inputs: tuple[torch.Tensor, ...] = (),
    ) -> None:
        """Draws with the dtype and placements of `like`. `write` takes the place of the fill."""
        if _releases.is_in_doubt(self.generator):
            self.require_agreed_release(out, like, distribution, *inputs)
        if self.tracer is None and write is None and not inputs and is_plain_on_the_host(out):
            self._fill_on_the_host(out, like.dtype, distribution)
            return
        op = self._op(out, like, distribution)
        if op is None:
            return
        self.check(out)
        with self.generator._moving() as native:
            start = self.generator._native
            draw = op.draw(native)
            if not out.is_meta and tensors.has_a_part(out) and 0 not in draw.shape:
                (write or tensors.write_draw)(draw, local(out), *inputs)
        if self.tracer:
            self.tracer.write_draw(self.caller, start, op, draw.increment, held(out))

    def require_agreed_release(
        self,
        out: torch.Tensor,
        like: torch.Tensor,
        distribution: Distribution,
        *inputs: torch.Tensor,
    ) -> None:
        """Draws under both releases that are in question, and compares."""
        if (op := self._op(out, like, distribution)) is None:
            return

        def outcome(release: _releases.Release) -> tuple[int, str]:
            draw = op.draw(_releases.native_under(self.generator, release))
            if out.is_meta or 0 in draw.shape:
                return draw.increment, ""
            values = torch.empty(draw.shape, dtype=out.dtype, device="cpu")
            tensors.write_draw(draw, values, *inputs)
            return draw.increment, checksum(values)

        _releases.agreed(self.generator, self.caller or type(distribution).__name__, outcome)

    def randperm(self, out: torch.Tensor) -> torch.Tensor:
        self.check(out)
        with self.generator._moving() as native:
            start = self.generator._native
            if out.is_meta:
                native.skip_randperm(core_dtype(out.dtype), out.numel())
            elif is_plain_on_the_host(out):
                native.randperm(host_target(out), torch.get_num_threads())
            else:
                host = torch.empty(out.shape, dtype=out.dtype, device="cpu")
                native.randperm(_memory.borrow(host).target, torch.get_num_threads())
                out.copy_(host)
        self.trace_result("randperm", start, out, out)
        return out

    def check(self, out: torch.Tensor) -> None:
        if out.is_cuda and torch.cuda.is_current_stream_capturing():
            raise NotImplementedError("a CUDA graph would replay the same values of this generator")
        for check in tuple(self.checks):
            check(self.generator)

    def trace_result(
        self,
        name: str,
        start: _core.Generator,
        drawn: torch.Tensor,
        result: torch.Tensor,
        **parameters: int,
    ) -> None:
        if self.tracer:
            shard = self.shard_of(drawn) if isinstance(drawn, DTensor) else None
            increment = self.generator.get_offset() - start.offset
            seeding = self.seeding if shard else None
            op = Result(name, drawn, parameters, shard, seeding, held(result))
            self.tracer.write_result(op, **_recipe.position_of(start), increment=increment)

    def refusal(self, what: str) -> NotImplementedError:
        where = f" in {self.caller}()" if self.caller else ""
        return NotImplementedError(
            f"shardrand does not reproduce the GPU's values for {what}{where}; "
            "inside shardrand.torch.pause(), or from a torch.Generator, it draws PyTorch's own"
        )

    def shard_of(self, tensor: DTensor) -> _shard.Shard | None:
        """Returns this rank's shard, or None on a rank outside the mesh."""
        if self.seeding is None:
            raise ValueError(
                'seeding: expected "single-device" or "dtensor" for a DTensor, got None; '
                "give one to shardrand.torch.mode"
            )
        if any(placement.is_partial() for placement in tensor.placements):
            raise ValueError(f"placements: expected none to be Partial, got {tensor.placements}")
        order = tensor._spec.shard_order
        if order is not None and not tensor._spec.is_default_device_order(order):
            raise ValueError(f"placements: expected them to apply left to right, got {order}")
        return tensors.shard_of(tensor)

    def _fill_on_the_host(
        self, out: torch.Tensor, dtype: torch.dtype, distribution: Distribution
    ) -> None:
        """Takes the common case in few steps, since those are all that a small op costs."""
        generator = self.generator
        for check in tuple(self.checks):
            check(generator)
        what = _distribution_base.native(distribution), core_dtype(dtype)
        with generator._lock:
            moved = generator._native.copy()
            draw = moved.draw(*what, out.shape, out.stride())
            draw.fill(host_target(out), torch.get_num_threads(), 0)
            generator._native = moved

    def _launched(self, tensor: torch.Tensor) -> torch.Tensor:
        """Returns the tensor that the GPU's kernel would see, whose layout decides the values."""
        return local(tensor) if self.seeding == "dtensor" else tensor

    def _op(self, out: torch.Tensor, like: torch.Tensor, distribution: Distribution) -> Op | None:
        dtype, strides = core_dtype(like.dtype), out.stride()
        whole = Op(distribution, dtype, out.shape, strides)
        if not isinstance(like, DTensor):
            return whole
        shard = self.shard_of(like)
        if shard is None:
            # DTensor skips the op on a rank outside the mesh; one device would not.
            return None if self.seeding == "dtensor" else whole
        if self.seeding == "dtensor":
            strides = tensors.nested_like(local(out), out.shape)
        return Op(distribution, dtype, shard, strides, self.seeding)
