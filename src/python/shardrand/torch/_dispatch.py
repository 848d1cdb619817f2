"""Sees every op, and decides for each random one: ours, PyTorch's, or an error."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch._ops import HigherOrderOperator, OpOverload
from torch.distributed.tensor import DTensor
from torch.utils._python_dispatch import _get_current_dispatch_mode_stack

from .._distributions import Exponential
from . import _releases
from ._custom_functions import note_forward_passes
from ._frames import never_compiled
from ._host_watch import host_watch
from ._ops import custom, gathered, host, rank_seeds
from ._ops.random_ops import RandomOp, device_of, is_custom, random_op
from ._state import FAKE, Mode, pytorchs_generators

# Off the GPU, attention, RNNs and TorchScript reach `bernoulli_` where a GPU runs a fused kernel
# with another stream. These functions are the ones that reach it on a GPU too.
_BERNOULLI_CALLERS = {
    *("bernoulli", "bernoulli_", "dropout_", "dropout1d", "dropout2d", "dropout3d"),
    *("alpha_dropout", "feature_dropout", "feature_alpha_dropout"),
    *("alpha_dropout_", "feature_dropout_", "feature_alpha_dropout_"),
}

# Dropout and sampling run where the model does, unlike initialisers and shuffles.
_OPS_OF_MODELS = ("dropout", "bernoulli", "attention", "multinomial")

# These operators of `torch._prims.rng_prims` save or swap a generator's state round one op.
_STATE_OPERATORS = {
    *("run_and_save_rng_state", "run_with_rng_state"),
    *("graphsafe_run_with_rng_state", "run_dtensor_rng_op"),
}

# The ids of the ops met so far that neither draw nor run the program's code.
_ORDINARY_OPS: set[int] = set()


class DispatchMode(Mode):
    supports_higher_order_operators = True

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """`never_compiled` does that, without PyTorch's wrapper around every op."""
        return False

    @never_compiled
    def __torch_dispatch__(
        self,
        func: OpOverload[..., Any],
        types: Iterable[type],
        args: Sequence[Any] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        kwargs = kwargs or {}
        if id(func) in _ORDINARY_OPS and not types and not gathered.copies:
            return func(*args, **kwargs)
        if isinstance(func, HigherOrderOperator):
            return self._run_operator(func, args, kwargs)
        if (types or gathered.copies) and func._schema.is_mutable:
            gathered.require_lasting_writes(func, args, kwargs)
        if (op := random_op(func)) is not None:
            return self._run_random(op, func, types, args, kwargs)
        if is_custom(func):
            kernel = custom.kernel_of(func, types, args, kwargs)
            # Another dispatch mode may be waiting to see the op whole.
            if kernel is not None and not _get_current_dispatch_mode_stack():
                with self._reentered():
                    return kernel(*args, **kwargs)
            return func(*args, **kwargs)
        _ORDINARY_OPS.add(id(func))
        result = func(*args, **kwargs)
        if DTensor in types and func.is_view:
            gathered.note_view(args[0], result)
        return result

    def _run_random(
        self,
        op: RandomOp,
        func: OpOverload[..., Any],
        types: Iterable[type],
        args: Sequence[Any],
        kwargs: dict[str, Any],
    ) -> Any:
        arguments = op.by_name(args, kwargs)
        if not op.draws(arguments):
            return func(*args, **kwargs)
        with torch._C.DisableTorchFunction():  # Else the function mode would see our own steps.
            device, generator = device_of(arguments), arguments.get("generator")
            if DTensor in types and self.filler.seeding == "dtensor" and self.mark is not False:
                rank_seeds.share_rank_zeros(self.filler.generator, func, args[0])
            if not self.takes(device, op.sided(arguments) if self.where == "replay" else ()):
                return self._draw_pytorchs(op, func, arguments, args, kwargs)
            if generator is None:
                return self._draw(op, device, arguments, args, kwargs)
            if DTensor in types:
                raise ValueError(f"generator: expected none for {op.name} on a DTensor in the mode")
            if self.where == "replay" and self.mark is None:
                raise RuntimeError("Expected a 'cuda' device type for generator but found 'cpu'")
            return self._draw_pytorchs(op, func, arguments, args, kwargs)

    def _draw(
        self,
        op: RandomOp,
        device: torch.device,
        arguments: dict[str, Any],
        args: Sequence[Any],
        kwargs: dict[str, Any],
    ) -> Any:
        filler = self.filler
        if op.kernel is None:
            if op.composite is None:
                raise filler.refusal(op.name)
            with torch._C._EnableTorchFunction(), self:
                return op.composite(*args, **kwargs)
        if args and getattr(args[0], "is_nested", False):
            raise filler.refusal(f"{op.name} on a nested tensor")
        is_real = device.type == "cuda"
        if op.name == "aten::bernoulli_.float" and not is_real:
            if filler.caller not in _BERNOULLI_CALLERS:
                raise filler.refusal(f"{op.name} as a part of dropout")
        elif op.family == "multinomial" and _releases.is_in_doubt(filler.generator):
            is_a_race = arguments["num_samples"] == 1 or not arguments["replacement"]
            if is_a_race and not isinstance(args[0], DTensor):
                filler.require_agreed_release(args[0], args[0], Exponential())
        kwargs.pop("generator", None)
        if not op.is_seeded or self.is_lent:
            return op.kernel(filler, *args, **kwargs)
        self.gpu_draws += 1
        note_forward_passes(self, uses_gpu=True)
        if not is_real:
            return op.kernel(filler, *args, **kwargs)
        self.gpu.claim(device.index)
        self.follow()
        result = op.kernel(filler, *args, **kwargs)
        if generators := pytorchs_generators():
            index = torch.cuda.current_device() if device.index is None else device.index
            self.gpu.claim(index)
            self.follow(generators[index])
        return result

    def _draw_pytorchs(
        self,
        op: RandomOp,
        func: OpOverload[..., Any],
        arguments: dict[str, Any],
        args: Sequence[Any],
        kwargs: dict[str, Any],
    ) -> Any:
        is_idle = self.is_shadowed or self.gpu.is_gone or torch._C._get_dispatch_mode(FAKE)
        device, generator = device_of(arguments), arguments.get("generator")
        if is_idle or not op.is_seeded or device.type == "meta":
            return func(*args, **kwargs)
        stream = self.filler.generator
        if generator is None and device.type == "cpu":
            self.note_host_draw()
            note_forward_passes(self)
            if self.mark is None and any(name in op.family for name in _OPS_OF_MODELS):
                self.unmarked_op = self.filler.caller or op.family
            for check in self.host_checks:
                check(stream)
        with host_watch.seen_move():
            if device.type == "cpu" and stream.torch != _releases.INSTALLED:
                with host.AsInRelease(stream):
                    result = func(*args, **kwargs)
            else:
                result = func(*args, **kwargs)
        if generator is not None and self.traces_pytorchs and self.filler.tracer:
            self.filler.tracer.write_pytorchs(op.family, generator, result)
        return result

    def _run_operator(
        self, operator: HigherOrderOperator, args: Sequence[Any], kwargs: dict[str, Any]
    ) -> Any:
        if operator.name() not in _STATE_OPERATORS:
            return operator(*custom.with_bodies_inside(self._reentered, args), **kwargs)
        start = next(i for i, argument in enumerate(args) if callable(argument)) + 1
        arguments = {**{str(i): x for i, x in enumerate(args[start:])}, **kwargs}
        is_gpus = self.takes(device_of(arguments), list(arguments.values()))
        key = torch._C.DispatchKey.CUDA if is_gpus else torch._C.DispatchKey.CPU
        if key not in operator.py_kernels:
            return operator(*args, **kwargs)
        with self:
            return operator.py_kernels[key](*args, **kwargs)

    @contextmanager
    def _reentered(self) -> Iterator[None]:
        with self.seeing_functions(), self:
            yield
