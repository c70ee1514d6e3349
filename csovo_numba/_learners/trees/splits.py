"""The best split of a leaf, from its running sums.

A set of rows is worth `|sum of slopes|^2 / (sum of curvatures + l2)`. A split gains its two sides' worth, less the
leaf's. For the squared loss that is the fall in variance, and for others it is Newton's estimate of the fall in loss.
"""

from typing import NamedTuple

import numpy as np

from ..._runtime.arrays import Array, int64
from ..._runtime.compiler import compiled
from ..._runtime.simd.cells import Like
from ..._runtime.simd.lanes import LANES, filled, lane_numbers, larger, largest, load, smaller, where_less
from .histograms import COUNT, CURVATURE, SLOPES, Layout, sum_at
from .tree import BINS, COLUMN, SPLIT_SIZE

_ROUNDING = 1e-5  # a gain below this share of the worth may be float32 noise
_FREE_LEVELS = 10  # by chance, they gain about as much as the thresholds of a column of numbers do


class Search(NamedTuple):
    """The rules for a split, and room to look for one."""

    min_rows: float  # in a leaf
    l2: float  # positive
    level_price: float  # what a set of many levels must gain for each of them, beyond the free ones
    n_fields: int  # of a cell, that are in use
    total: Array  # the leaf's cell
    side: Array  # a cell
    levels: Array  # the cell of each of a category's places
    order: Array  # of those places; a split parts the first few from the rest
    keys: Array


def new_search(min_rows: int, l2: float, n_outputs: int, dispersion: float, like: Like) -> Search:
    """`dispersion` is an output's squared slopes over its curvatures.

    Sorting levels of pure noise gains 2 / pi of that for each level, and more where other outputs follow along.
    Without a price, a column of many levels would win every split.
    """
    return Search(
        min_rows=float(min_rows),
        l2=l2,
        level_price=0.8 * dispersion * max(n_outputs**0.5, n_outputs / 6),
        n_fields=min(len(like), SLOPES + n_outputs),
        total=np.zeros(len(like), np.float32),
        side=np.zeros(len(like), np.float32),
        levels=np.zeros((256, len(like)), np.float32),
        order=np.zeros(256, np.uint32),
        keys=np.zeros(256),
    )


@compiled(compact=True)
def find_split(sums: Array, layout: Layout, group: int, search: Search, like: Like, gain: float, split: Array) -> float:
    """If a split on a group's columns gains more than `gain`, write it to `split`. Returns the larger gain.

    A `gain` of -1 stays only if these columns allow no split at all.
    """
    width, total = len(like), search.total
    first, end = layout.groups[group], layout.groups[group + 1]
    if first == end:
        return gain
    for k in range(width):
        total[k] = sum_at(sums, layout.starts[first] + layout.sizes[first] - 1, k, width)
    if total[COUNT] < 2 * search.min_rows:
        return max(gain, 0.0)
    unsplit = _worth(total, search)
    worth, place = _scan(sums[layout.starts[first] * width : layout.starts[end] * width], search, like)
    gain = max(gain, 0.0) if worth >= 0 else gain
    if worth - unsplit > max(gain, unsplit * _ROUNDING):
        gain, slot, place = worth - unsplit, first, place + layout.starts[first]
        while layout.starts[slot + 1] <= place:
            slot += 1
        if layout.is_category[layout.columns[slot]]:
            n_levels = _list_levels(sums, layout, slot, search)
            cut = 0
            while search.order[cut] <= place - layout.starts[slot]:
                cut += 1
            _write_levels(layout, slot, search, n_levels, cut, split)
        else:
            _write_threshold(sums, layout, slot, place, width, split)
    for slot in range(first, end):
        if layout.sizes[slot] > 2 and layout.is_category[layout.columns[slot]]:
            n_levels = _list_levels(sums, layout, slot, search)
            worth, cut = _best_levels(n_levels, search)
            if cut and worth - unsplit > max(gain, unsplit * _ROUNDING):
                gain = worth - unsplit
                _write_levels(layout, slot, search, n_levels, cut, split)
    return gain


@compiled(inline=True)
def _worth(side: Array, search: Search) -> float:
    """Of a side and of the rest of the leaf."""
    total, l2 = search.total, search.l2
    own = rest = 0.0
    for k in range(SLOPES, search.n_fields):
        own += side[k] * side[k]
        rest += (total[k] - side[k]) * (total[k] - side[k])
    return own / (max(side[CURVATURE], 0) + l2) + rest / (max(total[CURVATURE] - side[CURVATURE], 0) + l2)


@compiled()
def _scan(tiles: Array, search: Search, like: Like) -> tuple[float, int]:
    """The most that a threshold is worth, or -1 if none is allowed, and its first place: `_worth`, in lanes."""
    total, step = search.total, LANES * len(like)
    best, best_tile, tile = filled(-1), filled(0), filled(0)
    for at in range(0, len(tiles), step):
        own = rest = filled(0)
        for k in range(SLOPES, len(like)):
            if k == SLOPES or k < search.n_fields:
                slope = load(tiles, at + k * LANES)
                own = own + slope * slope
                rest = rest + (total[k] - slope) * (total[k] - slope)
        count, curvature = load(tiles, at + COUNT * LANES), load(tiles, at + CURVATURE * LANES)
        worth = own / (larger(curvature, 0) + search.l2) + rest / (larger(total[CURVATURE] - curvature, 0) + search.l2)
        worth = where_less(smaller(count, total[COUNT] - count), search.min_rows, -1, worth)
        best_tile = where_less(best, worth, tile, best_tile)
        best = larger(worth, best)
        tile = tile - LANES
    most = largest(best)
    return float(most), -int(largest(where_less(best, most, -np.inf, best_tile - lane_numbers())))


