"""A tree, and the way of a row through it.

A tree of L leaves is a uint32 array of L - 1 splits, the first of which is the root. A split names a column, two
children, and the set of bins that *leave* for the second child; all others *stay*. Thresholds, blanks and sets of
levels are all such sets. A child is `2 * split`, or `2 * leaf + 1`.
"""

import numpy as np

from ..._runtime.arrays import Array, int64, uint64
from ..._runtime.compiler import compiled

COLUMN, STAY, LEAVE, BINS = range(4)  # the fields of a split; the last is a bit for each of 256 bins
SPLIT_SIZE = BINS + 8
BLOCK = 512  # rows that go through a tree together


@compiled(inline=True)
def leaves(split: Array, code: int) -> int:
    """1 if rows of that bin leave, and 0 if they stay."""
    return int64(split[BINS + (code >> 5)]) >> (int64(code) & 31) & 1


@compiled()
def find_leaves(tree: Array, codes: Array, rows: Array, moving: Array, out: Array) -> None:
    """Write each row's leaf to `out`. `moving` is room for BLOCK numbers.

    A block of rows goes down one level at a time. So there is no branch to mispredict, and no row waits for another.
    """
    for first in range(0, len(rows), BLOCK):
        block, nodes = rows[first : first + BLOCK], out[first : first + BLOCK]
        for at in range(len(block)):
            moving[at] = at
            nodes[at] = 0
        n_moving = len(block) if len(tree) else 0  # a tree without splits is its leaf 0
        while n_moving:
            kept = uint64(0)
            for place in range(n_moving):
                at = moving[place]
                split = tree[nodes[at]]
                child = split[STAY + leaves(split, codes[block[at], split[COLUMN]])]
                nodes[at] = child >> 1
                moving[kept] = at
                kept += uint64(1 - (child & 1))
            n_moving = int64(kept)


def is_sound(trees: Array, starts: Array, n_columns: int) -> bool:
    """Whether every way through these trees, laid end to end, reads real columns and ends in a leaf."""
    sizes = np.diff(starts)
    size = sizes.repeat(sizes)[:, None]
    own = (np.arange(len(trees)) - starts[:-1].repeat(sizes))[:, None]
    number, is_leaf = np.divmod(trees[:, STAY:BINS], 2)
    onward = np.where(is_leaf, number <= size, (own < number) & (number < size))
    return bool(onward.all() and (trees[:, COLUMN] < n_columns).all())
