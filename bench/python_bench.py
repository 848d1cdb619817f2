"""Times shardrand's fill of a CPU tensor from Python, and PyTorch's CPU samplers, on one thread."""

import argparse
import json
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

import shardrand

SMALL, LARGE = 2**16, 2**24
CALLS = 1000  # of a small draw, between two readings of the clock


class Case(NamedTuple):
    name: str
    elements: int
    run: Callable[[], object]


def case(name: str, tensor: torch.Tensor, op: Callable[[torch.Tensor], object]) -> Case:
    dtype = str(tensor.dtype).removeprefix("torch.")
    return Case(f"{name}/{dtype}/{len(tensor)}/1", len(tensor), partial(op, tensor))


def repeated(make: Callable[[int], object], size: int) -> Callable[[], None]:
    def run() -> None:
        for _ in range(CALLS):
            make(size)

    return run


def sampler_cases(generator: shardrand.Generator) -> Iterator[Case]:
    """Each op that reads tensors, beside PyTorch's. Both allocate their results."""

    def ours(op: Any, *inputs: torch.Tensor) -> object:
        draw = generator.draw(op, inputs[0].shape)
        return draw.fill(torch.empty_like(inputs[0]), *inputs, threads=1)

    def rrelu(input: torch.Tensor) -> object:
        return torch.rrelu(input, training=True)

    table: list[tuple[Any, ...]] = [
        *((f"poisson-{rate}", shardrand.Poisson(), torch.poisson, rate) for rate in (4, 30, 500)),
        *((f"gamma-{a}", shardrand.StandardGamma(), torch._standard_gamma, a) for a in (0.5, 3)),
        *((f"binomial-{n}", shardrand.Binomial(), torch.binomial, n, 0.3) for n in (10, 1000)),
        ("rrelu", shardrand.RReluNoise(), rrelu, -1),
    ]
    for name, op, theirs, *values in table:
        inputs = [torch.full((SMALL,), float(value)) for value in values]
        yield Case(f"python/{name}/float32/{SMALL}/1", SMALL, partial(ours, op, *inputs))
        yield Case(f"torch/{name}/float32/{SMALL}/1", SMALL, partial(theirs, *inputs))
    weights, name = torch.rand(SMALL), f"replacement/float32/{SMALL}/1"
    rows = weights.view(16, -1), 1024, True
    yield Case(f"python/{name}", SMALL, partial(generator.multinomial, *rows, threads=1))
    yield Case(f"torch/{name}", SMALL, partial(torch.multinomial, *rows))


def triton_cases() -> Iterator[Case]:
    """Triton's functions over an array, beside keyed `rand`. All of them allocate their results."""
    size, triton = 2**20, shardrand.triton
    offsets = np.arange(size, dtype=np.int32)
    keyed = shardrand.keys.draw(shardrand.keys.key(42), shardrand.Uniform(), size)
    runs: dict[str, Callable[[], object]] = {
        "key-rand": lambda: keyed.fill(np.empty(size, np.float32), threads=1),
        "triton-rand": partial(triton.rand, 42, offsets),
        "triton-rand4x": partial(triton.rand4x, 42, offsets[: size // 4]),
        "triton-randn": partial(triton.randn, 42, offsets),
        "triton-seeds": partial(triton.rand, offsets.astype(np.uint64), offsets),
    }
    for name, run in runs.items():
        yield Case(f"python/{name}/float32/{size}/1", size, run)


def all_cases() -> list[Case]:
    """Outputs are allocated and touched beforehand, but for dropout's and the `new` cases'."""
    generator = shardrand.Generator(42, gpu="h100-sxm")
    fill = partial(generator.fill, threads=1)
    host_fill = partial(shardrand.HostGenerator(42).fill, threads=1)
    small, floats = torch.ones(SMALL), torch.ones(LARGE)
    doubles, longs, chances = floats.double(), floats.long(), floats * 0.3
    return [
        case("python/rand", floats, partial(fill, shardrand.Uniform())),
        case("python/host-rand", floats, partial(host_fill, shardrand.Uniform())),
        case("torch/rand", floats, torch.Tensor.uniform_),
        case("python/randn", floats, partial(fill, shardrand.Normal())),
        case("python/host-randn", floats, partial(host_fill, shardrand.Normal())),
        case("torch/randn", floats, torch.Tensor.normal_),
        Case("python/new-rand/float32/16/1", 16 * CALLS, repeated(generator.rand, 16)),
        Case("torch/new-rand/float32/16/1", 16 * CALLS, repeated(torch.rand, 16)),
        case("torch/rand", small, torch.Tensor.uniform_),
        case("torch/randn", small, torch.Tensor.normal_),
        case("torch/randn", doubles, torch.Tensor.normal_),
        case("torch/exponential", doubles, torch.Tensor.exponential_),
        case("torch/randint", longs, lambda out: out.random_(0, 1000)),
        case("torch/random", longs, torch.Tensor.random_),
        case("torch/bernoulli", floats, torch.Tensor.bernoulli_),
        case("torch/exponential", floats, torch.Tensor.exponential_),
        case("torch/geometric", floats, lambda out: out.geometric_(0.3)),
        case("torch/log-normal", floats, torch.Tensor.log_normal_),
        case("torch/cauchy", floats, torch.Tensor.cauchy_),
        case("torch/dropout-mask", floats, lambda input: torch.native_dropout(input, 0.5, True)),
        case("torch/bernoulli-of-tensor", floats, lambda out: out.bernoulli_(chances)),
        case("torch/multinomial", chances, lambda weights: weights.view(128, -1).multinomial(1)),
        case("torch/randperm", longs[: 2**20], lambda out: torch.randperm(len(out), out=out)),
        *sampler_cases(generator),
        *triton_cases(),
    ]


def shortest_run(run: Callable[[], object], seconds: float) -> float:
    """Of as many runs as start within `seconds`."""
    times = [time.perf_counter()]
    while len(times) == 1 or times[-1] - times[0] < seconds:
        run()
        times.append(time.perf_counter())
    return min(end - start for start, end in pairwise(times))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the results here")
    parser.add_argument("--rounds", type=int, default=20, help="turns that each case gets")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error(f"--rounds: expected 1 or more, got {options.rounds}")

    torch.set_num_threads(1)
    cases = all_cases()
    # Taking turns spreads any slow spell of the machine over all the cases.
    rounds = [[shortest_run(one.run, 0.1) for one in cases] for _ in range(options.rounds)]
    rates = {
        one.name: one.elements / min(times) for one, *times in zip(cases, *rounds, strict=True)
    }

    for name, rate in rates.items():
        print(f"{name:42}{rate / 1e6:9.1f} M/s")
    if options.json:
        rows = [{"name": name, "items_per_second": rate} for name, rate in rates.items()]
        options.json.write_text(json.dumps({"benchmarks": rows}, indent=2) + "\n")


if __name__ == "__main__":
    main()
