"""Times small calls of `shardrand.torch.ops`, beside Python custom ops that compute nothing.

Prints JSON: for each op, the microseconds of the empty one and of ours. An empty op takes the same
arguments, and returns results of the same shapes without writing them.
"""

import json
import timeit
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from shardrand.torch import ops

ROUNDS, CALLS = 60, 100


@torch.library.custom_op("empty::factory", mutates_args=())
def factory(shape: Sequence[int], seed: Tensor, offset: Tensor, gpu: str) -> tuple[Tensor, Tensor]:
    return torch.empty(shape), torch.empty_like(offset)


@torch.library.custom_op("empty::dropout", mutates_args=())
def dropout(x: Tensor, p: float, seed: Tensor, offset: Tensor, gpu: str) -> tuple[Tensor, Tensor]:
    return torch.empty_like(x), torch.empty_like(offset)


@torch.library.custom_op("empty::multinomial", mutates_args=())
def multinomial(x: Tensor, n: int, seed: Tensor, offset: Tensor, gpu: str) -> tuple[Tensor, Tensor]:
    return torch.empty(n, dtype=torch.int64), torch.empty_like(offset)


def microseconds(op: Callable[..., object], *arguments: Any) -> float:
    names = {"op": op, "arguments": (*arguments, torch.tensor([42]), torch.tensor([0]))}
    return timeit.timeit('op(*arguments, gpu="a100")', number=CALLS, globals=names) / CALLS * 1e6


def compared(empty: Sequence[Any], ours: Sequence[Any]) -> list[float]:
    """The two take turns, so that a busy machine slows both."""
    rounds = [(microseconds(*empty), microseconds(*ours)) for _ in range(ROUNDS)]
    return [min(times) for times in zip(*rounds, strict=True)]


def main() -> None:
    torch.set_num_threads(1)
    shape, x, leaf = (64,), torch.full((64,), 0.5), torch.full((64,), 0.5, requires_grad=True)
    times = {
        "`rand`": compared((factory, shape), (ops.rand, shape)),
        "`randn`": compared((factory, shape), (ops.randn, shape)),
        "`randint`": compared((factory, shape), (ops.randint, 0, 10, shape)),
        "`dropout`": compared((dropout, x, 0.1), (ops.dropout, x, 0.1)),
        "`dropout`, with a gradient": compared((dropout, leaf, 0.1), (ops.dropout, leaf, 0.1)),
        "`multinomial`": compared((multinomial, x, 1), (ops.multinomial, x, 1)),
    }
    print(json.dumps(times, indent=2))


if __name__ == "__main__":
    main()
