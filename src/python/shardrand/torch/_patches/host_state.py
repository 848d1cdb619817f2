"""Makes `torch.get_rng_state` and its kin follow the mode."""

import weakref
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.utils._pytree import tree_leaves, tree_map_only

from ..._generator import Generator
from .._host_watch import HOST, host_watch
from .._recomputation import OUTSIDE_THE_MODE, is_in_backward
from .._state import Mode, innermost, pytorchs_generators
from .patch import Patch, Patches, patch_when

_HOST_STATE_SIZE = len(HOST.get_state())
_GPU_STATE_SIZE = 16

# These are attributes of a host state's storage, which `torch.save` leaves out.
_MOMENT = "_shardrand_moment"
_SAVED_WITH = "_shardrand_saved_with"


class _Moment(NamedTuple):
    """What else was so when the host's state was saved."""

    gpu_state: object
    mark: bool | None
    knows_side: bool


class HostGeneratorProxy:
    """The host's generator, whose seeding and setting do not count as unseen draws."""

    def __getattr__(self, name: str) -> Any:
        return getattr(HOST, name)

    @classmethod
    def __torch_function__(
        cls, func: Callable[..., Any], types: object, args: Any = (), kwargs: Any = None
    ) -> Any:
        """As `generator=`, it is the host's."""
        args, kwargs = tree_map_only(cls, lambda _: HOST, (args, kwargs or {}))
        return func(*args, **kwargs)

    def manual_seed(self, seed: int) -> torch.Generator:
        with host_watch.seen_move():
            return HOST.manual_seed(seed)

    def set_state(self, state: torch.Tensor) -> torch.Generator:
        with host_watch.seen_move():
            return HOST.set_state(state)


class _GeneratorOfTorchRandom(HostGeneratorProxy):
    """The functions of `torch.random` use this, however a program imported them.

    With `where="all"`, whoever saves the host's state needs the GPU's too. They get a joint state:
    the host generator's, ours, and those of PyTorch's GPU generators, which extensions draw from.

    With `where="gpu"`, a state is the host's alone, but it remembers its moment. A backward pass
    that restores it returns to that moment, since a checkpoint of CPU tensors saves nothing else.
    """

    def initial_seed(self) -> int:
        mode = _joint_mode()
        return (mode.filler.generator if mode else HOST).initial_seed()

    def get_state(self) -> torch.Tensor:
        state = HOST.get_state()
        if mode := _joint_mode():
            ours = torch.from_numpy(mode.filler.generator.get_state())
            return torch.cat([state, ours, *(gpu.get_state() for gpu in pytorchs_generators())])
        if (mode := innermost()) and mode.where == "gpu":
            knows_side = mode.knows_side or not is_in_backward()
            moment = _Moment(mode.filler.generator.get_state(), mode.mark, knows_side)
            setattr(state.untyped_storage(), _MOMENT, moment)
            generator_patch.__enter__()
            weakref.finalize(state, generator_patch.__exit__)
        return state

    def set_state(self, state: torch.Tensor) -> torch.Generator:
        if mode := _joint_mode():
            state = _restore_the_gpus_part(mode, state)
        elif is_in_backward():
            _return_to(getattr(state.untyped_storage(), _MOMENT, None))
        elif (mode := innermost()) and (saved := _remembered(state, _SAVED_WITH)):
            _expect_restored(mode, saved)
        return super().set_state(state)


def _remembered(state: object, name: str) -> Any:
    return isinstance(state, torch.Tensor) and getattr(state.untyped_storage(), name, None)


def _joint_mode() -> Mode | None:
    mode = innermost()
    return mode if mode and mode.where == "all" and mode.mark is not False else None


def _restore_the_gpus_part(mode: Mode, state: torch.Tensor) -> torch.Tensor:
    """Returns the host's part of a joint state."""
    if len(state) <= _HOST_STATE_SIZE:
        raise RuntimeError(
            "state: expected one saved inside shardrand.torch.mode, got one from outside. "
            'A saved run resumes in a mode with where="gpu"; an activation checkpoint '
            "needs its forward and backward passes on the same side of the mode"
        )
    ours, *others = state[_HOST_STATE_SIZE:].split(_GPU_STATE_SIZE)
    mode.filler.generator.set_state(ours)
    for gpu, other in zip(pytorchs_generators(), others, strict=False):
        gpu.set_state(other.clone())
    return state[:_HOST_STATE_SIZE]


def _return_to(moment: _Moment | None) -> None:
    mode = innermost()
    if mode is None or mode.where != "gpu":
        if moment is not None:
            raise RuntimeError(OUTSIDE_THE_MODE)
    elif moment is not None:
        mode.filler.generator.set_state(moment.gpu_state)
        mode.set_mark(moment.mark)
        mode.knows_side = moment.knows_side
    elif not mode.knows_side:
        mode.set_mark(None)


def _expect_restored(mode: Mode, saved: list[torch.Tensor]) -> None:
    """A trainer that sees no GPU restores the host's state from a file, and skips the GPU's."""
    checks, before = mode.filler.checks, mode.filler.generator._native

    def check(generator: Generator) -> None:
        checks.remove(check)
        is_saved = any(np.array_equal(generator.get_state(), state.numpy()) for state in saved)
        if generator._native is before and not is_saved:
            raise RuntimeError(
                "the program restored the host's state from a file, and skipped the GPU's state in "
                "it. Give that to torch.cuda.set_rng_state, or use shardrand.torch.replay"
            )

    checks.append(check)


def _is_state(value: object, size: int) -> bool:
    return isinstance(value, torch.Tensor) and (value.dtype, value.shape) == (torch.uint8, (size,))


def _mode_with_marks() -> Mode | None:
    mode = innermost()
    return mode if mode and mode.where == "gpu" else None


def patches() -> Iterator[Patch]:
    original = torch.load

    def load(mode: Mode, *args: Any, **kwargs: Any) -> Any:
        loaded = original(*args, **kwargs)
        values = tree_leaves(loaded)
        gpu_states = [value.cpu() for value in values if _is_state(value, _GPU_STATE_SIZE)]
        for value in values:
            if _is_state(value, _HOST_STATE_SIZE):
                setattr(value.untyped_storage(), _SAVED_WITH, gpu_states)
        return loaded

    yield patch_when(_mode_with_marks, torch, "load", load)
    yield Patch(torch, "default_generator", HostGeneratorProxy())


generator_patch = Patches(
    lambda: [Patch(torch.random, "default_generator", _GeneratorOfTorchRandom())]
)
"""This patch stays while a mode does, or a state that remembers one."""
