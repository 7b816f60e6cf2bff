"""Loci that act on a trait, with any dominance, imprinting or epistasis."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

FIRST, SECOND = np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1])
"""The alleles of a pair's four haplotypes."""


@dataclass(frozen=True)
class AdditiveQtl:
    loci: NDArray[np.intp]
    effects: NDArray[np.float64]

    def genetic_values(self, individuals: NDArray[np.uint8]) -> NDArray[np.float64]:
        return np.asarray(individuals[..., self.loci].sum(axis=1) @ self.effects)

    def breeding_values(self, individuals: NDArray[np.uint8], mates: NDArray[np.uint8]) -> NDArray[np.float64]:
        return self.genetic_values(individuals)

    def average_effects(self, mates: NDArray[np.uint8]) -> dict[int, float]:
        return dict(zip(self.loci.tolist(), self.effects.tolist(), strict=True))


@dataclass(frozen=True)
class QtlPair:
    """Two loci, whose four haplotypes are numbered 2 * first allele + second allele."""

    loci: tuple[int, int]
    recombination: float
    values: NDArray[np.float64]
    """The genetic value of each paternal and maternal haplotype together."""

    def haplotypes(self, individuals: NDArray[np.uint8]) -> NDArray[np.uint8]:
        first, second = self.loci
        return 2 * individuals[..., first] + individuals[..., second]

    def genetic_values(self, individuals: NDArray[np.uint8]) -> NDArray[np.float64]:
        paternal, maternal = self.haplotypes(individuals).T
        return np.asarray(self.values[paternal, maternal])

    def breeding_values(self, individuals: NDArray[np.uint8], mates: NDArray[np.uint8]) -> NDArray[np.float64]:
        """Twice the expected mean of the progeny by random mates, averaged over use as a sire and as a dam."""
        frequencies = np.bincount(self.haplotypes(mates).ravel(), minlength=4) / (2 * len(mates))
        progeny_means = (self.values + self.values.T) / 2 @ frequencies
        one, other = self.haplotypes(individuals).T
        intact = progeny_means[one] + progeny_means[other]
        recombined = progeny_means[one & 2 | other & 1] + progeny_means[other & 2 | one & 1]
        return np.asarray((1 - self.recombination) * intact + self.recombination * recombined)

    def average_effects(self, mates: NDArray[np.uint8]) -> dict[int, float]:
        """By locus, the slope of the breeding value on the count of its allele."""
        loci = sorted(set(self.loci))
        counts = mates[..., loci].sum(axis=1, dtype=float)
        slopes = np.linalg.lstsq(counts - counts.mean(axis=0), self.breeding_values(mates, mates))[0]
        return dict(zip(loci, slopes.tolist(), strict=True))


def both(by_haplotype: NDArray[np.number]) -> NDArray[np.float64]:
    """The sum over the paternal and the maternal haplotype."""
    return np.asarray(np.add.outer(by_haplotype, by_haplotype), float)
