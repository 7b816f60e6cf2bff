from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import breedcast as bc
from breedcast import defaults
from breedcast.cli.display import stdout
from breedcast.cli.options import OUTPUT, RUN, Config, Overwrite, Seed, Threads


def reproduce(
    paper: Literal["two-step", "priors"],
    /,
    *,
    replicates: Annotated[int, Parameter(group=RUN)] = defaults.REPLICATES,
    iterations: Annotated[int | None, Parameter(group=RUN)] = None,
    seed: Seed = defaults.SEED,
    threads: Threads = None,
    out: Annotated[Path, Parameter(group=OUTPUT)],
    overwrite: Overwrite = False,
    _config: Config = None,
) -> None:
    """Make a paper's tables and figures again, on simulated look-alikes of its data.

    Args:
        paper: two-step, on groups of markers; or priors, on the normal, BayesA and the LASSO.
        replicates: How many data sets to simulate. Each takes some minutes of one processor.
        iterations: For a quicker look, chains of this length in place of the paper's.
        out: The folder for the report, its tables and its figures.
    """
    from rich.markdown import Markdown

    from breedcast.output import check_destination
    from breedcast.papers.result import FILES

    check_destination(out, FILES, overwrite=overwrite)
    result = bc.reproduce(paper, replicates=replicates, iterations=iterations, seed=seed, threads=threads)
    result.save(out, overwrite=overwrite)
    stdout.print(Markdown(result.markdown().partition("## Figure")[0]), soft_wrap=False)
    stdout.print(f"The report and its figures are in {out}")
