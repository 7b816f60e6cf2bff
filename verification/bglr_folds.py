"""BGLR's five priors on the folds, targets and chain length of verification.comparison.

    python -m verification.bglr_folds DATA_FOLDER RSCRIPT [SET ...]

BGLR would need a row of genotypes for each of soybean's plots, so it gets each line's mean deviation from the
environments' means, weighted for the number of plots.
"""

import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import breedcast as bc
from breedcast import defaults
from breedcast.genotypes.counts import centred_values
from breedcast.genotypes.quality import MarkerFilters
from breedcast.metrics import scores
from verification.public_sets import ITERATIONS, SETS, compare_on

MODELS = "BRR", "BayesA", "BayesB", "BayesC", "BL"


def records_for_bglr(table, trait, options):
    """By ID: y, weight, and any one fixed and one random factor."""
    ids = table[options.get("id", table.columns[0])].astype(str)
    if ids.is_unique:
        terms = {kind: table[options[kind]] for kind in ("fixed", "random") if kind in options}
        return pd.DataFrame({"y": table[trait], "weight": 1, **terms}).set_index(ids).dropna()
    plots = (table[trait] - table.groupby("environ")[trait].transform("mean")).groupby(ids)
    within = plots.var().mean()
    between = plots.mean().var() - (within / plots.count()).mean()
    return pd.DataFrame({"y": plots.mean(), "weight": 1 / (1 + within / between / plots.count())}).dropna()


def predict(rscript, genotypes, records):
    """Each model's values for the records that have a fold."""
    individuals = genotypes.ids.get_indexer(records.index)
    kept = np.flatnonzero(
        MarkerFilters(defaults.MIN_MAF).faults(genotypes.calls.count(individuals), genotypes.ploidy) == ""
    )
    calls = genotypes.calls.take(individuals, kept)
    with tempfile.TemporaryDirectory() as folder:
        calls.expand(np.arange(len(kept)), centred_values(calls.counts.means)).tofile(Path(folder, "calls.bin"))
        records.to_csv(Path(folder, "records.csv"), index=False)
        script = Path(__file__).with_suffix(".R")
        subprocess.run([*shlex.split(rscript), script, folder, str(ITERATIONS), *MODELS], check=True)
        return pd.read_csv(Path(folder, "predictions.csv")).set_index(records.index)


def main():
    folder, rscript = Path(sys.argv[1]), sys.argv[2]
    for name in sys.argv[3:] or SETS:
        genotype_file, record_file, options = SETS[name]
        genotypes, table = bc.read_genotypes(folder / name / genotype_file), pd.read_csv(folder / name / record_file)
        # Only the folds and the targets of this comparison are used.
        for trait, rows in compare_on(folder, name, "snp-blup", iterations=5).predictions.groupby("trait"):
            records = records_for_bglr(table, trait, options)
            records = records[records.index.isin(genotypes.ids)]
            records["fold"] = pd.factorize(rows.set_index("id")["fold"].reindex(records.index))[0]
            found = scores(rows, predict(rscript, genotypes, records).loc[rows["id"]])["correlation"]
            print(f"{name}, {trait}: {found.round(4).to_dict()}", flush=True)


if __name__ == "__main__":
    main()
