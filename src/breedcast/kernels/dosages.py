"""Loops over dosages. See layout.py for `rows`.

A marker's `terms` are the constant, slope and curvature of a function of its dosages, and then its value for no call.
"""

from collections.abc import Callable, Iterator
from functools import partial
from operator import add

import numpy as np
from numpy import int32, int64, uint8
from numpy.typing import NDArray

from breedcast.kernels.jit import kernel, kernel_part
from breedcast.kernels.layout import BLOCK, MISSING_DOSAGE, SPAN
from breedcast.kernels.vectors import F32, I32, Array, Code, Fields, Value, Variable, vector_routine

_LANES, _MARKERS_AT_ONCE = 16, 4


@kernel
def count_dosages(rows: NDArray[uint8], chosen: NDArray[uint8], sums: NDArray[np.int64]) -> None:
    """sums[marker] = the missing calls, steps and squared steps of the individuals for whom `chosen` is 255."""
    for marker in range(len(sums)):
        source, missing, total, squares = rows[marker], int64(0), int64(0), int64(0)
        for i in range(chosen.size):
            dosage = int32(source[i] & chosen[i])
            called = dosage if dosage != MISSING_DOSAGE else int32(0)
            missing, total, squares = missing + (dosage == MISSING_DOSAGE), total + called, squares + called * called
        sums[marker, 0], sums[marker, 1], sums[marker, 2] = missing, total, squares


@kernel_part
def _value(terms: NDArray[np.float64], marker: int, dosage: uint8) -> float:
    called = terms[marker, 0] + dosage * (terms[marker, 1] + dosage * terms[marker, 2])
    return terms[marker, 3] if dosage == MISSING_DOSAGE else called  # type: ignore[no-any-return]


@kernel
def expand_dosages(
    rows: NDArray[uint8], first: int, markers: NDArray[np.intp], terms: NDArray[np.float64], out: NDArray[np.float32]
) -> None:
    for k, marker in enumerate(markers):
        source, target = rows[marker, first:], out[k]
        for i in range(target.size):
            target[i] = _value(terms, k, source[i])


@kernel
def sum_over_dosages(rows: NDArray[uint8], terms: NDArray[np.float64], out: NDArray[np.float64]) -> None:
    for marker in range(len(terms)):
        source = rows[marker]
        for i in range(out.size):
            out[i] += _value(terms, marker, source[i])


def _cases(code: Code, blocks: Fields, block: Value) -> Iterator[Callable[[Value, Value], list[Value]]]:
    """Emit the body for blocks with missing dosages and for those without. It gets what loads a marker's span."""

    def load(marker: Value, span: Value, *, fill: bool) -> list[Value]:
        corner, mean = marker * blocks.rows.width + span, blocks.means.load(marker) * steps_to_a_copy
        vectors = (blocks.rows.load(corner + at, _LANES).to(I32) & 255 for at in range(0, SPAN, _LANES))
        return [steps.to(F32).unless(steps > MISSING_DOSAGE - 1, mean) if fill else steps.to(F32) for steps in vectors]

    steps_to_a_copy = 1 / blocks.dosage_step
    with code.builder.if_else((blocks.has_missing.load(block) > 0).raw) as branches:
        for fill, branch in zip((True, False), branches, strict=True):
            with branch:
                yield partial(load, fill=fill)


@vector_routine
def dot_dosages(code: Code, blocks: Fields, block: Value, values: Array, start: Value, stop: Value, out: Array) -> None:
    """out = the block's centred dosages times the values, over individuals start to stop."""
    sums = Variable(code.constant(F32, 0, SPAN))
    with code.loop(start, stop, SPAN) as span:
        sums.value += values.load(span, SPAN)
    whole = sums.value.reduce(add)
    for load in _cases(code, blocks, block):
        with code.loop(0, BLOCK, _MARKERS_AT_ONCE) as first:
            markers = [block * BLOCK + first + k for k in range(_MARKERS_AT_ONCE)]
            totals = [Variable(code.constant(F32, 0, _LANES)) for _ in markers]
            with code.loop(start, stop, SPAN) as span:
                for marker, total in zip(markers, totals, strict=True):
                    blocks.rows.prefetch((marker + 2 * _MARKERS_AT_ONCE) * blocks.rows.width + span)
                    for k, steps in enumerate(load(marker, span)):
                        total.value += steps * values.load(span + k * _LANES, _LANES)
            for k, (marker, total) in enumerate(zip(markers, totals, strict=True)):
                out.store(first + k, total.value.reduce(add) * blocks.dosage_step - blocks.means.load(marker) * whole)


@vector_routine
def add_dosages(
    code: Code, blocks: Fields, block: Value, changed: Array, changes: Array, values: Array, start: Value, stop: Value
) -> None:
    """values += weights * the centred dosages of the block's `changed` markers times their changes."""
    shift = (blocks.means.load(block * BLOCK, BLOCK) * changes.load(0, BLOCK)).reduce(add)
    for load in _cases(code, blocks, block):
        with code.loop(start, stop, SPAN) as span:
            sums = [Variable(code.constant(F32, 0, _LANES)) for _ in range(SPAN // _LANES)]
            with code.loop(0, changed.width, 1) as k:
                marker, change = block * BLOCK + changed.load(k), changes.load(changed.load(k))
                blocks.rows.prefetch((marker + BLOCK) * blocks.rows.width + span)
                for total, steps in zip(sums, load(marker, span), strict=True):
                    total.value += steps * change
            for vector, total in enumerate(sums):
                at, change = span + vector * _LANES, total.value * blocks.dosage_step - shift
                values.store(at, values.load(at, _LANES) + blocks.weights.load(at, _LANES) * change)
