"""The readers of dates and of durations. Both give seconds; a date's are since 1970, in UTC if it has a time zone."""

import datetime
import math
import re
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._records.record import expect
from .._runtime.arrays import Array
from .calendar import (
    DAY_FIRST,
    EPOCH,
    HOUR,
    MONTH_FIRST,
    YEAR_FIRST,
    Day,
    Written,
    days_of,
    duration,
    local_times,
    offset_name,
    split,
    time_zone,
    zone_name,
    zone_with,
)
from .cells import DATE, DURATION, NUMBER, has_no_value, meaning, tidied
from .columns import Cells, Coded, Numbers, Unreadable
from .remarks import ValueReader

_MINUTES = re.compile(r"[ T]\d\d?:([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?(?![:\d])", re.ASCII)
_MANY = 2000  # distinct values
_UTC = "+00:00"
NO_DAY = ("0", "00000000")  # among dates such as 20240131
_MILLISECONDS = 1e11, 4.2e12  # since 1970; a smaller number may be seconds
_NO_ZONE = "without a time zone, but the column's other dates are in {}. Give every date its zone."
_A_ZONE = "in a time zone, but the column's other dates have none. Give all dates a zone, or none."


@dataclass(frozen=True, eq=False)
class DateReader(ValueReader, tag="date_reader"):
    format: str | None = None  # the user's, for `strptime`
    order: str | None = None  # of the numbers in "03/04/2024"; None if training did not show it
    first_year: int = 1969  # of the hundred that a year of two digits may be
    zone: str | None = None  # in which hours and days are counted
    span: tuple[float, ...] | None = None  # the learners get the date itself, held within these two; or they do not
    declared: bool = False  # as a number, so the learners get its seconds and nothing else

    kind = DATE

    @classmethod
    def fitted(cls, position: int, cells: Cells, weight: Array | None, format: str | None = None) -> "DateReader":
        if isinstance(cells, Numbers) and cells.kind == DATE:
            latest = float(np.nanmax(cells.values))
            return cls(position, format, zone=None if cells.zone is None else zone_name(cells.zone, latest))
        cells = _by_hour(cells.coded())[0]
        reader = cls(position, format)
        days: dict[str, int] = {}  # each with a cell that has it
        zones: dict[int, Any] = {}  # of each cell that is a date: its offset or `tzinfo`, if any
        places = set()
        has_others = False
        for code, (cell, text) in enumerate(zip(cells.distinct, cells.texts)):
            if not isinstance(cell, str) and meaning(cell)[0] == DATE:
                zone = getattr(cell, "tzinfo", None)
                zones[code] = zone.utcoffset(None).total_seconds() if isinstance(zone, datetime.timezone) else zone
            elif (written := reader._split(text)) and reader._days(written):
                days.setdefault(written.day, code)
                zones[code] = written.offset
                places.add(written.place if "/" in written.place else written.place[:1])  # "EST" and "EDT" are one
            elif not (has_no_value(text) or text in NO_DAY):
                has_others = True
                if any(character.isdigit() for character in text):
                    wanted = f"of the format {format!r}" if format else "in a known format"
                    cells.refuse(code, f"which is no date {wanted}. Correct it, or say how to read it in columns=.")
        if not zones:
            cells.refuse(0, f"and no date at all, but columns gives it the format {format!r}.")
        order = None if format else _order(cells, days)
        reader = replace(reader, order=order, zone=_commonest_zone(Counter(zones.values())))
        found = [day for text in days for day in reader._days(Written(text)) if day.order in (None, order)]
        reader = replace(reader, first_year=_first_year({day.date.year for day in found if "%y" in day.format}))
        offsets = set(zones.values())
        if all(isinstance(offset, float) for offset in offsets) and max(offsets) - min(offsets) == HOUR:
            moments = {reader._value_and_remark(cells.distinct[code])[0]: offset for code, offset in zones.items()}
            reader = replace(reader, zone=zone_with(moments) or reader.zone)
        return reader.with_remarks(cells, weight) if has_others or len(places) > 1 else reader

    @property
    def is_feature(self) -> bool:
        return self.declared or self.span is not None

    def local(self, values: Array) -> Array:
        return local_times(values, self.zone)

    def describe(self) -> str:
        if self.declared:
            return "number: a date, in seconds since 1970"
        details = [self.format or self.order, self.zone and f"in the zone {self.zone}"]
        return f"date: {', '.join(filter(None, details))}" if any(details) else "date"

    def read(self, cells: Cells) -> Array:
        if not isinstance(cells, Numbers) or cells.kind == NUMBER:  # whole numbers may be like 20240131
            hours, later = _by_hour(cells.coded())
            values = super().read(hours) + later
            cells.was_warned_of = hours.was_warned_of
            return values
        cells.require(DATE)
        if (cells.zone is None) != (self.zone is None):
            latest = float(np.nan_to_num(cells.values).max())
            zone = self.zone or zone_name(cells.zone, latest)
            if (abs(local_times(cells.values, zone) - cells.values) > 0).any():
                reason = _NO_ZONE.format(self.zone) if self.zone else _A_ZONE
                raise ValueError(f"X column {cells.key!r} holds dates {reason.replace('other', 'training')}")
        return cells.values

    def typed(self, cell: Any, value: float) -> tuple[float, str]:
        offset = cell.utcoffset() if isinstance(cell, datetime.datetime) else None
        self._check_zone(value, None if offset is None else offset.total_seconds())
        return value, ""

    def parse(self, text: str) -> tuple[float, str] | None:
        written = self._split(text)
        if written is None or not (days := self._days(written)):
            return _of_number(text)
        day = self._chosen(days)
        date = day.date
        if "%y" in day.format:
            date = date.replace(year=self.first_year + (date.year - self.first_year) % 100)
        offset = written.offset
        if date.tzinfo is not None:  # by the user's own format
            offset, date = (date.utcoffset() or datetime.timedelta()).total_seconds(), date.replace(tzinfo=None)
        value = (date - EPOCH).total_seconds() + written.seconds - (offset or 0)
        self._check_zone(value, offset)
        return value, written.place

    def _split(self, text: str) -> Written | None:
        """A format may be of the whole cell, or of its day alone."""
        if self.format is None:
            return split(text)
        whole = Written(tidied(text))
        has_time = any(code in self.format for code in ("%H", "%I", "%X", "%c"))
        if not (found := days_of(whole.day, self.format) if has_time or ":" not in text else ()):
            return split(text)
        offset = found[0].date.utcoffset()
        return whole if offset is None else whole._replace(offset=offset.total_seconds())

    def _days(self, written: Written) -> tuple[Day, ...]:
        """A day that can be read in only one way, as an ISO date can, is read whatever the format."""
        if self.format is None:
            return days_of(written.day)
        return days_of(written.day, self.format) or tuple(day for day in days_of(written.day) if day.order is None)

    def _chosen(self, days: tuple[Day, ...]) -> Day:
        if self.order is None or days[0].order is None:
            _require_one_date(days)
            return days[0]
        for day in days:
            if day.order == self.order:
                return day
        raise Unreadable(f"but the column's other dates have the {self.order}. Write them all in one way.")

    def _check_zone(self, value: float, offset: float | None) -> None:
        """A date without a zone may be in UTC or in local time. That matters unless those are the same."""
        if self.zone is None and offset:
            raise Unreadable(_A_ZONE)
        if offset is None and self.zone not in (None, _UTC) and self.local(np.array([value]))[0] != value:
            raise Unreadable(_NO_ZONE.format(self.zone))

    def check(self) -> None:
        super().check()
        expect(self.span is None or len(self.span) == 2, "a date's span")
        expect(1900 <= self.first_year <= 2000, "a date's century")
        if self.zone is not None:
            time_zone(self.zone)


