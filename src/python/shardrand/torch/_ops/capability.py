"""Knows the compute capability of each of NVIDIA's GPUs in the catalog."""

import functools
import re
from typing import Any

import torch

from ..._generator import Generator
from ..._profile import gpus, profile

Capability = tuple[int, int]

# The first pattern that matches a catalog name decides.
_NAMES: dict[Capability, str] = {
    (6, 0): "p100",
    (6, 1): "p40?|titan-xp|gtx-10.*|quadro-p.*",
    (7, 0): "v100s?|titan-v|quadro-gv100",
    (7, 5): "t4|titan-rtx|quadro-rtx-.*|gtx-16.*|rtx-20[678]0.*",
    (8, 0): "a100|a800|a30|pg506-.*",
    (8, 9): "l4|l40s?|l20|.*-ada.*|rtx-40[5-9]0.*|rtx-3050-a-laptop",
    (8, 6): "a2|a10g?|a16|a40|rtx-a.*|rtx-30[5-9]0.*",
    (8, 7): "orin-.*",
    (9, 0): "g?h[128]0.*",
    (10, 0): "g?b200",
    (10, 3): "g?b300",
    (11, 0): "thor-.*",
    (12, 0): "rtx-50[5-9]0.*|.*-blackwell|rtx-6000d",
    (12, 1): "gb10",
}


def capability_of(name: str) -> Capability | None:
    return next((key for key, names in _NAMES.items() if re.fullmatch(names, name)), None)


def possible_capabilities(generator: Generator) -> frozenset[Capability]:
    """Returns several for a GPU that is known only by its sizes, and all for one of AMD's."""
    return _possible(generator._native.profile.catalog_name, generator.gpu)


@functools.cache
def _possible(name: str | None, sizes: str) -> frozenset[Capability]:
    names = [name] if name else [one for one in gpus() if profile(one, "2.14").gpu == sizes]
    return frozenset(filter(None, map(capability_of, names))) or frozenset(_NAMES)


def sizes_of_gpu(properties: Any) -> str:
    """Spells PyTorch's properties of a real GPU as `Generator` takes them."""
    vendor = "amd" if torch.version.hip else "nvidia"
    threads = properties.max_threads_per_multi_processor
    return f"{vendor}:{properties.multi_processor_count}:{threads}"
