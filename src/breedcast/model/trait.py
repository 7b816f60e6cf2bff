"""What is kept of one trait's fit."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from breedcast.design.random import MARKER, POLYGENIC
from breedcast.model.parts import Part, breeding_values
from breedcast.model.polygenic import PolygenicModel
from breedcast.relatives import Relatives


@dataclass(frozen=True)
class MarkerModel:
    trait: str
    markers: pd.DataFrame
    """The columns of `marker_table`, and
    frequency and call_variance: of the effect allele and its count, in the training set;
    effect and sd: the posterior of one copy's effect;
    prior_variance: the effect's variance under the prior, averaged over the draws;
    group and inclusion_probability: where the method has them.
    """
    draws: NDArray[np.float32]
    """Joint draws of the effects: draws by markers."""
    ploidy: int


@dataclass(frozen=True)
class TraitModel:
    """All that it takes to score an individual. It has markers, a polygenic term, or both."""

    trait: str
    markers: MarkerModel | None
    polygenic: PolygenicModel | None

    def values(
        self, ids: pd.Index[str], marker_part: Part | None, relatives: Relatives | None, *, sd: bool = True
    ) -> pd.DataFrame:
        """Breeding values, in the order of `ids`."""
        parts = {} if marker_part is None else {MARKER: marker_part}
        if self.polygenic is None:
            assert self.markers is not None
            return breeding_values(self.trait, ids, parts, len(self.markers.draws) * sd)
        parts[POLYGENIC] = self.polygenic.part(self.polygenic.relatives(relatives), ids)
        values = breeding_values(self.trait, ids, parts, len(self.polygenic.draws) * sd)
        return values.assign(has_relatives=self.polygenic.has_relatives(parts[POLYGENIC]))


@dataclass(frozen=True)
class TraitFit:
    model: TraitModel
    breeding_values: pd.DataFrame
    solutions: pd.DataFrame
    groups: pd.DataFrame
    """A row for each group of markers; none where the method has no groups."""
    posterior: xr.Dataset
