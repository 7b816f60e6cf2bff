"""PLINK's text files: .ped with its .map, .raw, and the .bim and .fam of a .bed."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from breedcast.errors import InputError
from breedcast.genotypes.calls import chunk_size
from breedcast.genotypes.packed import PackedCalls
from breedcast.genotypes.store import Genotypes
from breedcast.readers import letters
from breedcast.readers.coding import Decoder
from breedcast.readers.names import checked_markers, unique_names
from breedcast.readers.numeric import decode_rows
from breedcast.readers.text import Row, fit_to_width, read_words

RAW_HEADER = ["FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE"]

_FAM = ["family", "individual", "father", "mother", "sex", "phenotype"]
_MAP = ["chromosome", "marker", "centimorgans", "position"]


def read_columns(path: Path, names: list[str], rows: Iterator[Row] | None = None) -> pd.DataFrame:
    """Indexed by line."""
    by_line = dict(rows or read_words(path))
    if not by_line:
        raise InputError(f"{path} is empty. Export the genotypes again.")
    for line, cells in by_line.items():
        if len(cells) != len(names):
            raise InputError(
                f"{path}, line {line}: {' '.join(cells)[:80]!r} has {len(cells)} fields. "
                f"A {path.suffix} file has {len(names)}, none with a space in it: {', '.join(names)}."
            )
    return pd.DataFrame(list(by_line.values()), index=list(by_line), columns=names, dtype="str")


def individual_ids(path: Path, by_line: "pd.Series[str]") -> "pd.Index[str]":
    remedy = "Records are matched on this ID alone, so it must differ even between families (plink2 --update-ids)."
    if by_line.empty:
        raise InputError(f"{path} holds no individuals. Export the genotypes again.")
    return unique_names(by_line.tolist(), "individual ID", lambda k: f"{path}, line {by_line.index[k]}", remedy)


def read_fam(fam: Path) -> "pd.Index[str]":
    return individual_ids(fam, read_columns(fam, _FAM)["individual"])


def read_bim(bim: Path) -> pd.DataFrame:
    return _markers(bim, read_columns(bim, [*_MAP, "effect_allele", "other_allele"]))


def _markers(path: Path, table: pd.DataFrame) -> pd.DataFrame:
    return checked_markers(table, lambda k: f"{path}, line {table.index[k]}")


def read_ped(ped: Path) -> Genotypes:
    stem = ped.with_suffix("") if ped.suffix == ".gz" else ped
    maps = [path for path in (stem.with_suffix(".map"), stem.with_suffix(".map.gz")) if path.is_file()]
    if not maps:
        raise InputError(f"{stem.with_suffix('.map')} does not exist. A .ped needs its .map beside it.")
    has_morgans = len(next(read_words(maps[0]), Row(0, _MAP)).cells) != len(_MAP) - 1
    markers = _markers(maps[0], read_columns(maps[0], [name for name in _MAP if has_morgans or name != "centimorgans"]))
    alleles, counter = letters.Alleles("0"), letters.AlleleCounter(np.zeros((2, len(markers)), np.int32))
    ids: dict[int, str] = {}

    def decode(row: Row) -> NDArray[np.int32]:
        cells = row.cells[len(_FAM) :]
        if len(cells) == len(markers) and set(map(len, cells)) == {2}:  # Both alleles in one word.
            row = Row(row.line, [*row.cells[: len(_FAM)], *"".join(cells)])
        cells = fit_to_width(ped, row, len(_FAM) + 2 * len(markers))
        ids[row.line] = cells[1]
        return alleles.numbers(cells[len(_FAM) :]).reshape(-1, 2).T

    def chunks(rows: Iterator[NDArray[np.int32]]) -> Iterator[NDArray[np.uint8]]:
        while chunk := list(islice(rows, chunk_size(4 * len(markers)))):
            yield counter.count(np.stack(chunk, axis=1))

    calls = PackedCalls.from_individual_chunks(chunks(map(decode, read_words(ped))), len(markers))
    index = individual_ids(ped, pd.Series(ids, dtype="str"))
    return letters.finish([ped, maps[0]], index, markers, calls, alleles, [counter])


def read_raw(path: Path) -> Genotypes:
    """Each column is headed name_allele, perhaps with (/other allele). The _HET columns of --recode AD are left out."""
    rows = read_words(path)
    header = next(rows)
    calls, leading = decode_rows(path, header, rows, len(RAW_HEADER), Decoder("012", ()))
    headings = pd.Series(header.cells[len(RAW_HEADER) :], dtype="str")
    parts = headings.str.extract(r"^(?P<marker>.+)_(?P<effect_allele>[^_(]+)(?:\(/(?P<other_allele>.+)\))?$")
    if parts["marker"].isna().any():
        raise InputError(
            f"{path}, line {header.line}: the column {headings[parts['marker'].isna()].iloc[0]!r} names no allele. "
            "Write the file with plink --recode A."
        )
    additive, ids = np.flatnonzero(parts["effect_allele"] != "HET"), individual_ids(path, leading[1])
    if not len(additive):
        raise InputError(f"{path} has only _HET columns. Write the file with plink --recode A.")
    markers = checked_markers(parts.fillna("").iloc[additive], lambda k: f"{path}, marker {additive[k] + 1}")
    genotypes = Genotypes(ids, markers, calls, str(path), (path,))
    return replace(genotypes, calls=calls.take(np.arange(len(ids)), additive))
