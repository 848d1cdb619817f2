"""Reads the arrays in what `torch.save`, `numpy.savez` and `pickle` wrote, and runs none of it.

It needs NumPy alone. The standalone command prints this file, as a script that converts an archive
to safetensors: python -c "$(shardrand converter)" ARCHIVE NEW_FILE [MOST_BYTES_OF_AN_ENTRY]
"""

from __future__ import annotations

import io
import json
import mmap
import os
import pickle
import struct
import sys
import zipfile
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any, NamedTuple

import numpy as np

_LEGACY_MAGIC = 0x1950A86A20F9469CFC6C
_STORAGE_DTYPES = {
    **{"Double": "float64", "Float": "float32", "Half": "float16", "BFloat16": "bfloat16"},
    **{"Long": "int64", "Int": "int32", "Short": "int16", "Char": "int8", "Byte": "uint8"},
    **{"Bool": "bool", "ComplexFloat": "complex64", "ComplexDouble": "complex128"},
}


class Entry(NamedTuple):
    name: str
    dtype: str  # or, without an array, what the entry is
    array: np.ndarray[Any, Any] | None  # bfloat16 comes as uint16


class _Record:
    """Takes the place of every class and function that a pickle names, and keeps what it gets."""

    maker = ""
    args: tuple[Any, ...]
    state: Any
    members: list[tuple[Any, Any]]

    def __new__(cls, *args: Any, **options: Any) -> Any:
        if cls.maker == "getattr":  # which is how a nested class is pickled
            return _record_class("")
        record = super().__new__(cls)
        record.args, record.state, record.members = args, None, []
        return record

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __setitem__(self, key: Any, value: Any) -> None:
        self.members.append((key, value))

    def extend(self, values: Iterable[Any]) -> None:
        self.members.extend(enumerate(values, len(self.members)))


def _record_class(name: str) -> type[_Record]:
    return type("Record", (_Record,), {"maker": name})


class _Storage:
    def __init__(self, kind: Any) -> None:
        self.dtype = _STORAGE_DTYPES.get(kind.maker.removesuffix("Storage"), kind.maker)
        self.data = memoryview(b"")


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file, encoding="latin1")
        self.storages: dict[str, _Storage] = {}

    def find_class(self, module: str, name: str) -> type[_Record]:
        return _record_class(name)

    def persistent_load(self, pid: Any) -> Any:
        if pid[0] != "storage":
            return None
        return self.storages.setdefault(pid[2], _Storage(pid[1]))


def read(path: str | bytes) -> list[Entry]:
    """The arrays, lists of integers and byte strings, under names like "model.layers.0.weight"."""
    try:
        with open(path, "rb") as file:
            mapped = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
            load = _load_zip if bytes(mapped[:2]) == b"PK" else _load_pickle
            return list(_entries(load(file, mapped), "", {}))
    except Exception as error:  # a damaged file can make these raise nearly anything
        reason = f"{type(error).__name__}: {error}"
        raise ValueError(f"cannot load {os.fsdecode(path)!r}: {reason}") from error


def _load_zip(file: IO[bytes], mapped: memoryview) -> Any:
    # PyTorch's archives end in 98 bytes of records, which say where they themselves begin.
    tag, _, begin = struct.unpack("<4sIQ", mapped[-42:-26])
    if tag == b"PK\x06\x07" and begin + 98 != len(mapped):
        raise ValueError("it is several archives in a row, as torch.distributed.checkpoint writes")
    archive = zipfile.ZipFile(file)

    def contents(name: str) -> memoryview:
        member = archive.getinfo(name)
        if member.compress_type != zipfile.ZIP_STORED:
            return memoryview(archive.read(name))
        start = member.header_offset + 30
        start += sum(struct.unpack_from("<HH", mapped, start - 4))
        return mapped[start : start + member.file_size]

    names = archive.namelist()
    if all(name.endswith(".npy") for name in names):
        return {name.removesuffix(".npy"): _npy(contents(name)) for name in names}
    folder = names[0].partition("/")[0]
    if f"{folder}/data.pkl" not in names:
        raise ValueError("it is a zip file, but not of torch.save or numpy.savez; unpack it first")
    if f"{folder}/byteorder" in names and bytes(contents(f"{folder}/byteorder")) != b"little":
        raise ValueError("it is from a big-endian machine")
    unpickler = _Unpickler(io.BytesIO(contents(f"{folder}/data.pkl")))
    value = unpickler.load()
    for key, storage in unpickler.storages.items():
        storage.data = contents(f"{folder}/data/{key}")
    return value


def _npy(contents: memoryview) -> Any:
    if b"'|O'" in bytes(contents[:64]):
        return Entry("", "pickled objects", None)
    return np.load(io.BytesIO(contents), allow_pickle=False)


def _load_pickle(file: IO[bytes], mapped: memoryview) -> Any:
    """A plain pickle, or the five pickles and then the storages that PyTorch wrote before 1.6."""
    value = _Unpickler(file).load()
    if type(value) is not int or value != _LEGACY_MAGIC:
        return value
    for _ in ("protocol", "system"):
        _Unpickler(file).load()
    unpickler = _Unpickler(file)
    value = unpickler.load()
    keys, position = _Unpickler(file).load(), file.tell()
    for storage in map(unpickler.storages.__getitem__, keys):
        size = struct.unpack_from("<Q", mapped, position)[0] * _held_as(storage.dtype).itemsize
        storage.data = mapped[position + 8 : position + 8 + size]
        position += 8 + size
    return value


def _held_as(dtype: str) -> np.dtype[Any]:
    return np.dtype({"bfloat16": "uint16", "UntypedStorage": "uint8"}.get(dtype, dtype))


