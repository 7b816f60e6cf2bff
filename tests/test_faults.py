"""Faults that users have reported in other tools, each from its files to the command's results or message."""

import gzip
import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from breedcast.cli import main
from breedcast.sampler.fixed import FixedTerm
from tests.helpers import named, random_calls, random_trait, tabular, write_bed
from tests.readers import formats

CALLS = named(random_calls(80, 41))
RECORDS = pd.DataFrame({"id": CALLS.index, "y": random_trait(CALLS.to_numpy()).round(3), "herd": np.arange(80) % 3})[
    :70
]
FILES = "--geno calls.csv --pheno records.csv --trait y"


@pytest.fixture(autouse=True)
def run(tmp_path, monkeypatch, capsys):
    """Runs a command on these tables, expects its exit status, and returns its messages."""
    monkeypatch.chdir(tmp_path)

    def command(options="", *, status=0, calls=CALLS, records=RECORDS, start=f"fit {FILES} --method gblup"):
        calls.to_csv("calls.csv", index_label="id")
        records.to_csv("records.csv", index=False)
        out = "--out out/breeding_values.csv" if start.startswith("predict") else "--out out"
        assert main(shlex.split(f"{start} {options} {out} --overwrite")) == status
        return capsys.readouterr().err

    return command


def table(name="breeding_values"):
    return pd.read_csv(
        f"out/{name}.csv", dtype={"id": str, "name": str}, keep_default_na=False, index_col=0
    ).sort_index()


def summary():
    return json.loads(Path("out/summary.json").read_text())["traits"]["y"]


@pytest.fixture
def plain(run):
    run()
    return table()


def test_records_in_another_order_with_extra_and_absent_ids(run, plain):
    run(records=pd.concat([RECORDS[::-1], RECORDS[:1].assign(id="stranger")]))

    pd.testing.assert_frame_equal(table(), plain)
    assert table("excluded").to_numpy().tolist() == [["stranger", "not genotyped (line 72)"]]
    message = run(records=RECORDS.assign(id="cow" + RECORDS["id"]), status=2)
    assert "('cowa0', 'cowa1', 'cowa2' and 67 more) is in calls.csv ('a0', 'a1', 'a2' and 77 more)" in message


def test_ids_are_text_and_near_matches_are_only_suggested(run):
    names = {"a0": "007", "a1": "1E5", "a2": "NA", "a3": "x"}

    message = run(calls=CALLS.rename(index=names), records=RECORDS.replace({"id": names | {"a0": "7", "a3": "x  "}}))

    assert table()["records"][["007", "1E5", "NA", "x"]].tolist() == [0, 1, 1, 1]
    assert "'7' does not; the genotypes have '007'" in message


def test_repeated_records_do_not_inflate_h2(run):
    rng, calls = np.random.default_rng(0), named(random_calls(400, 300))
    own = random_trait(calls.to_numpy(), h2=0.2) * np.sqrt(2)
    records = pd.DataFrame({"id": calls.index.repeat(4), "y": own.repeat(4) + rng.normal(size=1600)})

    run(calls=calls, records=records)
    fitted = summary()
    run("--no-permanent-environment", calls=calls, records=records)

    assert fitted["records"] == 1600
    assert fitted["h2"]["mean"] == pytest.approx(0.4 / 3, abs=3 * fitted["h2"]["sd"])
    assert summary()["h2"]["mean"] > 0.5


@pytest.mark.parametrize("code", [-9, -99, -999])
def test_zero_is_a_record_and_a_plain_code_must_be_declared(run, code):
    records = RECORDS.assign(y=[0, code, *RECORDS["y"][2:]])

    assert f"line 3: y is {code}, which looks like a code for a missing value" in run(records=records, status=2)
    run(f"--missing={code}", records=records)
    assert table()["records"][["a0", "a1"]].tolist() == [1, 0]
    run(f"--missing={code} --missing=0", records=records)
    assert table()["records"][["a0", "a1"]].tolist() == [0, 0]


