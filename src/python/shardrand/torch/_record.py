"""Watches a program's draws, and describes each as the mode would have."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

import torch
from torch._ops import HigherOrderOperator, OpOverload
from torch.distributed.tensor import DTensor
from torch.utils._python_dispatch import TorchDispatchMode, _get_current_dispatch_mode_stack

from .. import _recipe
from .._distributions import AttentionMask, DropoutMask
from . import _releases
from ._frames import never_compiled
from ._host_watch import HOST
from ._ops import custom
from ._ops.capability import sizes_of_gpu
from ._ops.filler import address_of_dropouts_input
from ._ops.kernels import IN_PLACE
from ._ops.random_ops import RandomOp, device_of, is_custom, random_op
from ._ops.tensors import held, local, shard_of
from ._state import FAKE, Mode, innermost, pytorchs_generators
from ._trace import Result, Tracer

_FUSED_ATTENTION = {
    "_scaled_dot_product_flash_attention": "flash",
    "_scaled_dot_product_efficient_attention": "efficient",
}


class Recorder(TorchDispatchMode):
    supports_higher_order_operators = True

    def __init__(self, tracer: Tracer) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.tracer = tracer
        self._outermost: str | None = None  # the op that the present one is a part of

    @classmethod
    def ignore_compile_internals(cls) -> bool:
        """Else compiled functions would run eagerly, and draw other values."""
        return True

    @never_compiled
    def __torch_dispatch__(
        self,
        func: OpOverload[..., Any],
        types: Iterable[type],
        args: Sequence[Any] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        kwargs = kwargs or {}
        if isinstance(func, HigherOrderOperator):
            return func(*custom.with_bodies_inside(self._reentered, args), **kwargs)
        kernel = custom.kernel_of(func, types, args, kwargs) if is_custom(func) else None
        if kernel and all(isinstance(mode, Mode) for mode in _get_current_dispatch_mode_stack()):
            with self._reentered():
                return kernel(*args, **kwargs)
        op = random_op(func)
        with torch._C.DisableTorchFunction():
            if op is None or not op.is_seeded or self.tracer.has_ended:
                return func(*args, **kwargs)
            arguments = op.by_name(args, kwargs)
            device, mode = device_of(arguments), innermost()
            if (
                not op.draws(arguments)
                or device.type == "meta"
                or torch._C._get_dispatch_mode(FAKE)
            ):
                return func(*args, **kwargs)
            generator = arguments.get("generator")
            if mode and not (generator is None and mode.takes(device, op.sided(arguments))):
                mode = None
            if mode is None and device.type != "cuda":
                result = func(*args, **kwargs)
                self.tracer.write_pytorchs(op.family, generator or HOST, result)
                return result
            if op.composite is not None and DTensor not in types:
                return self._in_parts(op, args, kwargs)
            start = _position(mode, device, generator)
            result = func(*args, **kwargs)
            increment = _position(mode, device, generator)["offset"] - start["offset"]
            line = describe(op, args, result, mode)
            if line.distribution and self._outermost:
                line = line._replace(name=self._outermost)
            self.tracer.write_result(line, **start, increment=increment)
            return result

    @contextmanager
    def _reentered(self) -> Iterator[None]:
        mode = innermost()
        with mode.seeing_functions() if mode else nullcontext(), self:
            yield

    def _in_parts(self, op: RandomOp, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        """Runs PyTorch's own composite kernel, whose parts each have a distribution."""
        assert op.composite is not None
        outer, self._outermost = self._outermost, self._outermost or op.family
        try:
            with self:
                return op.composite(*args, **kwargs)
        finally:
            self._outermost = outer


def recording_tracer() -> Tracer | None:
    """A generator of ours draws above the recorder, and so must write its own lines."""
    for mode in reversed(_get_current_dispatch_mode_stack()):
        if isinstance(mode, Recorder) and not mode.tracer.has_ended:
            return mode.tracer
    return None


def _position(mode: Mode | None, device: torch.device, generator: Any) -> _recipe.Position:
    if mode is not None:
        return _recipe.position_of(mode.filler.generator._native)
    if torch.cuda.is_current_stream_capturing():
        raise NotImplementedError("record cannot see the draws that a CUDA graph replays")
    facts = torch.cuda.get_device_properties(device)  # This starts CUDA, and so its generators.
    if generator is None:
        index = torch.cuda.current_device() if device.index is None else device.index
        generator = pytorchs_generators()[index]
    return _recipe.Position(
        gpu=sizes_of_gpu(facts),
        torch=_releases.INSTALLED,
        math="gpu",
        seed=generator.initial_seed(),
        offset=generator.get_offset(),
    )


def describe(op: RandomOp, args: Sequence[Any], result: Any, mode: Mode | None) -> Result:
    """Describes an op that has a GPU kernel of its own."""
    values = result[0] if isinstance(result, tuple) else result
    line = Result(op.family.rstrip("_"), values, {}, None, None, held(values))
    if kind := IN_PLACE.get(op.name):
        line = line._replace(name=op.family, distribution=kind(*args[1:]))
    elif op.family == "native_dropout":
        input, mask = args[0], result[1]
        distribution = DropoutMask(args[1], address_of_dropouts_input(local(input), local(mask)))
        drawn = torch.empty_strided(mask.shape, mask.stride(), dtype=input.dtype, device="meta")
        line = line._replace(drawn=drawn, values=held(mask), distribution=distribution)
    elif op.family == "multinomial":
        has_replacement = op.by_name(args, {})["replacement"] and args[1] > 1
        options = {"replacement": True} if has_replacement else {}
        line = line._replace(drawn=args[0], parameters={"num_samples": args[1], **options})
    elif kernel := _FUSED_ATTENTION.get(op.family):
        # The kernel keeps its mask to itself, so the rules must decide this line.
        p = op.by_name(args, {})["dropout_p"]
        scores = torch.empty(*args[0].shape[:-1], args[1].size(-2), dtype=torch.bool, device="meta")
        return Result(op.family, scores, {}, None, None, None, AttentionMask(p, kernel=kernel))
    if isinstance(values, DTensor) and not any(part.is_partial() for part in values.placements):
        sharded = args[0] if op.family == "multinomial" else values
        seeding = mode.filler.seeding if mode else "dtensor"
        line = line._replace(shard=shard_of(sharded), seeding=seeding)
    return line
