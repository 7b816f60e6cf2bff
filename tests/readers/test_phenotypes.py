import numpy as np
import pandas as pd
import pytest

import breedcast as bc
from breedcast.readers.phenotypes import read_phenotypes


def read(source, trait="milk", **options):
    options = {"id_column": None, "weights_column": None, "missing": [], "genotyped": pd.Index(["x", "y"])} | options
    (records,) = read_phenotypes(source, traits=[trait] if trait else [], **options).records
    return records.rows


SAVED = {
    "clean": "id,milk\n007,1.5\nNA,0\nSøren,NA\n1E5,-2\n",
    "windows": "\ufeffid,milk\r\n007,1.5\r\nNA,0\r\nSøren,\r\n1E5,-2",
    "decimal commas": "id;milk\n007;1,5\nNA;0\nSøren;\n1E5;-2,0\n",
    "quoted decimal commas": 'id,milk\n007,"1,5"\nNA,0\nSøren,N/A\n1E5,\N{MINUS SIGN}2\n',
    "aligned": "id      milk\n007      1.5\nNA       0\nSøren    .\n1E5     -2\n",
    "padded": " id , milk \n007 , 1.5\nNA,0 \n Søren,NaN\n1E5,-2\n",
    "title": "Records of milk, 2026\n\nid,milk,note\n007,1.5,a\nNA,0\n,,\nSøren,,b\n1E5,-2,\n",
    "title between spaces": "Herd milk records of last year\nid milk\n007 1.5\nNA 0\nSøren NA\n1E5 -2\n",
    "notes over several lines": 'id,note,milk\n007,"lame,\nsold",1.5\nNA,,0\nSøren,,\n1E5,,-2\n',
    "units and totals": "id,milk\n,(kg)\n007,1.5\nNA,0\nSøren,NA\n1E5,-2\nTotal,-0.5\n",
    "IDs last": "milk,ID\n\uff11\uff0e5,007\n0,NA\nNA,Søren\n-2,1E5\n",
    "capitals": "ID,MILK\n007,1.5\nNA,0\nSøren,NA\n1E5,-2\n",
    "plink": "FID IID milk\nf 007 1.5\nf NA 0\nf Søren NA\nf 1E5 -2\n",
    "R's row names": '"milk"\t"age"\n"007"\t1.5\t3\n"NA"\t0\t3\n"Søren"\tNA\t3\n"1E5"\t-2\t3\n',
    "R's row numbers": '"","cow","milk"\n"1","007",1.5\n"2","NA",0\n"3","Søren",NA\n"4","1E5",-2\n',
}


@pytest.mark.parametrize("form", SAVED)
def test_tables_as_people_save_them(write, form):
    rows = read(write(SAVED[form]))

    assert list(rows["id"]) == ["007", "NA", "Søren", "1E5"]
    np.testing.assert_array_equal(rows["value"], [1.5, 0, np.nan, -2])


@pytest.mark.parametrize(
    "text",
    [
        'id,milk\na,"1,083.5"\nb,"2,000"\n',
        "id;milk\na;1.083,5\nb;2.000\n",
        "id;milk\na;1\N{NO-BREAK SPACE}083,5\nb;2 000\n",
        "id;milk\na;1083.5\nb;2000.000\n",
    ],
)
def test_thousands_marks_where_the_column_shows_what_they_are(write, text):
    assert list(read(write(text))["value"]) == [1083.5, 2000]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_encodings_that_excel_saves(write, encoding):
    assert read(write(SAVED["clean"], encoding=encoding))["id"][4] == "Søren"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,Mlk\na,1\n", r"has no column 'milk'. Did you mean 'Mlk'\? Its columns are 'id', 'Mlk'"),
        ("id,milk,milk\na,1,2\n", "2 columns named 'milk'"),
        ("id,milk\na,1\n\nb,dry\n", r"table.csv, line 4: milk is 'dry', which is not a number.*--missing"),
        ("id,milk\na,1\nb,inf\n", r"line 3: milk is 'inf'"),
        ('id,milk\na,950\nb,"1,234"\n', r"line 3: milk is '1,234', where the mark could be"),
        ("id;milk\na;950\nb;1.234\n", r"line 3: milk is '1.234', where the mark could be"),
        ("id;milk\na;9,5\nb;1.25\n", r"line 3: milk is '1.25', which is not a number written like the others"),
        ("id,milk\na,1\nb\0,2\n" + "c,3\n" * 99, "line 3 holds a NUL byte"),
        ("id,milk\na,1\nb,2,5\nc,3\n", r"line 3: 'b,2,5' has 3 cells, where the header has 2"),
        ("id,milk\na,1,5\nb,2,5\nc,3,5\n", r"line 2: 'a,1,5' has 3 cells"),
        ("id age milk\na 3 1\nb 2\nc 3 4\n", r"line 3: 'b 2' has 2 cells"),
        ('id,milk\na,1\n"b,2\nc,3\nd,4\n', r"line 3: .*Check the quotes"),
        ('id,milk,note\na,1,"big\nb,2,\n', r"line 2: .*Check the quotes"),
        (",herd,milk\n1,h,1\n2,h,2\n", "could hold IDs or row numbers"),
        ("milk,cow\n1,a\n", "both the trait and the ID"),
        ("id,milk\n", "no rows under a header"),
        ("", "no rows under a header"),
    ],
)
def test_faults_are_placed(write, text, message):
    with pytest.raises(bc.InputError, match=message):
        read(write(text))


