"""Counts sm_90 instructions per value in the main loops of our kernels and of PyTorch-style ones.

A count is of the shortest way round a loop that computes Philox blocks and stores their values, so
it leaves out a thread's set-up. Exits with status 1 if one of ours is over its limit.
"""

import argparse
import functools
import sys
from dataclasses import dataclass

from machine_code import Kernel, stored_bytes

# One of Philox's two multipliers, as the disassembler prints it. A block uses it in every round,
# less those that the compiler hoists out of the loop.
MULTIPLIER = "-0x326172a9"
USES_PER_BLOCK = 7


@dataclass(frozen=True)
class Case:
    name: str
    kernel: str  # a pattern for its mangled name
    element_size: int
    limit: float
    values_per_block: int = 4
    peer: str | None = None


NORMAL = r"ChainKernel.*NativeNormal.*StoreI"
PEER = r"TorchStyleKernel.*CurandPhiloxE"
CASES = [
    Case("float32 uniform", r"ChainKernel.*14UniformSamplerIf", 4, 16, peer=PEER + "fLb0"),
    Case("float32 normal", NORMAL + "f", 4, 28, peer=PEER + "fLb1"),
    Case("bfloat16 normal", NORMAL + ".*BFloat16", 2, 28, peer=PEER + ".*BFloat16ELb1"),
    Case("bfloat16 normal, a block for each value", NORMAL + ".*BFloat16", 2, 84, 1),
    Case("Keyed float32 uniform", r"ChainKernel.*KeyedUniformSamplerIf.*StoreIf", 4, 18),
    Case("Keyed bfloat16 normal", r"ChainKernel.*KeyedNormalSamplerIf.*BFloat16", 2, 45),
    Case("Dropout mask of float32", r"ChainKernel.*PackedMappingILj4", 1, 18),
    Case("Typed draw: add normal noise to float32", "perturb", 4, 37),
    Case("Typed draw: dropout of float32", "apply_dropout", 4, 23),
    Case("`Engine::next_block`, for each word", "engine_blocks", 4, 13),
]


def per_value(kernel: Kernel, element_size: int, values_per_block: int) -> float:
    """Of the cheapest turn that computes enough blocks for the values that it stores."""
    counts = []
    for turn in kernel.turns():
        values = sum(map(stored_bytes, turn)) / element_size
        blocks = sum(MULTIPLIER in instruction for instruction in turn) / USES_PER_BLOCK
        if blocks * values_per_block >= values:
            counts.append(len(turn) / values)
    return min(counts)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cuobjdump")
    parser.add_argument("libraries", nargs="+", help="that hold the kernels and their peers")
    args = parser.parse_args()
    find = functools.cache(functools.partial(Kernel.find, args.cuobjdump, args.libraries))

    print("| Instructions per value | shardrand | Limit | PyTorch-style |\n|---|---:|---:|---:|")
    over = False
    for case in CASES:
        shape = case.element_size, case.values_per_block
        ours = per_value(find(case.kernel), *shape)
        peer = f"{per_value(find(case.peer), *shape):.1f}" if case.peer else ""
        print(f"| {case.name} | {ours:.1f} | {case.limit} | {peer} |")
        over |= ours > case.limit
    return int(over)


if __name__ == "__main__":
    sys.exit(main())
