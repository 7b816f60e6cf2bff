"""Formats with a row of lettered calls for each marker: HapMap, and the matrix form of an Illumina report."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from breedcast.errors import InputError
from breedcast.genotypes.building import store_by_marker
from breedcast.genotypes.calls import chunk_size
from breedcast.genotypes.store import Genotypes
from breedcast.readers import letters
from breedcast.readers.names import checked_markers, unique_names
from breedcast.readers.text import Row, clean_name, fit_to_width, read_rows

_HAPMAP_COLUMNS = 11
_IUPAC = {"R": "AG", "Y": "CT", "S": "CG", "W": "AT", "K": "GT", "M": "AC", "0": "+-"}
_HAPMAP_CALL = re.compile(r"([ACGTNID+-])[/|]?([ACGTNID+-])")


def is_hapmap(header: Sequence[str]) -> bool:
    return len(header) > _HAPMAP_COLUMNS and header[0].lower().startswith("rs") and header[1].lower() == "alleles"


def read_hapmap(path: Path) -> Genotypes:
    """Calls count the second of the `alleles`."""
    rows = (row for row in read_rows(path)[1] if not row.cells[0].startswith("##"))
    header = next(rows, Row(1, []))
    if not is_hapmap(header.cells):
        raise InputError(f"{path}, line {header.line} is no HapMap header: rs#, alleles, nine more columns, then IDs.")
    columns = {"marker": 0, "chromosome": 2, "position": 3}
    return read_marker_rows(path, header, rows, _HAPMAP_COLUMNS, columns, letters.Alleles("N"), _hapmap_call, _listed)


def _hapmap_call(cell: str) -> Sequence[str]:
    call = cell.strip().upper()
    call = "NN" if call in ("", "NA") else _IUPAC.get(call, call)
    match = _HAPMAP_CALL.fullmatch(2 * call if len(call) == 1 else call)
    return match.groups() if match else ()


def _listed(leading: Sequence[str]) -> Sequence[str]:
    alleles = leading[1].strip().upper().split("/")
    return alleles if len(alleles) == 2 and all(len(allele) == 1 for allele in alleles) else "NN"


def read_marker_rows(
    path: Path,
    header: Row,
    rows: Iterable[Row],
    first: int,
    columns: dict[str, int],
    alleles: letters.Alleles,
    split: Callable[[str], Sequence[str]],
    expected: Callable[[Sequence[str]], Sequence[str]],
) -> Genotypes:
    """Calls start in column `first`. `expected` gives a row's two alleles as far as they are known beforehand."""
    names = [clean_name(cell) for cell in header.cells[first:]]
    while names and not names[-1]:
        names.pop()
    remedy = "Give each sample an ID of its own, or keep one of them."
    ids = unique_names(names, "ID", lambda k: f"{path}, line {header.line}, sample {k + 1}", remedy)
    pairs, remaining, counters = letters.Pairs(alleles, split), iter(rows), []
    leading: dict[int, list[str]] = {}

    def decode(row: Row) -> NDArray[np.int32]:
        cells = fit_to_width(path, row, first + len(names))
        leading[row.line] = [clean_name(cells[column]) for column in columns.values()]
        return pairs.alleles(cells[first:], lambda k: f"{path}, line {row.line}: the call of {names[k]!r}")

    def calls() -> Iterator[NDArray[np.uint8]]:
        while names and (chunk := list(islice(remaining, chunk_size(16 * len(names))))):
            decoded = np.stack([decode(row) for row in chunk], axis=2)
            known = np.array([alleles.numbers(expected(row.cells)) for row in chunk]).T
            # A list that the calls belie, as after a change of strand, gives way to them.
            unlisted = ~((decoded == 0) | (decoded == known[0]) | (decoded == known[1])).all(axis=(0, 1))
            known[:, unlisted | (known[0] == known[1])] = 0
            counters.append(letters.AlleleCounter(known))
            yield from counters[-1].count(decoded).T

    store = store_by_marker(calls(), len(names))
    if not leading:
        raise InputError(f"{path} holds no genotypes. Export them again.")
    table = pd.DataFrame(list(leading.values()), list(leading), list(columns))
    markers = checked_markers(table, lambda k: f"{path}, line {table.index[k]}")
    return letters.finish([path], ids, markers, store, alleles, counters)
