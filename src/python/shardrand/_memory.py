"""The memory that an op writes to, or reads."""

from __future__ import annotations

import functools
import operator
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeGuard, TypeVar

from . import _core, _dlpack
from ._arguments import DTypeLike, dtype_of, integer

if TYPE_CHECKING:
    import torch
    from numpy.typing import NDArray


Borrowed = TypeVar("Borrowed", _core.Target, _core.Input)
Allocate = Callable[[tuple[int, ...]], "NDArray[Any]"]


@functools.cache
def _allocator_named(name: str) -> tuple[_core.DType, Allocate]:
    import numpy as np

    dtype = dtype_of(name)
    if not _core.numpy_has(dtype):
        raise ValueError(
            f"dtype: expected one that NumPy has, got {dtype.name}; fill a PyTorch tensor instead"
        )
    numpy_dtype = np.dtype(dtype.name)
    return dtype, lambda shape: np.empty(shape, numpy_dtype)


def allocator(dtype: DTypeLike) -> tuple[_core.DType, Allocate]:
    """The dtype, and a function that makes row-major arrays of it."""
    return _allocator_named(dtype if isinstance(dtype, str) else dtype_of(dtype).name)


def new_array(shape: tuple[int, ...], dtype: _core.DType) -> NDArray[Any]:
    return allocator(dtype.name)[1](shape)


def thread_limit(threads: int) -> int:
    return integer("threads", threads, 0, 2**31)


class Memory(NamedTuple):
    target: _core.Target
    stream: int = 0
    tensor: torch.Tensor | None = None

    def fill(self, draw: _core.Draw, threads: int, inputs: Sequence[_core.Input] = ()) -> None:
        draw.fill(self.target, thread_limit(threads), self.stream, inputs)
        self.mark_written()

    def mark_written(self) -> None:
        if self.tensor is not None:
            # Lets autograd notice if it had saved the old values.
            sys.modules["torch"].autograd.graph.increment_version(self.tensor)


def is_tensor(array: object) -> TypeGuard[torch.Tensor]:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(array, torch.Tensor)


def _buffer(out: Any) -> object:
    """A memoryview always has strides, which ctypes leaves out and nanobind reads regardless."""
    try:
        return memoryview(out)
    except (TypeError, ValueError, BufferError):
        return out  # for the extension to refuse


def borrow(out: object, stream: int | None = None) -> Memory:
    if stream is not None:
        stream = integer("stream", stream, 0, 2**64)
    if is_tensor(out):
        memory = _borrow_tensor(out)
    else:
        loan = _dlpack.export(out, stream) if hasattr(type(out), "__dlpack__") else _buffer(out)
        memory = Memory(_core.borrow(loan, type(out).__name__))
    if stream is None:
        return memory
    if memory.target.on_host:
        raise ValueError(f"stream: expected none for CPU memory, got {stream}")
    return memory._replace(stream=stream)


def borrow_input(subject: str, array: object, stream: int | None = None) -> _core.Input:
    """The caller keeps `array` alive. A list is read as `torch.tensor` reads it."""
    import numpy as np

    if is_tensor(array):
        return _described(_core.Input, subject, array)
    if isinstance(array, np.ndarray) or not hasattr(type(array), "__dlpack__"):
        loan: object = _array_of(array)
    else:
        loan = _dlpack.export(array, stream)
    return _core.borrow_input(loan, type(array).__name__, subject)


def _array_of(values: object) -> NDArray[Any]:
    """Python's own floats take PyTorch's default dtype, where NumPy would make them float64."""
    import numpy as np

    array = np.asarray(values)
    if array.dtype != np.float64 or _holds_float64(values):
        return array
    torch = sys.modules.get("torch")
    narrowed = new_array(array.shape, dtype_of(torch.get_default_dtype() if torch else "float32"))
    with np.errstate(over="ignore"):  # the op refuses an infinity in its own words
        narrowed[...] = array
    return narrowed


def _holds_float64(values: object) -> bool:
    import numpy as np

    if isinstance(values, list | tuple):
        return any(map(_holds_float64, values))
    return type(values) not in (float, int, bool) and np.asarray(values).dtype == np.float64


def require_storage(tensor: torch.Tensor) -> None:
    """A view outlives the memory that `resize_(0)` frees, as FSDP's do, and keeps its offset."""
    if tensor.is_contiguous():
        end = tensor.numel()
    else:
        end = 1 + sum(map(operator.mul, tensor.shape, tensor.stride())) - sum(tensor.stride())
    size = tensor.untyped_storage().nbytes()
    if (tensor.storage_offset() + end) * tensor.element_size() > size and tensor.numel() > 0:
        raise RuntimeError(
            "The tensor has a non-zero number of elements, but its data is not allocated yet: "
            f"sizes {list(tensor.shape)} at offset {tensor.storage_offset()} are out of bounds "
            f"for storage of size {size}"
        )


def _borrow_tensor(tensor: torch.Tensor) -> Memory:
    import torch

    target = _described(_core.Target, "out", tensor)
    if tensor.requires_grad and torch.is_grad_enabled():
        raise ValueError("out: expected torch.no_grad() around a tensor that requires grad")
    stream = 0 if target.on_host else torch.cuda.current_stream(tensor.device).cuda_stream
    return Memory(target, stream, tensor)


def _described(kind: type[Borrowed], subject: str, tensor: torch.Tensor) -> Borrowed:
    """Not through DLPack, which knows nothing of parameters, lazy views or the current stream."""
    import torch

    if torch._C._dispatch_keys(tensor).has(torch._C.DispatchKey.Python):
        raise TypeError(
            f"{subject}: expected a tensor that holds its own memory, got a "
            f"{type(tensor).__name__}; use a DTensor inside shardrand.torch.mode"
        )
    if tensor.layout != torch.strided or tensor.is_nested or tensor.is_conj() or tensor.is_neg():
        raise ValueError(
            f"{subject}: expected a strided tensor, got a sparse, nested or conjugated one"
        )
    if not tensor.is_cpu and not tensor.is_cuda:
        raise ValueError(f"{subject}: expected a CPU or CUDA tensor, got one on {tensor.device}")

    require_storage(tensor)
    view = tensor.data_ptr(), dtype_of(tensor.dtype), tensor.shape, tensor.stride()
    return kind(*view, *device_of(tensor))


def device_of(tensor: torch.Tensor) -> tuple[_core.Vendor | None, int]:
    """The vendor and the index of a CUDA tensor's GPU. A CPU tensor has no vendor."""
    if tensor.is_cpu:
        return None, 0
    is_hip = sys.modules["torch"].version.hip
    return _core.Vendor.amd if is_hip else _core.Vendor.nvidia, tensor.device.index
