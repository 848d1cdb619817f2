"""Makes the mode's generator the default one of `torch.cuda`, with or without a GPU.

Only code that is after a generator is told of a device. For all other code there is none.
"""

import copy
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import CodeType, ModuleType
from typing import Any

import numpy as np
import torch

from ..._generator import Generator as Stream
from .._frames import module_of
from .._generator import Generator
from .._state import Mode, innermost
from .patch import Patch


def _owner() -> Mode | None:
    """The mode that has the GPU's stream. Where the host has its own, a pause leaves it so."""
    if hasattr(torch.cuda._tls, "is_initializing"):
        return None  # CUDA is starting, and runs the seeding that was queued before the mode
    mode = innermost()
    return mode if mode and (mode.where == "gpu" or not mode.paused) else None


def pytorchs_generators() -> Sequence[torch.Generator]:
    generators: Sequence[torch.Generator] = vars(torch.cuda)["default_generators"]
    return generators


class _DefaultGenerator(Generator):
    def __init__(self, mode: Mode) -> None:
        self._filler = mode.filler
        self.device = torch.device("cuda")

    @property
    def _stream(self) -> Stream:
        return self._filler.generator

    @_stream.setter
    def _stream(self, stream: Stream) -> None:
        self._filler.generator = stream

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is a generator of its own."""
        return copy.copy, (self._of(self._stream),)


class _DefaultGenerators(tuple[Generator, ...]):
    """A mode has one stream, whichever device the program names."""

    def __getitem__(self, index: Any) -> Any:
        return super().__getitem__(index if isinstance(index, slice) else 0)


class _CudaModule(ModuleType):
    """A property, because PyTorch assigns this attribute whenever it first starts CUDA."""

    @property
    def default_generators(self) -> Sequence[object]:
        if mode := _owner():
            return _DefaultGenerators([_DefaultGenerator(mode)] * (len(pytorchs_generators()) or 1))
        return pytorchs_generators()

    @default_generators.setter
    def default_generators(self, generators: Sequence[object]) -> None:
        vars(self)["default_generators"] = generators


def _is_after_a_generator(code: CodeType | None) -> bool:
    return code is not None and "default_generators" in code.co_names


class _QueuedCalls:
    """Where `_lazy_call` leaves work for when CUDA starts, which may be never."""

    def __init__(self, queue: list[Any]) -> None:
        self._queue = queue

    def append(self, entry: tuple[Callable[[], object], object]) -> None:
        if _is_after_a_generator(getattr(entry[0], "__code__", None)) and _owner():
            entry[0]()
        else:
            self._queue.append(entry)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._queue)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._queue, name)


def _call_now(mode: Mode, callback: Callable[[], object], **seeding: bool) -> None:
    callback()
    if seeding and mode.where == "gpu":
        # Extensions and paused code draw from PyTorch's.
        seed = mode.filler.generator.initial_seed()
        torch.cuda._lazy_call(
            lambda: [gpu.manual_seed(seed) for gpu in pytorchs_generators()], **seeding
        )


def _set_state(mode: Mode, new_state: object, device: object = None) -> None:
    """Unlike PyTorch's, it also takes the array that `shardrand.Generator.get_state` gives."""
    mode.filler.generator.set_state(new_state)


def _set_offset(mode: Mode, offset: int, device: object = None) -> None:
    mode.filler.generator.set_offset(offset)


def _get_offset(mode: Mode, device: object = None) -> int:
    return mode.filler.generator.get_offset()


def _set_all_states(mode: Mode, new_states: Iterable[torch.Tensor]) -> None:
    states = list(new_states)
    if any(not np.array_equal(state, states[0]) for state in states):
        if not torch.cuda.is_available():
            raise ValueError(
                f"new_states: expected one GPU's, got {len(states)} that differ; "
                "give torch.cuda.set_rng_state the state of the GPU that this process stands for"
            )
        states = [states[torch.cuda.current_device()]]
    if states:
        mode.filler.generator.set_state(states[0])


def _in_a_mode(module: ModuleType, name: str, ours: Callable[..., Any]) -> Patch:
    original = getattr(module, name)

    def patch(*args: Any, **kwargs: Any) -> Any:
        if mode := _owner():
            return ours(mode, *args, **kwargs)
        return original(*args, **kwargs)

    return Patch(module, name, patch)


def patches() -> Iterator[Patch]:
    cuda, random = torch.cuda, torch.cuda.random
    count_devices, find_device = cuda.device_count, cuda.current_device

    def device_count() -> int:
        is_forking = module_of(sys._getframe(1)) == "torch.random"
        return count_devices() or int(is_forking and _owner() is not None)

    def current_device() -> int:
        is_ours = _is_after_a_generator(sys._getframe(1).f_code) and _owner()
        return 0 if is_ours and not cuda.is_initialized() else find_device()

    yield Patch(cuda, "__class__", _CudaModule)
    yield Patch(cuda, "_queued_calls", _QueuedCalls(cuda._queued_calls))
    yield Patch(cuda, "device_count", device_count)
    yield Patch(cuda, "current_device", current_device)
    # The functions of `torch.cuda.random` use these, however a program imported them.
    yield _in_a_mode(random, "_lazy_init", lambda mode: None)
    yield _in_a_mode(random, "_lazy_call", _call_now)
    yield _in_a_mode(random, "current_device", lambda mode: 0)
    yield _in_a_mode(random, "device_count", lambda mode: count_devices() or 1)
    yield _in_a_mode(cuda, "_set_rng_state_offset", _set_offset)
    yield _in_a_mode(cuda, "_get_rng_state_offset", _get_offset)
    for module in (cuda, random):
        yield _in_a_mode(module, "set_rng_state", _set_state)
        yield _in_a_mode(module, "set_rng_state_all", _set_all_states)
    # Newer releases have these, which read a generator that only C++ knows.
    if accelerator := sys.modules.get("torch.accelerator.random"):
        yield _in_a_mode(accelerator, "initial_seed", lambda *_: cuda.initial_seed())
        yield _in_a_mode(accelerator, "get_rng_state", lambda *_: cuda.get_rng_state())
        yield _in_a_mode(accelerator, "get_rng_state_all", lambda *_: cuda.get_rng_state_all())
