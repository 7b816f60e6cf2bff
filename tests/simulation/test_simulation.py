import numpy as np
import pandas as pd
import pytest

import breedcast as bc
from breedcast.simulation.genome import Genome
from breedcast.simulation.qtl import QtlPair
from tests.helpers import unpack


@pytest.fixture(scope="module")
def simulation():
    return bc.simulate("qtlmas15", seed=1)


def test_recombination_follows_haldane_and_chromosomes_assort_freely():
    genome, rng = Genome(chromosomes=2, loci_each=100), np.random.default_rng(0)
    parent = np.repeat([[0], [1]], 200, axis=1).astype(np.uint8)

    gametes = np.array([genome.gamete(parent, rng) for _ in range(20_000)])

    found = [np.mean(gametes[:, first] != gametes[:, second]) for first, second in [(0, 10), (110, 190), (99, 100)]]
    expected = [genome.recombination(0, 10), (1 - np.exp(-1.6)) / 2, 0.5]
    np.testing.assert_allclose([*found, gametes[:, 0].mean()], [*expected, 0.5], atol=4 * 0.5 / np.sqrt(20_000))


def test_breeding_value_is_twice_the_mean_of_the_progeny():
    genome, rng = Genome(chromosomes=1, loci_each=10), np.random.default_rng(0)
    mates = (rng.random((50, 2, 10)) < 0.3).astype(np.uint8)
    qtl = QtlPair((2, 7), genome.recombination(2, 7), values=rng.normal(size=(4, 4)))
    parent = np.repeat([[0], [1]], 10, axis=1).astype(np.uint8)

    matings = [pair for mate in mates for pair in ((parent, mate), (mate, parent))]
    values = qtl.genetic_values(np.array([[genome.gamete(one, rng) for one in pair] for pair in 300 * matings]))

    standard_error = values.std() / np.sqrt(len(values))
    assert qtl.breeding_values(parent[None], mates).item() == pytest.approx(2 * values.mean(), abs=8 * standard_error)


def test_qtlmas15_has_the_papers_shape(simulation):
    pedigree = simulation.pedigree.query("sire != '0'")
    recorded = pedigree["id"].isin(simulation.phenotypes["id"])

    assert simulation.genotypes.markers["chromosome"].value_counts().to_dict() == dict.fromkeys("12345", 1998)
    assert list(pedigree["id"]) == list(simulation.genotypes.ids) == list(simulation.truth["id"])
    assert list(pedigree.groupby("sire")["dam"].nunique()) == [10] * 20
    assert recorded.groupby(pedigree["dam"]).agg(["size", "sum"]).to_numpy().tolist() == [[15, 10]] * 200


def test_qtlmas15s_trait(simulation):
    recorded = simulation.phenotypes.merge(simulation.truth)

    # The variance of 2,000 residuals has a standard error of 3%.
    assert (recorded["y"] - recorded["genetic_value"]).var() / recorded["genetic_value"].var() == pytest.approx(
        7 / 3, rel=0.13
    )
    assert recorded["breeding_value"].mean() == pytest.approx(0, abs=1e-12)
    assert 0.9 < recorded["breeding_value"].corr(recorded["genetic_value"]) < 0.999


def test_linkage_disequilibrium_decays_with_distance(simulation):
    dense = unpack(simulation.genotypes.calls)[::15, :1998]
    common = np.flatnonzero(dense.std(axis=0) > 0.4)
    r2, distances = np.corrcoef(dense[:, common].T) ** 2, np.subtract.outer(common, common)

    near, middle, far = (
        r2[(distances > low) & (distances <= high)].mean() for low, high in [(0, 5), (50, 100), (1000, 2000)]
    )

    assert near > 2 * middle > 4 * far


def test_files_hold_the_simulation_and_follow_the_seed(simulation, tmp_path):
    bc.simulate("qtlmas15", seed=1).save(tmp_path)

    genotypes = bc.read_genotypes(tmp_path / "genotypes")
    np.testing.assert_array_equal(genotypes.calls.rows, simulation.genotypes.calls.rows)
    pd.testing.assert_frame_equal(genotypes.markers, simulation.genotypes.markers)
    for name in ("phenotypes", "pedigree", "truth"):
        pd.testing.assert_frame_equal(pd.read_csv(tmp_path / f"{name}.csv"), getattr(simulation, name))
    assert not bc.simulate("qtlmas15", seed=2).truth.equals(simulation.truth)
