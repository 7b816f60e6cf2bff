import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import breedcast as bc
from tests.helpers import QUICK, by_id, named, random_calls, random_dosages, random_trait
from tests.readers import formats
from tests.readers.formats import ALLELES, PLACES, TABLE, WITH_ALLELES, WITHOUT_ALLELES, copies

FIRST_ALLELES = [first for first, _ in ALLELES]
RECORDS = pd.Series(random_trait(TABLE.to_numpy()), TABLE.index)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return bc.fit(formats.bed(tmp_path_factory.mktemp("model")), RECORDS, method="snp-blup", **QUICK)


@pytest.mark.parametrize("name", WITH_ALLELES)
@settings(max_examples=8)
@given(individuals=st.integers(1, 70), markers=st.integers(1, 41), seed=st.integers(0, 99))
def test_any_herd_comes_back_from_every_format(name, individuals, markers, seed, tmp_path_factory):
    table = named(random_calls(individuals, markers, 0.2, seed))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("breedcast.genotypes.calls.CHUNK", 100)
        genotypes = bc.read_genotypes(WITH_ALLELES[name](tmp_path_factory.mktemp("herd"), table))

    pd.testing.assert_frame_equal(copies(genotypes, FIRST_ALLELES[:markers]), table)


@pytest.mark.parametrize("name", WITH_ALLELES)
@pytest.mark.parametrize("batch", [slice(None), slice(1)])
def test_a_model_scores_alike_from_every_format_that_has_alleles(name, batch, model, tmp_path):
    found = by_id(model.predict(WITH_ALLELES[name](tmp_path, TABLE[batch])))

    np.testing.assert_allclose(found["gebv"], by_id(model.breeding_values)["gebv"][found.index], atol=1e-12)


@pytest.mark.parametrize("name", WITHOUT_ALLELES)
def test_formats_without_alleles(name, tmp_path):
    genotypes = bc.read_genotypes(WITHOUT_ALLELES[name](tmp_path))

    np.testing.assert_array_equal(copies(genotypes), TABLE)
    assert list(genotypes.ids) == list(TABLE.index)


@pytest.mark.parametrize("name", ["ped", "vcf", "bcf", "pgen", "hapmap", "transposed"])
def test_chromosome_labels_stay_as_they_are(name, tmp_path):
    markers = bc.read_genotypes((WITH_ALLELES | WITHOUT_ALLELES)[name](tmp_path)).markers

    assert list(zip(markers["chromosome"], markers["position"], strict=True)) == PLACES


@pytest.mark.parametrize(
    "write",
    [WITH_ALLELES["vcf dosages"], formats.pgen, formats.transposed_table, lambda *x: formats.blupf90(*x, dosages=True)],
)
def test_dosages_after_whole_calls(write, tmp_path, monkeypatch):
    monkeypatch.setattr("breedcast.genotypes.calls.CHUNK", 100)
    table = named(np.hstack([random_calls(23, 20, 0.1), random_dosages(23, 21, 0.1).round(2)]))

    np.testing.assert_allclose(copies(bc.read_genotypes(write(tmp_path, table))), table, atol=1 / 240 + 1e-4)


VCF = """##fileformat=VCFv4.2
##FORMAT=<ID=GT,Number=1,Type=String,Description="">
##FORMAT=<ID=DS,Number=1,Type=Float,Description="">
#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT a b c
"""


def read_vcf(write, sites):
    pytest.importorskip("cyvcf2")
    return bc.read_genotypes(write((VCF + sites).replace(" ", "\t"), "sites.vcf"))


def test_vcf_sites_without_names_with_more_alleles_and_haploid(write):
    genotypes = read_vcf(
        write,
        "1 5 . A G . . . GT 0/1 1/1 ./.\n1 5 . A T . . . GT 0/0 0/0 1/0\n"
        "1 6 many A G,T . . . GT 0/2 1/1 0/0\nX 7 . A C . . . GT 1 0 0/1\n",
    )

    assert list(genotypes.markers["marker"]) == ["1:5:A:G", "1:5:A:T", "X:7"]
    np.testing.assert_array_equal(copies(genotypes).T, [[1, 2, np.nan], [0, 0, 1], [2, 0, 1]])
    fit = bc.fit(genotypes, np.array([1.0, 2, 4]), method="snp-blup", **QUICK)
    assert fit.excluded.to_numpy().tolist() == [["marker", "many", "more than two alleles"]]


def test_polyploids(write):
    from_vcf = read_vcf(
        write, "1 5 m A G . . . GT 0/1/1/1 0/0/0/0 0/./1/1\n1 6 n A G . . . GT 1/1/1/1 0/0/0/1 0/0/1/1\n"
    )
    table = write("id,m,n\na,3,4\nb,0,1\nc,NA,2\n")

    for genotypes in (from_vcf, bc.read_genotypes(table, ploidy=4)):
        np.testing.assert_allclose(copies(genotypes), [[3, 4], [0, 1], [np.nan, 2]])
        np.testing.assert_allclose(genotypes.frequencies, [3 / 8, 7 / 12])
    assert copies(bc.read_genotypes(write("id,m\na,5\nb,9\n"), ploidy=6))["m"].fillna(-1).tolist() == [5, -1]
    with pytest.raises(bc.InputError, match=r"line 2: marker 'm' is '3'.*--ploidy"):
        bc.read_genotypes(write("id,m\na,3\nb,0\n"))
    with pytest.raises(bc.InputError, match="Give the same --ploidy"):
        bc.fit(from_vcf, np.array([1.0, 2, 4]), method="snp-blup", **QUICK).predict(write("id,m,n\nd,2,1\n"))


