"""What the readers of numbers, dates and durations share: cells that say something else than a value, or more.

"pending" among dates, or the "<" of "<20", is a *remark*. A column's remarks become a category beside its values.
"""

import math
from abc import abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from .._runtime.arrays import Array
from .cells import BLANK, NUMBER, TEXT, has_no_value, meaning, spelling
from .columns import Cells, Coded, Unreadable
from .levels import UNKNOWN, LevelReader
from .reader import Reader

R = TypeVar("R", bound="ValueReader")

_A_COLUMN = 20  # rows; if so many hold texts and none a value, it is another column than in training


@dataclass(frozen=True, eq=False)
class ValueReader(Reader):
    remarks: LevelReader | None = field(default=None, kw_only=True)

    kind = ""  # of the values

    @abstractmethod
    def parse(self, text: str) -> tuple[float, str] | None:
        """The value that a text holds and its remark, or None if it is no value. It may raise `Unreadable`."""

    def typed(self, cell: Any, value: float) -> tuple[float, str]:
        """The same for a cell whose type is of the right kind."""
        return value, ""

    def value_within(self, text: str) -> float:
        """Of a text that is no value. One with digits is likely meant as a value, so it is not passed over."""
        if any(character.isdigit() for character in text):
            raise Unreadable(f"which is no {self.kind} in a known format. Correct it, or give a format in columns=.")
        return math.nan

    @property
    def keeps_cells(self) -> bool:
        return self.remarks is not None

    def _value_and_remark(self, cell: Any) -> tuple[float, str]:
        kind, value = (TEXT, math.nan) if isinstance(cell, str | bytes) else meaning(cell)
        if kind == self.kind:
            return self.typed(cell, value)
        text = cell if type(cell) is str else spelling(cell)
        if kind in (TEXT, NUMBER) and (parsed := self.parse(text)) is not None:
            return parsed
        if kind == BLANK or has_no_value(text):
            return math.nan, ""
        if kind != TEXT:
            raise Unreadable(f"but held {self.kind}s in training.")
        return self.value_within(text), text

    def _read_distinct(self, cells: Coded) -> tuple[list[float], list[str]]:
        read = cells.each(self._value_and_remark)
        return [value for value, _ in read], [remark for _, remark in read]

    def read(self, cells: Cells) -> Array:
        coded = cells.coded()
        values, remarks = self._read_distinct(coded)
        if any(remarks):
            self._tell_of_new_texts(coded, values, remarks)
            cells.was_warned_of = coded.was_warned_of
        return coded.spread(values)

    def _tell_of_new_texts(self, cells: Coded, values: list[float], remarks: list[str]) -> None:
        known = self.remarks or LevelReader(self.position, ())
        new = [code for code, remark in enumerate(remarks) if remark == cells.texts[code] != ""]
        new = [code for code in new if known.value(remarks[code]) == UNKNOWN]
        if not new or known.rare_share:
            return
        if np.isnan(values).all() and cells.counts()[new].sum() >= _A_COLUMN:
            cells.refuse(new[0], f"and no {self.kind} at all, but held {self.kind}s in training.")
        read_as = f"holds no {self.kind}" if math.isnan(values[new[0]]) else f"is read as {spelling(values[new[0]])}"
        cells.warn(new[0], f"which {read_as}. Training never saw that text, so the model has learnt nothing about it.")

    def remark_place(self, cell: Any) -> float:
        assert self.remarks is not None
        return self.remarks.value(self._value_and_remark(cell)[1])

    def with_remarks(self: R, cells: Coded, weight: Array | None) -> R:
        """This reader, having learnt the remarks of its training column."""
        remarks = replace(self, remarks=LevelReader(self.position, ()))._read_distinct(cells)[1]  # so it takes any
        if not any(remarks):
            return self
        return replace(self, remarks=LevelReader.fitted(self.position, Coded(cells.codes, remarks), weight))

    def check(self) -> None:
        if self.remarks is not None:
            self.remarks.check()
