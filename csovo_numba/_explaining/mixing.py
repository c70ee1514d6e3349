"""Rows that take some columns from one row, and the others from another.

A column moves with all that is derived from it. What is derived from several columns is worked out again.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from .._runtime.arrays import Array, read_only
from .._runtime.compiler import compiled
from .._runtime.memory import require_memory
from .._runtime.simd.rows import dense
from .._tables.adapters import adapter
from .._tables.derived import Derived, Source
from .._tables.frames import column_labels, is_frame, select_rows
from .._tables.matching import aligned, without_odd_extras
from .._tables.raw import as_raw, is_keyed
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
        n_rows, width = self.table.shape
        require_memory(8 * n_rows * width, f"A table of {n_rows:,} x {width:,} cells", "Pass it in batches.")
        return read_only(np.ascontiguousarray(dense(self.table.values), np.float64))

    @cached_property
    def cells(self) -> Array:
        """A copy of them as they were written, in the order of the model's columns."""
        schema = self.table.schema
        raw = aligned(as_raw(without_odd_extras(self.table.original, schema)), schema, "")
        cells = np.empty(raw.shape, object)
        for position, column in enumerate(raw.all_columns()):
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
        left = is_own.any(axis=1) & ~is_own.all(axis=1)
        while left.any():
            pattern = is_own[left.argmax()]
            alike = np.flatnonzero((is_own == pattern).all(axis=1))
            pairs, places = np.unique(rows[alike] * len(self.others) + partners[alike], return_inverse=True)
            mine, theirs = np.divmod(pairs, len(self.others))
            sources = [
                self.own.source(position, mine) if own else self.others.source(position, theirs)
                for position, own in zip(derived.sources, pattern)
            ]
            out[alike] = derived.compute(*sources).reshape(len(pairs), -1)[places]
            left[alike] = False

    def _container(self, rows: Array, partners: Array, is_own: Array) -> Any:
        (mine, rows), (theirs, partners) = (np.unique(each, return_inverse=True) for each in (rows, partners))
        first, second = self.own.table.take(mine).untouched(), self.others.table.take(theirs).untouched()
        return _mixed(first, second, np.where(is_own, rows[:, None], len(mine) + partners[:, None]), self.schema.names)


def _mixed(first: Any, second: Any, origin: Array, names: tuple[str, ...] | None) -> Any:
    """A table like the first, whose cell (n, j) is that of the row `origin[n, j]` of both, one after the other."""
    if (
        is_frame(first) != is_frame(second)
        or is_keyed(first) != is_keyed(second)
        or (is_frame(first) and type(first) is not type(second))
    ):
        raise ValueError(
            f"X is a {type(first).__name__} and background a {type(second).__name__}, but the learner gets rows as "
            "they are. Pass the same kind of table for both."
        )

    def origin_of(label: Any, position: int) -> Array:
        return origin[
            :, names.index(str(label)) if names and len(set(names)) == len(names) and str(label) in names else position
        ]

    if is_frame(first):
        library = adapter(first)
        both = library.stacked(first, second)
        labelled = enumerate(zip(column_labels(both), library.columns(both)))
        return library.assembled(both, [select_rows(column, origin_of(label, at)) for at, (label, column) in labelled])
    if is_keyed(first):
        sides = [dict(zip(raw.labels or (), raw.columns)) for raw in map(as_raw, (first, second))]
        n_rows = [len(next(iter(side.values()))) for side in sides]
        columns = {}
        for at, label in enumerate({**sides[0], **sides[1]}):
            cells = [cell for side, n in zip(sides, n_rows) for cell in side.get(label, [None] * n)]
            columns[label] = select_rows(cells, origin_of(label, at))
        return columns if isinstance(first, Mapping) else [dict(zip(columns, row)) for row in zip(*columns.values())]
    if hasattr(first, "tocsr"):
        return type(first.tocsr())(_mixed(first.toarray(), dense(as_raw(second).matrix), origin, names))
    arrays = [
        each.toarray() if hasattr(each, "tocsr") else each if isinstance(each, np.ndarray) else np.array(each, object)
        for each in (first, second)
    ]
    mixed = np.take_along_axis(np.concatenate(arrays), origin, axis=0)
    return mixed if isinstance(first, np.ndarray) else mixed.tolist()


@compiled()
def _mix(own: Array, rows: Array, others: Array, partners: Array, is_own: Array, sources: Array, out: Array) -> None:
    for n in range(len(out)):
        mine, theirs, marks, mixed = own[rows[n]], others[partners[n]], is_own[n], out[n]
        for column in range(len(marks) if len(mixed) else 0):
            mixed[column] = mine[column] if marks[column] else theirs[column]
        for column in range(len(marks), len(mixed)):
            mixed[column] = mine[column] if marks[sources[column]] else theirs[column]
