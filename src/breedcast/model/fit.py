"""The result of a fit, as users hold it."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from breedcast import defaults
from breedcast.errors import InputError
from breedcast.model.prediction import predict
from breedcast.model.storage import read_model, write_model
from breedcast.model.trait import TraitFit
from breedcast.output import publish, write_csv, write_json
from breedcast.readers.genotypes import GenotypeSource, read_genotypes
from breedcast.readers.pedigree import PedigreeSource
from breedcast.readers.relationship import RelationshipSource
from breedcast.readers.relatives import read_relatives
from breedcast.workers import worker_pool

FILES = (
    "breeding_values.csv",
    "marker_effects.csv",
    "group_heritabilities.csv",
    "solutions.csv",
    "excluded.csv",
    "model.nc",
    "summary.json",
)

_MARKER_COLUMNS = [
    "marker",
    "chromosome",
    "position",
    "effect_allele",
    "other_allele",
    "frequency",
    "trait",
    "effect",
    "sd",
]


class Fit:
    """A model of one trait or several, with its results. `breedcast.fit` and `breedcast.load` make one.

    Attributes:
        excluded: Every record and marker that was left out, with the reason.
        summary: Settings, versions, input checksums, and each trait's variances and convergence.
    """

    def __init__(self, traits: Sequence[TraitFit], excluded: pd.DataFrame, summary: dict[str, Any]) -> None:
        self._traits = traits
        self.excluded = excluded
        self.summary = summary

    @property
    def traits(self) -> list[str]:
        return [fit.model.trait for fit in self._traits]

    @property
    def breeding_values(self) -> pd.DataFrame:
        """id, trait, gebv, sd, reliability, rank and records of everyone genotyped or in the pedigree, best first."""
        return _stack(fit.breeding_values for fit in self._traits)

    @property
    def marker_effects(self) -> pd.DataFrame:
        """The effect of one copy of each marker's effect allele, and its SD; empty for pedigree-blup."""
        tables = [model.markers.assign(trait=model.trait) for fit in self._traits if (model := fit.model.markers)]
        table = _stack(tables) if tables else pd.DataFrame(columns=_MARKER_COLUMNS)
        return table.filter([*_MARKER_COLUMNS, "group", "inclusion_probability"])

    @property
    def solutions(self) -> pd.DataFrame:
        """term, level, trait, estimate, sd, records and kind of the fixed and the independent random effects."""
        return _stack(fit.solutions for fit in self._traits)

    @property
    def group_heritabilities(self) -> pd.DataFrame:
        """trait, group, markers, effect_variance, h2 and h2_sd; empty for a method without groups."""
        return _stack(fit.groups for fit in self._traits)

    @property
    def posterior(self) -> xr.Dataset:
        """h2, the variances and the prior's parameters, by chain and draw, as ArviZ takes them. REML has no draws.

        Several traits add the dimension `trait`, and are thinned to the shortest of their chains.
        """
        if len(self._traits) == 1 or not self._traits[0].posterior:
            return self._traits[0].posterior
        shortest = min(fit.posterior.sizes["draw"] for fit in self._traits)
        thinned = [
            fit.posterior.isel(draw=np.arange(shortest) * fit.posterior.sizes["draw"] // shortest).assign_coords(
                draw=range(shortest)
            )
            for fit in self._traits
        ]
        return xr.concat(thinned, dim=pd.Index(self.traits, name="trait", dtype=object)).transpose(
            "chain", "draw", "trait"
        )

    def predict(
        self,
        genotypes: GenotypeSource | None = None,
        *,
        pedigree: PedigreeSource | None = None,
        relationship: RelationshipSource | None = None,
        min_overlap: float = defaults.MIN_OVERLAP,
        sd: bool = True,
        threads: int | None = None,
    ) -> pd.DataFrame:
        """id, trait, gebv, sd, reliability and rank of new individuals, best first.

        Markers are matched by name and allele, and values have the same zero as `breeding_values`. A model with a
        polygenic term also gives the two parts, and `has_relatives`, which is false where the polygenic one is unknown.

        Args:
            genotypes: Anything that `read_genotypes` takes or returns. Without them, pedigree-blup scores everyone
                in the pedigree or matrix.
            pedigree: The new individuals' parents, back to the pedigree of the fit.
            relationship: A matrix that holds the new individuals and those of the fit.
            min_overlap: The least share of the model's markers that the genotypes must have.
            sd: Whether to give sd and reliability, which take most of the time.
            threads: By default, one for each processor.
        """
        if not 0 <= min_overlap <= 1:
            raise InputError(f"--min-overlap is {min_overlap!r}. Give a share from 0 to 1.")
        with worker_pool(threads) as pool:
            genotypes = None if genotypes is None else read_genotypes(genotypes)
            relatives = read_relatives(pedigree, relationship, genotypes)
            return _stack(predict(fit.model, genotypes, relatives, min_overlap, pool, sd=sd) for fit in self._traits)

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the tables, summary.json and model.nc, all or none. Earlier results are kept unless `overwrite`."""
        with publish(Path(folder), FILES, overwrite=overwrite) as staging:
            write_csv(self.breeding_values, staging / "breeding_values.csv")
            for name in ("marker_effects", "group_heritabilities", "solutions"):
                if len(table := getattr(self, name)):
                    write_csv(table, staging / f"{name}.csv")
            write_csv(self.excluded, staging / "excluded.csv")
            write_model(staging / "model.nc", self._traits, self.excluded, self.summary)
            write_json(self.summary, staging / "summary.json")

    def __repr__(self) -> str:
        traits = ", ".join(f"{name} (h2 {trait['h2']['mean']:.2f})" for name, trait in self.summary["traits"].items())
        return f"<Fit: {self.summary['settings']['method']} of {traits}>"


def load(folder: str | os.PathLike[str]) -> Fit:
    """Open a saved fit, from its folder or from its model.nc alone."""
    path = Path(folder)
    return Fit(*read_model(path / "model.nc" if path.is_dir() else path))


def _stack(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, ignore_index=True)
