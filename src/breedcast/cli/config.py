"""--config: options from a TOML file, turned into the words that one would type."""

import tomllib
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from breedcast.errors import InputError, flag

_OPTION = "--config"


def with_config(words: Sequence[str], commands: Collection[str]) -> list[str]:
    """What is typed wins over the command's own table, and that over the rest of the file."""
    given = [word.partition("=") for word in words]
    places = [k for k, (name, _, _) in enumerate(given) if name == _OPTION]
    if not places or not (path := given[places[0]][2] or "".join(words[places[0] + 1 : places[0] + 2])):
        return list(words)
    settings = _read(Path(path))
    shared = {name: value for name, value in settings.items() if not (name in commands and isinstance(value, dict))}
    own = settings[words[0]] if isinstance(settings.get(words[0]), dict) else {}
    options = {flag(name): value for name, value in (*shared.items(), *own.items())}
    typed = {name for name, _, _ in given}
    return [*words, *(word for name, value in options.items() if name not in typed for word in _words(name, value))]


def _read(path: Path) -> dict[str, Any]:
    from breedcast.readers.files import read_lines

    try:
        return tomllib.loads("".join(read_lines(path)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path} is not TOML: {error}. Put text between quotes, and a Windows path between single ones."
        ) from error


def _words(option: str, value: object) -> Iterator[str]:
    if isinstance(value, Mapping):
        for name, given in value.items():
            yield f"{option}={name}={','.join(map(str, given)) if isinstance(given, list) else given}"
    elif isinstance(value, list):
        yield from (f"{option}={member}" for member in value)
    else:
        yield f"{option}={value}"
