"""Matching known markers to a set of genotypes, by name and by allele."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from breedcast.errors import InputError, counted, some_of
from breedcast.genotypes.store import Genotypes

ALLELES = ["effect_allele", "other_allele"]

_COMPLEMENTS = {"A": "T", "C": "G", "G": "C", "T": "A", "": ""}
_LOPSIDED = 0.2
"""A minor allele rarer than this is very seldom the major one among relatives."""
_FEWEST_LOPSIDED = 30
_MOST_REVERSED = 0.4


@dataclass(frozen=True)
class Match:
    """For each known marker."""

    columns: NDArray[np.intp]
    """The place of its name in the genotypes, or -1."""
    found: NDArray[np.bool_]
    """Whether its alleles fit too."""
    swapped: NDArray[np.bool_]
    """Whether the genotypes count its other allele."""
    flipped: NDArray[np.bool_]
    by_name_alone: NDArray[np.bool_]
    alleles: NDArray[np.object_]
    """The genotypes' alleles, in the known markers' order and strand."""

    @property
    def places(self) -> NDArray[np.intp]:
        return np.where(self.found, self.columns, -1)

    @property
    def clashing(self) -> NDArray[np.bool_]:
        return (self.columns >= 0) & ~self.found

    def __str__(self) -> str:
        cases = {
            "absent": self.columns < 0,
            "with different alleles": self.clashing,
            "with swapped alleles": self.swapped,
            "on the other strand": self.flipped,
            "without alleles to check, so they must count the same allele": self.by_name_alone,
        }
        details = ", ".join(f"{mask.sum():,} {case}" for case, mask in cases.items() if mask.any())
        return f" ({details})" if details else ""


def match_alleles(markers: pd.DataFrame, genotypes: Genotypes) -> Match:
    columns = pd.Index(genotypes.markers["marker"]).get_indexer(pd.Index(markers["marker"]))
    named = columns >= 0
    ours, theirs = _alleles(markers), _alleles(genotypes.markers.iloc[columns])
    theirs[~named] = ""
    flipped = _other_strand(ours, theirs, markers["marker"], genotypes.source)
    theirs[flipped] = _complement(theirs[flipped])
    swapped = ~_fits(ours, theirs) & _fits(ours, theirs[:, ::-1])
    found = named & _fits_either_way(ours, theirs)
    by_name_alone = found & ((ours == "").all(axis=1) | (theirs == "").all(axis=1))
    theirs[swapped], theirs[~found] = theirs[swapped, ::-1], ""
    return Match(columns, found, swapped, flipped, by_name_alone, theirs)


def _alleles(markers: pd.DataFrame) -> NDArray[np.object_]:
    return np.column_stack([markers[name].str.upper().to_numpy(object) for name in ALLELES])


def _complement(alleles: NDArray[np.object_]) -> NDArray[np.object_]:
    """What is no single base has no complement, and gets one that fits nothing."""
    return np.array([_COMPLEMENTS.get(allele, "?") for allele in alleles.ravel()], object).reshape(alleles.shape)


def _fits(ours: NDArray[np.object_], theirs: NDArray[np.object_]) -> NDArray[np.bool_]:
    """An unknown allele fits any: PLINK leaves out the one that a batch doesn't show."""
    return np.asarray(((ours == theirs) | (ours == "") | (theirs == "")).all(axis=1))


def _fits_either_way(ours: NDArray[np.object_], theirs: NDArray[np.object_]) -> NDArray[np.bool_]:
    return _fits(ours, theirs) | _fits(ours, theirs[:, ::-1])


def _other_strand(
    ours: NDArray[np.object_], theirs: NDArray[np.object_], names: pd.Series[str], source: str
) -> NDArray[np.bool_]:
    """A/T and C/G markers fit on both strands, so they follow the rest."""
    known = (ours != "").any(axis=1) & (theirs != "").any(axis=1)
    bases = np.isin(ours, list(_COMPLEMENTS)).all(axis=1)
    as_given, complemented = _fits_either_way(ours, theirs), bases & _fits_either_way(ours, _complement(theirs))
    same, flipped = known & bases & as_given & ~complemented, known & complemented & ~as_given
    unclear = known & as_given & complemented
    if same.any() and flipped.any() and unclear.any():
        raise InputError(
            f"{source} has {counted(same.sum(), 'marker')} on one strand and {flipped.sum():,} on the other "
            f"({some_of(names[flipped], 3)}), so the strand of {counted(unclear.sum(), 'A/T or C/G marker')} "
            f"({some_of(names[unclear], 3)}) is unknown. Export all on one strand, or leave those out."
        )
    return np.asarray(flipped | (unclear & flipped.any()))


def check_counted_allele(
    frequencies: NDArray[np.float64], names: pd.Series[str], genotypes: Genotypes, match: Match, known_from: str
) -> None:
    """Without alleles, only frequencies can show that the other one was counted. They may refuse, but never correct."""
    telling = match.by_name_alone & (np.minimum(frequencies, 1 - frequencies) < _LOPSIDED)
    if telling.sum() < _FEWEST_LOPSIDED:
        return
    telling &= genotypes.calls.counts.called[match.columns] > 0
    reversed_ = telling & ((genotypes.frequencies[match.columns] - 0.5) * (frequencies - 0.5) < 0)
    if telling.sum() >= _FEWEST_LOPSIDED and reversed_.sum() > _MOST_REVERSED * telling.sum():
        raise InputError(
            f"{genotypes.source} seems to count the other allele: at {reversed_.sum():,} of {telling.sum():,} markers, "
            f"the rare allele of {known_from} is its common one ({some_of(names[reversed_], 3)}). "
            "Count the same alleles in both, or use a format that names its alleles, such as PLINK's or VCF."
        )
