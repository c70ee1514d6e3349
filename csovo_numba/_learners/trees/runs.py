"""A run of rows through all trees, when they are mixes of the same two rows, as in an explanation.

Such rows mostly go the same way. So a set of them, held as the bits of one word, goes down a tree together, and parts
only where it must. Many trees send the same set to a leaf, so their values are summed before they are handed out.
"""

from typing import NamedTuple

import numpy as np

from ..._features.batch import RUN
from ..._runtime.arrays import Array, int64, uint64
from ..._runtime.compiler import compiled
from .lone_row import CompactTrees, goes_to_second
from .tree import COLUMN, STAY

_ABREAST = 256  # trees
_SLOT_BITS = 10
_SPREAD = np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing


class Room(NamedTuple):
    n_codes: Array  # how many distinct bins each column has in the run
    codes: Array  # (n_columns, RUN): those
    holders: Array  # and the rows that have each
    nodes: Array  # (3, n): the splits of this level, those of the next, and the leaves that have been reached
    sets: Array  # the rows at each of them
    keys: Array  # the set that each slot is summing for, or 0
    sums: Array  # (n_slots, n_problems)

    @classmethod
    def of(cls, n_columns: int, n_problems: int) -> "Room":
        nodes, sets = np.empty((2, 3, _ABREAST * RUN + 2), np.uint64)
        codes, holders = np.empty((2, n_columns, RUN), np.uint64)
        slots = np.zeros(1 << _SLOT_BITS, np.uint64), np.empty((1 << _SLOT_BITS, n_problems), np.float32)
        return cls(np.empty(n_columns, np.int64), codes, holders, nodes, sets, *slots)


@compiled()
def add_runs(trees: CompactTrees, codes: Array, starts: Array, room: Room, out: Array) -> None:
    """Add the trees' values to `out`. Run r is the rows from `starts[r]` to `starts[r + 1]`."""
    for run in range(len(starts) - 1):
        rows, scores = codes[starts[run] : starts[run + 1]], out[starts[run] : starts[run + 1]]
        _sort_rows(rows, room)
        for first in range(0, len(trees.roots), _ABREAST):
            n_leaves = _find_leaves(trees, trees.roots[first : first + _ABREAST], len(rows), room)
            _sum_leaves(trees.values, room.nodes[2, :n_leaves], room.sets[2], room.keys, room.sums, scores)
        for slot in range(len(room.keys)):
            if room.keys[slot]:
                _hand_out(room.keys[slot], room.sums[slot], scores)
                room.keys[slot] = 0


@compiled()
def _sort_rows(rows: Array, room: Room) -> None:
    """A column always lists two bins, though the second may have no rows."""
    for column in range(rows.shape[1]):
        codes, holders, left = room.codes[column], room.holders[column], ~uint64(0) >> uint64(RUN - len(rows))
        codes[1] = holders[1] = n_codes = 0
        for first in range(len(rows)):
            if left >> uint64(first) & uint64(1):
                code, same = rows[first, column], uint64(0)
                for row in range(first, len(rows)):
                    same |= uint64(rows[row, column] == code) << uint64(row)
                codes[n_codes], holders[n_codes] = code, same
                n_codes += 1
                if not (left := left ^ same):
                    break
        room.n_codes[column] = n_codes


@compiled()
def _find_leaves(trees: CompactTrees, roots: Array, n_rows: int, room: Room) -> int:
    """A level at a time, and without branches to mispredict. Returns the number of leaves that any rows reach."""
    leaves, in_leaf, one = room.nodes[2], room.sets[2], uint64(1)
    level, n_splits, n_leaves = 0, uint64(0), uint64(0)
    for root in roots:
        room.nodes[0, n_splits] = leaves[n_leaves] = root
        room.sets[0, n_splits] = in_leaf[n_leaves] = ~uint64(0) >> uint64(RUN - n_rows)
        n_splits, n_leaves = n_splits + (~uint64(root) & one), n_leaves + (uint64(root) & one)
    while n_splits:
        nodes, sets, below, in_split = room.nodes[level], room.sets[level], room.nodes[1 - level], room.sets[1 - level]
        n_nodes, n_splits, level = int64(n_splits), uint64(0), 1 - level
        for at in range(n_nodes):
            split = nodes[at] * uint64(2)
            column = trees.splits[split + uint64(COLUMN)]
            codes, holders = room.codes[column], room.holders[column]
            leaving = holders[0] * goes_to_second(trees, split, codes[0])
            leaving |= holders[1] * goes_to_second(trees, split, codes[1])
            for other in range(2, room.n_codes[column]):
                leaving |= holders[other] * goes_to_second(trees, split, codes[other])
            for side, rows in enumerate((sets[at] & ~leaving, sets[at] & leaving)):
                child, is_reached = uint64(trees.splits[split + uint64(STAY + side)]), uint64(rows != 0)
                below[n_splits] = leaves[n_leaves] = child
                in_split[n_splits] = in_leaf[n_leaves] = rows
                n_splits, n_leaves = n_splits + (is_reached & ~child), n_leaves + (is_reached & child)
    return int64(n_leaves)


@compiled()
def _sum_leaves(values: Array, leaves: Array, sets: Array, keys: Array, sums: Array, scores: Array) -> None:
    width = uint64(sums.shape[1])
    for at in range(len(leaves)):
        slot = np.multiply(sets[at], _SPREAD) >> uint64(64 - _SLOT_BITS)
        own, start = sums[slot], (leaves[at] >> uint64(1)) * width
        if keys[slot] != sets[at]:
            if keys[slot]:
                _hand_out(keys[slot], own, scores)
            keys[slot] = sets[at]
            for p in range(len(own)):
                own[p] = 0
        if width == 1:
            own[0] += values[start]
        elif width == 2:
            own[0] += values[start]
            own[1] += values[start + uint64(1)]
        else:
            for p in range(len(own)):
                own[p] += values[start + uint64(p)]


@compiled()
def _hand_out(rows: int, values: Array, scores: Array) -> None:
    for row in range(len(scores)):
        share = np.float32(rows >> uint64(row) & uint64(1))
        for p in range(len(values)):
            scores[row, p] += share * values[p]
