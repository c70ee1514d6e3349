"""Growing a tree for boosting, where the leaf that gains most splits next.

Every entry, drawn or not, carries the number of its leaf, so a grown tree need not be walked. The work on entries is
done shard by shard, and that on columns group by group. So the tree is the same however threads share those out.
"""

from typing import NamedTuple

import numpy as np

from ..._runtime.arrays import Array, int64, uint64
from ..._runtime.compiler import compiled
from ..._runtime.memory import aligned_empty
from ..._runtime.simd.bits import WORD, count_bits, lowest_bit, where_equal, without_lowest_bit
from ..._runtime.simd.cells import Like
from ..._runtime.simd.lanes import LANES, load, store
from .draws import draw_bits
from .histograms import Layout, Sample, make_sums
from .splits import Search, find_split
from .tree import COLUMN, SPLIT_SIZE, add_split, send_on

_TOGETHER = 4  # groups, whose sums are still in the cache when they are scanned
_AT_ONCE = 4  # entries that are listed without asking whether there are so many


class Growth(NamedTuple):
    """A tree in the making."""

    columns: Array  # uint8: the entries' bins, column by column
    packed: Array  # uint64 (n_entries, n_groups): those of the drawn columns, as in `bundles`
    kept: Array  # uint64 (n_shards, n_words): a bit for each entry that trains
    drawn: Array  # and for each that has a say in this tree's splits
    leaf_of: Array  # (n_shards, shard_size)
    entries: Array  # uint32: the drawn ones of the newest leaf
    bounds: Array  # (n_shards, 2): where each shard's start and stop among them
    sums: Array  # each leaf's running sums
    gains: Array  # (n_groups, n_leaves): of the best split on each group of columns
    offers: Array  # those splits
    links: Array
    tree: Array


def new_growth(columns: Array, is_kept: Array, layout: Layout, like: Like, n_leaves: int) -> Growth:
    """`is_kept` is (n_shards, shard_size)."""
    (n_shards, shard_size), n_groups = is_kept.shape, len(layout.groups) - 1
    kept = np.packbits(is_kept, axis=1, bitorder="little").view(np.uint64)
    return Growth(
        columns=columns,
        packed=np.empty((is_kept.size, n_groups), np.uint64),
        kept=kept,
        drawn=np.empty_like(kept),
        leaf_of=np.empty(is_kept.shape, np.uint8 if n_leaves <= 256 else np.uint32),
        entries=np.empty(n_shards * (shard_size + _AT_ONCE), np.uint32),
        bounds=np.arange(n_shards, dtype=np.int64)[:, None].repeat(2, axis=1) * (shard_size + _AT_ONCE),
        sums=aligned_empty((n_leaves, len(layout.bins) * len(like))),
        gains=np.zeros((n_groups, n_leaves)),
        offers=np.zeros((n_groups, n_leaves, SPLIT_SIZE), np.uint32),
        links=np.zeros((n_leaves, 2), np.int64),
        tree=np.zeros((n_leaves, SPLIT_SIZE), np.uint32),
    )


@compiled(inline=True)
def start_root(growth: Growth, shard: int, row_share: float, seed: int) -> None:
    """Put a shard's entries in the root, and list a random share of the kept ones."""
    leaf_of = growth.leaf_of[shard]
    for entry in range(len(leaf_of)):
        leaf_of[entry] = 0
    draw_bits(growth.kept[shard], row_share, seed + shard * len(leaf_of), growth.drawn[shard])
    _list_leaf(leaf_of, growth.drawn[shard], int64(0), shard * len(leaf_of), growth.entries, growth.bounds[shard])


@compiled(inline=True)
def divide(growth: Growth, shard: int, leaf: int, new: int) -> None:
    """Pass a shard's entries that leave by the latest split on to the new leaf, and list the drawn ones."""
    split, leaf_of = growth.tree[new - 1], growth.leaf_of[shard]
    first = shard * len(leaf_of)
    send_on(split, growth.columns[split[COLUMN]][first:], leaf, leaf, new, leaf_of)
    _list_leaf(leaf_of, growth.drawn[shard], new, first, growth.entries, growth.bounds[shard])


@compiled()
def _list_leaf(leaf_of: Array, drawn: Array, leaf: int, first: int, entries: Array, bounds: Array) -> None:
    end = uint64(bounds[0])
    for word in range(len(drawn)):
        left = where_equal(leaf_of, word * WORD, leaf) & drawn[word]
        at, end = end, end + uint64(count_bits(left))
        while True:
            for place in range(_AT_ONCE):
                entries[at + uint64(place)] = first + word * WORD + lowest_bit(left)
                left = without_lowest_bit(left)
            at += uint64(_AT_ONCE)
            if not left:
                break
    bounds[1] = end


@compiled(inline=True)
def examine(
    sample: Sample, layout: Layout, search: Search, growth: Growth, leaf: int, new: int, first: int, end: int
) -> None:
    """On some groups, find the best splits of the leaf `new` and of what remains of `leaf`; of the root if both are 0.

    Only the new leaf's rows are read, which are the fewer. The other's sums are what remains of their parent's.
    """
    own, parent, width = growth.sums[new], growth.sums[leaf], len(sample.like)
    for group in range(first, end):
        if (group - first) % _TOGETHER == 0:
            make_sums(sample, layout, group, min(group + _TOGETHER, end), growth.entries, growth.bounds, own)
        start, stop = layout.starts[layout.groups[group]], layout.starts[layout.groups[group + 1]]
        for at in range(start * width, stop * width if new else 0, LANES):
            store(parent, at, load(parent, at) - load(own, at))
        for child in range(2 if new else 1):
            number = leaf if child else new
            sums, offer = growth.sums[number], growth.offers[group, number]
            growth.gains[group, number] = find_split(sums, layout, group, search, sample.like, 0.0, offer)


@compiled(inline=True)
def split_best_leaf(growth: Growth, new: int) -> int:
    """Record the split that gains most, which makes the leaf `new`. Returns its leaf, or -1 if no split gains."""
    best, leaf, group = 0.0, -1, 0
    for other_group in range(len(growth.gains)):
        for other in range(new):
            if growth.gains[other_group, other] > best:
                best, leaf, group = growth.gains[other_group, other], other, other_group
    if leaf >= 0:
        add_split(growth.tree, growth.links, growth.offers[group, leaf], leaf, new)
    return leaf
