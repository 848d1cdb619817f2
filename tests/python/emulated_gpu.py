"""Has tensors in host memory stand for a GPU's, with the emulated back end in the place of CUDA."""

import ctypes
import os
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from shardrand import _core, _memory

# `./dev test` builds it there.
BUILT = Path(__file__).parents[2] / "build/release/tests/gpu/libemulated_module.so"
MODULE = Path(os.environ.get("SHARDRAND_EMULATED_MODULE", BUILT))

STEP = ctypes.CFUNCTYPE(None)
CPU_KERNEL = torch._C.DispatchKeySet(torch._C.DispatchKey.CPU)


class Gpu:
    """Inside `running` and `graph`, every tensor is on this GPU, and NumPy's arrays on the host."""

    def __init__(self, monkeypatch):
        self.library = ctypes.CDLL(str(MODULE))
        self.library.new_stream.restype = self.library.end_capture.restype = ctypes.c_void_p
        self.stream = ctypes.c_void_p(self.library.new_stream())
        self.monkeypatch = monkeypatch
        monkeypatch.setattr(torch.cuda, "CUDAGraph", SimpleNamespace)
        monkeypatch.setattr(torch.cuda, "graph", self.graph)
        self.launches()

    def launches(self):
        """Counts those since the last call."""
        return self.library.take_launches()

    @contextmanager
    def running(self):
        handle = self.stream.value
        with self.monkeypatch.context() as patch:
            patch.setattr(_memory, "device_of", lambda tensor: (_core.Vendor.nvidia, 0))
            patch.setattr(torch._C, "_cuda_getCurrentRawStream", {0: handle}.get, raising=False)
            patch.setattr(
                torch.cuda, "current_stream", lambda device: SimpleNamespace(cuda_stream=handle)
            )
            _core.stand_in_for_cuda(str(MODULE))
            try:
                yield
            finally:
                _core.stand_in_for_cuda(None)

    @contextmanager
    def graph(self, graph):
        """As `torch.cuda.graph`: work on the current stream is captured, and does not run."""
        self.library.begin_capture(self.stream)
        try:
            with self.running(), _Capture(self) as graph.capture:
                yield
        finally:
            work = ctypes.c_void_p(self.library.end_capture(self.stream))
        graph.replay = lambda: self.library.replay(work)


class _Capture(TorchDispatchMode):
    """Puts PyTorch's own kernels into the graph, between ours."""

    def __init__(self, gpu):
        super().__init__()
        self.gpu = gpu
        self.kept = []  # the graph's memory and steps

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        assert func is not torch.ops.aten._local_scalar_dense.default, "the host read a value"
        if func.namespace == "shardrand":
            with self:
                return func.redispatch(CPU_KERNEL, *args, **kwargs)
        if func._schema.is_mutable:
            self.defer(lambda: func(*args, **kwargs))
            return args[0]
        result = func(*args, **kwargs)
        self.kept.append(result)
        if not func.is_view:
            result.fill_(-4)
            if "empty" not in func.name():
                self.defer(lambda: result.copy_(func(*args, **kwargs)))
        return result

    def defer(self, step):
        self.kept.append(STEP(torch.no_grad()(step)))
        self.gpu.library.capture_call(self.gpu.stream, self.kept[-1])
