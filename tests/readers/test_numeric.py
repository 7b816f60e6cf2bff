import gzip
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import breedcast as bc
from breedcast.genotypes import calls
from tests.helpers import named, random_calls, unpack

CALLS = [[0, 1, 2], [2, np.nan, 0], [1, 1, np.nan]]

SAVED = {
    "clean": "id,m1,m2,m3\n007,0,1,2\nNA,2,NA,0\nc,1,1,NA\n",
    "blank for missing": "id,m1,m2,m3\n007,0,1,2\nNA,2,,0\nc,1,1,\n",
    "codes for missing": "id,m1,m2,m3\n007,0,1,2\nNA,2,-9,0\nc,1,1,5\n",
    "floats": ",m1,m2,m3\n007,0.0,1.0,2.0\nNA,2.0,nan,0.0\nc,1.0,1.0,9.0\n",
    "-1/0/1": "id,m1,m2,m3\n007,-1,0,1\nNA,1,NA,-1\nc,0,0,NA\n",
    "semicolons": "\ufeffid;m1;m2;m3\r\n007;0,0;1,0;2,0\r\nNA;2;NA;0\r\nc;1;1;NA",
    "aligned": "id    m1  m2  m3\n  007  0   1   2 \n   NA  2  NA   0\n    c  1   1  NA\n",
    "tabs": "id\tm1\tm2\tm3\n007 \t0\t1\t2\nNA\t2\t.\t0\nc\t1\t1\t\n",
    "title and empty rows": "Genotypes,,,,\n,,,,\nid,m1,m2,m3,\n007,0,1,2,\n\nNA,2,NA,0,\nc,1,1,NA,\n,,,,\n",
    "R's row names": '"m1" "m2" "m3"\n"007" 0 1 2\n"NA" 2 NA 0\n"c" 1 1 NA\n',
    "R's row numbers": "taxa\tm1\tm2\tm3\n1\t007\t0\t1\t2\n2\tNA\t2\tNA\t0\n3\tc\t1\t1\tNA\n",
    "IDs last": "m1,m2,m3,ID\n0,1,2,007\n2,NA,0,NA\n1,1,NA,c\n",
    "other columns": "family,id,sex,m1,m2,m3,note\n1,007,1,0,1,2,\n1,NA,2,2,NA,0,sold\n2,c,1,1,1,NA,\n",
    "units and totals": "id,m1,m2,m3\n,-,-,-\n007,0,1,2\nNA,2,NA,0\nc,1,1,NA\n\nMean,1,1,1\nTotal,3,2,2\n",
    "PLINK's .traw": "CHR SNP (C)M POS 007 NA c\n1 m1 0 5 0 2 1\n1 m2 0 6 1 NA 1\n1 m3 0 7 2 0 NA\n",
    "write.csv": '"","id","m1","m2","m3"\n"1","007",0,1,2\n"2","NA",2,NA,0\n"5","c",1,1,NA\n',
}


@pytest.mark.parametrize("form", SAVED)
def test_tables_as_people_save_them(write, form):
    genotypes = bc.read_genotypes(write(SAVED[form]))

    np.testing.assert_array_equal(unpack(genotypes.calls), CALLS)
    assert list(genotypes.ids) == ["007", "NA", "c"]
    assert list(genotypes.markers["marker"]) == ["m1", "m2", "m3"]
    assert genotypes.ploidy == 2


def test_columns_without_calls_are_listed_and_a_table_of_letters_is_refused(write, caplog):
    assert list(bc.read_genotypes(write(SAVED["other columns"])).excluded["name"]) == ["family", "sex", "note"]
    assert "left out the columns 'family', 'sex', 'note'" in caplog.text
    assert bc.read_genotypes(write("id,a,b,c\nx,N,1,2\ny,N,0,1\n"), missing_calls="N").shape == (2, 3)
    assert list(bc.read_genotypes(write("SNP,Pat,Mat\nx,0,2\ny,1,1\n")).ids) == ["Pat", "Mat"]
    with pytest.raises(bc.InputError, match="line 2: marker 'a' is 'AA'"):
        bc.read_genotypes(write("id,a,b,c\nx,AA,AB,1\ny,BB,AB,2\n"))


def test_dosages_with_all_their_digits(write):
    table = named(np.random.default_rng(0).uniform(0, 2, (100, 50))).mask(np.eye(100, 50, dtype=bool))

    np.testing.assert_allclose(unpack(bc.read_genotypes(write(table.to_csv())).calls), table, atol=1 / 240)
    with pytest.raises(bc.InputError, match=r"line 101: marker 'm49' is '7'"):
        bc.read_genotypes(write(table.to_csv().rpartition(",")[0] + ",7"))


def test_numeric_row_names_are_ids(write):
    genotypes = bc.read_genotypes(write("m1 m2\n1 0 2\n2 1 0\n3 2 0\n"))

    assert (list(genotypes.ids), genotypes.shape) == (["1", "2", "3"], (3, 2))


def test_gzip_whole_and_truncated(tmp_path):
    path, table = tmp_path / "g.csv.gz", named(random_calls(200, 50))
    table.to_csv(path)
    np.testing.assert_array_equal(unpack(bc.read_genotypes(path).calls), table)

    path.write_bytes(gzip.compress(table.to_csv().encode())[:-100])
    with pytest.raises(bc.InputError, match="truncated"):
        bc.read_genotypes(path)


