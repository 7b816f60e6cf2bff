"""Choosing the reader for a source of genotypes."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from breedcast.errors import InputError
from breedcast.genotypes.store import Genotypes
from breedcast.readers import plink
from breedcast.readers.coding import Coding, Decoder
from breedcast.readers.numeric import read_numeric_file, read_numeric_frame
from breedcast.readers.text import as_words

GenotypeSource: TypeAlias = Genotypes | str | os.PathLike[str] | pd.DataFrame | NDArray[Any]

_OTHER_FORMATS = {".vcf", ".bcf", ".pgen", ".ped", ".raw", ".hmp"}


def read_genotypes(
    source: GenotypeSource, *, coding: Coding | None = None, missing_calls: str | float | Sequence[str | float] = ()
) -> Genotypes:
    """Read genotypes into memory, at two bits a call, or a byte a dosage.

    Args:
        source: A PLINK .bed or its prefix; or a table of numbers with individuals in rows, as a text file,
            a data frame or an array. An array's individuals and markers are named by position, from 0.
        coding: What a table's numbers mean: "012", "101" for -1/0/1, or "01" for inbred lines.
            By default it is told from the numbers that occur.
        missing_calls: More codes for a missing call in a table, besides blank, NA, 9, -9 and 5.
    """
    missing = as_words(missing_calls)
    if isinstance(source, Genotypes):
        _refuse_table_options(source.source, coding, missing)
        return source
    if not isinstance(source, str | os.PathLike):
        return read_numeric_frame(_as_frame(source), Decoder(coding, missing))
    path = Path(source)
    if prefix := _plink_prefix(path):
        _refuse_table_options(str(path), coding, missing)
        return plink.read_plink(prefix)
    if _OTHER_FORMATS & set(path.suffixes):
        raise InputError(f"{path} is neither a PLINK .bed nor a table of numbers. Convert it with plink --make-bed.")
    return read_numeric_file(path, Decoder(coding, missing))


def _plink_prefix(path: Path) -> Path | None:
    if path.suffix in plink.SUFFIXES:
        return path.with_suffix("")
    return path if not path.is_file() and Path(f"{path}.bed").exists() else None


def _as_frame(source: pd.DataFrame | NDArray[Any]) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        return source
    if np.ndim(source) != 2:
        raise InputError(
            f"The genotypes have the shape {np.shape(source)}. Give individuals in rows, markers in columns."
        )
    return pd.DataFrame(source, copy=False).rename_axis("id")


def _refuse_table_options(source: str, coding: Coding | None, missing: list[str]) -> None:
    if coding or missing:
        raise InputError(
            f"--coding and --missing-call are for reading a table of numbers. Leave them out for {source}."
        )
