import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from breedcast.genotypes.calls import Subset
from breedcast.genotypes.counts import centred_values
from breedcast.genotypes.packed import PackedCalls
from tests.helpers import centred, pack, random_calls, random_dosages, unpack

seeds = st.integers(0, 1000)
shapes = st.integers(1, 440), st.integers(1, 140), st.sampled_from([0, 0.3]), seeds
whole = st.builds(random_calls, *shapes)
tables = whole | st.builds(random_dosages, *shapes)


def some(dense, seed):
    rng = np.random.default_rng(seed)
    return [rng.permutation(size)[: rng.integers(1, size + 1)] for size in dense.shape]


@given(whole, st.integers(1, 40))
def test_chunks_of_any_size_pack_alike(dense, size):
    chunks = np.split(np.nan_to_num(dense, nan=3).astype(np.uint8), range(size, len(dense), size))

    calls = PackedCalls.from_individual_chunks(chunks, dense.shape[1])

    np.testing.assert_array_equal(unpack(calls), dense)
    np.testing.assert_array_equal(calls.counts.by_call.T, [(dense == call).sum(axis=0) for call in range(3)])


@given(tables, seeds)
def test_take_and_count_follow_indexing(dense, seed):
    individuals, markers = some(dense, seed)

    taken, counts = pack(dense).take(individuals, markers), pack(dense).count(individuals)

    np.testing.assert_allclose(unpack(taken), dense[individuals][:, markers])
    np.testing.assert_array_equal(counts.missing, np.isnan(dense[individuals]).sum(axis=0))
    np.testing.assert_allclose(counts.copies, np.nansum(dense[individuals], axis=0))


@pytest.mark.parametrize("in_place", [False, True])
@given(dense=tables, seed=seeds)
def test_arithmetic_centres_and_ignores_missing_calls(in_place, dense, seed):
    calls = pack(dense)
    if in_place:
        individuals, markers = some(dense, seed)
        calls, dense = (
            Subset(len(individuals), len(markers), calls, individuals, markers),
            dense[individuals][:, markers],
        )
    x, values, effects = centred(dense), centred_values(calls.counts.means), np.linspace(-1, 2, dense.shape[1])
    backwards, latter_half = np.arange(dense.shape[1])[::-1], range(len(dense) // 2, len(dense))

    np.testing.assert_allclose(calls.counts.variances * calls.counts.called, (x**2).sum(axis=0), atol=1e-9)
    np.testing.assert_allclose(calls.sum_over_markers(values * effects[:, None]), x @ effects, atol=1e-9)
    np.testing.assert_allclose(calls.sum_over_markers(values**2), (x**2).sum(axis=1), atol=1e-9)
    np.testing.assert_allclose(
        calls.expand(backwards, values[backwards], latter_half), x[latter_half, ::-1].T, atol=1e-6
    )


@given(whole)
def test_recoding_keeps_missing_calls_and_the_padding(dense):
    np.testing.assert_array_equal(pack(dense).recoded((2, 1, 0)).rows, pack(2 - dense).rows)
