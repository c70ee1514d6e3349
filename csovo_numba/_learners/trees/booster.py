"""One boosted model in the making: its entries' scores, and the step that adds a tree."""

from typing import NamedTuple

import numpy as np

from ..._runtime.arrays import Array
from ..._runtime.compiler import compiled
from ..._runtime.memory import aligned_empty, spans
from ..._runtime.simd.lanes import LANES, load, store
from ..._runtime.workers import Workers
from .growth import choose, gather, grow_best_first, new_growth
from .histograms import Layout, Sample, draw_columns, histogram_size, new_layout, uniform
from .losses import logistic, multinomial
from .objective import Objective
from .scorer import Grown
from .sketch import cell_for, draw_projection, sketch
from .splits import new_search
from .tree import BLOCK, find_leaves

X = dict(white=1.0, k=8, step=4.0, price=0.0, norm=0.0)
_SHARD_ROWS = 1 << 16  # float32 sums of more would lose digits


class Recipe(NamedTuple):
    """The checked settings of the trees."""

    learning_rate: float
    n_leaves: int
    min_rows: int
    l2: float
    row_share: float
    n_drawn: int  # columns


class Shard:
    """Some entries, with flat arrays of entries x outputs as `losses` takes them."""

    def __init__(self, objective: Objective, entries: Array, base: Array) -> None:
        self.n_outputs = objective.n_outputs
        self.multinomial = objective.multinomial
        self.rows = objective.rows[entries].astype(np.uint32)
        self.found = np.empty(len(entries), np.uint32)  # each one's leaf in the latest tree
        self.moving = np.empty(BLOCK, np.uint32)
        size = len(entries) * self.n_outputs
        self.targets, self.scores, self.slopes, self.curvatures = np.zeros((4, size + LANES), np.float32)
        targets = self.targets[:size].reshape(len(entries), -1)
        np.multiply(objective.table[objective.index[entries]], objective.weight[entries, None], out=targets)
        self.scores[:size].reshape(targets.shape)[:] = base

    def differentiate(self, wants_loss: bool) -> float:
        if self.multinomial:
            return multinomial(self.targets, self.scores, self.slopes, self.curvatures, wants_loss, self.n_outputs)
        return logistic(self.targets, self.scores, self.slopes, self.curvatures, wants_loss)

    def add(self, values: Array) -> None:
        _add_values(self.found, values, self.n_outputs, self.slopes, self.scores)


