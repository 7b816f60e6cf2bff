"""Records that lie far from the rest."""

import numpy as np
import pandas as pd

from breedcast.design.training import TrainingSet
from breedcast.errors import counted
from breedcast.genotypes.quality import SD_PER_MAD

FARTHEST = 6
"""SDs, from the median absolute deviation, which the outliers themselves don't inflate."""
COLUMNS = ["id", "trait", "place", "value", "sds"]

_FEWEST_VALUES = 10
"""A trait with fewer is a score, whose rare classes are no outliers."""


def outliers(training: TrainingSet) -> pd.DataFrame:
    """Once the fixed effects are taken off. The farthest come first."""
    records = training.records
    deviations = (training.values - np.median(training.values)) * np.sqrt(np.minimum(training.weights, 1))
    spread = SD_PER_MAD * np.median(np.abs(deviations[deviations != 0])) if deviations.any() else 1
    table = records.rows.assign(trait=records.trait, sds=deviations / spread)
    table = table[(table["sds"].abs() > FARTHEST) & (table["value"].nunique() >= _FEWEST_VALUES)]
    table = table.assign(place=f"{records.unit} " + table.index.astype("str"))
    return table[COLUMNS].sort_values("sds", key=abs, ascending=False, ignore_index=True)


def outlier_messages(table: pd.DataFrame) -> list[str]:
    return [
        f"{trait}: {counted(len(rows), 'record')} over {FARTHEST} SDs from the rest, such as {rows['value'].iloc[0]:g} "
        f"for {rows['id'].iloc[0]!r} ({rows['place'].iloc[0]}). They are used as they are."
        for trait, rows in table.groupby("trait", sort=False)
    ]
