"""Fitted trees: one pass through a tree gives its share of every problem's score."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..._core.scorer import Scorer
from ..._features.batch import Batch
from ..._records.record import expect, expect_array, expect_positions
from ..._runtime.arrays import Array
from ..._runtime.compiler import compiled
from ..._runtime.workers import Demand
from .leaf_masks import LeafMasks, mask_row
from .lone_row import ABREAST, CompactTrees, score_row
from .tree import BLOCK, SPLIT_SIZE, find_leaves, is_sound


class Grown(NamedTuple):
    tree: Array
    values: Array  # float32 (n_leaves, n_outputs)


@dataclass(frozen=True, eq=False)
class TreeScorer(Scorer, tag="trees"):
    """A row scores `base`, plus the values of its leaf in each tree."""

    splits: Array  # the trees, end to end
    starts: Array  # of each tree in `splits`, and then their end. Tree t's leaves start at `starts[t] + t`.
    values: Array  # float32 (n_leaves, n_problems)
    base: Array  # float32 (n_problems,)

    @classmethod
    def of(cls, grown: Sequence[Grown], base: Array, factor: float) -> "TreeScorer":
        """The sum of these trees times a factor, above a base."""
        splits = np.concatenate([np.zeros((0, SPLIT_SIZE), np.uint32), *(each.tree for each in grown)])
        values = np.concatenate([np.zeros((0, len(base)), np.float32), *(each.values for each in grown)])
        values *= np.float32(factor)
        starts = np.cumsum([0, *(len(each.tree) for each in grown)], dtype=np.int64)
        return cls(splits, starts, values, base.astype(np.float32))

    @property
    def n_problems(self) -> int:
        return len(self.base)

    @property
    def n_trees(self) -> int:
        return len(self.starts) - 1

    def demand(self, length: int) -> Demand:
        return Demand(work=self.n_trees * (400 + 4 * self.n_problems), width=self.n_problems)

    @cached_property
    def _compact(self) -> CompactTrees:
        return CompactTrees.of(self.splits, self.starts, self.values, self.base)

    @cached_property
    def _masks(self) -> LeafMasks | None:
        return LeafMasks.of(self.splits, self.starts)

    @cached_property
    def _in_runs(self) -> Any:
        from .runs import RunTrees  # only an explanation needs it

        return RunTrees.of(self._compact)

    def scores(self, batch: Batch) -> Array:
        if batch.tape is not None:
            panels = batch.room(self._compact.base.shape, np.float32)
            if (table := self._masks) is None:
                batch.run(score_row, self._compact, batch.X, batch.room((2, ABREAST), np.uint32), panels)
            else:
                n_words = table.masks.shape[1]
                room = batch.room((n_words,), np.uint64), batch.room((2 * n_words,), np.uint32)
                batch.run(mask_row, table, self._compact, batch.X, *room, panels)
            return panels.reshape(1, -1)[:, : self.n_problems]
        out = np.tile(self.base, (len(batch), 1))
        if batch.runs is not None:
            self._in_runs.add_to(out, batch.X, batch.runs)
            return out
        rows = np.arange(len(batch), dtype=np.uint32)
        moving, found = np.empty((2, BLOCK), np.uint32)
        _add_trees(self.splits, self.starts, self.values, batch.X, rows, moving, found, out)
        return out

    def check(self, n_features: int) -> None:
        expect_array(self.splits, np.uint32, (len(self.splits), SPLIT_SIZE), "the list of splits")
        expect_positions(self.starts, len(self.splits) + 1, "the list of trees")
        expect(self.starts[0] == 0 and self.starts[-1] == len(self.splits), "the list of trees")
        expect((np.diff(self.starts) >= 0).all() and is_sound(self.splits, self.starts, n_features), "a tree")
        expect_array(self.base, np.float32, (self.base.size,), "the trees' base")
        expect_array(self.values, np.float32, (len(self.splits) + self.n_trees, self.n_problems), "the leaves")


@compiled()
def _add_trees(
    splits: Array, starts: Array, values: Array, codes: Array, rows: Array, moving: Array, found: Array, out: Array
) -> None:
    for first in range(0, len(rows), BLOCK):
        block, scores = rows[first : first + BLOCK], out[first : first + BLOCK]
        for t in range(len(starts) - 1):
            find_leaves(splits[starts[t] : starts[t + 1]], codes, block, moving, found)
            own = values[starts[t] + t :]
            if out.shape[1] <= 4:  # too few to fill a vector
                for p in range(out.shape[1]):
                    for at in range(len(block)):
                        scores[at, p] += own[found[at], p]
            else:
                for at in range(len(block)):
                    for p in range(out.shape[1]):
                        scores[at, p] += own[found[at], p]
