"""Makes the mode's generator the default one of `torch.cuda`, with or without a GPU."""

import copy
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import ModuleType
from typing import Any

import numpy as np
import torch

from ..._generator import Generator as Stream
from .._frames import module_of
from .._generator import Generator
from .._state import Mode, has_real_gpu, innermost, present_replay, pytorchs_generators
from .patch import Patch, patch_when


def _owner() -> Mode | None:
    """Returns the mode that has the GPU's stream. Only with `where="all"` does a pause end that."""
    if hasattr(torch.cuda._tls, "is_initializing"):
        return None  # CUDA is starting, and runs the seeding that was queued before the mode.
    mode = innermost()
    return mode if mode and (mode.where != "all" or mode.mark is not False) else None


def _is_beside_real_gpus(mode: Mode) -> bool:
    return mode.where != "replay" and bool(pytorchs_generators()) and has_real_gpu()


def _current_index(mode: Mode) -> int:
    is_real = _is_beside_real_gpus(mode) and mode.gpu.index is None
    return torch._C._cuda_getDevice() if is_real else mode.gpu.current_index


class _DefaultGenerator(Generator):
    def __init__(self, mode: Mode) -> None:
        self._mode, self._filler = mode, mode.filler
        self.device = torch.device("cuda", _current_index(mode))

    @property
    def _stream(self) -> Stream:
        self._mode.follow()
        return self._filler.generator

    @_stream.setter
    def _stream(self, stream: Stream) -> None:
        self._filler.generator = stream

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is a generator of its own."""
        return copy.copy, (self._of(self._stream, self.device),)


class _AnyIndex(int):
    """The index of the mode's device, whichever the program turns out to use."""


def _generator_of(mode: Mode, index: int | None) -> Any:
    """A mode has one stream. Other real GPUs keep theirs, and a second imagined one raises."""
    if not isinstance(index, _AnyIndex):
        if not _is_beside_real_gpus(mode):
            mode.gpu.claim(index)
        elif index is not None and index != _current_index(mode):
            return pytorchs_generators()[index]
    return _DefaultGenerator(mode)


class _DefaultGenerators(tuple[Generator, ...]):
    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice) or (mode := _owner()) is None:
            return super().__getitem__(index)
        return _generator_of(mode, index)


class _CudaModule(ModuleType):
    """These are properties, because PyTorch assigns both whenever it first starts CUDA."""

    @property
    def default_generators(self) -> Sequence[object]:
        if mode := _owner():
            return _DefaultGenerators(_generator_of(mode, index) for index in _indices(mode))
        return vars(self)["default_generators"]  # type: ignore[no-any-return]

    @default_generators.setter
    def default_generators(self, generators: Sequence[object]) -> None:
        vars(self)["default_generators"] = generators

    @property
    def _initialized(self) -> bool:
        """A checkpoint saves the GPU's state only if this is true."""
        return vars(self)["_initialized"] or present_replay() is not None

    @_initialized.setter
    def _initialized(self, value: bool) -> None:
        vars(self)["_initialized"] = value


def _index_of_a_bare_cuda(mode: Mode) -> int:
    return _current_index(mode) if mode.where == "replay" else _AnyIndex(_current_index(mode))


def _indices(mode: Mode) -> Sequence[int]:
    return range(len(pytorchs_generators())) if _is_beside_real_gpus(mode) else [_AnyIndex()]


class _QueuedCalls:
    """`_lazy_call` leaves work here for when CUDA starts, which may be never."""

    def __init__(self, queue: list[Any]) -> None:
        self._queue = queue

    def append(self, entry: tuple[Callable[[], object], object]) -> None:
        code = getattr(entry[0], "__code__", None)
        if code and "default_generators" in code.co_names and _owner():
            entry[0]()
        else:
            self._queue.append(entry)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._queue)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._queue, name)


def _call_now(mode: Mode, callback: Callable[[], object], **seeding: bool) -> None:
    callback()
    mode.follow()
    if seeding and mode.where == "gpu":
        # Extensions and paused code draw from PyTorch's.
        seed = mode.filler.generator.initial_seed()
        torch.cuda._lazy_call(
            lambda: [gpu.manual_seed(seed) for gpu in pytorchs_generators()], **seeding
        )


