import numpy as np
import pandas as pd
import pytest

import breedcast as bc
from breedcast.simulation.qtlmas12 import LARGE_QTL
from tests.helpers import unpack


def test_qtlmas12_has_the_papers_shape_and_qtl():
    data = bc.simulate("qtlmas12")

    assert data.genotypes.markers["chromosome"].value_counts().to_dict() == dict.fromkeys("123456", 1000)
    assert (len(data.phenotypes), len(data.withheld), len(data.qtl)) == (4665, 1200, 48)
    assert (set(data.phenotypes["generation"]), set(data.withheld["generation"])) == ({0, 1, 2, 3}, {4, 5, 6})
    large = data.qtl[data.qtl["effect"].abs() >= 0.18]
    found = np.column_stack([large["chromosome"].astype(int), large["position"] / 1e6, large["effect"].abs()])
    assert (np.abs(found - LARGE_QTL) <= [0, 0.7, 0]).all()
    assert "6" not in set(data.qtl["chromosome"])
    records = data.phenotypes.merge(data.truth)
    errors = (records["y"] - records["genetic_value"]).groupby([records["generation"], records["sex"]])
    assert errors.mean().unstack().diff(axis=1)["M"][1:].mean() == pytest.approx(1, abs=0.25)
    assert errors.var()[1:].mean() / data.truth["genetic_value"].var() == pytest.approx(7 / 3, rel=0.1)


def test_dairy_has_a_major_gene_and_proofs_that_follow_the_daughters(tmp_path):
    data = bc.simulate("dairy")

    assert (data.genotypes.shape, len(data.phenotypes)) == ((1149, 39_048), 763)
    assert data.genotypes.markers["chromosome"].nunique() == 29
    assert data.pedigree.merge(data.withheld)["sire"].isin(data.phenotypes["id"]).all()
    largest = data.qtl.loc[data.qtl["effect"].abs().nlargest(2).index]
    assert largest[["trait", "chromosome"]].iloc[0].tolist() == ["fat_percentage", "14"]
    assert abs(largest["effect"].iloc[0]) > 3 * abs(largest["effect"].iloc[1])
    records = data.phenotypes.merge(data.truth.query("trait == 'protein_yield'"))
    squares = records["daughters"] * (records["protein_yield"] - records["breeding_value"]) ** 2
    assert squares.mean() / records["breeding_value"].var() == pytest.approx(4 / 0.3 - 1, rel=0.25)

    data.save(tmp_path)
    traits = {"trait": ["fat_percentage", "protein_yield"], "truth": f"{tmp_path / 'truth.csv'}:breeding_value"}
    options = {"methods": "pedigree-blup", "pedigree": data.pedigree, "test_ids": data.withheld["id"], **traits}
    targets = bc.compare(None, data.phenotypes, **options).predictions.merge(data.truth)
    np.testing.assert_allclose(targets["target"], targets["breeding_value"], atol=1e-6)


@pytest.mark.parametrize("sizes", [(10, 1, 1, 1), (11, 3, 30, 5), (503, 700, 3, 20)])
def test_a_custom_population_has_its_sizes_and_inherits_from_its_parents(sizes):
    data = bc.simulate(**dict(zip(["individuals", "markers", "chromosomes", "qtl"], sizes, strict=True)), h2=1)

    assert (*data.genotypes.shape, len(data.qtl)) == (*sizes[:2], sizes[3])
    records = pd.concat([data.phenotypes, data.withheld], ignore_index=True)
    np.testing.assert_allclose(records["y"], data.truth["breeding_value"])
    calls = pd.DataFrame(unpack(data.genotypes.calls), data.genotypes.ids)
    family = data.pedigree[data.pedigree["sire"].isin(calls.index)]
    child, sire, dam = (calls.loc[family[role]].to_numpy() for role in ("id", "sire", "dam"))
    assert ((sire // 2 + dam // 2 <= child) & (child <= -(-sire // 2) - (-dam // 2))).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"design": "dairy", "markers": 5}, "Leave out --markers"),
        ({"individuals": 9}, "--individuals is 9"),
        ({"h2": 0}, "--h2 is 0"),
        ({"individuals": 10**6, "markers": 10**5}, "the limit is 20,000,000,000"),
    ],
)
def test_wrong_sizes(options, message):
    with pytest.raises(bc.InputError, match=message):
        bc.simulate(**options)
