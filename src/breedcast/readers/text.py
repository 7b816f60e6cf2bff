"""Text files as rows of cells, however they were saved."""

import csv
import gzip
import itertools
import math
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import chardet
import numpy as np
import pandas as pd
import python_calamine
from clevercsv import Detector

from breedcast.errors import InputError
from breedcast.output import FORMULA

MISSING_WORDS = frozenset({"", ".", "na", "n/a", "#n/a", "nan", "null", "none", "<na>"})
"""Cells that mean 'no value' in any numeric column, in lower case."""

WORKBOOKS = ".xlsx", ".xlsm", ".xls", ".ods"

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")
_ENCODING_SAMPLE = 2**22
_DIALECT_LINES, _DIALECT_COLUMNS = 50, 500

_GROUPED = {
    decimal: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?P<separator>[{other}\s'])\d{{3}}(?:\1\d{{3}})*(?:[{decimal}]\d*)?")
    for decimal, other in (".,", ",.")
}
# What float() must not accept becomes a letter.
_TO_DECIMAL_POINT = {".": str.maketrans("_", "x"), ",": str.maketrans(",._", ".xx")}


class Row(NamedTuple):
    line: int
    cells: list[str]


def read_lines(path: Path) -> Iterator[str]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rb") as file:
            encoding = chardet.detect(
                file.read(_ENCODING_SAMPLE),
                max_bytes=_ENCODING_SAMPLE,
                include_encodings=_ENCODINGS,
                no_match_encoding="utf-8",
            )["encoding"]
        if encoding is None:
            raise InputError(f"{path} is not a text file. Save it as CSV or as tab-separated text.")
        with opener(path, "rt", encoding=encoding) as file:
            for number, line in enumerate(file, start=1):
                if "\0" in line:
                    raise InputError(
                        f"{path}, line {number} holds a NUL byte, so the file is damaged. Export it again."
                    )
                yield line
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path} is truncated or damaged ({error}). Copy or compress it again.") from error
    except UnicodeError as error:
        raise InputError(f"{path} is not in one known encoding ({error}). Save it as UTF-8.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def read_rows(path: Path) -> tuple[str, Iterator[Row]]:
    """The delimiter, and the rows that hold anything."""
    if path.suffix.lower() in WORKBOOKS:
        return ",", _sheet_rows(path)
    lines = read_lines(path)
    head = list(itertools.islice(lines, _DIALECT_LINES))
    sample = "\n".join(re.sub(" +", " ", line[:_DIALECT_COLUMNS].strip(" \n")) for line in head if line.strip())
    dialect = Detector().detect(sample, delimiters=list(",;\t| ")) if sample else None
    delimiter = (dialect and dialect.delimiter) or ","
    return delimiter, _split(path, itertools.chain(head, lines), delimiter)


def _sheet_rows(path: Path) -> Iterator[Row]:
    """Of the first visible sheet that holds anything."""
    try:
        with python_calamine.load_workbook(path) as book:
            shown = python_calamine.SheetVisibleEnum.Visible
            names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == shown]
            sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
            above, values = next(((sheet.start[0], sheet.to_python()) for sheet in sheets if sheet.start), (0, []))
    except (python_calamine.CalamineError, OSError) as error:
        raise InputError(f"Cannot read {path} as a workbook ({error}). Check the path, or save it again.") from error
    rows = (Row(line, [cell_text(value) for value in row]) for line, row in enumerate(values, start=above + 1))
    return (row for row in rows if any(map(str.strip, row.cells)))


def _split(path: Path, lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    line, width = 1, 2
    try:
        for cells in reader:
            # A cell may run over several lines, but one that holds a whole row comes from a stray quote.
            if reader.line_num > line and any("\n" in cell and cell.count(delimiter) >= width - 1 for cell in cells):
                raise csv.Error("a quoted cell takes in the rows after it")
            if any(map(str.strip, cells)):
                yield Row(line, cells)
                width = max(width, len(cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}. Check the quotes on that line.") from error


def fit_to_width(path: Path, row: Row, width: int) -> list[str]:
    """A row of genotypes, which may have nothing but empty cells beyond its calls."""
    if len(row.cells) < width or any(map(str.strip, row.cells[width:])):
        raise InputError(
            f"{path}, line {row.line}: the row of {row.cells[0][:40]!r} has {len(row.cells):,} cells, where "
            f"{width:,} are called for. Give every call or NA, and check that the file is not truncated."
        )
    return row.cells[:width]


def read_words(path: Path) -> Iterator[Row]:
    """For formats whose cells stand between any white space."""
    return (Row(line, cells) for line, cells in enumerate(map(str.split, read_lines(path)), start=1) if cells)


def first_line(faults: "pd.Series[bool]") -> int | None:
    """Of a series that is indexed by line."""
    return int(faults.index[faults][0]) if faults.any() else None


def clean_name(cell: str) -> str:
    """An ID or a name without the spaces around it, or the ' that kept a spreadsheet from evaluating it."""
    name = cell.strip()
    return name[1:] if name.startswith("'") and FORMULA.match(name) else name


def parse_number(cell: str, decimal_mark: str = ".") -> float:
    """A finite number, perhaps with its thousands set apart; otherwise NaN."""
    cell = cell.replace("\N{MINUS SIGN}", "-")
    if grouped := _GROUPED[decimal_mark].fullmatch(cell):
        cell = cell.replace(grouped["separator"], "")
    try:
        number = float(cell.translate(_TO_DECIMAL_POINT[decimal_mark]))
    except ValueError:
        return math.nan
    return number if math.isfinite(number) else math.nan


def cell_text(value: object) -> str:
    """A value of a data frame as it would stand in a file."""
    return str(int(value)) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else str(value)


def as_words(values: str | float | Sequence[str | float]) -> list[str]:
    """An option that takes one value or several."""
    return [cell_text(value).strip() for value in np.ravel(np.array(values, dtype=object))]
