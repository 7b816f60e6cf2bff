import numpy as np
import pandas as pd
import pytest

import breedcast as bc
from breedcast.methods import METHODS, inner
from breedcast.sampler.chain import Chain
from breedcast.sampler.schedule import Standard
from tests.dense import DenseModel
from tests.helpers import by_id, herd, random_calls, random_trait

GENOTYPES, RECORDS, PEDIGREE = herd(90, repeats=3)
BORN = pd.Series(2010 + np.arange(90) // 10, GENOTYPES.index)
RECORDS = RECORDS.assign(year=RECORDS["id"].map(BORN) + RECORDS.groupby("id").cumcount())
TERMS = {"trait": "y", "fixed": "C(farm) + age", "random": "pen", "weights": "w"}
TEST = GENOTYPES.index[70:]


@pytest.fixture(autouse=True)
def _few_inner_folds(monkeypatch):
    monkeypatch.setattr(inner, "FOLDS", 2)


def compare(records=RECORDS, **options):
    return bc.compare(GENOTYPES, records, **TERMS | {"methods": "gblup"} | options)


def fit_without(held_out, method="gblup", **options):
    """Values as `compare` centres them."""
    records = RECORDS[~held_out]
    values = by_id(bc.fit(GENOTYPES, records, **TERMS, method=method, **options).breeding_values)["gebv"]
    return values - values[records["id"].unique()].mean()


@pytest.mark.parametrize("name", METHODS)
def test_a_fold_is_a_whole_fit_without_the_test_records(name):
    """So nothing of them can leak, into a ranking, a tuning or a scale."""
    options = {"pedigree": PEDIGREE} | ({"iterations": 30, "chains": 1} if METHODS[name].runs_chains else {})

    found = compare(methods=name, test_ids=TEST, **options).predictions.set_index("id")["gebv"]

    np.testing.assert_allclose(found[TEST], fit_without(RECORDS["id"].isin(TEST), name, **options)[TEST], atol=1e-5)


def test_random_folds_keep_individuals_whole_whatever_the_order_and_the_threads():
    one, other = (
        compare(folds=4, threads=1),
        bc.compare(GENOTYPES[::-1], RECORDS[::-1], **TERMS, methods="gblup", folds=4, threads=3),
    )

    predictions = by_id(one.predictions)
    assert predictions.index.is_unique
    assert sorted(predictions["fold"].value_counts()) == [22, 22, 23, 23]
    pd.testing.assert_frame_equal(by_id(other.predictions), predictions, atol=1e-5)
    assert not by_id(compare(folds=4, seed=2).predictions)["fold"].equals(predictions["fold"])


def test_an_individual_with_records_in_a_level_is_held_out_whole():
    found = compare(fold_column="year").predictions.query("fold == '2014'").set_index("id")["gebv"]

    tested = RECORDS["id"][RECORDS["year"] == 2014]
    assert set(found.index) == set(tested)
    np.testing.assert_allclose(found, fit_without(RECORDS["id"].isin(tested))[found.index], atol=1e-6)


@pytest.mark.parametrize("as_dates", [False, True])
def test_forward_validation_sees_nothing_of_the_future(as_dates):
    records = RECORDS.assign(year=RECORDS["year"].astype(str) + "-03-01") if as_dates else RECORDS

    found = compare(records, forward="year").predictions.set_index("id")["gebv"]

    assert set(found.index) == set(BORN.index[BORN >= 2017])
    np.testing.assert_allclose(found, fit_without(RECORDS["year"] >= 2017)[found.index], atol=1e-6)


def test_targets_are_mean_records_less_the_effects_that_individuals_share():
    plain = bc.fit(None, RECORDS, **TERMS, method=bc.PedigreeBlup(variances={"polygenic": 1e-9}), pedigree=PEDIGREE)
    names, model = ["pen", "permanent_environment", "residual"], DenseModel(GENOTYPES, RECORDS, PEDIGREE)
    variances = {name: plain.summary["traits"]["y"][f"{name}_variance"]["mean"] for name in names}
    pens = model.effects(variances, "pen")["mean"][RECORDS["pen"].astype(str)].to_numpy()
    corrected = RECORDS["y"] - model.fixed @ model.fixed_effects(variances)["mean"].to_numpy() - pens
    means = (corrected * RECORDS["w"]).groupby(RECORDS["id"]).sum() / RECORDS.groupby("id")["w"].sum()

    targets = compare(test_ids=TEST).predictions.set_index("id")["target"]

    np.testing.assert_allclose(targets, means[targets.index] - means.drop(TEST).mean(), atol=1e-4)


def test_true_values_judge_individuals_without_records(write):
    records, true = RECORDS[~RECORDS["id"].isin(TEST)], pd.Series(np.arange(90.0), GENOTYPES.index)
    path, ids = write(true.rename_axis("id").rename("tbv").to_csv()), write("\n".join(TEST), "test.txt")

    for options in ({"truth": true, "test_ids": list(TEST)}, {"truth": f"{path}:tbv", "test_ids": ids}):
        targets = compare(records, **options).predictions.set_index("id")["target"]

        np.testing.assert_allclose(targets[TEST], true[TEST] - true[:70].mean())


def test_the_verdict_says_when_methods_cannot_be_told_apart():
    genotypes, records, pedigree = herd(600)
    methods = ["gblup", bc.Gblup(variances={"residual": 3}), "pedigree-blup"]
    options = {"trait": "y", "methods": methods, "pedigree": pedigree, "folds": 2}

    real, noise = (bc.compare(genotypes, table, **options) for table in (records, records.assign(y=records["w"])))

    assert real.table.set_index("method")["clearly_worse"].to_dict() == {
        "gblup": False,
        "gblup (variances)": False,
        "pedigree-blup": True,
    }
    assert "can't tell it from gblup" in real.verdict("y")
    assert noise.verdict("y") == "No method predicts clearly better than chance."


def test_folds_do_not_wait_long_for_variances(monkeypatch):
    monkeypatch.setattr("breedcast.sampler.schedule._USUAL", Standard(1.01, 1e9))
    ends, advance = [], Chain.advance
    monkeypatch.setattr(
        Chain, "advance", lambda self, batch, end, *rest: ends.append(end) or advance(self, batch, end, *rest)
    )
    calls = random_calls(60, 20)

    result = bc.compare(calls, random_trait(calls), methods="snp-blup", folds=2, chains=1)

    assert result.table["converged"].all()
    assert 2500 <= max(ends) < 3200


def test_folds_do_not_repeat_messages_but_unconverged_methods_are_named(caplog):
    caplog.set_level("WARNING", "breedcast")

    result = compare(methods=["lasso", "gblup"], iterations=10)

    assert caplog.messages == ["y: 'lasso' did not converge in every fold."]
    assert result.table.set_index("method")["converged"].to_dict() == {"lasso": False, "gblup": True}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 1}, "--folds is 1"),
        ({"folds": 91}, "91 folds of 90 individuals"),
        ({"folds": 3, "forward": "year"}, "--folds and --forward each say"),
        ({"methods": ["gblup", "gblup"]}, "each once"),
        ({"fold_column": "all", "records": RECORDS.assign(all=1)}, "without the individuals of fold '1', 0 are left"),
        ({"forward": "all", "records": RECORDS.assign(all=1)}, "has the same all"),
        ({"test_ids": ["x", "y"]}, r"No test ID \('x', 'y'\)"),
        ({"test_ids": TEST, "records": RECORDS[:60]}, "20 have no record of y.*add --truth"),
        ({"truth": "age"}, "has another age than before"),
        ({"chains": 2}, "--chains does not apply to gblup"),
        ({"methods": bc.TwoStep(top=41), "iterations": 10}, "--top is 41"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(bc.InputError, match=message):
        compare(**options)
