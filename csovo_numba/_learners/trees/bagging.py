"""Growing the trees of a forest, and scoring with them.

A tree's bag follows from its seed and the rows' tickets, so it is never stored. Each ticket is drawn a Poisson number
of times, which is what the bootstrap does to many rows (Oza and Russell, 2001). The rows of a group share a ticket.
"""

import math
import threading
from dataclasses import dataclass

import numpy as np

from ..._core.scorer import Scorer
from ..._features.batch import Batch
from ..._records.record import expect, expect_array, expect_positions
from ..._runtime.arrays import Array, int64
from ..._runtime.compiler import compiled
from ..._runtime.memory import aligned_empty
from ..._runtime.simd.cells import cell_at, filled_cell, store_cell
from ..._runtime.workers import Demand, Workers
from .deep import grow_deep, new_deep_growth
from .draws import uniform
from .histograms import COUNT, Binned, Sample, new_layout, new_sample
from .objective import Objective
from .scorer import Grown, TreeScorer
from .sketch import cells_for, draw_projection, sketch
from .splits import new_search
from .tree import BLOCK, find_leaves

_POISSON = (0.367879, 0.735759, 0.919699, 0.981012, 0.996340, 0.999406)  # the chance of at most 0, 1, ... draws
_TINY = 1e-30


def grow_bagged(
    binned: Binned, objective: Objective, tickets: Array, min_rows: int, seeds: Array, workers: Workers
) -> list[Grown]:
    """A tree for each seed. The objective must be ready `for_regression`."""
    own, binned = threading.local(), binned.take(objective.rows)

    def grow(seed: int) -> Grown:
        if not hasattr(own, "grower"):
            own.grower = _Grower(binned, objective, tickets, min_rows)
        return own.grower.grow(seed, workers)

    return workers.map(grow, seeds.tolist(), 1000 * len(seeds) * len(objective.rows), "trees")


