"""Calls that are written as their two alleles."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from breedcast.errors import InputError
from breedcast.genotypes.calls import Calls
from breedcast.genotypes.store import Genotypes
from breedcast.kernels.layout import MISSING

TOO_MANY_ALLELES = "more than two alleles"


class Alleles(dict[str, int]):
    """Numbers each allele as it turns up, with 0 for no call."""

    def __init__(self, missing: Iterable[str]) -> None:
        super().__init__(dict.fromkeys(missing, 0))
        self.names = [""]

    def __missing__(self, allele: str) -> int:
        self[allele] = len(self.names)
        self.names.append(allele)
        return self[allele]

    def numbers(self, cells: Sequence[str]) -> NDArray[np.int32]:
        return np.fromiter(map(self.__getitem__, cells), np.int32, len(cells))


class Pairs(dict[str, int]):
    """Numbers each spelling of a call. `split` gives its two alleles, or none if the format has no such call."""

    def __init__(self, alleles: Alleles, split: Callable[[str], Sequence[str]]) -> None:
        self._alleles, self._split, self._pairs = alleles, split, dict[tuple[int, ...], int]()

    def __missing__(self, cell: str) -> int:
        if len(pair := self._split(cell)) != 2:
            raise KeyError(cell)
        self[cell] = self._pairs.setdefault(tuple(self._alleles[allele] for allele in pair), len(self._pairs))
        return self[cell]

    def alleles(self, cells: Sequence[str], place: Callable[[int], str]) -> NDArray[np.int32]:
        """Two rows of allele numbers. `place` says where the k-th cell stands, for messages."""
        try:
            numbers = np.fromiter(map(self.__getitem__, cells), np.intp, len(cells))
        except KeyError as error:
            raise InputError(
                f"{place(list(cells).index(error.args[0]))} is {error.args[0][:40]!r}, which is not a call of two "
                "alleles. Correct it, or export the genotypes again."
            ) from None
        return np.array(list(self._pairs), np.int32).T.take(numbers, axis=1)


class AlleleCounter:
    """Learns each marker's two alleles from its calls, and counts the second."""

    def __init__(self, known: NDArray[np.int32]) -> None:
        """`known` has two rows of allele numbers, with 0 for one that is still to be seen."""
        self.found, self.has_more = known, np.zeros(known.shape[1], bool)

    def count(self, pairs: NDArray[np.int32], markers: slice = slice(None)) -> NDArray[np.uint8]:
        """`pairs` is two by individuals by markers. A call that lacks one allele is missing."""
        other, effect = self.found[:, markers]
        for slot, rival in ((other, effect), (effect, other)):
            if len(open_ := np.flatnonzero(slot == 0)):
                seen = pairs[..., open_]
                slot[open_] = np.where(seen == rival[open_], 0, seen).max(axis=(0, 1))
        is_effect, is_missing = pairs == effect, pairs == 0
        self.has_more[markers] |= ~(is_effect | is_missing | (pairs == other)).all(axis=(0, 1))
        return np.where(is_missing[0] | is_missing[1], np.uint8(MISSING), is_effect.sum(axis=0, dtype=np.uint8))


def finish(
    files: Sequence[Path],
    ids: "pd.Index[str]",
    markers: pd.DataFrame,
    calls: Calls,
    alleles: Alleles,
    counters: Sequence[AlleleCounter],
) -> Genotypes:
    """`counters` cover the markers in turn."""
    other, effect = np.array(alleles.names, object)[np.hstack([counter.found for counter in counters])]
    markers = markers.assign(effect_allele=effect, other_allele=other).astype(markers.dtypes)
    has_more = np.fromiter(chain.from_iterable(counter.has_more for counter in counters), bool)
    return Genotypes(ids, markers, calls, str(files[0]), tuple(files)).without_markers(has_more, TOO_MANY_ALLELES)
