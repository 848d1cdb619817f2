"""Fills tensors and DTensors from a generator."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import torch
from torch.distributed.tensor import DTensor

from .. import _core, _distribution_base, _memory, _shard
from .._arguments import Seeding, dtype_of
from .._distribution_base import Distribution
from .._distributions import DropoutMask
from .._generator import Generator
from .._op import Op
from ._gathered import warn_if_gathered
from ._trace import Result, Tracer

_WIDEST_READ = 32  # bytes, by dropout

_core_dtype = functools.cache(dtype_of)
_PLAIN = (torch.Tensor, torch.nn.Parameter)


def remembered(kind: Callable[..., Distribution], *parameters: object) -> Distribution:
    """A program draws with few distinct parameters, and a small op would mostly check them."""
    return _distribution(kind, parameters, repr(parameters))  # as keys, 0.0 and -0.0 are equal


@functools.lru_cache(256)
def _distribution(
    kind: Callable[..., Distribution], parameters: tuple[object, ...], key: str
) -> Distribution:
    return kind(*parameters)


def local(tensor: torch.Tensor) -> torch.Tensor:
    return tensor._local_tensor if isinstance(tensor, DTensor) else tensor


@dataclass
class Filler:
    generator: Generator
    seeding: Seeding | None = None
    tracer: Tracer | None = None
    checks: list[Callable[[Generator], None]] = field(default_factory=list)  # before each draw
    caller: str | None = None  # the function that the program is in, if it is known

    @property
    def release(self) -> tuple[int, ...]:
        """Of PyTorch, whose rules the generator follows."""
        return tuple(map(int, self.generator.torch.split(".")))

    def fill(self, out: torch.Tensor, distribution: Distribution) -> torch.Tensor:
        self.fill_like(out, out, distribution)
        return out

    def dropout_mask(self, input: torch.Tensor, p: float) -> torch.Tensor:
        _memory.require_storage(local(input))
        mask = torch.empty_like(input, dtype=torch.bool)
        read, written = self._launched(input), self._launched(mask)
        # A GPU aligns every storage. It reads an input that has gaps or repeats one element at a
        # time, as it does a misaligned one.
        first = int(read.storage_offset()) if read.stride() == written.stride() else 1
        address = first * input.element_size() % _WIDEST_READ
        self.fill_like(mask, input, remembered(DropoutMask, p, address))
        return mask

    def fill_like(
        self,
        out: torch.Tensor,
        like: torch.Tensor,
        distribution: Distribution,
        write: Callable[[_core.Draw, torch.Tensor], None] | None = None,
    ) -> None:
        """Draws with the dtype and placements of `like`. `write` takes the place of the fill."""
        if self.tracer is None and write is None and _is_plain_on_the_host(out):
            self._fill_on_the_host(out, like.dtype, distribution)
            return
        op = self._op(out, like, distribution)
        if op is None:
            return
        self.check(out)
        with self.generator._moving() as native:
            start = self.generator._native
            draw = op.draw(native)
            if not out.is_meta and _has_a_part(out) and 0 not in draw.shape:
                (write or _write)(draw, local(out))
        if self.tracer:
            self.tracer.write_draw(self.caller, start, op, draw.increment, _held(out))

    def randperm(self, out: torch.Tensor) -> torch.Tensor:
        self.check(out)
        with self.generator._moving() as native:
            start = self.generator._native
            if out.is_meta:
                native.skip_randperm(_core_dtype(out.dtype), out.numel())
            elif _is_plain_on_the_host(out):
                native.randperm(_host_target(out), torch.get_num_threads())
            else:
                host = torch.empty(out.shape, dtype=out.dtype, device="cpu")
                native.randperm(_memory.borrow(host).target, torch.get_num_threads())
                out.copy_(host)
        self.trace_result("randperm", start, out, out)
        return out

    def check(self, out: torch.Tensor) -> None:
        if out.is_cuda and torch.cuda.is_current_stream_capturing():
            raise NotImplementedError("a CUDA graph would replay the same values of this generator")
        for check in self.checks:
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
            op = Result(
                name, drawn, parameters, shard, self.seeding if shard else None, _held(result)
            )
            self.tracer.write_result(start, op, increment)

    def refusal(self, what: str) -> NotImplementedError:
        where = f" in {self.caller}()" if self.caller else ""
        return NotImplementedError(
            f"shardrand does not reproduce the GPU's values for {what}{where}; "
            "inside shardrand.torch.pause(), or from a torch.Generator, it draws PyTorch's own"
        )

    def shard_of(self, tensor: DTensor) -> _shard.Shard | None:
        """None on a rank outside the mesh."""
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
        mesh = tensor.device_mesh
        coordinate = mesh.get_coordinate()
        if coordinate is None:
            return None
        rank = int(np.ravel_multi_index(tuple(coordinate), mesh.shape))
        return _shard.Shard(tensor.shape, mesh.shape, tensor.placements, rank)

    def _fill_on_the_host(
        self, out: torch.Tensor, dtype: torch.dtype, distribution: Distribution
    ) -> None:
        """The common case in few steps, since those are all that a small op costs."""
        generator = self.generator
        for check in self.checks:
            check(generator)
        what = _distribution_base.native(distribution), _core_dtype(dtype)
        with generator._lock:
            moved = generator._native.copy()
            draw = moved.draw(*what, out.shape, out.stride())
            draw.fill(_host_target(out), torch.get_num_threads(), 0)
            generator._native = moved

    def _launched(self, tensor: torch.Tensor) -> torch.Tensor:
        """The tensor that the GPU's kernel would see, whose layout decides the values."""
        return local(tensor) if self.seeding == "dtensor" else tensor

    def _op(self, out: torch.Tensor, like: torch.Tensor, distribution: Distribution) -> Op | None:
        dtype, strides = _core_dtype(like.dtype), out.stride()
        if not isinstance(like, DTensor):
            return Op(distribution, dtype, out.shape, strides)
        shard = self.shard_of(like)
        if shard is None:
            # DTensor skips the op on a rank outside the mesh; one device would not.
            return (
                None if self.seeding == "dtensor" else Op(distribution, dtype, out.shape, strides)
            )
        if out is like:
            warn_if_gathered(like)
        if self.seeding == "dtensor":
            strides = _nested_like(local(out), out.shape)
        return Op(distribution, dtype, shard, strides, self.seeding)


