"""What a question is about: one of the learners' columns, in the user's names and units."""

import datetime
import math
from typing import NamedTuple

import numpy as np

from .._tables.calendar import DAY, EPOCH, HOUR
from .._tables.dates import DateReader, DurationReader
from .._tables.derived import CalendarPart, Derived, Mention, Remarks, TimeBetween
from .._tables.numbers import NumberReader
from .._tables.numerals import is_currency
from .._tables.reader import Reader
from .._tables.schema import Schema

NUMBER, LEVEL, DATE, CLOCK, DURATION, WORD = "number", "level", "date", "clock", "duration", "word"
_MARGIN = 0.02  # of the gap between two values, so that neither changes sides if it is stored as float32
_TIME_STEPS = (DAY, HOUR, 600, 60, 1)
_TIME_UNITS = {"day": DAY, "hour": HOUR, "minute": 60, "second": 1}


class Subject(NamedTuple):
    name: str
    kind: str
    sources: tuple[int, ...]  # columns of X
    reader: Reader  # of the first
    derived: Derived | None
    levels: tuple[str, ...] = ()

    @classmethod
    def of(cls, schema: Schema, column: int) -> "Subject":
        sources = schema.sources(column)
        names = [schema.title(source) for source in sources]
        reader = schema.reader(sources[0])
        derived = next((each for each, place in schema.placed if place.start == column), None)
        levels = reader.places if derived is None else derived.levels(reader)
        name, kind = names[0], NUMBER if levels is None else LEVEL
        if isinstance(derived, CalendarPart):
            is_hour = derived.part == "hour"
            name, kind = f"{'time of day' if is_hour else derived.part} of {name}", CLOCK if is_hour else kind
        elif isinstance(derived, TimeBetween):
            name, kind = f"time from {name} to {names[1]}", DURATION
        elif isinstance(derived, Mention):
            kind = WORD
        elif not isinstance(derived, Remarks) and isinstance(reader, DateReader | DurationReader):
            kind = DATE if isinstance(reader, DateReader) else DURATION
        return cls(name, kind, sources, reader, derived, levels or ())

    @property
    def has_written_levels(self) -> bool:
        """Whether its levels stand in the cells, as weekdays and months do not."""
        return isinstance(self.derived, Remarks) or self.reader.places is not None

    @property
    def is_time(self) -> bool:
        """Then a rule reads "before" a round time, and its threshold is the last number that is."""
        return self.kind in (DATE, CLOCK, DURATION)

    def threshold(self, low: float, high: float) -> float:
        """A round number that `low` does not exceed and `high` does, near their middle."""
        middle = (low + high) / 2
        if self.is_time:
            unit = HOUR if self.kind == CLOCK else 1
            times = (math.floor(middle * unit / step + 0.5) * step / unit for step in _TIME_STEPS)
            return math.nextafter(next((time for time in times if low < time <= high), high), -math.inf)
        digits, margin = -math.floor(math.log10(high - low)), _MARGIN * (high - low)
        rounded = [round(middle, digits + more) for more in (-1, 0, 1)]
        inside = [own for own in rounded if low + margin < own < high - margin]
        is_count = digits <= 0 and high - low == 10**-digits and not low % (high - low)  # as of years, or of thousands
        return (inside[0] if inside and not is_count else low) + 0.0

    def seconds(self, threshold: float) -> float:
        """The round time that a threshold lies just before."""
        return round(math.nextafter(threshold, math.inf) * (HOUR if self.kind == CLOCK else 1), 6)

    def written(self, threshold: float) -> str:
        """A threshold as the user would write it."""
        if not self.is_time:
            number = format(threshold, "," if abs(threshold) >= 1e4 else "").removesuffix(".0")
            unit = self.reader.units[0] if isinstance(self.reader, NumberReader) and self.reader.units else ""
            return (
                unit + number
                if len(unit) == 1 and is_currency(unit)
                else f"{number} {unit}".replace(" %", "%").rstrip()
            )
        seconds = self.seconds(threshold)
        if self.kind == DURATION:
            parts, rest = [], abs(seconds)
            for unit, size in _TIME_UNITS.items():
                count, rest = divmod(rest, size) if size > 1 else (round(rest, 6), 0)
                parts += [f"{count:,.15g} {unit}{'s' * (count != 1)}"] * bool(count)
            return "minus " * (seconds < 0) + (" ".join(parts) or "0 seconds")
        moment = np.datetime64(EPOCH, "us") + np.timedelta64(datetime.timedelta(seconds=seconds))
        day, _, time = str(moment).removesuffix(".000000").partition("T")
        time = time.removesuffix(":00")
        zone = getattr(self.reader, "zone", None)
        if self.kind == CLOCK:
            return f"{time} ({zone})" if zone else time
        return f"{day} {time}".removesuffix(" 00:00") + " UTC" * bool(zone)
