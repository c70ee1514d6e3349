"""What a single cell holds, whichever library it came from."""

import datetime
import decimal
import math
import numbers
import unicodedata
from typing import Any

import numpy as np

from .._runtime.arrays import Array
from .numbers import is_missing

BLANK, TEXT, NUMBER, DATE, DURATION = "blank", "text", "number", "date", "duration"
LARGEST_CODE = 2**53  # beyond it, two whole numbers may be one float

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
    return "".join(unicodedata.normalize("NFKC", level).casefold().split()).rstrip(".")
