"""The reader of categories. A cell becomes the place of its level, or -1 if that is not known."""

import math
import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .._records.record import expect
from .._runtime.arrays import Array
from .calendar import plain_date
from .cells import BLANK, NUMBER, TEXT, folded, has_no_value, is_blank_word, loose_spelling, meaning, spelling, tidied
from .columns import Cells, Coded, Numbers, Unreadable
from .reader import Reader

UNKNOWN = -1.0
FEWEST_IDS = 50  # rows
FEWEST_POOLED = 10  # levels that occur once; with fewer, every new level would get the answer of those few rows

_NEEDLESS_ZEROS = re.compile(r"(?<=\d)\.0+(?=[,)\]])")  # as in the band "(0.0, 25.0]"
_BY_CHANCE = 0.01


@dataclass(frozen=True, eq=False)
class LevelReader(Reader, tag="level_reader"):
    levels: tuple[str, ...]
    declared: bool = False  # by the user, so texts that differ at all are different levels
    ordered: bool = False
    rare_share: float = 0.0  # of the training rows; their levels occurred once, and were not kept
    blank_level: str | None = None  # a declared level such as "None", which other readers of the file make a blank

    @classmethod
    def fitted(cls, position: int, cells: Coded, weight: Array | None = None, declared: bool = False) -> "LevelReader":
        return cls.of_counts(position, cells, level_counts(cells, weight, declared), declared)

    @classmethod
    def of_counts(cls, position: int, cells: Coded, counts: dict[str, float], declared: bool = False) -> "LevelReader":
        lone = {level for level, count in counts.items() if count < 2}
        if len(lone) < FEWEST_POOLED:
            lone = set()
        levels = sorted(counts.keys() - lone, key=lambda level: (folded(level), level))
        rare_share = len(lone) / max(1.0, sum(counts.values()))
        return cls(position, tuple(levels), declared, False, rare_share)._with_blank_level(cells)

    @classmethod
    def in_order(cls, position: int, cells: Coded) -> "LevelReader":
        levels = dict.fromkeys(spelling(cell) for cell in cells.order or () if meaning(cell)[0] != BLANK)
        return cls(position, tuple(levels), declared=True, ordered=True)._with_blank_level(cells)

    def _with_blank_level(self, cells: Coded) -> "LevelReader":
        words = [level for level in self.levels if is_blank_word(level)]
        if len(words) != 1 or cells.codes.min() < 0 or any(meaning(text)[0] == BLANK for text in cells.texts):
            return self
        return replace(self, blank_level=words[0])

    @property
    def places(self) -> tuple[str, ...]:
        return self.levels

    @property
    def is_category(self) -> bool:
        return not self.ordered

    def describe(self) -> str:
        if self.ordered:
            return f"category: {len(self.levels):,} levels, in their order"
        if not self.levels:
            return "category: ids, so only whether a row has one"
        pooled = f"; those of {self.rare_share:.0%} of the rows occur once, and count as one" * bool(self.rare_share)
        return f"category: {len(self.levels):,} level{'s' * (len(self.levels) != 1)}{pooled}"

    @cached_property
    def _place_of(self) -> dict[str, float]:
        return {level: float(place) for place, level in enumerate(self.levels)}

    @cached_property
    def _place_of_folded(self) -> dict[str, float]:
        return {folded(level): place for level, place in reversed(self._place_of.items())}

    @cached_property
    def _place_of_loose(self) -> dict[str, float]:
        return {loosest(level): place for level, place in reversed(self._place_of.items())}

    @cached_property
    def _is_all_text(self) -> bool:
        return bool(self.levels) and all(meaning(level)[0] == TEXT for level in self.levels)

    def value(self, cell: Any) -> float:
        text = cell if type(cell) is str else spelling(cell)
        place = self._place_of.get(text)
        if place is None:
            place = self._place_of_folded.get(folded(text))
        if place is not None:
            return place
        if is_blank_word(text) or (has_no_value(text) and tidied(text).lower() in ("none", "na")):
            return math.nan
        if not isinstance(cell, str | bytes) and self._is_all_text and not self.rare_share:
            kind, number = meaning(cell)
            if kind != TEXT and not (kind == NUMBER and number.is_integer()):
                raise Unreadable(f"but held categories such as {self.levels[0]!r} in training.")
        place = self._place_of_loose.get(loosest(text))
        if place is None and not self._is_all_text:  # a level that was a typed date is spelt as its seconds
            place = self._place_of.get(spelling(plain_date(text)))
        return UNKNOWN if place is None else place

    def read(self, cells: Cells) -> Array:
        if (
            isinstance(cells, Numbers)
            and cells.kind != NUMBER
            and self._is_all_text
            and not np.isnan(cells.values).all()
        ):
            raise ValueError(f"X column {cells.key!r} held categories in training, but now holds {cells.kind}s.")
        coded = cells.coded()
        places = coded.spread(coded.each(self.value))
        if self.blank_level is not None:
            places[np.isnan(places)] = self._place_of[self.blank_level]
        if (is_new := places == UNKNOWN).any():
            code = coded.codes[is_new.argmax()]
            if self.ordered:
                coded.warn(code, "which has no place among its ordered levels; it is read as a blank.")
                places[is_new] = np.nan
            elif self.levels and not (places >= 0).any() and self.rare_share ** is_new.sum() < _BY_CHANCE:
                coded.warn(code, f"and no level that training saw, such as {self.levels[0]!r}.")
            cells.was_warned_of = coded.was_warned_of
        return places

    def extended(self, cells: Cells) -> "LevelReader":
        """Known levels keep their places. In a batch of ids, only those that occur twice become levels."""
        if self.ordered:
            return self
        counts = level_counts(cells.coded(), None, self.declared)
        new = [level for level in counts if self.value(level) == UNKNOWN]
        if not self.declared and are_ids(sum(counts[level] < 2 for level in new), sum(counts.values()), FEWEST_IDS):
            new = [level for level in new if counts[level] >= 2]
        return replace(self, levels=(*self.levels, *sorted(new))) if new else self

    def check(self) -> None:
        expect(self.blank_level in (None, *self.levels) and 0 <= self.rare_share <= 1, "a column's levels")


