"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Group, Parameter

import breedcast as bc
from breedcast.errors import InputError

INPUT, MODEL, VALIDATION, PRIOR, RUN, OUTPUT = (
    Group.create_ordered(name) for name in ("Input", "Model", "Validation", "Priors", "Run", "Output")
)

Geno = Annotated[
    Path | None,
    Parameter(group=INPUT, help="A PLINK .bed or its prefix, or a table of numbers with individuals in rows."),
]
Coding = Annotated[
    Literal["012", "101", "01"] | None,
    Parameter(group=INPUT, help="A genotype table's range: 0/1/2, -1/0/1 or 0/1. By default, told from the table."),
]
MissingCalls = Annotated[
    tuple[str, ...],
    Parameter(
        group=INPUT, show_default=False, help="A genotype table's code for no call, besides blank, NA, 9, -9 and 5."
    ),
]
Pedigree = Annotated[Path | None, Parameter(group=INPUT, help="A table of ID, sire and dam, for a polygenic term.")]
Relationship = Annotated[
    Path | None, Parameter(group=INPUT, help="A square matrix of relationships with IDs, in place of a pedigree.")
]
Threads = Annotated[
    int | None, Parameter(group=RUN, help="By default, one for each processor. Results don't depend on it.")
]
Seed = Annotated[int, Parameter(group=RUN, help="The same seed gives the same results on one machine.")]
Overwrite = Annotated[bool, Parameter(group=OUTPUT, show_default=False, help="Replace earlier results at --out.")]


def read_geno(geno: Path | None, coding: Coding, missing_call: MissingCalls) -> "bc.Genotypes | None":
    if geno is None and (coding or missing_call):
        raise InputError("--coding and --missing-call say how to read --geno. Add it, or leave them out.")
    return None if geno is None else bc.read_genotypes(geno, coding=coding, missing_calls=missing_call)
