"""The encoding of a wide sparse table, such as one of hashed words: only the columns in use become features."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._inputs.table import Table
from .._records.record import expect, expect_positions
from .._runtime.arrays import Array, native
from .._runtime.compiler import compiled
from .._runtime.memory import require_memory
from .._runtime.simd.rows import Matrix, Sparse, dense, take_rows
from .batch import Batch
from .curves import Curves
from .standardised import Standardised


def used_columns(X: Matrix) -> Array:
    if not isinstance(X, Sparse):
        return np.flatnonzero(X.any(axis=0))
    is_used = np.zeros(X.shape[1], bool)
    is_used[X.columns] = True
    return np.flatnonzero(is_used)


@dataclass(frozen=True, eq=False, kw_only=True)
class Narrowed(Standardised, tag="narrowed"):
    """Feature j is `X[:, columns[j]] * factor[j]`, and a blank is 0. No other column could have got a weight."""

    columns: Array
    n_columns: int  # of the table

    @classmethod
    def unscaled(cls, columns: Array, n_columns: int) -> "Narrowed":
        return cls(np.zeros(len(columns)), np.ones(len(columns)), False, columns=columns, n_columns=n_columns)

    def with_columns_of(self, X: Matrix) -> "Narrowed":
        """The new columns come last, and are not scaled."""
        used = used_columns(X)
        new = used[self._features_from_1[used] == 0]
        if not len(new):
            return self
        wider = self.unscaled(np.append(self.columns, new), self.n_columns)
        return replace(wider, factor=np.append(self.factor, np.ones(len(new))))

    @cached_property
    def _features_from_1(self) -> Array:
        """For each column, its feature counted from 1; or 0, for which the system sets no memory aside."""
        features = np.zeros(self.n_columns, np.uint32)
        features[self.columns] = 1 + np.arange(len(self.columns))
        return features

    def narrowed(self, X: Sparse) -> Sparse:
        """The stored values of our columns, each in the place of its feature."""
        features = self._features_from_1[X.columns]
        dropped = np.flatnonzero(features == 0)
        starts = X.starts - np.searchsorted(dropped, X.starts)
        return Sparse(np.delete(X.data, dropped), np.delete(features, dropped) - 1, starts, (X.shape[0], self.width))

    def scaled_sparse(self, table: Table, rows: Array | slice) -> Sparse:
        X = take_rows(table.values, rows)
        assert isinstance(X, Sparse)
        return self._scaled(self.narrowed(X))

    def column_of(self, feature: int) -> int:
        return int(self.columns[feature])

    def _write(self, batch: Batch, curves: Curves | None, out: Array) -> None:
        table = batch.X
        values = native(dense(table.values))
        table.check_cells(values)
        if not batch.holds(rescale_used, values, self.columns, self.factor, self._limit, out):
            too_large = np.zeros(values.shape, bool)
            too_large[:, self.columns] = abs(out) > self._limit
            table.refuse(values, too_large)

    def linear_weights(self, coef: Array, intercept: Array) -> tuple[Array, Array]:
        what = f"A table of {len(coef):,} x {self.n_columns:,} weights"
        require_memory(8 * len(coef) * self.n_columns, what, "Use fewer columns, or FilterTree for fewer problems.")
        widened = np.zeros((len(coef), self.n_columns))
        widened[:, self.columns] = coef * self.factor
        return widened, intercept.astype(np.float64)

    def check(self, n_features: int) -> int:
        expect_positions(self.columns, n_features, "the columns in use")
        expect(self.n_columns == n_features and len(np.unique(self.columns)) == len(self.columns), "the columns in use")
        width = super().check(len(self.columns))
        expect(self.keeps_zeros, "the scaling")
        return width


@compiled()
def rescale_used(X: Array, columns: Array, factor: Array, limit: float, out: Array) -> bool:
    """Fill `out` from dense rows, and say whether every value is within the limit."""
    n_good = 0
    for row in range(len(out)):
        for feature in range(len(columns)):
            cell = X[row, columns[feature]]
            value = cell * factor[feature] if cell == cell else 0.0
            out[row, feature] = value
            n_good += abs(value) <= limit
    return n_good == out.size
