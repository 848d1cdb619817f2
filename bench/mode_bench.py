"""Times small ops in `shardrand.torch`, whose cost is that of getting through Python.

Prints JSON: for each op, its microseconds in plain PyTorch and with our numbers.
"""

import json
import timeit
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch.nn import functional

import shardrand
from shardrand.torch import Generator, mode, replay

ROUNDS, REPEATS, CALLS = 20, 5, 100
GPU, RELEASE = "h100-sxm", "installed"

Op = Callable[[torch.Tensor], object]
Context = Callable[[], AbstractContextManager[object]]

ADD, GENERATOR = "`add`, which draws nothing", "`randn(generator=)`, with no mode"
OPS: dict[str, Op] = {
    "`rand`": lambda x: torch.rand(64),
    "`randn`": lambda x: torch.randn(64),
    "`randint`": lambda x: torch.randint(10, (64,)),
    "`randperm`": lambda x: torch.randperm(64),
    "`normal_`": lambda x: x.normal_(0, 0.02),
    "`dropout`": lambda x: functional.dropout(x, 0.1),
    "`bernoulli` of a tensor": lambda x: torch.bernoulli(x),
    "`multinomial`": lambda x: torch.multinomial(x, 1),
    ADD: lambda x: x + x,
}


def microseconds(context: Context, op: Op, device: str = "cpu") -> float:
    with context():
        names = {"op": op, "x": torch.full((64,), 0.5, device=device)}
        return (
            min(timeit.repeat("op(x)", number=CALLS, repeat=REPEATS, globals=names)) / CALLS * 1e6
        )


def compared(plain: Op, context: Context, ours: Op, device: str = "cpu") -> list[float]:
    """The two take turns, so that a busy machine slows both."""
    rounds = [
        (microseconds(nullcontext, plain), microseconds(context, ours, device))
        for _ in range(ROUNDS)
    ]
    return [min(times) for times in zip(*rounds, strict=True)]


def main() -> None:
    torch.set_num_threads(1)
    gen = shardrand.Generator(42, gpu=GPU, torch=RELEASE)
    own: Any = Generator(42, gpu=GPU, torch=RELEASE)
    times = {name: compared(op, lambda: mode(gen), op) for name, op in OPS.items()}
    times[GENERATOR] = compared(
        OPS["`randn`"], nullcontext, lambda x: torch.randn(64, generator=own)
    )
    for name in "`normal_`", "`dropout`", ADD:
        op = OPS[name]
        times[f"Replayed {name}"] = compared(op, lambda: replay(GPU, RELEASE), op, "cuda")
    print(json.dumps(times, indent=2))


if __name__ == "__main__":
    main()