@compiled(compact=True)
def _write_threshold(sums: Array, layout: Layout, slot: int, place: int, width: int, split: Array) -> None:
    """In the middle of the gap between the rows. The smaller side leaves, and blanks stay if the leaf has none."""
    start, column = layout.starts[slot], layout.columns[slot]
    last = start + layout.sizes[slot] - 1
    n_first, n_rows = sum_at(sums, place, COUNT, width), sum_at(sums, last, COUNT, width)
    has_blanks = layout.bins[start] == 0 and sum_at(sums, start, COUNT, width) > 0
    blanks_are_first = place <= last
    low = high = place if blanks_are_first else place - (last - start)
    n_below = sum_at(sums, low, COUNT, width)
    while low > start and sum_at(sums, low - 1, COUNT, width) == n_below:
        low -= 1
    while high <= last and sum_at(sums, high, COUNT, width) == n_below:
        high += 1
    low_bin, high_bin = int64(layout.bins[low]), int64(layout.bins[min(high, last)])
    middle = 256 if high > last else (low_bin + 1 + high_bin) // 2 if low_bin else 1

    first_leaves = 2 * n_first <= n_rows
    split[COLUMN] = column
    for word in range(SPLIT_SIZE - BINS):
        below = (1 << min(max(middle - 32 * word, 0), 32)) - 1
        split[BINS + word] = below if first_leaves else below ^ 0xFFFFFFFF
    split[BINS] = split[BINS] >> 1 << 1 | (has_blanks and blanks_are_first == first_leaves)


@compiled(compact=True)
def _list_levels(sums: Array, layout: Layout, slot: int, search: Search) -> int:
    """Recover the cells of a category's levels, put those that have rows in the search's order, and count them."""
    levels, start, n_levels = search.levels, layout.starts[slot], 0
    for k in range(search.n_fields):
        before = 0.0
        for level in range(layout.sizes[slot]):
            running = sum_at(sums, start + level, k, levels.shape[1])
            levels[level, k], before = running - before, running
    for level in range(layout.sizes[slot]):
        search.order[n_levels] = level
        n_levels += levels[level, COUNT] > 0
    return n_levels


@compiled(compact=True)
def _best_levels(n_levels: int, search: Search) -> tuple[float, int]:
    """Sort the levels by their steps along the slope that parts them most, and find the best cut, or 0.

    With one slope, that is the best of all sets of levels (Fisher, 1958).
    """
    side, order, keys = search.side, search.order[:n_levels], search.keys
    if n_levels < 3:
        return 0.0, 0
    widest, along = -1.0, SLOPES
    for k in range(SLOPES, search.n_fields if search.n_fields > SLOPES + 1 else 0):
        spread = 0.0
        for level in order:
            shift, curvature = _shift(search.levels[level], k, search)
            spread += shift * shift / curvature
        if spread > widest:
            widest, along = spread, k
    for level in order:
        shift, curvature = _shift(search.levels[level], along, search)
        keys[level] = shift / curvature
    _sort(order, keys)

    best, cut = 0.0, 0
    for k in range(len(side)):
        side[k] = 0
    for place in range(n_levels - 1):
        for k in range(search.n_fields):
            side[k] += search.levels[order[place], k]
        if min(side[COUNT], search.total[COUNT] - side[COUNT]) >= search.min_rows:
            worth = _worth(side, search)
            if worth > best:
                best, cut = worth, place + 1
    return best - search.level_price * max(0, n_levels - _FREE_LEVELS), cut


@compiled(inline=True)
def _shift(cell: Array, k: int, search: Search) -> tuple[float, float]:
    """How far a level's k-th slope is from its share of the leaf's, and the level's curvature."""
    curvature = max(cell[CURVATURE], 0)
    mean = search.total[k] / (max(search.total[CURVATURE], 0) + search.l2)
    return cell[k] - mean * curvature, curvature + search.l2


@compiled(inline=True)
def _sort(items: Array, keys: Array) -> None:
    """Shell's sort, which needs no memory."""
    gap = 40
    while gap:
        for end in range(gap, len(items)):
            item, at = items[end], end
            while at >= gap and keys[items[at - gap]] > keys[item]:
                items[at] = items[at - gap]
                at -= gap
            items[at] = item
        gap //= 3


@compiled(compact=True)
def _write_levels(layout: Layout, slot: int, search: Search, n_levels: int, cut: int, split: Array) -> None:
    """Part the first `cut` levels of the search's order from the rest. The side with fewer rows leaves."""
    n_first = 0.0
    for level in search.order[:cut]:
        n_first += search.levels[level, COUNT]
    split[COLUMN] = layout.columns[slot]
    for field in range(BINS, SPLIT_SIZE):
        split[field] = 0
    for level in search.order[:cut] if 2 * n_first <= search.total[COUNT] else search.order[cut:n_levels]:
        code = int64(layout.bins[layout.starts[slot] + level])
        split[BINS + (code >> 5)] |= np.uint32(1 << (code & 31))
