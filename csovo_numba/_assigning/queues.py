"""For each two answers, the rows that have the first, queued by what it would cost to give them the second."""

from typing import NamedTuple

import numpy as np

from .._runtime.arrays import Array
from .._runtime.compiler import compiled


class Queues(NamedTuple):
    """Binary heaps, end to end. A row that has left an answer stays in its heaps until it comes to the top."""

    gaps: Array
    rows: Array
    starts: Array  # (n_answers, n_answers)
    sizes: Array  # (n_answers, n_answers)
    room: Array  # (n_answers,): how many more rows each answer's heaps can take


def new_queues(table: Array, answers: Array) -> Queues:
    n_rows, n_answers = table.shape
    room = np.full(n_answers, n_rows // n_answers + 1)
    lengths = (np.bincount(answers, minlength=n_answers) + room)[:, None] * (1 - np.eye(n_answers, dtype=np.int64))
    starts = lengths.cumsum().reshape(lengths.shape) - lengths
    queues = Queues(np.empty(lengths.sum()), np.empty(lengths.sum(), np.int64), starts, np.zeros_like(starts), room)
    _fill(queues, table, answers)
    return queues


@compiled()
def _fill(queues: Queues, table: Array, answers: Array) -> None:
    for row in range(len(table)):
        enqueue(queues, table, row, answers[row])


@compiled(inline=True)
def enqueue(queues: Queues, table: Array, row: int, own: int) -> None:
    """Queue a row that has the answer `own` for each other answer that it may get."""
    for other in range(table.shape[1]):
        gap = table[row, other] - table[row, own]
        if other == own or gap == np.inf:
            continue
        start, at = queues.starts[own, other], queues.sizes[own, other]
        queues.sizes[own, other] += 1
        while at > 0 and queues.gaps[start + (at - 1) // 2] > gap:
            parent = (at - 1) // 2
            queues.gaps[start + at] = queues.gaps[start + parent]
            queues.rows[start + at] = queues.rows[start + parent]
            at = parent
        queues.gaps[start + at] = gap
        queues.rows[start + at] = row


@compiled()
def least_gaps(queues: Queues, answers: Array, own: int, gaps: Array) -> None:
    """Write what the cheapest move from the answer `own` to each other one costs, and bring its row to the top."""
    for other in range(len(queues.room)):
        start = queues.starts[own, other]
        while queues.sizes[own, other] and answers[queues.rows[start]] != own:
            queues.sizes[own, other] -= 1
            _drop_top(queues.gaps[start:], queues.rows[start:], queues.sizes[own, other])
        gaps[own, other] = queues.gaps[start] if queues.sizes[own, other] else np.inf


@compiled(inline=True)
def _drop_top(gaps: Array, rows: Array, size: int) -> None:
    """Let the entry just past the heap's new `size` sink from the top."""
    at, child = 0, 1
    while child < size:
        second_is_less = child + 1 < size and gaps[child + 1] < gaps[child]
        child += second_is_less  # without a branch
        if gaps[child] >= gaps[size]:
            break
        gaps[at], rows[at] = gaps[child], rows[child]
        at, child = child, 2 * child + 1
    gaps[at], rows[at] = gaps[size], rows[size]
