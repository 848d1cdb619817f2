"""Runs one thread of sm_90 machine code, to see which instructions it issues.

Values matter only as far as they steer branches. So special functions are ideal, a fused
multiply-add may round twice, and global memory reads as zero. An unknown instruction raises.
"""

import functools
import math
import operator
import re
import struct
from collections import Counter
from collections.abc import Callable
from typing import Any

from machine_code import INSTRUCTION_BYTES, Instruction

THREAD_BLOCK_SIZE = 256
ARGUMENTS_AT = 0x210  # in the constant bank, which starts with the sizes of the launch
WORD = 0xFFFFFFFF

COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    name.upper(): getattr(operator, name) for name in ("lt", "le", "eq", "ne", "ge", "gt")
}
SPECIAL_FUNCTIONS: dict[str, Callable[[float], float]] = {
    "RCP": lambda x: 1 / x if x else math.inf,
    "RSQ": lambda x: 1 / math.sqrt(x) if x > 0 else math.inf,
    "LG2": math.log2,
    "SIN": lambda turns: math.sin(turns * math.tau),
    "COS": lambda turns: math.cos(turns * math.tau),
}


def signed(number: int, bits: int = 32) -> int:
    return number - (number >> bits - 1 << bits)


def bits_of(number: float, layout: str = "<f") -> int:
    try:
        return int.from_bytes(struct.pack(layout, number), "little")
    except OverflowError:
        return bits_of(number * math.inf, layout)


def bfloat16_bits_of(number: float) -> int:
    bits = bits_of(number)
    return bits + 0x7FFF + (bits >> 16 & 1) >> 16


def size_of(modifiers: list[str]) -> int:
    """The bytes that a load or store moves."""
    sizes = {"U8": 1, "S8": 1, "U16": 2, "S16": 2, "64": 8, "128": 16}
    return next((sizes[name] for name in modifiers if name in sizes), 4)


@functools.cache
def is_predicate(operand: str) -> bool:
    return re.fullmatch(r"!?U?P.", operand) is not None


@functools.cache
def upper_half(register: str) -> str:
    return re.sub(r"\d+$", lambda number: str(int(number[0]) + 1), register)


@functools.cache
def look_up(table: int) -> Callable[[int, int, int], int]:
    """The bitwise function of three words that has this truth table."""
    rows = [[-(~row >> bit & 1) for bit in (2, 1, 0)] for row in range(8) if table >> row & 1]
    return lambda a, b, c: sum((a ^ x) & (b ^ y) & (c ^ z) & WORD for x, y, z in rows)


class Operands(dict[str, int]):
    """Holds registers and predicates, and works out any other operand as a word."""

    def __init__(self, constants: bytes) -> None:
        super().__init__(PT=1, UPT=1)
        self.constants = constants

    def __missing__(self, operand: str) -> int:
        if operand.lstrip("-").startswith("0x"):
            return self.setdefault(operand, int(operand, 16) & WORD)
        match operand[0]:
            case "!":
                return 1 - self[operand[1:]]
            case "~":
                return WORD - self[operand[1:]]
            case "-":  # Negating 0 carries.
                return WORD - self[operand[1:]] + 1
            case "c":
                return self.constant(operand, 4)
        return 0

    def constant(self, operand: str, size: int) -> int:
        bank, address = re.findall(r"\[(.*?)\]", operand)
        start = sum(self[term] for term in address.split("+")) & WORD
        return (
            int.from_bytes(self.constants[start : start + size], "little") if bank == "0x0" else 0
        )

    def wide(self, operand: str) -> int:
        if operand[0] == "-":
            return -self.wide(operand[1:]) % (1 << 64)
        if operand[0] == "0":
            return int(operand, 16)
        return self[operand] | self[upper_half(operand)] << 32

    def real(self, operand: str) -> float:
        if operand[0] == "-":
            return -self.real(operand[1:])
        if operand[0] == "|":
            return abs(self.real(operand[1:-1]))
        if operand[0] in "RU":
            return float(struct.unpack("<f", self[operand].to_bytes(4, "little"))[0])
        return float(operand.replace("QNAN", "NAN"))

    def put(self, destination: str, value: int, size: int = 4) -> None:
        if destination[-1] not in "ZT":
            self[destination] = value & WORD
            if size > 4:
                self.put(upper_half(destination), value >> 32, size - 4)


