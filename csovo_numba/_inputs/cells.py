"""What a single cell holds, whichever library it came from."""

import datetime
import decimal
import math
import numbers
import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np

from .._runtime.arrays import Array
from .._runtime.errors import warn_about_input
from .numbers import is_missing

BLANK, TEXT, NUMBER, DATE, DURATION = "blank", "text", "number", "date", "duration"
LARGEST_CODE = 2**53  # beyond it, two whole numbers may be one float

_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"))
_BOOLEANS = {"false": 0.0, "true": 1.0}


def seconds(times: Any) -> Array:
    """NumPy's durations in seconds, or its dates in seconds since 1970. NaT becomes NaN."""
    if times.dtype.kind == "M":
        times = times - np.datetime64(0, "s")
    return times / np.timedelta64(1, "s")


def meaning(cell: Any) -> tuple[str, float]:
    """The kind of a cell, and its value as a number, which is NaN for blanks and text."""
    if isinstance(cell, str | bytes):
        return _meaning_of_text(_as_text(cell))
    if is_missing(cell):
        return BLANK, math.nan
    if isinstance(cell, np.datetime64 | np.timedelta64):
        return DATE if isinstance(cell, np.datetime64) else DURATION, float(seconds(cell))
    if isinstance(cell, numbers.Real | decimal.Decimal | np.bool_):
        return NUMBER, float(cell)
    if isinstance(cell, numbers.Complex):
        raise ValueError("Complex data not supported in X.")
    if hasattr(cell, "to_timestamp"):  # a pandas period
        cell = cell.to_timestamp()
    if isinstance(cell, datetime.datetime):
        return DATE, cell.replace(tzinfo=cell.tzinfo or datetime.timezone.utc).timestamp()
    if isinstance(cell, datetime.date):
        return DATE, float(seconds(np.datetime64(cell)))
    if isinstance(cell, datetime.timedelta):
        return DURATION, cell.total_seconds()
    if isinstance(cell, datetime.time):
        return DURATION, 3600 * cell.hour + 60 * cell.minute + cell.second + cell.microsecond / 1e6
    return TEXT, math.nan


def _meaning_of_text(text: str) -> tuple[str, float]:
    text = text.strip().lower()
    if text in ("", "nan"):
        return BLANK, math.nan
    if text in _BOOLEANS:
        return NUMBER, _BOOLEANS[text]
    try:
        return NUMBER, float(text)
    except ValueError:
        return TEXT, math.nan


def _as_text(cell: str | bytes) -> str:
    return cell.decode(errors="backslashreplace") if isinstance(cell, bytes) else str.__str__(cell)


def spelling(cell: Any) -> str:
    """The name of the level that a cell stands for. 3, 3.0 and "3" are one level."""
    if isinstance(cell, str | bytes):
        return _as_text(cell)
    kind, number = meaning(cell)
    if kind == TEXT:
        return str(cell)
    return str(int(number)) if number.is_integer() else repr(number)


def loose_spelling(level: str) -> str:
    """One text for levels that differ only by case, spaces, a full stop, Unicode form or how a number is written."""
    kind, number = _meaning_of_text(level)
    if kind == NUMBER and not number.is_integer():
        return f"{number:.6g}"  # the digits that survive float32
    if kind == NUMBER and len(level) < 16:  # a longer one may have more digits than a float
        return repr(number)
    return "".join(unicodedata.normalize("NFKC", level).translate(_INVISIBLE).casefold().split()).rstrip(".")


def show_twins(first: str, second: str) -> str:
    """Both texts, with their code points if they would look the same."""
    look_alike = unicodedata.normalize("NFKC", first) == unicodedata.normalize("NFKC", second)
    return f"{first!r} and {second!r}" + (f" ({first!a} and {second!a})" if look_alike else "")


def warn_of_twins(values: Iterable[Any], where: str, read_as: str, if_meant: str) -> None:
    """Name the first two texts among these values that differ, but are probably meant as one."""
    seen: dict[str, str] = {}
    for text in values:
        if isinstance(text, str) and (twin := seen.setdefault(loose_spelling(text), text)) != text:
            warn_about_input(
                f"{where} has both {show_twins(twin, text)}, which are read as two {read_as}. "
                f"Spell them alike or, if they do differ, {if_meant}."
            )
            return
