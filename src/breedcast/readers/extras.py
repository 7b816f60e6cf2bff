"""Libraries that only some formats need."""

from pathlib import Path
from typing import Any

from breedcast.errors import extra


def library(module: str, name: str, path: Path) -> Any:
    return extra(module, name, f"Reading {path}", " On Windows, convert the file with plink2 --make-bed.")