def _tensor(storage: Any, offset: int, shape: Any, strides: Any, *others: Any) -> Entry:
    if isinstance(storage, _Record):  # a plain pickle holds each storage as a whole legacy file
        saved = _bytes(storage.args[0])
        storage = _load_pickle(io.BytesIO(saved), memoryview(saved))
    dtype = next((vars(kind)["maker"] for kind in others if isinstance(kind, type)), storage.dtype)
    if any(isinstance(other, dict) and any(other.values()) for other in others):
        return Entry("", "a negated or conjugated view", None)
    if dtype not in (*_STORAGE_DTYPES.values(), "uint16", "uint32", "uint64"):
        return Entry("", f"{dtype}, which is no dtype that PyTorch draws", None)
    held = _held_as(dtype)
    last = offset + sum((size - 1) * step for size, step in zip(shape, strides, strict=True))
    if 0 in shape:
        return Entry("", dtype, np.empty(shape, held))
    if min((offset, *shape, *strides)) < 0 or (last + 1) * held.itemsize > len(storage.data):
        raise ValueError("a tensor reaches beyond its data, so the file is truncated or damaged")
    steps = [step * held.itemsize for step in strides]
    return Entry("", dtype, np.ndarray(shape, held, storage.data, offset * held.itemsize, steps))


def _bytes(value: Any) -> bytes:
    """Pickle's second protocol spells bytes as a call on Latin-1 text."""
    while isinstance(value, _Record):
        value = value.args[0] if value.args else b""
    return value.encode("latin1") if isinstance(value, str) else memoryview(value).tobytes()


def _numpy_array(data: Any, dtype: _Record, shape: Any, order: Any) -> Any:
    code = dtype.state[1] + dtype.args[0]
    if code[1] not in "biufc":
        return data if isinstance(data, list) else None
    return np.frombuffer(_bytes(data), code).reshape(shape, order=order)


def _reconstructed(record: _Record) -> Any:
    _, shape, dtype, is_fortran, data = record.state
    return _numpy_array(data, dtype, shape, "F" if is_fortran else "C")


def _subclass(record: _Record) -> Any:
    rebuild, _, arguments, attributes = record.args
    return {"": rebuild(*arguments), **dict(_members(attributes))}


_MEANINGS: dict[str, Callable[[_Record], Any]] = {
    **dict.fromkeys(
        ("_rebuild_tensor", "_rebuild_tensor_v2", "_rebuild_tensor_v3"),
        lambda record: _tensor(*record.args),
    ),
    **dict.fromkeys(
        ("_rebuild_parameter", "_rebuild_parameter_with_state"), lambda record: record.args[0]
    ),
    **dict.fromkeys(
        ("_rebuild_wrapper_subclass", "_rebuild_meta_tensor_no_storage", "Size"),
        lambda record: None,
    ),
    **dict.fromkeys(("encode", "bytearray"), _bytes),
    "_rebuild_sparse_tensor": lambda record: Entry("", "a sparse tensor", None),
    "_rebuild_from_type_v2": _subclass,
    "_reconstruct": lambda record: _reconstructed(record) if record.state else None,
    "_frombuffer": lambda record: _numpy_array(*record.args[:4]),
    "scalar": lambda record: None,
}


def _members(value: Any) -> Iterable[tuple[Any, Any]]:
    if isinstance(value, _Record):
        return [*value.members, *_members(value.state), *enumerate(value.args)]
    if isinstance(value, dict):
        return value.items()
    return enumerate(value) if isinstance(value, list | tuple) else ()


def _entries(value: Any, name: str, seen: dict[int, Any]) -> Iterator[Entry]:
    while isinstance(value, _Record) and value.maker in _MEANINGS:
        value = _MEANINGS[value.maker](value)
    if isinstance(value, bytes | bytearray):
        value = np.frombuffer(value, np.uint8)
    elif type(value) in (list, tuple) and len(value) > 1 and all(map(_is_int64, value)):
        value = np.array(value, np.int64)
    if isinstance(value, np.ndarray):
        native = value.astype(value.dtype.newbyteorder("="), copy=False)
        yield Entry(name, native.dtype.name, native)
    elif isinstance(value, Entry):
        yield value._replace(name=name)
    elif id(value) not in seen:  # a container may hold itself, or another many times over
        seen[id(value)] = value
        for key, member in _members(value):
            # A key may be a torch.device.
            text = ":".join(map(str, key.args)) if isinstance(key, _Record) else str(key)
            text = text.encode(errors="replace").decode()
            yield from _entries(member, f"{name}.{text}" if name and text else name + text, seen)


def _is_int64(value: Any) -> bool:
    return type(value) is int and -(2**63) <= value < 2**63


def _convert(source: str, target: str, most_bytes: str = "inf") -> None:
    header: dict[str, Any] = {}
    arrays, size = [], 0
    for name, dtype, array in read(source):
        if array is None or array.dtype.kind not in "iuf" or array.nbytes > float(most_bytes):
            continue
        code = "BF16" if dtype == "bfloat16" else f"{array.dtype.kind.upper()}{8 * array.itemsize}"
        while name in header:
            name += "'"
        ends = [size, size := size + array.nbytes]
        header[name] = {"dtype": code, "shape": array.shape, "data_offsets": ends}
        arrays.append(array)
    text = json.dumps(header).encode()
    with open(target, "xb") as file:
        file.write(struct.pack("<Q", len(text)) + text)
        file.writelines(array.tobytes() for array in arrays)


if __name__ == "__main__":
    _convert(*sys.argv[1:])
