"""The binned view: one byte for each cell of X, which is all that trees read.

Bin 0 holds a column's blanks. Numbers fill the bins from 1 on, in rising order. In a column of categories, bin 1
pools the rare and the unknown levels, and each other level has a bin of its own.
"""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from .._records.record import expect, expect_array
from .._runtime.arrays import Array, native, read_only
from .._runtime.compiler import compiled
from .._runtime.memory import BLOCK_BYTES, CACHE_VALUES, require_memory, spans
from .._runtime.simd.rows import dense
from .._runtime.workers import Demand, Workers
from .._tables.table import Table
from .._targets.folding import Folding
from .batch import Batch, Encoding
from .differences import ColumnDifferences, closest_columns
from .levels import commonest_slots, look_up_slots
from .views import Features, FeatureScale, View, Views, is_too_wide, too_wide

MOST_BINS = 255  # beside the one for blanks
_SAMPLE_ROWS = 1 << 15  # from which the edges are taken


@dataclass(frozen=True, eq=False)
class Bins(Encoding, tag="bins"):
    edges: Array  # (n_columns, a power of two): a number's bin is 1 + the edges below it; the spare ones are inf
    categories: Array  # the positions of those columns
    places: tuple[Array, ...]  # for each of them, the uint8 bin of each slot
    differences: ColumnDifferences | None = None  # more columns, after those of X

    @cached_property
    def counts(self) -> Array:
        """How many bins each column has."""
        counts = 2 + np.isfinite(self.edges).sum(axis=1)
        counts[self.categories] = [1 + int(places.max()) for places in self.places]
        return counts

    @cached_property
    def is_category(self) -> Array:
        return np.isin(np.arange(len(self.edges)), self.categories)

    @cached_property
    def _by_rank(self) -> tuple[Array, Array, Array]:
        """The columns, those with the most edges first; their edges; and how many have an edge at each step."""
        order = np.argsort(-np.isfinite(self.edges).sum(axis=1), kind="stable")
        edges = np.ascontiguousarray(self.edges[order].T)
        steps = len(edges) >> np.arange(1, len(edges).bit_length())
        return order, edges, np.isfinite(edges[steps - 1]).sum(axis=1, dtype=np.int64)

    def encode(self, batch: Batch) -> Array:
        values = np.ascontiguousarray(dense(batch.X.values), np.float64)
        wider = values if self.differences is None else self.differences.appended_to(batch, values)
        codes = batch.empty(len(self.edges), dtype=np.uint8)
        if batch.tape is not None:
            batch.run(find_row_bins, read_only(wider), *self._by_rank, batch.room((len(self.edges),), np.int64), codes)
        elif not find_bins(read_only(wider), read_only(self.edges), np.empty(64, np.int64), codes):
            batch.X.check_cells(values)
        for column, places in zip(self.categories.tolist(), self.places):
            batch.run(look_up_slots, native(values[:, column]), places, column, codes)
        return read_only(codes)

    def row_length(self, length: int) -> int:
        return len(self.edges)

    def demand(self, length: int) -> Demand:
        return Demand(work=200 * len(self.edges), width=3 * len(self.edges))

    def check(self, n_features: int) -> int:
        n_columns = n_features
        width = self.edges.shape[-1]
        if self.differences is not None:
            self.differences.check(n_features)
            n_columns += len(self.differences.slopes)
        expect(self.edges.dtype == np.float64 and self.edges.shape == (n_columns, width), "the table of bins")
        expect(0 < width <= 256 and width.bit_count() == 1 and (self.edges[:, -1] == np.inf).all(), "the table of bins")
        expect_array(self.categories, np.int64, (len(self.places),), "the list of binned categories")
        for column, places in zip(self.categories, self.places):
            expect(0 <= column < n_features, "the list of binned categories")
            expect_array(places, np.uint8, (max(2, places.size),), "the bins of a category")
        return n_columns


