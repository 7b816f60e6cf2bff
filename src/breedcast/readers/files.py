"""Files as text, gzipped or not, in pieces of whole lines."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import BinaryIO, TextIO

import chardet

from breedcast.errors import InputError
from breedcast.genotypes import calls
from breedcast.genotypes.limits import LONGEST_LINE

WORKBOOKS = ".xlsx", ".xlsm", ".xls", ".ods"

_GZIPPED = ".gz", ".bgz"
_ENCODINGS = "utf-8", "utf-8-sig", "utf-16", "cp1252"
_SAMPLE = 2**22


@contextmanager
def _opened(path: Path) -> Iterator[tuple[TextIO, BinaryIO]]:
    """The text, and the file under it."""
    try:
        with path.open("rb") as stored:
            file = gzip.GzipFile(fileobj=stored) if path.suffix.lower() in _GZIPPED else stored
            options = {"max_bytes": _SAMPLE, "include_encodings": _ENCODINGS, "no_match_encoding": "utf-8"}
            if (encoding := chardet.detect(file.read(_SAMPLE), **options)["encoding"]) is None:  # type: ignore[arg-type]
                raise InputError(f"{path} is not a text file. Save it as CSV or as tab-separated text.")
            file.seek(0)
            with io.TextIOWrapper(file, encoding) as text:
                yield text, stored
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path} is truncated or damaged ({error}). Copy or compress it again.") from error
    except UnicodeError as error:
        raise InputError(f"{path} is not in one known encoding ({error}). Save it as UTF-8.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}. Check the path.") from error


def read_text(path: Path) -> Iterator[tuple[int, str]]:
    """Each piece with the number of its first line. Every line ends in a line feed."""
    line = 1
    with _opened(path) as (file, _):
        while text := file.read(calls.CHUNK):
            if len(rest := file.readline(LONGEST_LINE)) == LONGEST_LINE:
                raise InputError(f"{path} has a line of over {LONGEST_LINE:,} characters, which is the limit.")
            text += rest
            if (damage := text.find("\0")) >= 0:
                line += text.count("\n", 0, damage)
                raise InputError(f"{path}, line {line} holds a NUL byte, so the file is damaged. Export it again.")
            yield line, text if text.endswith("\n") else text + "\n"
            line += text.count("\n")


def read_lines(path: Path) -> Iterator[str]:
    return chain.from_iterable(io.StringIO(text) for _, text in read_text(path))


def fewest_lines(path: Path, length: int) -> int:
    """How many lines of at least that length the file has, by a low estimate from its start."""
    if path.suffix.lower() in WORKBOOKS:
        return 0
    with _opened(path) as (file, stored):
        found = sum(len(line) >= length for line in file.read(max(_SAMPLE, 32 * length)).split("\n")[:-1])
        return int(0.9 * found * path.stat().st_size / max(stored.tell(), 1))
