"""Predicts the cycles that sm_90 kernels take for each value, and fails if one is over its limit.

It runs a sample of each launch's threads from their first instruction to their last. A scheduler
issues one instruction in a cycle, to units that then stay busy for longer, and the busiest of them
sets the time. The costs are assumed. Latency, memory and divergence within a warp are left out.
"""

import argparse
import json
import math
import sys
from collections import defaultdict
from typing import Any

from interpreter import THREAD_BLOCK_SIZE, Thread
from machine_code import Binaries, output_of

# A unit, the cycles for which a warp's instruction holds it, and how such opcodes start.
COSTS = [
    ("multiplier", 4, "IMAD.WIDE IMAD.HI"),
    ("multiplier", 2, "IMAD VIADD"),
    ("float", 2, "FADD FFMA FMUL HFMA2"),
    ("special", 8, "F2F F2I I2F MUFU"),
    ("logic", 2, "F2FP FMNMX FSEL FSET FSETP I2FP IADD3 ISETP LEA LOP3 MOV PLOP3 PRMT SEL SHF"),
    ("logic", 2, "VIADDMNMX VIMNMX"),
]
GOLDEN_RATIO = (math.sqrt(5) - 1) / 2  # its multiples spread evenly, and follow no stride of a grid


def cycles_of(opcode: str) -> dict[str, float]:
    cycles = {"issue": 1.0}
    for unit, cost, starts in COSTS:
        if any(f"{opcode}.".startswith(f"{start}.") for start in starts.split()):
            cycles[unit] = cost
            break
    # Floats may also go through the multiplier, so the two share their load.
    cycles["float"] = (cycles.get("float", 0) + cycles.get("multiplier", 0)) / 2
    return cycles


def cycles_per_value(binaries: Binaries, case: dict[str, Any], samples: int) -> dict[str, float]:
    """For how long each unit is busy."""
    busy: dict[str, float] = defaultdict(float)
    values = 0.0
    for launch in case["launches"]:
        code = binaries.code_of(launch["kernel"])
        arguments = bytes.fromhex(launch["arguments"])
        threads = launch["thread_blocks"] * THREAD_BLOCK_SIZE
        for sample in range(samples):
            number = int((sample + 0.5) * GOLDEN_RATIO % 1 * threads)
            thread = Thread(arguments, launch["thread_blocks"], number)
            for opcode, count in thread.run(code).items():
                for unit, cycles in cycles_of(opcode).items():
                    busy[unit] += cycles * count * threads / samples
            values += thread.stored_bytes / case["value_bytes"] * threads / samples
    if not math.isclose(values, case["values"], rel_tol=0.2):
        sys.exit(f"{case['name']}: the sample stands for {values:.0f} of {case['values']} values")
    return {unit: cycles / values for unit, cycles in busy.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("launches", help="the program that lists the cases")
    parser.add_argument("cuobjdump")
    parser.add_argument("libraries", nargs="+", help="that hold their kernels")
    parser.add_argument("--samples", type=int, default=21, help="threads of each launch")
    args = parser.parse_args()
    binaries = Binaries(args.cuobjdump, args.libraries)

    print("| Case | Cycles | Busiest unit | Limit in CI |\n|---|--:|---|--:|")
    over = False
    for case in map(json.loads, output_of(args.launches).splitlines()):
        busy = cycles_per_value(binaries, case, args.samples)
        unit, cycles = max(busy.items(), key=lambda item: item[1])
        print(f"| {case['name']} | {cycles:.1f} | {unit} | {case['limit'] or ''} |")
        over |= 0 < case["limit"] < cycles
    return int(over)


if __name__ == "__main__":
    sys.exit(main())