def test_units_keep_the_ranking_and_a_constant_trait_is_refused(run, plain):
    for unit in (1e-6, 1e6):
        run(records=RECORDS.assign(y=RECORDS["y"] * unit))
        assert table()["rank"].equals(plain["rank"])
    assert "every record of y is 3" in run(records=RECORDS.assign(y=3), status=2)


def test_herd_codes_that_are_numbers(run):
    assert "herd is a covariate (for a factor, write C(herd))" in run("--fixed herd")
    assert "C(herd) is a factor with 3 levels" in run("--fixed C(herd)")


def test_empty_confounded_and_new_levels(run):
    run("--fixed C(herd)")
    expected, candidates = table(), pd.DataFrame({"id": CALLS.index[70:], "herd": 9})
    records = pd.concat([RECORDS, candidates]).assign(farm=lambda rows: rows["herd"] > 1)

    message = run("--fixed C(herd)+C(farm)", records=records)

    np.testing.assert_allclose(table()["gebv"], expected["gebv"], atol=1e-6)
    assert "no separate estimate for 'C(farm) True'" in message or "no separate estimate for 'C(herd) 2'" in message


def test_missing_calls_stand_at_the_mean_and_lower_the_reliability(run, plain):
    calls = CALLS.copy()
    calls.loc["a78"], calls.iloc[79, 4:] = np.nan, np.nan

    run(calls=calls)

    assert table()["gebv"]["a78"] == 0
    assert table()["reliability"]["a79"] < plain["reliability"]["a79"] / 2
    run(calls=CALLS.mask(np.eye(80, 41, dtype=bool)))
    assert summary()["missing_calls"] == 41


@pytest.mark.parametrize(("value", "remedy"), [(7, "--missing-call"), (3, "--ploidy"), (-1, "--missing-call=-1")])
def test_a_call_outside_the_coding(run, value, remedy):
    calls = CALLS.astype(int)
    calls.loc["a5", "m9"] = value

    message = run(calls=calls, status=2)

    assert f"calls.csv, line 7: marker 'm9' is '{value}'" in message
    assert remedy in message


def test_markers_that_are_constant_in_training_or_in_one_fold(run):
    calls = CALLS.assign(m0=np.arange(80) >= 70, m1=np.arange(80) == 0).astype(int)

    run("--min-maf 0", calls=calls)
    assert table("excluded").to_numpy().tolist() == [["m0", "no variation among the individuals recorded for y"]]
    run("--min-maf 0", calls=calls, start=f"compare {FILES} --method gblup")
    assert np.isfinite(table("predictions")["gebv"].astype(float)).all()


def test_a_new_batch_swapped_flipped_shuffled_and_on_a_smaller_chip(run):
    write_bed("old.bed", CALLS, formats.ALLELES)
    run(start="fit --geno old.bed --pheno records.csv --trait y --method gblup")
    expected, chip = table(), np.arange(41)[::-1]
    flipped = [alleles.translate(str.maketrans("ACGT", "TGCA"))[::-1] for alleles in formats.ALLELES]

    def predict(individuals, markers, status=0):
        write_bed("new.bed", 2 - CALLS.iloc[individuals, markers], [flipped[k] for k in markers])
        return run(start="predict out --geno new.bed", status=status)

    assert "(41 with swapped alleles, 41 on the other strand)" in predict(slice(None), chip)
    np.testing.assert_allclose(table()["gebv"], expected["gebv"], atol=1e-8)
    assert "has 30 of the 41 markers for y (11 absent" in predict(slice(None), chip[:30])
    in_batch = table()["gebv"]["a79"]
    predict([79], chip[:30])
    assert table()["gebv"]["a79"] == in_batch
    assert "--min-overlap" in predict(slice(None), chip[:10], status=2)


