"""A population of any size. docs/simulation.md gives the design."""

import numbers
from dataclasses import dataclass

import numpy as np

from breedcast.errors import InputError, require_whole
from breedcast.simulation.genome import Genome
from breedcast.simulation.population import Population, Trait, generations, numbered
from breedcast.simulation.qtl import AdditiveQtl
from breedcast.simulation.result import Simulation

GENERATIONS = 5
MOST_CALLS, MOST_LOCI, MOST_INDIVIDUALS, MOST_CHROMOSOMES = 20_000_000_000, 1_000_000, 5_000_000, 1000

_PROGENY_PER_SIRE, _PROGENY_PER_DAM = 40, 4
_FEWEST_SIRES, _MOST_SIRES, _MOST_DAMS = 5, 100, 1000


@dataclass(frozen=True, kw_only=True)
class Custom:
    individuals: int = 2500
    markers: int = 10_000
    chromosomes: int = 10
    qtl: int = 100
    h2: float = 0.3

    def __post_init__(self) -> None:
        require_whole("--individuals", self.individuals, 2 * GENERATIONS)
        for name in ("markers", "chromosomes", "qtl"):
            require_whole(f"--{name}", getattr(self, name), 1)
        if not (isinstance(self.h2, numbers.Real) and 0 < self.h2 <= 1):
            raise InputError(f"--h2 is {self.h2!r}. Give a heritability: over 0, up to 1.")
        limits = {
            "--individuals": (self.individuals, MOST_INDIVIDUALS),
            "--chromosomes": (self.chromosomes, MOST_CHROMOSOMES),
            "--markers plus --qtl": (self.markers + self.qtl, MOST_LOCI),
            "--individuals times --markers and --qtl": (self.individuals * (self.markers + self.qtl), MOST_CALLS),
        }
        for name, (size, most) in limits.items():
            if size > most:
                raise InputError(f"{name} is {size:,}, and the limit is {most:,}. Simulate fewer.")

    def __call__(self, rng: np.random.Generator) -> Simulation:
        sizes = np.diff(self.individuals * np.arange(GENERATIONS + 1) // GENERATIONS).tolist()
        sires = min(max(sizes[0] // _PROGENY_PER_SIRE, _FEWEST_SIRES), _MOST_SIRES)
        dams = min(max(sizes[0] // _PROGENY_PER_DAM, sires), _MOST_DAMS)
        # Drift leaves about two thirds of the loci common.
        genome = Genome(self.chromosomes, loci_each=max(2 * (self.markers + self.qtl) // self.chromosomes, 100))
        founders, animals = genome.founders(sires + dams, rng), generations(sizes, sires, dams, rng)
        animals.insert(0, "id", numbered("A", len(animals)))
        animals = animals.assign(genotyped=animals["generation"] > 0, recorded=animals["generation"] < GENERATIONS)
        loci = genome.common(np.arange(genome.size), founders, self.markers + self.qtl, rng)
        qtl = AdditiveQtl(loci[self.markers :], rng.normal(scale=self.qtl**-0.5, size=self.qtl))
        population = Population(genome, founders, np.sort(loci[: self.markers]), animals.drop(columns="sex"))
        return population.observe("custom", {"y": Trait([qtl], noise=1 / self.h2 - 1)}, rng)
