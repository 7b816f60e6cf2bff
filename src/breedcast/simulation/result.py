"""A simulated data set, and its files."""

import os
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from breedcast.genotypes.store import Genotypes
from breedcast.output import publish, write_tables
from breedcast.readers.plink import write_plink

_TABLES = "phenotypes", "pedigree", "withheld", "qtl", "truth"
FILES = ("genotypes.bed", "genotypes.bim", "genotypes.fam", *(f"{name}.csv" for name in _TABLES))


@dataclass(frozen=True, eq=False)
class Simulation:
    genotypes: Genotypes
    phenotypes: pd.DataFrame
    """id, any other effects, and each trait of the recorded individuals."""
    pedigree: pd.DataFrame
    """id, sire and dam, with 0 for an unknown parent."""
    truth: pd.DataFrame
    """id, breeding_value and genetic_value of the genotyped, centred on the mean of the recorded; trait, if several."""
    withheld: pd.DataFrame
    """The records that the other genotyped individuals would have had."""
    qtl: pd.DataFrame
    """chromosome, position, trait, and the average effect of a copy of the allele."""

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write PLINK genotypes and the tables as CSV, all or none."""
        with publish(Path(folder), FILES, overwrite=overwrite) as staging:
            write_plink(self.genotypes, staging / "genotypes.bed")
            write_tables({name: getattr(self, name) for name in _TABLES}, staging)
