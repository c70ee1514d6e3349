"""What a model remembers of its training table: the columns' names, kinds and levels."""

from dataclasses import dataclass
from functools import cached_property

from .._records.record import Record, expect, expect_positions
from .._runtime.arrays import Array
from .cells import BLANK, DATE, DURATION, NUMBER, TEXT, loose_spelling, meaning

CATEGORY, ORDERED = "category", "ordered"

# How a model reads X.
AS_TABLE = "table"
AS_NUMBERS = "numbers"  # as release 1.0.0 did: anything but a number is an error
NOT_AT_ALL = "nothing"  # its learners get X untouched, so only the names and the width are checked


@dataclass(frozen=True, eq=False)
class Column(Record, tag="column"):
    """How one column becomes numbers. A category becomes the place of its level, and a blank becomes NaN.

    The kind BLANK is for a column in which training saw no value at all.
    """

    position: int
    kind: str
    levels: tuple[str, ...] = ()  # in a column of numbers, the stray texts that were read as blanks

    @cached_property
    def place_of(self) -> dict[str, int]:
        return {level: place for place, level in enumerate(self.levels)}

    @cached_property
    def loosely_spelt(self) -> dict[str, str]:
        return {loose_spelling(level): level for level in reversed(self.levels)}

    @cached_property
    def levels_are_text(self) -> set[bool]:
        """Holds True if some level is text, and False if some level is a number."""
        return {meaning(level)[0] == TEXT for level in self.levels}


@dataclass(frozen=True, eq=False)
class Schema(Record, tag="schema"):
    n_features: int
    names: tuple[str, ...] | None
    columns: tuple[Column, ...]  # only those that are not plain numbers, so a wide array costs nothing here
    blanks: Array  # the columns that had a blank in training
    reading: str = AS_TABLE
    keys: tuple[str, ...] | None = None  # in place of names, for a frame whose labels are numbers or tuples

    @cached_property
    def _by_position(self) -> dict[int, Column]:
        return {column.position: column for column in self.columns}

    def column(self, position: int) -> Column:
        return self._by_position.get(position) or Column(position, NUMBER)

    @cached_property
    def categories(self) -> list[Column]:
        """The columns whose levels have no order."""
        return [column for column in self.columns if column.kind == CATEGORY]

    @cached_property
    def non_numeric(self) -> list[Column]:
        return [column for column in self.columns if column.kind not in (NUMBER, BLANK)]

    def name(self, position: int) -> str:
        """What a message calls a column."""
        return f"column {position if self.names is None else repr(self.names[position])}"

    def check(self) -> None:
        expect(self.n_features > 0 and self.reading in (AS_TABLE, AS_NUMBERS), "the schema")
        for labels in (self.names, self.keys):
            expect(labels is None or len(labels) == self.n_features, "the list of feature names")
        expect_positions(self.blanks, self.n_features, "the list of columns with blanks")
        for column in self.columns:
            expect(0 <= column.position < self.n_features, "a column's position")
            expect(column.kind in (BLANK, NUMBER, DATE, DURATION, CATEGORY, ORDERED), "a column's kind")
