"""Genotypes as a table of numbers, in either orientation: a text file, a data frame or an array."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from breedcast.errors import InputError
from breedcast.genotypes.building import transposed
from breedcast.genotypes.calls import Store, chunk_ranges, chunk_size
from breedcast.genotypes.store import Genotypes
from breedcast.readers.coding import Decoder, could_be_call
from breedcast.readers.maps import HEADINGS, described_markers, describes_markers
from breedcast.readers.names import unique_names
from breedcast.readers.table import Table
from breedcast.readers.text import Row, cell_text, clean_name, fit_to_width, read_rows

_HEAD_ROWS = 30
_ID_NAMES = {"id", "iid"}


class _Axis(NamedTuple):
    unit: str
    name: str
    remedy: str


_IDS = _Axis("individual", "ID", "Give each individual once, with an ID of its own.")
_MARKERS = _Axis("marker", "marker name", "Give each marker a name of its own.")


def read_numeric_file(path: Path, decoder: Decoder, *, markers_in_rows: bool) -> Genotypes:
    _, rows = read_rows(path)
    head = list(itertools.islice(rows, _HEAD_ROWS))
    header, body = _split_header(path, head)
    id_column = 1 if _starts_with_row_numbers(header, body) else 0
    markers_in_rows |= bool(HEADINGS["marker"].fullmatch(clean_name(header.cells[id_column])))
    described = list(itertools.takewhile(describes_markers, header.cells[id_column + 1 :])) if markers_in_rows else []
    across, down = (_IDS, _MARKERS) if markers_in_rows else (_MARKERS, _IDS)
    first = id_column + 1 + len(described)
    names = [clean_name(cell) for cell in header.cells[first:]]
    columns = unique_names(
        names, across.name, lambda k: f"{path}, line {header.line}, {across.unit} {k + 1}", across.remedy
    )
    calls, leading = decode_rows(path, header, itertools.chain(body, rows), first, decoder, across.unit)
    lines, labels = leading.index, leading[id_column].map(clean_name).tolist()
    index = unique_names(labels, down.name, lambda k: f"{path}, line {lines[k]}", down.remedy)
    if not markers_in_rows:
        return replace(decoder.finish(calls, index, names, str(path)), files=(path,))
    genotypes = decoder.finish(transposed(calls, decoder.ploidy), columns, labels, str(path))
    table = Table(leading.iloc[:, id_column:].set_axis(["marker", *described], axis=1), str(path), "line")
    return replace(genotypes, markers=described_markers(table), files=(path,))


def decode_rows(
    path: Path, header: Row, rows: Iterable[Row], first: int, decoder: Decoder, across: str = "marker"
) -> tuple[Store, pd.DataFrame]:
    """The calls from column `first` on, and by line, the cells before them."""
    names, leading = [clean_name(cell) for cell in header.cells[first:]], {}
    if not names:
        raise InputError(f"{path}, line {header.line} names no {across}s. Export the genotypes again.")

    def decode(row: Row) -> bytes:
        cells = fit_to_width(path, row, len(header.cells))
        leading[row.line] = cells[:first]
        return decoder.decode(cells[first:], lambda k: f"{path}, line {row.line}: {across} {names[k]!r}")

    def chunks(decoded: Iterator[bytes]) -> Iterator[NDArray[np.uint8]]:
        while chunk := b"".join(itertools.islice(decoded, chunk_size(len(names)))):
            yield np.frombuffer(chunk, np.uint8).reshape(-1, len(names))

    calls = decoder.store(chunks(map(decode, rows)), len(names))
    return calls, pd.DataFrame(list(leading.values()), list(leading), range(first), dtype="str")


def _split_header(path: Path, head: list[Row]) -> tuple[Row, list[Row]]:
    """The header, as wide as the rows, and the rows after it. Titles above it are dropped."""
    width = max((len(_trimmed(row.cells)) for row in head[len(head) // 2 :]), default=0)
    start = next((k for k, row in enumerate(head) if 2 * sum(map(bool, row.cells)) >= width), len(head))
    if width < 2 or start + 1 >= len(head):
        raise InputError(
            f"{path} holds no genotypes. A table needs a header of marker names, then an ID and calls a row."
        )
    line, cells = head[start].line, _trimmed(head[start].cells)
    if cells[0].strip() and all(map(could_be_call, cells[1:])):
        raise InputError(f"{path}, line {line} holds calls, so the table has no header. Add a line of marker names.")
    body = head[start + 1 :]
    if width == len(cells) + 1 and all(len(row.cells) >= width for row in body):  # R gives its row names no header.
        cells = ["", *cells]
    return Row(line, cells), body


def _trimmed(cells: list[str]) -> list[str]:
    """Without the empty cells that spreadsheets leave at the end."""
    end = len(cells)
    while not cells[end - 1].strip():
        end -= 1
    return cells[:end]


def _starts_with_row_numbers(header: Row, body: list[Row]) -> bool:
    """Whether the first column has no name and holds whole numbers, and the second holds IDs rather than calls."""
    if header.cells[0].strip() or not all(row.cells[0].strip().isdecimal() and row.cells[1:] for row in body):
        return False
    return _are_ids(header.cells[1], [row.cells[1] for row in body])


def _are_ids(name: str, cells: list[str]) -> bool:
    if name.strip().casefold() in _ID_NAMES:
        return True
    return len(set(cells)) == len(cells) and not all(map(could_be_call, cells))


def read_numeric_frame(frame: pd.DataFrame, decoder: Decoder) -> Genotypes:
    """IDs are the index, or the first column where the index has no name and that column holds IDs."""
    source = "the genotype table"
    if frame.index.name is None and frame.index.dtype.kind in "iu" and frame.size:
        first = frame.iloc[:, 0]
        if _are_ids(str(first.name), [cell_text(cell) for cell in first.iloc[:_HEAD_ROWS]]):
            frame = frame.iloc[:, 1:].set_axis(pd.Index(first))
    if frame.empty:
        raise InputError(
            f"The genotype table has the shape {frame.shape}. Give individuals in rows, markers in columns."
        )
    ids, names = ([clean_name(cell_text(label)) for label in axis] for axis in frame.axes)
    index = unique_names(ids, "ID", lambda k: f"{source}, row {k + 1}", _IDS.remedy)
    unique_names(names, "marker name", lambda k: f"{source}, marker {k + 1}", _MARKERS.remedy)

    def decode(rows: range) -> NDArray[np.uint8]:
        def place(cell: int) -> str:
            row, column = divmod(cell, len(names))
            return f"{source}, individual {ids[rows[row]]!r}: marker {names[column]!r}"

        return decoder.decode_array(frame.iloc[rows.start : rows.stop].to_numpy().ravel(), place).reshape(len(rows), -1)

    calls = decoder.store(map(decode, chunk_ranges(len(ids), chunk_size(len(names)))), len(names))
    return decoder.finish(calls, index, names, source)
