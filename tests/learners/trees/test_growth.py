"""The grower against an exhaustive search in NumPy."""

from itertools import product

import numpy as np
import pytest

from csovo_numba._learners.trees.best_first import divide, examine, new_growth, split_best_leaf, start_root
from csovo_numba._learners.trees.bundles import bundle, bundled_layout, pack
from csovo_numba._learners.trees.deep import grow_deep, new_deep_growth
from csovo_numba._learners.trees.draws import draw_bits, draw_by_shuffling, draw_in_order
from csovo_numba._learners.trees.histograms import Binned, lay_out, make_sums, new_layout, new_sample
from csovo_numba._learners.trees.sketch import cells_for, draw_projection
from csovo_numba._learners.trees.splits import new_search
from csovo_numba._learners.trees.tree import BINS, BLOCK, by_column, find_leaves, send_on
from csovo_numba._runtime.arrays import read_only

from common import each

MIN_ROWS, L2 = 3, 1e-3


def problem(seed, n_slopes, n_categories, n_rows=150, n_columns=19, most_bins=8):
    """Columns of two bins or more, every other one with blanks; slopes that depend on a few of them."""
    rng = np.random.default_rng(seed)
    n_bins = rng.integers(2, most_bins + 1, n_columns)
    codes = rng.integers(np.arange(n_columns) % 2, n_bins, (n_rows, n_columns)).astype(np.uint8)
    effects = rng.normal(size=(n_columns, most_bins, n_slopes)) * rng.exponential(size=(n_columns, 1, 1))
    curvature = rng.uniform(0.2, 2, n_rows)
    slopes = curvature[:, None] * effects[np.arange(n_columns), codes].sum(axis=1)
    is_category = np.arange(n_columns) < n_categories
    binned = Binned(read_only(codes), n_bins, is_category, (codes == 0).any(axis=0), np.arange(n_columns), n_columns)
    return binned, slopes, curvature


def worth(slopes, curvature, rows):
    return (slopes[rows].sum(axis=0) ** 2).sum() / (curvature[rows].sum() + L2)


def best_split(binned, slopes, curvature, rows, min_rows):
    """Every threshold with the blanks on either side, and every set of levels."""
    best = 0, None
    for codes, n_bins, is_category in zip(binned.codes[rows].T, binned.n_bins, binned.is_category):
        sets = [[blank, *(np.arange(1, n_bins) <= cut)] for cut in range(n_bins) for blank in (False, True)]
        for members in product([False, True], repeat=n_bins) if is_category else sets:
            side = np.array(members)[codes]
            if min(side.sum(), (~side).sum()) >= min_rows:
                parts = rows[side], rows[~side]
                gain = sum(worth(slopes, curvature, part) for part in parts) - worth(slopes, curvature, rows)
                best = max(best, (gain, parts), key=lambda pair: pair[0])
    return best


def reference_leaves(binned, slopes, curvature, n_leaves, min_rows):
    leaves = [np.arange(len(slopes))]
    offers = [best_split(binned, slopes, curvature, leaves[0], min_rows)]
    while len(leaves) < n_leaves:
        at = int(np.argmax([gain for gain, _ in offers]))
        if (parts := offers.pop(at)[1]) is None:
            break
        leaves[at : at + 1] = []
        leaves += parts
        offers += [best_split(binned, slopes, curvature, part, min_rows) for part in parts]
    return sorted(map(list, leaves))


def grow_best_first(binned, cells, like, search, n_leaves):
    """On two shards. Returns the tree, and each row's leaf."""
    n_rows, layout = len(binned.codes), bundled_layout(binned, like)._replace(most_values=256)
    is_kept = (np.arange(256) < n_rows).reshape(2, -1)
    growth = new_growth(by_column(binned.codes, is_kept.size), is_kept, layout, like, n_leaves)
    sample = new_sample(growth.packed.view(np.uint8), True, cells, like)
    layout.columns[:] = layout.pool
    bundle(layout)
    lay_out(layout, sample.codes, growth.entries[:0])
    pack(growth.columns, layout, 0, np.zeros((8, 96), np.uint8), growth.packed)
    for shard in range(2):
        start_root(growth, shard, 1.0, 0)
    leaf, count = 0, 1
    while count < n_leaves:
        examine(sample, layout, search, growth, leaf, count - 1, 0, len(layout.groups) - 1)
        if (leaf := split_best_leaf(growth, count)) < 0:
            break
        for shard in range(2):
            divide(growth, shard, leaf, count)
        count += 1
    return growth.tree[: count - 1], growth.leaf_of.ravel()[:n_rows]


def grow_to_the_end(binned, cells, like, search, n_leaves):
    n_rows, layout = len(binned.codes), new_layout(binned, like)
    growth = new_deep_growth(n_rows, layout, like, n_leaves)
    growth.order[:], growth.bounds[0] = np.arange(n_rows), (0, n_rows)
    count = grow_deep(new_sample(binned.codes, False, cells, like), layout, search, growth, 0, 0, 1)[1]
    leaf_of = np.empty(n_rows, int)
    for leaf, (start, stop) in enumerate(growth.bounds[:count]):
        leaf_of[growth.order[start:stop]] = leaf
    return growth.tree[: count - 1], leaf_of


