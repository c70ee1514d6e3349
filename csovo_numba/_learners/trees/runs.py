"""A run of rows through all trees, when they are mixes of the same two rows, as in an explanation.

Such rows mostly go the same way. So a set of them, held as the bits of one word, goes down a tree as one, and parts
only where it must. Many trees send the same set to a leaf, so their values are summed before they are handed out.
"""

from typing import NamedTuple

import numpy as np

from ..._features.batch import RUN
from ..._runtime.arrays import Array, int64, uint64
from ..._runtime.compiler import compiled
from ..._runtime.simd.lanes import LANES, floor, lane_numbers, load, power_of_two, store
from .lone_row import CompactTrees
from .tree import BINS, COLUMN, LEAVE, STAY

_ABREAST = 128  # trees
_QUEUE = 2 * _ABREAST * RUN  # the room for splits that wait, and for leaves
_SLOT_BITS = 12
_SPREAD = 0x61C88647  # 2 ** 32 over the golden ratio, for hashing
_RULE = COLUMN  # the field of a split that names it


class Room(NamedTuple):
    holders: Array  # (n_columns, RUN): the rows that have each of a column's distinct bins in the run
    codes: Array  # those bins
    n_codes: Array
    leaving: Array  # the rows that each rule sends to the second child
    nodes: Array  # a ring of splits that wait, and then the leaves that were reached
    sets: Array  # the rows at each of them
    keys: Array  # the set that each slot sums for, or 0
    used: Array  # the slots that do
    sums: Array  # for each slot, the values of all problems
    scores: Array  # (n_problems, RUN)


