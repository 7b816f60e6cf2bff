"""With the records shuffled among the animals, nothing may seem predictable.

    python -m verification.permutation

Fails if a method's validated correlation is three standard errors from zero, or if two-step reports an h2 of 0.05.
"""

import sys

import numpy as np

import breedcast as bc
from breedcast.methods import METHODS


def main():
    simulation = bc.simulate("qtlmas15")
    records = simulation.phenotypes.assign(y=np.random.default_rng(0).permutation(simulation.phenotypes["y"]))
    data = {"genotypes": simulation.genotypes, "phenotypes": records, "trait": "y"}
    # A leak would show in short chains as well as in long ones.
    table = bc.compare(**data, methods=list(METHODS), pedigree=simulation.pedigree, iterations=1000, chains=1).table
    print(table[["method", "correlation", "correlation_se"]].round(3).to_string(index=False))
    h2 = [
        bc.fit(**data, method=method).summary["traits"]["y"]["h2"]["mean"] for method in ("two-step", bc.TwoStep(df=4))
    ]
    print(f"Two-step's h2 is {h2[0]:.3f}, and {h2[1]:.3f} when it may not fall back to SNP-BLUP")
    sys.exit(0 if (table["correlation"].abs() < 3 * table["correlation_se"]).all() and max(h2) < 0.05 else 1)


if __name__ == "__main__":
    main()
