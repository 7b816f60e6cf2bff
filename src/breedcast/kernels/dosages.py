"""Loops over dosages, outside the sweep. See layout.py for `rows`.

A marker's `terms` are the constant, slope and curvature of a function of its dosages, and then its value for no call.
"""

import numpy as np
from numpy import int32, int64, uint8
from numpy.typing import NDArray

from breedcast.kernels.jit import kernel, kernel_part
from breedcast.kernels.layout import MISSING_DOSAGE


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