def _on(mode: Mode, device: Any) -> Any:
    return _generator_of(mode, device if isinstance(device, int) else torch.device(device).index)


def _get_state(mode: Mode, device: Any = "cuda") -> Any:
    return _on(mode, device).get_state()


def _set_state(mode: Mode, new_state: object, device: Any = "cuda") -> None:
    """Unlike PyTorch's, it also takes the array that `shardrand.Generator.get_state` gives."""
    _on(mode, device).set_state(new_state)
    mode.follow()


def _get_offset(mode: Mode, device: Any = "cuda") -> Any:
    return _on(mode, device).get_offset()


def _set_offset(mode: Mode, offset: int, device: Any = "cuda") -> None:
    _on(mode, device).set_offset(offset)
    mode.follow()


def _seed_all(mode: Mode, seed: int) -> None:
    def seed_each() -> None:
        for index in _indices(mode):
            _generator_of(mode, index).manual_seed(int(seed))

    _call_now(mode, seed_each, seed_all=True)


def _set_all_states(mode: Mode, new_states: Iterable[torch.Tensor]) -> None:
    states = list(new_states)
    if _is_beside_real_gpus(mode):
        for index, state in enumerate(states):
            _set_state(mode, state, index)
        return
    if any(not np.array_equal(state, states[0]) for state in states):
        if mode.gpu.index is None and not has_real_gpu():
            raise ValueError(
                f"new_states: expected one GPU's, got {len(states)} that differ; "
                "give torch.cuda.set_rng_state the state of the GPU that this process stands for"
            )
        states = [states[_current_index(mode)]]
    if states:
        _set_state(mode, states[0])


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "manual_seed_all": _seed_all,
    "get_rng_state": _get_state,
    "set_rng_state": _set_state,
    "get_rng_state_all": lambda mode: [_get_state(mode, index) for index in _indices(mode)],
    "set_rng_state_all": _set_all_states,
}


def patches() -> Iterator[Patch]:
    cuda, random = torch.cuda, torch.cuda.random
    count_devices, find_device = cuda.device_count, cuda.current_device

    def device_count() -> int:
        """Outside a replay, only `fork_rng` is told of a device that is not there."""
        if present_replay():
            return 1
        is_forking = module_of(sys._getframe(1)) == "torch.random"
        return count_devices() or int(is_forking and _owner() is not None)

    def current_device(mode: Mode) -> int:
        if mode.where != "replay" and has_real_gpu():
            return find_device()
        return mode.gpu.current_index

    yield Patch(cuda, "__class__", _CudaModule)
    yield Patch(cuda, "_queued_calls", _QueuedCalls(cuda._queued_calls))
    yield Patch(cuda, "device_count", device_count)
    yield patch_when(_owner, cuda, "current_device", current_device)
    # The functions of `torch.cuda.random` use these, however a program imported them.
    yield patch_when(_owner, random, "_lazy_init", lambda mode: None)
    yield patch_when(_owner, random, "_lazy_call", _call_now)
    yield patch_when(_owner, random, "current_device", _index_of_a_bare_cuda)
    yield patch_when(_owner, random, "device_count", lambda mode: len(_indices(mode)))
    yield patch_when(_owner, cuda, "_set_rng_state_offset", _set_offset)
    yield patch_when(_owner, cuda, "_get_rng_state_offset", _get_offset)
    for module in cuda, random:
        for name, ours in _FUNCTIONS.items():
            yield patch_when(_owner, module, name, ours)
    # Newer releases have these, which read a generator that only C++ knows.
    if accelerator := sys.modules.get("torch.accelerator.random"):
        yield patch_when(_owner, accelerator, "initial_seed", lambda *_: cuda.initial_seed())
        for name in "get_rng_state", "get_rng_state_all":
            yield patch_when(_owner, accelerator, name, _FUNCTIONS[name])
