"""From the batches of all chains to an estimate, in the units of the records."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from breedcast.design.training import TrainingSet
from breedcast.model.estimate import Effects, Estimate, Step
from breedcast.sampler.chain import Batch
from breedcast.sampler.convergence import Convergence
from breedcast.sampler.draws import SavedDraws
from breedcast.sampler.schedule import Standard


@dataclass(frozen=True)
class Pooled:
    training: TrainingSet
    window: range
    convergence: Convergence
    batches: Sequence[Batch]

    @classmethod
    def of(
        cls, training: TrainingSet, window: range, stretches: Sequence[Sequence[Batch]], standard: Standard
    ) -> Pooled:
        """Each stretch has a batch for each chain."""
        joined = np.concatenate([[batch.trace for batch in batches] for batches in stretches], axis=1)
        traces = dict(zip(stretches[0][0].names.tolist(), np.moveaxis(joined, 2, 0), strict=True))
        for name, trace in traces.items():
            if name.endswith("_variance"):
                trace *= training.units.of_variance(name.removesuffix("_variance"))
        traces = {"h2": traces["genetic_variance"] / _total_variance(training, traces), **traces}
        batches = [batch for batches in stretches for batch in batches]
        return cls(training, window, Convergence.of(traces, batches, standard), batches)

    def estimate(self, name: str, saved: SavedDraws, iterations: int, seconds: float) -> Estimate:
        """This rescales `saved` in place."""
        batches, convergence, units = self.batches, self.convergence, self.training.units
        count = convergence.traces["h2"].size

        def pooled(moments: Iterable[NDArray[np.float64]], offset: NDArray[np.float64] | float = 0.0) -> Effects:
            mean, mean_square = np.sum(list(moments), axis=0) / count
            return Effects(offset + units.sd * mean, units.sd * np.sqrt(np.maximum(mean_square - mean**2, 0)))

        draws = {term: effects.reshape(-1, effects.shape[-1]) for term, effects in saved.effects.items()}
        for effects in draws.values():
            effects *= units.sd
        if batches[0].inclusions.size:
            by_marker = {"inclusion": np.sum([batch.inclusions for batch in batches], axis=0) / count}
        else:
            by_marker = {"variance": units.sd * pooled(batch.marker_variances for batch in batches).mean}
        shortfalls, rows = convergence.shortfalls, (saved.iterations - self.window.start) // self.window.step
        details = {"burn_in": self.window.start, "monte_carlo_error": convergence.monte_carlo_error}
        return Estimate(
            step=Step(
                name, not shortfalls, convergence.statistics, iterations, seconds, details | {"shortfalls": shortfalls}
            ),
            fixed=pooled((batch.fixed for batch in batches), units.fixed),
            random={term: pooled(batch.random[term] for batch in batches) for term in batches[0].random},
            draws=draws,
            total_variances=_total_variance(self.training, convergence.traces)[:, rows].ravel(),
            by_marker=by_marker,
            traces=convergence.traces,
        )


def _total_variance(training: TrainingSet, traces: Mapping[str, NDArray[np.float64]]) -> NDArray[np.float64]:
    return sum((traces[f"{name}_variance"] for name in training.environmental_terms), traces["genetic_variance"])