def _is_plain_on_the_host(tensor: torch.Tensor) -> bool:
    is_strided = type(tensor) in _PLAIN and tensor.is_cpu and tensor.layout is torch.strided
    return is_strided and not (tensor.is_conj() or tensor.is_neg()) and tensor.numel() > 0


def _host_target(out: torch.Tensor) -> _core.Target:
    _memory.require_storage(out)
    return _core.Target(out.data_ptr(), _core_dtype(out.dtype), out.shape, out.stride(), None, 0)


def _has_a_part(tensor: torch.Tensor) -> bool:
    return not isinstance(tensor, DTensor) or tensor.device_mesh.get_coordinate() is not None


def _held(tensor: torch.Tensor) -> torch.Tensor | None:
    """The values that this process has."""
    return local(tensor) if _has_a_part(tensor) else None


def _write(draw: _core.Draw, out: torch.Tensor) -> None:
    _memory.borrow(out.detach() if out.requires_grad else out).fill(draw, torch.get_num_threads())


def _nested_like(tensor: torch.Tensor, shape: torch.Size) -> tuple[int, ...]:
    """Strides without gaps for `shape`, whose dims nest as those of `tensor` do."""
    outermost_first = sorted(range(tensor.ndim), key=tensor.stride, reverse=True)
    return torch.empty_permuted(shape, outermost_first, device="meta").stride()
