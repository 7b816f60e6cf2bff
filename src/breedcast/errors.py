"""The errors that users are meant to see, and the phrases that they share."""

import difflib
import itertools
import math
import numbers
from collections.abc import Collection, Iterable
from importlib import import_module
from typing import Any, SupportsInt


class BreedcastError(Exception):
    """A failure whose message is written for the user."""


class InputError(BreedcastError, ValueError):
    """A file or an option is wrong. The message names the place, the value and the remedy."""


class SamplingError(BreedcastError, ArithmeticError):
    """A chain went non-finite."""


class ClusterError(BreedcastError):
    """A Dask cluster could not do the work."""


def extra(module: str, name: str, purpose: str, otherwise: str = "") -> Any:
    """Import a module that only an extra brings or serves."""
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f'{purpose} needs {error.name or module}. Install it with: pip install "breedcast[{name}]", '
            f'or in a clone, pip install ".[{name}]".{otherwise}'
        ) from error


def some_of(names: Collection[object], limit: int = 5) -> str:
    """'a', 'b' and 3 more."""
    shown = ", ".join(repr(str(name)) for name in itertools.islice(names, limit))
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit:,} more"


def flag(option: str) -> str:
    """A Python argument as the command line spells it."""
    return "--" + option.replace("_", "-")


def counted(count: SupportsInt, noun: str) -> str:
    return f"{int(count):,} {noun}{'' if count == 1 else 's'}"


def number_text(number: float) -> str:
    """To three significant digits or more."""
    return f"{number:,.0f}" if abs(number) > 99.9 else f"{number:#.3g}"


def did_you_mean(name: str, choices: Iterable[str]) -> str:
    """A sentence that suggests the nearest choice, or nothing."""
    by_folded = {choice.casefold(): choice for choice in choices}
    nearest = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""


def require_positive(option: str, value: object) -> None:
    """Check an option that is either left out or a number above zero."""
    if value is not None and not (isinstance(value, numbers.Real) and 0 < float(value) < math.inf):
        raise InputError(f"{option} is {value!r}. Give a number above 0.")


def require_whole(option: str, value: object, least: int) -> None:
    """Check an option that is either left out or a whole number."""
    if value is not None and not (isinstance(value, numbers.Integral) and int(value) >= least):
        raise InputError(f"{option} is {value!r}. Give a whole number, {least} or more.")