def test_chromosome_labels_stay(run):
    labels = np.resize(["29", "1A", "X", "NC_037328.1", "01"], 41)
    pd.DataFrame({"marker": CALLS.columns, "chr": labels, "pos": 5}).to_csv("map.csv", index=False)

    run("--map map.csv")

    assert pd.read_csv("out/marker_effects.csv", dtype=str)["chromosome"].tolist() == labels.tolist()


def test_an_unsorted_incomplete_pedigree_with_selfing(run):
    rows = [[f"a{k}", f"a{k - 7}" if k % 2 else "0", f"a{k - 7}"] for k in range(7, 80)]
    whole = pd.DataFrame([[f"a{k}", "0", "0"] for k in range(7)] + rows, columns=["id", "sire", "dam"])
    whole[:6:-1].to_csv("pedigree.csv", index=False)
    tabular(whole).to_csv("matrix.csv")
    known = "--variance marker=0.01 --variance polygenic=0.3 --variance residual=0.5"

    run(f"--relationship matrix.csv {known}")
    expected = table()
    run(f"--pedigree pedigree.csv {known}")

    np.testing.assert_allclose(table()["gebv"], expected["gebv"], atol=1e-5)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a1,a2,0\na2,a3,0\na3,0,a1", "'a1' (line 2), 'a2' (line 3), 'a3' (line 4), 'a1'"),
        ("a1,a2,0\na1,a3,0", "'a1' has the parents a2 x unknown on line 2, and a3 x unknown on line 3"),
    ],
)
def test_a_pedigree_loop_or_rows_that_disagree(run, rows, message):
    Path("pedigree.csv").write_text(f"id,sire,dam\n{rows}\n")

    assert message in run("--pedigree pedigree.csv", status=2)


def test_truncated_files(run):
    bed = write_bed(Path("herd.bed"), CALLS)
    bed.write_bytes(bed.read_bytes()[:500])
    Path("calls.csv.gz").write_bytes(gzip.compress(CALLS.to_csv().encode())[:500])

    assert "has 500 bytes, but 80 individuals and 41 markers need 823" in run("--geno herd.bed", status=2)
    assert "calls.csv.gz is truncated" in run("--geno calls.csv.gz", status=2)


def test_a_chain_that_goes_non_finite_writes_nothing(run, monkeypatch):
    monkeypatch.setattr(FixedTerm, "update", lambda _self, residual, _rng: residual.values.fill(np.inf))

    assert "The fixed effects went non-finite in iteration 1" in run(start=f"fit {FILES}", status=1)
    assert not list(Path().glob("out/*"))


def test_a_file_too_large_for_memory_is_refused_with_its_estimate(run, monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: type("Memory", (), {"available": 2e8}))
    Path("big.fam").write_text("".join(f"f a{k} 0 0 0 0\n" for k in range(40_000)))
    Path("big.bim").write_text("".join(f"1 m{k} 0 1 A G\n" for k in range(30_000)))
    with Path("big.bed").open("wb") as file:
        file.write(b"\x6c\x1b\x01")
        file.truncate(3 + 300_000_000)

    message = run("--geno big.bed", status=2)

    assert "40,000 individuals at 30,000 markers would take 0.3 GB of memory, and 0.2 GB is free" in message


def test_names_that_look_like_code_stay_text_and_come_back(run):
    names = {"a0": "=1+1", "a1": "<script>"}
    calls, records = CALLS.rename(index=names), RECORDS.replace({"id": names}).rename(columns={"y": "=2+2"})
    start = "fit --geno calls.csv --pheno records.csv --method gblup"

    run("--trait '=2+2'", calls=calls, records=records, start=start)
    written = table()
    run("--trait gebv", calls=calls, records=written.reset_index(), start=start)

    assert written["trait"][["'=1+1", "<script>"]].tolist() == ["'=2+2"] * 2
    assert table()["records"].eq(1).all()
