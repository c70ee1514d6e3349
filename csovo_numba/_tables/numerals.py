"""One number as people type it: "$1,234.50", "1.234,5 kg", "(12%)", "<20"."""

import functools
import math
import re
import unicodedata
from collections import Counter
from typing import NamedTuple

from .cells import tidied

_LONGEST = 400  # characters; a float has at most 309 digits before its point
_LONGEST_AFFIXED = 40
_PARTS = re.compile(
    r"(\D{0,12}?)(\d(?:[\d.,'\u2019 ]*\d)?|(?<![^\W\d])[.,]\d+)([eE][-+]?\d{1,3})?(\D{0,20}|\D{1,9}m[23])", re.ASCII
)
_WITH_POINT = re.compile(r"(\d*|[1-9]\d{0,2}([,'\u2019 ])(?:\d{3}\2)*\d{3}|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d+))?")
_WITH_COMMA = re.compile(r"(\d*|[1-9]\d{0,2}([.'\u2019 ])(?:\d{3}\2)*\d{3})(?:,(\d+))?")
_NOT_DIGITS = dict.fromkeys(map(ord, ".,'\u2019 "))
_SIGNS = str.maketrans({"\u2212": "-", "\u2013": "-", "\u2264": "<=", "\u2265": ">=", "\u2248": "~", " ": None})
_BEFORE = re.compile(r"([<>]=?|~|)(\(?)([-+]?)([^-+()]*)(\(?)([-+]?)")
_AFTER = re.compile(r"(?:[.,]-|\.)?(\+?)(\)?)([^-+()]*?)\.?(\)?)([-+]?)")
_UNIT = re.compile(r"[%\u2030\u00b0\"']|\u00b0?[^\W\d_]+[23]?(?:/[^\W\d_]+[23]?)?")
_AFFIXES = re.compile(r"[-+(<>=~\s]*(\D*?)[-(\s]*(\d(?:[\d.,' ]*\d)?)[)\s]*([^\d(]*?(?:\(\D*?\))?)[-+)\s]*")
_LAST_LETTER = re.compile(r"\d ?([kKmMbB])\)?\s*$")
_WORDS = {"true": 1.0, "false": 0.0, "inf": math.inf, "+inf": math.inf, "-inf": -math.inf}
_WORDS |= {"infinity": math.inf, "-infinity": -math.inf}

# Letters before a number make it a code, such as "A12" or "SKU 7", unless they are a currency.
_CURRENCY_CODES = """AED ARS AUD BRL CAD CHF CLP CNY COP CZK DKK EGP HKD HUF IDR ILS INR JPY KES KRW MXN MYR NGN NOK NZD
PHP PKR PLN RMB RON RUB SAR SEK SGD THB TRY TWD UAH VND ZAR kr Kr Rs Rp RM TL Fr Ft K\u010d z\u0142"""
_CURRENCIES = {code: code for code in _CURRENCY_CODES.split()}
_CURRENCIES |= {
    "USD": "$",
    "US$": "$",
    "EUR": "\u20ac",
    "GBP": "\u00a3",
}
_MAGNITUDES = {"k": 1e3, "m": 1e6, "mm": 1e6, "b": 1e9, "t": 1e12}  # these may also be units
_MAGNITUDE_WORDS = {"thousand": 1e3, "million": 1e6, "mn": 1e6, "mio": 1e6, "lakh": 1e5, "crore": 1e7}
_MAGNITUDE_WORDS |= {"billion": 1e9, "bn": 1e9, "mrd": 1e9, "trillion": 1e12}

_MEASURES: list[dict[str, float]] = [
    {"mg": 1e-3, "g": 1, "kg": 1e3, "t": 1e6, "oz": 28.349523125, "lb": 453.59237},
    {"mm": 1e-3, "cm": 1e-2, "m": 1, "km": 1e3, "in": 0.0254, "ft": 0.3048, "mi": 1609.344, "mile": 1609.344},
    {"ml": 1, "cl": 10, "dl": 100, "l": 1000},
    {"ms": 1e-3, "s": 1, "sec": 1, "second": 1, "min": 60, "minute": 60, "h": 3600, "hr": 3600, "hour": 3600}
    | {"day": 86400, "week": 604800, "month": 2629800, "yr": 31557600, "year": 31557600},
    {
        "B": 1,
        "byte": 1,
        "kb": 1e3,
        "mb": 1e6,
        "gb": 1e9,
        "tb": 1e12,
        "kib": 2**10,
        "mib": 2**20,
        "gib": 2**30,
        "tib": 2**40,
    },
]
_MEASURE_OF = {unit: measure for measure in _MEASURES for unit in measure}


class Numeral(NamedTuple):
    """Its value if the decimal mark is a point, and if it is a comma. One of them may be NaN."""

    with_point: float
    with_comma: float
    bound: str = ""  # such as "<"
    unit: str = ""


def numeral(text: str, is_scaled: bool = False) -> Numeral | None:
    """In a column that `is_scaled`, "5m" is five million, and not five metres."""
    text = tidied(text)
    if len(text) > _LONGEST:
        return None
    if (parts := _PARTS.fullmatch(text)) is None:
        return _without_digits(text)
    before, digits, exponent, after = parts.groups("")
    if (around := _around(before, after, is_scaled)) is None:
        return None
    factor, bound, unit = around
    if digits.isdigit():
        value = float(digits + exponent) * factor
        return Numeral(value, value, bound, unit)
    point, comma = _WITH_POINT.fullmatch(digits), _WITH_COMMA.fullmatch(digits)
    if not (point or comma):
        return None
    return Numeral(_value(point, exponent) * factor, _value(comma, exponent) * factor, bound, unit)


