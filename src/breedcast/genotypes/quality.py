"""Which markers a fit can use."""

import numpy as np
from numpy.typing import NDArray

from breedcast.genotypes.counts import CallCounts


def marker_faults(counts: CallCounts, ploidy: int, min_maf: float) -> NDArray[np.str_]:
    """Why each marker is left out, or '' for one that stays."""
    alleles = ploidy * counts.called
    minor_frequency = np.minimum(counts.copies, alleles - counts.copies) / np.maximum(alleles, 1)
    return np.select(
        [counts.called == 0, counts.variances == 0, minor_frequency < min_maf],
        ["no calls", "no variation", f"minor allele frequency below {min_maf:g}"],
        default="",
    )
