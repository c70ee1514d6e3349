"""One row through small trees, without walking them.

Each tree has a bit for each leaf. A column's bin rules out the leaves that no row of that bin can reach, so once all
columns have had their say, one bit is left. This is QuickScorer (Lucchese and others, 2015), with a table in place of
its scan of the thresholds.
"""

from typing import NamedTuple

import numpy as np

from ..._runtime.arrays import Array, int64, uint64
from ..._runtime.compiler import compiled
from .lone_row import CompactTrees, add_leaves, start_scores
from .tree import BINS, COLUMN, LEAVE, STAY

_MOST_BITS = 4096  # read for each tree; with more, walking is faster
_MOST_BYTES = 1 << 23  # so that the table stays in the cache


class LeafMasks(NamedTuple):
    columns: Array  # that the trees read, with some again to make a multiple of four
    rows: Array  # uint16 (n_columns, 256): the row of `masks` for each bin. Bins that no split tells apart share one.
    masks: Array  # uint64 (n_rows, n_words): the leaves that are still possible, tree after tree from the lowest bit
    first_leaves: Array  # of each tree, among all
    n_bits: int  # of a tree: 32 or 64

    @classmethod
    def of(cls, splits: Array, starts: Array) -> "LeafMasks | None":
        """None for trees that are better walked."""
        sizes, columns = np.diff(starts), np.unique(splits[:, COLUMN])
        n_bits = 32 if sizes.max(initial=0) < 32 else 64
        if not len(splits) or sizes.max() >= 64 or n_bits * len(columns) > _MOST_BITS:
            return None
        n_trees = len(sizes) + -len(sizes) % 4  # whole vectors of them
        by_column = [np.flatnonzero(splits[:, COLUMN] == column) for column in columns]
        sides = [_Sides.of(splits[own]) for own in by_column]
        first_rows = np.cumsum([0, *(each.leaving.shape[1] for each in sides)], dtype=np.int64)
        if n_bits // 8 * first_rows[-1] * n_trees > _MOST_BYTES:
            return None
        trees, below = np.arange(len(sizes)).repeat(sizes), _leaves_below(splits, starts)
        masks = np.ones((n_trees, first_rows[-1]), np.uint64)
        masks[: len(sizes)] = (~uint64(0) >> (63 - sizes).astype(np.uint64))[:, None]
        has_splits = np.flatnonzero(sizes)
        if (below[:, 0] & below[:, 1]).any() or (below[starts[has_splits]].sum(axis=1) != masks[has_splits, 0]).any():
            return None  # a file may hold splits that share a child
        for own, each, first, end in zip(by_column, sides, first_rows, first_rows[1:]):
            kept = ~np.where(each.leaving[each.sets], below[own, :1], below[own, 1:])
            asking, places = np.unique(trees[own], return_index=True)
            masks[asking, first:end] &= np.bitwise_and.reduceat(kept, places)
        rows = np.array([first + each.groups for first, each in zip(first_rows, sides)], np.uint16)
        order = np.resize(np.arange(len(columns)), len(columns) + -len(columns) % 4)
        words = np.ascontiguousarray(masks.T, f"<u{n_bits // 8}").view("<u8").astype(np.uint64, copy=False)
        first_leaves = (starts[:-1] + np.arange(len(sizes))).astype(np.uint32)
        return cls(columns[order], rows[order], words, first_leaves, n_bits)


class _Sides(NamedTuple):
    """The side that each bin takes at each split of one column."""

    sets: Array  # of each split, among the distinct sets of bins
    groups: Array  # of each bin, among those that some split tells apart
    leaving: Array  # bool (n_sets, n_groups)

    @classmethod
    def of(cls, splits: Array) -> "_Sides":
        distinct, sets = np.unique(splits[:, BINS:].astype("<u4").view("V32"), return_inverse=True)
        leaving = np.unpackbits(distinct.view(np.uint8).reshape(-1, 32), axis=1, bitorder="little")
        by_bin = np.ascontiguousarray(leaving.T).view(f"V{len(distinct)}")
        _, bins, groups = np.unique(by_bin, return_index=True, return_inverse=True)
        return cls(sets.ravel(), groups.ravel(), leaving[:, bins].astype(bool))


def _leaves_below(splits: Array, starts: Array) -> Array:
    """For each split, the bits of the leaves on the side that stays, and on the side that leaves."""
    first = starts[:-1].repeat(np.diff(starts))
    number, is_leaf = np.divmod(splits[:, [STAY, LEAVE]], 2)
    below = is_leaf.astype(np.uint64) << number
    child = first[:, None] + np.where(is_leaf, 0, number)
    for _ in range(np.diff(starts).max()):
        below = np.where(is_leaf, below, (below[:, 0] | below[:, 1])[child])
    return below


@compiled()
def mask_row(table: LeafMasks, trees: CompactTrees, codes: Array, possible: Array, found: Array, out: Array) -> None:
    """As `score_row`. `possible` is room for a row of the masks, and `found` for twice as many leaves."""
    columns, rows, masks = table.columns, table.rows, table.masks
    for word in range(len(possible)):
        possible[word] = uint64(0xFFFFFFFFFFFFFFFF)
    for at in range(0, len(columns), 4):
        a, b = masks[rows[at, codes[0, columns[at]]]], masks[rows[at + 1, codes[0, columns[at + 1]]]]
        c, d = masks[rows[at + 2, codes[0, columns[at + 2]]]], masks[rows[at + 3, codes[0, columns[at + 3]]]]
        for word in range(len(possible)):
            possible[word] &= a[word] & b[word] & c[word] & d[word]
    for word in range(len(possible)):
        if table.n_bits == 64:
            found[word] = _place_of_bit(possible[word])
        else:
            found[2 * word] = _place_of_bit(possible[word] & uint64(0xFFFFFFFF))
            found[2 * word + 1] = _place_of_bit(possible[word] >> uint64(32))
    for t in range(len(table.first_leaves)):
        found[t] = 2 * (table.first_leaves[t] + found[t]) + 1
    start_scores(trees, out)
    add_leaves(trees, found[: len(table.first_leaves)], out)


@compiled(inline=True)
def _place_of_bit(bit: int) -> int:
    """It is the exponent of that number as a float."""
    return int(np.float64(int64(bit)).view(np.int64) >> 52 & 0x7FF) - 1023
