"""`multinomial`, and `bernoulli` with a tensor of probabilities."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import torch
from torch.distributed.tensor import DTensor, Replicate

from ... import _core, _memory, _multinomial
from ..._distribution_base import Distribution
from ..._distributions import Exponential, TensorBernoulli
from ..._generator import Generator
from .filler import Filler
from .tensors import local, row_major_like


class BadWeights(RuntimeError, ValueError):
    """PyTorch raises the first for them, and the rest of this package the second."""


@contextmanager
def _as_one_op(filler: Filler, tensor: torch.Tensor) -> Iterator[_core.Generator]:
    """Keeps other threads off the generator, and gives the state that it starts from."""
    filler.check(tensor)
    with filler.generator._lock:
        yield filler.generator._native


def traced(name: str, kernel: Callable[..., torch.Tensor]) -> Callable[..., torch.Tensor]:
    """Gives the kernel one line in a trace, for its result, whatever steps it takes."""

    def run(filler: Filler, first: torch.Tensor, *others: Any, **options: Any) -> torch.Tensor:
        with _as_one_op(filler, first) as start:
            untraced = replace(filler, tracer=None, checks=[])
            result = kernel(untraced, first, *others, **options)
            filler.trace_result(name, start, result, result)
        return result

    return run


def draw_from(
    filler: Filler, op: Distribution, out: torch.Tensor, *inputs: torch.Tensor
) -> torch.Tensor:
    """Runs an op that reads tensors. A rank reads only its own part of a DTensor."""
    if len({getattr(tensor, "placements", None) for tensor in (out, *inputs)}) > 1:
        raise NotImplementedError(f"{op} needs the same placements for all of its tensors")
    filler.fill_like(out, out, op, inputs=inputs)
    return out


def multinomial(
    filler: Filler,
    weights: torch.Tensor,
    num_samples: int,
    replacement: bool = False,
    *,
    out: torch.Tensor | None = None,
) -> torch.Tensor:
    replacement = replacement and num_samples > 1  # one sample is drawn alike either way
    if replacement and (isinstance(weights, DTensor) or weights.is_meta):
        raise filler.refusal("aten::multinomial with replacement of a DTensor or a meta tensor")
    if out is not None and out.dtype != torch.int64:
        raise RuntimeError(f"multinomial expects Long tensor out, got: {out.dtype}")
    if isinstance(weights, DTensor):
        weights = _with_whole_rows(filler, weights)
    with _as_one_op(filler, weights) as start:
        if isinstance(weights, DTensor) or weights.is_meta:
            samples = _sample_from_noise(filler, weights, num_samples)
        else:
            samples = _sample(filler.generator, weights, num_samples, replacement)
        options = {"replacement": True} if replacement else {}
        filler.trace_result(
            "multinomial", start, weights, samples, num_samples=num_samples, **options
        )
    return samples if out is None else out.resize_(samples.shape).copy_(samples)


@contextmanager
def _in_pytorchs_terms() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise BadWeights(*error.args) from None


def _sample(
    generator: Generator, weights: torch.Tensor, num_samples: int, replacement: bool
) -> torch.Tensor:
    _memory.require_storage(weights)
    with _in_pytorchs_terms():
        samples = generator.multinomial(
            weights.cpu(),
            num_samples,
            replacement,
            deterministic=torch.are_deterministic_algorithms_enabled(),
            threads=torch.get_num_threads(),
        )
    return torch.from_numpy(samples).to(weights.device)


def _sample_from_noise(filler: Filler, weights: torch.Tensor, num_samples: int) -> torch.Tensor:
    """The noise is a Draw, so it is seeded and skipped as any other is."""
    samples = torch.empty_like(
        weights[..., :num_samples], dtype=torch.int64, memory_format=torch.contiguous_format
    )

    def sample_rows(noise: _core.Draw, _: torch.Tensor) -> None:
        rows = local(weights).cpu()
        with _in_pytorchs_terms():
            race = _multinomial.prepare(rows, num_samples)
            _core.multinomial_of_noise(noise, race.weights, race.out, torch.get_num_threads())
        local(samples).copy_(torch.from_numpy(race.samples))

    like = torch.empty_like(weights)
    Filler(filler.generator, filler.seeding).fill_like(like, like, Exponential(), sample_rows)
    return samples


def _with_whole_rows(filler: Filler, weights: DTensor) -> DTensor:
    filler.shard_of(weights)  # refuses a layout before any communication
    placements = [
        Replicate() if getattr(placement, "dim", None) == weights.ndim - 1 else placement
        for placement in weights.placements
    ]
    return weights.redistribute(placements=placements)


def bernoulli(filler: Filler, p: torch.Tensor, *, out: torch.Tensor | None = None) -> torch.Tensor:
    if out is not None:
        return bernoulli_(filler, out.resize_(p.shape), p)
    out = row_major_like(p)
    if not isinstance(p, DTensor):
        return bernoulli_(filler, out, p)
    return draw_from(filler, TensorBernoulli(), out, p)


def bernoulli_(filler: Filler, out: torch.Tensor, p: torch.Tensor) -> torch.Tensor:
    if isinstance(out, DTensor) or isinstance(p, DTensor):
        raise NotImplementedError(
            "aten::bernoulli_.Tensor takes no DTensor; use torch.bernoulli(p)"
        )
    _flip(filler.generator, out, p)
    return out


def _flip(generator: Generator, out: torch.Tensor, p: torch.Tensor) -> None:
    if out.is_meta:
        # The offset moves alike for every size but 0.
        out = p = torch.zeros(min(out.numel(), 1), device="cpu")
    if p.device != out.device:
        p = p.to(out.device)
    out = out.detach() if out.requires_grad else out
    generator.bernoulli(p, out=out, threads=torch.get_num_threads())
