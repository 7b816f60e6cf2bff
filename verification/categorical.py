"""qtlmas2010's binary trait, and its quantitative one cut into four classes, beside BGLR under the same priors.

    python -m verification.categorical DATA_FOLDER RSCRIPT

Fails below a correlation of 0.99. The speeds are of one chain on one thread, so leave the machine idle meanwhile.
"""

import logging
import shlex
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import breedcast as bc
from benchmarks.processes import run
from breedcast.genotypes.counts import centred_values

CASES = [
    ("binary", bc.SnpBlup, "BRR"),
    ("binary", bc.BayesC, "BayesC"),
    ("binary", bc.Lasso, "BL"),
    ("four", bc.SnpBlup, "BRR"),
]
ITERATIONS = 6000


def main():
    logging.disable(logging.WARNING)
    public, rscript, lowest = Path(sys.argv[1], "qtlmas2010"), shlex.split(sys.argv[2]), 1
    genotypes = bc.read_genotypes(public / "qtlmas2010.bed")
    records = pd.read_csv(public / "phenotypes.csv", dtype={"id": str}).set_index("id").loc[genotypes.ids]
    records["four"] = pd.qcut(records["q"], [0, 0.1, 0.5, 0.8, 1], labels=False)
    print("| Trait | Method | Correlation | BGLR, an iteration | Ours is faster by |\n" + "|---" * 5 + "|")
    with tempfile.TemporaryDirectory() as folder:
        calls = genotypes.calls
        calls.expand(np.arange(calls.n_markers), centred_values(calls.counts.means)).tofile(Path(folder, "calls.bin"))
        for trait, method, model in CASES:
            records[trait].to_csv(Path(folder, "classes.txt"), index=False, header=False)
            command = [*rscript, Path(__file__).with_suffix(".R"), folder, ITERATIONS, model]
            seconds, *theirs = map(float, run(command, {"OPENBLAS_NUM_THREADS": "1"}).lines[-1].split())
            options = {"categorical": trait, "method": method(priors="bglr"), "min_maf": 0}
            values = bc.fit(genotypes, records[trait], **options).breeding_values.set_index("id")["gebv"]
            timed = bc.fit(genotypes, records[trait], iterations=ITERATIONS, chains=1, threads=1, **options)
            ratio = seconds * ITERATIONS / timed.summary["traits"][trait]["sampling_seconds"]
            correlation = np.corrcoef(values[genotypes.ids], theirs)[0, 1]
            print(
                f"| {trait} | {method.name} | {correlation:.4f} | {1000 * seconds:.2f} ms | {ratio:.1f}x |", flush=True
            )
            lowest = min(lowest, correlation)
    sys.exit(0 if lowest >= 0.99 else 1)


if __name__ == "__main__":
    main()
