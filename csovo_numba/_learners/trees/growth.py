"""Growing a tree: best leaf first, for boosting, or as deep as it goes, for a forest.

When a leaf splits, the rows that stay keep its number, and those that leave make the next new leaf. The entries
are cut into shards by their number alone. Threads may work on a shard each, and the sums keep one order.
"""

from typing import NamedTuple

import numpy as np

from ..._runtime.arrays import Array, int64, uint64
from ..._runtime.compiler import compiled
from ..._runtime.simd.lanes import LANES, load, prefetch, store
from .histograms import Layout, Sample, draw_columns, fill
from .splits import Search, find_split
from .tree import COLUMN, LEAVE, SPLIT_SIZE, STAY, leaves

_AHEAD = 24  # rows between asking for one and using it


class Growth(NamedTuple):
    """A tree in the making. Before it grows, `bounds[:, 0]` must hold each shard's entries."""

    order: Array  # uint32: the entries, leaf by leaf within each shard
    spare: Array
    bounds: Array  # (n_shards, n_leaves, 2): where a leaf's entries start and stop in `order`
    gains: Array  # of each leaf's best split
    offers: Array  # those splits
    links: Array  # for each leaf, the split and the field that point to it
    tree: Array


def new_growth(n_entries: int, n_shards: int, n_leaves: int) -> Growth:
    return Growth(
        order=np.empty(n_entries, np.uint32),
        spare=np.empty(n_entries, np.uint32),
        bounds=np.zeros((n_shards, n_leaves, 2), np.int64),
        gains=np.zeros(n_leaves),
        offers=np.zeros((n_leaves, SPLIT_SIZE), np.uint32),
        links=np.zeros((n_leaves, 2), np.int64),
        tree=np.zeros((n_leaves, SPLIT_SIZE), np.uint32),
    )


@compiled(inline=True)
def _record(growth: Growth, leaf: int, new: int) -> None:
    """Add a leaf's best split to the tree."""
    tree, links = growth.tree, growth.links
    number = new - 1
    for field in range(SPLIT_SIZE):
        tree[number, field] = growth.offers[leaf, field]
    if number:
        tree[links[leaf, 0], links[leaf, 1]] = 2 * number
    for child, field in ((leaf, STAY), (new, LEAVE)):
        tree[number, field] = 2 * child + 1
        links[child, 0], links[child, 1] = number, field


@compiled()
def _partition(codes: Array, rows: Array, split: Array, entries: Array, spare: Array) -> int:
    """Move the entries that leave to the end, in their order, and return how many stay."""
    column = split[COLUMN]
    n_stay = uint64(0)
    for at in range(len(entries)):
        prefetch(codes[rows[entries[uint64(min(at + _AHEAD, len(entries) - 1))]]], column)
        entry = entries[at]
        entries[n_stay] = spare[uint64(at) - n_stay] = entry
        n_stay += uint64(1 - leaves(split, codes[rows[entry], column]))
    moved = entries[n_stay:]
    for at in range(len(moved)):
        moved[at] = spare[at]
    return int64(n_stay)


@compiled(inline=True)
def _divide(sample: Sample, growth: Growth, shard: int, leaf: int, new: int) -> None:
    """Pass a shard's entries that leave by the latest split on to the new leaf."""
    bounds = growth.bounds[shard]
    start, stop = bounds[leaf, 0], bounds[leaf, 1]
    n_stay = _partition(sample.codes, sample.rows, growth.tree[new - 1], growth.order[start:stop], growth.spare[start:])
    bounds[leaf, 1] = bounds[new, 0] = start + n_stay
    bounds[new, 1] = stop


@compiled()
def gather(sample: Sample, layout: Layout, growth: Growth, histograms: Array, leaf: int, new: int, shard: int) -> None:
    """A shard's part in making the leaf `new` out of `leaf`, or the root if both are 0.

    `histograms` has a row for each leaf, and then one for each shard but the first.
    """
    if new:
        _divide(sample, growth, shard, leaf, new)
    entries = growth.order[growth.bounds[shard, new, 0] : growth.bounds[shard, new, 1]]
    fill(sample, layout, entries, histograms[-shard if shard else new])


@compiled()
def choose(
    sample: Sample, layout: Layout, search: Search, growth: Growth, histograms: Array, leaf: int, new: int
) -> int:
    """Once all shards have gathered, record the split that gains most. Returns its leaf, or -1 if the tree is done.

    Only the smaller side's rows were read. The larger side's histogram is what remains of their parent's.
    """
    gains = growth.gains
    if new + 1 == len(gains):
        return -1
    own, parent = histograms[new], histograms[leaf]
    for at in range(0, layout.starts[-1], LANES):
        summed = load(own, at)
        for shard in range(1, len(growth.bounds)):
            summed = summed + load(histograms[-shard], at)
        store(parent, at, load(parent, at) - summed)
        store(own, at, summed)  # last, since the root is its own parent
    for child in range(2 if new else 1):
        number = leaf if child else new
        gains[number] = find_split(histograms[number], layout, search, sample.like, growth.offers[number])
    best = 0
    for number in range(new + 1):
        best = number if gains[number] > gains[best] else best
    if not gains[best] > 0:
        return -1
    _record(growth, best, new + 1)
    return best


@compiled()
def grow_best_first(sample: Sample, layout: Layout, search: Search, growth: Growth, histograms: Array) -> int:
    """Grow a tree of one shard, and return the number of its leaves."""
    leaf = new = shard = int64(0)
    while leaf >= 0:
        gather(sample, layout, growth, histograms, leaf, new, shard)
        leaf = choose(sample, layout, search, growth, histograms, leaf, new)
        new += 1
    return new


@compiled()
def grow_deep(
    sample: Sample, layout: Layout, search: Search, growth: Growth, histogram: Array, seed: int, leaf: int, new: int
) -> tuple[int, int]:
    """Split each leaf in turn until it will not, with columns drawn afresh each time.

    It starts from `leaf` of `new` leaves, and returns the same pair after a slice of work. They are equal at the end.
    """
    shard = int64(0)
    bounds = growth.bounds[shard]
    n_draws = 1 + 2 * (len(layout.pool) - 1) // len(layout.columns)  # if the columns drawn are constant in a leaf
    work = 0
    while leaf < new and work < 1 << 24:
        entries = growth.order[bounds[leaf, 0] : bounds[leaf, 1]]
        gain = -1.0
        may_split = len(entries) >= 2 * search.min_rows and new < len(bounds)
        for draw in range(n_draws if may_split else 0):
            draw_columns(layout, len(sample.like), seed + ((leaf + new) * n_draws + draw) * len(layout.pool))
            fill(sample, layout, entries, histogram)
            gain = find_split(histogram, layout, search, sample.like, growth.offers[leaf])
            work += (len(entries) + 64) * len(layout.columns)
            if gain >= 0:
                break
        if gain > 0:
            _record(growth, leaf, new)
            _divide(sample, growth, shard, leaf, new)
            new += 1
        else:
            leaf += 1
    return leaf, new
