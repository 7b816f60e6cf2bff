"""The two products with a block of markers that a sweep needs, X'u and u += WXd, over one tile of individuals.

X holds the centred calls, with zero for a missing one. Whole calls are multiplied in 8-bit arithmetic, whose rounding
docs/speed.md bounds, and dosages in single precision.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32
from numpy.typing import NDArray

from breedcast.kernels.dosages import add_dosages, dot_dosages
from breedcast.kernels.jit import kernel_part
from breedcast.kernels.layout import BLOCK, BLOCK_ROWS, SPAN, aligned_zeros
from breedcast.kernels.routines import (
    COPY,
    TABLE,
    add_table_entries,
    dot_calls,
    dot_filled_calls,
    fill_tables,
    round_changes,
    round_to_digits,
)

LARGEST_TILE = 16384
"""Individuals. A tile's integer sums then fit 32 bits, and its calls for two blocks the second-level cache."""

_LARGEST_DIGIT = 127
_MOST_DIGITS = 3  # All that a float32 holds.
_TINY = float32(1e-30)
STEP, SHIFT, RESOLUTION, DITHER = range(4)


class Blocks(NamedTuple):
    """A store as the products read it. Arrays over markers and individuals are padded as `rows` is."""

    rows: NDArray[np.uint8]
    dosage_step: float32
    """The copies that a byte counts in; zero for whole calls."""
    means: NDArray[float32]
    has_missing: NDArray[np.bool_]
    """By block."""
    weights: NDArray[float32]
    """By individual; zero for those who are not fitted."""
    tiles: NDArray[np.int64]
    """The first individual of each, and the one after its last."""


class Workspace(NamedTuple):
    """The weighted residual u, with the room that the products work in."""

    values: NDArray[float32]
    remainder: NDArray[float32]
    digits: NDArray[np.int8]
    steps: NDArray[float32]
    """By tile: each digit's step, ending with a zero; then each digit's sum."""
    products: NDArray[float32]
    """By tile: X'u, and room for one digit's part of it."""
    mean_codes: NDArray[np.int8]
    """By tile, room for what the missing calls stand for."""
    numbers: NDArray[float32]
    """By STEP, SHIFT, RESOLUTION and DITHER."""
    changes: NDArray[float32]
    changed: NDArray[np.int64]
    """The block's rows that have changes; the last entry is their number."""
    codes: NDArray[np.int8]
    """The changes' slopes and fills."""
    tables: NDArray[np.uint8]


def empty_workspace(blocks: Blocks) -> Workspace:
    individuals, tiles = blocks.rows.shape[1], len(blocks.tiles)
    return Workspace(
        values=aligned_zeros(individuals, float32),
        remainder=aligned_zeros(individuals, float32),
        digits=aligned_zeros((_MOST_DIGITS, individuals), np.int8),
        steps=aligned_zeros((tiles, 2, SPAN // 8), float32),
        products=aligned_zeros((tiles, 2, BLOCK), float32),
        mean_codes=aligned_zeros((tiles, BLOCK), np.int8),
        numbers=aligned_zeros(SPAN // 4, float32),
        changes=aligned_zeros(BLOCK, float32),
        changed=aligned_zeros(BLOCK + 1, np.int64),
        codes=aligned_zeros((2, BLOCK), np.int8),
        tables=aligned_zeros(BLOCK // 2 * TABLE, np.uint8),
    )


@kernel_part
def plan_changes(blocks: Blocks, block: int, owed: NDArray[float32], u: Workspace) -> None:
    """Prepare `add_changes` for the changes d, which are rounded in place. See `round_changes` for `owed`."""
    count = 0
    if blocks.dosage_step:
        for m in range(BLOCK):
            u.changed[count] = m
            count += u.changes[m] != 0
    else:
        slopes, fills = u.codes[0], u.codes[1]
        round_changes(u.changes, blocks.means[block * BLOCK :], owed, slopes, fills, u.numbers)
        for row in range(BLOCK_ROWS):
            u.changed[count] = row
            count += (slopes[4 * row] | slopes[4 * row + 1] | slopes[4 * row + 2] | slopes[4 * row + 3]) != 0
        for k in range(count):
            fill_tables(slopes, fills, u.changed[k], u.tables)
    u.changed[BLOCK] = count


@kernel_part
def add_changes(blocks: Blocks, block: int, tile: int, u: Workspace) -> None:
    """u += WXd. With no block before the first, only take note of u."""
    start, stop, changed = blocks.tiles[tile, 0], blocks.tiles[tile, 1], u.changed[: u.changed[BLOCK]]
    if blocks.dosage_step:
        if changed.size:
            add_dosages(blocks, block, changed, u.changes, u.values, start, stop)
    elif changed.size or block < 0:
        bits = add_table_entries(
            blocks.rows, block, changed, u.tables, u.numbers, blocks.weights, u.values, start, stop
        )
        _cut_into_digits(u, tile, start, stop, np.int32(bits).view(float32))


@kernel_part
def _cut_into_digits(u: Workspace, tile: int, start: int, stop: int, largest: float32) -> None:
    """As many 8-bit digits as bring their last step down to the resolution."""
    values, step = u.values, max(largest, _TINY) / float32(_LARGEST_DIGIT)
    for place in range(_MOST_DIGITS):
        digits = u.digits[place]
        u.steps[tile, 1, place] = round_to_digits(values, float32(1) / step, digits, start, stop)
        u.steps[tile, 0, place], u.steps[tile, 0, place + 1] = step, 0
        if step <= u.numbers[RESOLUTION]:
            break
        for i in range(np.uint64(start), np.uint64(stop)):
            u.remainder[i] = values[i] - step * float32(digits[i])
        values, step = u.remainder, step * float32(0.501 / _LARGEST_DIGIT)


@kernel_part
def multiply_transposed(blocks: Blocks, block: int, tile: int, u: Workspace) -> None:
    """The tile's part of X'u."""
    start, stop, means = blocks.tiles[tile, 0], blocks.tiles[tile, 1], blocks.means[block * BLOCK :]
    out, part, codes = u.products[tile, 0], u.products[tile, 1], u.mean_codes[tile]
    if blocks.dosage_step:
        dot_dosages(blocks, block, u.values, start, stop, out)
        return
    last = tile + 1 == len(blocks.tiles)
    ahead = (BLOCK_ROWS * blocks.rows.shape[1] + blocks.tiles[0, 0] if last else blocks.tiles[tile + 1, 0]) - start
    out[:BLOCK] = 0
    for place in range(_MOST_DIGITS):
        step, total = u.steps[tile, 0, place], u.steps[tile, 1, place]
        if not step:
            break
        if blocks.has_missing[block]:
            # Rounded up and down in turn, the means are right on average over the sweeps.
            dither = u.numbers[DITHER]
            for m in range(BLOCK):
                codes[m] = np.int32(means[m] * float32(COPY) + dither)
            dot_filled_calls(blocks.rows, block, u.digits[place], start, stop, ahead, part, codes)
        else:
            dot_calls(blocks.rows, block, u.digits[place], start, stop, ahead, part)
        for m in range(BLOCK):
            out[m] += step * (part[m] - means[m] * total)
