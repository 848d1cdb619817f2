"""Replays recorded `torch.func._random` calls, one JSON object a line, through the command.

Usage: check_keys.py SHARDRAND TABLE
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

STORAGE = {"f16": "<u2", "bf16": "<u2", "f32": "<u4", "f64": "<u8"}
EPSILON = {"f16": 2**-10, "bf16": 2**-7, "f32": 2**-23, "f64": 2**-52}


def integers(nested, dtype="<u8"):
    return np.array(np.vectorize(lambda text: int(text, 16), otypes=[object])(nested), dtype)


def numbers(bits, dtype):
    if dtype == "bf16":
        return (bits.astype("<u4") << 16).view("<f4").astype(float)
    return bits.view(f"<f{bits.itemsize}").astype(float)


def agrees(command, row, key_file):
    def run(*arguments, dtype="<u8"):
        return np.frombuffer(subprocess.check_output([command, *arguments, "-o", "-"]), dtype)

    op = row["op"]
    if op == "key":
        return np.array_equal(run("key", "--key", row["seed"]), integers(row["out"]))
    np.save(key_file, integers(row["key"]))
    if op in ("split", "fold_in"):
        step = f"--split={row['num']}" if op == "split" else f"--fold-in={row['data']}"
        return np.array_equal(run("key", "--key", key_file, step), integers(row["out"]).ravel())

    dtype, a, b = row["dtype"], row["a"], row["b"]
    sampler = ["rand", f"--low={a}", f"--high={b}"]
    if op == "normal":
        sampler = ["randn", f"--mean={a}", f"--std={b}"]
    tensor = [f"--dtype={dtype}", f"--shape={row['shape']}"]
    ours = run(*sampler, *tensor, "--key", key_file, dtype=STORAGE[dtype])
    theirs = integers(row["bits"], STORAGE[dtype])
    if row["portable"]:
        return np.array_equal(ours, theirs)
    # The tolerances of docs/streams.md.
    scale = max(abs(a), abs(b)) if op == "uniform" else abs(a) + 8 * b
    return np.abs(numbers(ours, dtype) - numbers(theirs, dtype)).max() <= EPSILON[dtype] * scale


if __name__ == "__main__":
    rows = [json.loads(line) for line in Path(sys.argv[2]).read_text().splitlines()]
    with tempfile.TemporaryDirectory() as folder:
        failed = [row for row in rows if not agrees(sys.argv[1], row, f"{folder}/keys.npy")]
    print(*failed, f"keys: {len(rows) - len(failed)} passed, {len(failed)} failed", sep="\n")
    sys.exit(1 if failed or not rows else 0)
