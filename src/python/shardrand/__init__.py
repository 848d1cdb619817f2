"""PyTorch's GPU random streams, shard by shard, on any machine."""

import importlib as _importlib
import typing as _typing

from . import _core
from ._distributions import (
    Bernoulli,
    Cauchy,
    DropoutMask,
    Exponential,
    Geometric,
    LogNormal,
    Normal,
    RandInt,
    Random,
    Uniform,
)
from ._draw import Draw
from ._generator import Generator
from ._profile import gpus
from ._shard import Overlap, Shard, overlaps

__version__ = _core.version
__all__ = [
    "Bernoulli",
    "Cauchy",
    "Draw",
    "DropoutMask",
    "Exponential",
    "Generator",
    "Geometric",
    "LogNormal",
    "Normal",
    "Overlap",
    "RandInt",
    "Random",
    "Shard",
    "Uniform",
    "gpus",
    "overlaps",
]

# Pickles name these as `shardrand.NAME`, which leaves the private modules free to change.
for _name in __all__:
    globals()[_name].__module__ = __name__

if _typing.TYPE_CHECKING:
    from . import keys as keys
    from . import torch as torch
else:
    # On first use: PyTorch is optional, and the command starts faster without NumPy.
    def __getattr__(name):
        if name in ("keys", "torch"):
            return _importlib.import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
