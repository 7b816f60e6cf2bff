"""What the sweep's 8-bit arithmetic does to a posterior.

    python -m verification.rounding

The sweep and its double-precision twin run on the same random numbers, at fixed variances, so that all of the
difference between them is rounding. Fails if that changes the breeding values' means or SDs by 0.5% of their SD,
a tenth of the Monte Carlo error that counts as converged.
"""

import sys

import numpy as np

import breedcast as bc
from breedcast.sampler.markers import Markers
from breedcast.sampler.terms import Residual
from tests.helpers import FixedVariances, centred, exact_sweep, marker_design, sweep_noise, unpack

SWEEPS, BURN_IN, LIMIT = 500, 50, 0.005
CASES = {
    "plain": {},
    "25% of calls missing": {"missing": 0.25},
    "weights from 1 to 1,000": {"heaviest": 1000},
    "a record 40 SDs out": {"outlier": 40},
    "h2 0.95": {"h2": 0.95},
    "1% of markers with 90% of the variance": {"large": 891},
}


def compare(dense, *, missing=0.0, heaviest=1, outlier=0, h2=0.3, large=1):
    """The root mean square difference in posterior means, and the mean difference in SDs, as shares of the SD."""
    rng = np.random.default_rng(0)
    dense = np.where(rng.random(dense.shape) < missing, np.nan, dense)
    x, weights = np.asfortranarray(centred(dense)), float(heaviest) ** rng.random(len(dense))
    weights /= weights.mean()
    variances = np.where(rng.random(x.shape[1]) < 0.01, large, 1.0)
    variances *= h2 / (variances @ x.var(axis=0))
    records = x @ rng.normal(scale=np.sqrt(variances)) + rng.normal(scale=np.sqrt((1 - h2) / weights))
    records[0] += outlier

    markers = Markers(marker_design(dense, weights), FixedVariances(variances))
    residual, exact_residual, effects = Residual(records.copy(), weights, 1 - h2), records.copy(), 0 * variances
    draws = np.empty((2, SWEEPS, len(variances)))
    for sweep in range(SWEEPS):
        markers.redraw_effects(residual, np.random.default_rng(sweep))
        exact_sweep(x, weights, exact_residual, effects, variances, 1 - h2, sweep_noise(markers))
        draws[:, sweep] = markers.effects, effects

    ours, exact = draws[:, BURN_IN:] @ x.T
    sds = exact.std(axis=0)
    return np.sqrt(np.mean(((ours - exact).mean(axis=0) / sds) ** 2)), np.mean(ours.std(axis=0) / sds) - 1


def main():
    genotypes = bc.simulate("qtlmas15").genotypes
    dense = unpack(genotypes.calls)[::3]
    dense = dense[:, dense.var(axis=0) > 0][:, :3000]
    worst = 0
    print("| Case | Means | SDs |\n|---|---|---|")
    for name, options in CASES.items():
        means, sds = compare(dense, **options)
        print(f"| {name} | {means:.2%} | {sds:+.3%} |", flush=True)
        worst = max(worst, means, abs(sds))
    sys.exit(0 if worst < LIMIT else 1)


if __name__ == "__main__":
    main()
