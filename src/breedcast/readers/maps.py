"""Tables that describe markers: their chromosome, position and alleles."""

import re
from dataclasses import replace

import pandas as pd

from breedcast.errors import InputError, counted, some_of
from breedcast.genotypes.store import Genotypes
from breedcast.readers.names import checked_markers
from breedcast.readers.table import Table, TableSource, read_table
from breedcast.readers.text import MISSING_WORDS

_WORDS = {
    "marker": r"(snp|marker|locus|variant|rs)s?([\W_]?(id|name))?#?",
    "chromosome": r"#?(chr|chrom|chromosome)",
    "position": r"pos|position|bp|map[\W_]?info",
    "effect_allele": r"effect[\W_]?allele|counted|alt|a1",
    "other_allele": r"other[\W_]?allele|ref|a2",
}
HEADINGS = {column: re.compile(words, re.IGNORECASE) for column, words in _WORDS.items()}

_PLACES = ["chromosome", "position"]
PLINK_COLUMNS = ["chromosome", "marker", "centimorgans", "position"]


def describes_markers(heading: str) -> bool:
    """For the columns between a table's marker names and its calls, where an individual could be called A1."""
    return any(HEADINGS[column].fullmatch(heading.strip()) for column in _PLACES)


def described_markers(table: Table) -> pd.DataFrame:
    """A `marker_table`. Without a column that is headed as the names, they are in the first."""
    names = [str(name) for name in table.cells.columns]
    chosen = {"marker": next((name for name in names if name.casefold() in ("name", "id")), names[0])}
    chosen |= {
        column: name for name in reversed(names) for column, heading in HEADINGS.items() if heading.fullmatch(name)
    }
    text = pd.DataFrame({column: table.column(name) for column, name in chosen.items()})
    for column in set(_PLACES) & set(chosen):
        text[column] = text[column].mask(text[column].str.casefold().isin(MISSING_WORDS), "")
    return checked_markers(text, lambda k: table.place(text.index[k]))


def read_map(source: TableSource) -> tuple[pd.DataFrame, str]:
    """A `marker_table`, and what messages call it."""
    table = read_table(source, label="the map", header_with=HEADINGS["chromosome"], header_optional=True)
    if table.cells.columns[0] == "1":
        if len(table.cells.columns) != len(PLINK_COLUMNS):
            raise InputError(f"{table.source} has no column headed chromosome. Give marker, chromosome and position.")
        table = replace(table, cells=table.cells.set_axis(PLINK_COLUMNS, axis=1))
    return described_markers(table), table.source


def with_map(genotypes: Genotypes, markers: pd.DataFrame, source: str) -> Genotypes:
    """What the map says takes the place of what the genotypes did, but their own alleles stay."""
    own = genotypes.markers
    if genotypes.numbered:
        if len(markers) != len(own):
            raise InputError(
                f"{source} has {counted(len(markers), 'marker')}, and {genotypes.source} has {len(own):,}. "
                "Give the map of these genotypes, in their order."
            )
        return replace(genotypes, markers=markers, numbered=False)
    listed = own["marker"].isin(markers["marker"])
    if not listed.any():
        raise InputError(
            f"No marker in {source} ({some_of(markers['marker'], 3)}) is in {genotypes.source} "
            f"({some_of(own['marker'], 3)}). Use the same names in both."
        )
    found = own[["marker"]].merge(markers, how="left")
    columns = _PLACES + (
        ["effect_allele", "other_allele"] if (own["effect_allele"] + own["other_allele"] == "").all() else []
    )
    return replace(genotypes, markers=own.assign(**{name: found[name].where(listed, own[name]) for name in columns}))
