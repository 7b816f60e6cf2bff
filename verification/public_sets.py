"""The public sets on which methods are compared, and who is held out of each."""

import pandas as pd

import breedcast as bc

ITERATIONS = 2000
"""Of the one chain of each fit."""

SETS = {
    "wheat": ("genotypes.csv", "phenotypes.csv", {"trait": ["E1", "E2", "E3", "E4"], "fold_column": "fold"}),
    "mice": ("mice.bed", "phenotypes.csv", {"trait": "Obesity.BodyLength", "fixed": "GENDER", "random": "cage"}),
    "pine": ("genotypes.csv.gz", "phenotypes.csv", {"trait": "DBH_Adj"}),
    "soybean": ("soybean.bed", "phenotypes.csv.gz", {"trait": "yield", "id": "strain", "fixed": "C(environ)"}),
    "qtlmas2010": ("qtlmas2010.bed", "phenotypes.csv", {"trait": "q", "truth": "true_value"}),
}


def compare_on(folder, name, methods, iterations=ITERATIONS):
    genotypes, records, options = SETS[name]
    genotypes, records = folder / name / genotypes, folder / name / records
    if name == "qtlmas2010":
        options = options | {"test_ids": pd.read_csv(records).query("generation == 3")["id"]}
    return bc.compare(genotypes, records, methods=methods, iterations=iterations, chains=1, **options)
