"""The inner loops of the products with calls, written once for every vector width. See layout.py for `rows`."""

from collections.abc import Iterator
from operator import add

from breedcast.kernels.instructions import Portable, instructions
from breedcast.kernels.layout import BLOCK, BLOCK_ROWS, MISSING, SPAN
from breedcast.kernels.vectors import (
    F32,
    I8,
    I16,
    I32,
    I64,
    ROUNDER,
    Array,
    Code,
    Value,
    Variable,
    joined,
    vector_routine,
)

TABLE = 16
"""Entries in the table of a pair of markers, one for each pair of calls."""
PAIR_CALLS = [entry & 3 for entry in range(TABLE)], [entry >> 2 for entry in range(TABLE)]
COPY = 63
"""What one copy of an allele counts in a product that fills missing calls with their mean."""

_ROWS_AT_ONCE = 2
_MARKERS_AT_ONCE = 4 * _ROWS_AT_ONCE
_ROW_BUDGET = 125  # Rounding a row's four slopes adds 2 at most, and a table holds 127.
_TABLE_BIAS = 64  # Keeps the sum of a row's two entries unsigned.


@vector_routine
def round_to_digits(code: Code, values: Array, scale: Value, digits: Array, start: Value, stop: Value) -> Value:
    """digits = round(values * scale), which must lie within 127 of zero. Returns their sum."""
    cpu = instructions(code)
    ones = code.constant(I8, 1, cpu.width)
    sums = Variable(cpu.widen(cpu.zero()))
    with code.loop(start, stop, cpu.width) as at:
        rounded = (values.load(at, cpu.width) * scale + ROUNDER).view(I32).to(I8)
        digits.store(at, rounded)
        sums.value += cpu.widen(cpu.add_products(cpu.zero(), ones, rounded))
    return sums.value.reduce(add).to(I64)


