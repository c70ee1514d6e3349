"""The encoding of the standardised view: a table as the finite numbers that kernel and linear learners read."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._records.record import Record, expect, expect_array, expect_positions
from .._runtime.arrays import Array, native, read_only
from .._runtime.compiler import compiled
from .._runtime.memory import CACHE_VALUES, aligned_empty, spans
from .._runtime.simd.rows import Matrix, Sparse, dense, take_rows
from .._runtime.workers import Workers
from .._tables.table import Table
from .batch import Batch, Encoding
from .curves import Curve, Curves, apply_curves
from .levels import OneHot, Signs, look_up_slots

_LARGEST = 1e15  # a scaled feature's square, summed over a row, must fit float32
_MOST_ZEROS = 128  # in a row; beyond this, a learner that takes sparse rows is quicker on those


@dataclass(frozen=True, eq=False)
class Flags(Record, tag="flags"):
    """The feature `places[n]` is 1 where `columns[n]` is blank, and else 0."""

    columns: Array
    places: Array

    @classmethod
    def none(cls) -> "Flags":
        return cls(np.zeros(0, np.int64), np.zeros(0, np.int64))


@dataclass(frozen=True, eq=False)
class Standardised(Encoding, tag="standardised"):
    """Feature j is `(X[:, j] - center[j]) * factor[j]`, worked out in float64 and rounded once.

    After those come `n_extra` features for the `flags` and the `levels`. A category's own factor is 0.
    """

    center: Array
    factor: Array
    double: bool  # keep float64, for another library
    fill: Array | None = None  # the feature of a blank cell; None means 0
    curves: tuple[Curve, ...] = ()  # these replace the affine map of their columns
    clips: tuple[Curve, ...] = ()  # and these do so in training only
    flags: Flags | None = None
    levels: tuple[OneHot | Signs, ...] = ()
    n_extra: int = 0
    may_be_sparse: bool = False  # the learner takes sparse rows, so every one of `levels` is one-hot

    @property
    def width(self) -> int:
        return len(self.center) + self.n_extra

    @cached_property
    def keeps_zeros(self) -> bool:
        """Whether sparse rows can stay sparse."""
        return not (self.center.any() or self.n_extra or self.curves or self.clips)

    @cached_property
    def _stored(self) -> Array:
        """The features of a sparse row, before each category's is moved to the place of its level."""
        numbers = np.arange(len(self.center))
        return numbers if self.flags is None else np.concatenate([numbers, self.flags.places])

    @cached_property
    def makes_sparse(self) -> bool:
        return self.may_be_sparse and self.width - len(self._stored) > _MOST_ZEROS

    @cached_property
    def _curves(self) -> Curves | None:
        return Curves.of(self.curves)

    @property
    def _n_written(self) -> int:
        return len(self._stored) if self.makes_sparse else self.width

    def row_length(self, length: int) -> int:
        if self.keeps_zeros:
            return length
        return self._n_written

    def encode(self, batch: Batch) -> Matrix:
        table = batch.X
        if table.sparse and self.keeps_zeros:
            return self.scaled_sparse(table, slice(0, len(batch)))
        out = batch.empty(self._n_written, dtype=self._dtype)
        self._write(batch, self._curves, out)
        return self._finished(batch, out)

    def training_rows(self, table: Table, rows: Array | slice, workers: Workers) -> Matrix:
        """Many rows, a block at a time, so that no second copy of them is made."""
        if isinstance(rows, slice):
            table = table.take(rows)
        out = aligned_empty((table.shape[0] if isinstance(rows, slice) else len(rows), self._n_written), self._dtype)
        curves = Curves.of(self.curves + self.clips)

        def write(span: slice) -> None:
            part = table.take(span if isinstance(rows, slice) else rows[span])
            self._write(Batch(part), curves, out[span])

        workers.map(write, spans(len(out), CACHE_VALUES // out.shape[1]), work=8 * out.size)
        if self.makes_sparse and not isinstance(rows, slice):
            table = table.take(rows)
        return self._finished(Batch(table), out)

    def scaled_sparse(self, table: Table, rows: Array | slice) -> Sparse:
        X = take_rows(table.values, rows)
        assert isinstance(X, Sparse)
        return self._scaled(X)

    def column_of(self, feature: int) -> int:
        """The column of a sparse table that a feature comes from."""
        return feature

    def _scaled(self, X: Sparse) -> Sparse:
        data: Array = np.empty(len(X.data), self._dtype)
        if not _rescale_sparse(native(X.data), read_only(X.columns), self.factor, self._limit, data):
            column = self.column_of(X.columns[abs(data).argmax()])
            raise ValueError(f"X holds a value too large to use in column {column}.")
        return Sparse(read_only(data), read_only(X.columns), read_only(X.starts), X.shape)

    @property
    def _dtype(self) -> type:
        return np.float64 if self.double else np.float32

    @property
    def _limit(self) -> float:
        return float(np.finfo(np.float64).max) if self.double else _LARGEST

    def _write(self, batch: Batch, curves: Curves | None, out: Array) -> None:
        table = batch.X
        values = native(dense(table.values))
        n_columns = len(self.center)
        all_usable = batch.run(rescale, values, self.center, self.factor, self._limit, out)
        if curves is not None:
            batch.run(apply_curves, values, curves, out)
        if not all_usable:  # a tape cannot know, and so always comes here
            table.check_cells(values)
            fill = np.zeros(n_columns) if self.fill is None else self.fill
            if not batch.holds(fill_blanks, values, fill, self._limit, out):
                table.refuse(values, ~(abs(out[:, :n_columns]) <= self._limit))
        if not self.n_extra:
            return
        flags = self.flags or Flags.none()
        places = np.arange(n_columns, out.shape[1], dtype=np.int64) if self.makes_sparse else flags.places
        batch.run(set_flags, values, flags.columns, places, out)
        for levels in self.levels:
            codes = native(values[:, levels.column])
            # In a sparse row every level is a 1 in its own column, until `_finished` says where that belongs.
            writer = OneHot.pooling_all(levels.column) if self.makes_sparse else levels
            writer.write(batch, codes, out)

    def _finished(self, batch: Batch, out: Array) -> Matrix:
        if not self.makes_sparse:
            return read_only(out)
        columns = batch.repeated(self._stored.astype(np.uint32))
        for levels in self.levels:
            assert isinstance(levels, OneHot)
            codes = native(dense(batch.X.values)[:, levels.column])
            batch.run(look_up_slots, codes, levels.places, levels.column, columns)
        starts = np.arange(len(out) + 1, dtype=np.int64) * out.shape[1]
        return Sparse(read_only(out.ravel()), read_only(columns.ravel()), read_only(starts), (len(out), self.width))

    def linear_weights(self, coef: Array, intercept: Array) -> tuple[Array, Array] | None:
        """Exact for rows without blanks, whose flags are all 0."""
        if self.curves or self.levels:
            return None
        coef = coef[:, : len(self.center)] * self.factor
        return coef, intercept - (coef * self.center).sum(axis=1)

    def check(self, n_features: int) -> int:
        expect(not self.double and 0 <= self.n_extra < 2**31, "the scaling")
        for part in (self.center, self.factor, self.center if self.fill is None else self.fill):
            expect_array(part, np.float64, (n_features,), "the scaling")
        for curve in self.curves + self.clips:
            curve.check(n_features)
        if self.flags is not None:
            expect_positions(self.flags.columns, n_features, "the flags for blanks")
            expect_positions(self.flags.places, self.width, "the flags for blanks")
            expect(self.flags.columns.shape == self.flags.places.shape, "the flags for blanks")
        for levels in self.levels:
            levels.check(n_features, self.width)
            expect(isinstance(levels, OneHot) or not self.may_be_sparse, "a category's encoding")
        return self.width


@compiled()
def _rescale_sparse(data: Array, columns: Array, factor: Array, limit: float, out: Array) -> bool:
    n_good = 0
    for at in range(len(data)):
        value = data[at] * factor[columns[at]]
        out[at] = value
        n_good += abs(value) <= limit
    return n_good == len(data)


@compiled(inline=True)
def rescale(X: Array, center: Array, factor: Array, limit: float, out: Array) -> bool:
    """Fill the first columns of `out`, and say whether every value is finite and within the limit."""
    n_good = 0
    for row in range(len(X)):
        values = X[row]
        scaled = out[row]
        for column in range(len(center)):
            value = (values[column] - center[column]) * factor[column]
            scaled[column] = value
            n_good += abs(value) <= limit
    return n_good == X.size


@compiled(inline=True)
def fill_blanks(X: Array, fill: Array, limit: float, out: Array) -> bool:
    """Give the blank cells their features, and say whether all are then within the limit."""
    n_good = 0
    for row in range(len(X)):
        values = X[row]
        scaled = out[row]
        for column in range(len(fill)):
            value = scaled[column] if values[column] == values[column] else fill[column]
            scaled[column] = value
            n_good += abs(value) <= limit
    return n_good == X.size


@compiled()
def set_flags(X: Array, columns: Array, places: Array, out: Array) -> None:
    """Clear all the extra features, and set those of the blanks."""
    for row in range(len(X)):
        extra = out[row, X.shape[1] :]
        for place in range(len(extra)):
            extra[place] = 0
        for flag in range(len(columns)):
            value = X[row, columns[flag]]
            out[row, places[flag]] = value != value
