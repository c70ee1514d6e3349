"""Fitted trees: one pass through a tree gives its share of every problem's score."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ..._core.scorer import Scorer
from ..._features.batch import Batch
from ..._records.record import expect, expect_array, expect_positions
from ..._runtime.arrays import Array, int64
from ..._runtime.compiler import compiled
from ..._runtime.memory import spans
from ..._runtime.workers import Demand
from .leaf_masks import LeafMasks, mask_row
from .lone_row import ABREAST, CompactTrees, score_row
from .tree import BLOCK, COLUMN, LEAVE, SPLIT_SIZE, STAY, by_column, find_leaves, is_sound, send_on

_MOST_SENT = 127  # splits of a tree whose children can be numbered in a byte
_ROWS_FOR_A_SPLIT = 2  # with fewer, it is quicker to follow each row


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

    def grown(self) -> list[Grown]:
        ends = enumerate(pairwise(self.starts.tolist()))
        return [Grown(self.splits[start:end], self.values[start + t : end + t + 1]) for t, (start, end) in ends]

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
        spare, nodes = np.empty((3, BLOCK), np.uint32), np.empty(BLOCK, np.uint8)
        for span in spans(len(batch), BLOCK):
            codes = batch.X[span]
            columns = by_column(codes, len(codes)) if self._has_small_trees else np.empty((0, 0), np.uint8)
            _add_trees(self.splits, self.starts, self.values, codes, columns, spare, nodes, out[span])
        return out

    @cached_property
    def _has_small_trees(self) -> bool:
        return bool((np.diff(self.starts) <= _MOST_SENT).any())

    def check(self, n_features: int) -> None:
        expect_array(self.splits, np.uint32, (len(self.splits), SPLIT_SIZE), "the list of splits")
        expect_positions(self.starts, len(self.splits) + 1, "the list of trees")
        expect(self.starts[0] == 0 and self.starts[-1] == len(self.splits), "the list of trees")
        expect((np.diff(self.starts) >= 0).all() and is_sound(self.splits, self.starts, n_features), "a tree")
        expect_array(self.base, np.float32, (self.base.size,), "the trees' base")
        expect_array(self.values, np.float32, (len(self.splits) + self.n_trees, self.n_problems), "the leaves")


@compiled()
def _add_trees(
    splits: Array, starts: Array, values: Array, codes: Array, columns: Array, room: Array, nodes: Array, out: Array
) -> None:
    """For a block of rows, whose bins are given both row by row and column by column."""
    rows, found, nodes = room[0, : len(out)], room[1, : len(out)], nodes[: len(out)]
    for row in range(len(rows)):
        rows[row] = row
    for t in range(len(starts) - 1):
        tree, own = splits[starts[t] : starts[t + 1]], values[starts[t] + t :]
        if len(tree) <= min(_MOST_SENT, len(rows) // _ROWS_FOR_A_SPLIT):
            for row in range(len(nodes)):
                nodes[row] = 0
            for number, split in enumerate(tree):
                send_on(split, columns[split[COLUMN]], 2 * number, int64(split[STAY]), int64(split[LEAVE]), nodes)
            for row in range(len(nodes)):
                found[row] = nodes[row] >> 1
        else:
            find_leaves(tree, codes, rows, room[2], found)
        if out.shape[1] < 8:  # too few to fill a vector
            for p in range(out.shape[1]):
                for row in range(len(found)):
                    out[row, p] += own[found[row], p]
        else:
            for row in range(len(found)):
                for p in range(out.shape[1]):
                    out[row, p] += own[found[row], p]
