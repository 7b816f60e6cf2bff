"""Which markers a fit can use."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

from breedcast.genotypes.counts import CallCounts

_INBRED = 0.5
_FEWEST_EXPECTED, _FEWEST_MARKERS = 5, 20
SD_PER_MAD = 1.4826


@dataclass(frozen=True)
class MarkerFilters:
    min_maf: float = 0
    min_call_rate: float = 0
    min_hwe_p: float = 0

    def faults(self, counts: CallCounts, ploidy: int) -> NDArray[np.str_]:
        """Why each marker is left out, or '' for one that stays."""
        departs = hardy_weinberg(counts, ploidy) < self.min_hwe_p if self.min_hwe_p else False
        reasons = {
            "no calls": counts.called == 0,
            "no variation": counts.variances == 0,
            f"a call rate below {self.min_call_rate:g}": counts.called / counts.individuals < self.min_call_rate,
            f"minor allele frequency below {self.min_maf:g}": minor_frequencies(counts, ploidy) < self.min_maf,
            f"a Hardy-Weinberg p-value below {self.min_hwe_p:g}": departs,
        }
        return np.select(list(reasons.values()), list(reasons), default="")


def minor_frequencies(counts: CallCounts, ploidy: int) -> NDArray[np.float64]:
    alleles = ploidy * counts.called
    return np.asarray(np.minimum(counts.copies, alleles - counts.copies) / np.maximum(alleles, 1))


def _inbreeding(counts: CallCounts, ploidy: int) -> NDArray[np.float64]:
    """Each marker's shortage of heterozygotes, or NaN where too few of its rarer homozygotes are expected."""
    minor, found = minor_frequencies(counts, ploidy), np.full(len(counts.called), np.nan)
    judged = counts.called * minor**2 >= _FEWEST_EXPECTED
    return np.asarray(np.divide(counts.variances, 2 * minor * (1 - minor), out=found, where=judged) - 1)


def are_inbred(counts: CallCounts, ploidy: int) -> bool:
    common = minor_frequencies(counts, ploidy) > 0.1
    expected = counts.means * (1 - counts.means / ploidy)
    return ploidy == 1 or bool(counts.variances[common].sum() > (1 + _INBRED) * expected[common].sum())


def hardy_weinberg(counts: CallCounts, ploidy: int) -> NDArray[np.float64]:
    """p-values; NaN for rare markers, and for all of inbred lines, polyploids and dosages.

    Families and subpopulations move all markers away from the proportions, so each is judged against the others.
    """
    if ploidy != 2 or counts.steps != 1 or are_inbred(counts, ploidy):
        return np.full(len(counts.called), np.nan)
    shortage, spread = _inbreeding(counts, ploidy), 0.0
    if np.isfinite(shortage).sum() >= _FEWEST_MARKERS:
        shortage -= np.nanmedian(shortage)
        spread = SD_PER_MAD * float(np.nanmedian(np.abs(shortage)))
    return np.asarray(2 * special.ndtr(-np.abs(shortage) / np.maximum(spread, np.maximum(counts.called, 1) ** -0.5)))
