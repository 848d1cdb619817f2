"""What the three forms of `multinomial` share."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from . import _core, _memory
from ._arguments import integer

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class Prepared(NamedTuple):
    weights: _core.Input
    out: _core.Target
    samples: NDArray[np.int64]  # the memory of `out`


def prepare(weights: object, num_samples: int) -> Prepared:
    borrowed = _memory.borrow_input("weights", weights)
    if not borrowed.on_host:
        raise ValueError("weights: expected CPU memory, got a GPU's")
    count = max(integer("num_samples", num_samples), 0)  # the library refuses 0 in PyTorch's words
    samples = _memory.new_array((*borrowed.shape[:-1], count), _core.parse_dtype("int64"))
    return Prepared(borrowed, _memory.borrow(samples).target, samples)
