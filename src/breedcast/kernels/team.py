"""Threads that share one sweep, by taking tiles of individuals.

A sweep is a series of rounds. In each, every tile takes the changes of one block and is multiplied with the next; then
the leading thread draws that block's effects. A tile goes to whoever claims it first, so the leader never waits for a
helper that has not started. Results depend on the tiles alone, and not on who worked on them.
"""

import numpy as np
from numpy.typing import NDArray

from breedcast.kernels.jit import kernel, kernel_part
from breedcast.kernels.layout import BLOCK, SPAN, aligned_zeros
from breedcast.kernels.products import Blocks, Workspace, add_changes, multiply_transposed
from breedcast.kernels.vectors import I64, Array, Code, Value, vector_routine

_LINE = SPAN // 8
ROUND, _DONE, _CLAIMS = 0, _LINE, 2 * _LINE
"""Places on the board, a cache line apart: the open round, the tiles finished in all, and each tile's latest round."""


def empty_board(blocks: Blocks) -> NDArray[np.int64]:
    return aligned_zeros(_CLAIMS + _LINE * len(blocks.tiles), np.int64)


@kernel_part
def rounds_in_a_sweep(blocks: Blocks) -> int:
    return blocks.means.size // BLOCK + 1


@vector_routine
def _read(code: Code, board: Array, place: Value) -> Value:
    return Value(code, code.builder.load_atomic(board.pointer(place, I64), "acquire", 8))


@vector_routine
def _raise_to(code: Code, board: Array, place: Value, number: Value) -> Value:
    """Returns what stood there."""
    return Value(code, code.builder.atomic_rmw("max", board.pointer(place, I64), number.raw, "acq_rel"))


@vector_routine
def _add(code: Code, board: Array, place: Value, number: Value) -> None:
    code.builder.atomic_rmw("add", board.pointer(place, I64), number.raw, "acq_rel")


@kernel
def _work(blocks: Blocks, u: Workspace, board: NDArray[np.int64], number: int, tile: int | np.int64) -> None:
    """Do round `number`, counted from 1 over all sweeps, from this tile on until one is taken."""
    rounds, done = rounds_in_a_sweep(blocks), 0
    block = (number - 1) % rounds
    while done < len(blocks.tiles) and _raise_to(board, _CLAIMS + _LINE * tile, number) < number:
        add_changes(blocks, block - 1, int(tile), u)
        if block + 1 < rounds:
            multiply_transposed(blocks, block, int(tile), u)
        tile, done = tile + 1 if tile + 1 < len(blocks.tiles) else 0, done + 1
    _add(board, _DONE, done)


@kernel_part
def lead_round(blocks: Blocks, u: Workspace, board: NDArray[np.int64]) -> None:
    number = board[ROUND] + 1
    _raise_to(board, ROUND, number)
    _work(blocks, u, board, number, np.int64(0))
    while _read(board, _DONE) < number * len(blocks.tiles):
        pass


@kernel
def help_with_sweep(blocks: Blocks, u: Workspace, board: NDArray[np.int64], last_round: int, tile: int) -> None:
    seen = 0
    while seen < last_round:
        number = _read(board, ROUND)
        if seen < number <= last_round:
            _work(blocks, u, board, number, tile)
        seen = number
