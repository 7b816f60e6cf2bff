"""A look-alike of a set of progeny-tested Holstein bulls. docs/simulation.md gives the design."""

import numpy as np
from numpy.typing import NDArray

from breedcast.simulation.genome import Genome, most_variable
from breedcast.simulation.population import Population, Trait, generations, numbered
from breedcast.simulation.qtl import AdditiveQtl
from breedcast.simulation.result import Simulation

BULLS, SIRES, DAMS = (190, 191, 191, 191, 386), 20, 150
MARKERS, QTL = 39_048, 1000
HERITABILITIES = {"fat_percentage": 0.5, "protein_yield": 0.3}
"""Of one daughter's record."""
MAJOR_SHARE = 0.3

_MEDIAN_DAUGHTERS, _LOG_SD_OF_DAUGHTERS = 80, 0.6
_GENOME = Genome(chromosomes=29, loci_each=2500)


def dairy(rng: np.random.Generator) -> Simulation:
    founders = _GENOME.founders(SIRES + DAMS, rng)
    animals = generations([2 * bulls for bulls in BULLS], SIRES, DAMS, rng)
    bulls = (animals.pop("sex") == "M") & (animals["generation"] > 0)
    animals.insert(0, "id", numbered("A", len(animals)))
    daughters = np.ceil(rng.lognormal(np.log(_MEDIAN_DAUGHTERS), _LOG_SD_OF_DAUGHTERS, len(animals))).astype(int)
    animals = animals.assign(daughters=daughters, genotyped=bulls, recorded=animals["generation"] < len(BULLS))

    major = most_variable(_GENOME.nearest(np.arange(_GENOME.size), 14, 0.02), founders)
    loci = _GENOME.common(np.delete(np.arange(_GENOME.size), major), founders, MARKERS + 2 * QTL, rng)
    fat, protein = (AdditiveQtl(own, rng.normal(scale=QTL**-0.5, size=QTL)) for own in loci[MARKERS:].reshape(2, QTL))
    qtl = [[fat, _major_qtl(major, fat, founders)], [protein]]
    # A deregressed proof is twice the mean of the daughters' records.
    traits = {
        name: Trait(own, noise=(4 / h2 - 1) / daughters[bulls])
        for (name, h2), own in zip(HERITABILITIES.items(), qtl, strict=True)
    }
    return Population(_GENOME, founders, np.sort(loci[:MARKERS]), animals).observe("dairy", traits, rng)


def _major_qtl(locus: int, others: AdditiveQtl, founders: NDArray[np.uint8]) -> AdditiveQtl:
    variance = others.genetic_values(founders).var() * MAJOR_SHARE / (1 - MAJOR_SHARE)
    return AdditiveQtl(np.array([locus]), np.sqrt([variance / founders[..., locus].sum(axis=1).var()]))
