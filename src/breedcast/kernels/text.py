"""Loops that turn the cells of genotype files into numbers."""

from typing import NamedTuple

import numpy as np
from numpy import int32, uint8, uint64
from numpy.typing import NDArray

from breedcast.kernels.jit import brief_kernel, kernel, kernel_part
from breedcast.kernels.layout import MISSING

_END_OF_CELL, _END_OF_LINE, _SPACE = 0, 10, 32
_MULTIPLIER = uint64(0x9E3779B97F4A7C15)
_WHOLE_IN_KEY = 7
"""Bytes. A longer cell's key is a hash, with the top bit set."""


class Spellings(NamedTuple):
    """A hash table of the distinct cells."""

    slots: NDArray[int32]
    """A spelling's number plus one, or zero. There are a power of two of them."""
    keys: NDArray[uint64]
    starts: NDArray[np.int64]
    """Where each spelling stands in `text`, and where the next will."""
    text: NDArray[uint8]
    """The spellings, each ended by a NUL."""


@kernel_part
def _append(source: NDArray[uint8], start: int, stop: int, target: NDArray[uint8], at: int) -> int:
    for k in range(stop - start):
        target[at + k] = source[start + k]
    target[at + stop - start] = _END_OF_CELL
    return at + stop - start + 1


@kernel_part
def _long_key(text: NDArray[uint8], start: int, stop: int) -> uint64:
    key = uint64(0)
    for k in range(start, stop):
        key = (key ^ key >> uint64(29) ^ uint64(text[k])) * _MULTIPLIER
    return key | uint64(1) << uint64(63)


@kernel_part
def _is_spelled(known: Spellings, number: int, text: NDArray[uint8], start: int, stop: int) -> bool:
    at = known.starts[number]
    same = known.starts[number + 1] - at == stop - start + 1
    while same and start < stop:
        same, at, start = known.text[at] == text[start], at + 1, start + 1
    return bool(same)


@kernel_part
def _number_of(known: Spellings, count: int, key: uint64, text: NDArray[uint8], start: int, stop: int) -> int:
    """It is `count`, that of the known spellings, for a new one."""
    short, mask = stop - start <= _WHOLE_IN_KEY, uint64(known.slots.size - 1)
    key = key if short else _long_key(text, start, stop)
    slot = (key ^ key >> uint64(29)) * _MULTIPLIER >> uint64(32) & mask
    while known.slots[slot]:
        number = known.slots[slot] - 1
        if known.keys[uint64(number)] == key and (short or _is_spelled(known, number, text, start, stop)):
            return int(number)
        slot = slot + uint64(1) & mask
    known.slots[slot], known.keys[count] = count + 1, key
    known.starts[count + 1] = _append(text, start, stop, known.text, known.starts[count])
    return count


@kernel_part
def _past_blanks(text: NDArray[uint8], at: int) -> int:
    while text[at] <= _SPACE and text[at] != _END_OF_LINE:
        at += 1
    return at


@kernel
def number_cells(
    text: NDArray[uint8],
    skip_empty: bool,
    is_call: NDArray[np.bool_],
    known: Spellings,
    labels: NDArray[uint8],
    cells: NDArray[int32],
    lines: NDArray[np.int64],
) -> tuple[int, int, int, int]:
    """Split lines whose cells stand between NULs. Blank lines, and blank cells after a row, are passed over.

    Calls are numbered by their spelling, and the other cells are copied to `labels`. Returns how many rows, spellings
    and bytes of labels there are, and the first line that is too short or too long, or -1.
    """
    width, at, line, rows, spellings, used = is_call.size, 0, 0, 0, 0, 0
    while at < text.size:
        if text[_past_blanks(text, at)] != _END_OF_LINE:
            column, call, byte, row = 0, 0, uint8(_END_OF_CELL), cells[rows]
            while byte != _END_OF_LINE and column < width:
                start, key, byte = at, uint64(0), text[uint64(at)]
                while byte != _END_OF_CELL and byte != _END_OF_LINE:
                    key, at = key << uint64(8) | uint64(byte), at + 1
                    byte = text[uint64(at)]
                if start < at or not skip_empty:
                    if is_call[uint64(column)]:
                        number = row[uint64(call)] = _number_of(known, spellings, key, text, start, at)
                        spellings, call = max(spellings, number + 1), call + 1
                    else:
                        used = _append(text, start, at, labels, used)
                    column += 1
                at += byte != _END_OF_LINE
            if column < width or text[_past_blanks(text, at)] != _END_OF_LINE:
                return rows, spellings, used, line
            lines[rows], rows = line, rows + 1
        at, line = _past_blanks(text, at) + 1, line + 1
    return rows, spellings, used, -1


@brief_kernel
def diploid_calls(alleles: NDArray[int32], calls: NDArray[uint8]) -> int:
    """From a site's GT as BCF encodes it, two to a sample: twice (allele + 1), plus the phase. Returns the largest.

    So a missing allele is 0 or 1. A haploid call's second is negative, and its first counts twice.
    """
    largest = int32(0)
    for i in range(calls.size):
        one, other = alleles[2 * i], alleles[2 * i + 1]
        other = one if other < 0 else other
        largest = max(largest, max(one, other))
        calls[i] = MISSING if min(one, other) < 2 else uint8(one > 3) + uint8(other > 3)
    return int(largest)


@kernel
def round_to_calls(copies: NDArray[np.float32], tolerance: float, calls: NDArray[uint8]) -> bool:
    """Returns whether all are whole. NaN is no call."""
    fractions, most = 0, np.float32(tolerance)
    for i in range(calls.size):
        whole = np.rint(copies[i])
        fractions += abs(copies[i] - whole) > most
        calls[i] = int32(whole if whole >= 0 else np.float32(MISSING))
    return fractions == 0
