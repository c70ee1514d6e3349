"""Growing a tree for a forest, where every leaf splits until it no longer can."""

from typing import NamedTuple

import numpy as np

from ..._runtime.arrays import Array, int64, uint64
from ..._runtime.compiler import compiled
from ..._runtime.memory import aligned_empty
from ..._runtime.simd.cells import Like
from .draws import draw_by_shuffling
from .histograms import Layout, Sample, lay_out, make_sums
from .splits import Search, find_split
from .tree import COLUMN, SPLIT_SIZE, add_split, leaves


class DeepGrowth(NamedTuple):
    """A tree in the making. Before it grows, `bounds[0]` must mark the entries of its root."""

    order: Array  # uint32: the entries, leaf by leaf
    spare: Array
    bounds: Array  # (n_leaves, 2): where a leaf's entries start and stop in `order`
    sums: Array  # the running sums of one leaf
    offer: Array  # its best split
    links: Array
    tree: Array


def new_deep_growth(n_entries: int, layout: Layout, like: Like, n_leaves: int) -> DeepGrowth:
    return DeepGrowth(
        order=np.empty(n_entries, np.uint32),
        spare=np.empty(n_entries, np.uint32),
        bounds=np.zeros((n_leaves, 2), np.int64),
        sums=aligned_empty((len(layout.bins) * len(like),)),
        offer=np.zeros(SPLIT_SIZE, np.uint32),
        links=np.zeros((n_leaves, 2), np.int64),
        tree=np.zeros((n_leaves, SPLIT_SIZE), np.uint32),
    )


@compiled(compact=True)
def grow_deep(
    sample: Sample, layout: Layout, search: Search, growth: DeepGrowth, seed: int, leaf: int, new: int
) -> tuple[int, int]:
    """Split each leaf in turn, with columns drawn afresh each time.

    It starts from `leaf` of `new` leaves, and returns the same pair after a slice of work. They are equal at the end.
    """
    bounds, n_columns, n_groups = growth.bounds, len(layout.columns), len(layout.groups) - 1
    n_draws = 1 + 2 * (len(layout.pool) - 1) // n_columns  # if the columns drawn are constant in a leaf
    work = first_group = int64(0)
    while leaf < new and work < 1 << 24:
        start, stop = bounds[leaf, 0], bounds[leaf, 1]
        entries = growth.order[start:stop]
        gain = -1.0
        may_split = len(entries) >= 2 * search.min_rows and new < len(bounds)
        for draw in range(n_draws if may_split else 0):
            draw_by_shuffling(layout.pool, seed + ((leaf + new) * n_draws + draw) * n_columns, layout.columns)
            lay_out(layout, sample.codes, entries)
            make_sums(sample, layout, first_group, n_groups, growth.order, bounds[leaf : leaf + 1], growth.sums)
            for group in range(n_groups):
                gain = find_split(growth.sums, layout, group, search, sample.like, gain, growth.offer)
            work += (len(entries) + 16) * n_columns
            if gain >= 0:
                break
        if gain > 0:
            add_split(growth.tree, growth.links, growth.offer, leaf, new)
            bounds[leaf, 1] = bounds[new, 0] = start + _partition(sample.codes, growth.offer, entries, growth.spare)
            bounds[new, 1] = stop
            new += 1
        else:
            leaf += 1
    return leaf, new


@compiled(inline=True)
def _partition(codes: Array, split: Array, entries: Array, spare: Array) -> int:
    """Move the entries that leave to the end, in their order, and return how many stay."""
    column = split[COLUMN]
    n_stay = uint64(0)
    for at in range(len(entries)):
        entry = entries[at]
        entries[n_stay] = spare[uint64(at) - n_stay] = entry
        n_stay += uint64(1 - leaves(split, codes[entry, column]))
    moved = entries[n_stay:]
    for at in range(len(moved)):
        moved[at] = spare[at]
    return int64(n_stay)
