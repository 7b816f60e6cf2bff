"""A whole fit: each trait's model and values, on the chosen base, and set against the previous fit."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import pandas as pd

from breedcast.checkpoints import Checkpoints
from breedcast.design.training import TrainingSet
from breedcast.errors import InputError, counted, some_of
from breedcast.methods.base import Method
from breedcast.methods.results import Population, trait_fit
from breedcast.methods.starts import start_from
from breedcast.methods.summary import trait_summary
from breedcast.model.changes import changes_between, summarise_changes
from breedcast.model.fit import Fit
from breedcast.model.storage import read_model, write_model
from breedcast.report.verdict import doubts
from breedcast.sampler.run import Sampler
from breedcast.study import Study
from breedcast.traits import for_each_trait

log = logging.getLogger(__name__)

_RESULT = "result"


@dataclass(frozen=True)
class Evaluation:
    study: Study
    method: Method
    index: Mapping[str, float] | None
    base: pd.Index[str] | None
    previous: Fit | None

    def check(self) -> None:
        if self.base is not None:
            self._check_base(self.base)
        traits = [training.trait for training in self.study.trainings]
        if self.previous and (new := [trait for trait in traits if trait not in self.previous.traits]):
            lack = f"The previous fit has {some_of(self.previous.traits)}, and not {some_of(new)}"
            if new == traits:
                raise InputError(f"{lack}. Give --previous a fit of these traits.")
            log.warning("%s.", lack)

    def _check_base(self, base: pd.Index[str]) -> None:
        if (absent := base[~base.isin(self._population.ids)]).size == base.size:
            raise InputError(
                f"No ID of the base ({some_of(base, 3)}) gets a breeding value ({some_of(self._population.ids, 3)}). "
                "Give --base individuals that are genotyped or in the pedigree."
            )
        if absent.size:
            lack = f"{absent.size:,} of the base's {counted(base.size, 'individual')} ({some_of(absent, 3)})"
            log.warning("%s get no breeding value, so the zero is the mean of the others.", lack)

    @property
    def settings(self) -> dict[str, Any]:
        base = None if self.base is None else int(self.base.isin(self._population.ids).sum())
        return {**self.method.settings(), "index": self.index, "base_individuals": base}

    def run(self, checkpoints: Checkpoints) -> Fit:
        study, sampler = self.study, self.study.sampler
        # A chain takes one worker; on this machine, REML takes them all.
        each = sampler.chains if self.method.runs_chains else 1 if sampler.workers.is_remote else sampler.workers.slots
        at_once = (
            -(-sampler.workers.slots // each) if sampler.workers.is_remote else max(sampler.workers.slots // each, 1)
        )
        job = partial(self._resumed, checkpoints)
        fits, failed = for_each_trait(job, study.trainings, study.failures, sampler.workers, at_once)
        if self.index and (lacking := [trait for trait in self.index if trait in failed]):
            log.warning("There is no selection index, for want of %s.", some_of(lacking))
        summary = study.summary(
            self.settings, {name: part for fit in fits for name, part in fit.summary.items()}, failed
        )
        excluded = pd.concat(fit.excluded for fit in fits).drop_duplicates(ignore_index=True)
        return Fit([trait for fit in fits for trait in fit.by_trait.values()], excluded, summary)

    def _resumed(self, checkpoints: Checkpoints, training: TrainingSet) -> Fit:
        """A trait's result takes the place of its chains' checkpoints. Its summary is that of the trait alone."""
        trait, steps = training.trait, checkpoints.within(training.trait)
        if not (fit := checkpoints.read(f"{_RESULT} {trait}", lambda path: Fit(*read_model(path)))):
            fit = self._with_changes(self._fitted(training, replace(self.study.sampler, checkpoints=steps)))
            if training is not self.study.trainings[-1] and checkpoints.is_due(1, final=True):
                write = partial(write_model, traits=[fit.by_trait[trait]], excluded=fit.excluded, summary=fit.summary)
                if checkpoints.write(f"{_RESULT} {trait}", write):
                    steps.clear()
        for doubt in doubts(fit.summary[trait]):
            log.warning("%s: %s", trait, doubt)
        return fit

    def _fitted(self, training: TrainingSet, sampler: Sampler) -> Fit:
        if sampler.workers.is_remote and not self.method.runs_chains:
            whole = replace(sampler, checkpoints=Checkpoints(), show_progress=False)
            return whole.map(training.trait, replace(self, previous=None)._fit_here, [training])[0]
        return self._fit_here(training, sampler)

    def _fit_here(self, training: TrainingSet, sampler: Sampler) -> Fit:
        training = self.study.for_method(self.method, training)
        if self.previous and training.trait in self.previous.traits and self.method.runs_chains:
            sampler = replace(sampler, start=start_from(self.previous, training, sampler.chains))
        outcome = self.method.fit(training, sampler)
        fit = trait_fit(outcome, self._population, sampler.pool)
        fit = fit if self.base is None else fit.on_base(self.base)
        return Fit([fit], self.study.excluded(outcome.training), {training.trait: trait_summary(outcome)})

    def _with_changes(self, fit: Fit) -> Fit:
        [(trait, now)] = fit.by_trait.items()
        if not (self.previous and (before := self.previous.by_trait.get(trait))):
            return fit
        changes = changes_between(before.breeding_values, now.breeding_values)
        summary = {"previous": summarise_changes(changes, len(before.breeding_values), len(now.breeding_values))}
        return Fit([replace(now, changes=changes)], fit.excluded, {trait: fit.summary[trait] | summary})

    @cached_property
    def _population(self) -> Population:
        return Population(self.study.genotypes, self.study.relatives, uses_markers=self.method.uses_markers)
