import time
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import breedcast as bc
from breedcast import defaults
from breedcast.cli.display import TOP, show_table, stdout
from breedcast.cli.options import OUTPUT, Config, Overwrite, Seed, Threads
from breedcast.cli.simulate import describe

_DESIGN = "qtlmas15"
_METHODS = ("snp-blup", "two-step")


def demo(
    *,
    out: Annotated[Path | None, Parameter(group=OUTPUT)] = None,
    seed: Seed = defaults.SEED,
    threads: Threads = None,
    overwrite: Overwrite = False,
    _config: Config = None,
) -> None:
    """Simulate a population, fit SNP-BLUP and the two-step method, and compare them with the truth.

    Args:
        out: A folder for the data and both fits. Without it, nothing is written.
    """
    import pandas as pd

    from breedcast.model.fit import FILES as FIT_FILES
    from breedcast.output import check_destination
    from breedcast.simulation.result import FILES as DATA_FILES

    if out:
        for name, files in {"data": DATA_FILES, **dict.fromkeys(_METHODS, FIT_FILES)}.items():
            check_destination(out / name, files, overwrite=overwrite)
    simulation = bc.simulate(_DESIGN, seed=seed)
    stdout.print(describe(_DESIGN, simulation))

    results: dict[str, bc.Simulation | bc.Fit] = {"data": simulation}
    rows = []
    for method in _METHODS:
        started = time.perf_counter()
        results[method] = fit = bc.fit(
            simulation.genotypes, simulation.phenotypes, trait="y", method=method, seed=seed, threads=threads
        )
        candidates = fit.breeding_values.query("records == 0").merge(simulation.truth, on="id")
        accuracy = candidates["gebv"].corr(candidates["breeding_value"])
        rows.append((method, accuracy, fit.summary["traits"]["y"]["h2"]["mean"], time.perf_counter() - started))

    stdout.print(f"\nAccuracy on the {len(candidates):,} animals without records", style="bold")
    show_table(pd.DataFrame(rows, columns=["method", "accuracy", "h2", "seconds"]))
    stdout.print(f"The top candidates among them, by {method}", style="bold")
    show_table(
        candidates.head(TOP)[["id", "gebv", "sd", "reliability", "breeding_value"]].rename(
            columns={"breeding_value": "true value"}
        )
    )
    if out:
        for name, result in results.items():
            result.save(out / name, overwrite=overwrite)
    stdout.print(f"The data and both fits are in {out}" if out else "Add --out DIR to keep the data and both fits.")
