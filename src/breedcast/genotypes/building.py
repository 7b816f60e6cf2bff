"""Making a store from calls that come marker by marker."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from breedcast.genotypes.calls import Calls, Store, chunk_ranges, chunk_size
from breedcast.genotypes.dosages import Dosages
from breedcast.genotypes.limits import require_memory
from breedcast.genotypes.packed import PackedCalls, pack_rows
from breedcast.kernels.layout import DOSAGE_STEPS, MISSING_DOSAGE
from breedcast.kernels.text import round_to_calls

COPIES = np.array([0, 1, 2, np.nan], np.float32)
"""By call."""


def store_by_marker(rows: Iterable[NDArray[np.number]], n_individuals: int, ploidy: int = 2) -> Store:
    """Each row is a marker's whole calls as bytes, or its copies as floats with NaN for no call.

    The store holds dosages if any row needs that.
    """
    remaining, pieces, held, n_markers = iter(rows), [], 0, 0
    while chunk := list(islice(remaining, chunk_size(n_individuals))):
        pieces.append(_piece(chunk, ploidy))
        held, n_markers = held + pieces[-1].rows.nbytes, n_markers + len(chunk)
        require_memory(held, f"Reading on after {n_markers:,} markers")
    whole = all(isinstance(piece, PackedCalls) for piece in pieces)
    store = PackedCalls.zeros(n_individuals, n_markers) if whole else Dosages.zeros(n_individuals, n_markers, ploidy)
    first = 0
    while pieces:
        piece = pieces.pop(0)
        if not whole and isinstance(piece, PackedCalls):
            piece = _dosages(copies_of(piece, np.arange(piece.n_markers)), ploidy)
        used = -(-piece.n_markers // 4) if whole else piece.n_markers
        store.rows[first : first + used], first = piece.rows[:used], first + used
    return store


def _piece(rows: list[NDArray[np.number]], ploidy: int) -> Store:
    if all(row.dtype == np.uint8 for row in rows):
        whole = np.array(rows, np.uint8)
    else:
        copies = np.array(
            [COPIES.take(row.view(np.uint8)) if row.dtype == np.uint8 else row for row in rows], np.float32
        )
        whole = np.empty(copies.shape, np.uint8)
        if ploidy > 2 or not round_to_calls(copies.ravel(), ploidy / 2 / DOSAGE_STEPS, whole.ravel()):
            return _dosages(copies, ploidy)
    calls = PackedCalls.zeros(whole.shape[1], len(whole))
    calls.fill_columns([pack_rows(whole)])
    return calls


def _dosages(copies: NDArray[np.float32], ploidy: int) -> Dosages:
    dosages = Dosages.zeros(copies.shape[1], len(copies), ploidy)
    dosages.fill_columns(
        [np.nan_to_num(np.rint(copies * (DOSAGE_STEPS / ploidy)), nan=MISSING_DOSAGE).astype(np.uint8)]
    )
    return dosages


def copies_of(calls: Calls, markers: NDArray[np.intp], individuals: range | None = None) -> NDArray[np.float32]:
    """Markers by individuals, with NaN for no call."""
    return calls.expand(markers, np.tile(COPIES, (len(markers), 1)), individuals)


def transposed(calls: Calls, ploidy: int) -> Store:
    """For a table that was read with its markers in the place of individuals."""

    def rows() -> Iterator[NDArray[np.float32]]:
        for some in chunk_ranges(calls.n_individuals, chunk_size(calls.n_markers)):
            yield from copies_of(calls, np.arange(calls.n_markers), some).T

    return store_by_marker(rows(), calls.n_markers, ploidy)
