"""A look-alike of the data of the 12th QTL-MAS workshop. docs/simulation.md gives the design."""

import numpy as np
from numpy.typing import NDArray
from scipy import special

from breedcast.simulation.genome import Genome, most_variable
from breedcast.simulation.population import Population, Trait, generations, numbered
from breedcast.simulation.qtl import FIRST, SECOND, AdditiveQtl, QtlPair, both
from breedcast.simulation.result import Simulation

SIRES, DAMS, SIZES, LAST_RECORDED = 15, 150, (1500, 1500, 1500, 400, 400, 400), 3
HERITABILITY, QTL = 0.3, 48
LARGE_QTL = (
    (1, 20.00, 0.62),
    (1, 40.00, 0.56),
    (1, 77.23, 0.37),
    (2, 27.41, 0.35),
    (2, 30.00, 0.33),
    (2, 48.62, 0.37),
    (2, 74.91, 0.50),
    (3, 14.91, 0.30),
    (3, 60.00, 0.68),
    (4, 3.21, 0.61),
    (4, 36.93, 0.34),
    (4, 76.06, 0.58),
    (4, 96.49, 0.29),
    (5, 5.15, 0.18),
    (5, 93.50, 0.75),
)
"""Chromosome, centimorgans and the size of the effect."""

_GAMMA_SHAPE, _GAMMA_SCALE = 0.4, 0.6
_SEX_EFFECT, _GENERATION_SD = 1.0, 0.5

# Every other locus is on the chip, and the QTL are among the rest.
_GENOME = Genome(chromosomes=6, loci_each=2000)
_CHIP, _HIDDEN = np.arange(1, _GENOME.size, 2), np.arange(0, _GENOME.locus(6, 0), 2)


def qtlmas12(rng: np.random.Generator) -> Simulation:
    founders, animals = _GENOME.founders(SIRES + DAMS, rng), generations(SIZES, SIRES, DAMS, rng)
    animals.insert(0, "id", numbered("A", len(animals)))
    animals = animals.assign(genotyped=True, recorded=animals["generation"] <= LAST_RECORDED)
    by_generation = rng.normal(scale=_GENERATION_SD, size=len(SIZES) + 1)
    fixed = by_generation[animals["generation"]] + _SEX_EFFECT * (animals["sex"] == "M")
    trait = Trait(_place_qtl(founders, rng), noise=1 / HERITABILITY - 1, fixed=fixed)
    return Population(_GENOME, founders, _CHIP, animals).observe("qtlmas12", {"y": trait}, rng)


def _place_qtl(founders: NDArray[np.uint8], rng: np.random.Generator) -> list[AdditiveQtl | QtlPair]:
    large = [most_variable(_GENOME.nearest(_HIDDEN, number, cm / 100), founders) for number, cm, _ in LARGE_QTL]
    sizes, count = [size for *_, size in LARGE_QTL], QTL - len(large)
    *small, first, second = _GENOME.common(np.setdiff1d(_HIDDEN, large), founders, count, rng)
    # The rest of the gamma distribution, below the smallest of the large effects.
    shares = rng.random(count - 1) * special.gammainc(_GAMMA_SHAPE, min(sizes) / _GAMMA_SCALE)
    effects = np.append(sizes, _GAMMA_SCALE * special.gammaincinv(_GAMMA_SHAPE, shares))
    effects *= rng.choice([-1, 1], len(effects))
    return [
        AdditiveQtl(np.array([*large, *small]), effects[:-1]),
        QtlPair((first, second), _GENOME.recombination(first, second), effects[-1] * both(FIRST) * both(SECOND)),
    ]
