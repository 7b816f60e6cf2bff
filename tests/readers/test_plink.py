import numpy as np
import pytest

import breedcast as bc
from breedcast.genotypes import calls
from tests.helpers import named, random_calls, unpack, write_bed


@pytest.fixture
def bed(tmp_path):
    return write_bed(tmp_path / "herd.v2.bed", named(random_calls(7, 10)))


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


def test_bytes_mean_what_the_format_says(tmp_path):
    # From the lowest bits up: 00 two copies of allele 1, 01 missing, 10 one copy, 11 none.
    (tmp_path / "x.bed").write_bytes(bytes([0x6C, 0x1B, 0x01, 0b11_10_01_00, 0b10]))
    (tmp_path / "x.bim").write_text("NC_037328.1 . 0 12 0 T\n")
    (tmp_path / "x.fam").write_text(
        "".join(f"F {name} 0 0 0 -9\r\n" for name in ["007", "NA", "1E5", "7", "é"]), "utf-8"
    )

    genotypes = bc.read_genotypes(tmp_path / "x")

    np.testing.assert_array_equal(unpack(genotypes.calls).ravel(), [2, np.nan, 1, 0, 1])
    assert list(genotypes.ids) == ["007", "NA", "1E5", "7", "é"]
    assert genotypes.markers.iloc[0].tolist() == ["NC_037328.1:12", "NC_037328.1", 12, "", "T"]


def test_many_chunks(tmp_path, monkeypatch):
    monkeypatch.setattr(calls, "CHUNK", 500)
    dense = random_calls(71, 103, missing=0.1)

    np.testing.assert_array_equal(unpack(bc.read_genotypes(write_bed(tmp_path / "x.bed", named(dense))).calls), dense)


@pytest.mark.parametrize("name", ["herd.v2", "herd.v2.bed", "herd.v2.fam"])
def test_prefix_or_any_of_the_files(bed, name):
    assert bc.read_genotypes(bed.with_name(name)).shape == (7, 10)


def test_truncated_bed_gives_both_sizes(bed):
    bed.write_bytes(bed.read_bytes()[:-3])

    with pytest.raises(bc.InputError, match=r"has 20 bytes, but 7 individuals and 10 markers need 23.*truncated"):
        bc.read_genotypes(bed)


@pytest.mark.parametrize("start", [b"", b"\x6c\x1b\x00", b"chr1"])
def test_other_files_named_bed(bed, start):
    bed.write_bytes(start)

    with pytest.raises(bc.InputError, match="where a current PLINK"):
        bc.read_genotypes(bed)


def test_absent_companion(bed):
    bed.with_suffix(".bim").unlink()

    with pytest.raises(bc.InputError, match=r"herd.v2.bim does not exist"):
        bc.read_genotypes(bed)


@pytest.mark.parametrize(
    ("suffix", "old", "new", "message"),
    [
        (".fam", "a3", "a1", r"fam, line 4: the individual ID 'a1' already stands at .*line 2.*between families"),
        (".fam", "a3", "a 3", r"fam, line 4: .* has 7 cells, where 6"),
        (".bim", "m4", "m2", r"bim, line 5: the marker name 'm2' already stands"),
        (".bim", "0\tA", "far\tA", r"bim, line 1: the position is 'far'"),
    ],
)
def test_faults_are_placed(bed, suffix, old, new, message):
    edit(bed.with_suffix(suffix), old, new)

    with pytest.raises(bc.InputError, match=message):
        bc.read_genotypes(bed)


def test_table_options_are_not_ignored(bed):
    with pytest.raises(bc.InputError, match="--coding"):
        bc.read_genotypes(bed, coding="012")


def test_public_bed_agrees_with_plinks_own_export(public_data):
    genotypes = bc.read_genotypes(public_data / "formats/plink/chr1.bed")
    header, *rows = map(str.split, (public_data / "formats/plink/chr1.raw").read_text().splitlines())

    assert header[6:] == list(genotypes.markers["marker"] + "_" + genotypes.markers["effect_allele"])
    exported = [[np.nan if cell == "NA" else int(cell) for cell in row[6:]] for row in rows]
    np.testing.assert_array_equal(unpack(genotypes.calls), exported)
