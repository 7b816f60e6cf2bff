"""Formats with a row of lettered calls for each marker: HapMap, and the matrix form of an Illumina report."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from breedcast.errors import InputError
from breedcast.genotypes.building import store_by_marker
from breedcast.genotypes.limits import require_room
from breedcast.genotypes.store import Genotypes
from breedcast.readers import letters
from breedcast.readers.grid import Grid
from breedcast.readers.names import checked_markers, unique_names
from breedcast.readers.text import Row, clean_name, read_rows

_HAPMAP_COLUMNS = 11
_IUPAC = {"R": "AG", "Y": "CT", "S": "CG", "W": "AT", "K": "GT", "M": "AC", "0": "+-"}
_HAPMAP_CALL = re.compile(r"([ACGTNID+-])[/|]?([ACGTNID+-])")


class Layout(NamedTuple):
    first: int
    """The first column of calls."""
    columns: dict[str, int]
    """Those that describe the marker."""
    split: letters.Split
    expected: Callable[[Sequence[str]], Sequence[str]]
    """From the cells before the calls, the row's two alleles as far as they are known."""


def is_hapmap(header: Sequence[str]) -> bool:
    return len(header) > _HAPMAP_COLUMNS and header[0].lower().startswith("rs") and header[1].lower() == "alleles"


def read_hapmap(path: Path) -> Genotypes:
    """Calls count the second of the `alleles`."""
    delimiter, rows = read_rows(path)
    header = next((row for row in rows if not row.cells[0].startswith("##")), Row(1, []))
    if not is_hapmap(header.cells):
        raise InputError(f"{path}, line {header.line} is no HapMap header: rs#, alleles, nine more columns, then IDs.")
    layout = Layout(_HAPMAP_COLUMNS, {"marker": 0, "chromosome": 2, "position": 3}, _hapmap_call, _listed)
    return read_marker_rows(path, delimiter, header, layout, letters.Alleles("N"))


def _hapmap_call(cell: str) -> Sequence[str]:
    call = cell.strip().upper()
    call = "NN" if call in ("", "NA") else _IUPAC.get(call, call)
    match = _HAPMAP_CALL.fullmatch(2 * call if len(call) == 1 else call)
    return match.groups() if match else ()


def _listed(labels: Sequence[str]) -> Sequence[str]:
    alleles = labels[1].strip().upper().split("/")
    return alleles if len(alleles) == 2 and all(len(allele) == 1 for allele in alleles) else "NN"


def read_marker_rows(path: Path, delimiter: str, header: Row, layout: Layout, alleles: letters.Alleles) -> Genotypes:
    names = [clean_name(cell) for cell in header.cells[layout.first :]]
    while names and not names[-1]:
        names.pop()
    if not names:
        raise InputError(f"{path}, line {header.line} names no samples. Export the genotypes again.")
    remedy = "Give each sample an ID of its own, or keep one of them."
    ids = unique_names(names, "ID", lambda k: f"{path}, line {header.line}, sample {k + 1}", remedy)
    grid, counters = Grid(path, layout.first + len(names), range(layout.first), header.line + 1, delimiter), []
    require_room(path, len(names), grid.fewest_rows, 1 / 4)

    def calls() -> Iterator[NDArray[np.uint8]]:
        for block in grid.blocks():
            place = block.placing(path, lambda k: f"the call of {names[k]!r}")
            decoded = alleles.pairs(block.words, layout.split, place).take(block.cells, axis=1).transpose(0, 2, 1)
            known = alleles.numbers([*chain.from_iterable(map(layout.expected, grid.latest_labels))]).reshape(-1, 2).T
            # Real lists are sometimes wrong, so they only put in order the alleles that the calls show.
            shown = [decoded == listed for listed in known]
            unlisted = ~((decoded == 0) | shown[0] | shown[1]).all(axis=(0, 1))
            known[unlisted | (known[0] == known[1]) | ~np.array([calls.any(axis=(0, 1)) for calls in shown])] = 0
            counters.append(letters.AlleleCounter(known))
            yield from counters[-1].count(decoded).T

    store, labels = store_by_marker(calls(), len(names)), grid.labels
    table = pd.DataFrame({name: labels[column].map(clean_name) for name, column in layout.columns.items()})
    markers = checked_markers(table, lambda k: f"{path}, line {table.index[k]}")
    return letters.finish([path], ids, markers, store, alleles, counters)
