"""One row through all trees.

A batch takes its rows through one tree at a time, which then stays in the cache. A lone row touches a little of every
tree, so here the splits are made small, and many trees go down side by side to wait for memory together.
"""

from typing import NamedTuple

import numpy as np

from ..._runtime.arrays import Array, int64, uint64
from ..._runtime.compiler import compiled
from ..._runtime.simd.lanes import LANES, load, prefetch, store
from .tree import BINS, COLUMN, LEAVE, STAY

ABREAST = 128
_SET = BINS  # this field of a compact split names its set of bins


class CompactTrees(NamedTuple):
    """Children and `roots` are numbered as in `tree`, but across all trees."""

    roots: Array  # uint32
    splits: Array  # uint32: four fields for each, end to end
    sets: Array  # uint32: the distinct sets of bins, end to end
    values: Array  # float32: the leaves, end to end
    tail: Array  # a copy of the last values, padded so that a whole vector can be loaded from any of them
    base: Array  # float32 (n_panels, LANES)
    width: int

    @classmethod
    def of(cls, splits: Array, starts: Array, values: Array, base: Array) -> "CompactTrees":
        sizes = np.diff(starts)
        first_leaves = starts[:-1] + np.arange(len(sizes))
        roots = np.where(sizes > 0, 2 * starts[:-1], 2 * first_leaves + 1)
        compact = splits[:, : _SET + 1].copy()
        for side in (STAY, LEAVE):
            shift = np.where(splits[:, side] % 2, first_leaves.repeat(sizes), starts[:-1].repeat(sizes))
            compact[:, side] += 2 * shift.astype(np.uint32)
        sets, numbers = np.unique(splits[:, BINS:].copy().view("V32"), return_inverse=True)
        compact[:, _SET] = 8 * numbers.ravel()
        flat = values.ravel()
        tail = np.pad(flat[-LANES:], (0, LANES))
        panels = np.pad(base, (0, -len(base) % LANES)).reshape(-1, LANES)
        return cls(roots.astype(np.uint32), compact.ravel(), sets.view(np.uint32), flat, tail, panels, len(base))


@compiled()
def score_row(trees: CompactTrees, codes: Array, room: Array, out: Array) -> None:
    """Write the scores of the first row to `out` (n_panels, LANES). `room` is uint32 (2, ABREAST).

    The leaves are added in the order of their trees, as for a batch.
    """
    found = room[1]
    start_scores(trees, out)
    for first in range(0, len(trees.roots), ABREAST):
        roots = trees.roots[first : first + ABREAST]
        _find_leaves(trees, roots, codes[0], room[0], found)
        add_leaves(trees, found[: len(roots)], out)


@compiled(inline=True)
def start_scores(trees: CompactTrees, out: Array) -> None:
    for p in range(len(out)):
        store(out, p, load(trees.base, p))


@compiled(inline=True)
def add_leaves(trees: CompactTrees, found: Array, out: Array) -> None:
    if trees.width <= 3:  # too few to fill a vector
        for k in range(trees.width):
            score = out[0, k]
            for leaf in found:
                score += trees.values[int64(leaf >> 1) * trees.width + k]
            out[0, k] = score
        return
    tail_start = max(len(trees.values) - LANES, 0)
    for leaf in found:
        for p in range(len(out)):
            prefetch(trees.values, int64(leaf >> 1) * trees.width + p * LANES)
    for p in range(len(out)):
        sums = load(out, p)
        for leaf in found:
            at = int64(leaf >> 1) * trees.width + p * LANES
            sums = sums + load(trees.values, at) if at < tail_start else sums + load(trees.tail, at - tail_start)
        store(out, p, sums)


@compiled(inline=True)
def _find_leaves(trees: CompactTrees, roots: Array, codes: Array, moving: Array, nodes: Array) -> None:
    """As `tree.find_leaves`, with trees in place of rows."""
    kept = uint64(0)
    for t in range(len(roots)):
        nodes[t] = roots[t]
        moving[kept] = t
        kept += uint64(1 - (roots[t] & 1))
    while kept:
        n_moving, kept = int64(kept), uint64(0)
        for place in range(n_moving):
            t = moving[place]
            split = uint64(nodes[t]) * uint64(2)  # a node is twice its split's number
            code = uint64(codes[trees.splits[split + uint64(COLUMN)]])
            bits = trees.sets[trees.splits[split + uint64(_SET)] + (code >> uint64(5))]
            child = trees.splits[split + uint64(STAY) + (bits >> (code & uint64(31)) & uint64(1))]
            nodes[t] = child
            moving[kept] = t
            kept += uint64(1 - (child & 1))
