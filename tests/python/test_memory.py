import array
import ctypes
import multiprocessing
import sys
import threading

import h100
import numpy as np
import oracle
import pytest
import torch
from numpy.testing import assert_array_equal

import shardrand as sr

VALUES = oracle.rand(42, 12)


class Exporter:
    def __init__(self, owner):
        self.owner = owner

    def __dlpack__(self, **options):
        return self.owner.__dlpack__(**options)


@pytest.mark.parametrize(
    "out",
    [
        np.zeros(12, np.float32),
        array.array("f", [0] * 12),
        memoryview(bytearray(48)).cast("f"),
        (ctypes.c_float * 12)(),
        multiprocessing.RawArray("f", 12),
        torch.zeros(12),
        torch.zeros(40)[3:39:3],
    ],
    ids=type,
)
def test_fills_in_place(gen, out):
    assert gen.fill(sr.Uniform(), out) is out
    assert_array_equal(np.asarray(out), VALUES)


@pytest.mark.parametrize("lend", [lambda tensor: tensor, Exporter], ids=["tensor", "dlpack"])
def test_bfloat16(lend):
    tensor = torch.empty(1000, dtype=torch.bfloat16)
    h100.generator().fill(sr.Uniform(), lend(tensor))
    assert h100.sha256(tensor.view(torch.int16).numpy()) == h100.HASHES["rand bfloat16"]


def test_strides_decide_a_generators_values_but_not_a_draws(gen, twin):
    storage = np.zeros((4, 6), np.float32)
    view = storage[:, ::2].T
    assert_array_equal(gen.fill(sr.Uniform(), view), VALUES.reshape(4, 3).T)
    assert_array_equal(twin.draw(sr.Uniform(), (3, 4)).fill(view[::-1]), VALUES.reshape(3, 4))
    assert not storage[:, 1::2].any()


def test_ctypes_of_any_shape(gen, twin):
    grid = gen.fill(sr.Uniform(), (ctypes.c_float * 4 * 3)())
    assert_array_equal(np.asarray(grid), VALUES.reshape(3, 4))
    assert twin.fill(sr.Uniform(), ctypes.c_float()).value == VALUES[0]


def test_autograd_notices_a_fill(gen):
    weight = torch.ones(3, requires_grad=True)
    loss = (weight * weight).sum()
    with torch.no_grad():
        gen.fill(sr.Uniform(), weight)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_other_threads_run_during_a_fill(gen):
    """With switching off, the watcher can only ever run while a fill has let go of the GIL."""
    out = np.zeros(2**22, np.float32)
    draw, go, ran = gen.draw(sr.Normal(), out.shape), threading.Event(), []
    watcher = threading.Thread(target=lambda: (go.wait(), ran.append(True)))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        watcher.start()
        go.set()
        for _ in range(500):
            if not ran:
                draw.fill(out, threads=1)
        assert ran
    finally:
        sys.setswitchinterval(interval)
        watcher.join()


def read_only():
    values = np.zeros(4, np.float32)
    values.flags.writeable = False
    return values