def _of_number(text: str) -> tuple[float, str] | None:
    """pandas writes a date to JSON as its milliseconds since 1970."""
    kind, number = meaning(text)
    if text in NO_DAY:
        return math.nan, ""
    if kind != NUMBER or not text[-1].isdigit():
        return None
    if _MILLISECONDS[0] < abs(number) < _MILLISECONDS[1]:
        return number / 1000, ""
    raise Unreadable("but held dates in training. Write it as text; for pandas' to_json, set date_format='iso'.")


def _by_hour(cells: Coded) -> tuple[Coded, Array | float]:
    """One cell for each hour, since parsing is slow; and for each row, how many seconds later than that cell it is."""
    if len(cells.distinct) < _MANY:
        return cells, 0.0
    keys, seconds = [], []
    for cell in cells.distinct:
        found = _MINUTES.search(cell) if type(cell) is str else None
        keys.append((cell[: found.start(1)], cell[found.end() :], not found[2]) if found else cell)
        seconds.append(60 * int(found[1]) + float(found[2] or 0) if found else 0.0)
    hours, firsts = cells.merged(keys)
    return hours, np.append(seconds - np.take(seconds, firsts), 0)[cells.codes]


def _require_one_date(days: tuple[Day, ...]) -> None:
    if len(days) > 1 and (other := next((day for day in days if day.date != days[0].date), None)):
        raise Unreadable(
            f"which may be {days[0].date:%Y-%m-%d} or {other.date:%Y-%m-%d}. Say which, with "
            f"columns={{COLUMN: {days[0].format!r}}} or columns={{COLUMN: {other.format!r}}}."
        )


