"""Arrays, tensors and archives, as the extension reads them."""

import sys
from typing import Any, NamedTuple

from . import _core
from ._arguments import dtype_of
from ._memory import require_storage


class Stored(NamedTuple):
    """A tensor in host memory."""

    owner: object
    address: int
    dtype: _core.DType
    shape: tuple[int, ...]
    byte_strides: tuple[int, ...]


def describe(subject: str, value: Any, dtype: str | None = None) -> Stored:
    """`dtype` takes the place of an array's own."""
    import numpy as np

    if (torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor):
        if hasattr(value, "to_local") or value.is_meta or value.layout != torch.strided:
            raise ValueError(
                f"{subject}: expected a dense tensor that holds its values, got a sparse or meta "
                "one, or a DTensor; pass a DTensor's to_local(), with its mesh and placements"
            )
        require_storage(value)
        tensor = value.detach().cpu().resolve_neg()
        steps = tuple(step * tensor.element_size() for step in tensor.stride())
        return Stored(tensor, tensor.data_ptr(), _dtype(subject, tensor.dtype), tensor.shape, steps)
    array = np.asarray(value)
    array = array.astype(array.dtype.newbyteorder("="), copy=False)
    held = _dtype(subject, dtype or array.dtype)
    return Stored(array, array.ctypes.data, held, array.shape, array.strides)


def archive_entries(path: bytes) -> list[tuple[str, Stored | str]]:
    """Each entry's name and its tensor, or else what it is."""
    from ._archives import read

    entries: list[tuple[str, Stored | str]] = []
    for name, dtype, array in read(path):
        try:
            is_readable = array is not None and array.ndim <= _core.max_dims
            entries.append((name, describe("", array, dtype) if is_readable else dtype))
        except ValueError:
            entries.append((name, f"{dtype}, which is no dtype that PyTorch draws"))
    return entries


def _dtype(subject: str, dtype: object) -> _core.DType:
    try:
        return dtype_of(dtype)
    except ValueError:
        raise ValueError(f"{subject}: expected a dtype that PyTorch draws, got {dtype}") from None
