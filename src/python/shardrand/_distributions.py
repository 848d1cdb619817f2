"""PyTorch's distributions, with its parameter names. Ranges are checked when drawn."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ._arguments import integer
from ._distribution_base import DEFAULT, Distribution


@dataclass(frozen=True)
class Uniform(Distribution):
    """`rand` and `uniform_`: [low, high)."""

    low: float = DEFAULT
    high: float = DEFAULT


@dataclass(frozen=True)
class Normal(Distribution):
    """`randn` and `normal_`."""

    mean: float = DEFAULT
    std: float = DEFAULT


@dataclass(frozen=True)
class LogNormal(Distribution):
    """`log_normal_`. The parameters are those of the logarithm."""

    mean: float = DEFAULT
    std: float = DEFAULT


@dataclass(frozen=True)
class Exponential(Distribution):
    """`exponential_`."""

    lambd: float = DEFAULT


@dataclass(frozen=True)
class Cauchy(Distribution):
    """`cauchy_`."""

    median: float = DEFAULT
    sigma: float = DEFAULT


@dataclass(frozen=True)
class Geometric(Distribution):
    """`geometric_`: trials up to and including the first success."""

    p: float


@dataclass(frozen=True)
class Bernoulli(Distribution):
    """`bernoulli_` with one probability."""

    p: float = DEFAULT


@dataclass(frozen=True)
class TensorBernoulli(Distribution):
    """`torch.bernoulli(p)`. Its draw's `fill` takes the probabilities."""


@dataclass(frozen=True)
class Poisson(Distribution):
    """`torch.poisson`. Its draw's `fill` takes the rates."""


@dataclass(frozen=True)
class StandardGamma(Distribution):
    """`torch._standard_gamma`. Its draw's `fill` takes the concentrations."""


@dataclass(frozen=True)
class Binomial(Distribution):
    """`torch.binomial`. Its draw's `fill` takes the counts and the probabilities."""


@dataclass(frozen=True)
class RReluNoise(Distribution):
    """What `rrelu` multiplies by in training. Its draw's `fill` takes the input."""

    lower: float = DEFAULT
    upper: float = DEFAULT


@dataclass(frozen=True)
class RandInt(Distribution):
    """`randint` and `random_(low, high)`. With None for `high`, as far as the dtype counts."""

    low: int
    high: int | None


@dataclass(frozen=True)
class Random(Distribution):
    """Bare `random_()`: from 0, as far as the dtype counts."""


@dataclass(frozen=True)
class Bits(Distribution):
    """Every bit of an integer dtype. Only a key draws it."""


@dataclass(frozen=True)
class DropoutMask(Distribution):
    """The bool mask of `native_dropout`, true where an element is kept.

    Draw it with the dtype, shape and strides of dropout's input. The alignment of the input's
    address, in bytes, limits the kernel's vector width and so changes the mask.
    """

    p: float = DEFAULT
    input_address: int = DEFAULT

    def __post_init__(self) -> None:
        super().__post_init__()
        integer("input_address", self.input_address, low=0)


@dataclass(frozen=True)
class AttentionMask(Distribution):
    """The bool dropout mask of a fused attention kernel, true where a weight is kept.

    `kernel` is "flash" or "efficient". Draw it with the shape (batch, query heads, queries, keys).
    """

    p: float
    kernel: str


# Type checkers cannot read a computed list. Without one, they export the classes defined here.
if not TYPE_CHECKING:
    __all__ = [distribution.__name__ for distribution in Distribution.__subclasses__()]
