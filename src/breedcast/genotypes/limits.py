"""Refusing what is too large, or would not fit in memory, before it is loaded."""

import psutil

from breedcast.errors import InputError

MOST_INDIVIDUALS = 10_000_000
"""A little beyond it, the sums of squared dosages overflow."""
MOST_MARKERS = 20_000_000
MOST_ROWS = 50_000_000
LONGEST_LINE = 400_000_000

BYTES_PER_CELL = 60
"""Of a table that is held as text."""

_SMALL = 2**27
"""Bytes that are not worth asking the system about."""


def require_memory(size: float, what: str) -> None:
    if size > _SMALL and size > (available := psutil.virtual_memory().available):
        raise InputError(
            f"{what} would take {size / 1e9:,.1f} GB of memory, and {available / 1e9:,.1f} GB is free. "
            "Use a part of the data, or a machine with more memory."
        )


def require_at_most(most: int, count: int, things: str, source: object) -> None:
    if count > most:
        raise InputError(f"{source}: {count:,} {things} or more, where the limit is {most:,}. Use a part of them.")


def require_room(source: object, individuals: int, markers: int, bytes_per_call: float) -> None:
    require_at_most(MOST_INDIVIDUALS, individuals, "individuals", source)
    require_at_most(MOST_MARKERS, markers, "markers", source)
    size = individuals * markers * bytes_per_call
    require_memory(size, f"{source}: the calls of {individuals:,} individuals at {markers:,} markers")