class RunTrees(NamedTuple):
    """Trees whose splits name a *rule*: a column and a set of its bins, which many splits share."""

    roots: Array
    splits: Array
    columns: Array  # of each rule
    leaves: Array  # (n_rules, 256): whether a bin leaves for the second child
    values: Array
    width: int

    @classmethod
    def of(cls, trees: CompactTrees) -> "RunTrees":
        splits = trees.splits.reshape(-1, BINS + 1).copy()
        rules, splits[:, _RULE] = np.unique(
            splits[:, COLUMN].astype(np.int64) << 32 | splits[:, BINS], return_inverse=True
        )
        words = trees.sets.reshape(-1, 8)[(rules & 0xFFFFFFFF) // 8].astype("<u4")
        leaves = np.unpackbits(words.view(np.uint8), axis=1, bitorder="little")
        return cls(trees.roots, splits.ravel(), rules >> 32, leaves, trees.values, trees.width)

    def add_to(self, scores: Array, codes: Array, starts: Array) -> None:
        """Run r is the rows from `starts[r]` to `starts[r + 1]`."""
        n_columns, n_slots = codes.shape[1], 1 << _SLOT_BITS
        room = Room(
            holders=np.empty((n_columns, RUN), np.uint64),
            codes=np.empty((n_columns, RUN), np.uint8),
            n_codes=np.empty(n_columns, np.int64),
            leaving=np.empty(len(self.columns), np.uint64),
            nodes=np.empty(2 * _QUEUE + 1, np.uint64),
            sets=np.empty(2 * _QUEUE + 1, np.uint64),
            keys=np.zeros(n_slots, np.uint64),
            used=np.empty(n_slots, np.uint64),
            sums=np.empty(n_slots * self.width, np.float32),
            scores=np.zeros((self.width, RUN), np.float32),
        )
        _add_runs(self, codes, starts, room, scores)


@compiled()
def _add_runs(trees: RunTrees, codes: Array, starts: Array, room: Room, out: Array) -> None:
    for run in range(len(starts) - 1):
        rows, scores = codes[starts[run] : starts[run + 1]], out[starts[run] : starts[run + 1]]
        everyone, n_used = ~uint64(0) >> uint64(RUN - len(rows)), int64(0)
        _follow_rules(trees, rows, everyone, room)
        for first in range(0, len(trees.roots), _ABREAST):
            roots = trees.roots[first : first + _ABREAST]
            end = _find_leaves(roots, trees.splits, everyone, room.leaving, room.nodes, room.sets)
            n_used = _sum_leaves(trees.values, trees.width, room.nodes[_QUEUE:end], room.sets[_QUEUE:], n_used, room)
        for slot in room.used[:n_used]:
            _hand_out(room.keys[slot], room.sums[int64(slot) * trees.width :], room.scores)
            room.keys[slot] = 0
        for p in range(trees.width):
            for row in range(len(rows)):
                scores[row, p] += room.scores[p, row]
            room.scores[p] = 0


@compiled()
def _follow_rules(trees: RunTrees, rows: Array, everyone: int, room: Room) -> None:
    for column in range(rows.shape[1]):
        left, n_codes = everyone, 0
        for first in range(len(rows)):
            if left >> uint64(first) & uint64(1):
                code, same = rows[first, column], uint64(0)
                for row in range(first, len(rows)):
                    same |= uint64(rows[row, column] == code) << uint64(row)
                room.codes[column, n_codes], room.holders[column, n_codes] = code, same
                left, n_codes = left ^ same, n_codes + 1
                if not left:
                    break
        room.n_codes[column] = n_codes
    for rule, column in enumerate(trees.columns):
        codes, holders, leaving = room.codes[uint64(column)], room.holders[uint64(column)], uint64(0)
        for at in range(room.n_codes[uint64(column)]):
            leaving |= holders[at] * uint64(trees.leaves[rule, codes[at]])
        room.leaving[rule] = leaving


@compiled()
def _find_leaves(roots: Array, splits: Array, everyone: int, leaving: Array, nodes: Array, sets: Array) -> int:
    """The trees go down side by side, with no branch to mispredict. Returns where the leaves end in `nodes`."""
    head, tail, end, ring = uint64(0), uint64(0), uint64(_QUEUE), uint64(_QUEUE - 1)
    for root in roots:
        tail, end = _enter(uint64(root), everyone, tail, end, nodes, sets)
    while head < tail:
        split, rows = nodes[head & ring] * uint64(2), sets[head & ring]  # a node is twice its split's number
        others = rows & leaving[splits[split + uint64(_RULE)]]
        tail, end = _enter(uint64(splits[split + uint64(STAY)]), rows ^ others, tail, end, nodes, sets)
        tail, end = _enter(uint64(splits[split + uint64(LEAVE)]), others, tail, end, nodes, sets)
        head += uint64(1)
    return int64(end)


@compiled(inline=True)
def _enter(node: int, rows: int, tail: int, end: int, nodes: Array, sets: Array) -> tuple[int, int]:
    """Write a node to the ring or to the leaves, and keep it there only if any rows reach it."""
    is_leaf, is_reached = node & uint64(1), uint64(rows != 0)
    place = tail & uint64(_QUEUE - 1)
    place ^= (place ^ end) & uint64(-int64(is_leaf))
    nodes[place], sets[place] = node, rows
    return tail + (is_reached & ~is_leaf), end + (is_reached & is_leaf)


@compiled()
def _sum_leaves(values: Array, width: int, leaves: Array, sets: Array, n_used: int, room: Room) -> int:
    """A set whose slot is taken by another puts that one out. Returns the number of slots in use."""
    keys, sums, size = room.keys, room.sums, uint64(width)
    for at in range(len(leaves)):
        rows = sets[at]
        folded = (rows ^ rows >> uint64(17) ^ rows >> uint64(35)) & uint64(0xFFFFFFFF)
        slot = folded * uint64(_SPREAD) >> uint64(32 - _SLOT_BITS) & uint64((1 << _SLOT_BITS) - 1)
        own, start = slot * size, (leaves[at] >> uint64(1)) * size
        if keys[slot] != rows:
            if keys[slot]:
                _hand_out(keys[slot], sums[own:], room.scores)
            else:
                room.used[n_used] = slot
                n_used += 1
            keys[slot] = rows
            for p in range(size):
                sums[own + p] = values[start + p]
        elif width <= 2:  # the loop below takes longer to start than that
            sums[own] += values[start]
            if width == 2:
                sums[own + uint64(1)] += values[start + uint64(1)]
        else:
            for p in range(size):
                sums[own + p] += values[start + p]
    return n_used


@compiled(inline=True)
def _hand_out(rows: int, values: Array, scores: Array) -> None:
    for first in range(0, RUN, LANES):
        # Lane i holds the rows' bits from the i-th on, as a whole number, and that is odd if row i is among them.
        halves = floor(float(rows >> uint64(first) & uint64(0xFFFF)) * power_of_two(0 - lane_numbers())) / 2
        shares = 2 * (halves - floor(halves))
        for p in range(len(scores)):
            store(scores[p], first, load(scores[p], first) + values[p] * shares)
