"""The best split of a leaf, from its histogram.

A set of rows is worth `|sum of slopes|^2 / (sum of curvatures + l2)`. A split gains its two sides' worth, less the
leaf's. For the squared loss that is the fall in variance, and for others it is Newton's estimate of the fall in loss.
"""

from typing import NamedTuple

import numpy as np

from ..._runtime.arrays import Array
from ..._runtime.compiler import compiled
from ..._runtime.memory import aligned_empty
from ..._runtime.simd.cells import Cell, add_cell, add_transposed, cell_at
from ..._runtime.simd.lanes import LANES, filled, larger, largest, load, smaller, store, where_less
from .histograms import COUNT, CURVATURE, SLOPES, Layout
from .tree import BINS, COLUMN, SPLIT_SIZE

_ROUNDING = 1e-5  # a gain below this share of the worth may be float32 noise
_FREE_LEVELS = 10  # by chance, they gain about as much as the thresholds of a column of numbers do
_WORTH, _LAST_BIN = LANES - 2, LANES - 1  # the rows of `Search.panel` that hold a scan's results


class Search(NamedTuple):
    """The rules for a split, and room to look for one."""

    min_rows: float  # in a leaf
    l2: float  # positive
    level_price: float  # what a set of many levels must gain for each of them, beyond the free ones
    total: Array  # the leaf's cell
    side: Array  # a cell
    panel: Array
    order: Array  # of a column's bins; a split parts the first few from the rest
    keys: Array


def new_search(min_rows: int, l2: float, n_outputs: int, dispersion: float) -> Search:
    """`dispersion` is an output's squared slopes over its curvatures.

    Sorting levels of pure noise gains 2 / pi of that for each level, and more where other outputs follow along.
    Without a price, a column of many levels would win every split.
    """
    level_price = 0.8 * dispersion * max(n_outputs**0.5, n_outputs / 6)
    return Search(
        min_rows=float(min_rows),
        l2=l2,
        level_price=level_price,
        total=aligned_empty((LANES,)),
        side=aligned_empty((LANES,)),
        panel=aligned_empty((LANES, LANES)),
        order=np.zeros(256, np.int64),
        keys=np.zeros(256),
    )


@compiled()
def find_split(histogram: Array, layout: Layout, search: Search, like: Cell, split: Array) -> float:
    """Write the best split's column and bins to `split`, and return its gain.

    That is 0 if no split gains, and -1 if these columns allow no split at all.
    """
    width = len(like)
    total, panel, order = search.total, search.panel, search.order
    store(total, 0, 0)
    for at in range(0, layout.starts[1], LANES * width):
        add_cell(total, 0, cell_at(histogram, at, like))
    if total[COUNT] < 2 * search.min_rows:
        return 0.0
    unsplit = _worth(total, total, search.l2, like)
    best = unsplit * (1 + _ROUNDING)
    gain = -1.0
    for group in range(len(layout.starts) - 1):
        part = histogram[layout.starts[group] : layout.starts[group + 1]]
        columns = layout.columns[group * LANES : (group + 1) * LANES]
        n_blanks = 0.0
        for lane in range(len(columns)):
            n_blanks += part[lane * width + COUNT]
        # Bins in their own order: first with the blanks below all numbers, and then above.
        for first_bin in range(2 if n_blanks else 1):
            _scan(part, first_bin, search, like)
            worth = largest(load(panel, _WORTH))
            if worth > 0:
                gain = max(gain, 0.0)
            if worth > best:
                lane = 0
                for other in range(len(columns)):
                    lane = other if panel[_WORTH, other] > panel[_WORTH, lane] else lane
                best = panel[_WORTH, lane]
                gain = best - unsplit
                n_bins = layout.n_bins[columns[lane]]
                for place in range(n_bins):
                    order[place] = place + first_bin
                order[n_bins - 1] %= n_bins
                cut = int(panel[_LAST_BIN, lane]) + 1 - first_bin
                _write(part[lane * width :], columns[lane], layout, search, cut, width, split)
        for lane in range(len(columns)):
            if layout.is_category[columns[lane]]:
                worth, cut = _best_levels(part[lane * width :], layout.n_bins[columns[lane]], search, like)
                if worth > best:
                    best = worth
                    gain = best - unsplit
                    _write(part[lane * width :], columns[lane], layout, search, cut, width, split)
    return gain


@compiled(inline=True)
def _worth(side: Array, total: Array, l2: float, like: Cell) -> float:
    """Of a side and of the rest of the leaf."""
    own = rest = 0.0
    for k in range(SLOPES, len(like)):
        own += side[k] * side[k]
        rest += (total[k] - side[k]) * (total[k] - side[k])
    return own / (max(side[CURVATURE], 0) + l2) + rest / (max(total[CURVATURE] - side[CURVATURE], 0) + l2)


