"""Simulated populations whose true breeding values are known."""

from collections.abc import Callable
from typing import Any

import numpy as np

from breedcast import defaults
from breedcast.errors import InputError, did_you_mean, flag, require_whole, some_of
from breedcast.simulation.custom import Custom
from breedcast.simulation.dairy import dairy
from breedcast.simulation.qtlmas12 import qtlmas12
from breedcast.simulation.qtlmas15 import qtlmas15
from breedcast.simulation.result import Simulation

__all__ = ["Simulation", "simulate"]

LOOK_ALIKES: dict[str, Callable[[np.random.Generator], Simulation]] = {
    design.__name__: design for design in (qtlmas15, qtlmas12, dairy)
}


def simulate(
    design: str = defaults.DESIGN,
    *,
    individuals: int | None = None,
    markers: int | None = None,
    chromosomes: int | None = None,
    qtl: int | None = None,
    h2: float | None = None,
    seed: int = defaults.SEED,
) -> Simulation:
    """Simulate a population of your own size, or a look-alike that has a published set's shape and none of its data.

    Args:
        design: "custom", which takes the sizes below; or "qtlmas15", "qtlmas12" or "dairy".
        individuals: Genotyped, in five generations, of which the last has no records; 2,500 by default.
        markers: 10,000 by default.
        chromosomes: Of one Morgan each; 10 by default.
        qtl: With normal effects, and not among the markers; 100 by default.
        h2: 0.3 by default.
        seed: The same seed gives the same data.
    """
    sizes = {"individuals": individuals, "markers": markers, "chromosomes": chromosomes, "qtl": qtl, "h2": h2}
    given: dict[str, Any] = {name: size for name, size in sizes.items() if size is not None}
    if design not in (names := [defaults.DESIGN, *LOOK_ALIKES]):
        raise InputError(f"There is no design {design!r}.{did_you_mean(design, names)} Choose from {some_of(names)}.")
    if given and design in LOOK_ALIKES:
        raise InputError(f"{design} has its paper's size. Leave out {flag(next(iter(given)))}, or use --design custom.")
    require_whole("--seed", seed, 0)
    return LOOK_ALIKES.get(design, Custom(**given))(np.random.default_rng(seed))
