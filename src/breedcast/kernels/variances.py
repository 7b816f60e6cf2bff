"""Loops over the variances of markers or of their groups."""

import numpy as np
from numpy.typing import NDArray

from breedcast.kernels.jit import brief_kernel

NO_GROUPS = np.empty(0, np.uint32)
"""Stands for one group of all markers, or for one for each."""


@brief_kernel
def sum_squares_by_group(values: NDArray[np.float32], groups: NDArray[np.uint32], out: NDArray[np.float64]) -> None:
    """out[g] = the sum of squared values of group g."""
    if out.size == 1:
        total = 0.0
        for j in range(values.size):
            total += np.float64(values[j]) ** 2
        out[0] = total
    elif not groups.size:
        for j in range(values.size):
            out[j] = np.float64(values[j]) ** 2
    else:
        out[:] = 0
        for j in range(values.size):
            out[groups[j]] += np.float64(values[j]) ** 2


@brief_kernel
def spread_by_group(values: NDArray[np.float64], groups: NDArray[np.uint32], out: NDArray[np.float32]) -> None:
    """out[j] = values[groups[j]]."""
    if values.size == 1:
        out[:] = values[0]
    elif not groups.size:
        for j in range(out.size):
            out[j] = values[j]
    for j in range(groups.size):
        out[j] = values[groups[j]]


@brief_kernel
def divide_by_chi2(
    sums: NDArray[np.float64], offset: float, half_chi2: NDArray[np.float32], least: float, out: NDArray[np.float64]
) -> None:
    for k in range(out.size):
        out[k] = max((sums[k] + offset) / (2 * half_chi2[k]), least)


@brief_kernel
def sum_precisions(values: NDArray[np.float64], counts: NDArray[np.float32]) -> tuple[float, float]:
    """How many variances have any effects, and the sum of their reciprocals."""
    number = total = 0.0
    for k in range(values.size):
        number += counts[k] > 0
        total += (counts[k] > 0) / values[k]
    return number, total


@brief_kernel
def multiply_idle(values: NDArray[np.float64], counts: NDArray[np.float32], factor: float) -> None:
    for k in range(values.size):
        values[k] *= 1.0 if counts[k] > 0 else factor


@brief_kernel
def draw_lasso_variances(
    effects: NDArray[np.float32],
    mean: float,
    normal: NDArray[np.float32],
    uniform: NDArray[np.float32],
    out: NDArray[np.float64],
) -> float:
    """Variances with an exponential prior, given their effects; returns their sum.

    Their reciprocals are inverse Gaussian, drawn as one of two roots. Written for the variance itself,
    the larger root is a sum of positive terms, which neither cancels nor overflows when an effect is near zero.
    """
    total, unit = 0.0, np.sqrt(mean / 2)
    for j in range(out.size):
        centre, spread = abs(effects[j]) * unit, mean * normal[j] ** 2 / 4
        root = centre + spread + np.sqrt(spread * (spread + 2 * centre))
        out[j] = root if uniform[j] * (root + centre) <= root else centre**2 / root
        total += out[j]
    return total