@pytest.mark.parametrize(
    ("sites", "message"),
    [
        ("1 5 m A G . . . DS 0 3 1\n", "site 1:5: the dosage of 'b' is 3"),
        ("1 5 m A G . . . GT 0/0 0/1 1/1\n1 6 n A G . . . GT 0/0 0/1", "truncated or damaged at site 2"),
        ("1 5 m A G . . . GT 0/0 0/2 1/1\n", "site 1:5.*an allele that the site lacks"),
        ("", "holds no genotypes"),
    ],
)
def test_faulty_vcfs(sites, message, write):
    with pytest.raises(bc.InputError, match=message):
        read_vcf(write, sites)


@pytest.mark.parametrize("name", [name for name in WITH_ALLELES | WITHOUT_ALLELES if name != "long report by marker"])
def test_a_truncated_file_is_refused(name, tmp_path):
    path = (WITH_ALLELES | WITHOUT_ALLELES)[name](tmp_path)
    path = path if path.exists() else path.with_suffix(".pgen")
    path.write_bytes(path.read_bytes()[:-30])

    with pytest.raises(bc.InputError, match=path.name):
        bc.read_genotypes(path)


def test_a_bcf_cut_between_two_blocks_is_refused(tmp_path):
    path = formats.bcf(tmp_path)
    path.write_bytes(path.read_bytes()[:-28])

    with pytest.raises(bc.InputError, match="lacks the block that ends"):
        bc.read_genotypes(path)


def test_a_missing_extra_gives_its_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "cyvcf2", None)

    with pytest.raises(bc.InputError, match=r'pip install "breedcast\[vcf\]"'):
        bc.read_genotypes(formats.vcf(tmp_path))


def test_a_third_allele_drops_its_marker_and_a_strange_call_is_named(write):
    write("1 m 0 1\n1 n 0 2\n", "x.map")
    genotypes = bc.read_genotypes(write("f a 0 0 0 0 A G ATT A\nf b 0 0 0 0 T T A 0\n", "x.ped"))

    assert list(genotypes.excluded["name"]) == ["m"]
    np.testing.assert_array_equal(copies(genotypes)["n"], [1, np.nan])
    with pytest.raises(bc.InputError, match="line 4: the call of 'b' is 'A7'"):
        bc.read_genotypes(write("[Header]\n[Data]\n\ta\tb\nm\tAA\tA7\n"))


def test_a_hapmaps_wrong_list_of_alleles_changes_no_score(model, tmp_path):
    path = formats.hapmap(tmp_path, TABLE[:1])
    path.write_text(path.read_text().replace("\tA/G\t", "\tC/G\t"))

    assert model.predict(path)["gebv"][0] == pytest.approx(by_id(model.breeding_values)["gebv"]["a0"], abs=1e-12)


def test_a_long_report_prefers_ab_and_refuses_two_calls(write):
    head = "[Header]\n[Data]\nSNP Name,Sample ID,Allele1 - Top,Allele2 - Top,Allele1 - AB,Allele2 - AB,Chr,Position\n"
    lines = [f"m,{name},G,G,{one},{other},3,70\n" for name, (one, other) in zip("abc", ["AA", "AB", "BB"], strict=True)]

    fit = bc.fit(write(head + "".join(lines)), np.array([1.0, 2, 4]), method="snp-blup", **QUICK)

    assert fit.summary["settings"]["illumina_alleles"] == "AB"
    assert fit.marker_effects.iloc[0, :5].tolist() == ["m", "3", 70, "B", "A"]
    with pytest.raises(bc.InputError, match="'a' has two different calls at 'm'"):
        bc.read_genotypes(write(head + lines[0] + lines[1].replace(",b,", ",a,")))


def test_a_map_names_blupf90s_markers_and_places_a_tables(tmp_path, write):
    path = write("SNP_ID CHR POS\n" + "".join(f"m{j} {c} {p}\n" for j, (c, p) in enumerate(PLACES)), "map.txt")
    shuffled = pd.read_csv(path, sep=" ")[::-1]

    by_order, by_name = bc.read_genotypes(formats.blupf90(tmp_path), map=path), bc.read_genotypes(TABLE, map=shuffled)

    pd.testing.assert_frame_equal(by_order.markers, by_name.markers)
    assert list(by_name.markers["position"]) == [position for _, position in PLACES]
    with pytest.raises(bc.InputError, match=r"has 40 markers, and .* has 41"):
        bc.read_genotypes(formats.blupf90(tmp_path), map=shuffled[1:])


def test_unnamed_markers_of_another_chip_never_match(tmp_path):
    fit = bc.fit(formats.blupf90(tmp_path), RECORDS, method="snp-blup", **QUICK)

    with pytest.raises(bc.InputError, match="has 0 of the"):
        fit.predict(formats.blupf90(tmp_path, TABLE.iloc[:, 1:]))


def test_records_from_a_workbook_or_by_column_number(model, tmp_path, write):
    table = RECORDS.rename_axis("id").reset_index(name="y")
    table.to_excel(tmp_path / "records.xlsx", index=False, startrow=1, startcol=1)
    bare = write("".join(f"1 {name} {value!r} 3\n" for name, value in RECORDS.items()))

    for records, columns in ((tmp_path / "records.xlsx", {"trait": "y"}), (bare, {"trait": "3", "id": "2"})):
        fit = bc.fit(formats.bed(tmp_path), records, method="snp-blup", **columns, **QUICK)
        np.testing.assert_allclose(fit.breeding_values["gebv"], model.breeding_values["gebv"], atol=1e-9)
