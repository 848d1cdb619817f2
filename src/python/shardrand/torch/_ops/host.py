"""Makes the host's draws follow the generator's release, where the installed one's differ."""

import platform
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from ..._distribution_base import Distribution
from ..._generator import Generator
from ..._host import HostGenerator
from .. import _releases
from .._host_watch import HOST
from .random_ops import RandomOp, random_op

_CPU: Any = "arm" if platform.machine() in ("aarch64", "arm64") else "x86"

_WIDE_INTEGERS = _LEFT_ONEMKL = (2, 7)

# These are the releases that changed the values of each op.
_CHANGES_IN_16_BITS = {
    "uniform_": [(2, 12)],
    "normal_": [(2, 12), (2, 13)],
    "normal": [(2, 12), (2, 13)],
}
_CHANGES = {
    "aten::random_.from": [_WIDE_INTEGERS],
    "aten::random_.to": [_WIDE_INTEGERS],
    "aten::bernoulli_.float": [_LEFT_ONEMKL],
    "aten::exponential_": [_LEFT_ONEMKL],
    "aten::multinomial": [_LEFT_ONEMKL],
    "aten::multinomial.out": [_LEFT_ONEMKL],
}


def _differs(generator: Generator, op: RandomOp, arguments: dict[str, Any]) -> bool:
    tensors = [value for value in arguments.values() if isinstance(value, torch.Tensor)]
    changes = _CHANGES.get(op.name, [])
    if tensors and tensors[0].dtype in (torch.float16, torch.bfloat16):
        changes = changes or _CHANGES_IN_16_BITS.get(op.family, [])
    if op.family == "multinomial" and arguments["replacement"] and arguments["num_samples"] > 1:
        return False  # That one draws no exponentials.
    if (
        arguments.get("to")
        and op.family == "random_"
        and arguments["to"] - arguments.get("from", 0) < 2**28
    ):
        return False

    def rule(release: _releases.Release) -> list[bool]:
        return [release >= change for change in changes]

    ours = _releases.agreed(generator, f"the host's {op.family}", rule)
    return ours != rule(_releases.parsed(_releases.INSTALLED))


@dataclass
class _HostFiller:
    """A Filler for the kernels that only fill. It moves one of PyTorch's generators."""

    release: str
    generator: torch.Generator

    def fill(self, out: torch.Tensor, distribution: Distribution) -> torch.Tensor:
        ours = HostGenerator(0, cpu=_CPU, torch=self.release).set_state(self.generator.get_state())
        ours.fill(distribution, out.detach())
        self.generator.set_state(torch.from_numpy(ours.get_state()))
        return out


class AsInRelease(TorchDispatchMode):
    """Runs one of the host's ops, and replaces those of its parts that the release has changed."""

    def __init__(self, generator: Generator) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._generator = generator

    def __torch_dispatch__(
        self, func: Any, types: Iterable[type], args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        kwargs, release = kwargs or {}, self._generator.torch
        if (op := random_op(func)) is None:
            return func(*args, **kwargs)
        if types:
            return NotImplemented  # The subclass runs first, and its plain tensors come back here.
        if op.composite is not None:
            with self:
                return op.composite(*args, **kwargs)
        if not _differs(self._generator, op, op.by_name(args, kwargs)):
            return func(*args, **kwargs)
        if op.kernel is None or op.family == "multinomial":
            raise NotImplementedError(f"shardrand lacks the host's {op.name} of PyTorch {release}")
        filler = _HostFiller(release, kwargs.pop("generator", None) or HOST)
        return op.kernel(filler, *args, **kwargs)
