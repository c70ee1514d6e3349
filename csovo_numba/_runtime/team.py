"""Threads that share steps of a few microseconds, which is too short for Python to hand out.

The helpers stay in one compiled function, and watch a *board*. The leader posts each step there, as one part for each
thread. It does its own part, and then any that no helper has begun. So a helper without a core holds nobody up.
"""

import contextlib
import ctypes
import sys
import threading
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from .arrays import Array
from .compiler import compiled
from .simd.atomics import give_way, read, replace_if

_IDLE, _POSTED, _BEGUN, _DISMISSED = range(4)  # the states of a part
_APART = 16  # numbers between two parts' states, so that they share no cache line
_PATIENCE = 2000  # looks at the board before a thread gives way to others

if sys.platform == "win32":
    _YIELD = ctypes.windll.kernel32.SwitchToThread
else:
    _YIELD = ctypes.CDLL(None).sched_yield
_YIELD_ADDRESS = ctypes.cast(_YIELD, ctypes.c_void_p).value or 0


class Board(NamedTuple):
    states: Array
    n_parts: int
    yielding: int  # the address of the system's function


@contextlib.contextmanager
def team(n_threads: int, help_out: Callable[[Board, int], object]) -> Iterator[Board]:
    """Within it, `help_out(board, part)` runs on a thread for each part but the leader's, which is 0."""
    board = Board(np.zeros(n_threads * _APART, np.int64), n_threads, _YIELD_ADDRESS)
    helpers = [threading.Thread(target=help_out, args=(board, part), daemon=True) for part in range(1, n_threads)]
    try:
        for helper in helpers:
            helper.start()
        yield board
    finally:
        board.states[:] = _DISMISSED
        for helper in helpers:
            if helper.is_alive():
                helper.join()


@compiled(inline=True)
def post(board: Board) -> None:
    for part in range(board.n_parts):
        replace_if(board.states, part * _APART, _IDLE, _POSTED)


@compiled(inline=True)
def begin(board: Board, part: int) -> bool:
    """Whether this thread is the one to do a posted part."""
    return replace_if(board.states, part * _APART, _POSTED, _BEGUN)


@compiled(inline=True)
def finish(board: Board, part: int) -> None:
    replace_if(board.states, part * _APART, _BEGUN, _IDLE)


@compiled(compact=True)
def wait_for_all(board: Board) -> None:
    for part in range(board.n_parts):
        _wait_while(board, part, _BEGUN, _BEGUN)


@compiled(compact=True)
def wait_to_begin(board: Board, part: int) -> bool:
    """A helper's wait for its part of a step. False if there will be none."""
    while _wait_while(board, part, _IDLE, _BEGUN) != _DISMISSED:
        if begin(board, part):
            return True
    return False


@compiled(compact=True)
def _wait_while(board: Board, part: int, one: int, other: int) -> int:
    """Until a part is in neither state. Returns the new one."""
    n_looks = 0
    while True:
        state = read(board.states, part * _APART)
        if state != one and state != other:
            return state
        n_looks += 1
        if n_looks > _PATIENCE:
            give_way(board.yielding)
