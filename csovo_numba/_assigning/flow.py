"""The cheapest assignment within limits, as a flow of least cost (Ahuja, Magnanti and Orlin, 1993, section 9.7).

The nodes are the answers, and a last one for the places that they fill. An arc between two answers moves the row that
minds least. Each row always has its cheapest answer once the nodes' prices are added, so the assignment is the best
as soon as no node has too many rows or too few. Each step moves one row too many along a shortest path.
"""

from typing import NamedTuple

import numpy as np

from .._runtime.arrays import Array
from .._runtime.compiler import compiled
from .._runtime.workers import SLICE_WORK
from .queues import Queues, enqueue, least_gaps, new_queues

_SETTLED, _STUCK, _PAUSED = range(3)
_FEWEST_SAMPLED = 2048  # rows
_SAMPLE_STEP = 13  # a prime, which falls in with few patterns in the order of the rows


class Settled(NamedTuple):
    answers: Array  # of the rows
    prices: Array  # of the answers: what one more place would save
    crowded: Array | None  # if the limits cannot be met, a mask of answers with too many rows that can get no other


class Flow(NamedTuple):
    """The arrays of nodes end with the node of places."""

    answers: Array  # of the rows
    limits: Array  # of the answers
    filled: Array  # how many places of each answer are taken; all, if it has a price
    excess: Array  # a node's rows less those places
    prices: Array
    gaps: Array  # (n_nodes, n_nodes): what an arc costs before prices, or inf
    distance: Array  # this and the next two are the state of the search for a path
    previous: Array
    reached: Array


def from_a_sample(table: Array, limits: Array) -> Settled:
    """A sample's prices are nearly right, and leave few rows to move."""
    start = np.zeros(len(limits))
    if len(table) >= _FEWEST_SAMPLED:
        sample = table[::_SAMPLE_STEP].copy()
        rounded_up = (limits * len(sample) + len(table) - 1) // len(table)
        _, prices, crowded = from_a_sample(sample, rounded_up)
        start = prices if crowded is None else start
    settled = _settle(table, limits, start)
    if settled.crowded is None and start.max() > 1e4 * settled.prices.max():  # a giant price rounded the costs away
        return _settle(table, limits, settled.prices)
    return settled


def _settle(table: Array, limits: Array, prices: Array) -> Settled:
    """The best assignment, from any prices that are not negative."""
    n_rows, n_nodes = len(table), len(limits) + 1
    answers = np.empty(n_rows, np.int64)
    _cheapest(table, prices, answers)
    counts = np.bincount(answers, minlength=len(limits))
    filled = np.where(prices > 0, limits, np.minimum(counts, limits))
    flow = Flow(
        answers=answers,
        limits=limits,
        filled=filled,
        excess=np.append(counts - filled, filled.sum() - n_rows),
        prices=np.append(prices, 0.0),
        gaps=np.full((n_nodes, n_nodes), np.inf),
        distance=np.empty(n_nodes),
        previous=np.empty(n_nodes, np.int64),
        reached=np.empty(n_nodes, bool),
    )
    queues = new_queues(table, answers)
    most_steps = 1 + SLICE_WORK // (32 * n_nodes**2)
    while (status := _move_rows(table, flow, queues, most_steps)) == _PAUSED:
        if not queues.room.all():
            queues = new_queues(table, answers)
    return Settled(answers, _least_prices(flow), None if status == _SETTLED else flow.reached[:-1])


def _least_prices(flow: Flow) -> Array:
    """What one more place would save: a row moves into it, and the place that it leaves is worth its own price."""
    gaps = flow.gaps[:-1, :-1]
    prices = np.zeros(len(gaps))
    for _ in range(len(gaps)):  # no chain of moves is longer
        before, prices = prices, np.maximum(prices, (prices[:, None] - gaps).max(axis=0))
        if np.array_equal(before, prices):
            break
    return np.where(flow.filled < flow.limits, 0, prices)


@compiled()
def _cheapest(table: Array, prices: Array, answers: Array) -> None:
    for row in range(len(table)):
        best, least = 0, np.inf
        for answer in range(len(prices)):
            cost = table[row, answer] + prices[answer]
            best = answer if cost < least else best
            least = min(least, cost)
        answers[row] = best


@compiled()
def _move_rows(table: Array, flow: Flow, queues: Queues, most_steps: int) -> int:
    places = len(flow.limits)
    for answer in range(places):
        _update_arcs(flow, queues, answer)
    for _ in range(most_steps):
        source = 0
        while source <= places and flow.excess[source] <= 0:
            source += 1
        if source > places:
            return _SETTLED
        for answer in range(places):
            if not queues.room[answer]:
                return _PAUSED
        target = _shortest_path(flow, source)
        if target < 0:
            return _STUCK
        for node in range(places + 1):
            if flow.reached[node]:
                flow.prices[node] += flow.distance[target] - flow.distance[node]
        _follow_path(table, flow, queues, source, target)
    return _PAUSED


@compiled()
def _update_arcs(flow: Flow, queues: Queues, answer: int) -> None:
    places = len(flow.limits)
    least_gaps(queues, flow.answers, answer, flow.gaps)
    flow.gaps[answer, places] = 0 if flow.filled[answer] < flow.limits[answer] else np.inf
    flow.gaps[places, answer] = 0 if flow.filled[answer] > 0 else np.inf


@compiled()
def _shortest_path(flow: Flow, source: int) -> int:
    """Dijkstra's search for the nearest node that lacks a row, or -1. With the prices, no arc is negative."""
    n_nodes = len(flow.prices)
    for node in range(n_nodes):
        flow.distance[node] = np.inf
        flow.reached[node] = False
    flow.distance[source] = 0
    nearest = source
    while nearest >= 0:
        node = nearest
        nearest = -1
        least = np.inf
        flow.reached[node] = True
        if flow.excess[node] < 0:
            return node
        for other in range(n_nodes):
            if flow.reached[other]:
                continue
            arc = max(0.0, flow.gaps[node, other] + (flow.prices[other] - flow.prices[node]))  # but for rounding
            if flow.distance[node] + arc < flow.distance[other]:
                flow.distance[other] = flow.distance[node] + arc
                flow.previous[other] = node
            if flow.distance[other] < least:
                nearest, least = other, flow.distance[other]
    return -1


@compiled()
def _follow_path(table: Array, flow: Flow, queues: Queues, source: int, target: int) -> None:
    """From the end back, so that a row leaves an answer before the next one comes in."""
    places = len(flow.limits)
    flow.excess[source] -= 1
    flow.excess[target] += 1
    node = target
    while node != source:
        before = flow.previous[node]
        if node == places:
            flow.filled[before] += 1
        elif before == places:
            flow.filled[node] -= 1
        else:
            row = queues.rows[queues.starts[before, node]]
            flow.answers[row] = node
            enqueue(queues, table, row, node)
            queues.room[node] -= 1
        if node != places:
            _update_arcs(flow, queues, node)
        node = before
    if source != places:
        _update_arcs(flow, queues, source)
