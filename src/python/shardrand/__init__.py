"""PyTorch's GPU random streams, shard by shard, on any machine."""

import importlib as _importlib
import typing as _typing

from . import _core, _distributions
from ._distributions import *  # noqa: F403
from ._draw import Draw as Draw
from ._draw import fill as fill
from ._generator import Generator as Generator
from ._generator import multinomial as multinomial
from ._host import HostGenerator as HostGenerator
from ._identify import Match as Match
from ._identify import identify as identify
from ._profile import gpus as gpus
from ._shard import Overlap as Overlap
from ._shard import Shard as Shard
from ._shard import overlaps as overlaps

__version__ = _core.version

if _typing.TYPE_CHECKING:
    from . import keys, torch, triton  # noqa: F401 (attributes, but not for `import *`)
else:
    __all__ = ["Draw", "Generator", "HostGenerator", "Match", "Overlap", "Shard"]
    __all__ += ["fill", "gpus", "identify", "multinomial", "overlaps"]
    __all__ += _distributions.__all__

    # Pickles name these as `shardrand.NAME`, which leaves the private modules free to change.
    for _name in __all__:
        globals()[_name].__module__ = __name__

    # On first use: PyTorch is optional, and the command starts faster without NumPy.
    def __getattr__(name: str) -> object:
        if name in ("keys", "torch", "triton"):
            return _importlib.import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
