"""Whose numbers to produce."""

from . import _core
from ._arguments import choice


class _Default(str):
    """A value that the program did not give itself."""


DEFAULT_TORCH: str = _Default("2.14")


def gpus() -> list[str]:
    """The names that `gpu=` knows. It also takes a name as the driver prints it, and sizes:
    "nvidia:SMS:THREADS" or "amd:SMS:THREADS"."""
    return _core.gpu_names()


def profile(gpu: str, torch: str, math: str = "gpu") -> _core.Profile:
    if not isinstance(gpu, str):
        raise TypeError(f"gpu: expected a string like 'a100', got {gpu!r}")
    return _core.Profile(gpu, _release(torch), choice("math", _core.Math, math))


def host_generator(cpu: str, torch: str, seed: int) -> _core.HostGenerator:
    return _core.HostGenerator(choice("cpu", _core.HostCpu, cpu), _release(torch), seed)


def _release(torch: str) -> str:
    if not isinstance(torch, str):
        raise TypeError(f"torch: expected a string like '2.14', got {torch!r}")
    return _installed_torch() if torch == "installed" else torch


def _installed_torch() -> str:
    try:
        import torch
    except ImportError as error:
        raise ValueError(f'torch: "installed" needs PyTorch, which is missing: {error}') from None
    return str(torch.__version__)
