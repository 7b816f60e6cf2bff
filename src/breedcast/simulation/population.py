"""From founders, a pedigree and QTL to a data set."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from breedcast.genotypes.calls import Calls, chunk_ranges, chunk_size
from breedcast.genotypes.packed import PackedCalls
from breedcast.genotypes.store import Genotypes
from breedcast.simulation.genome import Genome
from breedcast.simulation.qtl import AdditiveQtl, QtlPair
from breedcast.simulation.result import Simulation

UNKNOWN = -1
_STRUCTURE = ["sire", "dam", "genotyped", "recorded"]


@dataclass(frozen=True)
class Trait:
    qtl: Sequence[AdditiveQtl | QtlPair]
    noise: ArrayLike
    """The residual variance over the genetic one; by genotyped animal if it varies."""
    fixed: ArrayLike = 0.0
    """What is added to the records."""


@dataclass(frozen=True)
class Population:
    genome: Genome
    founders: NDArray[np.uint8]
    chip: NDArray[np.intp]
    animals: pd.DataFrame
    """Founders first, and parents before their progeny. `sire` and `dam` are row numbers, `genotyped` and `recorded`
    are flags, and `id` and any other columns go into the records."""

    def observe(self, design: str, traits: Mapping[str, Trait], rng: np.random.Generator) -> Simulation:
        calls, values = self._calls_and_values(traits, rng)
        animals = self.animals[self.animals["genotyped"]].reset_index(drop=True)
        records, truths, recorded = animals.drop(columns=_STRUCTURE), [], animals["recorded"].to_numpy()
        for (name, trait), own in zip(traits.items(), values, strict=True):
            breeding, genetic = (column - column[recorded].mean() for column in own)
            records[name] = genetic + rng.normal(
                scale=np.sqrt(genetic.var() * np.asarray(trait.noise)), size=len(own.T)
            )
            records[name] += np.asarray(trait.fixed)
            truths.append(animals[["id"]].assign(breeding_value=breeding, genetic_value=genetic, trait=name))
        truth, ids = pd.concat(truths, ignore_index=True), pd.Index(animals["id"]).rename(None)
        names = np.append(self.animals["id"], "0")
        pedigree = self.animals[["id"]].assign(sire=names[self.animals["sire"]], dam=names[self.animals["dam"]])
        return Simulation(
            Genotypes(ids, self.genome.markers(self.chip), calls, source=f"the {design} simulation"),
            phenotypes=records[recorded].reset_index(drop=True),
            pedigree=pedigree.astype("str"),
            truth=truth if len(traits) > 1 else truth.drop(columns="trait"),
            withheld=records[~recorded].reset_index(drop=True),
            qtl=pd.concat((self._describe(name, trait) for name, trait in traits.items()), ignore_index=True),
        )

    def _calls_and_values(
        self, traits: Mapping[str, Trait], rng: np.random.Generator
    ) -> tuple[Calls, NDArray[np.float64]]:
        """Of the genotyped. The values are by trait, then breeding and genetic, then animal."""
        values = []

        def of_trait(trait: Trait, animals: NDArray[np.uint8]) -> NDArray[np.float64]:
            parts = [(qtl.breeding_values(animals, self.founders), qtl.genetic_values(animals)) for qtl in trait.qtl]
            return np.asarray(np.sum(parts, axis=0))

        def chunks() -> Iterator[NDArray[np.uint8]]:
            genotyped = self._genotyped(rng)
            for chunk in chunk_ranges(self.animals["genotyped"].sum(), chunk_size(self.genome.size)):
                animals = np.array([next(genotyped) for _ in chunk])
                values.append([of_trait(trait, animals) for trait in traits.values()])
                yield (animals[:, 0] + animals[:, 1]).take(self.chip, axis=1)

        calls = PackedCalls.from_individual_chunks(chunks(), len(self.chip))
        return calls, np.concatenate(values, axis=-1)

    def _genotyped(self, rng: np.random.Generator) -> Iterator[NDArray[np.uint8]]:
        """Each one's haplotypes, the paternal first. Those of parents are kept, as bits."""
        matings = self.animals[["sire", "dam"]].to_numpy()
        parents, kept = set(matings.ravel().tolist()), dict[int, NDArray[np.uint8]]()
        for row, (mating, genotyped) in enumerate(zip(matings.tolist(), self.animals["genotyped"], strict=True)):
            if row < len(self.founders):
                animal = self.founders[row]
            else:
                pair = (np.unpackbits(kept[parent], axis=1, count=self.genome.size) for parent in mating)
                animal = np.array([self.genome.gamete(parent, rng) for parent in pair])
            if row in parents:
                kept[row] = np.packbits(animal, axis=1)
            if genotyped:
                yield animal

    def _describe(self, name: str, trait: Trait) -> pd.DataFrame:
        effects = pd.concat(pd.Series(qtl.average_effects(self.founders)) for qtl in trait.qtl).sort_index()
        places = self.genome.markers(effects.index.to_numpy())
        return places[["chromosome", "position"]].assign(trait=name, effect=effects.to_numpy())


def generations(sizes: Sequence[int], sires: int, dams: int, rng: np.random.Generator) -> pd.DataFrame:
    """sire, dam, sex and generation. Generation 0 is the founders, who all breed.

    Later parents are picked at random from the generation before, and each dam has one mate.
    """
    tables = [pd.DataFrame({"sire": UNKNOWN, "dam": UNKNOWN, "sex": ["M"] * sires + ["F"] * dams, "generation": 0})]
    for generation, size in enumerate(sizes, start=1):
        males, females = (
            rng.permutation(tables[-1].index[tables[-1]["sex"] == sex])[:count]
            for sex, count in (("M", sires), ("F", dams))
        )
        families, first = np.arange(size) * len(females) // size, tables[-1].index[-1] + 1
        columns = {"sire": males[families % len(males)], "dam": females[families], "generation": generation}
        table = pd.DataFrame(columns, index=range(first, first + size))
        tables.append(table.assign(sex=np.resize(["M", "F"], size)))
    return pd.concat(tables, ignore_index=True)


def numbered(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{number:0{len(str(count))}}" for number in range(1, count + 1)]
