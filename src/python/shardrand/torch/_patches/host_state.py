"""Makes `torch.get_rng_state` and its kin follow the mode."""

from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.utils._pytree import tree_map_only

from .._frames import callers, module_of
from .._state import Mode, innermost, set_side, this_thread
from .gpu_state import pytorchs_generators
from .patch import Patch

_HOST = torch.default_generator
_HOST_STATE_SIZE = len(_HOST.get_state())
_GPU_STATE_SIZE = 16


class _HostGenerator:
    """What the functions of `torch.random` use, however a program imported them.

    Where CPU tensors stand for a GPU's, whoever saves the host's state needs the GPU's too. They
    get a *joint* state: the host generator's, ours, and those of PyTorch's GPU generators, which
    extensions still draw from. With `where="gpu"`, two more bytes say which side the code was on.
    """

    def __getattr__(self, name: str) -> Any:
        return getattr(_HOST, name)

    @classmethod
    def __torch_function__(
        cls, func: Callable[..., Any], types: object, args: Any = (), kwargs: Any = None
    ) -> Any:
        """As `generator=`, it is the host's."""
        args, kwargs = tree_map_only(cls, lambda _: _HOST, (args, kwargs or {}))
        return func(*args, **kwargs)

    def initial_seed(self) -> int:
        mode = _joint_mode()
        return (mode.filler.generator if mode else _HOST).initial_seed()

    def get_state(self) -> torch.Tensor:
        if (mode := _joint_mode()) is None:
            return _HOST.get_state()
        ours = torch.from_numpy(mode.filler.generator.get_state())
        parts = [_HOST.get_state(), ours, *(gpu.get_state() for gpu in pytorchs_generators())]
        if mode.where == "gpu":
            parts.append(ours.new_tensor([mode.paused, this_thread.on_gpu]))
        return torch.cat(parts)

    def set_state(self, state: torch.Tensor) -> torch.Generator:
        if mode := _joint_mode():
            if len(state) <= _HOST_STATE_SIZE:
                raise RuntimeError(
                    "state: expected one saved inside shardrand.torch.mode, got one from outside. "
                    'A saved run resumes in a mode with where="gpu"; an activation checkpoint '
                    "needs its forward and backward passes on the same side of the mode"
                )
            ours, *others = state[_HOST_STATE_SIZE:].split(_GPU_STATE_SIZE)
            mode.filler.generator.set_state(ours)
            if others and len(others[-1]) < _GPU_STATE_SIZE:
                set_side(mode, *others.pop().bool().tolist())
            for gpu, other in zip(pytorchs_generators(), others, strict=False):
                gpu.set_state(other.clone())
            state = state[:_HOST_STATE_SIZE]
        return _HOST.set_state(state)


def _joint_mode() -> Mode | None:
    mode = innermost()
    if mode is None:
        return None
    is_joint = not mode.paused if mode.where == "all" else _is_asked_by_a_checkpoint()
    return mode if is_joint else None


def _is_asked_by_a_checkpoint() -> bool:
    """Activation checkpointing saves no GPU's state for CPU tensors."""
    go_betweens = (__name__, "torch.random", "contextlib")
    askers = (module for module in map(module_of, callers()) if module not in go_betweens)
    return next(askers, None) == "torch.utils.checkpoint"


def patches() -> Iterator[Patch]:
    yield Patch(torch.random, "default_generator", _HostGenerator())
