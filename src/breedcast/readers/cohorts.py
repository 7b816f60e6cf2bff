"""A base cohort: the individuals whose mean breeding value is zero."""

from __future__ import annotations

from pathlib import Path

import pandas as pd

from breedcast.errors import InputError, some_of
from breedcast.readers.phenotypes import Phenotypes
from breedcast.readers.validation import IdSource, read_ids


def read_cohort(source: IdSource, phenotypes: Phenotypes) -> pd.Index[str]:
    """From IDs, a file of them, or COLUMN=VALUE of the records."""
    if not (isinstance(source, str) and "=" in source and not Path(source).exists()):
        return read_ids(source, str(phenotypes.ids.name))
    column, _, value = source.partition("=")
    levels = phenotypes.table.levels(column.strip(), ())
    if (chosen := phenotypes.ids[levels == value.strip()]).empty:
        raise InputError(
            f"--base: no row of {phenotypes.table.source} has {source}. "
            f"Choose from {some_of(sorted(levels.dropna().unique()), 12)}."
        )
    return pd.Index(chosen).unique()
