"""Makes PyTorch's own random ops give a GPU's values, and records those of a real run."""

from . import (
    _releases,  # noqa: F401 (it refuses an old PyTorch before other imports fail on it)
    ops,
)
from ._contexts import mode, on_gpu, pause, record, replay
from ._generator import Generator

__all__ = ["Generator", "mode", "on_gpu", "ops", "pause", "record", "replay"]

# Pickles name it as `shardrand.torch.Generator`.
Generator.__module__ = __name__
