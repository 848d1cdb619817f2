"""What the three forms of `multinomial` share."""

from __future__ import annotations

from typing import Any, NamedTuple

from . import _core, _memory
from ._arguments import integer


class Prepared(NamedTuple):
    weights: _core.Input
    memory: _memory.Memory
    samples: Any  # the array or tensor that owns that memory

    @property
    def out(self) -> _core.Target:
        return self.memory.target

    def arguments(self, threads: int) -> tuple[_core.Input, _core.Target, int, int]:
        """What follows the source of words in a call to the extension."""
        return self.weights, self.out, _memory.thread_limit(threads), self.memory.stream

    def written(self) -> Any:
        self.memory.mark_written()
        return self.samples


def prepare(
    weights: object, num_samples: int, out: object = None, stream: int | None = None
) -> Prepared:
    borrowed = _memory.borrow_input("weights", weights, stream)
    count = max(integer("num_samples", num_samples), 0)  # the library refuses 0 in PyTorch's words
    shape = (*borrowed.shape[:-1], count)
    if out is None and borrowed.on_host:
        out = _memory.new_array(shape, _core.parse_dtype("int64"))
    elif out is None:
        if stream is not None or not _memory.is_tensor(weights):
            raise ValueError(
                "out: expected an int64 array on the GPU of the weights, got None; only a PyTorch "
                "tensor on its current stream needs none"
            )
        import torch

        out = weights.new_empty(shape, dtype=torch.int64)
    memory = _memory.borrow(out, stream)
    if memory.target.shape != shape:
        raise ValueError(f"out: expected the shape {shape}, got {memory.target.shape}")
    return Prepared(borrowed, memory, out)
