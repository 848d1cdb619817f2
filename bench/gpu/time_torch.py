"""Times PyTorch's GPU samplers as cases.hpp times ours, and prints Google Benchmark's JSON."""

import json
import sys
from collections.abc import Callable, Iterator
from typing import Any

import torch

ITERATIONS = 20
Fill = Callable[[torch.Tensor], object]
Event: Any = torch.cuda.Event  # which has no annotations


def cases() -> Iterator[tuple[str, str, int, Fill]]:
    for dtype in ("float32", "bfloat16", "float16", "float64"):
        for power in range(10, 31, 2):
            yield "rand", dtype, 1 << power, torch.Tensor.uniform_
            yield "randn", dtype, 1 << power, torch.Tensor.normal_
    size = 1 << 26
    yield "randint", "int64", size, lambda out: out.random_(0, 1000)
    yield "random", "int64", size, torch.Tensor.random_
    yield "bernoulli", "float32", size, lambda out: out.bernoulli_(0.3)
    yield "exponential", "float32", size, torch.Tensor.exponential_
    yield "geometric", "float32", size, lambda out: out.geometric_(0.3)
    yield "log-normal", "float32", size, torch.Tensor.log_normal_
    yield "cauchy", "float32", size, torch.Tensor.cauchy_


def seconds_per_fill(fill: Fill, out: torch.Tensor) -> float:
    burst = min(max((1 << 30) // out.numel(), 1), 100)
    start, stop = Event(enable_timing=True), Event(enable_timing=True)
    start.record()
    for _ in range(burst):
        fill(out)
    stop.record()
    stop.synchronize()
    return float(start.elapsed_time(stop)) / 1e3 / burst


def measure() -> Iterator[dict[str, Any]]:
    backend = "hip" if torch.version.hip else "cuda"
    for sampler, dtype, size, fill in cases():
        name = f"{backend}-torch/{sampler}/{dtype}/{size}"
        try:
            out = torch.empty(size, dtype=getattr(torch, dtype), device="cuda")
        except torch.cuda.OutOfMemoryError:
            print(f"skipping {name}: out of memory", file=sys.stderr)
            continue
        seconds_per_fill(fill, out)  # loads the kernel
        seconds = sum(seconds_per_fill(fill, out) for _ in range(ITERATIONS)) / ITERATIONS
        yield {
            "name": name,
            "items_per_second": size / seconds,
            "bytes_per_second": out.nbytes / seconds,
        }
        del out
        torch.cuda.empty_cache()


if __name__ == "__main__":
    context = {"torch": f"{torch.__version__} on {torch.cuda.get_device_name()}"}
    json.dump({"context": context, "benchmarks": list(measure())}, sys.stdout, indent=1)
