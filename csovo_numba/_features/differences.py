"""Differences of columns that nearly agree, such as a balance in two months.

A tree splits on one column at a time, so it would need a long staircase to see what sets two such columns apart.
"""

from dataclasses import dataclass

import numpy as np

from .._records.record import Record, expect, expect_array
from .._runtime.arrays import Array, read_only
from .._runtime.compiler import compiled
from .batch import Batch

_LEAST_CORRELATION = 0.9
_FEWEST_VALUES = 10  # with fewer, the staircase is short
_MOST_ROWS = 4096
_LARGEST = 1e150  # so that differences stay finite


@dataclass(frozen=True, eq=False)
class ColumnDifferences(Record, tag="column_differences"):
    """Each is `X[:, first] - slope * X[:, second]`, and blank if either is."""

    first: Array
    second: Array
    slopes: Array

    def appended_to(self, batch: Batch, values: Array) -> Array:
        wider = batch.empty(values.shape[1] + len(self.slopes))
        batch.run(append_differences, read_only(values), self.first, self.second, self.slopes, wider)
        return wider

    def check(self, n_features: int) -> None:
        expect_array(self.slopes, np.float64, (self.slopes.size,), "the differences of columns")
        for columns in (self.first, self.second):
            expect_array(columns, np.int64, self.slopes.shape, "the differences of columns")
            expect(((columns >= 0) & (columns < n_features)).all(), "the differences of columns")


@compiled()
def append_differences(values: Array, first: Array, second: Array, slopes: Array, out: Array) -> None:
    for row in range(len(values)):
        for column in range(values.shape[1]):
            out[row, column] = values[row, column]
        for d in range(len(slopes)):
            difference = _tamed(values[row, first[d]]) - slopes[d] * _tamed(values[row, second[d]])
            out[row, values.shape[1] + d] = difference


@compiled(inline=True)
def _tamed(value: float) -> float:
    """Within the largest size, unless it is a blank, or an inf that has yet to be refused."""
    return min(max(value, -_LARGEST), _LARGEST) if abs(value) < np.inf else value


def closest_columns(sample: Array, categories: Array, most: int) -> ColumnDifferences | None:
    """Of the most correlated pairs of columns of numbers, each pair brought to the same spread."""
    standardised, spreads, columns = [], [], []
    for column in np.setdiff1d(np.arange(sample.shape[1]), categories):
        values = sample[:: 1 + len(sample) // _MOST_ROWS, column]
        present = values[values == values]
        if len(np.unique(present)) < _FEWEST_VALUES:
            continue
        values = values.clip(*np.quantile(present, [0.01, 0.99]))  # so that no outlier makes a correlation
        values = values - np.nanmean(values)
        if spread := np.nanstd(values):
            standardised.append(np.nan_to_num(values / spread))
            spreads.append(spread)
            columns.append(column)
    if len(columns) < 2:
        return None
    correlations = np.triu(np.corrcoef(standardised), 1).round(9)  # rounded, so that no BLAS breaks a tie
    first, second = np.nonzero((abs(correlations) >= _LEAST_CORRELATION) & (abs(correlations) < 1))
    slopes = np.sign(correlations[first, second]) * np.take(spreads, first) / np.take(spreads, second)
    best = np.argsort(-abs(correlations[first, second]), kind="stable")[:most]
    best = best[abs(slopes[best]) < _LARGEST]
    positions = np.array(columns, np.int64)
    return ColumnDifferences(positions[first[best]], positions[second[best]], slopes[best]) if len(best) else None
