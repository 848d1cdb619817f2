"""Makes CUDA's autocast cast the CPU tensors that stand for a GPU's: masks depend on the dtype."""

import functools
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch._ops import OpOverload
from torch.utils._pytree import tree_leaves, tree_map_only
from torch.utils.checkpoint import DefaultDeviceType

from .._ops.capability import possible_capabilities
from .._recomputation import is_recomputing
from .._state import Mode, has_real_gpu, innermost
from .patch import Patch, patch_when

_KEY = torch._C.DispatchKey.AutocastCUDA
_KEYS = torch._C.DispatchKeySet(_KEY)

# The dispatcher tells which ops CUDA casts, but not how. The ops not named here go to float32.
_TO_16_BITS = {
    *("_convolution", "convolution", "conv1d", "conv2d", "conv3d", "conv_tbc", "prelu"),
    *("conv_transpose1d", "conv_transpose2d", "conv_transpose3d", "linear", "einsum", "matmul"),
    *("mm", "mv", "bmm", "addmm", "addmv", "addr", "addbmm", "baddbmm", "chain_matmul"),
    *("linalg_vecdot", "linalg_multi_dot", "scaled_dot_product_attention"),
    *("lstm_cell", "gru_cell", "rnn_tanh_cell", "rnn_relu_cell"),
}
_TO_THE_WIDEST = {
    *("addcdiv", "addcmul", "atan2", "bilinear", "cross", "dot", "vdot", "tensordot"),
    *("grid_sampler", "index_put", "scatter_add"),
}

_lock = threading.Lock()
_libraries: list[torch.library.Library] = []


@functools.cache
def _cast_ops() -> list[OpOverload[..., Any]]:
    names = torch._C._dispatch_get_registrations_for_dispatch_key("AutocastCUDA")
    parts = (name[6:].partition(".") for name in names if name.startswith("aten::"))
    return [getattr(getattr(torch.ops.aten, op), rest or "default") for op, _, rest in parts]


def _kernel(op: OpOverload[..., Any], original: Any, keys: Any, *args: Any, **kwargs: Any) -> Any:
    mode = innermost()
    with torch._C.DisableTorchFunction():
        tensors = [x for x in tree_leaves((args, kwargs)) if isinstance(x, torch.Tensor)]
        if mode is None or any(x.is_cuda for x in tensors):
            return original.call_boxed(keys, *args, **kwargs)

        def is_cast(x: torch.Tensor) -> bool:
            is_narrow = x.is_floating_point() and x.dtype != torch.float64
            return is_narrow and x.is_cpu and mode.takes(x.device, x)

        name, narrow = op.overloadpacket.__name__, torch.get_autocast_dtype("cuda")
        stays_narrow = name in _TO_16_BITS or (
            name in _TO_THE_WIDEST and all(x.dtype == narrow for x in filter(is_cast, tensors))
        )
        dtype = narrow if stays_narrow else torch.float32
        with torch._C._ExcludeDispatchKeyGuard(_KEYS):
            args, kwargs = tree_map_only(
                torch.Tensor, lambda x: x.to(dtype) if is_cast(x) else x, (args, kwargs)
            )
            return op(*args, **kwargs)


def _add_kernels() -> None:
    """This takes some milliseconds, so it waits until a program turns autocast on."""
    with _lock, warnings.catch_warnings():
        if not _libraries:
            warnings.simplefilter("ignore")  # PyTorch warns of a kernel that covers another.
            _libraries.append(torch.library.Library("aten", "IMPL"))
            for op in _cast_ops():
                kernel = functools.partial(_kernel, op, torch.library.get_kernel(op, _KEY))
                _libraries[0].impl(op, kernel, "AutocastCUDA", with_keyset=True)


def remove_kernels() -> None:
    while _libraries:
        _libraries.pop()._destroy()


@contextmanager
def reaching_cpu_tensors(mode: Mode) -> Iterator[None]:
    """A CPU tensor lacks the dispatch key of CUDA's autocast, so the thread supplies it."""
    if torch.is_autocast_enabled("cuda"):
        _add_kernels()
    elif not (has_real_gpu() or torch.is_autocast_enabled("cpu") or is_recomputing()):
        # A region that is open, yet casts on no device, may have turned itself off.
        torch.autocast_increment_nesting()
        mode.lost_autocast = torch.autocast_decrement_nesting() > 0 and innermost() is None
    with torch._C._IncludeDispatchKeyGuard(_KEY):
        yield


def _supports_bfloat16(mode: Mode, including_emulation: bool = True) -> bool:
    generator = mode.filler.generator
    is_amd = generator.gpu.startswith("amd")
    return including_emulation or is_amd or min(possible_capabilities(generator)) >= (8, 0)


def patches() -> Iterator[Patch]:
    create, set_enabled = torch.autocast.__init__, torch.set_autocast_enabled
    enter, leave = torch.autocast.__enter__, torch.autocast.__exit__

    def switch(mode: Mode, *args: Any) -> None:
        set_enabled(*args)
        if torch.is_autocast_enabled("cuda"):
            _add_kernels()

    # Made without a GPU or a mode, a region turns itself off and keeps no record of its wish.
    def init(self: Any, *args: Any, **kwargs: Any) -> None:
        create(self, *args, **kwargs)
        self._shardrand_has_its_wish = innermost() is not None

    def on_enter(self: Any) -> Any:
        if self.device == "cuda" and (mode := innermost()):
            self._shardrand_outer = mode, mode.lost_autocast
            mode.lost_autocast = not (vars(self).get("_shardrand_has_its_wish") or has_real_gpu())
        return enter(self)  # type: ignore[no-untyped-call]

    def on_exit(self: Any, *exception: Any) -> Any:
        if outer := vars(self).pop("_shardrand_outer", None):
            outer[0].lost_autocast = outer[1]
        return leave(self, *exception)

    yield Patch(torch.autocast, "__init__", init)
    yield Patch(torch.autocast, "__enter__", on_enter)
    yield Patch(torch.autocast, "__exit__", on_exit)
    yield patch_when(innermost, torch, "set_autocast_enabled", switch)
    yield patch_when(innermost, torch.cuda, "is_bf16_supported", _supports_bfloat16)
    common = torch.cuda.amp.common
    yield patch_when(innermost, common, "amp_definitely_not_available", lambda mode: False)
    # A checkpoint of CPU tensors brings back the autocast of this device.
    yield patch_when(innermost, DefaultDeviceType, "get_device_type", lambda mode: "cuda")
