"""The encoding of the standardised view: a table as the finite numbers that kernel and linear learners read."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._inputs.table import Table
from .._records.record import Record, expect, expect_array, expect_positions
from .._runtime.arrays import Array, native, read_only
from .._runtime.compiler import compiled
from .._runtime.memory import CACHE_VALUES, aligned_empty, spans
from .._runtime.simd.rows import Matrix, Sparse, dense, take_rows
from .._runtime.workers import Workers
from .batch import Batch, Encoding
from .levels import OneHot, Signs
from .tails import Curve

_LARGEST = 1e15  # a scaled feature's square, summed over a row, must fit float32
_MOST_ZEROS = 128  # in a row; beyond this, a learner that takes sparse rows is quicker on those


@dataclass(frozen=True, eq=False)
class Flags(Record, tag="flags"):
    """The feature `places[n]` is 1 where `columns[n]` is blank, and else 0."""

    columns: Array
    places: Array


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

    def row_length(self, length: int) -> int:
        if self.keeps_zeros:
            return length
        return len(self._stored) if self.makes_sparse else self.width

    def encode(self, batch: Batch) -> Matrix:
        table = batch.X
        if table.sparse and self.keeps_zeros:
            return self.scaled_sparse(table, slice(0, len(batch)))
        out = self._empty(len(batch))
        self._write(table, self.curves, out)
        return self._finished(out, table.values)

    def training_rows(self, table: Table, rows: Array | slice, workers: Workers) -> Matrix:
        """Many rows, a block at a time, so that no second copy of them is made."""
        if isinstance(rows, slice):
            table = table.take(rows)
        out = self._empty(table.shape[0] if isinstance(rows, slice) else len(rows))

        def write(span: slice) -> None:
            part = table.take(span if isinstance(rows, slice) else rows[span])
            self._write(part, self.curves + self.clips, out[span])

        workers.map(write, spans(len(out), CACHE_VALUES // out.shape[1]), work=8 * out.size)
        if self.makes_sparse and not isinstance(rows, slice):
            table = table.take(rows)
        return self._finished(out, table.values)

    def scaled_sparse(self, table: Table, rows: Array | slice) -> Sparse:
        X = take_rows(table.values, rows)
        assert isinstance(X, Sparse)
        data: Array = np.empty(len(X.data), self._dtype)
        if not _rescale_sparse(native(X.data), read_only(X.columns), self.factor, self._limit, data):
            raise ValueError(f"X holds a value too large to use in column {X.columns[abs(data).argmax()]}.")
        return Sparse(read_only(data), read_only(X.columns), read_only(X.starts), X.shape)

    @property
    def _dtype(self) -> type:
        return np.float64 if self.double else np.float32

    @property
    def _limit(self) -> float:
        return float(np.finfo(np.float64).max) if self.double else _LARGEST

    def _empty(self, n_rows: int) -> Array:
        return aligned_empty((n_rows, len(self._stored) if self.makes_sparse else self.width), self._dtype)

    def _write(self, table: Table, curves: tuple[Curve, ...], out: Array) -> None:
        values = native(dense(table.values))
        n_columns = len(self.center)
        all_usable = _rescale(values, self.center, self.factor, self._limit, out)
        for curve in curves:
            out[:, curve.column] = curve(values[:, curve.column])
        if not all_usable:
            table.check_cells(values)
            numbers = out[:, :n_columns]
            np.copyto(numbers, 0 if self.fill is None else self.fill, where=np.isnan(values))
            table.refuse(values, ~(abs(numbers) <= self._limit))
        if not self.n_extra:
            return
        out[:, n_columns:] = 0
        if self.flags is not None:
            places = slice(n_columns, None) if self.makes_sparse else self.flags.places
            out[:, places] = np.isnan(values[:, self.flags.columns])
        for levels in self.levels:
            if self.makes_sparse:
                out[:, levels.column] = 1
            else:
                levels.write(values[:, levels.column], out)

    def _finished(self, out: Array, values: Matrix) -> Matrix:
        if not self.makes_sparse:
            return read_only(out)
        columns = np.tile(self._stored.astype(np.uint32), (len(out), 1))
        for levels in self.levels:
            assert isinstance(levels, OneHot)
            columns[:, levels.column] = levels.places_of(dense(values)[:, levels.column])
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


@compiled()
def _rescale(X: Array, center: Array, factor: Array, limit: float, out: Array) -> bool:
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
