"""Checks of the genotyped individuals: call rates, duplicated samples, and parents that the genotypes contradict."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from breedcast.errors import InputError, counted, some_of
from breedcast.genotypes.building import copies_of
from breedcast.genotypes.quality import are_inbred, minor_frequencies
from breedcast.genotypes.store import Genotypes, exclusions
from breedcast.kernels.identity import FEWEST_SHARED, SCREEN_WORDS, find_copies
from breedcast.kernels.layout import MISSING, round_up
from breedcast.kernels.random import GOLDEN_RATIO
from breedcast.relatives import Pedigree, Relatives

LOW_CALL_RATE = 0.5
MOST_CONFLICTS = 0.03
"""Of the panel's markers, whose alleles are common: a wrong parent gives about 0.1, and wrong calls under 0.01."""

_PANEL, _WORD = 2048, 64
_CALLED, _SOME, _TWO = range(3)


@dataclass(frozen=True)
class Samples:
    individuals: pd.DataFrame
    """id and call_rate."""
    duplicates: pd.DataFrame
    """id, same_as, markers and differing."""
    parent_conflicts: pd.DataFrame
    """id, parent, role, markers and conflicting."""

    @classmethod
    def of(cls, genotypes: Genotypes, relatives: Relatives | None) -> Samples:
        calls, planes = genotypes.calls, _panel(genotypes)
        gaps = (
            calls.sum_over_markers(np.tile(np.arange(4.0) == MISSING, (calls.n_markers, 1)))
            if calls.counts.missing.any()
            else 0
        )
        individuals = pd.DataFrame({"id": genotypes.ids, "call_rate": 1 - gaps / calls.n_markers})
        pedigree = relatives if isinstance(relatives, Pedigree) else Pedigree.unrelated(genotypes.ids[:0], "")
        return cls(individuals, _duplicates(genotypes.ids, planes), _conflicts(genotypes, planes, pedigree))

    def messages(self) -> list[str]:
        found = []
        if len(low := self.individuals["id"][self.individuals["call_rate"] < LOW_CALL_RATE]):
            found.append(
                f"Over half of the calls are missing for {counted(len(low), 'individual')} ({some_of(low, 3)}). "
                "--min-individual-call-rate leaves such individuals out."
            )
        if len(twins := self.duplicates):
            found.append(
                f"Nearly the same genotypes as another's: {counted(len(twins), 'individual')}, such as "
                f"{twins['id'].iloc[0]!r} and {twins['same_as'].iloc[0]!r}. "
                "They may be clones or near-identical lines, or one sample used twice."
            )
        if len(wrong := self.parent_conflicts):
            found.append(
                f"The genotypes contradict the pedigree for {counted(wrong['id'].nunique(), 'individual')}, such as "
                f"{wrong['id'].iloc[0]!r} and its {wrong['role'].iloc[0]} {wrong['parent'].iloc[0]!r}. "
                "Correct the pedigree, or leave them out with --drop-conflicts."
            )
        return found


@dataclass(frozen=True)
class IndividualFilters:
    min_individual_call_rate: float = 0
    drop_conflicts: bool = False

    def applied(self, genotypes: Genotypes, samples: Samples) -> Genotypes:
        least = self.min_individual_call_rate
        reasons = np.select(
            [
                samples.individuals["call_rate"].to_numpy() < least,
                genotypes.ids.isin(samples.parent_conflicts["id"]) & self.drop_conflicts,
            ],
            [f"a call rate below {least:g}", "genotypes that contradict the pedigree"],
            default="",
        )
        if not (kept := reasons == "").any():
            raise InputError(f"{genotypes.source}: every individual is left out; the first has {reasons[0]}.")
        if kept.all():
            return genotypes
        listed = pd.concat([genotypes.excluded, exclusions("individual", genotypes.ids[~kept], reasons[~kept])])
        return replace(genotypes.take(np.flatnonzero(kept), np.arange(genotypes.calls.n_markers)), excluded=listed)


def _panel(genotypes: Genotypes) -> NDArray[np.uint64]:
    """Bit planes of telling markers: the best of each stretch of the genome, in an order that spreads any first few."""
    counts = genotypes.calls.counts
    merit = minor_frequencies(counts, genotypes.ploidy) * counts.called**2.0
    stretches = np.array_split(np.flatnonzero(merit > merit.max() / 5), _PANEL)
    best = np.array([stretch[merit[stretch].argmax()] for stretch in stretches if len(stretch)], np.intp)
    markers = best[np.argsort(np.arange(len(best)) * GOLDEN_RATIO % 1)]
    planes = np.zeros((len(genotypes.ids), 3, max(round_up(len(markers), _WORD) // _WORD, SCREEN_WORDS) * 8), np.uint8)
    for first in range(0, len(markers), _WORD):
        shares = copies_of(genotypes.calls, markers[first : first + _WORD]) / genotypes.ploidy
        bits = np.packbits([shares >= -1, shares > 0.2, shares > 0.8], axis=1)
        planes[:, :, first // 8 : first // 8 + bits.shape[1]] = bits.transpose(2, 0, 1)
    return planes.view(np.uint64)


def _duplicates(ids: pd.Index[str], planes: NDArray[np.uint64]) -> pd.DataFrame:
    found, screen = np.zeros((len(ids), 3), np.int64), planes[:, :, :SCREEN_WORDS].transpose(1, 2, 0).copy()
    find_copies(planes, screen, np.empty(len(ids), np.int64), found)
    table = pd.DataFrame({"id": ids, "same_as": ids[found[:, 0]], "markers": found[:, 1], "differing": found[:, 2]})
    return table[found[:, 0] >= 0].reset_index(drop=True)


def _conflicts(genotypes: Genotypes, planes: NDArray[np.uint64], pedigree: Pedigree) -> pd.DataFrame:
    """Opposite homozygotes. An inbred line may have lost one parent's allele, so it must be opposite to both."""
    places = np.append(genotypes.ids.get_indexer(pedigree.ids), -1)
    children, parents, tables = places[:-1], places[pedigree.parents], []
    inbred = are_inbred(genotypes.calls.counts, genotypes.ploidy)
    for role, columns in ({"parents": [0, 1]} if inbred else {"sire": [0], "dam": [1]}).items():
        judged = (children >= 0) & (parents[:, columns] >= 0).all(axis=1)
        own, theirs = planes[children[judged]], planes[parents[judged][:, columns]]
        called = own[:, _CALLED] & np.bitwise_and.reduce(theirs[:, :, _CALLED], axis=1)
        opposite = (own[:, None, _TWO] & ~theirs[:, :, _SOME]) | (~own[:, None, _SOME] & theirs[:, :, _TWO])
        markers, conflicting = (
            np.bitwise_count(bits).sum(axis=1) for bits in (called, called & np.bitwise_and.reduce(opposite, axis=1))
        )
        wrong = (markers >= FEWEST_SHARED) & (conflicting > MOST_CONFLICTS * markers)
        names = [" x ".join(genotypes.ids[pair]) for pair in parents[judged][wrong][:, columns]]
        table = pd.DataFrame({"id": genotypes.ids[children[judged][wrong]], "parent": names, "role": role}, dtype="str")
        tables.append(table.assign(markers=markers[wrong], conflicting=conflicting[wrong]))
    return pd.concat(tables, ignore_index=True)
