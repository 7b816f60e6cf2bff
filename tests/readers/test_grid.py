import csv
import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import breedcast as bc
from breedcast.readers import files
from breedcast.readers.grid import Grid
from tests.helpers import named, random_calls
from tests.readers import formats

CELLS = st.text('01 ,;"é\N{COW}', max_size=12).map(str.strip)
ROWS = st.lists(st.tuples(CELLS.map("a{}".format), CELLS, CELLS, CELLS), min_size=1, max_size=30)


@given(rows=ROWS, delimiter=st.sampled_from(",;\t"), quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
def test_cells_come_back_as_they_were_written(rows, delimiter, quoting, tmp_path_factory):
    path = tmp_path_factory.mktemp("grid") / "cells.csv"
    with path.open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file, delimiter=delimiter, quoting=quoting).writerows([["title"], [], *rows])
    grid = Grid(path, 4, [0, 2], start=2, delimiter=delimiter)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("breedcast.genotypes.calls.CHUNK", 60)
        calls = [[block.words[word].strip() for word in row] for block in grid.blocks() for row in block.cells]

    assert calls == [[row[1], row[3]] for row in rows]
    assert grid.labels.map(str.strip).to_numpy().tolist() == [[row[0], row[2]] for row in rows]
    assert list(grid.labels.index) == list(range(3, 3 + len(rows)))


def test_long_cells_that_end_alike_stay_apart(write):
    words = [f"{k}.00000000001" for k in range(5000)]

    [block] = Grid(write(" ".join(words * 2)), 10_000, []).blocks()

    assert block.words == words
    np.testing.assert_array_equal(block.cells[0], np.arange(10_000) % 5000)


@pytest.mark.parametrize(
    "name", ["ped", "raw", "vcf", "hapmap", "long report", "matrix report", "transposed", "blupf90"]
)
def test_memory_is_estimated_before_the_end_of_a_file_is_reached(name, tmp_path, monkeypatch):
    path = (formats.WITH_ALLELES | formats.WITHOUT_ALLELES)[name](tmp_path, named(random_calls(300, 41)))
    with (gzip.open if path.suffix == ".gz" else open)(path, "at") as file:
        file.write("a damaged last line\n")
    monkeypatch.setattr("breedcast.genotypes.calls.CHUNK", 1000)
    monkeypatch.setattr("breedcast.genotypes.limits._SMALL", 2000)
    monkeypatch.setattr("breedcast.readers.plink_text.BYTES_PER_CELL", 0)
    monkeypatch.setattr("psutil.virtual_memory", lambda: type("Memory", (), {"available": 10}))

    with pytest.raises(bc.InputError, match=f"{path.name}: .* would take"):
        bc.read_genotypes(path)


@pytest.mark.parametrize("name", ["rows.txt", "rows.txt.gz"])
def test_the_estimate_of_lines_is_low_but_near(name, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_SAMPLE", 2**21)
    text = np.random.default_rng(0).integers(ord("0"), ord("9"), (100_000, 100), np.uint8)
    text[:, -1] = ord("\n")
    (tmp_path / name).write_bytes(gzip.compress(text, 1) if name.endswith(".gz") else text)

    assert 70_000 < files.fewest_lines(tmp_path / name, 50) <= 100_000


@pytest.mark.parametrize(
    ("limit", "message"),
    [
        ("genotypes.limits.MOST_INDIVIDUALS", "individuals or more, where the limit is 20"),
        ("genotypes.limits.MOST_MARKERS", "41 markers or more, where the limit is 20"),
        ("readers.files.LONGEST_LINE", "a line of over 20 characters"),
    ],
)
def test_limits(limit, message, write, monkeypatch):
    monkeypatch.setattr("breedcast.genotypes.calls.CHUNK", 50)
    monkeypatch.setattr(f"breedcast.{limit}", 20)

    with pytest.raises(bc.InputError, match=message):
        bc.read_genotypes(write(formats.TABLE.to_csv()))


def test_a_table_with_too_many_rows(write, monkeypatch):
    monkeypatch.setattr("breedcast.readers.table.MOST_ROWS", 15_000)

    with pytest.raises(bc.InputError, match="rows or more, where the limit is 15,000"):
        bc.read_pedigree(write("id,sire,dam\n" + "".join(f"a{k},0,0\n" for k in range(20_000))))