@pytest.mark.parametrize(
    ("out", "error", "message"),
    [
        (read_only(), ValueError, "read-only"),
        (memoryview(bytes(16)).cast("f"), ValueError, "read-only"),
        ([0.0] * 4, TypeError, "DLPack or buffer object"),
        (None, TypeError, "DLPack or buffer object"),
        (np.zeros(4, ">f4"), TypeError, "native byte order"),
        (np.zeros(4, object), TypeError, "of numbers"),
        (np.frombuffer(bytearray(17), np.float32, offset=1), ValueError, "divisible by 4"),
        (Exporter(torch.zeros(4, dtype=torch.float8_e5m2)), ValueError, "DLPack type code"),
        (torch.zeros(4, dtype=torch.float8_e5m2), ValueError, "dtype: expected"),
        (torch.zeros(1).expand(4), ValueError, "not to overlap"),
        (torch.zeros(4, device="meta"), ValueError, "got one on meta"),
        (torch.zeros(4).to_sparse(), ValueError, "sparse"),
        (torch.zeros(4, dtype=torch.complex64).conj(), ValueError, "conjugated"),
        (torch.zeros(4, requires_grad=True), ValueError, "no_grad"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unsuitable_memory_is_refused(gen, out, error, message):
    with pytest.raises(error, match=message):
        gen.fill(sr.Uniform(), out)
    assert gen.get_offset() == 0


def test_a_draw_refuses_another_shape_dtype_or_a_stream(gen):
    draw = gen.draw(sr.Uniform(), 4)
    with pytest.raises(ValueError, match=r"\(4,\)"):
        draw.fill(np.zeros(5, np.float32))
    with pytest.raises(ValueError, match="float32"):
        draw.fill(np.zeros(4))
    with pytest.raises(ValueError, match="stream: expected none"):
        draw.fill(np.zeros(4, np.float32), stream=0)


def test_a_list_is_filled_as_by_one_call_for_each(gen):
    draws = [gen.draw(sr.Uniform(), size) for size in (5, 0, 700, 5)]
    tied, weight = np.zeros(5, np.float32), torch.zeros(1400)
    version = weight._version
    sr.fill(iter(draws), iter([tied, torch.zeros(0), weight[::2], tied]), threads=1)
    assert_array_equal(weight[::2], oracle.rand(42, 700, 4))
    assert_array_equal(tied, oracle.rand(42, 5, 8))
    assert weight._version > version
    assert not weight[1::2].any()
    sr.fill([], [])


@pytest.mark.parametrize(
    ("draw", "outs", "error", "message"),
    [
        (None, [], ValueError, "outs: expected one for each of 2 draws, got 1"),
        (None, [np.zeros(5, np.float32)], ValueError, "at position 1"),
        (sr.Uniform(), [np.zeros(4, np.float32)], TypeError, "draws: expected shardrand.Draw"),
        (sr.HostGenerator(0).draw(sr.Uniform(), 4), [torch.zeros(4)], TypeError, "HostGenerator"),
    ],
)
def test_one_bad_pair_stops_a_list(gen, draw, outs, error, message):
    good, first = gen.draw(sr.Uniform(), 4), np.zeros(4, np.float32)
    with pytest.raises(error, match=message):
        sr.fill([good, draw or good], [first, *outs])
    assert not first.any()


class ClaimsToBeOnCuda(torch.Tensor):
    is_cpu, is_cuda, device = False, True, torch.device("cuda", 99)  # which no machine has


def test_a_cuda_tensor_goes_to_its_devices_current_stream(gen, monkeypatch):
    """Up to the extension's door: what lies behind it needs a GPU."""
    streams = {ClaimsToBeOnCuda.device: type("Stream", (), {"cuda_stream": 0xBEEF})}
    monkeypatch.setattr(torch.cuda, "current_stream", streams.get)
    calls = []
    monkeypatch.setattr(
        sr._core.Draw,
        "fill",
        lambda _, to, threads, stream, inputs: calls.append((to.on_host, stream)),
    )
    tensor = torch.zeros(2, 2).as_subclass(ClaimsToBeOnCuda)
    gen.fill(sr.Uniform(), tensor)
    gen.fill(sr.Uniform(), tensor, stream=7)
    assert calls == [(False, 0xBEEF), (False, 7)]


def test_the_mode_refuses_to_be_captured_in_a_graph(gen, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_current_stream_capturing", lambda: True)
    tensor = torch.zeros(4).as_subclass(ClaimsToBeOnCuda)
    with sr.torch.mode(gen), pytest.raises(NotImplementedError, match="CUDA graph"):
        tensor.uniform_()


def test_a_missing_back_end_or_device_is_an_error_and_moves_nothing(gen, monkeypatch):
    stream = type("Stream", (), {"cuda_stream": 0})
    monkeypatch.setattr(torch.cuda, "current_stream", lambda device: stream)
    with pytest.raises(RuntimeError, match=r"^(cuda|hip): "):
        gen.fill(sr.Uniform(), torch.zeros(4).as_subclass(ClaimsToBeOnCuda))
    assert gen.get_offset() == 0


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_cuda_tensor_gets_pytorchs_values():
    generator = sr.Generator(42, gpu=torch.cuda.get_device_name())
    torch.manual_seed(42)
    with torch.cuda.stream(torch.cuda.Stream()):
        ours = generator.fill(sr.Uniform(), torch.empty(10**6, device="cuda"))
        assert torch.equal(ours, torch.rand(10**6, device="cuda"))
