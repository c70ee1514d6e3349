"""Histograms: for each bin of some columns, the sum of its rows' cells.

A row's cell holds 1 for its count, its curvature, and two or six slopes, however many problems there are.

A leaf keeps *running sums*: for each threshold that a column allows, the sum of the cells below it. Those of all
columns lie end to end, in tiles of LANES thresholds with one vector for each field of a cell. So a column of three bins
takes three places, and one pass over the tiles weighs every split.
"""

from typing import NamedTuple

import numpy as np

from ..._runtime.arrays import Array, int64, read_only, uint64
from ..._runtime.compiler import compiled
from ..._runtime.memory import aligned_empty
from ..._runtime.simd.bits import WORD, lowest_bit, without_lowest_bit, word_at
from ..._runtime.simd.cells import Like, add_cell, cell_at, filled_cell, store_cell, transpose_cells
from ..._runtime.simd.lanes import LANES

COUNT, CURVATURE, SLOPES = range(3)  # the fields of a cell
GROUP = 8  # histograms that are filled in one pass, so that they stay in the first-level cache
_STRIDE = 260  # cells between two columns' histograms; with 256, their low bins would compete for that cache
_CHUNK = 1024  # rows, which stay in the cache from one group to the next
_MOST_ADDED = 1 << 16  # rows; a float32 sum of more would lose digits


