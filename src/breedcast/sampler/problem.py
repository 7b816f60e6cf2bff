"""A model and its data, prepared once for all chains."""

from __future__ import annotations

from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from breedcast.design.training import TrainingSet
from breedcast.priors.base import MarkerPrior
from breedcast.priors.variances import VariancePrior
from breedcast.relatives import Pedigree
from breedcast.sampler.basis import Levels
from breedcast.sampler.fixed import LeastSquares
from breedcast.sampler.marker_design import MarkerDesign
from breedcast.sampler.overlap import Overlap
from breedcast.sampler.random import RandomDesign


@dataclass(frozen=True)
class Priors:
    """For standardised records."""

    markers: MarkerPrior
    variances: Mapping[str, VariancePrior]
    """Of the residual and of each random effect, by name."""


@dataclass(frozen=True)
class Design:
    """All that does not depend on the priors."""

    fixed: LeastSquares
    raising: NDArray[np.float64]
    """The fixed effects that give every record 1."""
    individuals: Levels
    markers: MarkerDesign
    by_individual: list[RandomDesign]
    by_record: list[RandomDesign]
    overlap: Overlap | None

    @classmethod
    def of(cls, training: TrainingSet, pool: Executor) -> Design:
        fixed, weights, rows = training.fixed.matrix, training.weights, training.individuals
        individuals = Levels(rows, len(training.ids), weights)
        by_individual, by_record, overlap = [], [], None
        for effect in training.random:
            if np.diff(effect.codes)[np.diff(rows) == 0].any():
                by_record.append(RandomDesign.of(effect, np.arange(len(rows)), weights, fixed))
            else:
                by_individual.append(RandomDesign.of(effect, rows, individuals.weights, fixed))
                levels = effect.codes[training.first_records]
                if not overlap and isinstance(effect.levels, Pedigree) and len(np.unique(levels)) == len(levels):
                    overlap = Overlap.of(by_individual[-1], levels)
        markers = MarkerDesign.of(training.genotypes.calls, individuals.weights, pool)
        regression = LeastSquares(fixed, weights, training.fixed.normal_equations)
        raising = training.fixed.least_squares(np.ones(len(weights)))
        return cls(regression, raising, individuals, markers, by_individual, by_record, overlap)


_DESIGNS = WeakKeyDictionary[TrainingSet, Design]()
"""Two-step and the ensemble fit many priors to one training set."""


@dataclass(frozen=True)
class Problem:
    training: TrainingSet
    priors: Priors
    design: Design

    @classmethod
    def of(cls, training: TrainingSet, priors: Priors, pool: Executor) -> Problem:
        if training not in _DESIGNS:
            _DESIGNS[training] = Design.of(training, pool)
        return cls(training, priors, _DESIGNS[training])

    def tuned(self, ratio: float, pool: Executor) -> Problem:
        """With the sweep's weights suited to that ratio of the overlapping term's variance to the residual's."""
        design = self.design
        assert design.overlap is not None
        weights = design.overlap.weights(design.individuals.weights, ratio)
        return replace(self, design=replace(design, markers=MarkerDesign.of(design.markers.calls, weights, pool)))
