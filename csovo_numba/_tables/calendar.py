"""One date, time of day or duration as people write it. The standard library decides what is a valid one."""

import contextlib
import datetime
import functools
import re
import zoneinfo
from typing import Any, NamedTuple

import numpy as np

from .._runtime.arrays import Array
from .cells import tidied

HOUR, DAY = 3600, 86400
DAY_FIRST, MONTH_FIRST, YEAR_FIRST = "day first", "month first", "year first"
EPOCH = datetime.datetime(1970, 1, 1)

_LONGEST = 80  # characters
_CLOCK = re.compile(
    r"(?:^|[Tt:\s_]|(?<=^\d{8})(?=\d{6}$))"
    r"(?P<time>\d\d?:\d\d(?::\d\d)?|\d\d?(?=\s?[AaPp][Mm]\b)"
    r"|(?<=\d{7}[\dT])\d{6}|(?<=\dT)\d\d\b|(?<=\d\s)\d\d?\.\d\d(?:\.\d\d)?\b)"  # only after a day
    r"(?P<part>[.,]\d+)?\s?(?:(?P<half>[AaPp])\.?[Mm]\b\.?|Uhr)?"
    r"\s?(?P<zone>Z\b|UTC|GMT|[A-Z]{1,3}T\b|[A-Z]\w+/[\w/]+)?\s?(?P<offset>[-+]\d\d?(?::?\d\d)?)?"
    r"(?:\[[\w/+-]+\]| UTC| [A-Z]{2,3}T$| ?\([\w ]+\))?",
    re.ASCII,
)
_THREE_NUMBERS = re.compile(r"(\d{1,4})([-/.]) ?(\d\d?)\2 ?(\d{1,4})\.?", re.ASCII)
_TOKENS = re.compile(r"(\d+)(?:st|nd|rd|th)?|([^\W\d_]+)|[^-/.,'\s]")
_QUARTER = re.compile(r"((?:19|20)\d\d)[- ]?Q([1-4])|Q([1-4])[- /]((?:19|20)\d\d)")
_MONTHS = """january february march april may june july august september october november december
januar februar m\u00e4rz april mai juni juli august september oktober november dezember
janvier f\u00e9vrier mars avril mai juin juillet ao\u00fbt septembre octobre novembre d\u00e9cembre
enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre
janeiro fevereiro mar\u00e7o abril maio junho julho agosto setembro outubro novembro dezembro
gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre
januari februari maart april mei juni juli augustus september oktober november december"""
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_MONTH_NUMBERS = {name[:length]: 1 + at % 12 for at, name in enumerate(_MONTHS.split()) for length in (3, 4, 5, 10)}
_MONTH_NUMBERS = {name: number for name, number in _MONTH_NUMBERS.items() if name != "jui"} | {"mrz": 3, "mrt": 3}
_IDLE_WORDS = {name[:length] for name in _WEEKDAYS for length in (3, 4, 5, 9)} | {"at", "of", "de"}
# By the shape of a day's parts: M is a month's name, Y a number of four digits, and n one of one or two.
_WITH_NAMES = {"nMY": "%d %m %Y", "MnY": "%m %d %Y", "YMn": "%Y %m %d", "nMn": "%d %m %y", "Mnn": "%m %d %y"}
_WITH_NAMES |= {"MY": "%m %Y", "YM": "%Y %m"}
_OTHER_DAYS = {
    r"(19|20)\d{6}|99991231": "%Y%m%d",
    r"(19|20)\d\d-\d\d": "%Y-%m",
    r"(19|20)\d\d/\d\d": "%Y/%m",
    r"\d\d?/(19|20)\d\d": "%m/%Y",
    r"[A-Za-z]{3}-\d\d": "%b-%y",
    r"\d{4}\u5e74\d\d?\u6708\d\d?\u65e5": "%Y\u5e74%m\u6708%d\u65e5",
}
_DURATION = re.compile(r"(?:(-?\d{1,6}) days?,? \+?|(-))?(\d{1,6}):([0-5]\d)(?::([0-5]\d))?(\.\d+)?", re.ASCII)
_ISO_DURATION = re.compile(r"(-?)P(?=.*\d)(?:(-?\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?", re.ASCII)
_UNITS_OF_TIME = ("d(?:ays?)?", "h(?:ours?|rs?)?", "m(?:inutes?|ins?)?", "s(?:econds?|ecs?)?")
_SPELT_DURATION = re.compile(r"(-?)(?=\d)" + "".join(rf"(?:(\d+(?:\.\d+)?) ?{unit},? ?)?" for unit in _UNITS_OF_TIME))
# A zone for each rule by which many people change their clocks.
_ZONES = """Europe/London Europe/Berlin Europe/Athens Atlantic/Azores America/St_Johns America/Halifax America/New_York
America/Chicago America/Denver America/Los_Angeles America/Anchorage America/Mexico_City America/Santiago
America/Sao_Paulo Asia/Jerusalem Asia/Beirut Asia/Tehran Africa/Cairo Australia/Adelaide Australia/Sydney
Pacific/Auckland"""


