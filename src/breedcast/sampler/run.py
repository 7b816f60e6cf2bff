"""Running chains until they have converged."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Executor, ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from breedcast.design.training import TrainingSet
from breedcast.errors import counted, require_whole
from breedcast.model.estimate import Estimate
from breedcast.progress import progress_bar
from breedcast.sampler.chain import Chain
from breedcast.sampler.chains import Chains
from breedcast.sampler.markers import Helpers
from breedcast.sampler.problem import Priors, Problem
from breedcast.sampler.schedule import Schedule

log = logging.getLogger(__name__)

_PILOT_ITERATIONS = 100

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Sampler:
    """The run options, which hold for every fit that a method makes."""

    schedule: Schedule
    chains: int
    seed: int
    pool: Executor
    threads: int
    show_progress: bool
    quiet: bool = False
    """For fits inside a validation, which reports on them as a whole."""
    abandoned: threading.Event = field(default_factory=threading.Event)

    def __post_init__(self) -> None:
        require_whole("--chains", self.chains, 1)
        require_whole("--seed", self.seed, 0)

    def run(self, step: str, training: TrainingSet, priors: Priors) -> Estimate:
        """Sample the posterior of one model. `step` names it in messages, and gives it random numbers of its own."""
        with progress_bar(f"{training.trait}: {step}", show=self.show_progress) as show:

            def report(done: int, planned: int) -> None:
                if self.abandoned.is_set():
                    raise CancelledError
                show(done, planned)

            seeds = np.random.SeedSequence([self.seed, *step.encode()])
            problem = self._rehearse(Problem.of(training, priors, self.pool), seeds)
            helpers = Helpers(self.pool, each=self.threads // self.chains - 1)
            chains = Chains(problem, seeds.spawn(self.chains), self.schedule.fewest_kept, helpers)
            for stretch in self.schedule.stretches():
                chains.advance(stretch, self.pool, report)
                if stretch.end == stretch.planned and not (convergence := chains.convergence()).shortfalls:
                    break
        if convergence.shortfalls and not self.quiet:
            log.warning(
                "%s: %s has not converged after %s: %s. Run longer with --iterations.",
                training.trait,
                step,
                counted(stretch.end, "iteration"),
                "; ".join(convergence.shortfalls),
            )
        return chains.estimate(step, convergence)

    def map(self, label: str, job: Callable[[Item, Sampler], Result], items: Sequence[Item]) -> list[Result]:
        """Run jobs side by side. Each gets a quiet sampler, whose chains share this one's threads."""
        inner = replace(self, threads=1, show_progress=False, quiet=True)
        with progress_bar(label, show=self.show_progress) as report, ThreadPoolExecutor(self.threads) as drivers:
            futures = [drivers.submit(job, item, inner) for item in items]
            try:
                report(0, len(items))
                for done, future in enumerate(as_completed(futures), start=1):
                    future.result()
                    report(done, len(items))
            except BaseException:
                # Only the outermost map stops the rest, or their cancellation could reach it before the error does.
                if not self.quiet:
                    self.abandoned.set()
                drivers.shutdown(cancel_futures=True)
                raise
        return [future.result() for future in futures]

    def _rehearse(self, problem: Problem, seed: np.random.SeedSequence) -> Problem:
        """A throwaway chain compiles the kernels off the clock, and finds the variances that an overlap is tuned to."""
        overlap = problem.design.overlap
        chain, length = Chain(problem, seed), _PILOT_ITERATIONS if overlap else 1
        trace = chain.advance(length, range(length // 2, length), {}, threading.Event()).trace
        if overlap is None:
            return problem
        means = dict(zip(chain.traced(), trace.mean(axis=0), strict=True))
        return problem.tuned(means[f"{overlap.term}_variance"] / means["residual_variance"], self.pool)
