import logging

import numpy as np
import pandas as pd
import pytest

import breedcast as bc
from tests.helpers import QUICK, by_id, named, random_calls, random_trait, write_bed

DENSE = random_calls(80, 60, missing=0.03)
TABLE, TRAIT = named(DENSE), random_trait(DENSE)
ALLELES = np.array(["AG", "CT", "AT", "GT", "CG", "CA"] * 10)
COMPLEMENT = str.maketrans("ACGT", "TGCA")
SCORES = ["gebv", "sd", "reliability"]


@pytest.fixture(scope="module")
def fit(tmp_path_factory):
    bed = write_bed(tmp_path_factory.mktemp("training") / "x.bed", TABLE, list(ALLELES))
    return bc.fit(bed, TRAIT, method=bc.TwoStep(group_size=20), **QUICK)


@pytest.fixture
def predict(fit, tmp_path):
    def from_bed(table, alleles, **options):
        return by_id(fit.predict(write_bed(tmp_path / "new.bed", table, list(alleles)), **options))

    return from_bed


def assert_same(found, expected):
    pd.testing.assert_frame_equal(found[SCORES], expected.loc[found.index, SCORES], rtol=1e-5, atol=1e-6)
    np.testing.assert_allclose(found["gebv"], expected["gebv"][found.index], atol=1e-12)


@pytest.mark.parametrize("other_strand", [False, True])
def test_swapped_shuffled_and_flipped_genotypes_score_as_in_the_fit(fit, predict, other_strand, caplog):
    caplog.set_level(logging.INFO, "breedcast")
    rng = np.random.default_rng(0)
    swapped, order = rng.random(60) < 0.5, rng.permutation(60)
    table = TABLE.mask(np.tile(swapped, (80, 1)), 2 - TABLE).iloc[rng.permutation(80), order]
    alleles = [pair[::-1] if swap else pair for pair, swap in zip(ALLELES[order], swapped[order], strict=True)]

    found = predict(table, [pair.translate(COMPLEMENT) if other_strand else pair for pair in alleles])

    assert_same(found, by_id(fit.breeding_values))
    assert found["rank"].equals(by_id(fit.breeding_values)["rank"])
    assert f"{swapped.sum()} with swapped alleles" in caplog.text
    assert ("60 on the other strand" in caplog.text) == other_strand


def test_one_animal_alone_with_the_alleles_that_plink_would_know(fit, predict):
    calls = TABLE.iloc[7]
    shown = {0: lambda pair: "0" + pair[1], 1: lambda pair: pair, 2: lambda pair: "0" + pair[0]}
    alleles = [shown.get(call, lambda _: "00")(pair) for call, pair in zip(calls, ALLELES, strict=True)]

    assert_same(predict(calls.replace(2, 0).to_frame().T, alleles), by_id(fit.breeding_values))


def test_mixed_strands_are_followed_until_a_marker_cannot_show_its_own(fit, predict):
    alleles = [pair.translate(COMPLEMENT) if j < 2 else pair for j, pair in enumerate(ALLELES)]
    clear = ~np.isin(ALLELES, ["AT", "CG"])

    with pytest.raises(bc.InputError, match=r"38 markers on one strand and 2 on the other.*20 A/T or C/G"):
        predict(TABLE, alleles)
    assert_same(predict(TABLE.loc[:, clear], np.array(alleles)[clear]), by_id(fit.predict(TABLE.loc[:, clear])))


def test_an_absent_marker_or_one_with_other_alleles_is_a_missing_call(fit, predict, caplog):
    gaps = TABLE.copy()
    gaps.iloc[:, :11] = np.nan

    found = predict(TABLE.iloc[:, 10:].assign(extra=1), ["AG", *ALLELES[11:], "AG"])

    assert_same(found, predict(gaps, ALLELES))
    assert found["reliability"].mean() < fit.breeding_values["reliability"].mean()
    assert "49 of the 60 markers for y (10 absent, 1 with different alleles)" in caplog.text


def test_an_animal_without_calls_is_average_and_unreliable(fit, predict):
    found = predict(TABLE[:1] * np.nan, ALLELES).iloc[0]

    effects = fit.marker_effects
    assert found["gebv"] == 0
    assert found["sd"] ** 2 == pytest.approx(np.nanvar(DENSE, axis=0) @ (effects["effect"] ** 2 + effects["sd"] ** 2))
    assert found["reliability"] < 0.05


def test_poor_overlap_is_refused(predict):
    with pytest.raises(bc.InputError, match=r"has 20 of the 60 markers.*--min-overlap"):
        predict(TABLE.iloc[:, :20], ALLELES[:20])
    assert len(predict(TABLE.iloc[:, :20], ALLELES[:20], min_overlap=0.3)) == 80
    with pytest.raises(bc.InputError, match="has 0 of the 60 markers"):
        predict(TABLE.add_prefix("x"), ALLELES, min_overlap=0)


def test_ab_alleles_do_not_pass_for_bases(predict):
    with pytest.raises(bc.InputError, match="60 with different alleles"):
        predict(TABLE, ["AB"] * 60)


def test_a_table_is_matched_by_name(fit):
    assert_same(by_id(fit.predict(TABLE.iloc[:, ::-1] - 1)), by_id(fit.breeding_values))


def test_a_table_that_counts_the_other_allele_is_refused():
    dense = np.random.default_rng(0).binomial(2, np.linspace(0.05, 0.5, 200), (100, 200))
    fit = bc.fit(dense, random_trait(dense), **QUICK)

    for batch in (dense, dense[:1]):
        assert len(fit.predict(batch)) == len(batch)
        with pytest.raises(bc.InputError, match="seems to count the other allele"):
            fit.predict(2 - batch)


def test_a_batch_of_only_0_and_1_must_say_its_coding(fit):
    batch = TABLE[:2].clip(upper=1)

    with pytest.raises(bc.InputError, match="--coding 012"):
        fit.predict(batch)
    in_company = fit.predict(pd.concat([batch, TABLE[2:]]))
    assert_same(by_id(fit.predict(bc.read_genotypes(batch, coding="012"))), by_id(in_company))


def test_lines_coded_0_1_and_0_2_are_the_same_lines():
    lines = TABLE // 2
    fit = bc.fit(lines, TRAIT, **QUICK)

    assert_same(by_id(fit.predict(2 * lines)), by_id(fit.breeding_values))


def test_minus_one_in_a_batch_of_lines_must_be_declared():
    fit, batch = bc.fit(TABLE // 2, TRAIT, **QUICK), (TABLE // 2)[:5].fillna(-1)

    with pytest.raises(bc.InputError, match="--missing-call=-1"):
        fit.predict(batch)
    assert_same(by_id(fit.predict(bc.read_genotypes(batch, missing_calls=-1))), by_id(fit.breeding_values))
