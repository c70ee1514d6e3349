"""The encoding of a wide sparse table, such as one of hashed words: only the columns in use become features."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._records.record import expect, expect_positions
from .._runtime.arrays import Array, int64, native, read_only
from .._runtime.compiler import compiled
from .._runtime.memory import require_memory
from .._runtime.simd.rows import Matrix, Sparse, dense, take_rows
from .._tables.table import Table
from .batch import Batch
from .curves import Curves
from .standardised import Standardised


def used_columns(X: Matrix) -> Array:
    if not isinstance(X, Sparse):
        return np.flatnonzero(X.any(axis=0))
    if 8 * len(X.columns) < X.shape[1]:  # sorting is slower than marking, but needs no room for every column
        columns = np.sort(X.columns).astype(np.int64)
        return columns[np.diff(columns, prepend=-1) > 0]  # `np.unique` may hash, which is several times slower
    is_used = np.zeros(X.shape[1], bool)
    _mark(read_only(X.columns), is_used)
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
        new = used[self._features_of(used) < 0]
        if not len(new):
            return self
        wider = self.unscaled(np.append(self.columns, new), self.n_columns)
        return replace(wider, factor=np.append(self.factor, np.ones(len(new))))

    @cached_property
    def _slots(self) -> Array:
        """A hash table of the features by their columns. The empty slots, at least half, hold -1."""
        slots = np.full(2 * len(self.columns) + 1, -1, np.int32)
        _fill_slots(read_only(self.columns), slots)
        return slots

    def _features_of(self, columns: Array) -> Array:
        """-1 for a column that has none."""
        features = np.empty(len(columns), np.int32)
        _look_up(read_only(self.columns), self._slots, read_only(columns.astype(np.uint32, copy=False)), features)
        return features

    def narrowed(self, X: Sparse) -> Sparse:
        """The stored values of our columns, each in the place of its feature."""
        features = self._features_of(X.columns)
        dropped = np.flatnonzero(features < 0)
        if not len(dropped):
            return Sparse(X.data, features.view(np.uint32), X.starts, (X.shape[0], self.width))
        return Sparse(
            data=np.delete(X.data, dropped),
            columns=np.delete(features, dropped).view(np.uint32),
            starts=X.starts - np.searchsorted(dropped, X.starts),
            shape=(X.shape[0], self.width),
        )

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
def _mark(columns: Array, is_used: Array) -> None:
    for column in columns:
        if not is_used[column]:  # scattered writes are several times as slow as reads
            is_used[column] = True


@compiled(inline=True)
def _slot_of(column: int, columns: Array, slots: Array) -> int:
    """Where a column's feature is, or would go: Knuth's multiplicative hashing, with linear probing."""
    fraction = (column * 0x61C88647) & 0xFFFFFFFF
    slot = (fraction * len(slots)) >> 32
    while slots[slot] >= 0 and columns[slots[slot]] != column:
        slot = (slot + 1) % len(slots)
    return slot


@compiled()
def _fill_slots(columns: Array, slots: Array) -> None:
    for feature in range(len(columns)):
        slots[_slot_of(columns[feature], columns, slots)] = feature


@compiled()
def _look_up(columns: Array, slots: Array, asked: Array, features: Array) -> None:
    for at in range(len(asked)):
        features[at] = slots[_slot_of(int64(asked[at]), columns, slots)]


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
