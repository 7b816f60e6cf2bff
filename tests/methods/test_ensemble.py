import numpy as np
import pandas as pd
import pytest

import breedcast as bc
from breedcast.methods.ensemble import posterior_weights
from breedcast.methods.inner import HeldOut
from tests.helpers import by_id, herd


def weights_of(targets, *predictions):
    parts = pd.DataFrame(np.transpose(predictions))
    held_out = HeldOut(pd.DataFrame({"target": targets}), np.ones(len(targets)), parts, 0 * parts, [])
    return posterior_weights(held_out, parts, np.random.default_rng(0))


def test_weights_follow_the_evidence_and_stay_even_without_any():
    one, other, useless, noise = np.random.default_rng(0).normal(size=(4, 5000))

    assert weights_of(0.7 * one + 0.3 * other + noise, one, other, useless) == pytest.approx([0.7, 0.3, 0], abs=0.04)
    assert weights_of(one + noise, one, one, one) == pytest.approx([1 / 3] * 3, abs=0.01)


@pytest.mark.parametrize("individuals", [20, 80])
def test_it_is_the_weighted_mean_of_its_members_and_predicts_like_any_model(individuals, tmp_path):
    genotypes, records, pedigree = herd(individuals)
    options = {"trait": "y", "fixed": "age", "pedigree": pedigree, "iterations": 200, "chains": 2}

    fit = bc.fit(genotypes, records, method="ensemble", **options)

    weights = fit.summary["traits"]["y"]["chosen"]["weights"]
    members = [bc.fit(genotypes, records, method=name, **options) for name in weights]
    shares, tables = np.array(list(weights.values())), [by_id(member.breeding_values) for member in members]
    assert (len(shares), shares.sum()) == pytest.approx((4, 1))
    values = by_id(fit.breeding_values)
    np.testing.assert_allclose(values["gebv"], shares @ [table["gebv"] for table in tables], atol=1e-9)
    assert (values["sd"] ** 2).mean() == pytest.approx(
        shares @ [(table["sd"] ** 2).mean() for table in tables], rel=0.1
    )
    np.testing.assert_allclose(fit.solutions["estimate"], shares @ [member.solutions["estimate"] for member in members])
    fit.save(tmp_path)
    np.testing.assert_allclose(
        by_id(bc.load(tmp_path).predict(genotypes))["gebv"], values["gebv"][sorted(genotypes.index)]
    )
