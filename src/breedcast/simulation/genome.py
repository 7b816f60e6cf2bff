"""Chromosomes, meiosis, and founders whose loci are in linkage disequilibrium.

A haplotype is a row of alleles, one for each locus, and an individual is a pair of them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from breedcast.genotypes.store import marker_table

_BASE_PAIRS_PER_MORGAN = 100_000_000
_ANCESTORS, _ANCESTRAL_GENERATIONS = 150, 100
_NEAREST, _COMMON = 11, 0.05


@dataclass(frozen=True)
class Genome:
    """Chromosomes of one Morgan, with evenly spaced loci."""

    chromosomes: int
    loci_each: int

    @property
    def size(self) -> int:
        return self.chromosomes * self.loci_each

    def locus(self, chromosome: int, morgans: float) -> int:
        """Chromosomes count from 1."""
        return (chromosome - 1) * self.loci_each + int(morgans * self.loci_each)

    def nearest(self, loci: NDArray[np.intp], chromosome: int, morgans: float) -> list[int]:
        """The few of `loci` around a place, in order."""
        distances = np.abs(loci - self.locus(chromosome, morgans))
        return sorted(loci[np.argsort(distances, kind="stable")[:_NEAREST]].tolist())

    def common(
        self, loci: NDArray[np.intp], individuals: NDArray[np.uint8], count: int, rng: np.random.Generator
    ) -> NDArray[np.intp]:
        """Some of `loci`, in random order. Like a chip's, they are common unless too few of those are left."""
        shuffled = rng.permutation(loci)
        rare = np.abs(individuals.mean(axis=(0, 1))[shuffled] - 0.5) > 0.5 - _COMMON
        return np.asarray(rng.permutation(shuffled[np.argsort(rare, kind="stable")[:count]]))

    def recombination(self, first: int, second: int) -> float:
        """By Haldane's map function."""
        if first // self.loci_each != second // self.loci_each:
            return 0.5
        return float(1 - np.exp(-2 * abs(first - second) / self.loci_each)) / 2

    def markers(self, loci: NDArray[np.intp]) -> pd.DataFrame:
        chromosomes, places = np.divmod(loci, self.loci_each)
        return marker_table(
            [f"snp{number}" for number in range(1, len(loci) + 1)],
            chromosomes=chromosomes + 1,
            positions=(places + 1) * _BASE_PAIRS_PER_MORGAN // self.loci_each,
            effect_alleles="G",
            other_alleles="A",
        )

    def gamete(self, parent: NDArray[np.uint8], rng: np.random.Generator) -> NDArray[np.uint8]:
        crossovers = rng.integers(self.size, size=rng.poisson(self.chromosomes))
        # Switching at each chromosome's start half of the time makes chromosomes assort freely.
        starts = np.flatnonzero(rng.random(self.chromosomes) < 0.5) * self.loci_each
        switches = sorted([*crossovers.tolist(), *starts.tolist(), self.size])
        gamete: NDArray[np.uint8] = parent[0].copy()
        for start, stop in zip(switches[::2], switches[1::2], strict=False):
            gamete[start:stop] = parent[1, start:stop]
        return gamete

    def founders(self, count: int, rng: np.random.Generator) -> NDArray[np.uint8]:
        """The last generation of a small population that mated at random, in which drift has tied loci together."""
        frequencies = rng.random(self.size)
        population = np.array([rng.random((2, self.size)) < frequencies for _ in range(_ANCESTORS)], np.uint8)
        for size in [_ANCESTORS] * _ANCESTRAL_GENERATIONS + [count]:
            parents = rng.integers(len(population), size=(size, 2))
            population = np.array([[self.gamete(population[parent], rng) for parent in pair] for pair in parents])
        return population


def most_variable(loci: Sequence[int], individuals: NDArray[np.uint8]) -> int:
    return max(loci, key=lambda locus: individuals[..., locus].var())