@dataclass(eq=False)
class BinnedFeatures(Features):
    encoding: Bins
    folding: Folding = field(default_factory=Folding)  # trees hold rows out, to stop early or to score out of bag
    _has_blanks: Array | None = field(default=None, init=False)

    def take(self, rows: Array | slice, workers: Workers) -> Array:
        table = self.table.take(rows)
        codes = np.empty((table.shape[0], self.width), np.uint8)

        def fill(span: slice) -> None:
            codes[span] = self.encoding.encode(Batch(table.take(span)))

        workers.map(fill, spans(len(codes), CACHE_VALUES // self.width), 200 * codes.size)
        return read_only(codes)

    def whole(self, workers: Workers) -> Array:
        if self._whole is None:
            require_memory(self.n_rows * self.width, f"Binning {self.n_rows:,} x {self.width:,} cells", "Use a sample.")
            self._whole = self.take(slice(0, self.n_rows), workers)
        return self._whole

    def has_blanks(self, workers: Workers) -> Array:
        """For each column."""
        if self._has_blanks is None:
            self._has_blanks = self.whole(workers).min(axis=0) == 0
        return self._has_blanks

    def batch(self, rows: Array) -> Batch:
        if self._whole is None:
            return super().batch(rows)
        return Batch(read_only(self._whole[rows]), self.encoding)


@dataclass(frozen=True)
class BinnedView(View):
    """With `n_bins` None, the number of bins is the root of the rows'."""

    n_bins: int | None = None
    n_differences: int = 0

    def simplified(self, views: Views) -> "BinnedView":
        return replace(self, n_bins=self.n_bins or usual_bins(int(np.count_nonzero(views.weight))))

    def fit(self, views: Views) -> Features:
        table = replace(views.table, original=None)  # it would travel to an executor for nothing
        weight = views.weight
        if is_too_wide(table):
            raise too_wide(table.shape[1], "trees take")
        assert self.n_bins is not None
        columns = table.schema.categories
        places = []
        for column in columns:
            kept = commonest_slots(column, dense(table.values)[:, column.position], weight, MOST_BINS - 1)
            own = np.ones(kept.size, np.uint8)
            own[kept] = 2 + np.arange(np.count_nonzero(kept))
            own[0] = 0
            places.append(own)
        categories = np.array([column.position for column in columns], np.int64)
        sample = _sample(table, weight, self.n_bins)
        differences = closest_columns(sample, categories, self.n_differences) if self.n_differences else None
        if differences is not None:
            sample = differences.appended_to(Batch(sample), sample)
        edges = _edges(sample, self.n_bins, views.workers)
        encoding = Bins(edges, categories, tuple(places), differences)
        return BinnedFeatures(table, encoding, len(edges), weight, FeatureScale(), folding=views.folding)


def usual_bins(n_rows: int) -> int:
    return min(MOST_BINS, max(31, math.isqrt(n_rows)))


def _sample(table: Table, weight: Array, n_bins: int) -> Array:
    rows = np.flatnonzero(weight)
    most = max(16 * n_bins, min(_SAMPLE_ROWS, BLOCK_BYTES // (8 * table.shape[1])))
    if len(rows) > most:  # a fixed sample, so that all seeds share the bins
        rows = np.sort(np.random.default_rng(0).choice(rows, most, replace=False))
    sample = np.ascontiguousarray(dense(table.take(rows).values), np.float64)
    sample[:, table.schema.unused] = np.nan
    return sample


def _edges(sample: Array, n_bins: int, workers: Workers) -> Array:
    columns = np.array(sample.T, order="C")
    edges = np.full((len(columns), 1 << (n_bins - 1).bit_length()), np.inf)

    def cut(span: slice) -> None:
        columns[span].sort()  # blanks go last
        _cut(columns[span], n_bins, edges[span])

    workers.map(cut, spans(len(columns), CACHE_VALUES // len(sample)), 200 * columns.size)
    return edges


@compiled()
def _cut(columns: Array, n_bins: int, edges: Array) -> None:
    """Put edges halfway between sorted values. A value that is very common takes one bin, and spoils no others.

    Bins are even in the arcsine of the rank, so they are fine in the tails, where a rare class tends to lie.
    """
    for column in range(len(columns)):
        values = columns[column]
        n_values = n_gaps = 0
        for at in range(len(values)):
            n_values += values[at] == values[at]
            n_gaps += values[at] > values[max(at - 1, 0)]
        n_edges, two_bins = 0, 2 * n_values // n_bins + 1
        full = _end_of_bin(0, n_values, n_bins)
        for at in range(1, n_values):
            low, high = values[at - 1], values[at]
            if high > low:
                bins_left = n_bins - n_edges
                fills_next = values[min(at + two_bins, n_values - 1)] == high
                if bins_left > 1 and (n_gaps < bins_left or at >= full or fills_next):
                    middle = low / 2 + high / 2
                    edges[column, n_edges] = (middle if middle < high else low) + 0.0  # never -0.0
                    n_edges += 1
                    full = _end_of_bin(at, n_values, bins_left - 1)
                n_gaps -= 1


@compiled(inline=True)
def _end_of_bin(rank: int, n_values: int, bins_left: int) -> float:
    """The rank at which one that starts here has had its even share."""
    start = math.acos(1 - 2 * rank / max(n_values, 1))
    return n_values * (1 - math.cos(start + (math.pi - start) / bins_left)) / 2


@compiled()
def find_row_bins(values: Array, columns: Array, edges: Array, counts: Array, below: Array, codes: Array) -> None:
    """Binary searches without branches, for the columns of one row side by side."""
    for at in range(len(below)):
        below[at] = 0
    step = len(edges)
    for count in counts:
        step //= 2
        for at in range(count):
            gap = edges[np.uint64(below[at] + step - 1), at] - values[0, np.uint64(columns[at])]
            below[at] += step & (np.float64(gap).view(np.int64) >> 63)
    for at, column in enumerate(columns):
        value = values[0, column]
        codes[0, column] = below[at] + 1 if value == value else 0


@compiled()
def find_bins(values: Array, edges: Array, below: Array, codes: Array) -> bool:
    """Binary searches without branches, for a block of rows side by side. Returns whether all values are finite."""
    finite = True
    for first in range(0, len(values), len(below)):
        block = values[first : first + len(below)]
        for column in range(len(edges)):
            own = edges[column]
            for row in range(len(block)):
                below[row] = 0
            step = len(own) // 2
            while step:
                if own[step - 1] < np.inf:
                    for row in range(len(block)):
                        gap = own[np.uint64(below[row] + step - 1)] - block[row, column]
                        ones_if_negative = np.float64(gap).view(np.int64) >> 63  # a `<` would compile to a branch
                        below[row] += step & ones_if_negative
                step //= 2
            for row in range(len(block)):
                value = block[row, column]
                codes[first + row, column] = below[row] + 1 if value == value else 0
                finite &= abs(value) < np.inf
    return finite
