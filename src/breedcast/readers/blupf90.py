"""BLUPF90's genotypes: an ID, and then all of its calls as one word."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from breedcast.genotypes.store import Genotypes
from breedcast.readers.coding import Decoder
from breedcast.readers.names import unique_names
from breedcast.readers.numeric import decode_rows
from breedcast.readers.text import Row, read_words

_DOSAGE = re.compile(".{1,4}")
_CALLS = re.compile(r"\d{5,}|(\d\.\d\d){2,}")


def is_blupf90(words: Sequence[str]) -> bool:
    return len(words) == 2 and bool(_CALLS.fullmatch(words[1]))


def read_blupf90(path: Path, decoder: Decoder) -> Genotypes:
    """Markers have no names. Those that they get hold their number, so that another chip's never match."""
    words = read_words(path)
    first = next(words)
    split = _DOSAGE.findall if "." in first.cells[1] else list
    rows = (Row(line, [cells[0], *split("".join(cells[1:]))]) for line, cells in chain([first], words))
    count = len(split(first.cells[1]))
    names = [f"{number} of {count}" for number in range(1, count + 1)]
    calls, leading = decode_rows(path, Row(first.line, ["id", *names]), rows, 1, decoder)
    remedy = "Give each individual one line."
    ids = unique_names(leading[0].tolist(), "ID", lambda k: f"{path}, line {leading.index[k]}", remedy)
    return replace(decoder.finish(calls, ids, names, str(path)), files=(path,))
