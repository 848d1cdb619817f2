"""Checks the instructions that the HIP back end's compiler and flags make of arithmetic.hip.

Usage: check_arithmetic.py COMMAND..., the command that compiles the back end.
"""

import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]

Kernels = dict[str, Counter[str]]  # the floating-point opcodes of each


def compile_kernels(command: list[str]) -> Kernels:
    options = ["-std=c++17", "-O3", f"-I{ROOT}/include", f"-I{ROOT}/src", "--cuda-device-only"]
    options += ["-Wno-unused-command-line-argument", "-S", "-o-", f"{HERE}/arithmetic.hip"]
    text = subprocess.run([*command, *options], check=True, stdout=subprocess.PIPE, text=True)
    bodies = re.findall(r"^([a-z]\w+):(.*?)^\.Lfunc_end", text.stdout, re.MULTILINE | re.DOTALL)
    return {name: Counter(re.findall(r"\bv_\w+_f\d\d", body)) for name, body in bodies}


def rounded_once(opcodes: Counter[str]) -> int:
    return opcodes["v_fma_mixlo_f16"] + opcodes["v_fma_mixhi_f16"]


def problems(command: list[str]) -> Iterator[str]:
    ours = compile_kernels(command)
    torch = compile_kernels([word for word in command if not word.startswith("-ffp-")])
    unfused = compile_kernels([*command, "-ffp-contract=off"])

    if ours["our_log"] != torch["torch_log"]:
        yield f"our logf is {ours['our_log']}, and PyTorch's is {torch['torch_log']}"
    if unfused["torch_log"] == torch["torch_log"]:
        print("this compiler's logf is the same without contraction, so that check shows little")

    # Clang 15 still leaves the exponential's product and cast apart; 19 and 21 merge them.
    for sampler in "uniform", "normal", "cauchy":
        if not rounded_once(torch[f"torch_{sampler}"]):
            yield f"PyTorch's {sampler} no longer rounds once to float16"
    for sampler in "log_normal", "geometric":
        if rounded_once(torch[f"torch_{sampler}"]):
            yield f"PyTorch's {sampler} now rounds once to float16"
    natives = "native_normal", "native_exponential"
    for sampler in "uniform", "normal", "cauchy", "exponential", *natives:
        if (count := rounded_once(ours[f"our_{sampler}"])) < 4:
            yield f"our {sampler} rounds {count} of 4 values once to float16"

    for name in "exact_portable", "exact_nvidia", "exact_doubles":
        if rounded_once(ours[name]):
            yield f"{name} rounds once to float16, and a CPU rounds twice"
        if ours[name] != unfused[name]:
            yield f"contraction removes {unfused[name] - ours[name]} from {name}"


def main(command: list[str]) -> int:
    targets = [word for word in command if word.startswith("--offload-arch=")]
    common = [word for word in command if word not in targets]
    found = [f"{target}: {text}" for target in targets for text in problems([*common, target])]
    print(f"{len(found)} problems for {len(targets)} architectures", *found, sep="\n")
    return int(bool(found) or not targets)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
