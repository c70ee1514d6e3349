"""One boosted model in the making, and what the models of all folds share."""

from typing import NamedTuple

import numpy as np

from ..._runtime.arrays import Array
from ..._runtime.memory import aligned_empty, spans
from ..._runtime.simd.bits import WORD, n_words
from ..._runtime.simd.lanes import LANES
from ..._runtime.simd.panels import n_panels
from ..._runtime.team import Board, team
from ..._runtime.workers import Workers
from ..._targets.folding import Folding, Split
from .best_first import new_growth
from .boosting_steps import N_LEAVES, PLAN_SIZE, SEEDS, STEP, Fit, work_on_tree
from .bundles import bundled_layout
from .histograms import Binned, Sample, new_sample
from .losses import LOGISTIC, MULTINOMIAL, SQUARED, logistic, multinomial_loss
from .objective import Objective
from .scorer import Grown
from .sketch import cells_for
from .splits import Search, new_search
from .tree import by_column

SHARD_ROWS = 1 << 13  # at most; their slopes stay in the cache, and float32 can sum them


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


class TrainingSet:
    """The entries, cut by their number alone into equal *shards*, for threads to share out. The last are padded."""

    def __init__(self, binned: Binned, objective: Objective) -> None:
        self.objective = objective
        self.binned = binned.take(objective.rows)
        self.n_shards = 1 << ((len(objective.rows) - 1) // SHARD_ROWS).bit_length()  # a power of two divides well
        self.shard_size = WORD * -(-n_words(len(objective.rows)) // self.n_shards)
        self.columns = by_column(self.binned.codes, self.n_shards * self.shard_size)
        self.targets = self._weighted(objective.table)
        self.loss, self.weights = LOGISTIC, np.zeros((0, 0), np.float32)
        if objective.multinomial:
            self.loss, self.weights = MULTINOMIAL, self._weighted(objective.table.sum(axis=1, keepdims=True))
        elif objective.is_seen is not None:
            self.loss, self.weights = SQUARED, self._weighted(objective.is_seen)

    def zeros(self) -> Array:
        """A flat array of entries x outputs for each shard, as `losses` takes them."""
        return np.zeros((self.n_shards, self.shard_size * self.objective.n_outputs + LANES), np.float32)

    def _weighted(self, table: Array) -> Array:
        objective, shards = self.objective, self.zeros()
        for flat, span in zip(shards, spans(len(objective.rows), self.shard_size)):
            own = flat[:-LANES].reshape(self.shard_size, -1)[: span.stop - span.start]
            np.multiply(table[objective.index[span]], objective.weight[span, None], out=own)
        return shards

    def mask(self, entries: Array) -> Array:
        mask = np.zeros((self.n_shards, self.shard_size), bool)
        mask.ravel()[entries] = True
        return mask


class Booster:
    """Trains on the kept entries of a split, and scores the held-out ones as it goes."""

    def __init__(self, data: TrainingSet, recipe: Recipe, split: Split, base: Array) -> None:
        objective, binned, like = data.objective, data.binned, cells_for(data.objective.n_outputs)
        is_kept, is_held = map(data.mask, split)
        self.recipe = recipe
        self.base = base
        self.grown: list[Grown] = []
        self.rooms: list[tuple[Sample, Search]] = []  # one for each thread
        self.held = [np.flatnonzero(mask).astype(np.uint32) for mask in is_held]
        self.work = 30 * is_kept.size * (binned.n_drawn + objective.n_outputs)  # for a tree
        self.layout = bundled_layout(binned, like)
        self.most_threads = min(data.n_shards, 2 * len(self.layout.groups) - 2)
        self.growth = new_growth(data.columns, is_kept, self.layout, like, recipe.n_leaves)
        self.cells = aligned_empty((is_kept.size * len(like),))
        self.cells[:] = 0
        values_shape = recipe.n_leaves, n_panels(objective.n_outputs) * LANES
        self.fit = Fit(
            targets=data.targets,
            weights=data.weights,
            scores=data.zeros(),
            slopes=data.zeros(),
            curvatures=data.zeros(),
            kept=np.argsort(~is_kept, axis=1, kind="stable").astype(np.uint32),
            n_kept=is_kept.sum(axis=1, dtype=np.int64),
            projection=np.zeros((objective.n_outputs, len(like)), np.float32),
            scales=np.ones(objective.n_outputs),
            sums=aligned_empty((data.n_shards, 2, *values_shape)),
            values=np.zeros(values_shape, np.float32),
            plan=np.zeros(PLAN_SIZE, np.int64),
            loss=data.loss,
            row_share=recipe.row_share,
            learning_rate=recipe.learning_rate,
        )
        self.fit.scores[:, :-LANES] = np.tile(base, data.shard_size)

    def start_from(self, scores: Array) -> None:
        """One for each entry, which serves all its outputs. The trees then add to those."""
        size = self.growth.leaf_of.shape[1]
        for flat, span in zip(self.fit.scores, spans(len(scores), size)):
            flat[:-LANES].reshape(size, -1)[: span.stop - span.start] = scores[span, None]

    def add_trees(self, seeds: Array, n_threads: int, workers: Workers) -> None:
        """One for each row of three seeds."""
        fit, growth, n_outputs = self.fit, self.growth, len(self.fit.scales)
        like, rooms, n_threads = cells_for(n_outputs), self.rooms, min(n_threads, self.most_threads)
        while len(rooms) < n_threads:
            sample = new_sample(growth.packed.view(np.uint8), True, self.cells, like)
            rooms.append((sample, new_search(self.recipe.min_rows, self.recipe.l2, n_outputs, 1.0, like)))

        def work(board: Board, part: int) -> bool:
            return work_on_tree(fit, growth, self.layout, *rooms[part], board, part)

        with team(n_threads, work) as board:
            for own in seeds:
                fit.plan[STEP], fit.plan[SEEDS:] = 0, own
                workers.check()
                while not work(board, 0):
                    workers.check()
                n_leaves = fit.plan[N_LEAVES]
                self.grown.append(Grown(growth.tree[: n_leaves - 1].copy(), fit.values[:n_leaves, :n_outputs].copy()))

    def held_out_losses(self) -> Array:
        """That of each output, or the one multinomial loss. The squared loss is less a constant."""
        fit, n_outputs = self.fit, len(self.fit.scales)
        losses = np.zeros(1 if fit.loss == MULTINOMIAL else n_outputs)
        for shard, held in enumerate(self.held):
            targets, scores, each = fit.targets[shard], fit.scores[shard], fit.slopes[shard]
            if fit.loss == MULTINOMIAL:
                losses += multinomial_loss(targets, scores, n_outputs, held)
                continue
            if fit.loss == SQUARED:
                each = scores * (fit.weights[shard] * scores / 2 - targets)
            else:
                logistic(targets, scores, each, fit.curvatures[shard], True)
            losses += each[:-LANES].reshape(-1, n_outputs).take(held, 0).sum(axis=0, dtype=np.float64)
        return losses
