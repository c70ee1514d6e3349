"""Rows that take some columns from one row, and the others from another.

A column moves with all that is derived from it. What is derived from several columns is worked out again.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from .._runtime.arrays import Array, read_only
from .._runtime.compiler import compiled
from .._runtime.memory import require_table_memory
from .._runtime.simd.rows import dense, take_rows
from .._tables.adapters import adapter
from .._tables.derived import Derived, Source
from .._tables.frames import is_frame, select_rows
from .._tables.matching import aligned, without_odd_extras
from .._tables.raw import Raw, as_raw, is_keyed
from .._tables.reading import with_derived
from .._tables.table import Table

MOST_COLUMNS = 2048
_PLAIN = (str, int, float, np.number, type(None))


class Rows:
    """A table as it was read, and as the learners get it."""

    def __init__(self, read: Table) -> None:
        n_columns = read.schema.n_features
        if n_columns > MOST_COLUMNS:
            raise ValueError(
                f"X has {n_columns:,} columns, but at most {MOST_COLUMNS:,} can be explained. "
                "If they count words, fit on the text itself, which is one column."
            )
        self.read, self.table = read, with_derived(read)

    def __len__(self) -> int:
        return self.table.shape[0]

    @cached_property
    def values(self) -> Array:
        require_table_memory(*self.table.shape)
        return read_only(np.ascontiguousarray(dense(self.table.values), np.float64))

    @cached_property
    def raw(self) -> Raw:
        """With the model's columns, in their order."""
        return aligned(as_raw(without_odd_extras(self.table.original, self.table.schema)), self.table.schema, "")

    @cached_property
    def cells(self) -> Array:
        """A copy of them, as they were written."""
        cells = np.empty(self.raw.shape, object)
        for position, column in enumerate(self.raw.all_columns()):
            cells[:, position] = np.fromiter(adapter(column).objects(column), object, len(cells))
        return cells

    @cached_property
    def keys(self) -> Array:
        """Equal for cells that are plainly the same. An untouched table may hold anything."""
        return np.frompyfunc(lambda cell: repr(cell) if isinstance(cell, _PLAIN) else object(), 1, 1)(self.cells)

    def source(self, position: int, rows: Array) -> Source:
        cells = self.read.cells.get(position)
        values = dense(self.read.values)[rows, position]
        return Source(self.read.schema.reader(position), values, None if cells is None else cells.take(rows))


class Mixer:
    """It mixes rows of `own` with rows of `others`; in the user's container too, if a learner takes X `untouched`."""

    def __init__(self, own: Rows, others: Rows, untouched: bool) -> None:
        self.own, self.others, self.untouched = own, others, untouched
        self.schema = schema = own.table.schema
        self.joint = [(derived, place) for derived, place in schema.placed if len(derived.sources) > 1]
        self.first_source = np.array([schema.sources(column)[0] for column in range(own.values.shape[1])], np.int64)
        self.is_heard = np.full(schema.n_features, untouched)  # whether the model can be swayed by each column
        for column in set(range(schema.width)).difference(schema.unused):
            self.is_heard[list(schema.sources(column))] = True

    def differences(self, row: int, partners: Array) -> Array:
        """For each of some other rows, the columns in which it may differ from one of our own."""
        if self.untouched:
            return (self.own.keys[row] != self.others.keys[partners]).astype(bool)
        own, others = self.own.values[row], self.others.values[partners]
        is_other = (own != others) & ((own == own) | (others == others))
        differs = is_other[:, : self.schema.n_features]
        for derived, place in self.schema.placed:
            differs[:, derived.sources] |= len(derived.sources) > 1 or is_other[:, place].any(axis=1, keepdims=True)
        return differs & self.is_heard

    def table(self, rows: Array, partners: Array, is_own: Array) -> Table:
        """Row n has the cells of our `rows[n]` where `is_own[n]` says so, and else those of the other `partners[n]`."""
        values = np.empty((len(rows), len(self.first_source)))
        _mix(self.own.values, rows, self.others.values, partners, is_own, self.first_source, values)
        for derived, place in self.joint:
            self._derive_again(derived, rows, partners, is_own[:, derived.sources], values[:, place])
        original = self._container(rows, partners, is_own) if self.untouched else None
        return Table(self.schema, values, original, range(len(rows)), reported=None)

    def _derive_again(self, derived: Derived, rows: Array, partners: Array, is_own: Array, out: Array) -> None:
        """Once for each two rows and each way to take its sources from both."""
        left: Array = np.ptp(is_own.view(np.uint8), axis=1) > 0
        while left.any():
            pattern = is_own[left.argmax()]
            alike = np.flatnonzero((is_own == pattern).all(axis=1))
            keys = rows[alike].astype(np.int64) * len(self.others) + partners[alike]
            pairs, places = np.unique(keys, return_inverse=True)
            mine, theirs = np.divmod(pairs, len(self.others))
            sources = [
                self.own.source(position, mine) if own else self.others.source(position, theirs)
                for position, own in zip(derived.sources, pattern)
            ]
            out[alike] = derived.compute(*sources).reshape(len(pairs), -1)[places]
            left[alike] = False

    def _container(self, rows: Array, partners: Array, is_own: Array) -> Any:
        """The mixes in a table of the kind that the user gave."""
        X, other = self.own.table.original, self.others.table.original
        if (is_frame(X) or is_frame(other)) and type(X) is not type(other):
            raise ValueError(
                f"X is a {type(X).__name__} and background a {type(other).__name__}, but the learner gets rows as "
                "they are. Pass the same kind of table for both."
            )
        if is_frame(X):
            (mine, rows), (theirs, partners) = (np.unique(each, return_inverse=True) for each in (rows, partners))
            library = adapter(X)
            both = library.stacked(self.own.table.take(mine).untouched(), self.others.table.take(theirs).untouched())
            origins = np.where(is_own.T, rows, len(mine) + partners)
            return library.assembled(both, list(map(select_rows, library.columns(both), origins)))
        first, second = self.own.raw.matrix, self.others.raw.matrix
        if first is not None and second is not None:
            numbers = np.where(is_own, dense(take_rows(first, rows)), dense(take_rows(second, partners)))
            return type(X.tocsr())(numbers) if hasattr(X, "tocsr") else numbers
        cells = np.where(is_own, self.own.cells[rows], self.others.cells[partners])
        if not is_keyed(X):
            return cells if isinstance(X, np.ndarray) else cells.tolist()
        labels = self.own.raw.labels or ()
        if isinstance(X, Mapping):
            are_lists = all(isinstance(column, list | tuple) for column in X.values())
            return {label: own if are_lists else np.array(own) for label, own in zip(labels, cells.T.tolist())}
        are_whole = all(len(record) == len(labels) for record in X)  # else a blank is a field that a record lacks
        return [
            {key: cell for key, cell in zip(labels, row) if are_whole or cell is not None} for row in cells.tolist()
        ]


@compiled()
def _mix(own: Array, rows: Array, others: Array, partners: Array, is_own: Array, sources: Array, out: Array) -> None:
    for n in range(len(out)):
        mine, theirs, marks, mixed = own[rows[n]], others[partners[n]], is_own[n], out[n]
        for column in range(len(marks) if len(mixed) else 0):
            mixed[column] = mine[column] if marks[column] else theirs[column]
        for column in range(len(marks), len(mixed)):
            mixed[column] = mine[column] if marks[sources[column]] else theirs[column]