def test_absent_and_binary_files(tmp_path):
    with pytest.raises(bc.InputError, match=r"Cannot read .*nowhere.csv: No such file"):
        read(tmp_path / "nowhere.csv")
    for name, message in {"book.xlsx": "as a workbook", "book.zip": "Save it as CSV"}.items():
        (tmp_path / name).write_bytes(b"PK\x03\x04" + bytes(range(256)))
        with pytest.raises(bc.InputError, match=message):
            read(tmp_path / name)


@pytest.mark.parametrize("code", [-9, -99, -999])
def test_a_plain_code_must_be_declared(code):
    table = pd.DataFrame({"id": list("abcd"), "milk": [30, code, 0, 25]})

    with pytest.raises(bc.InputError, match=rf"row 2: milk is {code}.*--missing={code}"):
        read(table)
    np.testing.assert_array_equal(read(table, missing=[f"{code}.0"])["value"], [30, np.nan, 0, 25])
    np.testing.assert_array_equal(read(table, missing=["NA"])["value"], table["milk"])


def test_minus_nine_among_its_like_is_a_record():
    values = [-12, -9, -3, 0, 4, 11]

    assert list(read(pd.DataFrame({"id": list("abcdef"), "milk": values}))["value"]) == values


@pytest.mark.parametrize(
    "source",
    [
        pd.DataFrame({"cow": ["x", "y"], "milk": [0.1 + 0.2, None]}, index=[4, 9]),
        pd.DataFrame({"milk": [0.1 + 0.2, None]}, index=["x", "y"]),
        pd.Series({"x": 0.1 + 0.2, "y": np.nan}),
        np.array([0.1 + 0.2, np.nan]),
    ],
)
def test_python_objects_keep_every_digit(source):
    rows = read(source)

    assert list(rows["id"]) == ["x", "y"]
    np.testing.assert_array_equal(rows["value"], [0.1 + 0.2, np.nan])


def test_ids_that_pandas_made_floats():
    assert list(read(pd.DataFrame({"id": [7.0, None], "milk": [1, 2]}))["id"]) == ["7", ""]


def test_an_array_of_the_wrong_length():
    with pytest.raises(bc.InputError, match=r"shape \(3,\), but 2 individuals"):
        read(np.zeros(3), trait=None)


def test_negative_weight(write):
    with pytest.raises(bc.InputError, match="line 3: the weight w is -1"):
        read(write("id,milk,w\na,1,2\nb,2,-1\n"), weights_column="w")


def test_a_later_column_headed_id_serves_where_the_first_cannot(write):
    calls = pd.DataFrame({"m": [0, 1, 2]}, ["1", "2", "3"])

    assert bc.check(calls, write("herd,id,y\nx,1,4\nx,2,5\nz,3,7\n"), trait="y").summary["records"] == {"y": 3}
    with pytest.raises(bc.InputError, match="both 'herd' and 'id' hold genotyped IDs"):
        bc.check(calls, write("herd,id,y\n1,1,4\n1,2,5\n2,3,7\n"), trait="y")


def test_a_sheet_of_notes_is_passed_over_and_further_tables_are_named(tmp_path, caplog):
    table = pd.DataFrame({"id": ["a"], "sire": "b", "dam": "c"})
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        for name, sheet in {"notes": table[["dam"]], "2026": table, "2025": table.assign(id="d")}.items():
            sheet.to_excel(book, sheet_name=name, index=False)

    assert list(bc.read_pedigree(tmp_path / "book.xlsx").ids) == ["b", "c", "a"]
    assert "read only the sheet '2026', and not '2025'" in caplog.text
