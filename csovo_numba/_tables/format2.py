"""The reader in the model files of releases 1.0.0 and 1.1.0, which go on giving the answers that they gave.

It knows only what `meaning` knows: no numbers as typed, no dates as text, and no words for a blank.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .._records.record import expect
from .._runtime.arrays import Array
from .cells import BLANK, DATE, DURATION, NUMBER, TEXT, loose_spelling, meaning, spelling
from .columns import Cells, Coded, Numbers
from .levels import UNKNOWN
from .reader import ALL_BLANK, Reader

_CATEGORY, _ORDERED = "category", "ordered"


@dataclass(frozen=True, eq=False)
class Format2Reader(Reader, tag="column"):
    kind: str
    levels: tuple[str, ...] = ()  # in a column of numbers, the stray texts that training read as blanks
    strict: bool = False  # as in release 1.0.0, where a stray text is an error

    @property
    def is_blank(self) -> bool:
        return self.kind == BLANK

    @property
    def takes_floats(self) -> bool:
        return self.kind in (NUMBER, BLANK)

    @property
    def places(self) -> tuple[str, ...] | None:
        return self.levels if self.kind in (_CATEGORY, _ORDERED) else None

    @property
    def is_category(self) -> bool:
        return self.kind == _CATEGORY

    def describe(self) -> str:
        if self.places is not None:
            return f"category: {len(self.levels):,} levels" + ", in their order" * (self.kind == _ORDERED)
        if self.is_blank:
            return f"left out: {ALL_BLANK}"
        return NUMBER if self.kind == NUMBER else f"number: a {self.kind}, in seconds"

    @cached_property
    def _place_of(self) -> dict[str, int]:
        return {level: place for place, level in enumerate(self.levels)}

    @cached_property
    def _place_of_loose(self) -> dict[str, int]:
        return {loose_spelling(level): place for level, place in reversed(self._place_of.items())}

    @cached_property
    def _levels_are_text(self) -> set[bool]:
        return {meaning(level)[0] == TEXT for level in self.levels}

    def value(self, cell: Any) -> float:
        kind, number = meaning(cell)
        if self.places is None or kind == BLANK:
            return number if kind == self.kind else np.nan
        level = _level(cell)
        place = self._place_of.get(level)
        return self._place_of_loose.get(loose_spelling(level), UNKNOWN) if place is None else place

    def read(self, cells: Cells) -> Array | float:
        if self.is_blank:
            return np.nan
        if self.places is None and isinstance(cells, Numbers):
            cells.require(self.kind)
            return cells.values
        coded = cells.coded()
        values = np.array([self.value(cell) for cell in coded.distinct], float)
        if self.places is None:
            self._check_strays(coded, np.flatnonzero(np.isnan(values)).tolist())
        elif (values == UNKNOWN).any():
            self._check_new_levels(coded, values)
        cells.was_warned_of = coded.was_warned_of
        return coded.spread(values.tolist())

    def _check_strays(self, cells: Coded, unread: list[int]) -> None:
        blanks = [code for code in unread if meaning(cells.distinct[code])[0] == BLANK]
        if not (strays := sorted(set(unread) - set(blanks))):
            return
        new, counts = [code for code in strays if cells.texts[code] not in self._place_of], cells.counts()
        if new and (self.strict or 2 * counts[new].sum() > counts.sum() - counts[blanks].sum()):
            cells.refuse(new[0], f"but held {self.kind}s in training. Fit the model again to have it read such cells.")
        cells.warn((new or strays)[0], "which this model reads as a blank. Fit it again to have it read such cells.")

    def _check_new_levels(self, cells: Coded, places: Array) -> None:
        is_new = places == UNKNOWN
        code = int(is_new.argmax())
        are_text = {meaning(cell)[0] == TEXT for cell, new in zip(cells.distinct, is_new) if new}
        if self.levels and not (places >= 0).any() and not are_text & self._levels_are_text:
            cells.refuse(code, f"but held categories such as {self.levels[0]!r} in training.")
        if self.kind == _ORDERED:
            cells.warn(code, "which has no place among its ordered levels; it is read as a blank.")
            places[is_new] = np.nan

    def extended(self, cells: Cells) -> "Format2Reader":
        if not self.is_category:
            return self
        new = {_level(cell) for cell in cells.coded().distinct if self.value(cell) == UNKNOWN}
        return replace(self, levels=(*self.levels, *sorted(new))) if new else self

    def check(self) -> None:
        expect(self.kind in (BLANK, NUMBER, DATE, DURATION, _CATEGORY, _ORDERED), "a column's kind")


def _level(cell: Any) -> str:
    return spelling(float(cell) if isinstance(cell, int) else cell)
