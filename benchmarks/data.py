"""Simulated data of any size, for timing."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import breedcast as bc
from breedcast.genotypes.dosages import Dosages
from breedcast.genotypes.packed import PackedCalls, pack_rows
from breedcast.kernels.layout import DOSAGE_STEPS, MISSING


def population(individuals: int, markers: int, qtl: int = 50) -> bc.Simulation:
    """As `breedcast simulate` makes it, but everyone has a record, with a weight from 1 to 10."""
    data = bc.simulate(individuals=individuals, markers=markers, qtl=qtl)
    weights = np.random.default_rng(0).uniform(1, 10, individuals)
    return replace(data, phenotypes=pd.concat([data.phenotypes, data.withheld]).assign(weight=weights))


def mice(folder: Path) -> tuple[bc.Genotypes, pd.DataFrame]:
    genotypes, table = (
        bc.read_genotypes(folder / "mice/mice.bed"),
        pd.read_csv(folder / "mice/phenotypes.csv", index_col=0),
    )
    return genotypes, pd.DataFrame({"id": genotypes.ids, "y": table["Obesity.BodyLength"][genotypes.ids].to_numpy()})


def with_missing_calls(genotypes: bc.Genotypes, share: float) -> bc.Genotypes:
    rng, calls = np.random.default_rng(0), PackedCalls.zeros(*genotypes.shape)
    calls.rows[:] = genotypes.calls.rows
    for row in calls.rows[: calls.n_markers // 4, : calls.n_individuals]:
        row |= pack_rows(np.uint8(MISSING) * (rng.random((4, len(row)), np.float32) < share))[0]
    return replace(genotypes, calls=calls)


def as_dosages(genotypes: bc.Genotypes) -> bc.Genotypes:
    """Each call, up to a tenth of a copy out."""
    rng, dosages = np.random.default_rng(0), Dosages.zeros(*genotypes.shape, ploidy=2)
    steps = np.array([[0, 1, 2, 0]]) * DOSAGE_STEPS / 2
    for marker, row in enumerate(dosages.rows[: dosages.n_markers, : dosages.n_individuals]):
        row[:] = np.abs(genotypes.calls.expand(np.array([marker]), steps)[0] - rng.integers(13, size=len(row)))
    return replace(genotypes, calls=dosages)