def test_no_dense_copy_is_made(tmp_path, monkeypatch):
    monkeypatch.setattr(calls, "CHUNK", 50_000)
    dense = np.random.default_rng(0).integers(3, size=(8000, 3000), dtype=np.uint8)
    with (tmp_path / "g.txt").open("wb") as file:
        file.write(" ".join(["id", *(f"m{j}" for j in range(3000))]).encode())
        for number, row in enumerate(dense):
            file.write(f"\na{number}".encode() + np.column_stack([0 * row + ord(" "), row + ord("0")]).tobytes())

    tracemalloc.start()
    genotypes = bc.read_genotypes(tmp_path / "g.txt")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert peak < dense.size
    np.testing.assert_array_equal(genotypes.calls.counts.copies, dense.sum(axis=0))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,a,b\nx,0,2\ny,1,7\n", r"table.csv, line 3: marker 'b' is '7', which is not one of 0/1/2.*--missing-call"),
        ("id,a,b\nx,0,2\ny,3,1\n", r"line 3: marker 'a' is '3'"),
        ("id,a,b\nx,0,2\ny,AB,1\n", r"line 3: marker 'a' is 'AB'"),
        ("id,a,b\nx,0,1.5\ny,-0.37,1\n", r"is '-0.37', but the table has both -0.37 and 1.5"),
        ("id,a,b\nx,0,2\ny,-1,1\n", r"line 3: marker 'a' is '-1', but the table has both -1 and 2"),
        ("id,a,b\nx,0,2\ny,1,1\nz,1\n", r"line 4: the row of 'z' has 2 cells, where 3 are called for"),
        ("id,a,b\nx,0,2\ny,1,1,1\nz,1,1\n", r"line 3: the row of 'y' has 4 cells"),
        ("id,a,b\nx,0,2\nx,1,1\n", r"line 3: the ID 'x' already stands at .*line 2"),
        ("id,a,a\nx,0,2\ny,1,1\n", r"marker name 'a' already stands"),
        ("id,a,b\nx,0,2\n,1,1\n", r"line 3: the ID is empty"),
        ("x,0,2\ny,1,1\nz,1,0\n", r"line 1.*no header"),
        ("id,a,b\n", "holds no genotypes"),
        ("", "holds no genotypes"),
    ],
)
def test_faults_are_placed(write, text, message):
    with pytest.raises(bc.InputError, match=message):
        bc.read_genotypes(write(text))


def test_a_declared_missing_call(write):
    genotypes = bc.read_genotypes(write("id,a,b\nx,0,2\ny,-1,?\n"), missing_calls=[-1, "?"])

    np.testing.assert_array_equal(unpack(genotypes.calls), [[0, 2], [np.nan, np.nan]])
    with pytest.raises(bc.InputError, match="is 'AB'"):
        bc.read_genotypes(write("id,a,b\nx,0,2\ny,AB,?\n"), missing_calls="?")


def test_inbred_lines_with_minus_one_for_missing_must_be_declared():
    lines = np.nan_to_num(random_calls(100, 60, missing=0.05) // 2, nan=-1)

    with pytest.raises(bc.InputError, match=r"--missing-call=-1.*--coding 101"):
        bc.read_genotypes(lines)
    assert bc.read_genotypes(lines, missing_calls=-1).ploidy == 1
    np.testing.assert_array_equal(unpack(bc.read_genotypes(lines, coding="101").calls), lines + 1)


def test_only_0_and_1_are_inbred_lines_unless_declared():
    table = np.array([[0, 1], [1, 1]])

    np.testing.assert_array_equal(bc.read_genotypes(table).frequencies, [0.5, 1])
    np.testing.assert_array_equal(bc.read_genotypes(table, coding="012").frequencies, [0.25, 0.5])
    np.testing.assert_array_equal(bc.read_genotypes(table, coding="101").frequencies, [0.75, 1])


@pytest.mark.parametrize(
    "reshape",
    [
        lambda table: table,
        lambda table: table.astype("Int8"),
        lambda table: table.reset_index(),
        lambda table: table.rename_axis("animal").reset_index().iloc[::-1].iloc[::-1],
    ],
)
def test_data_frames(reshape, monkeypatch):
    monkeypatch.setattr(calls, "CHUNK", 100)
    table = named(random_calls(30, 9, missing=0.1)).set_axis(pd.Index(range(100, 130)))

    genotypes = bc.read_genotypes(reshape(table))

    np.testing.assert_array_equal(unpack(genotypes.calls), table)
    assert list(genotypes.ids) == [str(number) for number in range(100, 130)]


def test_a_fault_in_an_array_is_placed():
    dense = random_calls(30, 9)
    dense[17, 4] = 7

    with pytest.raises(bc.InputError, match=r"individual '17': marker '4' is '7.0'"):
        bc.read_genotypes(dense)


def test_public_tables(public_data):
    maize = bc.read_genotypes(public_data / "formats/hapmap/mdp_numeric.txt")
    pine = bc.read_genotypes(public_data / "pine/genotypes.csv.gz")

    assert (maize.shape, maize.ids[0]) == ((281, 3093), "33-16")
    expected = pd.read_csv(public_data / "pine/genotypes.csv.gz", index_col=0, na_values=[-9])
    np.testing.assert_array_equal(unpack(pine.calls), expected)


@pytest.mark.parametrize(("scale", "shift", "ploidy"), [(1, 0, 2), (1, -1, 2), (0.5, 0, 1)])
@pytest.mark.parametrize("as_file", [False, True])
def test_dosages_after_whole_calls_are_kept_to_half_a_step(scale, shift, ploidy, as_file, write, monkeypatch):
    monkeypatch.setattr("breedcast.genotypes.calls.CHUNK", 50)
    dense = random_calls(40, 9, missing=0.1) * scale
    dense = np.vstack([dense.round(), dense * np.random.default_rng(0).uniform(0.8, 1, dense.shape)])
    table = named(dense + shift)

    genotypes = bc.read_genotypes(write(table.to_csv()) if as_file else table)

    assert genotypes.ploidy == ploidy
    np.testing.assert_allclose(unpack(genotypes.calls), dense, atol=1 / 240)
