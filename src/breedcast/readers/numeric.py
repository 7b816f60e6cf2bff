"""Genotypes as a table of numbers, in either orientation: a text file, a data frame or an array."""

import itertools
import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from breedcast.errors import InputError, some_of
from breedcast.genotypes.building import transposed
from breedcast.genotypes.calls import Store, chunk_ranges, chunk_size
from breedcast.genotypes.limits import require_room
from breedcast.genotypes.store import Genotypes, exclusions
from breedcast.readers.coding import Decoder
from breedcast.readers.grid import Block, Grid
from breedcast.readers.maps import described_markers
from breedcast.readers.names import unique_names
from breedcast.readers.numeric_layout import HEAD_ROWS, TableLayout, are_ids
from breedcast.readers.table import Table
from breedcast.readers.text import cell_text, clean_name, read_rows

log = logging.getLogger(__name__)


class _Axis(NamedTuple):
    unit: str
    name: str
    remedy: str


_IDS = _Axis("individual", "ID", "Give each individual once, with an ID of its own.")
_MARKERS = _Axis("marker", "marker name", "Give each marker a name of its own.")


def read_numeric_file(path: Path, decoder: Decoder, *, markers_in_rows: bool) -> Genotypes:
    delimiter, rows = read_rows(path)
    head = list(itertools.islice(rows, HEAD_ROWS))
    layout = TableLayout.of(path, head, decoder.missing_words, markers_in_rows=markers_in_rows)
    header = np.array(layout.header, object)
    across, down = (_IDS, _MARKERS) if layout.markers_in_rows else (_MARKERS, _IDS)
    names, start = np.delete(header, layout.labelling).tolist(), f"{path}, line {layout.header_line}"
    columns = unique_names(names, across.name, lambda k: f"{start}, {across.unit} {k + 1}", across.remedy)
    grid = Grid(path, len(header), layout.labelling, layout.first_line, delimiter)
    calls, text = decode_blocks(path, grid.blocks(), names, grid.fewest_rows, decoder, across), grid.labels
    labels = text[layout.name_column].map(clean_name).tolist()
    index = unique_names(labels, down.name, lambda k: f"{path}, line {text.index[k]}", down.remedy)
    if layout.markers_in_rows:
        described = text[[layout.name_column, *layout.place_columns]]
        table = Table(described.set_axis(["marker", *header[layout.place_columns]], axis=1), str(path), "line")
        genotypes = decoder.finish(transposed(calls, decoder.ploidy), columns, labels, str(path))
        genotypes = replace(genotypes, markers=described_markers(table))
    else:
        genotypes = decoder.finish(calls, index, names, str(path))
    if others := [name for name in header[layout.other_columns] if name]:
        log.warning("%s: left out the columns %s, which hold no calls.", path, some_of(others))
    return replace(genotypes, files=(path,), excluded=exclusions(across.unit, others, "a column that holds no calls"))


def decode_blocks(
    path: Path, blocks: Iterable[Block], names: Sequence[str], rows: int, decoder: Decoder, across: _Axis = _MARKERS
) -> Store:
    """`names` are those of the columns of calls, and `rows` is a low estimate."""
    if not names:
        raise InputError(f"{path}: the header names no {across.unit}s. Export the genotypes again.")

    def chunks() -> Iterator[NDArray[np.uint8]]:
        for number, block in enumerate(blocks):
            place = block.placing(path, lambda k: f"{across.unit} {names[k]!r}")
            symbols = decoder.decode(np.array(block.words, object), place)
            if number == 0:
                shape = (rows, len(names)) if across is _MARKERS else (len(names), rows)
                require_room(path, *shape, decoder.bytes_per_call)
            yield symbols.take(block.cells)

    return decoder.store(chunks(), len(names))


def read_numeric_frame(frame: pd.DataFrame, decoder: Decoder) -> Genotypes:
    """IDs are the index, or the first column where the index has no name and that column holds IDs."""
    source = "the genotype table"
    if frame.index.name is None and frame.index.dtype.kind in "iu" and frame.size:
        first = frame.iloc[:, 0]
        if are_ids(str(first.name), [cell_text(cell) for cell in first.iloc[:HEAD_ROWS]]):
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

        return decoder.decode(frame.iloc[rows.start : rows.stop].to_numpy().ravel(), place).reshape(len(rows), -1)

    calls = decoder.store(map(decode, chunk_ranges(len(ids), chunk_size(len(names)))), len(names))
    return decoder.finish(calls, index, names, source)
