"""Several sets of genotypes as one: more markers of the same individuals, more individuals, or both."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from breedcast.errors import InputError, counted, some_of
from breedcast.genotypes.alleles import ALLELES, check_counted_allele, match_alleles
from breedcast.genotypes.building import copies_of, store_by_marker
from breedcast.genotypes.calls import chunk_ranges, chunk_size
from breedcast.genotypes.store import Genotypes, exclusions

log = logging.getLogger(__name__)

_SAME_DOSAGE = 0.5
_MOST_DISAGREEING, _FEWEST_TO_JUDGE = 0.1, 30
"""An individual's two sets of calls differ by far less than this, and two individuals' by more."""


@dataclass(frozen=True)
class _Part:
    genotypes: Genotypes
    columns: NDArray[np.intp]
    """For each marker so far, its place in this part, or -1."""
    swapped: NDArray[np.bool_]


def merged(sets: Sequence[Genotypes]) -> Genotypes:
    """Everyone and every marker, with no call where no set has one or two disagree. The first set's alleles stay."""
    _check_they_belong_together(sets)
    ids, markers, parts = sets[0].ids, sets[0].markers[:0].assign(frequency=0.0), []
    excluded = [genotypes.excluded for genotypes in sets]
    for genotypes in sets:
        ids = ids.union(genotypes.ids, sort=False)
        markers, part, clashing = _add_markers(markers, genotypes)
        parts.append(part)
        excluded.append(
            exclusions("marker", clashing, f"other alleles in {genotypes.source}, whose calls are left out")
        )
    ploidy, twice = sets[0].ploidy, np.zeros((2, len(ids)), np.int64)
    calls = store_by_marker(_rows(parts, ids, len(markers), twice), len(ids), ploidy)
    _check_agreement(ids, *twice)
    return Genotypes(
        ids,
        markers.drop(columns="frequency"),
        calls,
        " + ".join(genotypes.source for genotypes in sets),
        tuple(file for genotypes in sets for file in genotypes.files),
        ploidy,
        excluded=pd.concat(excluded, ignore_index=True),
        strand=next((genotypes.strand for genotypes in sets if genotypes.strand), None),
    )


def _check_they_belong_together(sets: Sequence[Genotypes]) -> None:
    for genotypes in sets:
        if genotypes.ploidy != sets[0].ploidy:
            raise InputError(
                f"The calls of {sets[0].source} run up to {sets[0].ploidy}, and those of {genotypes.source} up to "
                f"{genotypes.ploidy}. Say how they are coded, with --coding or --ploidy."
            )
        others = [other for other in sets if other is not genotypes]
        names = genotypes.markers["marker"]
        if not any(
            genotypes.ids.isin(other.ids).any() or names.isin(other.markers["marker"]).any() for other in others
        ):
            raise InputError(
                f"{genotypes.source} shares no ID ({some_of(genotypes.ids, 3)}) and no marker ({some_of(names, 3)}) "
                "with the other genotypes. Use the same names in all, and give each file once."
            )


def _add_markers(markers: pd.DataFrame, genotypes: Genotypes) -> tuple[pd.DataFrame, _Part, pd.Series[str]]:
    """The markers with the new ones after them, where the set has them, and those whose alleles clash."""
    theirs = genotypes.markers.assign(frequency=genotypes.frequencies)
    match = match_alleles(markers, genotypes)
    check_counted_allele(markers["frequency"].to_numpy(), markers["marker"], genotypes, match, "the earlier files")
    if match.clashing.sum() > match.found.sum():
        raise InputError(
            f"{genotypes.source} has other alleles than the earlier files at {counted(match.clashing.sum(), 'marker')} "
            f"({some_of(markers['marker'][match.clashing], 3)}). Export all with the same allele coding."
        )
    if (match.columns >= 0).any():
        log.info(
            "%s shares %s with the earlier files%s.", genotypes.source, counted(match.found.sum(), "marker"), match
        )
    given = pd.DataFrame(match.alleles, columns=ALLELES, dtype="str")
    known = markers.assign(**{name: markers[name].mask(markers[name] == "", given[name]) for name in ALLELES})
    new = np.flatnonzero(~theirs["marker"].isin(markers["marker"]))
    part = _Part(genotypes, np.append(match.places, new), np.append(match.swapped, np.zeros(len(new), bool)))
    return pd.concat([known, theirs.iloc[new]], ignore_index=True), part, markers["marker"][match.clashing]


def _rows(
    parts: Sequence[_Part], ids: pd.Index[str], n_markers: int, twice: NDArray[np.int64]
) -> Iterator[NDArray[np.float32]]:
    """`twice` counts each individual's calls that were given again, and those among them that differed."""
    individuals = [ids.get_indexer(part.genotypes.ids) for part in parts]
    for chunk in chunk_ranges(n_markers, chunk_size(len(ids))):
        copies, spoiled = np.full((len(chunk), len(ids)), np.nan, np.float32), np.zeros((len(chunk), len(ids)), bool)
        for part, own in zip(parts, individuals, strict=True):
            markers = np.flatnonzero(part.columns[chunk.start : chunk.stop] >= 0)
            new, places = copies_of(part.genotypes.calls, part.columns[chunk.start + markers]), np.ix_(markers, own)
            swapped, old = part.swapped[chunk.start + markers], copies[places]
            new[swapped] = part.genotypes.ploidy - new[swapped]
            gaps = np.abs(new - old)
            twice[:, own] += (gaps >= 0).sum(axis=0), (gaps > _SAME_DOSAGE).sum(axis=0)
            spoiled[places] |= gaps > _SAME_DOSAGE
            copies[places] = np.where(np.isnan(old), new, old)
        copies[spoiled] = np.nan
        yield from copies


def _check_agreement(ids: pd.Index[str], repeated: NDArray[np.int64], differing: NDArray[np.int64]) -> None:
    if (unlike := (repeated >= _FEWEST_TO_JUDGE) & (differing > _MOST_DISAGREEING * repeated)).any():
        first = int(unlike.argmax())
        raise InputError(
            f"The files disagree on the genotypes of {counted(unlike.sum(), 'individual')}: {ids[first]!r} differs at "
            f"{differing[first]:,} of {repeated[first]:,} markers. Give different individuals different IDs."
        )
    if differing.any():
        log.warning("The files disagree on %s, which count as missing.", counted(differing.sum(), "call"))
