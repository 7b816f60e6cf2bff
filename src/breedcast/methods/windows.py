"""Each stretch of the genome's share of the variance of the marker part, in each draw."""

from concurrent.futures import Executor
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from breedcast.genotypes.calls import Calls, chunk_ranges
from breedcast.genotypes.counts import centred_values
from breedcast.methods.heritability import sums_of_squares
from breedcast.model.trait import NO_WINDOWS, MarkerModel

MOST_INDIVIDUALS, MOST_DRAWS = 2000, 250
"""More would cost as much as the SDs do, and change no share by much."""
NOTABLE_SHARE = 0.01

_BASE_PAIRS, _MARKERS = 1_000_000, 20
_FEWEST_WINDOWS, _MOST_WINDOWS = 50, 5000


def window_shares(model: MarkerModel, calls: Calls, pool: Executor) -> pd.DataFrame:
    """`calls` are the recorded individuals'. Linked windows share variance, so the shares need not add up to 1."""
    every = np.arange(calls.n_markers)
    calls = calls.take(_evenly(calls.n_individuals, MOST_INDIVIDUALS), every)
    draws, centred = model.draws[_evenly(len(model.draws), MOST_DRAWS)], centred_values(calls.counts.means)
    windows = model.markers.groupby(_windows(model.markers))
    members, squares = list(windows.indices.values()), partial(sums_of_squares, draws, calls, centred)
    total = pool.submit(squares, every)
    parts = pool.map(lambda some: [squares(members[k]) for k in some], chunk_ranges(len(members), 500))
    shares = np.vstack(list(parts)) / np.maximum(total.result(), np.finfo(np.float32).tiny)
    table = windows.agg(
        chromosome=("chromosome", "first"),
        start=("position", "min"),
        end=("position", "max"),
        first_marker=("marker", "first"),
        markers=("marker", "size"),
    )
    figures = {"share": shares.mean(axis=1), "share_sd": shares.std(axis=1, ddof=1)}
    table = table.assign(trait=model.trait, **figures, over_1_percent=(shares > NOTABLE_SHARE).mean(axis=1))
    return table[NO_WINDOWS.columns].astype(NO_WINDOWS.dtypes).reset_index(drop=True)


def _windows(markers: pd.DataFrame) -> NDArray[np.intp]:
    """Each marker's: by megabase or, where positions give too few or too many of those, by runs of markers."""
    chromosomes, positions = pd.factorize(markers["chromosome"])[0], markers["position"].fillna(0).to_numpy(np.int64)
    order = np.lexsort((positions, chromosomes))
    starts = np.diff(chromosomes[order], prepend=-1) != 0
    new = starts | (np.diff(positions[order] // _BASE_PAIRS, prepend=0) != 0)
    if not max(_FEWEST_WINDOWS, 2 * starts.sum()) <= new.sum() <= _MOST_WINDOWS or (positions == 0).mean() > 0.5:
        size = max(min(_MARKERS, len(order) // _FEWEST_WINDOWS), -(-len(order) // _MOST_WINDOWS))
        places = np.arange(len(order))
        new = (places - np.maximum.accumulate(places * starts)) % size == 0
    return np.asarray(new.cumsum()[np.argsort(order)])


def _evenly(count: int, most: int) -> NDArray[np.intp]:
    return np.arange(min(count, most)) * count // min(count, most)
