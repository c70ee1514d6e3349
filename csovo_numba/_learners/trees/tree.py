"""A tree, and the way of a row through it.

A tree of L leaves is a uint32 array of L - 1 splits, the first of which is the root. A split names a column, two
children, and the set of bins that *leave* for the second child; all others *stay*. Thresholds, blanks and sets of
levels are all such sets. A child is `2 * split`, or `2 * leaf + 1`.

When a leaf of a growing tree splits, the rows that stay keep its number, and those that leave make the next new leaf.
"""

import numpy as np

from ..._runtime.arrays import Array, int64, uint64
from ..._runtime.compiler import compiled
from ..._runtime.memory import spans
from ..._runtime.simd.bits import lowest_bit

COLUMN, STAY, LEAVE, BINS = range(4)  # the fields of a split; the last is a bit for each of 256 bins
SPLIT_SIZE = BINS + 8
BLOCK = 1024  # rows that go through a tree together


@compiled(inline=True)
def leaves(split: Array, code: int) -> int:
    """1 if rows of that bin leave, and 0 if they stay."""
    return int64(split[BINS + (code >> 5)]) >> (int64(code) & 31) & 1


@compiled(inline=True)
def add_split(tree: Array, links: Array, split: Array, leaf: int, new: int) -> None:
    """Make the leaf `new` out of `leaf`. `links` holds, for each leaf, the split and the field that point to it."""
    number = new - 1
    for field in range(SPLIT_SIZE):
        tree[number, field] = split[field]
    if number:
        tree[links[leaf, 0], links[leaf, 1]] = 2 * number
    for child, field in ((leaf, STAY), (new, LEAVE)):
        tree[number, field] = 2 * child + 1
        links[child, 0], links[child, 1] = number, field


def by_column(codes: Array, length: int) -> Array:
    """The transpose, padded to that length. It is made in pieces that stay in the cache."""
    columns = np.zeros((codes.shape[1], length), np.uint8)
    for span in spans(len(codes), BLOCK):
        columns[:, span] = codes[span].T
    return columns


@compiled(compact=True)
def send_on(split: Array, codes: Array, node: int, stay: int, leave: int, nodes: Array) -> None:
    """Rows whose number in `nodes` is `node` get the number `stay` or `leave`. `codes` is the split's column.

    Every row is looked at, but one instruction takes dozens of them. For a small tree that beats following each row.
    """
    first = _next_bin(split, 0, True)
    while True:  # once for each run of neighbouring bins that leave
        end = _next_bin(split, first, False)
        following = _next_bin(split, end, True)
        others = stay if following == 256 else node
        _send_run(codes, first, end - first - 1, node, others, leave if first < 256 else stay, nodes)
        if following == 256:
            return
        first = following


@compiled(inline=True)
def _next_bin(split: Array, code: int, is_leaving: bool) -> int:
    """The first from `code` on that goes that way, or 256."""
    for word in range(code >> 5, SPLIT_SIZE - BINS):
        bits, skipped = int64(split[BINS + word]), max(code - 32 * word, 0)
        found = (bits if is_leaving else bits ^ 0xFFFFFFFF) >> skipped << skipped
        if found:
            return 32 * word + lowest_bit(found)
    return 256


@compiled()
def _send_run(codes: Array, first: int, n_more: int, node: int, outside: int, inside: int, nodes: Array) -> None:
    kind = nodes.dtype.type
    for row in range(len(nodes)):
        goal = kind(inside) if np.uint8(int64(codes[row]) - first & 255) <= np.uint8(n_more & 255) else kind(outside)
        nodes[row] = goal if nodes[row] == kind(node) else nodes[row]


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