def are_ids(n_lone: int, n_rows: float, fewest: int) -> bool:
    """Given the number of levels that occur once."""
    return n_lone >= max(fewest, 0.95 * n_rows)


def loosest(text: str) -> str:
    return loose_spelling(_NEEDLESS_ZEROS.sub("", text))


def as_repeats(weight: Array) -> Array:
    """How often each row counts towards its level, at least once unless its weight is zero. Only ratios matter.

    Whole multiples of the lightest weight are taken for counts. Other weights count by their mean.
    """
    present = weight[weight > 0]
    with np.errstate(over="ignore", invalid="ignore"):
        are_counts = (abs((multiples := present / present.min()) - multiples.round()) < 1e-6).all()
    repeats = weight / (present.min() if are_counts and multiples.max() < 1e6 else present.mean())
    return np.where(weight > 0, np.maximum(repeats.round(6), 1), 0)


def level_counts(cells: Coded, weight: Array | None, declared: bool) -> dict[str, float]:
    """How many rows each level has. Spellings of one level go under the commonest, and blanks are left out."""
    counts: dict[str, float] = {}
    commonest: dict[str, tuple[float, str]] = {}
    for text, count in zip(cells.texts, cells.counts(weight).tolist()):
        if not count or (meaning(text)[0] == BLANK if declared else is_blank_word(text)):
            continue
        key = text if declared else folded(text)
        if key in counts:
            counts[key] += count
            commonest[key] = max(commonest[key], (count, text))
        else:
            counts[key], commonest[key] = count, (count, text)
    return {text if declared else text.strip(): count for (_, text), count in zip(commonest.values(), counts.values())}
