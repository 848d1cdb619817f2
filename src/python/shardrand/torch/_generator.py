"""A generator to pass as `generator=`."""

from __future__ import annotations

import dataclasses
import weakref
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any, Literal

import torch
from torch import Tensor
from torch import device as Device

from .._arguments import integer
from .._generator import Generator as Stream
from .._locks import new_lock
from .._profile import DEFAULT_TORCH
from . import _releases
from ._dispatch import DispatchMode
from ._frames import never_compiled
from ._ops.filler import Filler
from ._patches.truncation import truncation_patch
from ._record import recording_tracer
from ._state import Mode, innermost


class Generator:
    """`torch.Generator("cuda").manual_seed(seed)` on the named GPU, for tensors on any device.

    It needs no mode. `device` is only what libraries read to decide where to draw. The other
    arguments are those of `shardrand.Generator`.
    """

    _stream: Stream
    device: Device

    def __init__(
        self,
        seed: int,
        *,
        gpu: str,
        torch: str = DEFAULT_TORCH,
        math: Literal["gpu", "portable"] = "gpu",
        device: Device | str | int = "cpu",
    ) -> None:
        stream = Stream(seed, gpu=gpu, torch=torch, math=math)
        _releases.require_known(stream)
        self.__setstate__((stream, str(Device(device))))

    def manual_seed(self, seed: int) -> Generator:
        self._stream.manual_seed(seed)
        return self

    def seed(self) -> int:
        """Seeds from the system's entropy."""
        return self.manual_seed(torch._C.Generator().seed()).initial_seed()

    def initial_seed(self) -> int:
        return self._stream.initial_seed()

    def get_offset(self) -> int:
        return self._stream.get_offset()

    def set_offset(self, offset: int) -> Generator:
        self._stream.set_offset(offset)
        return self

    def get_state(self) -> Tensor:
        return torch.from_numpy(self._stream.get_state())

    def set_state(self, new_state: Tensor) -> Generator:
        self._stream.set_state(new_state)
        return self

    def clone_state(self) -> Generator:
        stream = Stream.__new__(Stream)
        vars(stream).update(vars(self._stream), _lock=new_lock(stream))
        stream._native = stream._native.copy()
        return self._of(stream, self.device)

    def graphsafe_get_state(self) -> Generator:
        """Another generator that moves together with this one."""
        return self._of(self._stream, self.device)

    def graphsafe_set_state(self, new_state: Generator) -> Generator:
        """From now on, this generator moves together with that one."""
        if not isinstance(new_state, Generator):
            raise TypeError(f"state: expected a shardrand.torch.Generator, got {new_state!r}")
        self._stream = new_state._stream
        if (mode := innermost()) and mode.given is self:
            mode.filler.generator = self._stream
        return self

    def philox_state(self, increment: int) -> tuple[Tensor, Tensor, Tensor]:
        """Reserves words for a kernel of one's own: the seed, their offset, and 0, as int64."""
        words = -(-integer("increment", increment, low=0) // 4) * 4
        with self._stream._lock:
            seed, offset = self.get_state().view(torch.int64).split(1)
            self.set_offset(self.get_offset() + words)
        return seed, offset, torch.zeros_like(offset)

    @classmethod
    @never_compiled
    def __torch_function__(
        cls,
        func: Callable[..., Any],
        types: Iterable[type],
        args: Sequence[Any] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        kwargs = kwargs or {}
        generator = kwargs.get("generator") or next((x for x in args if isinstance(x, cls)), None)
        if not isinstance(generator, Generator):
            return NotImplemented
        args = [None if value is generator else value for value in args]
        kwargs = {name: None if value is generator else value for name, value in kwargs.items()}
        with generator._as_a_mode(func):
            return func(*args, **kwargs)

    def __repr__(self) -> str:
        return repr(self._stream).replace("shardrand.", "shardrand.torch.", 1)

    def __copy__(self) -> Generator:
        return self.clone_state()

    def __getstate__(self) -> tuple[Stream, str]:
        return self._stream, str(self.device)

    def __setstate__(self, state: tuple[Stream, str]) -> None:
        self._stream, self.device = state[0], Device(state[1])
        truncation_patch.__enter__()
        weakref.finalize(self, truncation_patch.__exit__)

    @staticmethod
    def _of(stream: Stream, device: Device) -> Generator:
        other = Generator.__new__(Generator)
        other.__setstate__((stream, str(device)))
        return other

    def _as_a_mode(self, function: object) -> AbstractContextManager[Mode]:
        """Inside a mode, it keeps that mode's seeding and trace."""
        if (outer := innermost()) is None:
            return DispatchMode(Filler(self._stream, tracer=recording_tracer(), function=function))
        filler = dataclasses.replace(
            outer.filler, generator=self._stream, checks=[], function=function
        )
        return outer.lent(filler)