class Thread:
    """Each method named in capitals does that opcode, given its modifiers and operands."""

    def __init__(self, arguments: bytes, thread_blocks: int, number: int) -> None:
        sizes = struct.pack("<6I", THREAD_BLOCK_SIZE, 1, 1, thread_blocks, 1, 1)
        self.r = Operands(sizes.ljust(ARGUMENTS_AT, b"\0") + arguments)
        self.r["SR_CTAID.X"], self.r["SR_TID.X"] = divmod(number, THREAD_BLOCK_SIZE)
        self.next: int | None = 0
        self.stored_bytes = 0

    def run(self, code: list[Instruction]) -> Counter[str]:
        """Counts by opcode. An instruction that its guard turns off is still issued."""
        issued: Counter[str] = Counter()
        while self.next is not None:
            instruction = code[self.next]
            self.next += 1
            issued[instruction.opcode] += 1
            if self.r[instruction.guard]:
                action, modifiers = self.decode(instruction.opcode)
                action(self, modifiers, *instruction.operands)
        return issued

    @staticmethod
    @functools.cache
    def decode(opcode: str) -> tuple[Any, list[str]]:
        # The uniform data path has the same instructions, with a U in front.
        name, *modifiers = opcode.removeprefix("U").split(".")
        return getattr(Thread, name), modifiers

    def integer(self, modifiers: list[str], operand: str) -> int:
        word = self.r[operand] & WORD
        return word if "U32" in modifiers else signed(word)

    def NOP(self, _: list[str], *_operands: str) -> None:
        pass

    BAR = BREAK = BSSY = BSYNC = WARPSYNC = NOP

    def EXIT(self, _: list[str]) -> None:
        self.next = None

    def BRA(self, _: list[str], *operands: str) -> None:
        if all(self.r[condition] for condition in operands[:-1]):
            self.next = self.r[operands[-1]] // INSTRUCTION_BYTES

    CALL = BRA

    def RET(self, modifiers: list[str], address: str, _base: str) -> None:
        self.BRA(modifiers, address)

    def MOV(self, _: list[str], d: str, a: str) -> None:
        self.r.put(d, self.r[a])

    R2UR = S2R = S2UR = MOV

    def CS2R(self, _: list[str], d: str, _zero: str) -> None:
        self.r.put(d, 0, 8)

    def LDC(self, modifiers: list[str], d: str, address: str) -> None:
        self.r.put(d, self.r.constant(address, size_of(modifiers)), size_of(modifiers))

    def LDG(self, modifiers: list[str], d: str, _address: str) -> None:
        self.r.put(d, 0, size_of(modifiers))

    def STG(self, modifiers: list[str], *_operands: str) -> None:
        self.stored_bytes += size_of(modifiers)

    def SEL(self, _: list[str], d: str, a: str, b: str, condition: str) -> None:
        self.r.put(d, self.r[a if self.r[condition] else b])

    def IADD3(self, _: list[str], d: str, *operands: str) -> None:
        carries = [operand for operand in operands[:2] if is_predicate(operand)]
        total = sum(self.r[operand] for operand in operands[len(carries) :])
        self.r.put(d, total)
        for count, carry in enumerate(carries):
            self.r.put(carry, int(total >> 32 > count))

    VIADD = IADD3

    def IMAD(self, modifiers: list[str], d: str, *operands: str) -> None:
        carry, a, b, c, *carry_in = operands if is_predicate(operands[0]) else ("PT", *operands)
        total = self.integer(modifiers, a) * self.integer(modifiers, b)
        total += sum(self.r[predicate] for predicate in carry_in)
        if "WIDE" not in modifiers and "HI" not in modifiers:
            self.r.put(d, total + self.r[c])
            return
        total += self.r.wide(c)
        self.r.put(carry, total >> 64 & 1)
        self.r.put(d, *((total, 8) if "WIDE" in modifiers else (total >> 32, 4)))

    def LEA(self, modifiers: list[str], d: str, *operands: str) -> None:
        carry, a, b, *rest = operands if is_predicate(operands[0]) else ("PT", *operands)
        carry_in = self.r[rest.pop()] if "X" in modifiers else 0
        number = signed(self.r[a]) if "SX32" in modifiers else self.r[a] | self.r[rest[0]] << 32
        shifted = number << self.r[rest[-1]] >> 32 * ("HI" in modifiers)
        total = (shifted & WORD) + self.r[b] + carry_in
        self.r.put(d, total)
        self.r.put(carry, total >> 32)

    def VIMNMX(self, modifiers: list[str], d: str, *operands: str) -> None:
        *terms, b, takes_least = operands
        self.r["sum"] = sum(self.r[term] for term in terms)
        both = self.integer(modifiers, "sum"), self.integer(modifiers, b)
        self.r.put(d, min(both) if self.r[takes_least] else max(both))

    VIADDMNMX = VIMNMX

    def LOP3(self, _: list[str], *operands: str) -> None:
        nonzero, d, a, b, c, table, _unused = ("PT", *operands)[-7:]
        result = look_up(self.r[table])(self.r[a], self.r[b], self.r[c])
        self.r.put(d, result)
        self.r.put(nonzero, int(result != 0))

    def PLOP3(self, _: list[str], d: str, _second: str, *operands: str) -> None:
        a, b, c, table = (self.r[operand] for operand in operands[:4])
        self.r.put(d, look_up(table)(a, b, c) & 1)

    def SHF(self, modifiers: list[str], d: str, low: str, by: str, high: str) -> None:
        number = self.r[low] | self.r[high] << 32
        if {"S32", "S64"} & {*modifiers}:
            number = signed(number, 64)
        most = 64 if {"U64", "S64"} & {*modifiers} else 32
        count = self.r[by] % most if "W" in modifiers else min(self.r[by], most)
        number = number << count if "L" in modifiers else number >> count
        self.r.put(d, number >> 32 * ("HI" in modifiers))

    def PRMT(self, _: list[str], d: str, low: str, choice: str, high: str) -> None:
        plain = struct.pack("<II", self.r[low], self.r[high])
        source = plain + bytes(0xFF * (byte >> 7) for byte in plain)
        self.r.put(d, sum(source[self.r[choice] >> 4 * i & 15] << 8 * i for i in range(4)))

    def combine(self, modifiers: list[str], d: str, outcome: bool, other: str) -> None:
        join = operator.or_ if "OR" in modifiers else operator.xor if "XOR" in modifiers else min
        self.r.put(d, join(int(outcome), self.r[other]))

    def ISETP(self, modifiers: list[str], d: str, _second: str, *operands: str) -> None:
        a, b = (self.integer(modifiers, operand) for operand in operands[:2])
        lower_words_decide = "EX" in modifiers and a == b
        outcome = self.r[operands[3]] > 0 if lower_words_decide else COMPARISONS[modifiers[0]](a, b)
        self.combine(modifiers, d, outcome, operands[2])

    def FSETP(self, modifiers: list[str], d: str, _second: str, *operands: str) -> None:
        a, b = map(self.r.real, operands[:2])
        unordered = math.isnan(a) or math.isnan(b)
        name = modifiers[0]
        outcome = name.endswith("U") if unordered else COMPARISONS[name[:2]](a, b)
        self.combine(modifiers, d, outcome, operands[2])

    def FSET(self, modifiers: list[str], d: str, *operands: str) -> None:
        self.FSETP(modifiers[1:], "outcome", "PT", *operands)
        self.r.put(d, bits_of(self.r["outcome"]))

    def FSEL(self, _: list[str], d: str, a: str, b: str, condition: str) -> None:
        self.r.put(d, bits_of(self.r.real(a if self.r[condition] else b)))

    def FMNMX(self, _: list[str], d: str, a: str, b: str, takes_least: str) -> None:
        self.r.put(d, bits_of((min if self.r[takes_least] else max)(map(self.r.real, (a, b)))))

    def FADD(self, _: list[str], d: str, a: str, b: str) -> None:
        self.r.put(d, bits_of(self.r.real(a) + self.r.real(b)))

    def FMUL(self, modifiers: list[str], d: str, a: str, b: str) -> None:
        scale = 2 if "M2" in modifiers else 0.5 if "D2" in modifiers else 1
        self.r.put(d, bits_of(self.r.real(a) * self.r.real(b) * scale))

    def FFMA(self, _: list[str], d: str, a: str, b: str, c: str) -> None:
        self.r.put(d, bits_of(self.r.real(a) * self.r.real(b) + self.r.real(c)))

    def MUFU(self, modifiers: list[str], d: str, a: str) -> None:
        self.r.put(d, bits_of(SPECIAL_FUNCTIONS[modifiers[0]](self.r.real(a))))

    def HFMA2(self, _: list[str], d: str, _minus_zero: str, _zero: str, *halves: str) -> None:
        """The compiler uses it only to load a constant."""
        high, low = (bits_of(float(half), "<e") for half in halves)
        self.r.put(d, high << 16 | low)

    def I2F(self, modifiers: list[str], d: str, a: str) -> None:
        number = self.r.wide(a) if "U64" in modifiers else self.integer(modifiers, a)
        self.r.put(d, bits_of(number))
        if "RP" in modifiers and self.r.real(d) < number:
            self.r[d] += 1

    I2FP = I2F

    def F2I(self, modifiers: list[str], d: str, a: str) -> None:
        size = 8 if "U64" in modifiers else 4
        self.r.put(d, int(min(self.r.real(a), 256**size - 1)), size)

    def F2FP(self, modifiers: list[str], d: str, *sources: str) -> None:
        narrow = bfloat16_bits_of if "BF16" in modifiers else lambda x: bits_of(x, "<e")
        high, low = (narrow(self.r.real(source)) for source in sources)
        self.r.put(d, high << 16 | low)

    def F2F(self, modifiers: list[str], d: str, a: str) -> None:
        self.F2FP(modifiers, d, "RZ", a)
