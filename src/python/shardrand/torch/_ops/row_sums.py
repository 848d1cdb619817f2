"""`sum(-1, keepdim=True)` of a new row-major tensor, in the order of PyTorch's CUDA kernel."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import pad

_THREAD_BLOCK = 512
_WARP = 32
_SHORTEST_VECTOR_ROW = 128


def row_sums(like: Tensor) -> Callable[[Tensor], Tensor]:
    """Returns the function that adds up the rows of a tensor with this shape, dtype and device."""
    if not like.is_cpu or like.numel() == 0 or like.ndim == 0:
        return partial(torch.sum, dim=-1, keepdim=True)
    width = like.shape[-1]
    vector = 1 if width < _SHORTEST_VECTOR_ROW else 8 if like.element_size() == 2 else 4
    across, down = _threads_of_a_row(like.numel() // width, width, vector)

    def add_up(tensor: Tensor) -> Tensor:
        rows = tensor.reshape(-1, width).to(torch.promote_types(tensor.dtype, torch.float32))
        of_threads = rows.new_empty(len(rows), down * across)
        # Rows that lie `vector` apart are aligned alike.
        for first in range(min(vector, len(rows))):
            skew = first * width % vector
            of_threads[first::vector] = _of_threads(
                rows[first::vector], down * across, vector, skew
            )
        sums = _by_halves(_by_halves(of_threads.view(-1, down, across)))
        return sums.to(tensor.dtype).view(*tensor.shape[:-1], 1)

    return add_up


def _threads_of_a_row(rows: int, width: int, vector: int) -> tuple[int, int]:
    """Returns how many threads share a row, across and down their thread block."""
    across = min(_THREAD_BLOCK, _power_of_two_up_to(width // vector))
    down = min(_power_of_two_up_to(rows), _THREAD_BLOCK // min(across, _WARP))
    across = min(across, _THREAD_BLOCK // down)
    if -(-width // across) < min(16 * down, 256):
        return across, 1
    if down > 1 and -(-width // (across * down)) >= 256:
        raise NotImplementedError(
            f"shardrand does not know in which order a GPU adds up {rows} rows of {width}"
        )
    return across, down


def _power_of_two_up_to(limit: int) -> int:
    return 1 << limit.bit_length() - 1


def _of_threads(rows: Tensor, threads: int, vector: int, skew: int) -> Tensor:
    """Each thread keeps several sums, and adds those in turn. `skew` is the rows' misalignment."""
    if vector == 1:
        return _in_turn(_in_turn(_turns(rows, 4, threads)))
    # The elements before the first whole vector, and after the last, go to each thread's first sum.
    head = -skew % vector
    end = head + (rows.shape[1] - head) // vector * vector
    sums = rows.new_zeros(len(rows), threads, vector)
    sums[:, skew : skew + head, 0] = rows[:, :head]
    for turn in _turns(rows[:, head:end], threads, vector).unbind(1):
        sums += turn
    sums[:, : rows.shape[1] - end, 0] += rows[:, end:]
    return _in_turn(sums.mT)


def _turns(rows: Tensor, outer: int, inner: int) -> Tensor:
    return pad(rows, (0, -rows.shape[1] % (outer * inner))).reshape(len(rows), -1, outer, inner)


def _in_turn(terms: Tensor) -> Tensor:
    first, *others = terms.unbind(1)
    return sum(others, first)


def _by_halves(lanes: Tensor) -> Tensor:
    while (half := lanes.shape[-1] // 2) > 0:
        lanes = lanes[..., :half] + lanes[..., half:]
    return lanes.squeeze(-1)
