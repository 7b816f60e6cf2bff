"""The two papers that breedcast implements, reproduced on simulated look-alikes of their data."""

from collections.abc import Callable
from dataclasses import replace

import pandas as pd

from breedcast import defaults
from breedcast.errors import InputError, did_you_mean, require_whole, some_of
from breedcast.papers import priors, two_step
from breedcast.papers.base import Trial
from breedcast.papers.result import KEYS, Reproduction, summarise
from breedcast.sampler.run import Sampler
from breedcast.sampler.schedule import Schedule
from breedcast.study import Options, open_sampler

__all__ = ["Reproduction", "reproduce"]

PAPERS = {"two-step": two_step.PAPER, "priors": priors.PAPER}


def reproduce(
    paper: str,
    *,
    replicates: int = defaults.REPLICATES,
    iterations: int | None = None,
    seed: int = defaults.SEED,
    threads: int | None = None,
    progress: bool = True,
) -> Reproduction:
    """Run a paper's analyses with its settings, and set its published figures beside ours. Writes no files.

    Args:
        paper: "two-step" or "priors".
        replicates: How many data sets to simulate, with the seeds from `seed` on.
        iterations: For a quicker look, chains of this length in place of the paper's.
        seed, threads, progress: As for `fit`.
    """
    if paper not in PAPERS:
        raise InputError(f"There is no paper {paper!r}.{did_you_mean(paper, PAPERS)} Choose from {some_of(PAPERS)}.")
    require_whole("--replicates", replicates, 1)
    chosen = PAPERS[paper]
    schedule = chosen.schedule if iterations is None else Schedule(iterations)

    def run(job: tuple[Callable[[int, Sampler], Trial], int], sampler: Sampler) -> Trial:
        trial, own_seed = job
        return trial(own_seed, replace(sampler, schedule=schedule, seed=own_seed))

    with open_sampler(Options(chains=1, seed=seed, threads=threads, progress=progress)) as sampler:
        trials = sampler.map(
            "Data sets", run, [(trial, seed + k) for trial in chosen.trials for k in range(replicates)]
        )
    values = [{key: x for trial in trials[k::replicates] for key, x in trial.values.items()} for k in range(replicates)]
    plots = [{key: x for trial in trials[k::replicates] for key, x in trial.to_plot.items()} for k in range(replicates)]
    rows = pd.DataFrame(
        [(*key, k + 1, value) for k, found in enumerate(values) for key, value in found.items()],
        columns=[*KEYS, "replicate", "value"],
    ).sort_values("table", kind="stable")
    return Reproduction(
        chosen.title,
        f"{chosen.settings} Each fit is one chain of {schedule.description}"
        + ("." if iterations is None else ", unlike the paper."),
        rows.reset_index(drop=True),
        summarise(rows, chosen.published),
        {finding: sum(map(holds, values)) for finding, holds in chosen.findings.items()},
        chosen.figures(plots),
    )