def amount(cell: object) -> Numeral | None:
    """A text that is an exact number or sum of money, as a cost may be typed."""
    number = numeral(cell) if isinstance(cell, str) else None
    return number if number and not number.bound and (not number.unit or is_currency(number.unit)) else None


def _value(match: re.Match[str] | None, exponent: str) -> float:
    return math.nan if match is None else float(f"0{match[1].translate(_NOT_DIGITS)}.{match[3] or 0}{exponent}")


def _without_digits(text: str) -> Numeral | None:
    if (value := _WORDS.get(text.lower())) is not None:
        return Numeral(value, value)
    if "-" in text and (currency := _currency(text.replace("-", "", 1).strip())):  # an accountant's zero, "$ -"
        return Numeral(0.0, 0.0, "", currency)
    return None


@functools.lru_cache(1024)
def _around(before: str, after: str, is_scaled: bool) -> tuple[float, str, str] | None:
    """From what stands round the digits: the factor to multiply them by, the bound and the unit."""
    left, right = _BEFORE.fullmatch(before.translate(_SIGNS)), _AFTER.fullmatch(after.translate(_SIGNS))
    if not (left and right):
        return None
    bound, opened, sign, prefix, opened_inside, sign_inside = left.groups()
    plus, closed_inside, suffix, closed, last_sign = right.groups()
    signs = opened + opened_inside + sign + sign_inside + last_sign.strip("+")
    if len(signs) > 1 or len(opened + opened_inside) != len(closed + closed_inside):
        return None
    factor = -1.0 if signs in ("(", "-") else 1.0
    bound = bound or (">=" if "+" in (plus, last_sign) else "")
    if prefix == "%" and not suffix:  # as in Turkish
        return factor, bound, prefix
    if prefix and not (prefix := _currency(prefix.rstrip("."))):
        return None
    is_attached = suffix in ("k", "K", "M") and not after.startswith(" ")  # "300 K" has a unit
    magnitude, suffix = _magnitude(suffix, is_scaled or is_attached or bool(prefix))
    factor *= magnitude
    if not suffix or (prefix and _currency(suffix)):
        return factor, bound, _currency(suffix) or prefix
    if prefix:
        return (factor, bound, f"{prefix} {suffix}") if _UNIT.fullmatch(suffix.lstrip("/")) else None
    unit = _currency(suffix) or (_unit(suffix) if _UNIT.fullmatch(suffix) else "")
    return (factor, bound, unit) if unit else None


def _magnitude(suffix: str, is_expected: bool) -> tuple[float, str]:
    """The factor that a suffix such as "bn" or "kEUR" starts with, and the currency that may follow it."""
    if _currency(suffix) and suffix.isalpha():
        return 1.0, suffix
    for name, factor in (_MAGNITUDES | _MAGNITUDE_WORDS).items():
        rest = suffix[len(name) :].lstrip(".")
        is_meant = _currency(rest) and name != "t" if rest else is_expected or name in _MAGNITUDE_WORDS
        if is_meant and suffix.lower().startswith(name):  # "$2T" is trillions, but "2 TEUR" thousands
            return factor, rest
    return 1.0, suffix


def are_scaled(texts: list[str]) -> bool:
    """Whether a column has several magnitudes, as "300k" and "1.2m" are."""
    letters = {found[1] for text in texts if (found := _LAST_LETTER.search(text[-8:]))}
    return len({letter.lower() for letter in letters}) > 1 and not letters.isdisjoint("kKM")


def shared_affixes(texts: list[str]) -> tuple[str, ...]:
    """What stands before and after the number in most of the texts, if `numeral` does not know it: "R 12.50 each"."""
    found = (_AFFIXES.fullmatch(tidied(text)) for text in texts if len(text) <= _LONGEST_AFFIXED and not numeral(text))
    counts = Counter((parts[1], parts[3]) for parts in found if parts)
    return next((tuple(filter(None, pair)) for pair, n in counts.most_common(1) if 2 * n > len(texts)), ())


def without(affixes: tuple[str, ...], text: str) -> str:
    for affix in affixes:
        text = tidied(text).replace(affix, "", 1)
    return text


def _currency(text: str) -> str:
    """Its usual name, or "" if it is none. "R$" is one."""
    if name := _CURRENCIES.get(text.upper() if len(text) == 3 else text):
        return name
    letters = text[:-1]
    is_symbol = bool(text) and unicodedata.category(text[-1]) == "Sc"
    return text if is_symbol and (not letters or (letters.isupper() and letters.isalpha() and len(letters) < 3)) else ""


def is_currency(unit: str) -> bool:
    return bool(_currency(unit))


def spellings_of_unit(unit: str) -> list[str]:
    """The usual ones, and the other units of its measure."""
    codes = [code for code, name in _CURRENCIES.items() if name == unit]
    return [each for each in dict.fromkeys([unit, *codes, *_MEASURE_OF.get(unit, ())]) if each]


def _unit(text: str) -> str:
    """The units "KG" and "kgs" are "kg", and "nights" is "night". One capital is more often a code, as in "12G"."""
    name = text.lower() if len(text) > 1 or text == "L" else text
    singular = name.removesuffix("s")
    return singular if name not in _MEASURE_OF and (singular in _MEASURE_OF or len(singular) > 2) else name


def is_measure(unit: str) -> bool:
    return unit in _MEASURE_OF


def conversion(unit: str, into: str) -> float | None:
    """The factor from one unit to another of the same measure."""
    if unit == into:
        return 1.0
    measure = _MEASURE_OF.get(unit, {})
    return measure[unit] / measure[into] if into in measure else None
