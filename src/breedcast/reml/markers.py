"""The markers' part of the mixed-model equations, in no more columns than there are individuals."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from breedcast.genotypes.calls import Calls, chunk_ranges
from breedcast.genotypes.counts import centred_values

_TILE = 1024
_RANK_TOLERANCE = 1e-9


class MarkerRoot:
    """X = root V', where X holds the centred calls and V has orthonormal columns."""

    def __init__(self, calls: Calls) -> None:
        self._calls = calls
        self._pivots: NDArray[np.intp] | None = None
        if calls.n_markers <= calls.n_individuals:
            self.root = np.vstack([tile for _, tile in self._tiles()]).T
            return
        cross = np.zeros((calls.n_individuals, calls.n_individuals), order="F")
        for _, tile in self._tiles():
            linalg.blas.dsyrk(1.0, tile.T, beta=1.0, c=cross, lower=True, overwrite_c=True)
        tolerance = _RANK_TOLERANCE * cross.diagonal().max()
        factor, pivots, rank, _ = linalg.lapack.dpstrf(cross, tol=tolerance, lower=True, overwrite_a=True)
        self.root, self._pivots = np.tril(factor[:, :rank])[np.argsort(pivots)], pivots[:rank].astype(np.intp) - 1

    def effects(self, coefficients: NDArray[np.float64], free: NDArray[np.float32]) -> NDArray[np.float32]:
        """Rows of marker effects g for which V'g is `coefficients`. What that leaves open is taken from `free`."""
        if self._pivots is None:
            return coefficients.astype(np.float32)
        triangle = self.root[self._pivots]
        values = sum(free[:, markers] @ tile[:, self._pivots] for markers, tile in self._tiles())
        lacking = coefficients.T - linalg.solve_triangular(triangle, np.transpose(values), lower=True)
        loadings = linalg.solve_triangular(triangle, lacking, lower=True, trans="T").T
        for markers, tile in self._tiles():
            free[:, markers] += loadings @ tile[:, self._pivots].T
        return free

    def _tiles(self) -> Iterator[tuple[slice, NDArray[np.float64]]]:
        centred = centred_values(self._calls.counts.means)
        for chunk in chunk_ranges(self._calls.n_markers, _TILE):
            markers = slice(chunk.start, chunk.stop)
            yield markers, self._calls.expand(np.array(chunk), centred[markers]).astype(np.float64)