class Written(NamedTuple):
    """The parts of a date. There are far fewer days than moments, so each day is parsed only once."""

    day: str
    seconds: float = 0.0  # since midnight
    offset: float | None = None  # from UTC, in seconds
    place: str = ""  # such as "CET", which marks a local time but does not settle the offset


class Day(NamedTuple):
    """One way to read the text of a day."""

    date: datetime.datetime
    format: str
    order: str | None = None  # if the text may also be read in another


def split(text: str) -> Written | None:
    text = tidied(text)
    if len(text) > _LONGEST:
        return None
    if (clock := _CLOCK.search(text)) is None:
        return Written(text)
    time, part, half, zone, offset = clock.groups()
    if (seconds := _time_of_day(time, half)) is None:
        return None
    day = f"{text[: clock.start()]} {text[clock.end() :]}".strip(" ,-@")
    shift = _offset(offset) if offset else 0.0 if zone in ("Z", "UTC", "GMT") else None
    if shift is not None and abs(shift) >= DAY:
        return None
    place = zone if zone and shift is None else ""
    return Written(day, seconds + float(f"0.{part[1:]}") if part else seconds, shift, place)


def _time_of_day(text: str, half: str | None) -> float | None:
    parts = re.findall(r"\d\d?", text)
    try:
        time = datetime.time(*map(int, parts))  # type: ignore[arg-type]
    except ValueError:
        return None
    if half and time.hour > 12:
        return None
    hour = time.hour % 12 + 12 * (half in "Pp") if half else time.hour
    return float(HOUR * hour + 60 * time.minute + time.second)


def _offset(text: str) -> float:
    digits = text[1:].replace(":", "")
    hours, minutes = (digits[:-2], digits[-2:]) if len(digits) > 2 else (digits, "0")
    return float(f"{text[0]}{HOUR * int(hours) + 60 * int(minutes)}")


@functools.lru_cache(1 << 16)
def days_of(text: str, given: str | None = None) -> tuple[Day, ...]:
    """Every way to read a day: in the `given` format, or else in the common ones."""
    days = []
    for spelt, format, order in [(text, given, None)] if given else _formats(text):
        try:
            days.append(Day(datetime.datetime.strptime(spelt, format), format, order))
        except ValueError:
            continue
    return tuple(days)


def _formats(text: str) -> list[tuple[str, str, str | None]]:
    """What to try: the text to parse, its format, and the order that this stands for."""
    if found := _THREE_NUMBERS.fullmatch(text):
        first, mark, second, last = found.groups()
        orders: dict[str | None, str] = {}
        if len(first) == 4:
            orders = {None: "%Y %m %d"}
        elif len(last) == 4:
            orders = {DAY_FIRST: "%d %m %Y", MONTH_FIRST: "%m %d %Y"}
        else:
            orders = {DAY_FIRST: "%d %m %y", MONTH_FIRST: "%m %d %y", YEAR_FIRST: "%y %m %d"}
        return [(mark.join([first, second, last]), form.replace(" ", mark), order) for order, form in orders.items()]
    if formats := [(text, format, None) for shape, format in _OTHER_DAYS.items() if re.fullmatch(shape, text)]:
        return [*formats]
    if found := _QUARTER.fullmatch(text):
        return [(f"{found[1] or found[4]} {3 * int(found[2] or found[3]) - 2}", "%Y %m", None)]
    first_word, _, rest = text.partition(" ")
    if rest and first_word.rstrip(",.").lower() in _IDLE_WORDS:
        return _formats(rest)
    tokens = [number or word for number, word in _TOKENS.findall(text.lower()) if word not in _IDLE_WORDS]
    shape = "".join("M" if t in _MONTH_NUMBERS else "?" if not t.isdigit() else "nY"[len(t) == 4] for t in tokens)
    if shape not in _WITH_NAMES:
        return []
    return [(" ".join(str(_MONTH_NUMBERS.get(token, token)) for token in tokens), _WITH_NAMES[shape], None)]


