"""Reads sm_90 machine code, through cuobjdump."""

import functools
import os
import re
import subprocess
from dataclasses import dataclass

INSTRUCTION_BYTES = 16


@dataclass(frozen=True)
class Instruction:
    guard: str  # a predicate, such as "!P0"
    opcode: str  # such as "IMAD.WIDE.U32"
    operands: list[str]

    @staticmethod
    def parse(text: str) -> "Instruction":
        guard, opcode, operands = re.findall(r"(?:@(\S+) +)?(\S+)(.*)", text)[0]
        return Instruction(guard or "PT", opcode, re.findall(r"[^, ]+", operands))


def output_of(*command: str) -> str:
    # cuobjdump looks for nvdisasm, which lies beside it, on the path.
    env = {**os.environ, "PATH": os.environ["PATH"] + os.pathsep + os.path.dirname(command[0])}
    return subprocess.run(command, check=True, capture_output=True, text=True, env=env).stdout


class Binaries:
    def __init__(self, cuobjdump: str, paths: list[str]) -> None:
        self.dump = functools.cache(functools.partial(output_of, cuobjdump, "-arch", "sm_90"))
        self.kernels: dict[str, tuple[str, str]] = {}
        for path in paths:
            symbols = re.findall(r"Function (\w+):", self.dump("-res-usage", path))
            names = output_of("c++filt", *symbols).splitlines()
            self.kernels |= {name: (symbols[i], path) for i, name in enumerate(names)}

    def code_of(self, kernel: str) -> list[Instruction]:
        """The instructions of the one kernel whose name has this text."""
        ((symbol, path),) = (found for name, found in self.kernels.items() if kernel in name)
        listing = self.dump("-sass", "-fun", symbol, path).replace(".reuse", "")
        return [Instruction.parse(t) for t in re.findall(r"/\*\w{4,}\*/ +(.*?) *;", listing)]
