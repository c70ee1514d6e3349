"""One boosted model in the making: its entries' scores, and the step that adds a tree."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ..._runtime.arrays import Array, int64, read_only, uint64
from ..._runtime.compiler import compiled
from ..._runtime.memory import aligned_empty, spans
from ..._runtime.simd.lanes import LANES, load, store
from ..._runtime.simd.panels import n_panels
from ..._runtime.workers import Workers
from ..._targets.folding import Folding, Split
from .growth import choose, gather, grow_best_first, new_growth
from .histograms import Binned, Sample, draw_columns, histogram_size, new_layout, uniform
from .losses import logistic, multinomial
from .objective import Objective
from .scorer import Grown
from .sketch import cell_for, draw_projection, sketch
from .splits import new_search
from .tree import BLOCK, find_leaves

SHARD_ROWS = 1 << 16  # float32 sums of more would lose digits
_LONGEST_STEP = 4.0  # in log-odds; where the loss is nearly straight, Newton's step is far too long
_LEAST_CURVATURE = 8  # in units of l2: an output with less gets no more say in the splits


class Recipe(NamedTuple):
    """The checked settings of boosting."""

    n_trees: int
    learning_rate: float
    n_leaves: int  # 0 until it is settled by the size of the round
    min_rows: int
    l2: float
    row_share: float
    n_folds: int | None
    folding: Folding
    seed: int


class _Shard:
    """Some entries, with flat arrays of entries x outputs as `losses` takes them."""

    def __init__(self, objective: Objective, entries: Array) -> None:
        self.n_outputs = objective.n_outputs
        self.multinomial = objective.multinomial
        self.rows = objective.rows[entries].astype(np.uint32)
        self.found = np.empty(len(entries), np.uint32)  # each one's leaf in the latest tree
        self.moving = np.empty(BLOCK, np.uint32)
        shape = len(entries), self.n_outputs
        arrays = np.zeros((4, shape[0] * shape[1] + LANES), np.float32)
        self.targets, self.scores, self.slopes, self.curvatures = arrays
        targets, scores = (array[:-LANES].reshape(shape) for array in arrays[:2])
        np.multiply(objective.table[objective.index[entries]], objective.weight[entries, None], out=targets)
        scores[:] = objective.base

    def differentiate(self) -> None:
        if self.multinomial:
            multinomial(self.targets, self.scores, self.slopes, self.curvatures, False, self.n_outputs)
        else:
            logistic(self.targets, self.scores, self.slopes, self.curvatures, False)

    def losses(self) -> Array:
        """That of each binary problem, or the one multinomial loss."""
        if self.multinomial:
            return np.array(
                [multinomial(self.targets, self.scores, self.slopes, self.curvatures, True, self.n_outputs)]
            )
        logistic(self.targets, self.scores, self.slopes, self.curvatures, True)
        return self.slopes[:-LANES].reshape(-1, self.n_outputs).sum(axis=0, dtype=np.float64)

    def place(self, tree: Array, codes: Array) -> None:
        find_leaves(tree, codes, self.rows, self.moving, self.found)

    def add(self, values: Array) -> None:
        _add_values(self.found, values, self.n_outputs, self.slopes, self.scores)


class Booster:
    """Trains on the kept entries of a split, and scores the held-out ones as it goes."""

    def __init__(self, binned: Binned, objective: Objective, recipe: Recipe, split: Split) -> None:
        kept, held = split
        self.recipe = recipe
        self.grown: list[Grown] = []
        self.work = 50 * len(objective.rows) * (binned.n_drawn + objective.n_outputs)  # for a tree
        n_shards = 1 << ((len(kept) - 1) // SHARD_ROWS).bit_length()  # a power of two divides well among threads
        self.spans = spans(len(kept), math.ceil(len(kept) / n_shards))
        self.shards = [_Shard(objective, kept[span]) for span in self.spans]
        self.held = _Shard(objective, held)

        like = cell_for(objective.n_outputs)
        cells = aligned_empty((len(kept) * len(like),))
        self.sample = Sample(read_only(binned.codes), objective.rows[kept].astype(np.uint32), cells, like)
        self.layout = new_layout(binned)
        self.search = new_search(recipe.min_rows, recipe.l2, objective.n_outputs, dispersion=1.0)
        self.growth = new_growth(len(kept), len(self.shards), recipe.n_leaves)
        self.histograms = aligned_empty((recipe.n_leaves + len(self.shards) - 1, histogram_size(binned, like)))
        self.projection = aligned_empty((objective.n_outputs, LANES))
        self.scales = np.ones(objective.n_outputs)
        self.values = aligned_empty((recipe.n_leaves, n_panels(objective.n_outputs) * LANES))
        self.values[:] = 0
        self.sums = aligned_empty((len(self.shards), 2, *self.values.shape))  # of the slopes and the curvatures

    def add_tree(self, seeds: list[int], workers: Workers) -> None:
        """The splits come from a sketch of some rows, and the leaves' values from all rows and outputs."""
        column_seed, projection_seed, row_seed = seeds
        draw_columns(self.layout, len(self.sample.like), column_seed)
        draw_projection(self.scales, len(self.sample.like), projection_seed, self.projection)
        self._each_shard(partial(self._sketch, row_seed), workers)
        n_leaves = self._grow(workers)
        tree = self.growth.tree[: n_leaves - 1].copy()

        self._each_shard(partial(self._sum, tree), workers)
        _newton_steps(self.sums, self.recipe.l2, self.recipe.learning_rate, self.values, self.scales)
        self._each_shard(lambda number: self.shards[number].add(self.values), workers)
        self.held.place(tree, self.sample.codes)
        self.held.add(self.values)
        self.grown.append(Grown(tree, self.values[:n_leaves, : len(self.scales)].copy()))

    def _each_shard(self, task: Callable[[int], None], workers: Workers) -> None:
        if len(self.shards) == 1:  # on small data, `map` would take as long as the task
            task(0)
        else:
            workers.map(task, range(len(self.shards)))

    def _sketch(self, seed: int, number: int) -> None:
        shard, span = self.shards[number], self.spans[number]
        shard.differentiate()
        order = self.growth.order[span]
        drawn = order[: _draw_rows(self.recipe.row_share, seed, span.start, order)]
        self.growth.bounds[number, 0] = span.start, span.start + len(drawn)
        sketch(shard.slopes, shard.curvatures, self.projection, drawn, span.start, self.sample.cells, self.sample.like)

    def _grow(self, workers: Workers) -> int:
        """As `grow_best_first`, but with the shards on threads."""
        state = self.sample, self.layout, self.search, self.growth, self.histograms
        if len(self.shards) == 1:
            return grow_best_first(*state)
        leaf = new = 0
        while leaf >= 0:
            self._each_shard(
                partial(gather, self.sample, self.layout, self.growth, self.histograms, leaf, new), workers
            )
            leaf = choose(*state, leaf, new)
            new += 1
        return new

    def _sum(self, tree: Array, number: int) -> None:
        shard = self.shards[number]
        shard.place(tree, self.sample.codes)
        self.sums[number] = 0
        _sum_by_leaf(shard.found, shard.slopes, shard.curvatures, shard.n_outputs, self.sums[number])


