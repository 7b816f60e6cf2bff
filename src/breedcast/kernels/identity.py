"""Finding individuals with the same calls. `planes[i]` holds three rows of bits: called, has a copy, and has two."""

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from breedcast.kernels.jit import kernel, kernel_part
from breedcast.kernels.vectors import Code, Value, vector_routine

SCREEN_WORDS = 2
MOST_DIFFERING = 0.05
FEWEST_SHARED = 64

_RUN = 512


@vector_routine
def _ones(code: Code, word: Value) -> Value:
    return Value(code, code.builder.ctpop(word.raw))


@kernel_part
def _compare_calls(planes: NDArray[uint64], i: int, j: int) -> tuple[int, int]:
    """At how many markers both have a call, and at how many of those they differ."""
    shared = differing = 0
    for w in range(planes.shape[2]):
        both = planes[i, 0, w] & planes[j, 0, w]
        shared += _ones(both)
        differing += _ones(both & ((planes[i, 1, w] ^ planes[j, 1, w]) | (planes[i, 2, w] ^ planes[j, 2, w])))
    return shared, differing


@kernel
def find_copies(
    planes: NDArray[uint64], screen: NDArray[uint64], scores: NDArray[np.int64], out: NDArray[np.int64]
) -> None:
    """out[i] = the first earlier individual whose calls are nearly the same, the markers compared, and those differing.

    `screen` is the first words of `planes`, with individuals last. It rules out most pairs, a vector at a time.
    """
    for i in range(len(planes)):
        out[i, 0] = -1
        for start in range(0, i, _RUN):
            size = min(_RUN, i - start)
            if _screen(screen, i, start, scores[:size]) < 0:
                continue
            for j in range(start, start + size):
                if scores[j - start] >= 0 and out[i, 0] < 0:
                    shared, differing = _compare_calls(planes, i, j)
                    if shared >= FEWEST_SHARED and differing <= MOST_DIFFERING * shared:
                        out[i, 0], out[i, 1], out[i, 2] = j, shared, differing
            if out[i, 0] >= 0:
                break


@kernel_part
def _screen(screen: NDArray[uint64], i: int, start: int, scores: NDArray[np.int64]) -> int:
    """A score is under zero if over an eighth of the shared calls differ. Returns the highest."""
    scores[:] = 0
    for w in range(SCREEN_WORDS):
        called, some, two = screen[0, w, start:], screen[1, w, start:], screen[2, w, start:]
        own_called, own_some, own_two = screen[0, w, i], screen[1, w, i], screen[2, w, i]
        for j in range(scores.size):
            both = called[j] & own_called
            scores[j] += _ones(both) - 8 * _ones(both & ((some[j] ^ own_some) | (two[j] ^ own_two)))
    highest = -1
    for j in range(scores.size):
        highest = max(highest, scores[j])
    return highest
