"""Holds the release that a generator follows against the one that is installed."""

import re
from collections.abc import Callable
from typing import TypeVar

import torch

from .. import _core
from .._generator import Generator
from .._profile import profile

Release = tuple[int, ...]
Rule = TypeVar("Rule")

_OLDEST_TO_RUN_ON = "2.11"


def parsed(release: str) -> Release:
    return tuple(map(int, re.findall(r"\d+", release)[:2]))


INSTALLED = ".".join(map(str, parsed(torch.__version__)))

if parsed(INSTALLED) < parsed(_OLDEST_TO_RUN_ON):
    raise ImportError(
        f"shardrand.torch needs PyTorch {_OLDEST_TO_RUN_ON} or later, got {torch.__version__}. "
        "It replays older releases from there, with torch="
    )


def is_in_doubt(generator: Generator) -> bool:
    """Tells whether the program named no release, while another than the default is installed."""
    return not generator._names_release and generator.torch != INSTALLED


def require_known(generator: Generator) -> None:
    if is_in_doubt(generator):
        try:
            profile(generator.gpu, INSTALLED)
        except ValueError:
            raise ValueError(
                f"torch: shardrand does not know the rules of the installed PyTorch {INSTALLED}; "
                f'upgrade shardrand, or name a release to follow, as in torch="{generator.torch}"'
            ) from None


def agreed(generator: Generator, what: str, rule: Callable[[Release], Rule]) -> Rule:
    """Returns the rule of the generator's release, unless a doubt about the release changes it."""
    ours = rule(parsed(generator.torch))
    if is_in_doubt(generator) and rule(parsed(INSTALLED)) != ours:
        raise ValueError(
            f"torch: {what} differs between PyTorch {generator.torch}, which is the default, and "
            f'{INSTALLED}, which is installed; name one, as in torch="{INSTALLED}"'
        )
    return ours


def native_under(generator: Generator, release: Release) -> _core.Generator:
    """Returns a copy of the generator's state that follows another release."""
    rules = profile(generator.gpu, ".".join(map(str, release)), generator.math)
    native = _core.Generator(rules, generator.initial_seed())
    native.offset = generator.get_offset()
    return native
