"""PLINK 1 binary files: .bed with its .bim and .fam."""

from pathlib import Path

import numpy as np
import pandas as pd

from breedcast.errors import InputError
from breedcast.genotypes.calls import chunk_ranges, chunk_size
from breedcast.genotypes.packed import PackedCalls
from breedcast.genotypes.store import Genotypes, marker_table
from breedcast.kernels.calls import from_bed, to_bed
from breedcast.kernels.layout import round_up
from breedcast.readers.names import unique_names
from breedcast.readers.text import first_line, read_lines

SUFFIXES = (".bed", ".bim", ".fam")
BED_MAGIC = b"\x6c\x1b\x01"  # The last byte says that the file runs marker by marker.
_NO_COPIES = 0xFF
_UNKNOWN_ALLELES = ["0", "."]


def read_plink(prefix: Path) -> Genotypes:
    """Calls count the .bim's first allele."""
    bed, bim, fam = (Path(f"{prefix}{suffix}") for suffix in SUFFIXES)
    for path in (bed, bim, fam):
        if not path.is_file():
            raise InputError(f"{path} does not exist. PLINK genotypes need their .bed, .bim and .fam side by side.")
    ids, markers = _read_ids(fam), _read_markers(bim)
    _check_bed(bed, len(ids), len(markers))
    return Genotypes(ids, markers, _read_calls(bed, len(ids), len(markers)), source=str(bed), files=(bed, bim, fam))


def _read_columns(path: Path, names: list[str]) -> pd.DataFrame:
    """Indexed by line."""
    rows = {line: cells for line, cells in enumerate(map(str.split, read_lines(path)), start=1) if cells}
    if not rows:
        raise InputError(f"{path} is empty. Export the genotypes again.")
    for line, cells in rows.items():
        if len(cells) != len(names):
            raise InputError(
                f"{path}, line {line}: {' '.join(cells)[:80]!r} has {len(cells)} fields. "
                f"A {path.suffix} file has {len(names)}, none with a space in it: {', '.join(names)}."
            )
    return pd.DataFrame(list(rows.values()), index=list(rows), columns=names, dtype="str")


def _read_ids(fam: Path) -> "pd.Index[str]":
    table = _read_columns(fam, ["family", "individual", "father", "mother", "sex", "phenotype"])
    remedy = "Records are matched on this ID alone, so it must differ even between families (plink2 --update-ids)."
    return unique_names(
        table["individual"].tolist(), "individual ID", lambda k: f"{fam}, line {table.index[k]}", remedy
    )


def _read_markers(bim: Path) -> pd.DataFrame:
    table = _read_columns(bim, ["chromosome", "name", "centimorgans", "position", "allele 1", "allele 2"])
    positions = pd.to_numeric(table["position"], errors="coerce")
    if line := first_line(~(positions.abs() < 2**53) | (positions % 1 != 0)):
        raise InputError(
            f"{bim}, line {line}: the position is {table['position'][line]!r}. Give whole base pairs, or 0."
        )
    names = table["name"].mask(table["name"] == ".", table["chromosome"] + ":" + table["position"]).tolist()
    remedy = "Predictions match markers by name, so rename or drop one (plink2 --set-all-var-ids or --rm-dup)."
    unique_names(names, "marker name", lambda k: f"{bim}, line {table.index[k]}", remedy)
    alleles = table[["allele 1", "allele 2"]].replace(_UNKNOWN_ALLELES, "").to_numpy()
    return marker_table(
        names,
        chromosomes=table["chromosome"].to_numpy(),
        positions=positions.to_numpy(),
        effect_alleles=alleles[:, 0],
        other_alleles=alleles[:, 1],
    )


def _check_bed(bed: Path, n_individuals: int, n_markers: int) -> None:
    with bed.open("rb") as file:
        start = file.read(len(BED_MAGIC))
    if start != BED_MAGIC:
        raise InputError(
            f"{bed} starts with the bytes [{start.hex(' ')}], where a current PLINK .bed has [{BED_MAGIC.hex(' ')}]. "
            "Write it again with plink --make-bed."
        )
    expected, actual = len(BED_MAGIC) + n_markers * -(-n_individuals // 4), bed.stat().st_size
    if actual != expected:
        raise InputError(
            f"{bed} has {actual:,} bytes, but {n_individuals:,} individuals and {n_markers:,} markers need "
            f"{expected:,}. It is truncated, or belongs to another .bim and .fam; copy all three again."
        )


def _read_calls(bed: Path, n_individuals: int, n_markers: int) -> PackedCalls:
    calls, size = PackedCalls.zeros(n_individuals, n_markers), chunk_size(n_individuals)
    words, lines = calls.rows.view("<u4"), np.empty((size, -(-n_individuals // 4)), np.uint8)
    with bed.open("rb") as file:
        file.seek(len(BED_MAGIC))
        for markers in chunk_ranges(n_markers, size):
            file.readinto(lines[: len(markers)].data)
            lines[len(markers) :] = _NO_COPIES
            from_bed(lines[: round_up(len(markers), 4)], words[markers.start // 4 :])
    calls.rows[:, n_individuals:] = 0
    return calls


def write_plink(genotypes: Genotypes, bed: Path) -> None:
    """For whole calls."""
    assert isinstance(genotypes.calls, PackedCalls)
    (n_individuals, n_markers), words = genotypes.shape, genotypes.calls.rows.view("<u4")
    with bed.open("wb") as file:
        file.write(BED_MAGIC)
        for markers in chunk_ranges(n_markers, chunk_size(n_individuals)):
            lines = np.empty((len(markers), -(-n_individuals // 4)), np.uint8)
            to_bed(words[markers.start // 4 :], lines)
            lines[:, -1] &= 0xFF >> 2 * (-n_individuals % 4)  # The format pads with zeros.
            file.write(lines.data)
    bim = genotypes.markers.assign(morgans=0)[
        ["chromosome", "marker", "morgans", "position", "effect_allele", "other_allele"]
    ]
    fam = pd.DataFrame({"family": genotypes.ids, "id": genotypes.ids, "sire": 0, "dam": 0, "sex": 0, "phenotype": -9})
    for suffix, table in {".bim": bim, ".fam": fam}.items():
        table.to_csv(bed.with_suffix(suffix), sep="\t", header=False, index=False, lineterminator="\n")