@vector_routine
def dot_calls(
    code: Code, rows: Array, block: Value, digits: Array, start: Value, stop: Value, ahead: Value, out: Array
) -> None:
    """out = the block's calls times the digits, over individuals start to stop. The next calls are `ahead` bytes on."""
    cpu = instructions(code)
    with code.loop(0, BLOCK_ROWS, _ROWS_AT_ONCE) as row:
        corner = (block * BLOCK_ROWS + row) * rows.width
        totals = [Variable(cpu.widen(cpu.zero())) for _ in range(_MARKERS_AT_ONCE)]
        with code.loop(start, stop, cpu.run * cpu.width) as run:
            partial = [Variable(cpu.zero()) for _ in totals]
            with code.loop(run, (run + cpu.run * cpu.width).minimum(stop), SPAN) as span:
                for marker, words, some_digits in _span_of_rows(cpu, rows, corner, span, ahead, digits):
                    # Odd markers are masked in place, four times too large, which saves a shift.
                    calls = words.view(I8) & (12 if marker & 1 else 3)
                    partial[marker].value = cpu.add_products(partial[marker].value, calls, some_digits)
            for total, part in zip(totals, partial, strict=True):
                total.value += cpu.widen(part.value)
        out.store(row * 4, _sum_each(totals) * code.constant(F32, [1, 1 / 4] * (_MARKERS_AT_ONCE // 2)))


@vector_routine
def dot_filled_calls(
    code: Code,
    rows: Array,
    block: Value,
    digits: Array,
    start: Value,
    stop: Value,
    ahead: Value,
    out: Array,
    fills: Array,
) -> None:
    """As `dot_calls`, but a missing call at the block's marker m stands for fills[m] / COPY."""
    cpu = instructions(code)
    with code.loop(0, BLOCK_ROWS, _ROWS_AT_ONCE) as row:
        corner, tables = (block * BLOCK_ROWS + row) * rows.width, []
        for marker in range(_MARKERS_AT_ONCE):
            calls = PAIR_CALLS[marker % 2]
            called = code.constant(I8, [COPY * call * (call != MISSING) for call in calls])
            tables.append(
                called | code.constant(I8, [-(call == MISSING) for call in calls]) & fills.load(row * 4 + marker)
            )
        totals = [Variable(cpu.widen(cpu.zero())) for _ in tables]
        with code.loop(start, stop, SPAN) as span:
            for marker, words, some_digits in _span_of_rows(cpu, rows, corner, span, ahead, digits):
                codes = cpu.look_up(tables[marker], words.view(I8) & 15)
                totals[marker].value = cpu.add_large_products(totals[marker].value, codes, some_digits)
        out.store(row * 4, _sum_each(totals) * (1 / COPY))


def _span_of_rows(
    cpu: Portable, rows: Array, corner: Value, span: Value, ahead: Value, digits: Array
) -> Iterator[tuple[int, Value, Value]]:
    """For each vector and marker: words whose bytes have its pair of calls in their low half, and the digits."""
    # Memory is kept busy all the time: the next tile's even rows are fetched now, and its odd ones by `_sum_entries`.
    rows.prefetch(corner + span + ahead)
    rows.prefetch(corner + span + rows.width * (1 + _ROWS_AT_ONCE))
    for at in (span + offset for offset in range(0, SPAN, cpu.width)):
        for marker in range(_MARKERS_AT_ONCE):
            words = rows.load(corner + rows.width * (marker // 4) + at, cpu.width).view(I16)
            yield marker, words >> (4 if marker & 2 else 0), digits.load(at, cpu.width)


def _sum_each(totals: list[Variable]) -> Value:
    return joined([total.value for total in totals]).fold(add, len(totals)).to(F32)


@vector_routine
def round_changes(
    _code: Code, changes: Array, means: Array, owed: Array, slopes: Array, fills: Array, scale: Array
) -> None:
    """Round a block's changes in place, to slopes * step, and set `scale` to the step and the shift that centres them.

    A missing call should add nothing, but adds its fill's rounding error. `owed` keeps that error for each marker,
    and later calls pay it back, so that it does not build up.
    """
    wanted = changes.load(0, BLOCK)
    step = abs(wanted).fold(add, BLOCK_ROWS).reduce(Value.maximum).maximum(1e-30) * (1 / _ROW_BUDGET)
    slope = (wanted * (1 / step)).rounded()
    at_mean = (means.load(0, BLOCK) - 1) * slope * step
    due = at_mean + owed.load(0, BLOCK)
    fill = (due * (1 / step)).maximum(-abs(slope)).minimum(abs(slope)).rounded()
    for array, value in ((changes, slope * step), (owed, due - fill * step)):
        array.store(0, value)
    for array, value in ((slopes, slope), (fills, fill)):
        array.store(0, value.to(I32).to(I8))
    scale.store(0, step)
    scale.store(1, -at_mean.reduce(add))


@vector_routine
def fill_tables(code: Code, slopes: Array, fills: Array, row: Value, tables: Array) -> None:
    """For both pairs of markers in a row, tabulate the sum of (call - 1) * slope, with the fill for a missing call."""
    entries = code.constant(I8, _TABLE_BIAS, 2 * TABLE)
    for member, calls in enumerate(PAIR_CALLS):
        lanes = [member] * TABLE + [2 + member] * TABLE
        slope, fill = (array.load(row * 4, 4).pick(lanes) for array in (slopes, fills))
        zeros, twos, gaps = (code.constant(I8, [-(call == k) for call in 2 * calls]) for k in (0, 2, MISSING))
        entries += (slope & twos) - (slope & zeros) + (fill & gaps)
    tables.store(row * (2 * TABLE), entries)


@vector_routine
def add_table_entries(
    code: Code,
    rows: Array,
    block: Value,
    changed: Array,
    tables: Array,
    scale: Array,
    weights: Array,
    values: Array,
    start: Value,
    stop: Value,
) -> Value:
    """values += weights * (shift + step * the table entries of the `changed` rows); returns max(abs(values))'s bits."""
    cpu, step = instructions(code), scale.load(0)
    lanes = cpu.width // 4
    unbiased = scale.load(1) - step * changed.width.to(F32) * float(2 * _TABLE_BIAS)
    peak = Variable(code.constant(I32, 0, lanes))
    with code.loop(start, stop, SPAN) as span:
        sums = _sum_entries(cpu, rows, block * BLOCK_ROWS * rows.width + span, changed, tables)
        for first in range(0, SPAN, lanes):
            entries = sums[first // cpu.width].pick([(first + lane) % cpu.width for lane in range(lanes)])
            change = entries.to(F32) * step + unbiased
            updated = values.load(span + first, lanes) + weights.load(span + first, lanes) * change
            values.store(span + first, updated)
            # Without their signs, floats sort as their bits do.
            peak.value = peak.value.maximum(updated.view(I32) & 0x7FFFFFFF)
    return peak.value.reduce(Value.maximum).to(I64)


def _sum_entries(cpu: Portable, rows: Array, corner: Value, changed: Array, tables: Array) -> list[Value]:
    """One span's table entries, summed down a block, as vectors of 16-bit lanes."""
    code, half, offsets = cpu.code, cpu.width // 2, range(0, SPAN, cpu.width)
    # Bytes are summed two at a time, as words; the odd bytes' own sum then tells the two apart.
    words, odds = ([Variable(code.constant(I16, 0, half)) for _ in offsets] for _ in range(2))
    with code.loop(0, changed.width, 1) as k:
        row = changed.load(k)
        rows.prefetch(corner + ((row | 1) + BLOCK_ROWS) * rows.width)
        low, high = (tables.load((row * 2 + pair) * TABLE, TABLE) for pair in range(2))
        for offset, word, odd in zip(offsets, words, odds, strict=True):
            packed = rows.load(corner + row * rows.width + offset, cpu.width)
            entries = cpu.look_up(low, packed & 15) + cpu.look_up(high, (packed.view(I16) >> 4).view(I8) & 15)
            word.value += entries.view(I16)
            odd.value += entries.view(I16) >> 8
    interleaved = [lane // 2 + half * (lane % 2) for lane in range(cpu.width)]
    return [(word.value - (odd.value << 8)).pick(interleaved, odd.value) for word, odd in zip(words, odds, strict=True)]
