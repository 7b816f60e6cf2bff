import numpy as np
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import breedcast as bc
from tests.helpers import QUICK, by_id, named, random_calls, random_trait

CALLS = random_calls(120, 50, missing=0.05)
TRAIT = random_trait(CALLS, h2=0.8)


@parametrize_with_checks([bc.GenomicRegressor(**QUICK)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "recode", [lambda x: x, lambda x: x - 1, lambda x: np.nan_to_num(x, nan=-9).astype(np.int8), lambda x: x // 2]
)
def test_it_predicts_what_fit_does(recode):
    calls, records = recode(CALLS), np.where(np.arange(120) < 100, TRAIT, np.nan)
    expected = by_id(bc.fit(named(calls), records, **QUICK).breeding_values)["gebv"][named(calls).index]

    model = bc.GenomicRegressor(**QUICK).fit(calls[:100], TRAIT[:100])

    np.testing.assert_allclose(model.predict(calls), expected + TRAIT[:100].mean(), atol=1e-5)


def test_other_numbers_are_taken_as_they_are():
    whole = np.nan_to_num(CALLS, nan=1)
    plain, tetraploid = (bc.GenomicRegressor("gblup").fit(x, TRAIT) for x in (whole, 2 * whole))

    np.testing.assert_allclose(2 * tetraploid.coef_, plain.coef_, atol=1e-6)
    np.testing.assert_allclose(2 * whole @ tetraploid.coef_ + tetraploid.intercept_, plain.predict(whole), atol=1e-5)
    assert cross_val_score(make_pipeline(StandardScaler(), bc.GenomicRegressor("gblup")), CALLS, TRAIT).mean() > 0.4
