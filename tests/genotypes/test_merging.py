import numpy as np
import pandas as pd
import pytest

import breedcast as bc
from breedcast.cli import main
from tests.helpers import named, random_calls, random_dosages, write_bed
from tests.readers.formats import copies

TABLE = named(random_calls(30, 80, missing=0.05))


def test_chromosomes_and_batches_on_overlapping_chips_swapped_and_flipped(tmp_path):
    parts = [
        write_bed(tmp_path / "first.bed", TABLE.iloc[:20, :37]),
        write_bed(tmp_path / "second.bed", TABLE.iloc[19::-1, 37:70]),
        write_bed(tmp_path / "new.bed", 2 - TABLE.iloc[18:, :9:-1], ["CT"] * 70),
    ]

    genotypes = bc.read_genotypes(parts)

    expected = TABLE.copy()
    expected.iloc[20:, :10] = expected.iloc[:18, 70:] = np.nan
    expected.iloc[:, 70:] = 2 - expected.iloc[:, 70:]
    pd.testing.assert_frame_equal(copies(genotypes)[TABLE.columns], expected)


def test_the_command_takes_several_files(tmp_path):
    files = [write_bed(tmp_path / f"{k}.bed", TABLE.iloc[:, k::2]) for k in range(2)]
    pd.DataFrame({"id": TABLE.index, "y": range(30)}).to_csv(tmp_path / "y.csv", index=False)
    options = f"--pheno {tmp_path / 'y.csv'} --trait y --iterations 20 --out {tmp_path / 'fit'}".split()

    assert main(["fit", "--geno", str(files[0]), "--geno", str(files[1]), *options]) == 0

    assert set(pd.read_csv(tmp_path / "fit/marker_effects.csv")["marker"]) == set(TABLE.columns)


def test_calls_and_dosages_together():
    dosages = named(random_dosages(40, 80))[30:]

    np.testing.assert_allclose(copies(bc.read_genotypes([TABLE, dosages])), pd.concat([TABLE, dosages]), atol=1e-9)


def test_a_few_disagreements_become_missing_and_clashing_alleles_are_listed(tmp_path, caplog):
    again = TABLE[:2].fillna(0)
    again.iloc[0, 1] = (again.iloc[0, 1] + 1) % 3
    files = [write_bed(tmp_path / "a.bed", TABLE), write_bed(tmp_path / "b.bed", again, ["AC"] + ["AG"] * 79)]

    genotypes = bc.read_genotypes(files)

    assert np.isnan(copies(genotypes).iloc[0, 1])
    assert "disagree on 1 call," in caplog.text
    assert list(genotypes.excluded["name"]) == ["m0"]


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (TABLE[:3].set_axis(["a7", "a8", "a9"]), "disagree on the genotypes of 3 individuals"),
        (TABLE.add_prefix("x").add_prefix("x", axis=0), "shares no ID"),
        (TABLE.add_prefix("x", axis=0).clip(0, 1), "coded differently"),
    ],
)
def test_files_that_do_not_belong_together(other, message):
    with pytest.raises(bc.InputError, match=message):
        bc.read_genotypes([TABLE, other])
