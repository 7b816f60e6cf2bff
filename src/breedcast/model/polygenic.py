"""The parts of breeding values that pass between relatives."""

from __future__ import annotations

import logging
import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from breedcast.errors import InputError, counted, some_of
from breedcast.model.parts import Part
from breedcast.readers.pedigree import read_pedigree
from breedcast.relatives import Pedigree, Relatives

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PolygenicModel:
    individuals: pd.DataFrame
    """Those that have draws: id, effect, self_relationship, and left_over, the share of `variance` that their
    draws lack."""
    draws: NDArray[np.float32]
    variance: float
    pedigree: Pedigree | None
    """The whole of it. A relationship matrix is not kept, so all of its individuals have draws."""

    def relatives(self, given: Relatives | None) -> Relatives:
        """What is known of relationships, when a prediction brings its own."""
        if given is None:
            return self.pedigree or Pedigree.unrelated(pd.Index(self.individuals["id"]), "the model")
        if isinstance(given, Pedigree) != (self.pedigree is not None):
            flag = "--pedigree" if self.pedigree else "--relationship"
            raise InputError(f"The model was fitted with {flag}. Give the new individuals' relatives the same way.")
        return self._joined(self.pedigree, given) if self.pedigree and isinstance(given, Pedigree) else given

    def part(self, relatives: Relatives, ids: pd.Index[str]) -> Part:
        """Individuals that `relatives` lacks are taken as unrelated."""
        table = self.individuals.set_index("id")
        wanted = table.index.union(ids, sort=False)
        relatives = relatives.including(wanted).needed_for(wanted)
        extension, rows = relatives.extension(table.index), relatives.ids.get_indexer(ids)
        stored = table.reindex(ids)
        unstored = pd.DataFrame(
            {"left_over": extension.left_over[rows], "self_relationship": relatives.self_relationships[rows]}, ids
        )
        left_over, prior = self.variance * stored.fillna(unstored)[list(unstored)].to_numpy().T
        return Part(
            extension.predict(table["effect"].to_numpy()[None])[0, rows],
            lambda chosen: extension.predict(self.draws[chosen])[:, rows],
            lambda: (left_over, prior),
        )

    def has_relatives(self, part: Part) -> NDArray[np.bool_]:
        """Without a recorded relative, the part is zero but for rounding."""
        return np.abs(part.mean) > 1e-9 * math.sqrt(self.variance)

    def _joined(self, trained: Pedigree, given: Pedigree) -> Pedigree:
        """The new pedigree's parents hold where it names any, except for individuals that have draws."""
        old, new = trained.table, given.table
        settled, informative = (
            old[old["id"].isin(self.individuals["id"])],
            new[(new[["sire", "dam"]] != "").any(axis=1)],
        )
        both = settled.merge(informative, on="id")
        if len(changed := both["id"][(both["sire_x"] != both["sire_y"]) | (both["dam_x"] != both["dam_y"])]):
            log.warning(
                "%s has other parents than the model for %s (%s). Their values stay; fit again to update them.",
                given.source,
                counted(len(changed), "individual"),
                some_of(changed, 3),
            )
        return read_pedigree(pd.concat([settled, informative, old, new], ignore_index=True).drop_duplicates("id"))


class Ungenotyped:
    """Gives a pedigree's ungenotyped individuals the marker part that their genotyped relatives predict for them.

    This is the regression through A, around the generalised least-squares mean of the founders.
    """

    def __init__(self, pedigree: Pedigree, genotyped: pd.Index[str]) -> None:
        self.pedigree = pedigree.including(genotyped)
        self._rows, self._extension = self.pedigree.ids.get_indexer(genotyped), self.pedigree.extension(genotyped)
        whitening, ones = self.pedigree.whitening, self._extension.predict(np.ones((1, len(genotyped))))[0]
        weights = (whitening @ ones @ whitening)[self._rows]
        self._mean_weights = weights / weights.sum()

    def complete(self, part: Part, variance: float) -> Part:
        """`variance` is that of the marker part among unrelated individuals."""
        left_over, prior = variance * self._extension.left_over, variance * self.pedigree.self_relationships
        left_over[self._rows], prior[self._rows] = part.variances()
        mean = self._spread(part.mean[None])[0]
        return Part(mean, lambda chosen: self._spread(part.draws(chosen)), lambda: (left_over, prior))

    def _spread(self, values: NDArray[np.floating]) -> NDArray[np.float64]:
        base = (values @ self._mean_weights)[:, None]
        return np.asarray(self._extension.predict(values - base) + base)
