"""What `verify` draws, from PyTorch and from shardrand."""

import importlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import astuple, dataclass, fields
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from ... import _distributions as sr
from ..._distribution_base import Distribution
from ..._generator import Generator
from ..._shard import Shard

FLOATS = (torch.float32, torch.float64, torch.float16, torch.bfloat16)
COMPLEX = (torch.complex64, torch.complex128)
NUMBERS = (*FLOATS, torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64)
INTEGERS = (torch.uint8, torch.int16, torch.int32, torch.int64)

SEED = 0x1234_5678_9ABC_DEF1
OFFSET = 2**34 - 8  # two blocks before the counter's first word carries


@dataclass(frozen=True)
class Sampler:
    command: str
    distribution: Distribution | None  # None for an op that is not a Draw
    # PyTorch's op, which takes an empty tensor and then the distribution's parameters.
    op: Callable[..., Tensor]
    dtypes: tuple[torch.dtype, ...]
    # Where that vendor's GPU calls a function that has no exact model, our CPU is only close.
    close_on_nvidia: tuple[torch.dtype, ...] = ()
    close_on_amd: tuple[torch.dtype, ...] = ()
    keyed: bool = False
    cpu_only: bool = False
    # For an op that is not a Draw: writes our values to a tensor like PyTorch's result.
    ours: Callable[[Generator, Tensor], object] | None = None
    tensor_op: Distribution | None = None  # the one that `ours` draws

    def run_op(self, out: Tensor) -> Tensor:
        return self.op(out, *(astuple(self.distribution) if self.distribution else ()))

    def options(self) -> Iterator[str]:
        for field in fields(self.distribution) if self.distribution else ():
            if (value := getattr(self.distribution, field.name)) != field.default:
                yield f"--{field.name}={value}"


def _dropout_mask(input: Tensor, p: float, _address: int) -> Tensor:
    return torch.native_dropout(input.fill_(1), p, True)[1]


def _randperm(out: Tensor) -> Tensor:
    return torch.randperm(len(out), dtype=out.dtype, device=out.device)


def _ramp(like: Tensor) -> Tensor:
    """Probabilities that are exact on any device."""
    return torch.arange(len(like), device=like.device) % 257 / 256


def _weights(device: torch.device) -> Tensor:
    return _ramp(torch.empty(1000, device=device)).repeat(50, 1)


def _reading(op: Distribution, theirs: Callable[..., Tensor], *scales: float) -> Sampler:
    """An op whose inputs are multiples of a ramp."""

    def inputs(like: Tensor) -> list[Tensor]:
        return [(_ramp(like) * scale).to(like.dtype) for scale in scales]

    def ours(generator: Generator, out: Tensor) -> None:
        generator.draw(op, out.shape, dtype=out.dtype).fill(out, *inputs(out))

    return Sampler("", None, lambda out: theirs(*inputs(out)), FLOATS, ours=ours, tensor_op=op)


def _rrelu_noise(input: Tensor) -> Tensor:
    noise = torch.empty_like(input)
    torch.ops.aten.rrelu_with_noise(input, noise, training=True)
    return noise


def _attention_mask(scores: Tensor, p: float, kernel: str) -> Tensor:
    """Even weights over an identity matrix leave the mask in the output."""
    batch, heads, _, keys = scores.shape
    identity = torch.eye(keys, device=scores.device).to(scores.dtype).repeat(batch, heads, 1, 1)
    inputs = scores.zero_(), identity * 0, identity
    with sdpa_kernel(getattr(SDPBackend, f"{kernel.upper()}_ATTENTION")):
        return functional.scaled_dot_product_attention(*inputs, dropout_p=p) != 0


def _keyed(op: str, *names: str) -> Callable[..., Any]:
    def run(out: Tensor, *parameters: float) -> Any:
        random = importlib.import_module("torch.func._random")
        key = random.key(SEED, device=out.device)
        return getattr(random, op)(key, out, **dict(zip(names, parameters, strict=True)))

    return run


_keyed_uniform = _keyed("uniform_", "low", "high")
_keyed_normal = _keyed("normal_", "mean", "std")

