"""Fails if a GPU kernel in a library keeps registers or arrays in memory."""

import argparse
import re
import subprocess
import sys
from pathlib import Path

# NVIDIA's float64 tan has a scratch array for huge angles, which a Cauchy sampler never passes.
NEEDS_A_STACK = "CauchySamplerIdE"


def cuda_stacks(cuobjdump: str, library: str) -> list[tuple[str, int]]:
    command = [cuobjdump, "-res-usage", library]
    usage = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    kernels = re.findall(r"Function (\w+):\s+REG:\d+ STACK:(\d+)", usage)
    return [(name, int(stack)) for name, stack in kernels if NEEDS_A_STACK not in name]


def hip_stacks(library: str) -> list[tuple[str, int]]:
    """Reads the code objects' MessagePack notes, whose keys are sorted and where 0 is one byte."""
    pattern = rb"\.private_segment_fixed_size(.).*?\.symbol.*?(_Z\w+)"
    kernels = re.findall(pattern, Path(library).read_bytes(), re.DOTALL)
    return [(name.decode(), size[0]) for size, name in kernels]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library")
    parser.add_argument("--cuobjdump", help="for a CUDA library; without it, a HIP one is read")
    args = parser.parse_args()

    kernels = (
        cuda_stacks(args.cuobjdump, args.library) if args.cuobjdump else hip_stacks(args.library)
    )
    spilling = [name for name, stack in kernels if stack > 0]
    print(f"{len(spilling)} of {len(kernels)} kernels use a stack", *spilling, sep="\n")
    return int(bool(spilling) or not kernels)


if __name__ == "__main__":
    sys.exit(main())
