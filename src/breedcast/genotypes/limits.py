"""Refusing genotypes that would not fit in memory, before they are loaded."""

import psutil

from breedcast.errors import InputError

_SMALL = 2**27
"""Bytes that are not worth asking the system about."""


def require_memory(size: int, what: str) -> None:
    if size > _SMALL and size > (available := psutil.virtual_memory().available):
        raise InputError(
            f"{what} would take {size / 1e9:,.1f} GB of memory, and {available / 1e9:,.1f} GB is free. "
            "Use fewer markers or individuals, or a machine with more memory."
        )
