"""Measure the speed goals, beside BGLR and plink2, and print them as tables.

    micromamba create -y -n bglr -c conda-forge r-bglr
    python -m benchmarks.goals DATA_FOLDER --rscript "micromamba run -n bglr Rscript"

It takes half an hour, and BGLR needs 19 GB of memory. Runs on Linux; leave the machine idle meanwhile.
"""

import argparse
import logging
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from numba.core.registry import cpu_target

from benchmarks import ratios, whole
from benchmarks.data import mice, population
from benchmarks.processes import note


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n| {' | '.join(header)} |\n" + "|---" * len(header) + "|")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("public", type=Path, help="the folder that holds mice/")
    parser.add_argument("--rscript", default="Rscript", help="the command that runs an R script, with BGLR installed")
    parser.add_argument("--plink2", default="plink2")
    parser.add_argument("--sizes", nargs="*", default=["2000x7168", "763x39048", "10000x50000"])
    parser.add_argument("--largest", default="100000x50000", help="the size for memory and for predict")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    print(f"Processor: {cpu_target.target_context.codegen().magic_tuple()[1]}")

    columns = {}
    for size in arguments.sizes:
        note(size)
        data = population(*map(int, size.split("x")))
        rows, theirs = ratios.against_bglr(arguments.rscript, data.genotypes, data.phenotypes)
        columns["{:,} x {:,}".format(*data.genotypes.shape)] = [*rows, *ratios.variants(data, theirs)]
    note("mice")
    columns["Mice"], theirs = ratios.against_bglr(arguments.rscript, *mice(arguments.public))
    figures = [{(what, goal): figure for what, goal, figure in rows} for rows in columns.values()]
    keys = dict.fromkeys(key for column in figures for key in column)
    print_table(["What", "Goal", *columns], ([*key, *(column.get(key, "") for column in figures)] for key in keys))

    with tempfile.TemporaryDirectory() as folder:
        parts = (
            whole.on_mice(arguments.public, theirs["BRR"].seconds, Path(folder)),
            whole.one_chain_on_two_threads(),
            whole.at_scale(arguments.plink2, *map(int, arguments.largest.split("x")), Path(folder)),
        )
        print_table(["What", "Goal", "Measured"], (row for part in parts for row in part))


if __name__ == "__main__":
    main()
