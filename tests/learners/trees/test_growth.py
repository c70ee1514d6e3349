"""The grower against an exhaustive search in NumPy."""

from itertools import product

import numpy as np
import pytest

from csovo_numba._learners.trees.growth import grow_best_first, grow_deep, new_growth
from csovo_numba._learners.trees.histograms import Binned, Sample, draw_columns, histogram_size, new_layout
from csovo_numba._learners.trees.sketch import cell_for, draw_projection
from csovo_numba._learners.trees.splits import new_search
from csovo_numba._learners.trees.tree import BLOCK, find_leaves
from csovo_numba._runtime.arrays import read_only

from common import each

MIN_ROWS, L2 = 3, 1e-3


def problem(seed, n_slopes, n_categories, n_rows=150, n_columns=19):
    """Columns of 2 to 8 bins, every other one with blanks; slopes that depend on a few of them."""
    rng = np.random.default_rng(seed)
    n_bins = rng.integers(2, 9, n_columns)
    codes = rng.integers(np.arange(n_columns) % 2, n_bins, (n_rows, n_columns)).astype(np.uint8)
    effects = rng.normal(size=(n_columns, 8, n_slopes)) * rng.exponential(size=(n_columns, 1, 1))
    curvature = rng.uniform(0.2, 2, n_rows)
    slopes = curvature[:, None] * effects[np.arange(n_columns), codes].sum(axis=1)
    is_category = np.arange(n_columns) < n_categories
    return Binned(read_only(codes), n_bins, is_category, np.argsort(-n_bins), n_columns), slopes, curvature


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


def grown_leaves(binned, slopes, curvature, n_leaves, min_rows, deep=False):
    n_rows, like = len(slopes), cell_for(slopes.shape[1])
    cells = np.zeros((n_rows, len(like)), np.float32)
    cells[:, : 2 + slopes.shape[1]] = np.column_stack([np.ones(n_rows), curvature, slopes])
    rows = np.arange(n_rows, dtype=np.uint32)
    layout, growth = new_layout(binned), new_growth(n_rows, 1, n_leaves)
    growth.order[:], growth.bounds[0, 0] = rows, (0, n_rows)
    draw_columns(layout, len(like), 0)
    state = Sample(binned.codes, rows, cells.ravel(), like), layout, new_search(min_rows, L2, 1, 1.0), growth
    histograms = np.empty((n_leaves, histogram_size(binned, like)), np.float32)
    count = grow_deep(*state, histograms[0], 0, 0, 1)[1] if deep else grow_best_first(*state, histograms)

    found = np.empty(n_rows, np.uint32)
    find_leaves(growth.tree[: count - 1], binned.codes, rows, np.empty(BLOCK, np.uint32), found)
    leaves = [np.flatnonzero(found == leaf).tolist() for leaf in range(count)]
    assert leaves == [growth.order[start:stop].tolist() for start, stop in growth.bounds[0, :count]]
    return sorted(leaves)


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
def test_deep_trees(seed):
    case = *problem(seed, 4, n_categories=0, n_columns=5), 150, 8
    assert grown_leaves(*case, deep=True) == reference_leaves(*case)


def test_a_sketch_keeps_squared_lengths_on_average():
    slopes, projection = np.random.default_rng(0).normal(1, 1, 40), np.empty((40, 16), np.float32)
    squares = []
    for seed in np.random.default_rng(1).integers(2**32, size=3000).tolist():
        draw_projection(np.ones(40), 8, seed, projection)
        squares.append(((slopes @ projection[:, 2:]) ** 2).sum())
    assert np.mean(squares) == pytest.approx((slopes**2).sum(), rel=0.05)


def test_every_column_is_drawn_equally_often():
    layout = new_layout(problem(0, 1, 0)[0]._replace(n_drawn=5))
    counts = np.zeros(19)
    for seed in np.random.default_rng(1).integers(2**32, size=3800).tolist():
        draw_columns(layout, 4, seed)
        counts[layout.columns] += 1
    assert counts.sum() == 5 * 3800 and counts == pytest.approx(1000, rel=0.12)
