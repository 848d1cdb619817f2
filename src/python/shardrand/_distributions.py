"""PyTorch's samplers, with its parameter names and defaults. Ranges are checked when drawn."""

from dataclasses import dataclass, fields

from . import _core
from ._arguments import integer, real


@dataclass(frozen=True)
class Distribution:
    def __post_init__(self) -> None:
        # Plain numbers only, so that a pickle depends on no other package.
        for field in fields(self):
            value = getattr(self, field.name)
            if value is not None or field.type != int | None:
                convert = real if field.type is float else integer
                object.__setattr__(self, field.name, convert(field.name, value))


def native(distribution: Distribution) -> object:
    """The C++ struct of the same name and fields."""
    if type(distribution).__base__ is not Distribution:
        raise TypeError(f"distribution: expected one like shardrand.Normal(), got {distribution!r}")
    parameters = (getattr(distribution, field.name) for field in fields(distribution))
    return getattr(_core, type(distribution).__name__)(*parameters)


@dataclass(frozen=True)
class Uniform(Distribution):
    """`rand` and `uniform_`: [low, high)."""

    low: float = 0.0
    high: float = 1.0


@dataclass(frozen=True)
class Normal(Distribution):
    """`randn` and `normal_`."""

    mean: float = 0.0
    std: float = 1.0


@dataclass(frozen=True)
class LogNormal(Distribution):
    """`log_normal_`. The parameters are those of the logarithm."""

    mean: float = 1.0
    std: float = 2.0


@dataclass(frozen=True)
class Exponential(Distribution):
    """`exponential_`."""

    lambd: float = 1.0


@dataclass(frozen=True)
class Cauchy(Distribution):
    """`cauchy_`."""

    median: float = 0.0
    sigma: float = 1.0


@dataclass(frozen=True)
class Geometric(Distribution):
    """`geometric_`: trials up to and including the first success."""

    p: float


@dataclass(frozen=True)
class Bernoulli(Distribution):
    """`bernoulli_` with one probability."""

    p: float = 0.5


@dataclass(frozen=True)
class RandInt(Distribution):
    """`randint` and `random_(low, high)`. With None for `high`, as far as the dtype counts."""

    low: int
    high: int | None


@dataclass(frozen=True)
class Random(Distribution):
    """Bare `random_()`: from 0, as far as the dtype counts."""


@dataclass(frozen=True)
class DropoutMask(Distribution):
    """The bool mask of `native_dropout`, true where an element is kept.

    Draw it with the dtype, shape and strides of dropout's input. The alignment of the input's
    address, in bytes, limits the kernel's vector width and so changes the mask.
    """

    p: float = 0.5
    input_address: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        integer("input_address", self.input_address, low=0)
