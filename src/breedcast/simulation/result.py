"""A simulated data set, and its files."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from breedcast.genotypes.calls import chunk_ranges, chunk_size, pack_rows
from breedcast.genotypes.store import Genotypes
from breedcast.output import publish, write_csv
from breedcast.readers.plink import BED_MAGIC

_TABLES = "phenotypes", "pedigree", "withheld", "qtl", "truth"
FILES = ("genotypes.bed", "genotypes.bim", "genotypes.fam", *(f"{name}.csv" for name in _TABLES))

_BED_CODES = np.array([0b11, 0b10, 0b00, 0b01])
"""For 0, 1 and 2 copies of the first allele, and for no call."""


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
            for name in _TABLES:
                write_csv(getattr(self, name), staging / f"{name}.csv")


def write_plink(genotypes: Genotypes, bed: Path) -> None:
    # Not with bed-reader's writer, which answers a full disk or Ctrl-C with an error of its own.
    n_individuals, n_markers = genotypes.shape
    with bed.open("wb") as file:
        file.write(BED_MAGIC)
        for chunk in chunk_ranges(n_markers, chunk_size(n_individuals)):
            codes = genotypes.calls.expand(np.array(chunk), np.tile(_BED_CODES, (len(chunk), 1)))
            file.write(pack_rows(codes.astype(np.uint8).T).T.tobytes())
    bim = genotypes.markers.assign(morgans=0)[
        ["chromosome", "marker", "morgans", "position", "effect_allele", "other_allele"]
    ]
    fam = pd.DataFrame({"family": genotypes.ids, "id": genotypes.ids, "sire": 0, "dam": 0, "sex": 0, "phenotype": -9})
    for suffix, table in {".bim": bim, ".fam": fam}.items():
        table.to_csv(bed.with_suffix(suffix), sep="\t", header=False, index=False, lineterminator="\n")
