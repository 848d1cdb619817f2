"""The DLPack protocol, against producers of every age. A mock GPU's memory is never written."""

import ctypes
from typing import Any

import numpy as np
import oracle
import pytest
from numpy.testing import assert_array_equal

import shardrand as sr

CPU, CUDA, CUDA_HOST, ROCM, CUDA_MANAGED = 1, 2, 3, 10, 13
IS_COPIED = 2


class Header(ctypes.Structure):
    """The start of a DLManagedTensorVersioned."""

    _fields_ = (
        *((name, ctypes.c_uint32) for name in ("major", "minor")),
        *((name, ctypes.c_void_p) for name in ("manager", "deleter")),
        ("flags", ctypes.c_uint64),
        ("data", ctypes.c_void_p),
        *((name, ctypes.c_int32) for name in ("device_type", "device_id")),
    )


def header_of(capsule: object) -> Header:
    signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    get_pointer = signature(("PyCapsule_GetPointer", ctypes.pythonapi))
    return Header.from_address(get_pointer(capsule, b"dltensor_versioned"))


class Producer:
    """Exports four zeros, with `fields` written over the capsule's own."""

    def __init__(self, **fields: int) -> None:
        self.values = np.zeros(4, np.float32)
        self.fields = fields
        self.requests: list[dict[str, Any]] = []

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.fields.get("device_type", CPU), self.fields.get("device_id", 0)

    def __dlpack__(self, **request: Any) -> object:
        self.requests.append(request)
        capsule = self.values.__dlpack__(max_version=(1, 0))
        for name, value in self.fields.items():
            setattr(header_of(capsule), name, value)
        return capsule


class PrefersToCopy(Producer):
    def __dlpack__(self, *, copy: bool | None = None, **request: Any) -> object:
        return (self.values if copy is False else self.values.copy()).__dlpack__(**request)


class MustCopy(Producer):
    def __dlpack__(self, *, copy: bool | None = None, **request: Any) -> object:
        if copy is False:
            raise BufferError("the data is compressed")
        return self.values.copy().__dlpack__(**request)


class BeforeCopy(Producer):
    def __dlpack__(self, *, stream: int | None = None, max_version: object = None) -> object:
        return super().__dlpack__(stream=stream)


class BeforeVersions(Producer):
    def __dlpack__(self, *, stream: int | None = None) -> object:
        return super().__dlpack__(stream=stream) if self.fields else self.values.__dlpack__()


class BeforeStreams(Producer):
    def __dlpack__(self) -> object:
        return self.values.__dlpack__()


@pytest.fixture
def fills(monkeypatch: pytest.MonkeyPatch) -> list[tuple[int | None, int]]:
    """The device and stream of each fill, which stops at the extension's door."""
    calls: list[tuple[int | None, int]] = []
    monkeypatch.setattr(
        sr._core.Draw,
        "fill",
        lambda _, to, threads, stream, inputs: calls.append((to.device, stream)),
    )
    return calls


@pytest.mark.parametrize("kind", [PrefersToCopy, BeforeCopy, BeforeVersions, BeforeStreams])
def test_the_producers_own_memory_is_filled(gen: sr.Generator, kind: type[Producer]) -> None:
    assert_array_equal(gen.fill(sr.Uniform(), kind()).values, oracle.rand(42, 4))


@pytest.mark.parametrize(
    ("out", "error", "message"),
    [
        (MustCopy(), TypeError, "MustCopy that refuses: the data is compressed"),
        (Producer(flags=IS_COPIED), ValueError, "memory of a Producer, got a copy"),
        (BeforeCopy(flags=IS_COPIED), ValueError, "got a copy"),
        (Producer(major=2), ValueError, "expected DLPack 1, got version 2"),
    ],
)
def test_a_copy_or_an_unknown_version_is_refused(
    gen: sr.Generator, out: Producer, error: type[Exception], message: str
) -> None:
    with pytest.raises(error, match=message):
        gen.fill(sr.Uniform(), out)
    assert gen.get_offset() == 0


@pytest.mark.parametrize("kind", [Producer, BeforeCopy, BeforeVersions])
@pytest.mark.parametrize(
    ("device_type", "stream", "announced"),
    [
        (CUDA, None, None),
        (CUDA, 0, 1),
        (CUDA, 2, 2),
        (CUDA, 0xBEEF, 0xBEEF),
        (CUDA_MANAGED, 0, 1),
        (CUDA_MANAGED, 0xBEEF, 0xBEEF),
        (ROCM, None, None),
        (ROCM, 0, 0),
        (ROCM, 1, 0),
        (ROCM, 0xBEEF, 0xBEEF),
    ],
)
def test_the_producer_learns_the_stream(
    gen: sr.Generator,
    fills: list[tuple[int | None, int]],
    kind: type[Producer],
    device_type: int,
    stream: int | None,
    announced: int | None,
) -> None:
    out = kind(device_type=device_type)
    gen.fill(sr.Uniform(), out, stream=stream)
    gen.draw(sr.Uniform(), 4).fill(out, stream=stream)
    assert [request["stream"] for request in out.requests] == [announced] * 2
    assert [used for _, used in fills] == [stream or 0] * 2


@pytest.mark.parametrize(
    ("device_type", "stream", "message"),
    [(ROCM, 2, "per-thread"), (CUDA, -1, "stream"), (CUDA_HOST, 7, "none for CPU memory")],
)
def test_a_bad_stream_never_reaches_the_producer(
    gen: sr.Generator, device_type: int, stream: int, message: str
) -> None:
    out = Producer(device_type=device_type)
    with pytest.raises(ValueError, match=message):
        gen.fill(sr.Uniform(), out, stream=stream)
    assert all(request["stream"] is None for request in out.requests)


def test_only_its_address_tells_where_managed_memory_is(
    gen: sr.Generator, fills: list[tuple[int | None, int]]
) -> None:
    gen.fill(sr.Uniform(), Producer(device_type=CUDA, device_id=3))
    gen.fill(sr.Uniform(), Producer(device_type=CUDA_MANAGED, device_id=0))
    assert [device for device, _ in fills] == [3, None]
