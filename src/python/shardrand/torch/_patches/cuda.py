"""In a replay, `torch.cuda` and `torch.accelerator` answer as one GPU would, or raise by name."""

import collections
import inspect
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import ModuleType
from typing import Any

import torch
from torch.cuda._utils import _get_device_index
from torch.utils._pytree import tree_map_only

from .._generator import Generator
from .._ops.capability import Capability, possible_capabilities
from .._state import Mode, present_replay
from .host_state import HostGeneratorProxy
from .patch import Patch, patch_when

_HUB_KERNELS = "USE_HUB_KERNELS"
_UNSEEDED = 67280421310721  # the seed of a new `torch.Generator`

# The mode's other patches cover these, or they call only functions that are covered.
_LEFT_ALONE = {
    *torch.cuda.random.__all__,
    *("current_device", "device_count", "is_bf16_supported", "current_accelerator"),
    *("get_device_name", "device", "device_of", "device_index", "classproperty"),
}
# The other classes are errors, or types that programs only name.
_REFUSED_CLASSES = {"Stream", "ExternalStream", "Event", "CUDAGraph", "Graph", "graph", "MemPool"}


def _exchange_device(mode: Mode, index: int) -> int:
    before = mode.gpu.current_index
    mode.gpu.current = before if index < 0 else index
    return before


def _set_device(mode: Mode, device: Any) -> None:
    _exchange_device(mode, _get_device_index(device, optional=True))


def _host_memory() -> int:
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")


def _capability(mode: Mode, device: Any = None) -> Capability:
    first, *others = possible_capabilities(mode.filler.generator)
    if others:
        raise NotImplementedError(f"shardrand does not know the capability of {mode.gpu.name}")
    return first


class _Properties:
    def __init__(self, mode: Mode, device: Any = None) -> None:
        self._mode = mode
        vendor, count, threads = mode.filler.generator.gpu.split(":")
        name = mode.gpu.name
        is_spelt_by_a_driver = " " in name or ":" in name
        self.name = name if is_spelt_by_a_driver else f"{vendor} {name}".upper().replace("-", " ")
        self.multi_processor_count = int(count)
        self.max_threads_per_multi_processor = int(threads)
        self.total_memory = _host_memory()

    def __getattr__(self, name: str) -> int:
        if name not in ("major", "minor"):
            raise AttributeError(f"shardrand's replay does not know the GPU's {name}")
        return _capability(self._mode)[name == "minor"]

    def __repr__(self) -> str:
        return f"<{self.name}, replayed by shardrand>"


def _always(value: object) -> Callable[..., Any]:
    return lambda *args, **kwargs: value


_ANSWERS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("is_available", "is_initialized"), _always(True)),
    "is_current_stream_capturing": _always(False),
    "is_tf32_supported": lambda mode: _capability(mode) >= (8, 0),
    "get_device_properties": _Properties,
    "get_device_capability": _capability,
    **dict.fromkeys(
        ("current_device_index", "current_device_idx"), lambda mode: mode.gpu.current_index
    ),
    **dict.fromkeys(("set_device", "set_device_index", "set_device_idx"), _set_device),
    **dict.fromkeys(("init", "synchronize", "empty_cache", "ipc_collect"), _always(None)),
    # The tensors lie in host memory, so the GPU's own stays empty.
    **dict.fromkeys(("memory_allocated", "max_memory_allocated"), _always(0)),
    **dict.fromkeys(("memory_reserved", "max_memory_reserved"), _always(0)),
    **dict.fromkeys(("memory_cached", "max_memory_cached"), _always(0)),
    **dict.fromkeys(("reset_peak_memory_stats", "reset_accumulated_memory_stats"), _always(None)),
    **dict.fromkeys(("reset_max_memory_allocated", "reset_max_memory_cached"), _always(None)),
    **dict.fromkeys(("mem_get_info", "get_memory_info"), lambda *_, **__: (_host_memory(),) * 2),
    "memory_stats": lambda *_, **__: collections.defaultdict(int),
    "memory_summary": _always("A replay keeps the GPU's tensors in host memory."),
    "set_per_process_memory_fraction": _always(None),
}


