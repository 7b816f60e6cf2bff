"""Calls packed four to a byte, and the arithmetic on them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from breedcast.kernels.calls import count_calls, expand_calls, sum_over_markers, take_calls
from breedcast.kernels.layout import BLOCK, MISSING, SPAN, aligned_zeros, round_up

CHUNK = 2**22
"""How many calls to hold unpacked at a time."""


@dataclass(frozen=True)
class CallCounts:
    table: NDArray[np.int64]
    """For each marker, how many individuals have 0, 1 and 2 copies, and how many have no call."""

    @property
    def missing(self) -> NDArray[np.int64]:
        return self.table[:, MISSING]

    @cached_property
    def called(self) -> NDArray[np.int64]:
        return np.asarray(self.table[:, :MISSING].sum(axis=1))

    @cached_property
    def copies(self) -> NDArray[np.int64]:
        return self.table[:, 1] + 2 * self.table[:, 2]

    @cached_property
    def means(self) -> NDArray[np.float64]:
        return self.copies / np.maximum(self.called, 1)

    @cached_property
    def variances(self) -> NDArray[np.float64]:
        return np.asarray((self.table * centred_values(self.means) ** 2).sum(axis=1) / np.maximum(self.called, 1))


def centred_values(means: NDArray[np.float64]) -> NDArray[np.float64]:
    """What each call stands for at each marker: its copies less the mean, and zero where it is missing."""
    values = np.arange(4.0) - means[:, None]
    values[:, MISSING] = 0
    return values


@dataclass(frozen=True, eq=False)
class Calls:
    """Individuals by markers, at two bits a call."""

    rows: NDArray[np.uint8]
    """Laid out as kernels/layout.py describes."""
    n_individuals: int
    n_markers: int

    @classmethod
    def zeros(cls, n_individuals: int, n_markers: int) -> Calls:
        shape = round_up(n_markers, BLOCK) // 4, round_up(n_individuals, SPAN)
        return cls(aligned_zeros(shape, np.uint8), n_individuals, n_markers)

    @classmethod
    def from_marker_chunks(cls, chunks: Iterable[NDArray[np.uint8]], n_individuals: int, n_markers: int) -> Calls:
        """Pack markers-by-individuals chunks, each but the last with a multiple of four markers."""
        calls, row = cls.zeros(n_individuals, n_markers), 0
        for packed in map(pack_rows, chunks):
            calls.rows[row : row + len(packed), :n_individuals] = packed
            row += len(packed)
        return calls

    @classmethod
    def from_individual_chunks(cls, chunks: Iterable[NDArray[np.uint8]], n_markers: int) -> Calls:
        """Pack individuals-by-markers chunks, however many there turn out to be."""
        pieces = [pack_rows(chunk.T) for chunk in chunks]
        calls, column = cls.zeros(sum(piece.shape[1] for piece in pieces), n_markers), 0
        while pieces:
            piece = pieces.pop(0)
            calls.rows[: len(piece), column : column + piece.shape[1]] = piece
            column += piece.shape[1]
        return calls

    @cached_property
    def counts(self) -> CallCounts:
        return self.count(np.arange(self.n_individuals))

    def count(self, individuals: NDArray[np.intp]) -> CallCounts:
        table = np.zeros((4 * len(self.rows), 4), np.int64)
        count_calls(self.rows, individuals.astype(np.uintp), np.empty(256, np.int64), table)
        return CallCounts(table[: self.n_markers])

    def take(self, individuals: NDArray[np.intp], markers: NDArray[np.intp]) -> Calls:
        if _is_everything(individuals, self.n_individuals) and _is_everything(markers, self.n_markers):
            return self
        taken, room = Calls.zeros(len(individuals), len(markers)), np.empty(self.rows.shape[1], np.uint8)
        take_calls(self.rows, individuals.astype(np.uintp), np.array(markers), room, taken.rows)
        return taken

    def recoded(self, new_calls: tuple[int, int, int]) -> Calls:
        """The same, with the given calls in place of 0, 1 and 2."""
        fields = np.arange(256) >> np.arange(0, 8, 2)[:, None] & 3
        by_byte = pack_rows(np.array([*new_calls, MISSING], np.uint8)[fields])[0]
        calls = Calls.zeros(self.n_individuals, self.n_markers)
        for row in range(round_up(self.n_markers, 4) // 4):
            in_use = np.uint8(4 ** min(self.n_markers - 4 * row, 4) - 1)
            calls.rows[row, : self.n_individuals] = by_byte[self.rows[row, : self.n_individuals]] & in_use
        return calls

    def expand(
        self, markers: NDArray[np.intp], values: NDArray[np.floating], individuals: range | None = None
    ) -> NDArray[np.float32]:
        """A dense markers-by-individuals tile, in which markers[k] has values[k, call]."""
        individuals = range(self.n_individuals) if individuals is None else individuals
        tile = np.empty((len(markers), len(individuals)), np.float32)
        expand_calls(self.rows, individuals.start, np.array(markers), values.astype(np.float32, order="C"), tile)
        return tile

    def sum_over_markers(self, values: NDArray[np.floating]) -> NDArray[np.float64]:
        """For each individual, the sum of values[marker, call]."""
        padded = np.zeros((4 * len(self.rows), 4))
        padded[: self.n_markers] = values
        sums = np.zeros(self.n_individuals)
        sum_over_markers(self.rows, padded, np.empty(256), sums)
        return sums


def chunk_ranges(count: int, size: int) -> list[range]:
    return [range(start, min(start + size, count)) for start in range(0, count, size)]


def chunk_size(calls_each: int) -> int:
    """How many markers, or individuals, with that many calls each fill a chunk; a multiple of four."""
    return round_up(CHUNK // max(calls_each, 1) + 1, 4)


def pack_rows(calls: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Every four rows of 2-bit values as one row of bytes, the first in the lowest bits."""
    packed = calls[::4].copy(order="K")
    for field in range(1, 4):
        part = calls[field::4]
        packed[: len(part)] |= part * np.uint8(4**field)
    return packed


def _is_everything(indices: NDArray[np.intp], count: int) -> bool:
    return np.array_equal(indices, np.arange(count))