def plain_date(text: str) -> float | None:
    """The seconds since 1970, if there is only one way to read them."""
    if (written := split(text)) and len(days := days_of(written.day)) == 1:
        return (days[0].date - EPOCH).total_seconds() + written.seconds - (written.offset or 0)
    return None


def duration(text: str, first_unit: int = HOUR) -> float | None:
    """The seconds in a duration, or since midnight. The first of two parts, as in "12:30", is in `first_unit`."""
    text = tidied(text)
    if len(text) > _LONGEST:
        return None
    if found := _DURATION.fullmatch(text):
        days, minus, first, second, third, part = found.groups("")
        unit = HOUR if third else 60 if part else first_unit
        length = unit * int(first) + unit // 60 * int(second) + float(f"0{third}{part}")
        return DAY * int(days or 0) + (-length if minus else length)
    if found := _ISO_DURATION.fullmatch(text) or _SPELT_DURATION.fullmatch(text):
        length = sum(unit * float(part) for unit, part in zip((DAY, HOUR, 60, 1), found.groups("0")[1:]))
        return -length if found[1] else length
    written = split(text) if ":" in text or text[-1:] in "Mm" else None
    return written.seconds if written and text and not written.day else None


def zone_name(zone: Any, moment: float) -> str:
    """A time zone as a model saves it: its name in the tz database, or else its offset at that moment, as "+09:00"."""
    name = "+00:00" if str(zone) == "UTC" else str(zone)
    try:
        time_zone(name)
    except ValueError:
        if isinstance(zone, str):
            raise
        return offset_name(_offset_at(zone, moment))
    return name


def zone_with(offsets: dict[float, float]) -> str | None:
    """A zone that has these offsets at these moments, as summer time gives them."""
    for name in _ZONES.split():
        with contextlib.suppress(ValueError):  # a machine may lack the zones
            if all(_offset_at(time_zone(name), moment) == offset for moment, offset in offsets.items()):
                return name
    return None


def offset_name(offset: float) -> str:
    return f"{'-' if offset < 0 else '+'}{int(abs(offset)) // HOUR:02}:{int(abs(offset)) % HOUR // 60:02}"


@functools.lru_cache(64)
def time_zone(name: str) -> datetime.tzinfo:
    if re.fullmatch(r"[-+]\d\d:\d\d", name):
        return datetime.timezone(datetime.timedelta(seconds=_offset(name)))
    try:
        return zoneinfo.ZoneInfo(name)
    except (KeyError, OSError, ValueError):
        raise ValueError(f"The time zone {name!r} is not known on this machine; install the package tzdata") from None


def _offset_at(zone: datetime.tzinfo, moment: float) -> float:
    within = min(max(moment, -1e10), 1e11)  # so that a stand-in such as the year 9999 cannot overflow
    utc = (EPOCH + datetime.timedelta(seconds=within)).replace(tzinfo=datetime.timezone.utc)
    return (utc.astimezone(zone).utcoffset() or datetime.timedelta()).total_seconds()


def local_times(moments: Array, name: str | None) -> Array:
    """Seconds since 1970 as the clocks of that zone show them. Clocks change only on a quarter of an hour."""
    if name is None:
        return moments
    zone = time_zone(name)
    if isinstance(zone, datetime.timezone):
        return moments + _offset(name)
    quarters, places = np.unique(np.nan_to_num(moments) // 900, return_inverse=True)
    return moments + np.array([_offset_at(zone, 900 * quarter) for quarter in quarters.tolist()])[places]
