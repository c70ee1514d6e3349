"""What a model remembers of its training table: the columns' names, their readers, and what is derived from them.

The learners get X's own columns, each in its place, and then the derived ones.
"""

import itertools
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from .._records.record import Record, expect, expect_positions
from .._runtime.arrays import Array
from .cells import NUMBER
from .dates import DateReader
from .derived import Derived
from .format2 import Format2Reader
from .numbers import NumberReader
from .reader import Reader

# How a model reads X.
AS_TYPED = "typed"
AS_TABLE = "table"  # as release 1.1.0 did
AS_NUMBERS = "numbers"  # as release 1.0.0 did: anything but a number is an error
NOT_AT_ALL = "nothing"  # its learners get X untouched, so only the names and the width are checked


class Levels(NamedTuple):
    """A column that the learners get as places among levels."""

    position: int
    levels: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Schema(Record, tag="schema"):
    n_features: int  # the columns of X
    names: tuple[str, ...] | None
    columns: tuple[Reader, ...]  # only of those that are not plain numbers, so a wide array costs nothing here
    blanks: Array  # the learners' columns that had a blank in training
    reading: str = AS_TABLE
    keys: tuple[str, ...] | None = None  # in place of names, for a frame whose labels are numbers or tuples
    derived: tuple[Derived, ...] = ()

    @cached_property
    def _readers(self) -> dict[int, Reader]:
        return {reader.position: reader for reader in self.columns}

    def reader(self, position: int) -> Reader:
        if (reader := self._readers.get(position)) is not None:
            return reader
        if self.reading == AS_TYPED:
            return NumberReader(position)
        return Format2Reader(position, NUMBER, strict=self.reading == AS_NUMBERS)

    @cached_property
    def readers(self) -> list[Reader]:
        return [self.reader(position) for position in range(self.n_features)]

    @cached_property
    def needed_names(self) -> frozenset[str]:
        """Of the columns that are read, or may be after a further batch."""
        named = zip(self.names or (), self.readers)
        return frozenset(name for name, reader in named if reader.is_read or reader.is_blank)

    @cached_property
    def placed(self) -> list[tuple[Derived, slice]]:
        """Each derived column, with its place among the learners'."""
        starts = itertools.accumulate((derived.width for derived in self.derived), initial=self.n_features)
        return [(derived, slice(start, start + derived.width)) for derived, start in zip(self.derived, starts)]

    @cached_property
    def width(self) -> int:
        """The columns that the learners get."""
        return self.n_features + sum(derived.width for derived in self.derived)

    @cached_property
    def unused(self) -> list[int]:
        """The columns that hold values, which the learners must not look at."""
        return [reader.position for reader in self.columns if not (reader.is_feature or reader.is_blank)]

    @cached_property
    def never_blank(self) -> set[int]:
        """The columns of X that had a value in every training row."""
        whole = set(range(self.width)).difference(self.blanks.tolist())
        return {source for column in whole for source in self.sources(column)}

    @cached_property
    def dates(self) -> list[DateReader]:
        return [reader for reader in self.columns if isinstance(reader, DateReader) and not reader.declared]

    @cached_property
    def categories(self) -> list[Levels]:
        """The columns whose levels have no order."""
        found = [Levels(reader.position, reader.places or ()) for reader in self.columns if reader.is_category]
        for derived, place in self.placed:
            if (levels := derived.levels(self.reader(derived.sources[0]))) is not None:
                found.append(Levels(place.start, levels))
        return found

    @cached_property
    def coded(self) -> list[Levels]:
        """The categories, and the columns whose levels have an order."""
        ordered = [reader for reader in self.columns if reader.places is not None and not reader.is_category]
        return [*self.categories, *(Levels(reader.position, reader.places or ()) for reader in ordered)]

    @cached_property
    def takes_floats(self) -> bool:
        """Whether an array of numbers is already what the learners get."""
        return self.reading != NOT_AT_ALL and not self.derived and all(reader.takes_floats for reader in self.columns)

    @property
    def labels(self) -> tuple[str, ...] | None:
        """Those of X's columns, as text, if it had any."""
        return self.names or self.keys

    def key(self, position: int) -> Any:
        """What `columns=` and messages call a column of X."""
        return position if self.names is None else self.names[position]

    def title(self, position: int) -> str:
        """What a report calls a column of X."""
        if self.labels is None or (not self.names and self.labels[position].isdigit()):
            return f"column {position}"
        return self.labels[position]

    def sources(self, position: int) -> tuple[int, ...]:
        """The columns of X that one of the learners' columns comes from."""
        return next((each.sources for each, place in self.placed if place.start <= position < place.stop), (position,))

    def name(self, position: int) -> str:
        """What a message calls one of the learners' columns."""
        return f"column {' or '.join(repr(self.key(source)) for source in self.sources(position))}"

    def check(self) -> None:
        expect(self.n_features > 0 and self.reading in (AS_TYPED, AS_TABLE, AS_NUMBERS), "the schema")
        for labels in (self.names, self.keys):
            expect(labels is None or len(labels) == self.n_features, "the list of feature names")
        for reader in self.columns:
            expect(0 <= reader.position < self.n_features, "a column's position")
            reader.check()
        for derived in self.derived:
            expect(all(0 <= source < self.n_features for source in derived.sources), "a derived column's source")
            derived.check(*map(self.reader, derived.sources))
        expect_positions(self.blanks, self.width, "the list of columns with blanks")
