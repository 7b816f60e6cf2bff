"""A look-alike of the data of the 15th QTL-MAS workshop. docs/simulation.md gives the design."""

from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from breedcast.simulation.genome import Genome, most_variable
from breedcast.simulation.population import UNKNOWN, Population, Trait, numbered
from breedcast.simulation.qtl import FIRST, SECOND, QtlPair, both
from breedcast.simulation.result import Simulation

SIRES, DAMS_PER_SIRE, PROGENY_PER_DAM, RECORDED_PER_DAM = 20, 10, 15, 10
HERITABILITY = 0.3

# Every tenth locus is kept off the chip, and the QTL are among those: 1,998 markers remain on a chromosome.
_GENOME = Genome(chromosomes=5, loci_each=2220)
_HIDDEN = np.arange(5, _GENOME.size, 10)
_CHIP = np.setdiff1d(np.arange(_GENOME.size), _HIDDEN)
_DAMS = SIRES * DAMS_PER_SIRE


def qtlmas15(rng: np.random.Generator) -> Simulation:
    parents = _GENOME.founders(SIRES + _DAMS, rng)
    trait = Trait(_place_qtl(parents), noise=1 / HERITABILITY - 1)
    return Population(_GENOME, parents, _CHIP, _animals()).observe("qtlmas15", {"y": trait}, rng)


def _animals() -> pd.DataFrame:
    dams, places = np.divmod(np.arange(_DAMS * PROGENY_PER_DAM), PROGENY_PER_DAM)
    parents = pd.DataFrame({"id": numbered("S", SIRES) + numbered("D", _DAMS), "sire": UNKNOWN, "dam": UNKNOWN})
    progeny = pd.DataFrame({"id": numbered("P", len(dams)), "sire": dams // DAMS_PER_SIRE, "dam": SIRES + dams})
    return pd.concat(
        [
            parents.assign(genotyped=False, recorded=False),
            progeny.assign(genotyped=True, recorded=places < RECORDED_PER_DAM),
        ],
        ignore_index=True,
    )


def _place_qtl(parents: NDArray[np.uint8]) -> list[QtlPair]:
    """Eight QTL, each at the most variable hidden locus near its place."""
    haplotypes = parents.reshape(-1, _GENOME.size)

    def near(chromosome: int, morgans: float) -> int:
        return most_variable(_GENOME.nearest(_HIDDEN, chromosome, morgans), parents)

    def rarest_haplotype(loci: tuple[int, int]) -> int:
        return int(np.bincount(np.asarray(haplotypes[:, loci] @ [2, 1], np.intp), minlength=4).min())

    def pair(loci: tuple[int, int], values: NDArray[np.number]) -> QtlPair:
        return QtlPair(loci, _GENOME.recombination(*loci), np.broadcast_to(values, (4, 4)).astype(float))

    def linked(loci: tuple[int, int], phase: int) -> QtlPair:
        association = np.copysign(1, np.cov(haplotypes[:, loci].T)[0, 1])
        return pair(loci, both(2 * (FIRST + phase * association * SECOND)))

    four_alleles = max(pairwise(_GENOME.nearest(_HIDDEN, 1, 0.05)), key=rarest_haplotype)
    imprinted = near(4, 0.30)
    return [
        pair(four_alleles, both(np.array([0, 2, 6, 4]))),
        linked((near(2, 0.80), near(2, 0.92)), phase=1),
        linked((near(3, 0.05), near(3, 0.17)), phase=-1),
        pair((imprinted, imprinted), 2 * FIRST[:, None]),
        pair((near(5, 0.35), near(5, 0.95)), both(FIRST) * both(SECOND)),
    ]