class Booster:
    """Trains on the entries `kept`, and scores those `held` out as it goes."""

    def __init__(
        self, codes: Array, layout: Layout, objective: Objective, base: Array, l2: Array, recipe: Recipe, kept: Array, held: Array, seed: int
    ) -> None:
        self.recipe = recipe
        self.rng = np.random.default_rng(seed)
        self.l2 = l2
        self.grown: list[Grown] = []
        n_outputs = objective.n_outputs
        n_shards = 1 << ((len(kept) - 1) // _SHARD_ROWS).bit_length()  # a power of two divides well among threads
        self.spans = spans(len(kept), -(-len(kept) // n_shards))
        self.shards = [Shard(objective, kept[span], base) for span in self.spans]
        self.held = Shard(objective, held, base) if len(held) else None
        like = cell_for(n_outputs)
        cells = aligned_empty((len(kept) * len(like),))
        self.sample = Sample(codes, objective.rows[kept].astype(np.uint32), cells, like)
        self.layout = layout
        self.search = new_search(recipe.min_rows, float(l2.mean()), X['price'] * float(l2.mean()) / recipe.l2)
        n_leaves = min(recipe.n_leaves, max(2, len(kept) // recipe.min_rows))
        self.growth = new_growth(len(kept), n_shards, n_leaves)
        self.histograms = aligned_empty((n_leaves + n_shards - 1, histogram_size(layout, like)))
        self.projection = aligned_empty((n_outputs, LANES))
        self.scales = np.ones(n_outputs)
        padded = -(-n_outputs // LANES) * LANES
        self.sums = aligned_empty((n_shards, 2, n_leaves, padded))
        self.values = np.zeros((n_leaves, padded), np.float32)

    def held_out_loss(self) -> float:
        return self.held.differentiate(True)

    def add_tree(self, workers: Workers) -> None:
        sample, growth = self.sample, self.growth
        seed = int(self.rng.integers(2**32))
        draw_columns(self.layout, len(sample.like), seed)
        draw_projection(self.scales, len(sample.like), seed ^ 0x55555555, self.projection)

        def each(task):
            if len(self.shards) == 1:
                task(0)
            else:
                workers.map(task, range(len(self.shards)))

        def prepare(number: int) -> None:
            shard, span = self.shards[number], self.spans[number]
            shard.differentiate(False)
            n_drawn = _draw_rows(self.recipe.row_share, seed ^ 0x33333333, span.start, growth.order[span])
            stop = span.start + n_drawn
            growth.bounds[number, 0] = span.start, stop
            sketch(shard.slopes, shard.curvatures, self.projection, growth.order[span.start : stop], span.start, sample.cells, sample.like)

        each(prepare)
        if len(self.shards) == 1:
            n_leaves = grow_best_first(sample, self.layout, self.search, growth, self.histograms)
        else:
            leaf = n_leaves = 0
            while leaf >= 0:
                each(lambda number: gather(sample, self.layout, growth, self.histograms, leaf, n_leaves, number))
                leaf = choose(sample, self.layout, self.search, growth, self.histograms, leaf, n_leaves)
                n_leaves += 1
        tree = growth.tree[: n_leaves - 1].copy()

        def total(number: int) -> None:
            shard = self.shards[number]
            find_leaves(tree, sample.codes, shard.rows, shard.moving, shard.found)
            self.sums[number] = 0
            _sum_by_leaf(shard.found, shard.slopes, shard.curvatures, shard.n_outputs, self.sums[number])

        each(total)
        _newton_steps(self.sums, self.l2, self.recipe.learning_rate, X['step'], X['white'], X['k'], self.values, self.scales)
        each(lambda number: self.shards[number].add(self.values))
        if self.held is not None:
            find_leaves(tree, sample.codes, self.held.rows, self.held.moving, self.held.found)
            self.held.add(self.values)
        self.grown.append(Grown(tree, self.values[:n_leaves, : len(self.l2)].copy()))


@compiled()
def _draw_rows(share: float, seed: int, first: int, drawn: Array) -> int:
    n_drawn = 0
    for entry in range(first, first + len(drawn)):
        drawn[np.uint64(n_drawn)] = entry
        n_drawn += share == 1 or uniform(seed, entry) < share
    return n_drawn


@compiled()
def _sum_by_leaf(found: Array, slopes: Array, curvatures: Array, n_outputs: int, sums: Array) -> None:
    if n_outputs == 1:
        for entry in range(len(found)):
            sums[0, found[entry], 0] += slopes[entry]
            sums[1, found[entry], 0] += curvatures[entry]
        return
    for entry in range(len(found)):
        slope, curvature = sums[0, found[entry]], sums[1, found[entry]]
        for p in range(0, n_outputs, LANES):
            store(slope, p, load(slope, p) + load(slopes, entry * n_outputs + p))
            store(curvature, p, load(curvature, p) + load(curvatures, entry * n_outputs + p))


@compiled()
def _newton_steps(sums: Array, l2: Array, rate: float, most: float, white: float, k: float, values: Array, scales: Array) -> None:
    mean = 0.0
    for p in range(len(l2)):
        scales[p] = k * l2[p]
        for leaf in range(len(values)):
            slope = curvature = 0.0
            for shard in range(len(sums)):
                slope += sums[shard, 0, leaf, p]
                curvature += sums[shard, 1, leaf, p]
            values[leaf, p] = rate * min(max(slope / (curvature + l2[p]), -most), most)
            scales[p] += curvature
        mean += scales[p] / len(l2)
    for p in range(len(l2)):
        scales[p] = (mean / scales[p]) ** (white / 2)


@compiled()
def _add_values(found: Array, values: Array, n_outputs: int, spare: Array, scores: Array) -> None:
    if n_outputs == 1:
        for entry in range(len(found)):
            scores[entry] += values[found[entry], 0]
        return
    for entry in range(len(found)):
        for p in range(0, n_outputs, LANES):
            store(spare, entry * n_outputs + p, load(values[found[entry]], p))
    for at in range(len(found) * n_outputs):
        scores[at] += spare[at]