def _order(cells: Coded, days: dict[str, int]) -> str | None:
    """The one order in which all the days can be read. `days` has the code of a cell for each."""
    readings = {text: days_of(text) for text in days if days_of(text)[0].order}
    orders = {DAY_FIRST, MONTH_FIRST, YEAR_FIRST}
    for text, found in readings.items():
        if not orders & {day.order for day in found}:
            reason = f"but earlier dates have the {' or '.join(sorted(orders))}. Write them all in one way."
            cells.refuse(days[text], reason)
        orders &= {day.order for day in found}
    if readings and YEAR_FIRST in orders and len(orders) > 1:  # a table has more days of the month than years
        dates = [day.date for found in readings.values() for day in found if day.order == YEAR_FIRST]
        n_years, n_days = len({date.year for date in dates}), len({date.day for date in dates})
        if n_days > 2 * n_years + 10:
            return YEAR_FIRST
        if n_years > n_days or (n_days <= 2 * n_years + 1 and not any("-" in text for text in readings)):
            orders.remove(YEAR_FIRST)
    if len(orders) == 1:
        return orders.pop()
    for text, found in readings.items():
        try:
            _require_one_date(tuple(day for day in found if day.order in orders))
        except Unreadable as error:
            cells.refuse(days[text], str(error))
    return None


def _commonest_zone(counts: Counter[Any]) -> str | None:
    """`counts` has offsets, `tzinfo`s, and None for dates without a zone."""
    zones = [zone for zone, _ in counts.most_common() if zone is not None]
    if not zones:
        return None
    return offset_name(zones[0]) if isinstance(zones[0], float) else zone_name(zones[0], 0)


def _first_year(years: set[int]) -> int:
    """Years of two digits wrap round in the middle of the longest run that the column lacks. So 55 precedes 04."""
    if not years:
        return 1969
    ends = sorted(year % 100 for year in years)
    gap, end = max((later - year, year) for year, later in zip(ends, [*ends[1:], ends[0] + 100]))
    return 1901 + (end + gap // 2) % 100


@dataclass(frozen=True, eq=False)
class DurationReader(ValueReader, tag="duration_reader"):
    """It also reads a time of day, as the time since midnight."""

    first_unit: int = HOUR  # the seconds in the 12 of "12:30"

    kind = DURATION

    @classmethod
    def fitted(cls, position: int, cells: Cells, weight: Array | None) -> "DurationReader":
        """Two parts are minutes and seconds if three are kept for what is longer, as in "59:10" and "1:02:03"."""
        if not isinstance(cells, Coded):
            return cls(position)
        of_two, of_three = (
            [duration(text) or 0 for text in cells.texts if text.count(":") == n_marks and text[-1].isdigit()]
            for n_marks in (1, 2)
        )
        in_minutes = of_two and of_three and HOUR <= min(of_three) <= max(of_three) < max(of_two) < 60 * HOUR
        in_minutes = in_minutes and (max(of_two) > 24 * HOUR or max(of_three) < 4 * HOUR)
        return cls(position, 60 if in_minutes else HOUR).with_remarks(cells, weight)

    def describe(self) -> str:
        return "duration or time of day, in seconds"

    def read(self, cells: Cells) -> Array:
        if not isinstance(cells, Numbers):
            return super().read(cells)
        cells.require(DURATION)
        return cells.values

    def parse(self, text: str) -> tuple[float, str] | None:
        value = duration(text, self.first_unit)
        return None if value is None else (value, "")