def grown_leaves(binned, slopes, curvature, n_leaves, min_rows, grow=grow_best_first):
    n_rows, like = len(slopes), cells_for(slopes.shape[1])
    cells = np.zeros((n_rows, len(like)), np.float32)
    cells[:, : 2 + slopes.shape[1]] = np.column_stack([np.ones(n_rows), curvature, slopes])
    search = new_search(min_rows, L2, slopes.shape[1], 1.0, like)
    tree, leaf_of = grow(binned, cells.ravel(), like, search, n_leaves)
    found = np.empty(n_rows, np.uint32)
    find_leaves(tree, binned.codes, np.arange(n_rows, dtype=np.uint32), np.empty(BLOCK, np.uint32), found)
    assert np.array_equal(found, leaf_of)
    return sorted(np.flatnonzero(found == leaf).tolist() for leaf in range(len(tree) + 1))


@each("seed", range(4))
@each("n_slopes", [1, 2, 6])
def test_best_first_trees_of_numbers_and_blanks(seed, n_slopes):
    case = *problem(seed, n_slopes, n_categories=0), 9, MIN_ROWS
    assert grown_leaves(*case) == reference_leaves(*case)


@each("seed", range(4))
def test_with_one_slope_the_best_of_all_sets_of_levels_is_found(seed):
    case = *problem(seed, 1, n_categories=5, n_columns=6), 6, 1
    assert grown_leaves(*case) == reference_leaves(*case)


@each("seed", range(3))
@each("most_bins", [8, 100])  # with the latter, most leaves have fewer rows than bins
def test_deep_trees(seed, most_bins):
    case = *problem(seed, 4, n_categories=0, n_columns=5, most_bins=most_bins), 150, 8
    assert grown_leaves(*case, grow=grow_to_the_end) == reference_leaves(*case)


def test_the_sums_of_very_many_rows_keep_their_digits():
    codes = np.ones((500_000, 1), np.uint8)
    binned = Binned(read_only(codes), np.array([2]), np.array([False]), np.array([False]), np.array([0]), 1)
    like, entries = cells_for(1), np.arange(len(codes), dtype=np.uint32)
    layout, sums = new_layout(binned, like), np.zeros(64, np.float32)
    lay_out(layout, binned.codes, entries)
    sample = new_sample(codes, False, np.tile(np.float32([1, 0.1, 0, 0]), len(codes)), like)
    make_sums(sample, layout, 0, 1, entries, np.array([[0, len(codes)]]), sums)
    assert sums[0] == len(codes) and sums[16] == pytest.approx(len(codes) / 10, rel=1e-3)


@each("share", [0.0, 0.03, 0.5, 1.0])
def test_rows_are_sent_on_by_any_set_of_bins(share):
    rng = np.random.default_rng(0)
    is_leaving = rng.random(256) < share
    split = np.concatenate([np.zeros(BINS, np.uint32), np.packbits(is_leaving, bitorder="little").view("<u4")])
    codes, nodes = rng.integers(256, size=(2, 9999)).astype(np.uint8)
    nodes %= 3
    expected = np.where(nodes == 1, np.where(is_leaving[codes], 200, 7), nodes)
    send_on(split, codes, 1, 7, 200, nodes)
    assert np.array_equal(nodes, expected)


def test_a_sketch_keeps_squared_lengths_on_average():
    slopes, projection = np.random.default_rng(0).normal(1, 1, 40), np.empty((40, 8), np.float32)
    squares = []
    for seed in np.random.default_rng(1).integers(2**32, size=3000).tolist():
        draw_projection(np.ones(40), seed, projection)
        squares.append(((slopes @ projection[:, 2:]) ** 2).sum())
    assert np.mean(squares) == pytest.approx((slopes**2).sum(), rel=0.05)


@each("draw", [draw_in_order, draw_by_shuffling])
def test_every_column_is_drawn_equally_often(draw):
    counts, drawn = np.zeros(19), np.empty(5, np.uint32)
    for seed in np.random.default_rng(1).integers(2**32, size=3800).tolist():
        draw(np.arange(19, dtype=np.uint32), seed, drawn)
        counts[drawn] += 1
    assert counts.sum() == 5 * 3800 and counts == pytest.approx(1000, rel=0.12)


@each("share", [0.01, 0.3, 0.8, 1.0])
def test_the_share_of_the_rows_is_drawn_from_the_kept_ones(share):
    pool = np.random.default_rng(0).integers(2**64, size=20_000, dtype=np.uint64)
    drawn = np.empty_like(pool)
    draw_bits(pool, share, 7, drawn)
    n_drawn, n_kept = (np.unpackbits(words.view(np.uint8)).sum() for words in (drawn, pool))
    assert not (drawn & ~pool).any() and n_drawn / n_kept == pytest.approx(share, abs=0.002)
