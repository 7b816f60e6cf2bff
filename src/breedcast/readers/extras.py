"""Libraries that only some formats need."""

from importlib import import_module
from pathlib import Path
from typing import Any

from breedcast.errors import InputError


def library(name: str, extra: str, path: Path) -> Any:
    try:
        return import_module(name)
    except ImportError as error:
        raise InputError(
            f'Reading {path} needs {name}. Install it with: pip install "breedcast[{extra}]". '
            "On Windows, convert the file with plink2 --make-bed."
        ) from error
