from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import breedcast as bc
from breedcast.cli.display import show_ending, stdout
from breedcast.cli.model_options import NO_CHECK_OPTIONS, CheckOptions
from breedcast.cli.options import INPUT, MODEL, OUTPUT, Config, Overwrite
from breedcast.errors import InputError


def check(
    *,
    data: CheckOptions = NO_CHECK_OPTIONS,
    pheno: Annotated[Path | None, Parameter(group=INPUT)] = None,
    trait: Annotated[tuple[str, ...], Parameter(group=INPUT, show_default=False)] = (),
    fixed: Annotated[str | None, Parameter(group=MODEL)] = None,
    out: Annotated[Path, Parameter(group=OUTPUT)],
    overwrite: Overwrite = False,
    _config: Config = None,
) -> None:
    """Look for what is wrong in genotypes, records and a pedigree, and say what a fit would leave out.

    Args:
        pheno: A table of records, with an ID column.
        trait: A column to check. By default, every column of measurements.
        fixed: Effects to take off the records before looking for outliers, such as "C(herd) + age".
        out: The folder for the tables and the report.
    """
    from breedcast.checks.inspection import FILES
    from breedcast.output import check_destination

    if not data.geno:
        raise InputError("There are no genotypes to check. Add --geno.")
    if pheno is None and (trait or fixed or data.id or data.missing):
        raise InputError("--trait, --id, --fixed and --missing are about the records. Add --pheno, or leave them out.")
    check_destination(out, FILES, overwrite=overwrite)
    result = bc.check(**data.arguments(), phenotypes=pheno, trait=trait, fixed=fixed)
    result.save(out, overwrite=overwrite)
    stdout.print(str(result))
    show_ending(out, {})
