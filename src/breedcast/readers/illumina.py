"""Illumina Final Reports, in the long form or as a matrix."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from operator import itemgetter
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from breedcast.errors import InputError, some_of
from breedcast.genotypes.building import store_by_marker
from breedcast.genotypes.calls import chunk_ranges, chunk_size
from breedcast.genotypes.limits import require_memory
from breedcast.genotypes.store import Genotypes
from breedcast.readers import letters
from breedcast.readers.marker_rows import read_marker_rows
from breedcast.readers.names import checked_markers, unique_names
from breedcast.readers.text import Row, clean_name, fit_to_width, read_lines

log = logging.getLogger(__name__)

STRANDS = "AB", "Top", "Forward", "Plus", "Design"
"""In order of preference."""

_LETTERS = "-ABCGTID"
_CALL = re.compile(f"([{_LETTERS}])([{_LETTERS}])(?:\\|.*)?")
_ABSENT = 255
_LINES_AT_A_TIME = 50_000


def read_final_report(path: Path) -> Genotypes:
    lines = ((number, line.rstrip("\n")) for number, line in enumerate(read_lines(path), start=1) if line.strip())
    if not any(line.strip('", \t;').casefold() == "[data]" for _, line in lines):
        raise InputError(f"{path} has no [Data] line, so it is truncated. Copy it again.")
    number, line = next(lines, (0, ""))
    delimiter = max("\t,;", key=line.count)
    header = Row(number, [clean_name(cell.strip('"')) for cell in line.split(delimiter)])
    rows = (Row(number, line.replace('"', "").split(delimiter)) for number, line in lines)
    genotypes = _read_long(path, header, rows) if "SNP Name" in header.cells else _read_matrix(path, header, rows)
    log.info("%s: read the %s alleles.", path, genotypes.strand)
    return genotypes


def _call(cell: str) -> Sequence[str]:
    """A matrix may have each call's score after a bar."""
    return match.groups() if (match := _CALL.fullmatch(cell.strip() or "--")) else ()


def _read_matrix(path: Path, header: Row, rows: Iterator[Row]) -> Genotypes:
    alleles = letters.Alleles("-")
    genotypes = read_marker_rows(path, header, rows, 1, {"marker": 0}, alleles, _call, lambda _: "--")
    return replace(genotypes, strand="AB" if "B" in alleles else "nucleotide")


class _Numbered(dict[str, int]):
    def __missing__(self, name: str) -> int:
        self[name] = len(self)
        return self[name]


def _read_long(path: Path, header: Row, rows: Iterator[Row]) -> Genotypes:
    """The rows may come in any order, so the calls are first gathered at a byte each."""
    names = header.cells
    strand = next((strand for strand in STRANDS if {f"Allele{k} - {strand}" for k in (1, 2)} <= set(names)), None)
    sample = next((name for name in ("Sample ID", "Sample Name") if name in names), None)
    if not (strand and sample):
        raise InputError(
            f"{path}, line {header.line} has the columns {some_of(names, 12)}. "
            "Export the report with SNP Name, Sample ID, Allele1 - AB and Allele2 - AB."
        )
    wanted = itemgetter(*map(names.index, ["SNP Name", sample, f"Allele1 - {strand}", f"Allele2 - {strand}"]))
    places = {
        column: names.index(name) for column, name in (("chromosome", "Chr"), ("position", "Position")) if name in names
    }
    alleles, markers, samples, described = letters.Alleles("-"), _Numbered(), _Numbered(), list[Row]()
    alleles.numbers(_LETTERS)
    pairs, gathered = letters.Pairs(alleles, _call), np.full((0, 0), _ABSENT, np.uint8)
    while chunk := list(islice(rows, _LINES_AT_A_TIME)):
        snps, ids, *halves = zip(*(wanted(fit_to_width(path, row, len(names))) for row in chunk), strict=True)
        at = tuple(
            np.fromiter(map(index.__getitem__, keys), np.intp) for index, keys in ((markers, snps), (samples, ids))
        )
        numbers, firsts = np.unique(at[0], return_index=True)
        described += [chunk[k] for k in firsts[numbers >= len(described)]]
        one, other = pairs.alleles(list(map(str.__add__, *halves)), lambda k: f"{path}, line {chunk[k].line}: the call")
        codes = np.minimum(one, other) * len(_LETTERS) + np.maximum(one, other)
        gathered = _grown(gathered, len(markers), len(samples), path)
        before, gathered[at] = gathered[at], codes
        if (clash := ((before != _ABSENT) & (before != codes)) | (gathered[at] != codes)).any():
            k = int(clash.argmax())
            raise InputError(
                f"{path}, line {chunk[k].line}: {ids[k]!r} has two different calls at {snps[k]!r}. "
                "Give each sample an ID of its own, or keep one of them."
            )
    if not described:
        raise InputError(f"{path} holds no genotypes. Export them again.")
    gathered = gathered[: len(markers), : len(samples)]
    index = unique_names([clean_name(name) for name in samples], "ID", lambda k: f"{path}, sample {k + 1}", "Keep one.")
    _fill_gaps(path, gathered, index)
    columns = {"marker": names.index("SNP Name")} | places
    table = pd.DataFrame({column: [clean_name(row.cells[k]) for row in described] for column, k in columns.items()})
    known = np.tile(alleles.numbers("AB" if strand == "AB" else "--")[:, None], len(markers))
    counter = letters.AlleleCounter(known)
    calls = store_by_marker(_counted(gathered, counter), len(samples))
    table = checked_markers(table, lambda k: f"{path}, line {described[k].line}")
    return replace(letters.finish([path], index, table, calls, alleles, [counter]), strand=strand)


def _grown(gathered: NDArray[np.uint8], markers: int, samples: int, path: Path) -> NDArray[np.uint8]:
    extra = [
        (0, need + need // 2 - have if need > have else 0)
        for have, need in zip(gathered.shape, (markers, samples), strict=True)
    ]
    if not any(more for _, more in extra):
        return gathered
    require_memory(3 * markers * samples, f"{path}, with {samples:,} samples and {markers:,} markers so far,")
    return np.pad(gathered, extra, constant_values=_ABSENT)


def _fill_gaps(path: Path, gathered: NDArray[np.uint8], ids: "pd.Index[str]") -> None:
    """A report has a line for every sample and marker, unless it was filtered or cut short."""
    lacking = np.flatnonzero(gathered.max(axis=0) == _ABSENT)
    if lacking.tolist() == [len(ids) - 1]:
        raise InputError(
            f"{path} has lines for only {(gathered[:, -1] != _ABSENT).sum():,} of the {len(gathered):,} markers of its "
            f"last sample, {ids[-1]!r}, so it is truncated. Copy it again."
        )
    if len(lacking):
        log.warning("%s lacks some lines of %s, which count as missing calls.", path, some_of(ids[lacking], 3))
        for row in gathered:
            row[row == _ABSENT] = 0


def _counted(gathered: NDArray[np.uint8], counter: letters.AlleleCounter) -> Iterator[NDArray[np.uint8]]:
    for chunk in chunk_ranges(len(gathered), chunk_size(4 * gathered.shape[1])):
        markers = slice(chunk.start, chunk.stop)
        yield from counter.count(np.array(np.divmod(gathered[markers].T, len(_LETTERS)), np.int32), markers).T
