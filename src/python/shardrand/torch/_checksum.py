"""Computes the CRC-32 of a tensor's bytes where the tensor lies.

A CRC is the remainder of a polynomial, so a message may be replaced by any other with the same
remainder. A GPU folds the first half of its words onto the second until few are left, and only
those go to the host.
"""

import functools
import zlib

import torch

_CHUNK_BYTES = 1 << 26  # bounds the GPU memory that folding takes
_HOST_WORDS = 1 << 14  # so few words cost less to copy than to fold
_ONES = 0xFFFF_FFFF


def checksum(values: torch.Tensor) -> str:
    """Returns the CRC-32 of every value, in row-major order."""
    in_a_row = values.detach().resolve_conj().resolve_neg().reshape(-1)
    if in_a_row.stride(0) != 1:
        in_a_row = in_a_row.clone(memory_format=torch.contiguous_format)
    data = in_a_row.view(torch.uint8)
    return f"{zlib.crc32(data.numpy().data) if data.is_cpu else crc_by_folding(data):08x}"


def crc_by_folding(data: torch.Tensor) -> int:
    crc = 0
    for chunk in data.split(_CHUNK_BYTES):
        size = len(chunk)
        if size <= 4 * _HOST_WORDS:
            return zlib.crc32(chunk.cpu().numpy().data, crc)
        # With the CRC so far mixed into the first word, the rest starts from a register of zeros,
        # which leading zeros leave as it is.
        padded = chunk.new_zeros(1 << (size - 1).bit_length())
        padded[-size:] = chunk
        padded[-size:][:4] ^= chunk.new_tensor(list((crc ^ _ONES).to_bytes(4, "little")))
        words = padded.view(torch.int32)
        while len(words) > _HOST_WORDS:
            first, second = words.chunk(2)
            words = _mapped(first, _shift(len(second), words.device)).bitwise_xor_(second)
        crc = zlib.crc32(words.cpu().numpy().data, _ONES)
    return crc


@functools.cache
def _shift(words: int, device: torch.device) -> torch.Tensor:
    """Returns what each value of each of a word's four bytes becomes, that many words later."""
    if words > 1:
        half = _shift(words // 2, device)
        return _mapped(half, half)
    registers = [[byte << 8 * place for byte in range(256)] for place in range(4)]
    rows = [[zlib.crc32(bytes(4), x ^ _ONES) ^ _ONES for x in row] for row in registers]
    return torch.tensor(rows, device=device).to(torch.int32)


def _mapped(words: torch.Tensor, table: torch.Tensor) -> torch.Tensor:
    parts = (table[place][(words >> 8 * place) & 255] for place in range(4))
    return functools.reduce(torch.Tensor.bitwise_xor_, parts)
