"""Every method on the public data, by `compare`, with the ensemble's margin over the best of the others.

    python -m verification.comparison DATA_FOLDER [SET ...]

Fails if the ensemble is ever more than 0.005 below the best single method.
"""

import sys
from pathlib import Path

from breedcast.methods import METHODS
from verification.public_sets import SETS, compare_on

MOST_BEHIND = 0.005


def main():
    folder, margins = Path(sys.argv[1]), []
    methods = [name for name, method in METHODS.items() if method.uses_markers]
    print("| Set | " + " | ".join(methods) + " | SE |\n" + "|---" * (len(methods) + 2) + "|")
    for name in sys.argv[2:] or SETS:
        for trait, rows in compare_on(folder, name, methods).table.groupby("trait"):
            found = rows.set_index("method")["correlation"][methods]
            figures = " | ".join(f"{value:.3f}" for value in [*found, rows["correlation_se"].mean()])
            print(f"| {name}, {trait} | {figures} |", flush=True)
            margins.append(found["ensemble"] - found.drop("ensemble").max())
    print(f"The ensemble's margins: {[round(float(margin), 4) for margin in margins]}")
    sys.exit(0 if min(margins) >= -MOST_BEHIND else 1)


if __name__ == "__main__":
    main()