class Binned(NamedTuple):
    """Some rows, and which of their columns a histogram may cover."""

    codes: Array  # uint8 (n_rows, n_columns)
    n_bins: Array
    is_category: Array
    has_blanks: Array
    pool: Array  # the columns that vary
    n_drawn: int

    def take(self, rows: Array) -> "Binned":
        is_whole = np.array_equal(rows, np.arange(len(self.codes)))
        return self._replace(codes=read_only(self.codes if is_whole else self.codes[rows]))

    def most_thresholds(self) -> int:
        """The places for running sums that any draw of columns fits in."""
        each = np.sort((self.n_bins * (1 + self.has_blanks))[self.pool])
        return LANES * (int(each[-self.n_drawn :].sum()) // LANES + 2 + self.n_drawn // GROUP)


class Sample(NamedTuple):
    """What a tree is grown on: the bins and the cell of each entry."""

    codes: Array
    is_packed: bool  # then `codes` holds only the drawn columns, in GROUP bytes for each group
    cells: Array  # float32, flat
    like: Like
    some_cells: Array  # one thread's room for a chunk of entries
    some_words: Array
    some_bytes: Array  # and for packing


def new_sample(codes: Array, is_packed: bool, cells: Array, like: Like) -> Sample:
    room = aligned_empty((_CHUNK * len(like),)), np.empty(_CHUNK, np.uint64), np.zeros((GROUP, _CHUNK), np.uint8)
    return Sample(read_only(codes), is_packed, cells, like, *room)


class Layout(NamedTuple):
    """The columns that are drawn, and the places of their running sums.

    A column has one place for each bin that may hold rows, in rising order, so its blanks count as lowest. If it holds
    numbers and blanks, the sums without the blanks follow, for the splits that count them as highest.
    """

    pool: Array  # these four are as in `Binned`
    n_bins: Array
    is_category: Array
    has_blanks: Array
    columns: Array  # uint32
    groups: Array  # where each group starts among the columns, and then their end
    bytes: Array  # the same among the bytes; a column has one to itself, unless `bundles` says otherwise
    byte_of: Array  # each column, which adds `(bin - lowest) * unit` to it
    lowest: Array
    units: Array
    most_values: int  # of a byte that columns share
    starts: Array  # of each column's places, and then the end. A group starts a new tile.
    sizes: Array  # the bins that each column lists
    bins: Array  # uint8: the bin that each place adds
    seen: Array  # uint64: room for a set of bins
    histograms: Array  # room for one of each byte, which is all zeros between uses


def new_layout(binned: Binned, like: Like, n_groups: int | None = None, most_values: int = 0) -> Layout:
    n_drawn = binned.n_drawn
    n_groups = n_groups or -(-n_drawn // GROUP)
    groups = np.arange(n_groups + 1, dtype=np.int64) * n_drawn // n_groups
    histograms = aligned_empty((n_drawn * _STRIDE * len(like),))
    histograms[:] = 0
    return Layout(
        pool=binned.pool.astype(np.uint32),
        n_bins=binned.n_bins,
        is_category=binned.is_category,
        has_blanks=binned.has_blanks,
        columns=np.zeros(n_drawn, np.uint32),
        groups=groups,
        bytes=groups.copy(),
        byte_of=np.arange(n_drawn, dtype=np.int64),
        lowest=np.zeros(n_drawn, np.int64),
        units=np.ones(n_drawn, np.int64),
        most_values=most_values,
        starts=np.zeros(n_drawn + 1, np.int64),
        sizes=np.zeros(n_drawn, np.int64),
        bins=np.zeros(binned.most_thresholds(), np.uint8),
        seen=np.zeros(256 // WORD, np.uint64),
        histograms=histograms,
    )


@compiled(compact=True)
def lay_out(layout: Layout, codes: Array, entries: Array) -> None:
    """Make places for the drawn columns. If a few entries are given, only the bins that they fall in get one."""
    bins, seen = layout.bins, layout.seen
    end = uint64(0)
    for group in range(len(layout.groups) - 1):
        for slot in range(layout.groups[group], layout.groups[group + 1]):
            column, start = layout.columns[slot], end
            if not 0 < len(entries) < layout.n_bins[column]:
                for code in range(1 - layout.has_blanks[column], layout.n_bins[column]):
                    bins[end] = code
                    end += uint64(1)
            else:
                for entry in entries:
                    code = uint64(codes[entry, column])
                    seen[code >> uint64(6)] |= uint64(1) << (code & uint64(WORD - 1))
                for word in range((layout.n_bins[column] + WORD - 1) // WORD):
                    left, seen[word] = seen[word], 0
                    while left:
                        bins[end] = word * WORD + lowest_bit(left)
                        end += uint64(1)
                        left = without_lowest_bit(left)
            layout.starts[slot], layout.sizes[slot] = start, end - start
            end += uint64(n_without_blanks(layout, slot))
        end = (end + uint64(LANES - 1)) & ~uint64(LANES - 1)
    layout.starts[-1] = end


@compiled(inline=True)
def n_without_blanks(layout: Layout, slot: int) -> int:
    """How many places follow a drawn column's own."""
    is_plain = layout.bins[layout.starts[slot]] != 0 or layout.is_category[layout.columns[slot]]
    return 0 if is_plain else max(layout.sizes[slot] - 2, 0)


@compiled(inline=True)
def sum_at(sums: Array, place: int, field: int, width: int) -> float:
    return sums[uint64((place & -LANES) * width + field * LANES + (place & LANES - 1))]


@compiled(compact=True)
def make_sums(
    sample: Sample, layout: Layout, first_group: int, end_group: int, entries: Array, bounds: Array, sums: Array
) -> None:
    """Write the running sums of some groups of columns. Each row of `bounds` marks a piece of the `entries` to add."""
    like, groups, width = sample.like, layout.groups, len(sample.like)
    n_added, adds = 0, False
    for piece in range(len(bounds)):
        for start in range(bounds[piece, 0], bounds[piece, 1], _CHUNK):
            if n_added >= _MOST_ADDED:
                _run_through(layout, groups[first_group], groups[end_group], adds, like, sums)
                n_added, adds = 0, True
            chunk = entries[start : min(start + _CHUNK, bounds[piece, 1])]
            _fill(sample, layout, first_group, end_group, chunk)
            n_added += len(chunk)
    _run_through(layout, groups[first_group], groups[end_group], adds, like, sums)

    for slot in range(groups[first_group], groups[end_group]):
        start, size, n_more = layout.starts[slot], layout.sizes[slot], n_without_blanks(layout, slot)
        for place in range(start + 1, start + 1 + n_more):
            numbers = cell_at(sums, place * width, like) - cell_at(sums, start * width, like)
            store_cell(sums, (place + size - 1) * width, numbers)
        for place in range(start + size + n_more, layout.starts[slot + 1]):
            store_cell(sums, place * width, filled_cell(0, like))
    for place in range(layout.starts[groups[first_group]], layout.starts[groups[end_group]], LANES):
        transpose_cells(sums, place * width, like)


@compiled(compact=True)
def _fill(sample: Sample, layout: Layout, first_group: int, end_group: int, entries: Array) -> None:
    """Add some entries' cells to the histograms.

    Their cells and bins are gathered first. Else each addition would hold up the next until its bin came from memory.
    """
    codes, like, words, width = sample.codes, sample.like, sample.some_words[: len(entries)], len(sample.like)
    for at in range(len(entries)):
        store_cell(sample.some_cells, at * width, cell_at(sample.cells, int64(entries[at]) * width, like))
    for group in range(first_group, end_group):
        if sample.is_packed:
            for at in range(len(entries)):
                words[at] = word_at(codes[entries[at]], group * GROUP)
        else:
            _gather_words(codes, layout.columns[layout.groups[group] : layout.groups[group + 1]], entries, words)
        first, end = layout.bytes[group], layout.bytes[group + 1]
        _add_cells(words, sample.some_cells, end - first, like, layout.histograms[first * _STRIDE * width :])


@compiled()
def _gather_words(codes: Array, columns: Array, entries: Array, words: Array) -> None:
    for at in range(len(entries)):
        row, word = codes[entries[at]], uint64(0)
        for slot in range(GROUP):  # a fixed count, so that the loop is unrolled
            if slot < len(columns):
                word |= uint64(row[columns[slot]]) << uint64(8 * slot)
        words[at] = word


@compiled()
def _add_cells(words: Array, cells: Array, n_bytes: int, like: Like, histograms: Array) -> None:
    width = len(like)
    for at in range(len(words)):
        word, cell = words[at], cell_at(cells, at * width, like)
        for slot in range(GROUP):
            if slot < n_bytes:
                add_cell(histograms, (slot * _STRIDE + int64(word >> uint64(8 * slot) & uint64(255))) * width, cell)


@compiled(compact=True)
def _run_through(layout: Layout, first: int, end: int, adds: bool, like: Like, sums: Array) -> None:
    """Turn the histograms of some drawn columns into running sums, or add them to those, and clear them.

    In a bundle, the highest digit goes first, and leaves the histogram of the other digits behind.
    """
    width, zero = len(like), filled_cell(0, like)
    for slot in range(end - 1, first - 1, -1):
        histogram, running = layout.histograms[layout.byte_of[slot] * _STRIDE * width :], zero
        lowest, step = layout.lowest[slot], layout.units[slot] * width
        for place in range(uint64(layout.starts[slot]), uint64(layout.starts[slot] + layout.sizes[slot])):
            at, to = (int64(layout.bins[place]) - lowest) * step, int64(place) * width
            if step == width:
                running = running + cell_at(histogram, at, like)
                store_cell(histogram, at, zero)
            else:
                for rest in range(0, step, width):
                    cell = cell_at(histogram, at + rest, like)
                    running = running + cell
                    store_cell(histogram, at + rest, zero)
                    add_cell(histogram, rest, cell)
            store_cell(sums, to, running + cell_at(sums, to, like) if adds else running)
