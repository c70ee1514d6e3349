"""A checked table: X as one matrix of numbers, with the schema that says what they mean."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, NoReturn

import numpy as np

from .._runtime.arrays import Array
from .._runtime.errors import warn_about_input
from .._runtime.simd.rows import Matrix, Sparse, dense, row_length, take_rows
from .columns import Coded
from .derived import Source
from .frames import row_name, select_rows
from .matching import with_columns
from .schema import AS_NUMBERS, Schema


class RowLabels(NamedTuple):
    """Row n has the true label `names[places[n]]`."""

    names: Array
    places: Array


@dataclass(eq=False)
class Table:
    """Rows of X. A numeric array is its own `values`, unread, so a memory-mapped one stays on disk.

    Whoever then meets a value that is not finite calls `check_cells`, which saves clean data a pass.
    """

    schema: Schema
    values: Matrix  # with no columns if the schema reads nothing
    original: Any  # the whole of X, as the user gave it
    numbers: Array | range  # which rows of `original` these are
    # The columns of X whose blanks need no more warnings, or None for all. Parts of a table share this set.
    reported: set[int] | None = field(default_factory=set)
    is_part: bool = False
    labels: RowLabels | None = None  # of training rows
    cells: dict[int, Coded] = field(default_factory=dict)  # by position, for derived columns that are yet to be made

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.numbers), self.schema.width

    @property
    def sparse(self) -> bool:
        return isinstance(self.values, Sparse)

    @property
    def row_length(self) -> int:
        return row_length(self.values) or self.schema.width

    def take(self, rows: Array | slice) -> "Table":
        if isinstance(rows, slice):
            if rows.start == 0 and rows.stop == len(self.numbers):
                return self
            numbers = self.numbers[rows]
        elif isinstance(self.numbers, range):
            numbers = self.numbers.start + rows
        else:
            numbers = self.numbers[rows]
        labels = None if self.labels is None else RowLabels(self.labels.names, self.labels.places[rows])
        values = take_rows(self.values, rows)
        cells = {position: coded.take(rows) for position, coded in self.cells.items()}
        return Table(self.schema, values, self.original, numbers, self.reported, True, labels, cells)

    def source(self, position: int) -> Source:
        return Source(self.schema.reader(position), dense(self.values)[:, position], self.cells.get(position))

    def untouched(self) -> Any:
        """These rows in the user's own container."""
        rows = select_rows(self.original, np.asarray(self.numbers)) if self.is_part else self.original
        return with_columns(rows, self.schema.names)

    def check_cells(self, values: Array) -> None:
        """Refuse inf, and warn of a blank in a column that never had one. `values` are ours, made dense."""
        self.refuse(values, np.isinf(values))
        blank = np.isnan(values)
        if self.schema.reading == AS_NUMBERS:
            self.refuse(values, blank)
        if self.reported is None:
            return
        unexpected = np.setdiff1d(np.flatnonzero(blank.any(axis=0)), self.schema.blanks)
        for column in unexpected.tolist():
            if self.reported.intersection(sources := self.schema.sources(column)):
                continue
            self.reported.update(sources)
            warn_about_input(
                f"X {self.schema.name(column)} is blank at {self._row_name(int(blank[:, column].argmax()))}, "
                "but never was in training, so the model has learnt nothing about such rows."
            )

    def refuse(self, values: Array, bad: Array) -> None:
        """Raise an error that names the first cell where `bad` is true, if there is one."""
        if bad.any():
            self._refuse_cell(values, *divmod(int(bad.argmax()), bad.shape[1]))

    def _refuse_cell(self, values: Array, row: int, column: int) -> NoReturn:
        value = values[row, column]
        what = f"a value too large to use ({value:g})"
        if not np.isfinite(value):
            what = "NaN" if np.isnan(value) else "inf"
        raise ValueError(f"X contains {what} at {self._row_name(row)}, {self.schema.name(column)}.")

    def _row_name(self, row: int) -> str:
        return row_name(self.original, int(self.numbers[row]))
