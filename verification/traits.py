"""Additive traits with any number of QTL, on the families and genome of qtlmas15; and how fits are judged."""

import numpy as np
import pandas as pd

import breedcast as bc
from breedcast.genotypes.counts import centred_values

HERITABILITY = 0.3


def simulate_trait(qtl, seed):
    """Genotypes, records and true values. The QTL are markers with normal effects, and are taken off the chip."""
    simulation, rng = bc.simulate("qtlmas15", seed=seed), np.random.default_rng([seed, qtl])
    genotypes, recorded = simulation.genotypes, simulation.phenotypes["id"]
    calls, effects = genotypes.calls, np.zeros(genotypes.calls.n_markers)
    effects[rng.choice(np.flatnonzero(abs(genotypes.frequencies - 0.5) < 0.45), qtl, replace=False)] = rng.normal(
        size=qtl
    )
    true = pd.Series(calls.sum_over_markers(centred_values(calls.counts.means) * effects[:, None]), genotypes.ids)
    true = (true - true[recorded].mean()) / true[recorded].std() * np.sqrt(HERITABILITY)
    records = true[recorded] + rng.normal(scale=np.sqrt(1 - HERITABILITY), size=len(recorded))
    return genotypes.take(np.arange(calls.n_individuals), np.flatnonzero(effects == 0)), records.rename("y"), true


def judge(fit, true):
    """How the values of the individuals without records compare with the truth, which is by ID."""
    candidates, summary = fit.breeding_values.query("records == 0").set_index("id"), fit.summary["traits"]["y"]
    predicted, true = candidates["gebv"], true[candidates.index]
    return {
        "accuracy": predicted.corr(true),
        "slope": predicted.cov(true) / predicted.var(),
        "coverage": np.mean((predicted - true).abs() < 1.96 * candidates["sd"]),
        "reliability": candidates["reliability"].mean(),
        "h2": summary["h2"]["mean"],
        "converged": summary["converged"],
    }