def _refusal(module: ModuleType, name: str) -> Callable[..., Any]:
    def refuse(*args: Any, **kwargs: Any) -> None:
        raise NotImplementedError(f"shardrand's replay has no {module.__name__}.{name}")

    return refuse


class _AnyInstance(type):
    """What is an instance of the original class is one of its replacement too."""

    also: tuple[type, ...] = ()

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, vars(cls).get("also", ())) or super().__instancecheck__(
            instance
        )


def _class_patch(module: ModuleType, name: str, ours: Callable[..., Any], *also: type) -> Patch:
    """Patches a class with a class, since programs annotate with it and derive from it."""
    original = getattr(module, name)

    def new(cls: Any, *args: Any, **kwargs: Any) -> Any:
        if cls is not replacement:
            return original.__new__(cls, *args, **kwargs)
        mode = present_replay()
        return ours(mode, *args, **kwargs) if mode else original(*args, **kwargs)

    kind = type("kind", (_AnyInstance, type(original)), {})
    members = {"__new__": new, "__module__": module.__name__, "also": (original, *also)}
    replacement = kind(name, (original,), members)
    return Patch(module, name, replacement)


def _generator(mode: Mode, device: Any = "cpu") -> Any:
    device = torch.device(device)
    if device.type != "cuda":
        return torch._C.Generator(device)
    mode.gpu.claim(device.index)
    generator = Generator._of(mode.filler.generator, device).clone_state()
    return generator.manual_seed(_UNSEEDED)


class _NeverCapturing:
    """Optimisers ask the accelerator's stream only this."""

    def is_capturing(self) -> bool:
        return False


def _scatter(mode: Mode, module: Any, args: Any, kwargs: Any, devices: Any) -> Any:
    """`DataParallel` would use a stream even to send its inputs to a single GPU."""
    args, kwargs = tree_map_only(torch.Tensor, lambda x: x.cuda(devices[0]), (args, kwargs or {}))
    return (args,), (kwargs,)


@contextmanager
def without_hub_kernels() -> Iterator[None]:
    """Transformers would download CUDA kernels for a model on a GPU, and none of them can run."""
    with ExitStack() as stack:
        if _HUB_KERNELS not in os.environ:
            os.environ[_HUB_KERNELS] = "NO"
            stack.callback(os.environ.pop, _HUB_KERNELS, None)
        yield


def patches() -> Iterator[Patch]:
    cuda, accelerator = torch.cuda, torch.accelerator
    for module in cuda, accelerator:
        for name in set(module.__all__) - _LEFT_ALONE:
            value = getattr(module, name, None)
            if name in _REFUSED_CLASSES:
                yield _class_patch(module, name, _refusal(module, name))
            elif (module, name) == (accelerator, "current_stream"):
                yield patch_when(present_replay, module, name, _always(_NeverCapturing()))
            elif callable(value) and not inspect.isclass(value):
                answer = _ANSWERS.get(name) or _refusal(module, name)
                yield patch_when(present_replay, module, name, answer)
    others: list[tuple[object, str, Callable[..., Any]]] = [
        (cuda, "_lazy_init", _always(None)),
        (cuda, "_is_in_bad_fork", _always(False)),
        (cuda, "_exchange_device", _exchange_device),
        (cuda, "_maybe_exchange_device", _exchange_device),
        (torch._C, "_accelerator_getAccelerator", lambda mode: torch.device("cuda")),
        (torch._C, "_accelerator_exchangeDevice", _exchange_device),
        (torch._C, "_accelerator_maybeExchangeDevice", _exchange_device),
        (torch.nn.DataParallel, "scatter", _scatter),
        # These processes would see no GPU, and a script may then take the CPU in silence.
        (torch.multiprocessing, "spawn", _refusal(torch.multiprocessing, "spawn")),
        (
            torch.multiprocessing,
            "start_processes",
            _refusal(torch.multiprocessing, "start_processes"),
        ),
        (torch.backends.cudnn, "is_acceptable", _always(False)),
    ]
    yield from (patch_when(present_replay, *other) for other in others)
    yield _class_patch(torch, "Generator", _generator, Generator, HostGeneratorProxy)
