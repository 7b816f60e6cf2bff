"""Loops over packed calls, outside the sweep. See layout.py for `rows`."""

import numpy as np
from numpy import int32, uint8, uint32
from numpy.typing import NDArray

from breedcast.kernels.jit import kernel, kernel_part


@kernel
def count_calls(rows: NDArray[uint8], chosen: NDArray[uint8], sums: NDArray[np.int64]) -> None:
    """sums[marker] = the missing calls, copies and squared copies of the individuals for whom `chosen` is 255."""
    for marker in range(len(sums)):
        source, low, high = rows[marker // 4], uint8(1 << 2 * (marker % 4)), uint8(2 << 2 * (marker % 4))
        ones = twos = missing = int32(0)
        for start in range(0, chosen.size, 192):
            # In runs so short that the counts fit a byte, a vector holds 64 of them.
            odd = large = both = uint8(0)
            calls, mask = source[start : start + 192], chosen[start : start + 192]
            for i in range(mask.size):
                is_odd, is_large = uint8(calls[i] & mask[i] & low) != 0, uint8(calls[i] & mask[i] & high) != 0
                odd, large, both = uint8(odd + is_odd), uint8(large + is_large), uint8(both + (is_odd & is_large))
            ones, twos, missing = (
                ones + int32(odd) - int32(both),
                twos + int32(large) - int32(both),
                missing + int32(both),
            )
        sums[marker, 0], sums[marker, 1], sums[marker, 2] = missing, ones + 2 * twos, ones + 4 * twos


@kernel
def take_calls(
    rows: NDArray[uint8],
    individuals: NDArray[np.uintp],
    markers: NDArray[np.intp],
    everyone: NDArray[uint8],
    out: NDArray[uint8],
) -> None:
    """Pack the given individuals' calls at the given markers into `out`. `everyone` is room for one row."""
    for r in range((markers.size + 3) // 4):
        everyone[:] = 0
        for m, marker in enumerate(markers[4 * r : 4 * r + 4]):
            source, shift = rows[marker // 4], 2 * (marker % 4)
            for i in range(everyone.size):
                everyone[i] |= (uint32(source[i]) >> uint32(shift) & uint32(3)) << uint32(2 * m)
        for k in range(individuals.size):
            out[r, k] = everyone[individuals[k]]


@kernel
def expand_calls(
    rows: NDArray[uint8],
    first: int,
    markers: NDArray[np.intp],
    values: NDArray[np.float32],
    out: NDArray[np.float32],
) -> None:
    """out[k, i] = values[k, the call of individual first + i at markers[k]]."""
    for k, marker in enumerate(markers):
        source, target = rows[marker // 4, first:], out[k]
        low, high = uint8(1 << 2 * (marker % 4)), uint8(2 << 2 * (marker % 4))
        zero, one, two, missing = values[k, 0], values[k, 1], values[k, 2], values[k, 3]
        for i in range(target.size):
            odd = uint8(source[i] & low) != 0
            target[i] = (missing if odd else two) if uint8(source[i] & high) else (one if odd else zero)


@kernel
def sum_over_markers(
    rows: NDArray[uint8], values: NDArray[np.float64], by_byte: NDArray[np.float64], out: NDArray[np.float64]
) -> None:
    """out[i] += the sum over markers of values[marker, i's call]. `by_byte` is room for 5 x 256."""
    for first in range(0, len(rows), 4):
        for r in range(4):
            v, table, low = values[4 * (first + r) :], by_byte[r], by_byte[4]
            for pair in range(16):
                low[pair] = v[0, pair & 3] + v[1, pair >> 2]
            for pair in range(16):
                high, part = v[2, pair & 3] + v[3, pair >> 2], table[16 * pair :]
                for other in range(16):
                    part[other] = high + low[other]
        a, b, c, d = rows[first], rows[first + 1], rows[first + 2], rows[first + 3]
        for i in range(out.size):
            out[i] += by_byte[0, a[i]] + by_byte[1, b[i]] + by_byte[2, c[i]] + by_byte[3, d[i]]


_LOW_BITS, _LOWEST_FIELDS = uint32(0x55555555), uint32(0x03030303)


@kernel_part
def _fold_high_bits(word: uint32) -> uint32:
    """Flipping the high bits after this turns a .bed's codes into calls: 3, 2, 0 and 1 into 0, 1, 2 and missing."""
    return uint32(word ^ (word >> uint32(1) & _LOW_BITS))


@kernel
def from_bed(lines: NDArray[uint8], words: NDArray[uint32]) -> None:
    """Pack a multiple of four of a .bed's lines. `words` is `rows`, seen four individuals at a time."""
    for r in range(len(lines) // 4):
        target = words[r]
        a, b, c, d = lines[4 * r], lines[4 * r + 1], lines[4 * r + 2], lines[4 * r + 3]
        for j in range(a.size):
            word = _spread(a[j]) | _spread(b[j]) << uint32(2) | _spread(c[j]) << uint32(4) | _spread(d[j]) << uint32(6)
            target[j] = _fold_high_bits(uint32(word)) ^ ~_LOW_BITS


@kernel_part
def _spread(byte: uint8) -> uint32:
    word = uint32(byte) | uint32(byte) << uint32(12)
    return uint32((word | word << uint32(6)) & _LOWEST_FIELDS)


@kernel
def to_bed(words: NDArray[uint32], lines: NDArray[uint8]) -> None:
    """The reverse of `from_bed`, for any number of lines."""
    for marker in range(len(lines)):
        source, line, shift = words[marker // 4], lines[marker], uint32(2 * (marker % 4))
        for j in range(line.size):
            word = uint32(_fold_high_bits(uint32(source[j] ^ ~_LOW_BITS)) >> shift & _LOWEST_FIELDS)
            word = uint32(word | word >> uint32(6))
            line[j] = word | word >> uint32(12)
