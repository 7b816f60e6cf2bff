"""Several chains of one problem: advancing them on threads, and pooling what they found."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import FIRST_EXCEPTION, Executor, wait

import numpy as np
from numpy.typing import NDArray

from breedcast.design.random import MARKER, POLYGENIC
from breedcast.model.estimate import Effects, Estimate, Step
from breedcast.sampler.chain import Batch, Chain
from breedcast.sampler.convergence import Convergence
from breedcast.sampler.draws import SavedDraws
from breedcast.sampler.markers import Helpers
from breedcast.sampler.problem import Problem
from breedcast.sampler.schedule import Stretch

_CALLS_PER_EXTRA_THREAD = 2_000_000
"""With fewer, an iteration holds the GIL for much of its time, and more threads only slow each other down."""


class Chains:
    def __init__(
        self, problem: Problem, seeds: Sequence[np.random.SeedSequence], fewest_kept: int, helpers: Helpers
    ) -> None:
        self._chains, self._problem = [Chain(problem, seed, helpers) for seed in seeds], problem
        calls = problem.design.markers.calls
        self._turns = threading.Semaphore(1 + calls.n_individuals * calls.n_markers // _CALLS_PER_EXTRA_THREAD)
        sizes = {name: effects.size for name, effects in self._chains[0].effects.items() if name in (MARKER, POLYGENIC)}
        self._saved = SavedDraws(len(seeds), sizes, fewest_kept)
        self._batches: dict[int, list[Batch]] = {}
        """By first iteration, then by chain."""
        self._window = range(0)
        self._seconds = 0.0

    def advance(self, stretch: Stretch, pool: Executor, report: Callable[[int, int], None]) -> None:
        self._window = stretch.window
        self._batches = {start: batches for start, batches in self._batches.items() if start in stretch.window}
        plans, stop = self._saved.plan(stretch.window, stretch.kept), threading.Event()

        def advance_one(chain: Chain, plan: Mapping[int, Mapping[str, NDArray[np.float32]]]) -> Batch:
            with self._turns:
                return chain.advance(stretch.end, stretch.kept, plan, stop)

        report(self._chains[0].iteration, stretch.planned)
        started = time.perf_counter()
        try:
            futures = [pool.submit(advance_one, *job) for job in zip(self._chains, plans, strict=True)]
            while wait(futures, timeout=0.1, return_when=FIRST_EXCEPTION).not_done:
                if any(future.done() and future.exception() for future in futures):
                    stop.set()
                report(sum(chain.iteration for chain in self._chains) // len(self._chains), stretch.planned)
            self._batches[stretch.kept.start] = [future.result() for future in futures]
        finally:
            stop.set()
        self._seconds += time.perf_counter() - started

    def traces(self) -> dict[str, NDArray[np.float64]]:
        """In the units of the records."""
        joined = np.concatenate([[batch.trace for batch in batches] for batches in self._batches.values()], axis=1)
        traces = dict(zip(self._chains[0].traced(), np.moveaxis(joined, 2, 0), strict=True))
        for name, trace in traces.items():
            if name.endswith("_variance"):
                trace *= self._problem.training.units.of_variance(name.removesuffix("_variance"))
        return {"h2": traces["genetic_variance"] / self._total_variance(traces), **traces}

    def convergence(self) -> Convergence:
        return Convergence.of(self.traces(), self._all_batches())

    def estimate(self, name: str, convergence: Convergence) -> Estimate:
        batches, traces, units = self._all_batches(), convergence.traces, self._problem.training.units
        count = traces["h2"].size

        def pooled(moments: Iterable[NDArray[np.float64]], offset: NDArray[np.float64] | float = 0.0) -> Effects:
            mean, mean_square = np.sum(list(moments), axis=0) / count
            return Effects(offset + units.sd * mean, units.sd * np.sqrt(np.maximum(mean_square - mean**2, 0)))

        draws = {term: saved.reshape(-1, saved.shape[-1]) for term, saved in self._saved.effects.items()}
        for saved in draws.values():
            saved *= units.sd
        if self._chains[0].markers.prior.classes is None:
            by_marker = {"variance": units.sd * pooled(batch.marker_variances for batch in batches).mean}
        else:
            by_marker = {"inclusion": np.sum([batch.inclusions for batch in batches], axis=0) / count}
        details = {"burn_in": self._window.start, "monte_carlo_error": convergence.monte_carlo_error}
        statistics = convergence.statistics
        rows = (self._saved.iterations - self._window.start) // self._window.step
        return Estimate(
            step=Step(name, not convergence.shortfalls, statistics, self._chains[0].iteration, self._seconds, details),
            fixed=pooled((batch.fixed for batch in batches), units.fixed),
            random={term: pooled(batch.random[term] for batch in batches) for term in batches[0].random},
            draws=draws,
            total_variances=self._total_variance(traces)[:, rows].ravel(),
            by_marker=by_marker,
            traces=traces,
        )

    def _total_variance(self, traces: Mapping[str, NDArray[np.float64]]) -> NDArray[np.float64]:
        others = (traces[f"{name}_variance"] for name in self._problem.priors.variances if name != POLYGENIC)
        return sum(others, traces["genetic_variance"])

    def _all_batches(self) -> list[Batch]:
        return [batch for batches in self._batches.values() for batch in batches]
