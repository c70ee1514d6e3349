"""Derived columns. They follow X's own in what the learners get, and each knows the columns that it comes from."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._records.record import Record, expect, expect_array
from .._runtime.arrays import Array, read_only
from .calendar import DAY, HOUR
from .columns import Coded
from .dates import DateReader
from .reader import Reader
from .remarks import ValueReader
from .words import WordReader, documents, hashed, known, score_texts


class Source(NamedTuple):
    """One column of X, as it has been read."""

    reader: Reader
    values: Array
    cells: Coded | None  # if the reader keeps them


@dataclass(frozen=True, eq=False)
class Derived(Record, ABC):
    sources: tuple[int, ...]  # positions in X

    @property
    def width(self) -> int:
        return 1

    def levels(self, reader: Reader) -> tuple[str, ...] | None:
        """If it is a category. `reader` is that of its first source."""
        return None

    @abstractmethod
    def describe(self, others: list[str]) -> str:
        """What it is, to one of its sources, given the names of the others."""

    @abstractmethod
    def compute(self, *sources: Source) -> Array:
        """A flat column, or a table of `width` columns."""

    @abstractmethod
    def check(self, *readers: Reader) -> None: ...


@dataclass(frozen=True, eq=False)
class Remarks(Derived, tag="remarks"):
    """See `ValueReader`. A cell without a remark is blank here."""

    def levels(self, reader: Reader) -> tuple[str, ...]:
        assert isinstance(reader, ValueReader) and reader.remarks is not None
        return reader.remarks.levels

    def describe(self, others: list[str]) -> str:
        return "what else its cells say, as a category"

    def compute(self, *sources: Source) -> Array:
        ((reader, _, cells),) = sources
        assert isinstance(reader, ValueReader) and cells is not None
        return cells.spread(cells.each(reader.remark_place))

    def check(self, *readers: Reader) -> None:
        expect(len(readers) == 1 and isinstance(readers[0], ValueReader) and readers[0].remarks, "a column's remarks")


def _months(local: Array) -> Array:
    return np.nan_to_num(local).astype("M8[s]").astype("M8[M]")


def part_and_cycle(part: str, local: Array) -> tuple[Array, Array]:
    """A part of each date, and the number of the day, week, month or year that it is a part of."""
    if part == "hour":
        cycle, rest = np.divmod(local, DAY)
        return rest / HOUR, cycle
    if part == "weekday":
        cycle, rest = np.divmod(local // DAY + 3, 7)  # 1970 began on a Thursday
        return rest, cycle
    months = _months(local)
    if part == "day of the month":
        return 1 + local // DAY - months.astype("M8[D]").astype(np.int64), months.astype(np.int64)
    cycle, rest = np.divmod(months.astype(np.int64), 12)
    return rest + 0 * local, cycle


CALENDAR: Mapping[str, tuple[str, ...] | None] = {  # each part with its levels, unless it is a number
    "hour": None,
    "weekday": ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"),
    "day of the month": None,
    "month": ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"),
}


@dataclass(frozen=True, eq=False)
class CalendarPart(Derived, tag="calendar_part"):
    part: str

    def levels(self, reader: Reader) -> tuple[str, ...] | None:
        return CALENDAR[self.part]

    def describe(self, others: list[str]) -> str:
        return f"its {self.part}"

    def compute(self, *sources: Source) -> Array:
        ((reader, values, _),) = sources
        assert isinstance(reader, DateReader)
        return part_and_cycle(self.part, reader.local(values))[0]

    def check(self, *readers: Reader) -> None:
        expect(len(readers) == 1 and isinstance(readers[0], DateReader) and self.part in CALENDAR, "a part of a date")


@dataclass(frozen=True, eq=False)
class TimeBetween(Derived, tag="time_between"):
    """The seconds from one date to another. Beside a date without a zone, one with a zone counts by its own clock."""

    def describe(self, others: list[str]) -> str:
        return f"the time between it and {others[0]}"

    def compute(self, *sources: Source) -> Array:
        (start, starts, _), (end, ends, _) = sources
        assert isinstance(start, DateReader) and isinstance(end, DateReader)
        return ends - starts if start.zone and end.zone else end.local(ends) - start.local(starts)

    def check(self, *readers: Reader) -> None:
        expect(len(readers) == 2 and all(isinstance(reader, DateReader) for reader in readers), "a time between dates")


@dataclass(frozen=True, eq=False)
class Mention(Derived, tag="mention"):
    """1 if a text contains the word, in any case and maybe within a longer one, as SQL's LIKE finds it; else 0."""

    word: str

    def describe(self, others: list[str]) -> str:
        return f"whether it contains {self.word!r}"

    def compute(self, *sources: Source) -> Array:
        cells = sources[0].cells
        assert cells is not None
        return np.array([*(self.word in text for text in cells.lowered), False], np.float64)[cells.codes]

    def check(self, *readers: Reader) -> None:
        expect(len(readers) == 1 and isinstance(readers[0], WordReader) and self.word.isalpha(), "a word")


@dataclass(frozen=True, eq=False)
class WordScores(Derived, tag="word_scores"):
    """What a logistic model makes of a row's words: a score for each class, or one for two."""

    vocabulary: Array  # the sorted hashes of the terms
    rarity: Array  # each one's inverse document frequency
    weights: Array  # float32 (n_terms, n_classes)
    bias: Array

    @property
    def width(self) -> int:
        return len(self.bias) if len(self.bias) > 2 else 1

    def describe(self, others: list[str]) -> str:
        scores = f"{self.width} scores" if self.width > 1 else "a score"
        shared = f", together with {' and '.join(others)}" if others else ""
        return f"{scores} from {len(self.vocabulary):,} terms{shared}"

    def compute(self, *sources: Source) -> Array:
        texts = documents([source.cells for source in sources if source.cells is not None])
        logits = np.empty((len(texts), len(self.bias)), np.float32)
        model = read_only(self.rarity), read_only(self.weights), read_only(self.bias)
        start = 0
        for chunk in hashed(texts):
            rows = np.arange(len(chunk.starts) - 1)
            score_texts(known(chunk, self.vocabulary), rows, *model, logits[start : start + len(rows)])
            start += len(rows)
        return self.of_logits(logits)

    @staticmethod
    def of_logits(logits: Array) -> Array:
        if logits.shape[1] == 2:
            return logits[:, 1:] - logits[:, :1]
        logits = logits - logits.max(axis=1, keepdims=True)
        return logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))

    def check(self, *readers: Reader) -> None:
        what, n_terms, n_classes = "the model of the words", self.vocabulary.size, self.bias.size
        expect(n_classes > 1 and readers and all(isinstance(reader, WordReader) for reader in readers), what)
        expect_array(self.vocabulary, np.uint64, (n_terms,), what)
        expect_array(self.rarity, np.float32, (n_terms,), what)
        expect_array(self.weights, np.float32, (n_terms, n_classes), what)
        expect_array(self.bias, np.float32, (n_classes,), what)
