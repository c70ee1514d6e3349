"""The reader of numbers. A column has one decimal mark and one main unit, which its training cells settle."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

from .._records.record import expect
from .._runtime.arrays import Array
from .cells import NUMBER, spelling
from .columns import Cells, Coded, Numbers, Unreadable
from .numerals import Numeral, are_scaled, conversion, is_currency, is_measure, numeral, without
from .remarks import ValueReader

POINT, COMMA = ".", ","

_FORMAT = re.compile(r"[\d#][\d#.,'\u2019 ]*")
_PLAIN = re.compile(r"\s*-?\d+\.\d+\s*")
_DIGITS = re.compile(r"(?<![\w.,])-?\d(?:[\d.,]*\d)?", re.ASCII)
_UNIT_PRICE = re.compile(r"(?<!R)[$\u00a3]\s*\d+\.|,\d+\s*(\u20ac|EUR)")  # with the currency's usual decimal mark
_LONGEST_REMARK = 100  # characters
_SETTLE = "Say which by an example, with columns={COLUMN: '1,234.5'} or columns={COLUMN: '1.234,5'}."
_SHAPE = str.maketrans("23456789", "11111111")
_MANY = 10_000  # distinct values
_FEWEST_WHOLE = 3  # cells without a mark, to show that the others are not simply written with three decimals
_FEWEST_GROUPED = 15


@dataclass(frozen=True, eq=False)
class NumberReader(ValueReader, tag="number_reader"):
    mark: str | None = None  # the decimal one; None if training did not show it
    units: tuple[str, ...] = ()  # that training saw, the commonest first; others of its measure are converted to that
    is_guess: bool = False  # every cell was like "45,000", which was taken for thousands
    declared: bool = False  # by the user, so it is never taken for an id
    is_scaled: bool = False  # its cells have magnitudes, so "5m" is five million
    affixes: tuple[str, ...] = ()  # texts that its cells share, in place of a known unit

    kind = NUMBER

    @classmethod
    def fitted(
        cls,
        position: int,
        cells: Coded,
        weight: Array | None,
        mark: str | None = None,
        declared: bool = False,
        affixes: tuple[str, ...] = (),
    ) -> "NumberReader":
        whole = cells
        if len(cells.distinct) > _MANY:  # one cell of each shape shows as much
            shapes = (text.translate(_SHAPE) for text in cells.texts)
            cells = cells.merged(zip(shapes, map(type, cells.distinct)))[0]
        is_scaled = are_scaled(cells.texts)
        numerals = (numeral(without(affixes, text), is_scaled) for text in cells.texts)
        found = {code: number for code, number in enumerate(numerals) if number}
        is_guess = False
        if mark is None:
            written = {code: number for code, number in found.items() if isinstance(cells.distinct[code], str | bytes)}
            mark, is_guess = _decimal_mark(cells, written, len(found) - len(written))
        counts = cells.counts().tolist()
        seen: Counter[str] = Counter()
        for code, number in found.items():
            seen[number.unit] += counts[code]
        reader = cls(position, mark, main_units(seen), is_guess, declared, is_scaled, affixes)
        if len(found) == len(cells.distinct) and len(seen) == 1 and not any(n.bound for n in found.values()):
            return reader
        return reader.with_remarks(whole, weight)

    @property
    def takes_floats(self) -> bool:
        return not (self.is_guess or self.remarks or "%" in self.units or len(self.units) > 1)

    @property
    def is_plain(self) -> bool:
        """Whether it reads as a column without a reader of its own does."""
        return self.takes_floats and not (self.mark or self.units or self.declared or self.is_scaled or self.affixes)

    def describe(self) -> str:
        details = [f"written as {'1,234.5' if self.mark == POINT else '1.234,5'}"] * bool(self.mark)
        details += [f"in {' or '.join(filter(None, self.units))}"] * any(self.units)
        details += [f"with {' and '.join(map(repr, self.affixes))}"] * bool(self.affixes)
        return f"number: {', '.join(details)}" if details else "number"

    def read(self, cells: Cells) -> Array:
        if isinstance(cells, Numbers):
            cells.require(NUMBER)
            if self.takes_floats:
                return cells.values
        return super().read(cells)

    def typed(self, cell: Any, value: float) -> tuple[float, str]:
        return self._in_unit(value, "")

    def parse(self, text: str) -> tuple[float, str] | None:
        text = without(self.affixes, text)
        if (number := numeral(text, self.is_scaled)) is None:
            return None
        value, remark = self._in_unit(self._by_mark(number, text), number.unit)
        return value, f"{number.bound} {remark}".strip()

    def value_within(self, text: str) -> float:
        """The one number in a text such as "about 500". A code such as "A1" has none."""
        found = list(_DIGITS.finditer(text[:_LONGEST_REMARK]))
        if len(found) == 1 and (number := numeral(digits := found[0][0])):
            with_unit = numeral(text[found[0].start() :], self.is_scaled) or number
            main = self.units[0] if self.units else ""
            return self._by_mark(with_unit, digits) * (conversion(with_unit.unit, main) or 1.0)
        if found and self.remarks is None:
            raise Unreadable("which is not one number. Correct it, or leave it blank.")
        return math.nan

    def _by_mark(self, number: Numeral, text: str) -> float:
        point, comma = number.with_point, number.with_comma
        if self.mark is not None:
            value = point if self.mark == POINT else comma
            if not math.isnan(value):
                return value
            if _PLAIN.fullmatch(text):  # as a program writes any number
                return point
            raise Unreadable(f"but its decimal mark is {self.mark!r}. Write all its cells in one way.")
        if math.isnan(point):
            return comma
        if math.isnan(comma) or point == comma or COMMA not in text:
            return point
        raise Unreadable(f"which may be {spelling(point)} or {spelling(comma)}. {_SETTLE}")

    def _in_unit(self, value: float, unit: str) -> tuple[float, str]:
        """The value in the main unit if it can be converted, or else its own unit as a remark."""
        if self.is_guess and abs(value) < 1000 and value % 1:
            raise Unreadable(f"but the commas of its training cells were taken to part thousands. {_SETTLE}")
        main = self.units[0] if self.units else ""
        if unit == main:
            return value, ""
        if not unit and unit not in self.units:
            if main == "%" and 0 < abs(value) <= 1:
                raise Unreadable(f"among percentages, so it may be {value:g}% or {100 * value:g}%. Write it with %.")
            return value, ""
        for known in self.units:
            if (factor := conversion(unit, known)) is not None:
                return value * factor, "" if known == main else known or "no unit"
        if not main and is_currency(unit):
            return value, ""
        raise Unreadable(f"but its numbers in training {f'were in {main}' if main else 'had no unit'}. Convert it.")

    def check(self) -> None:
        super().check()
        expect(self.mark in (None, POINT, COMMA), "a column's decimal mark")


def mark_in(example: str) -> str | None:
    """The decimal mark of a format such as "1.234,5" or "#,##0.00", or None if it shows none."""
    number = numeral(re.sub(r"[#\d]", "1", example)) if _FORMAT.fullmatch(example) else None
    if number is None or math.isnan(number.with_point) == math.isnan(number.with_comma):
        return None
    return COMMA if math.isnan(number.with_point) else POINT


def main_units(counts: Counter[str]) -> tuple[str, ...]:
    """The units that cannot be converted into one another, the commonest first.

    A cell without one is in the main unit if that is well known. But "12" and "12A" are kept apart.
    """
    units: list[str] = []
    for unit in sorted(counts, key=lambda unit: (-counts[unit], unit)):
        if all(conversion(unit, known) is None for known in units):
            units.append(unit)
    if all(unit in ("", "%") or is_currency(unit) or is_measure(unit) for unit in units):
        return tuple(filter(None, units))
    return tuple(units)


def _decimal_mark(cells: Coded, numbers: dict[int, Numeral], n_typed: int) -> tuple[str | None, bool]:
    """The mark, and whether it is only a guess. "1,234" and "1.234" can be read with either, so other cells decide."""
    points = [code for code, number in numbers.items() if math.isnan(number.with_comma)]
    commas = [code for code, number in numbers.items() if math.isnan(number.with_point)]
    either = [code for code, number in numbers.items() if abs(number.with_point - number.with_comma) > 0]
    if bool(points) != bool(commas):
        is_plain = points and not either and all(_PLAIN.fullmatch(cells.texts[code]) for code in points)
        return None if is_plain else POINT if points else COMMA, False
    if not either:
        return None, False
    has_comma = {COMMA in cells.texts[code] for code in either}
    has_whole = len(numbers) + n_typed - len(either) >= _FEWEST_WHOLE
    if not points and len(has_comma) == 1 and (has_whole or not _UNIT_PRICE.search(cells.texts[either[0]])):
        is_money = is_currency(numbers[either[0]].unit)  # which is seldom written with three decimals
        if True in has_comma:
            return POINT, not (has_whole or is_money)
        if is_money or (has_whole and not n_typed and len(either) >= _FEWEST_GROUPED):
            return COMMA, False
        if n_typed or not has_whole:
            return POINT, False
    number = numbers[either[0]]
    cells.refuse(either[0], f"which may be {spelling(number.with_point)} or {spelling(number.with_comma)}. {_SETTLE}")
