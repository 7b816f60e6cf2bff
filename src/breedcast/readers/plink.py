"""PLINK 1 binary files: .bed with its .bim and .fam."""

from pathlib import Path

import numpy as np
import pandas as pd

from breedcast.errors import InputError
from breedcast.genotypes.calls import chunk_ranges, chunk_size
from breedcast.genotypes.limits import require_room
from breedcast.genotypes.packed import PackedCalls
from breedcast.genotypes.store import Genotypes
from breedcast.kernels.calls import from_bed, to_bed
from breedcast.kernels.layout import round_up
from breedcast.readers.plink_text import read_bim, read_fam

SUFFIXES = (".bed", ".bim", ".fam")
BED_MAGIC = b"\x6c\x1b\x01"  # The last byte says that the file runs marker by marker.
_NO_COPIES = 0xFF


def read_plink(prefix: Path) -> Genotypes:
    """Calls count the .bim's first allele."""
    bed, bim, fam = (Path(f"{prefix}{suffix}") for suffix in SUFFIXES)
    for path in (bed, bim, fam):
        if not path.is_file():
            raise InputError(f"{path} does not exist. PLINK genotypes need their .bed, .bim and .fam side by side.")
    ids, markers = read_fam(fam), read_bim(bim)
    _check_bed(bed, len(ids), len(markers))
    require_room(bed, len(ids), len(markers), 1 / 4)
    return Genotypes(ids, markers, _read_calls(bed, len(ids), len(markers)), source=str(bed), files=(bed, bim, fam))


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
