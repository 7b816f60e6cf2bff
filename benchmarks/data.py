"""Simulated files of any size, for timing."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

import breedcast as bc


def write_population(folder: Path, individuals: int, markers: int, qtl: int = 50) -> None:
    """As `breedcast simulate` writes them, but everyone is recorded."""
    data = bc.simulate(individuals=individuals, markers=markers, qtl=qtl)
    replace(data, phenotypes=pd.concat([data.phenotypes, data.withheld])).save(folder)
