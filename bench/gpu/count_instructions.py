"""Counts sm_90 instructions per value in the main loops of our kernels and of PyTorch-style ones.

Exits with status 1 if one of ours is over its limit.
"""

import argparse
import os
import re
import subprocess
import sys
from dataclasses import dataclass


@dataclass(frozen=True)
class Case:
    name: str
    element_size: int
    ours: str  # patterns for mangled names
    peer: str
    limit: float


CASES = [
    Case("float32 uniform", 4, r"VectorKernel.*14UniformSamplerIfEEf", "uniform_float32", 16),
    Case("float32 normal", 4, r"VectorKernel.*NativeNormal.*EEfE", "normal_float32", 28),
    Case("bfloat16 normal", 2, r"VectorKernel.*NativeNormal.*8BFloat16", "normal_bfloat16", 28),
]


def dump(cuobjdump: str, binary: str, *options: str) -> str:
    command = [cuobjdump, "-arch", "sm_90", *options, binary]
    # It looks for nvdisasm, which lies beside it, on the path.
    env = {**os.environ, "PATH": os.path.dirname(cuobjdump) + os.pathsep + os.environ["PATH"]}
    return subprocess.run(command, check=True, capture_output=True, text=True, env=env).stdout


def main_loop(cuobjdump: str, binary: str, pattern: str) -> list[str]:
    """The longest stretch from a backward branch's target to the branch."""
    names = re.findall(r"Function (\w+):", dump(cuobjdump, binary, "-res-usage"))
    (name,) = [name for name in names if re.search(pattern, name)]
    sass = dump(cuobjdump, binary, "-sass", "-fun", name)
    code = {int(at, 16): text for at, text in re.findall(r"/\*([0-9a-f]{4,})\*/\s+(.*?);", sass)}
    branches = [(re.search(r"\bBRA\b.*(0x\w+)", text), at) for at, text in code.items()]
    loops = [(int(target[1], 16), at) for target, at in branches if target]
    first, last = max(loops, key=lambda loop: loop[1] - loop[0])
    return [text for at, text in code.items() if first <= at <= last]


def per_value(loop: list[str], element_size: int) -> float:
    stores = re.findall(r"\bSTG\.E(?:\.[US]?(\d+))?", "\n".join(loop))
    stored_bytes = sum(int(bits or 32) for bits in stores) // 8
    return len(loop) * element_size / stored_bytes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cuobjdump")
    parser.add_argument("ours", help="libshardrand_cuda.a")
    parser.add_argument("peer", help="torch_style.cu, compiled")
    args = parser.parse_args()

    print("| Instructions per value | shardrand | Limit | PyTorch-style |\n|---|---:|---:|---:|")
    over = False
    for case in CASES:
        ours = per_value(main_loop(args.cuobjdump, args.ours, case.ours), case.element_size)
        peer = per_value(main_loop(args.cuobjdump, args.peer, case.peer), case.element_size)
        print(f"| {case.name} | {ours:.1f} | {case.limit} | {peer:.1f} |")
        over |= ours > case.limit
    return int(over)


if __name__ == "__main__":
    sys.exit(main())
