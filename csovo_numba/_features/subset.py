"""The commonest columns of a sparse table, for a learner that must fill in the zeros and cannot afford them all."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._records.record import expect, expect_positions
from .._runtime import settings
from .._runtime.arrays import Array, native
from .._runtime.compiler import compiled
from .._runtime.simd.rows import Matrix, Sparse
from .._runtime.workers import Demand
from .._tables.schema import Schema
from .._tables.table import Table
from .batch import Batch, Encoding
from .narrowed import Narrowed
from .views import NARROW, Features, View, Views


def on_commonest_columns(view: View, max_columns: int | None) -> View:
    """The view of a learner with that setting."""
    if max_columns is None:
        return view
    return SubsetView(view, int(settings.number("max_columns", settings.whole("max_columns", max_columns), 1, NARROW)))


@dataclass(frozen=True)
class SubsetView(View):
    inner: View
    n_columns: int

    def simplified(self, views: Views) -> View:
        return self if views.table.sparse and views.table.shape[1] > self.n_columns else self.inner.simplified(views)

    def fit(self, views: Views) -> Features:
        X = views.table.values
        assert isinstance(X, Sparse)
        is_counted = (X.data != 0) & (views.weight > 0).repeat(np.diff(X.starts))
        used, counts = np.unique(X.columns[is_counted], return_counts=True)
        commonest = used[np.argsort(-counts, kind="stable")[: self.n_columns]] if len(used) else [0]
        lookup = Narrowed.unscaled(np.sort(commonest).astype(np.int64), X.shape[1])
        table = _with_only(views.table, lookup.columns, lookup.narrowed(X))
        narrow = Views(table, views.weight, views.standardize, views.workers, asked=views.folding)
        features = narrow.features(self.inner)
        features.outer = Subset(lookup.columns, features.encoding)
        return features


@dataclass(frozen=True, eq=False)
class Subset(Encoding, tag="subset"):
    """Another encoding, of only some columns."""

    columns: Array
    inner: Encoding

    @cached_property
    def _lookup(self) -> Narrowed:
        return Narrowed.unscaled(self.columns, 1 + int(self.columns.max()))

    def has_made(self, batch: Batch) -> bool:
        return batch.encoding in (self, self.inner)

    def encode(self, batch: Batch) -> Array:
        table = batch.X
        values: Matrix
        if isinstance(table.values, Sparse):
            values = self._lookup.narrowed(table.values)
        else:
            table.check_cells(native(table.values))
            values = batch.empty(len(self.columns))
            batch.run(pick_columns, native(table.values), self.columns, values)
        return self.inner.encode(Batch(_with_only(table, self.columns, values), tape=batch.tape))

    def row_length(self, length: int) -> int:
        return self.inner.row_length(len(self.columns))

    def demand(self, length: int) -> Demand:
        return self.inner.demand(len(self.columns)).plus(Demand(work=length, width=length + len(self.columns)))

    def check(self, n_features: int) -> int:
        expect_positions(self.columns, n_features, "the columns that are read")
        expect(self.inner.reads_tables and (np.diff(self.columns) > 0).all(), "the columns that are read")
        return self.inner.check(len(self.columns))


def _with_only(table: Table, columns: Array, values: Matrix) -> Table:
    """They keep their numbers as names, for messages."""
    names = tuple(str(table.schema.key(column)) for column in columns.tolist())
    blanks = np.flatnonzero(np.isin(columns, table.schema.blanks))
    return replace(
        table, schema=Schema(len(names), names, (), blanks, table.schema.reading), values=values, reported=None
    )


@compiled()
def pick_columns(values: Array, columns: Array, out: Array) -> None:
    for row in range(len(out)):
        for place in range(len(columns)):
            out[row, place] = values[row, columns[place]]
