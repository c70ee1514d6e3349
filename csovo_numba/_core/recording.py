"""A model's tape for one row, and its replay, which answers a few rows without the overhead of a batch."""

from collections.abc import Callable

import numpy as np

from .._export.description import ALLOWED, ROW
from .._features.batch import Batch
from .._runtime.arrays import Array
from .._runtime.compiler import compiled
from .._runtime.sparing import brief_call
from .._runtime.tape import Tape
from .._tables.schema import Schema
from .._tables.table import Table
from .decoder import Decoder

_MOST_ROWS = 4  # beyond this, a batch's tiles are quicker

Task = Callable[[Batch, Array | None], Array]  # from rows and the answers that they are allowed, as `Decoder.scores`


def record(task: Task, schema: Schema, may_be_blank: Array, n_answers: int | None) -> Tape:
    """With `n_answers`, the tape has an input that says which of them are allowed."""
    tape = Tape()
    row = tape.input(ROW, schema.width, dtype=np.float64)
    allowed = None if n_answers is None else tape.input(ALLOWED, n_answers, dtype=bool)
    batch = Batch(Table(schema, row, None, range(1), reported=None), tape=tape)
    batch.holds(is_readable, row, may_be_blank)
    if schema.coded:
        counts = np.array([(column.position, len(column.levels)) for column in schema.coded], np.int64)
        batch.holds(has_level_numbers, row, counts)
    tape.output = task(batch, allowed)
    return tape


@compiled(inline=True)
def is_readable(row: Array, may_be_blank: Array) -> bool:
    n_good = 0
    for column in range(len(may_be_blank)):
        value = row[0, column]
        n_good += (abs(value) < np.inf) | ((value != value) & may_be_blank[column])
    return n_good == len(may_be_blank)


@compiled()
def has_level_numbers(row: Array, counts: Array) -> bool:
    """`counts` lists the columns of categories, each with its number of levels. It catches most unencoded codes."""
    for at in range(len(counts)):
        value = row[0, counts[at, 0]]
        if value < -1 or value >= counts[at, 1] or value > np.floor(value):
            return False
    return True


class Replayer:
    """It keeps a tape for each thread that is using it at once. They share the model's arrays."""

    def __init__(self, decoder: Decoder, schema: Schema, n_classes: int) -> None:
        self.decoder = decoder
        self.schema = schema
        self.n_classes = n_classes
        self._is_possible = decoder.is_compiled
        self.row_work = decoder.demand(schema.width).work
        self._idle: list[Tape] = []

    def scores(self, table: Table, allowed: Array | None) -> Array | None:
        """None if these rows are for a batch: there are many, or one of them calls for an error or a warning."""
        values = table.values
        if not (self._is_possible and isinstance(values, np.ndarray) and len(values) <= _MOST_ROWS):
            return None
        with brief_call(len(values), self.row_work):
            return self._replayed(values, allowed)

    def _replayed(self, values: Array, allowed: Array | None) -> Array | None:
        try:
            tape = self._idle.pop()
        except IndexError:
            had_blanks = np.zeros(self.schema.width, bool)
            had_blanks[self.schema.blanks] = True
            tape = record(self.decoder.scores, self.schema, had_blanks, self.n_classes)
        try:
            scores = np.empty((len(values), self.n_classes))
            for n in range(len(values)):
                tape.inputs[ROW][0] = values[n]
                tape.inputs[ALLOWED][0] = True if allowed is None else allowed[n]
                if not tape.replay():
                    return None
                scores[n] = tape.output[0]
            return scores
        finally:
            self._idle.append(tape)
