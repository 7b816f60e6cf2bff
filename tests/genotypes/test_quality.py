import numpy as np
import pytest

from breedcast.genotypes.quality import MarkerFilters, hardy_weinberg
from tests.helpers import pack


def column(zeros=0, ones=0, twos=0, missing=0):
    return np.repeat([0, 1, 2, np.nan], [zeros, ones, twos, missing])


def test_each_fault_is_named_and_the_threshold_itself_passes():
    columns = [column(missing=100), column(twos=100), column(ones=90, missing=10), column(99, 1), column(0, 1, 99)]
    columns += [column(98, 2), column(0, 2, 98), column(49, 1, missing=50)]

    faults = MarkerFilters(0.01).faults(pack(np.column_stack(columns)).counts, ploidy=2)

    rare = "minor allele frequency below 0.01"
    assert faults.tolist() == ["no calls", "no variation", "no variation", rare, rare, "", "", ""]


def test_lines_coded_0_and_1_have_one_allele_each():
    counts = pack(np.column_stack([column(1, 99), column(97, 3)])).counts

    assert MarkerFilters(0.02).faults(counts, ploidy=1).tolist() == ["minor allele frequency below 0.02", ""]


def test_hardy_weinberg_is_uniform_under_random_mating_and_in_a_mix_of_breeds():
    rng = np.random.default_rng(0)
    frequencies = rng.uniform(0.3, 0.7, 4000)
    one, mixed = (
        rng.binomial(2, frequencies + rng.normal(0, sd, (8, 4000)).clip(-0.3, 0.3).repeat(100, 0)) for sd in (0, 0.1)
    )

    even, uneven = (hardy_weinberg(pack(dense).counts, 2) for dense in (one, mixed))

    assert np.mean(even < 0.05) == pytest.approx(0.05, abs=0.015)
    assert np.mean(uneven < 0.05) == pytest.approx(0.05, abs=0.015)
