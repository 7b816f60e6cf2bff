"""BLUPF90's genotypes: an ID, and then all of its calls as one word."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from breedcast.errors import InputError
from breedcast.genotypes.calls import chunk_size
from breedcast.genotypes.store import Genotypes
from breedcast.readers.coding import Decoder
from breedcast.readers.files import fewest_lines
from breedcast.readers.grid import Block
from breedcast.readers.names import unique_names
from breedcast.readers.numeric import decode_blocks
from breedcast.readers.text import Row, read_words

_CALLS = re.compile(r"\d{5,}|(\d\.\d\d){2,}")
_DOSAGE_WIDTH = 4


def is_blupf90(words: Sequence[str]) -> bool:
    return len(words) == 2 and bool(_CALLS.fullmatch(words[1]))


def read_blupf90(path: Path, decoder: Decoder) -> Genotypes:
    """Markers have no names. Those that they get hold their number, so that another chip's never match."""
    rows, ids, first = read_words(path), dict[int, str](), next(read_words(path)).cells[1]
    width = _DOSAGE_WIDTH if "." in first else 1
    count = len(first) // width

    def calls_of(row: Row) -> str:
        ids[row.line], word = row.cells[0], "".join(row.cells[1:])
        if len(word) != len(first):
            raise InputError(
                f"{path}, line {row.line}: {row.cells[0][:40]!r} has {len(word) / width:,g} calls, where the first "
                f"line has {count:,}. Give every call or 5, and check that the file is not truncated."
            )
        return word

    def blocks() -> Iterator[Block]:
        while some := list(islice(rows, chunk_size(count))):
            text = "".join(map(calls_of, some)).encode("ascii", "replace")
            cells, words = pd.factorize(np.frombuffer(text, f"u{width}"))
            lines = np.array([row.line for row in some])
            yield Block(lines, cells.reshape(-1, count), words.view(f"S{width}").astype(str).tolist())

    names = [f"{number} of {count}" for number in range(1, count + 1)]
    calls = decode_blocks(path, blocks(), names, fewest_lines(path, len(first)), decoder)
    lines, remedy = list(ids), "Give each individual one line."
    index = unique_names(list(ids.values()), "ID", lambda k: f"{path}, line {lines[k]}", remedy)
    return replace(decoder.finish(calls, index, names, str(path)), files=(path,), numbered=True)
