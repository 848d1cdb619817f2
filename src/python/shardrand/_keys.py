"""The keys that a draw or a sample is made from, and their way to the memory that is written."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from . import _core, _memory

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray


class Keys(NamedTuple):
    """A copy of keys in host memory."""

    batch: tuple[int, ...]
    words: bytes  # little-endian uint64 pairs


class GpuKeys(NamedTuple):
    """Keys that stay in an array on a GPU, where each fill reads them."""

    array: object

    def borrow(self, stream: int | None = None) -> _core.Input:
        return _memory.borrow_input("key", self.array, stream)


def checked(key: ArrayLike) -> NDArray[np.uint64]:
    import numpy as np

    keys = np.asarray(key)
    if keys.dtype != np.uint64 or keys.shape[-1:] != (2,):
        raise ValueError(f"key: expected uint64 of shape (..., 2), got {keys.dtype} {keys.shape}")
    return keys


def keys_in(key: ArrayLike) -> Keys | GpuKeys:
    import numpy as np

    may_be_on_a_gpu = hasattr(type(key), "__dlpack__") and not isinstance(key, np.ndarray)
    if may_be_on_a_gpu and not GpuKeys(key).borrow().on_host:
        return GpuKeys(key)
    keys = checked(key)
    return Keys(keys.shape[:-1], keys.tobytes())


def array_beside(memory: _memory.Memory, keys: Keys | GpuKeys, stream: int | None) -> object:
    """The keys as an array. The host's are copied to a tensor's GPU, on its current stream."""
    import numpy as np

    if isinstance(keys, GpuKeys):
        return keys.array
    array = np.frombuffer(keys.words, np.uint64).reshape(*keys.batch, 2)
    if memory.target.on_host:
        return array
    if memory.tensor is None or stream is not None:
        raise ValueError(
            "key: expected an array on the GPU of `out`, got one in CPU memory; only a PyTorch "
            "tensor on its current stream takes either"
        )
    import torch

    on_host = torch.from_numpy(array.copy())
    return memory.tensor.new_empty(array.shape, dtype=torch.uint64).copy_(on_host)
