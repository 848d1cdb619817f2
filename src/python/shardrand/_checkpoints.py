"""A generator's state in a file."""

import os
import re

from . import _core
from ._arguments import integer


def read_state(path: str | os.PathLike[str], name: str | None, device: object) -> bytes:
    file = _file(path, name)
    is_named = device is not None and str(device) != "cuda"
    return _core.read_state(file, name, _index(device) if is_named else None)


def read_host_state(path: str | os.PathLike[str], name: str | None) -> bytes:
    return _core.read_host_state(_file(path, name), name)


def _file(path: str | os.PathLike[str], name: str | None) -> bytes:
    os.stat(path)  # so that a missing file raises what it does anywhere in Python
    if not isinstance(name, str | None):
        raise TypeError(f"name: expected an entry's name, got {name!r}")
    return os.fsencode(path)


def _index(device: object) -> int:
    """Of 1, "cuda:1" or `torch.device("cuda:1")`."""
    if hasattr(device, "__index__"):
        return integer("device", device, low=0)
    if named := re.fullmatch(r"(?:cuda:)?(\d{1,9})", str(device)):
        return int(named[1])
    raise ValueError(f"device: expected a GPU's number, like 1 or 'cuda:1', got {device!r}")
