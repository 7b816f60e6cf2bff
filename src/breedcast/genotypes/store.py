"""Calls together with the names of their individuals and markers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from breedcast.errors import InputError, counted
from breedcast.genotypes.calls import Calls


@dataclass(frozen=True, eq=False, repr=False)
class Genotypes:
    """Genotypes in memory, at two bits a call or a byte a dosage. `breedcast.read_genotypes` makes them."""

    ids: pd.Index[str]
    markers: pd.DataFrame
    """See `marker_table`."""
    calls: Calls
    source: str
    """What messages call these genotypes."""
    files: tuple[Path, ...] = ()
    ploidy: int = 2
    """The largest possible call: 1 for lines coded 0/1."""
    guessed_coding: str | None = None
    """For a table whose coding was not declared, the one that its numbers suggested."""
    excluded: pd.DataFrame = field(default_factory=lambda: exclusions("marker", [], ""))
    """What the files hold and these genotypes don't."""
    strand: str | None = None
    """Which of an Illumina report's alleles were read."""
    numbered: bool = False
    """Whether the markers came without names, so that only their order tells them apart."""

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.ids), len(self.markers)

    @property
    def frequencies(self) -> NDArray[np.float64]:
        """Of each marker's effect allele."""
        return self.calls.counts.means / self.ploidy

    def take(self, individuals: NDArray[np.intp], markers: NDArray[np.intp]) -> Genotypes:
        return replace(
            self,
            ids=self.ids[individuals],
            markers=self.markers.iloc[markers].reset_index(drop=True),
            calls=self.calls.take(individuals, markers),
        )

    def without_markers(self, dropped: NDArray[np.bool_], reason: str) -> Genotypes:
        if dropped.all():
            raise InputError(f"{self.source}: every marker has {reason}. Give markers with two alleles.")
        listed = pd.concat([self.excluded, exclusions("marker", self.markers["marker"][dropped], reason)])
        return replace(self.take(np.arange(len(self.ids)), np.flatnonzero(~dropped)), excluded=listed)

    def __repr__(self) -> str:
        individuals, markers = self.shape
        return f"<Genotypes: {counted(individuals, 'individual')} x {counted(markers, 'marker')}, from {self.source}>"


def exclusions(kind: str, names: ArrayLike, reasons: ArrayLike) -> pd.DataFrame:
    """Rows for excluded.csv."""
    return pd.DataFrame({"kind": kind, "name": np.asarray(names), "reason": reasons}, dtype="str")


def marker_table(
    names: Sequence[str],
    *,
    chromosomes: ArrayLike = "",
    positions: ArrayLike = np.nan,
    effect_alleles: ArrayLike = "",
    other_alleles: ArrayLike = "",
) -> pd.DataFrame:
    """What is known of each marker. A call counts the effect allele, and unknown text is empty."""
    columns = {
        "marker": names,
        "chromosome": chromosomes,
        "position": positions,
        "effect_allele": effect_alleles,
        "other_allele": other_alleles,
    }
    return pd.DataFrame(columns).astype(dict.fromkeys(columns, "str") | {"position": "Int64"})