@compiled(inline=True)
def _scan(part: Array, first_bin: int, search: Search, like: Cell) -> None:
    """For each column of a group, the run of bins from `first_bin` that is worth most: `_worth`, in lanes."""
    total, panel = search.total, search.panel
    step = LANES * len(like)
    for k in range(len(like)):
        store(panel, k, 0)
    best = last_bin = filled(0)
    for code in range(first_bin, len(part) // step):
        add_transposed(part, code * step, panel, like)
        own = rest = filled(0)
        for k in range(SLOPES, len(like)):
            slope = load(panel, k)
            own = own + slope * slope
            rest = rest + (total[k] - slope) * (total[k] - slope)
        count, curvature = load(panel, COUNT), load(panel, CURVATURE)
        worth = own / (larger(curvature, 0) + search.l2) + rest / (larger(total[CURVATURE] - curvature, 0) + search.l2)
        worth = where_less(smaller(count, total[COUNT] - count), search.min_rows, 0, worth)
        last_bin = where_less(best, worth, code, last_bin)
        best = larger(best, worth)
    store(panel, _WORTH, best)
    store(panel, _LAST_BIN, last_bin)


@compiled(compact=True)
def _best_levels(bins: Array, n_bins: int, search: Search, like: Cell) -> tuple[float, int]:
    """Sort a column's levels by their steps along the slope that parts them most, and find the best cut.

    With one slope, that is the best of all sets of levels (Fisher, 1958).
    """
    total, side, order, keys = search.total, search.side, search.order, search.keys
    step = LANES * len(like)
    n_levels = 0
    for code in range(n_bins - 1, -1, -1):  # those with rows go first
        if bins[code * step + COUNT]:
            order[n_levels] = code
            n_levels += 1
        else:
            order[n_levels + code] = code
    if n_levels < 3:
        return 0.0, 0

    widest, along = -1.0, 0
    for k in range(SLOPES, len(like)):
        spread = 0.0
        for code in order[:n_levels]:
            shift, curvature = _shift(bins, code * step, k, search)
            spread += shift * shift / curvature
        if spread > widest:
            widest, along = spread, k
    for code in order[:n_levels]:
        shift, curvature = _shift(bins, code * step, along, search)
        keys[code] = shift / curvature
    _sort(order[:n_levels], keys)

    best, cut = 0.0, 0
    store(side, 0, 0)
    for place in range(n_levels - 1):
        add_cell(side, 0, cell_at(bins, order[place] * step, like))
        worth = _worth(side, total, search.l2, like)
        if worth > best and min(side[COUNT], total[COUNT] - side[COUNT]) >= search.min_rows:
            best, cut = worth, place + 1
    return best - search.level_price * max(0, n_levels - _FREE_LEVELS), cut


@compiled(inline=True)
def _shift(bins: Array, at: int, k: int, search: Search) -> tuple[float, float]:
    """How far a bin's k-th slope is from its share of the leaf's, and the bin's curvature."""
    curvature = max(bins[at + CURVATURE], 0)
    mean = search.total[k] / (max(search.total[CURVATURE], 0) + search.l2)
    return bins[at + k] - mean * curvature, curvature + search.l2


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
def _write(bins: Array, column: int, layout: Layout, search: Search, cut: int, width: int, split: Array) -> None:
    """Part the first `cut` bins of the search's order from the rest. The side with fewer rows leaves.

    A threshold goes to the middle of a gap between the rows. Levels and blanks that the leaf lacks stay.
    """
    order = search.order[: layout.n_bins[column]]
    step = LANES * width
    n_first = 0.0
    for code in order[:cut]:
        n_first += bins[code * step + COUNT]
    gap_start = gap_end = cut
    while gap_start and not bins[order[gap_start - 1] * step + COUNT]:
        gap_start -= 1
    while gap_end < len(order) and not bins[order[gap_end] * step + COUNT]:
        gap_end += 1
    cut = (gap_start + gap_end) // 2

    split[COLUMN] = column
    for field in range(BINS, SPLIT_SIZE):
        split[field] = 0
    is_category = layout.is_category[column]
    leaving = order[:cut] if 2 * n_first <= search.total[COUNT] else order[cut:]
    for code in leaving:
        if (code and not is_category) or bins[code * step + COUNT]:
            split[BINS + (code >> 5)] |= np.uint32(1 << (code & 31))