@compiled()
def _draw_rows(share: float, seed: int, first: int, drawn: Array) -> int:
    """List a random share of the entries from `first` on, and return their number."""
    n_drawn = uint64(0)
    for entry in range(first, first + len(drawn)):
        drawn[n_drawn] = entry
        n_drawn += uint64(share == 1 or uniform(seed + entry) < share)
    return int64(n_drawn)


@compiled()
def _sum_by_leaf(found: Array, slopes: Array, curvatures: Array, n_outputs: int, sums: Array) -> None:
    for entry in range(len(found)):
        slope, curvature = sums[0, found[entry]], sums[1, found[entry]]
        if n_outputs == 1:
            slope[0] += slopes[entry]
            curvature[0] += curvatures[entry]
            continue
        for p in range(0, n_outputs, LANES):
            store(slope, p, load(slope, p) + load(slopes, entry * n_outputs + p))
            store(curvature, p, load(curvature, p) + load(curvatures, entry * n_outputs + p))


@compiled(compact=True)
def _newton_steps(sums: Array, l2: float, learning_rate: float, values: Array, scales: Array) -> None:
    """Also the next sketch's scales. They even out the outputs' curvatures, for which a cell has only one place."""
    mean = 0.0
    for p in range(len(scales)):
        scales[p] = _LEAST_CURVATURE * l2
        for leaf in range(len(values)):
            slope = curvature = 0.0
            for shard in range(len(sums)):
                slope += sums[shard, 0, leaf, p]
                curvature += sums[shard, 1, leaf, p]
            values[leaf, p] = learning_rate * min(max(slope / (curvature + l2), -_LONGEST_STEP), _LONGEST_STEP)
            scales[p] += curvature
        mean += scales[p] / len(scales)
    for p in range(len(scales)):
        scales[p] = np.sqrt(mean / scales[p])


@compiled()
def _add_values(found: Array, values: Array, n_outputs: int, spare: Array, scores: Array) -> None:
    """The values are laid out in `spare` first, since a load that overlaps the last store would stall."""
    for entry in range(len(found)):
        if n_outputs == 1:
            spare[entry] = values[found[entry], 0]
            continue
        for p in range(0, n_outputs, LANES):
            store(spare, entry * n_outputs + p, load(values[found[entry]], p))
    for at in range(len(found) * n_outputs):
        scores[at] += spare[at]
