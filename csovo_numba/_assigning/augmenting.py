"""The cheapest assignment where answers are many and have few places each, by the Hungarian method.

The rows come one at a time, and each takes the shortest chain of moves that ends in a free place (Jonker and
Volgenant, 1987). A price rises only as far as that chain needs, so each stays at what one more place would save.
"""

from typing import NamedTuple

import numpy as np

from .._runtime.arrays import Array
from .._runtime.compiler import compiled
from .._runtime.workers import SLICE_WORK
from .flow import Settled


class Seating(NamedTuple):
    """Each answer's rows are a linked list, which ends in -1."""

    answers: Array  # of the rows
    next_row: Array
    first_row: Array
    room: Array  # each answer's free places
    prices: Array
    gaps: Array  # (n_answers, n_answers): the least that it costs to move a row, before prices
    is_stale: Array  # whether an answer's rows have changed since its gaps were found
    distance: Array  # this and the next two are the state of the search for a chain
    previous: Array
    reached: Array


def row_by_row(table: Array, limits: Array) -> Settled:
    n_rows, n_answers = table.shape
    seating = Seating(
        answers=np.empty(n_rows, np.int64),
        next_row=np.empty(n_rows, np.int64),
        first_row=np.full(n_answers, -1),
        room=limits.copy(),
        prices=np.zeros(n_answers),
        gaps=np.empty((n_answers, n_answers)),
        is_stale=np.ones(n_answers, bool),
        distance=np.empty(n_answers),
        previous=np.empty(n_answers, np.int64),
        reached=np.empty(n_answers, bool),
    )
    step = 1 + SLICE_WORK // n_answers**2
    for start in range(0, n_rows, step):
        if not _seat_rows(table, seating, start, min(start + step, n_rows)):
            return Settled(seating.answers, seating.prices, seating.reached)
    return Settled(seating.answers, seating.prices, None)


@compiled()
def _seat_rows(table: Array, seating: Seating, start: int, stop: int) -> bool:
    for row in range(start, stop):
        target = _shortest_chain(table, seating, row)
        if target < 0:
            return False
        for answer in range(len(seating.room)):
            if seating.reached[answer]:
                seating.prices[answer] += seating.distance[target] - seating.distance[answer]
        seating.room[target] -= 1
        while seating.previous[target] >= 0:
            before = seating.previous[target]
            _seat(seating, _unseat_cheapest(table, seating, before, target), target)
            target = before
        _seat(seating, row, target)
    return True


@compiled()
def _shortest_chain(table: Array, seating: Seating, row: int) -> int:
    """Dijkstra's search for the nearest answer with room, or -1."""
    distance, previous, reached, prices = seating.distance, seating.previous, seating.reached, seating.prices
    room = seating.room
    for answer in range(len(prices)):
        distance[answer], previous[answer], reached[answer] = np.inf, -1, False
    node, so_far, steps = -1, 0.0, table[row]
    while True:
        nearest, least = -1, np.inf
        for other in range(len(prices)):
            if reached[other]:
                continue
            length = so_far + (steps[other] + prices[other])
            if length < distance[other]:
                distance[other], previous[other] = length, node
            if distance[other] < least or (distance[other] == least < np.inf and room[other] > 0 == room[nearest]):
                nearest, least = other, distance[other]
        if nearest < 0 or room[nearest] > 0:
            return nearest
        node = nearest
        reached[node] = True
        if seating.is_stale[node]:
            _find_gaps(table, seating, node)
        so_far, steps = least - prices[node], seating.gaps[node]


@compiled()
def _find_gaps(table: Array, seating: Seating, own: int) -> None:
    gaps = seating.gaps[own]
    for other in range(len(gaps)):
        gaps[other] = np.inf
    row = seating.first_row[own]
    while row >= 0:
        costs, paid = table[row], table[row, own]
        for other in range(len(gaps)):
            gaps[other] = min(gaps[other], costs[other] - paid)
        row = seating.next_row[row]
    seating.is_stale[own] = False


@compiled(inline=True)
def _unseat_cheapest(table: Array, seating: Seating, own: int, other: int) -> int:
    """Take from an answer the row that least minds getting the other one."""
    before, row = -1, seating.first_row[own]
    while table[row, other] - table[row, own] > seating.gaps[own, other]:
        before, row = row, seating.next_row[row]
    if before < 0:
        seating.first_row[own] = seating.next_row[row]
    else:
        seating.next_row[before] = seating.next_row[row]
    return row


@compiled(inline=True)
def _seat(seating: Seating, row: int, answer: int) -> None:
    seating.answers[row] = answer
    seating.next_row[row] = seating.first_row[answer]
    seating.first_row[answer] = row
    seating.is_stale[answer] = True