class _Grower:
    """One thread's room for growing trees."""

    def __init__(self, binned: Binned, objective: Objective, tickets: Array, min_rows: int) -> None:
        self.tickets = tickets.astype(np.uint32)
        self.objective = objective
        self.pool = binned.pool
        n_entries, like = len(objective.rows), cells_for(objective.n_outputs)
        self.sample = new_sample(binned.codes, False, aligned_empty((n_entries * len(like),)), like)
        self.layout = new_layout(binned, like)
        squares = (objective.table**2).mean(axis=1)[objective.index]
        dispersion = 2 * np.average(objective.weight * squares, weights=objective.weight)  # bagging doubles it
        self.search = new_search(min_rows, _TINY, objective.n_outputs, float(dispersion), like)
        self.growth = new_deep_growth(n_entries, self.layout, like, max(1, n_entries // min_rows))
        self.projection = np.zeros((objective.n_outputs, len(like)), np.float32)
        self.table_rows = np.arange(len(objective.table), dtype=np.uint32)
        self.table_cells = np.zeros(len(objective.table) * len(like), np.float32)
        self.ones = np.ones(objective.table.size, np.float32)
        self.draws = np.empty(n_entries)

    def grow(self, seed: int, workers: Workers) -> Grown:
        objective, sample, growth = self.objective, self.sample, self.growth
        draw_projection(np.ones(objective.n_outputs), seed ^ 0x55555555, self.projection)
        guides = objective.guides or (objective.table,)
        guide = guides[seed % len(guides)]
        sketch(guide.ravel(), self.ones, self.projection, self.table_rows, 0, self.table_cells, sample.like)
        _draw(seed, self.tickets, self.draws)
        weight = self.draws * objective.weight
        growth.bounds[0] = 0, _bag(self.table_cells, objective.index, weight, sample, growth.order)

        self.layout.pool[:] = self.pool  # the last tree shuffled it
        leaf, n_leaves = 0, 1
        while leaf < n_leaves:
            workers.check()
            leaf, n_leaves = grow_deep(sample, self.layout, self.search, growth, seed ^ 0x33333333, leaf, n_leaves)
        values = np.zeros((n_leaves, objective.n_outputs), np.float32)
        _means(objective.table, objective.index, weight, growth.order, growth.bounds, values)
        return Grown(growth.tree[: n_leaves - 1].copy(), values)


@compiled()
def _draw(seed: int, tickets: Array, draws: Array) -> None:
    for at in range(len(tickets)):
        chance = uniform(seed + int64(tickets[at]))
        draws[at] = 0
        for limit in _POISSON:
            draws[at] += chance >= limit


@compiled()
def _bag(table_cells: Array, index: Array, weight: Array, sample: Sample, drawn: Array) -> int:
    """Write the entries' cells, list those with any weight, and return their number."""
    n_drawn, like = 0, sample.like
    for entry in range(len(index)):
        unweighted = cell_at(table_cells, index[entry] * len(like), like)
        store_cell(sample.cells, entry * len(like), unweighted * filled_cell(weight[entry], like))
        sample.cells[entry * len(like) + COUNT] = 1
        drawn[n_drawn] = entry
        n_drawn += weight[entry] > 0
    return n_drawn


@compiled()
def _means(table: Array, index: Array, weight: Array, order: Array, bounds: Array, values: Array) -> None:
    for leaf in range(len(values)):
        entries = order[bounds[leaf, 0] : bounds[leaf, 1]]
        mass = 0.0
        for entry in entries:
            mass += weight[entry]
        for entry in entries:
            share, targets = np.float32(weight[entry] / mass), table[index[entry]]
            for k in range(len(targets)):
                values[leaf, k] += share * targets[k]


@dataclass(frozen=True, eq=False)
class Forest(Scorer, tag="forest"):
    trees: TreeScorer
    seeds: Array

    @property
    def n_problems(self) -> int:
        return self.trees.n_problems

    def demand(self, length: int) -> Demand:
        return self.trees.demand(length)

    def scores(self, batch: Batch) -> Array:
        return self.trees.scores(batch) if batch.rows is None else self._out_of_bag(batch.X, batch.rows)

    def _out_of_bag(self, codes: Array, tickets: Array) -> Array:
        """Each training row's scores by the trees that did not draw it. If all did, it gets the mean of all rows."""
        trees = self.trees
        tickets = tickets.astype(np.uint32)
        summed = np.zeros((len(codes), self.n_problems), np.float32)
        counts, draws = np.zeros((2, len(codes)))
        moving, found = np.empty(BLOCK, np.uint32), np.empty(len(codes), np.uint32)
        for t, seed in enumerate(self.seeds.tolist()):
            _draw(seed, tickets, draws)
            left_out = np.flatnonzero(draws == 0)
            tree = trees.splits[trees.starts[t] : trees.starts[t + 1]]
            find_leaves(tree, codes, left_out.astype(np.uint32), moving, found)
            summed[left_out] += trees.values[trees.starts[t] + t + found[: len(left_out)]]
            counts[left_out] += 1
        return trees.base + summed * (trees.n_trees / np.maximum(counts, 1)).astype(np.float32)[:, None]

    def check(self, n_features: int) -> None:
        self.trees.check(n_features)
        expect_array(self.seeds, np.int64, (self.trees.n_trees,), "the forest's list of seeds")


@dataclass(frozen=True, eq=False)
class Differences(Scorer, tag="differences"):
    """Problem p scores the forest's output `second[p]` less its output `first[p]`."""

    forest: Forest
    first: Array
    second: Array

    @property
    def n_problems(self) -> int:
        return len(self.first)

    def demand(self, length: int) -> Demand:
        return self.forest.demand(length).plus(Demand(work=8 * self.n_problems, width=3 * self.n_problems))

    def scores(self, batch: Batch) -> Array:
        out = batch.empty(self.n_problems, dtype=np.float32)
        batch.run(subtract_columns, self.forest.scores(batch), self.first, self.second, out)
        return out

    def check(self, n_features: int) -> None:
        self.forest.check(n_features)
        expect(self.first.shape == self.second.shape, "the list of pairs")
        for columns in (self.first, self.second):
            expect_positions(columns, self.forest.n_problems, "the list of pairs")


@dataclass(frozen=True, eq=False)
class LogChances(Scorer, tag="log_chances"):
    """The logarithms of a forest's class shares. One more tree, without a split, keeps a share from being 0."""

    forest: Forest

    @property
    def n_problems(self) -> int:
        return self.forest.n_problems

    def demand(self, length: int) -> Demand:
        return self.forest.demand(length)

    def scores(self, batch: Batch) -> Array:
        trees = self.forest.trees
        shares = self.forest.scores(batch)
        batch.run(take_logs, trees.base / max(trees.n_trees, 1), shares)
        return shares

    def check(self, n_features: int) -> None:
        self.forest.check(n_features)


@compiled()
def subtract_columns(outputs: Array, first: Array, second: Array, out: Array) -> None:
    for row in range(len(out)):
        for p in range(len(first)):
            out[row, p] = outputs[row, second[p]] - outputs[row, first[p]]


@compiled()
def take_logs(least: Array, shares: Array) -> None:
    for row in range(len(shares)):
        for k in range(len(least)):
            share = max(np.float64(shares[row, k]), 0.0) + least[k]
            shares[row, k] = math.log(max(share, _TINY)) if share > 0 else -1e4
