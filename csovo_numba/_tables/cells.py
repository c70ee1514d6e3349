"""What a single cell holds, whichever library it came from."""

import datetime
import decimal
import math
import numbers
import unicodedata
from typing import Any

import numpy as np

from .._runtime.arrays import Array

BLANK = "blank"
TEXT = "text"
NUMBER = "number"
DATE = "date"
DURATION = "duration"
LARGEST_CODE = 2**53  # beyond it, two whole numbers may be one float

_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"))
_BOOLEANS = {"false": 0.0, "true": 1.0}

# These are blank in any column, as they are for `pandas.read_csv`. "None" and "NA" are so only in just that case.
_BLANK_WORDS = {"", "nan", "-nan", "nat", "n/a", "#n/a", "#n/a n/a", "#na", "<na>", "null", "\\n"}
_BLANK_WORDS |= {"1.#ind", "-1.#ind", "1.#qnan", "-1.#qnan"}
# These may be levels, but among numbers or dates they only say that there is none.
NO_VALUE = {*_BLANK_WORDS, "none", "na", "n.a.", "nil", "missing", "unknown", "?", ".", "-", "--", "\u2013", "\u2014"}
NO_VALUE |= {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!", "0000-00-00", "0000-00-00 00:00:00"}


def is_missing(value: Any) -> bool:
    return value is None or type(value).__name__ in ("NAType", "NaTType") or bool(value != value)


def seconds(times: Any) -> Array:
    """NumPy's durations in seconds, or its dates in seconds since 1970. NaT becomes NaN."""
    if times.dtype.kind == "M":
        times = times - np.datetime64(0, "s")
    return times / np.timedelta64(1, "s")


def meaning(cell: Any) -> tuple[str, float]:
    """The kind of a cell, and its value as a number, which is NaN for blanks and text.

    Only text that Python itself reads as a number is one here. The readers know the other ways to write one.
    """
    if isinstance(cell, str | bytes):
        return _meaning_of_text(spelling(cell))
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


def spelling(cell: Any) -> str:
    """Any cell as text. 3, 3.0 and "3" are spelt alike, and a blank is ""."""
    if isinstance(cell, str):
        return str.__str__(cell)
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    kind, number = meaning(cell)
    if kind in (TEXT, BLANK):
        return str(cell) if kind == TEXT else ""
    if number.is_integer():
        return str(int(cell if kind == NUMBER else number))
    return repr(number)


def tidied(text: str) -> str:
    """Without invisible characters or spaces at its ends, and in one Unicode form."""
    return (text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_INVISIBLE)).strip()


def folded(text: str) -> str:
    """One text for all that differ only by case or spaces."""
    return "".join(tidied(text).casefold().split())


def loose_spelling(text: str) -> str:
    """One text for those that also differ by a full stop at the end, or by how a number is written."""
    kind, number = _meaning_of_text(text)
    if kind == NUMBER and not number.is_integer():
        return f"{number:.6g}"  # the digits that survive float32
    if kind == NUMBER and len(text) < 16:  # a longer one may have more digits than a float
        return repr(number)
    return folded(text).rstrip(".")


def is_blank_word(text: str) -> bool:
    text = tidied(text)
    return text in ("None", "NA") or text.lower() in _BLANK_WORDS


def has_no_value(text: str) -> bool:
    """Whether it is a blank in a column of numbers or dates."""
    return tidied(text).lower() in NO_VALUE
