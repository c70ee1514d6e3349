"""Histograms: for each bin of some columns, the sum of its rows' cells.

A row's cell holds 1 for its count, its curvature, and two or six slopes, however many problems there are. Columns
lie in groups of LANES, as `[group][bin][lane][cell]`, so that one pass over the bins weighs the splits of a group.
"""

from typing import NamedTuple

import numpy as np

from ..._runtime.arrays import Array, int64, uint64
from ..._runtime.compiler import compiled
from ..._runtime.simd.cells import Cell, add_cell, cell_at
from ..._runtime.simd.lanes import LANES, prefetch, store
from ..._runtime.simd.panels import n_panels

COUNT, CURVATURE, SLOPES = range(3)  # the fields of a cell
_AHEAD = 12  # rows between asking for one and using it


class Binned(NamedTuple):
    """The training rows, and which of their columns a histogram may cover."""

    codes: Array  # uint8 (n_rows, n_columns)
    n_bins: Array
    is_category: Array
    pool: Array  # the columns that vary, those of many bins first, so that a group wastes little
    n_drawn: int


class Sample(NamedTuple):
    """What a tree is grown on. Entry e is the row `rows[e]` of `codes`, and has the e-th cell."""

    codes: Array
    rows: Array  # uint32
    cells: Array  # float32, flat
    like: Cell


class Layout(NamedTuple):
    """The columns that a histogram covers."""

    pool: Array  # these three are as in `Binned`
    n_bins: Array
    is_category: Array
    columns: Array  # uint32: those drawn
    starts: Array  # of each group in the histogram, and then its end


def new_layout(binned: Binned) -> Layout:
    columns = np.zeros(binned.n_drawn, np.uint32)
    starts = np.zeros(n_panels(binned.n_drawn) + 1, np.int64)
    return Layout(binned.pool, binned.n_bins, binned.is_category, columns, starts)


def histogram_size(binned: Binned, like: Cell) -> int:
    """The floats that any draw of columns fits in."""
    return int(binned.n_bins[binned.pool[: binned.n_drawn : LANES]].sum()) * LANES * len(like)


@compiled(inline=True)
def uniform(key: int) -> float:
    """A random number in [0, 1), by hashing a seed plus a counter. So it depends on no order of work."""
    bits = key & 0xFFFFFFFF
    for _ in range(2):
        bits = ((bits >> 16 ^ bits) * 0x45D9F3B) & 0xFFFFFFFF
    return (bits >> 16 ^ bits) / 2.0**32


@compiled(compact=True)
def draw_columns(layout: Layout, width: int, seed: int) -> None:
    """Draw them in the pool's order, by Knuth's selection sampling, and lay out cells of that width for them."""
    pool, columns = layout.pool, layout.columns
    n_drawn = place = 0
    while n_drawn < len(columns):
        columns[n_drawn] = pool[place]
        n_drawn += uniform(seed + place) * (len(pool) - place) < len(columns) - n_drawn
        place += 1
    for group in range(len(layout.starts) - 1):
        layout.starts[group + 1] = layout.starts[group] + layout.n_bins[columns[group * LANES]] * LANES * width


@compiled()
def fill(sample: Sample, layout: Layout, entries: Array, histogram: Array) -> None:
    """Make the histogram of some entries."""
    codes, rows, cells, like = sample
    width = len(like)
    for group in range(len(layout.starts) - 1):
        part = histogram[layout.starts[group] : layout.starts[group + 1]]
        for at in range(0, len(part), LANES):
            store(part, at, 0)
        columns = layout.columns[group * LANES : (group + 1) * LANES]
        for at in range(len(entries)):
            later = entries[uint64(min(at + _AHEAD, len(entries) - 1))]
            prefetch(codes[rows[later]], columns[0])
            prefetch(cells, int64(later) * width)
            row = codes[rows[entries[at]]]
            cell = cell_at(cells, int64(entries[at]) * width, like)
            for lane in range(LANES):  # a fixed count, so that the loop is unrolled
                if lane < len(columns):
                    add_cell(part, (int64(row[columns[lane]]) * LANES + lane) * width, cell)
