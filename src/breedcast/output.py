"""Writing results whole or not at all, and never over other results unasked."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import pandas as pd

from breedcast.errors import InputError, some_of

FORMULA = re.compile(r"(?![-+]?[\d.]*$)'*[-+=@\t\r]")
"""The start of text that a spreadsheet would evaluate. It is written after a ', which readers take off again."""

UNFINISHED = ".breedcast-unfinished"
"""The folder of a run's checkpoints, among its results."""

_MANIFEST = ".files"


def write_csv(table: pd.DataFrame, path: Path) -> None:
    text = {
        str(name): column.str.replace(f"^(?={FORMULA.pattern})", "'", regex=True)
        for name, column in table.items()
        if column.dtype == "str"
    }
    table.assign(**text).to_csv(path, index=False, float_format="%.9g", lineterminator="\n")


def write_tables(tables: Mapping[str, pd.DataFrame], folder: Path) -> None:
    for name, table in tables.items():
        write_csv(table, folder / f"{name}.csv")


def write_json(summary: object, path: Path) -> None:
    path.write_text(json.dumps(summary, indent=2, allow_nan=False) + "\n")


def flush(path: Path) -> None:
    """So that a file that takes another's place is whole even after a power cut."""
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def check_destination(folder: Path, names: Collection[str], *, overwrite: bool) -> None:
    """Refuse now what `publish` would refuse later, before hours of work are spent."""
    with _explaining_failure(folder):
        parent = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        tempfile.TemporaryFile(dir=parent).close()
        _move_into_place(_ready(folder, names))
        taken = [name for name in names if (folder / name).exists()]
    if folders := [name for name in taken if (folder / name).is_dir()]:
        raise InputError(f"{folder / folders[0]} is a folder, where a file must go. Choose another --out.")
    if taken and not overwrite:
        found = f"{folder} already holds {some_of(taken)}" if len(names) > 1 else f"{folder / taken[0]} already exists"
        raise InputError(f"{found}. Choose another --out, or add --overwrite.")


@contextmanager
def publish(folder: Path, names: Collection[str], *, overwrite: bool) -> Iterator[Path]:
    """Yield a place to write the named files, which then replace those in `folder` together. Other files stay.

    One renaming marks them as complete. If the process is killed after that, the next command finishes moving them.
    """
    check_destination(folder, names, overwrite=overwrite)
    with _explaining_failure(folder):
        folder.mkdir(parents=True, exist_ok=True)
        # What a killed run leaves there goes with its checkpoints.
        aside = folder / UNFINISHED if (folder / UNFINISHED).is_dir() else folder
        new = Path(tempfile.mkdtemp(prefix=".breedcast-", dir=aside))
        ready = _ready(folder, names)
        try:
            yield new
            write_json({name: (new / name).exists() for name in names}, new / _MANIFEST)
            for path in new.iterdir():
                flush(path)
            check_destination(folder, names, overwrite=overwrite)  # Another run may have finished meanwhile.
            new.replace(ready)
            _move_into_place(ready)
        finally:
            _move_into_place(ready)
            shutil.rmtree(new, ignore_errors=True)


def _ready(folder: Path, names: Collection[str]) -> Path:
    """Named after the last file, so that commands that write other files to the folder leave it alone."""
    return folder / f".breedcast-ready-{list(names)[-1]}"


def _move_into_place(ready: Path) -> None:
    """From wherever an earlier attempt stopped. Where the last file is present, all are from one run."""
    with suppress(FileNotFoundError, NotADirectoryError):
        *others, last = written = json.loads((ready / _MANIFEST).read_text())
        if others and (ready / last).exists():
            (ready.parent / last).unlink(missing_ok=True)
        for name, is_written in written.items():
            if not is_written:
                (ready.parent / name).unlink(missing_ok=True)
            elif (ready / name).exists():
                (ready / name).replace(ready.parent / name)
    shutil.rmtree(ready, ignore_errors=True)


@contextmanager
def _explaining_failure(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror or error}. Mend that and run it again, or choose another --out."
        ) from error