SAMPLERS = {
    "rand": Sampler(
        "rand", sr.Uniform(-2.5, 7.3), Tensor.uniform_, FLOATS + COMPLEX, (), (torch.float16,)
    ),
    "randn": Sampler(
        "randn", sr.Normal(0.25, 0.7), Tensor.normal_, FLOATS + COMPLEX, (), FLOATS + COMPLEX
    ),
    "randint": Sampler("randint", sr.RandInt(3, 100), Tensor.random_, NUMBERS),
    "randint-wide": Sampler("randint", sr.RandInt(-9, 2**50), Tensor.random_, (torch.int64,)),
    "random": Sampler("random", sr.Random(), Tensor.random_, NUMBERS),
    "bernoulli": Sampler("bernoulli", sr.Bernoulli(0.3), Tensor.bernoulli_, (*NUMBERS, torch.bool)),
    "geometric": Sampler(
        "geometric", sr.Geometric(0.3), Tensor.geometric_, NUMBERS, (torch.float64,), NUMBERS
    ),
    "exponential": Sampler(
        "exponential", sr.Exponential(0.7), Tensor.exponential_, FLOATS, (), FLOATS
    ),
    "log-normal": Sampler(
        "log-normal", sr.LogNormal(0.1, 0.7), Tensor.log_normal_, FLOATS, (), FLOATS
    ),
    "cauchy": Sampler("cauchy", sr.Cauchy(0.5, 1.5), Tensor.cauchy_, FLOATS, (), FLOATS),
    "dropout-mask": Sampler("dropout-mask", sr.DropoutMask(0.3), _dropout_mask, FLOATS),
    "flash": Sampler(
        "attention-mask", sr.AttentionMask(0.3, "flash"), _attention_mask, (torch.float16,)
    ),
    "efficient": Sampler(
        "attention-mask", sr.AttentionMask(0.3, "efficient"), _attention_mask, (torch.float32,)
    ),
    "randperm": Sampler(
        "randperm",
        None,
        _randperm,
        (torch.int64,),
        ours=lambda generator, out: out.copy_(torch.from_numpy(generator.randperm(len(out)))),
        cpu_only=True,
    ),
    "bernoulli-of-tensor": Sampler(
        "",
        None,
        lambda out: out.bernoulli_(_ramp(out)),
        (*FLOATS, torch.bool),
        ours=lambda generator, out: generator.bernoulli(_ramp(out), out=out),
        tensor_op=sr.TensorBernoulli(),
    ),
    "multinomial": Sampler(
        "",
        None,
        lambda out: _weights(out.device).multinomial(5),
        (torch.int64,),
        ours=lambda generator, out: generator.multinomial(_weights(out.device), 5, out=out),
    ),
    "replacement": Sampler(
        "",
        None,
        lambda out: _weights(out.device).multinomial(500, True),
        (torch.int64,),
        ours=lambda generator, out: generator.multinomial(_weights(out.device), 500, True, out=out),
        cpu_only=True,
    ),
    "poisson": _reading(sr.Poisson(), torch.poisson, 8192),
    "gamma": _reading(sr.StandardGamma(), torch._standard_gamma, 4),
    "binomial": _reading(sr.Binomial(), torch.binomial, 256, 1),
    "rrelu": _reading(sr.RReluNoise(), _rrelu_noise, -1),
    "key-rand": Sampler("rand", sr.Uniform(), _keyed_uniform, FLOATS, keyed=True),
    "key-rand-fused": Sampler("rand", sr.Uniform(-0.3, 0.77), _keyed_uniform, FLOATS, keyed=True),
    "key-randn": Sampler("randn", sr.Normal(), _keyed_normal, FLOATS, keyed=True),
    "key-randint": Sampler(
        "randint", sr.RandInt(3, 100), _keyed("randint_", "low", "high"), INTEGERS, keyed=True
    ),
    "bits": Sampler("bits", sr.Bits(), _keyed("bits_"), INTEGERS, keyed=True),
}


@dataclass(frozen=True)
class Case:
    sampler: Sampler
    dtype: torch.dtype
    shape: tuple[int, ...]
    strides: tuple[int, ...] | None = None
    # The part that is compared: a rank's, or every so many rows.
    shard: Shard | None = None
    step: int = 1


def _of_sampler(sampler: Sampler, wave: int) -> Iterator[Case]:
    for dtype in sampler.dtypes:
        if isinstance(sampler.distribution, sr.AttentionMask):
            yield from (Case(sampler, dtype, shape) for shape in [(1, 1, 5, 8), (2, 3, 203, 72)])
            continue
        # Between them, each width at which dropout reads, and every place of several sweeps.
        for size in 1000, wave + 1, 5 * wave + 2, 5 * wave + 4, 9 * wave + 8:
            yield Case(sampler, dtype, (size,))
        if sampler.distribution and not sampler.keyed:
            yield Case(sampler, dtype, (wave // 200, 1000), (1, wave // 200))


def _of_shards(wave: int) -> Iterator[Case]:
    shape = (wave // 1024 * 16, 1024)
    for placements in ("S0", "S1"), ("R", "S1"), ("SS0:2", "S0"):
        shard = Shard(shape, (2, 4), placements, 6)
        for name in "randn", "dropout-mask":
            yield Case(SAMPLERS[name], torch.bfloat16, shape, shard=shard)


def _giant(name: str, dtype: torch.dtype, size: int) -> Callable[[int], list[Case]]:
    return lambda _wave: [Case(SAMPLERS[name], dtype, (size,), step=4099)]


_WITH_GAPS = Case(SAMPLERS["rand"], torch.float32, (601, 1000), (1_000_003, 2))

# Each takes the GPU's wave. PyTorch splits a giant tensor among several launches.
CHECKS: dict[str, Callable[[int], Iterable[Case]]] = {
    **{f"samplers/{name}": partial(_of_sampler, sampler) for name, sampler in SAMPLERS.items()},
    "shards": _of_shards,
    "giants/float32": _giant("rand", torch.float32, 2**30 + 1),
    "giants/float64": _giant("rand", torch.float64, 2**28 + 3),
    "giants/bfloat16": _giant("randn", torch.bfloat16, 2**30 + 9),
    "giants/int8": _giant("randint", torch.int8, 2**31 + 5),
    "giants/gaps": lambda _wave: [_WITH_GAPS],
}
