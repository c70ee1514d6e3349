"""Choosing the reader of a training column: by the user's word, by its type, or else by its values."""

import re
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from .._runtime.arrays import Array
from .calendar import days_of, duration, split
from .cells import BLANK, DATE, DURATION, LARGEST_CODE, NUMBER, has_no_value, is_blank_word, meaning, spelling
from .columns import Cells, Coded, Numbers
from .dates import DateReader, DurationReader
from .levels import LevelReader, are_ids, level_counts
from .numbers import NumberReader, main_units, mark_in
from .numerals import are_scaled, is_currency, numeral, shared_affixes, without
from .reader import ALL_BLANK, LeftOut, Reader
from .words import WordReader

CATEGORY, WORDS, IGNORE = "category", "words", "ignore"

_SAMPLE = 1000  # distinct values, which is plenty to see a pattern in
_MOSTLY = 0.8
_MANY = 20  # distinct values
_FEWEST_DAYS = 8  # to take whole numbers for dates
_MOST_UNITS = 3
_ATTACHED = re.compile(r"\d[^\W\d]")
_VERSION = re.compile(r"(\d\d?)\.\d\d?\.\d\d")
# Between words, or in a script that has none.
_GAPS = re.compile(r"[\s,;|]+|[\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff]")


def choose_reader(position: int, cells: Cells, reading: str | None, weight: Array | None, fewest_ids: int) -> Reader:
    """`reading` is what `columns=` says of it. It takes `fewest_ids` distinct values to make a column of ids."""
    if reading == CATEGORY:
        return LevelReader.fitted(position, cells.coded(), weight, declared=True)
    if isinstance(cells, Coded) and cells.order is not None and reading is None:
        return _of_ordered(position, cells, weight)
    if _is_blank(cells):
        return LeftOut(position, ALL_BLANK, reading)
    if reading is not None:
        return _as_told(position, cells, reading, weight)
    if (kind := _kind(cells)) == DATE:
        return DateReader.fitted(position, cells, weight)
    if isinstance(cells, Numbers):
        return DurationReader(position) if kind == DURATION else NumberReader(position)
    cells = cells.coded()
    if cells.declared and not _is_only_packed(cells):
        return LevelReader.fitted(position, cells, weight, declared=True)
    if kind == NUMBER:
        return NumberReader.fitted(position, cells, weight)
    if kind == DURATION:
        return DurationReader.fitted(position, cells, weight)
    if affixes := _affixes_of_amounts(cells):
        return NumberReader.fitted(position, cells, weight, affixes=affixes)
    return _of_text(position, cells, weight, fewest_ids)


def date_reader(position: int, cells: Cells) -> DateReader | None:
    """If the column holds dates, whatever the user has said of it."""
    are_dates = not _is_blank(cells) and _kind(cells) == DATE
    return DateReader.fitted(position, cells, None) if are_dates else None


def is_reading(reading: Any) -> bool:
    return is_format(reading) or (isinstance(reading, str) and reading in (NUMBER, CATEGORY, WORDS, IGNORE))


def is_format(reading: Any) -> bool:
    return isinstance(reading, str) and bool(mark_in(reading) or re.search("%[A-Za-z]", reading))


def _is_blank(cells: Cells) -> bool:
    if isinstance(cells, Numbers):
        return bool(np.isnan(cells.values).all())
    return all(map(is_blank_word, cells.coded().texts))


def _as_told(position: int, cells: Cells, reading: str, weight: Array | None) -> Reader:
    if reading == WORDS:
        return WordReader(position, declared=True)
    if "%" in reading:
        return DateReader.fitted(position, cells, weight, reading)
    kind = cells.kind if isinstance(cells, Numbers) else _kind_of_values(cells.coded())
    if kind == DATE and not (isinstance(cells, Coded) and all(map(numeral, cells.texts[:_SAMPLE]))):
        return replace(DateReader.fitted(position, cells, weight), declared=True)
    if kind == DURATION:
        return DurationReader.fitted(position, cells, weight)
    if isinstance(cells, Numbers):
        return NumberReader(position, mark_in(reading), declared=True)
    cells = cells.coded()
    affixes = shared_affixes(_some(cells))
    if not (affixes or any(map(numeral, cells.texts))):
        cells.refuse(0, f"and no number at all, but columns gives it the reading {reading!r}.")
    return NumberReader.fitted(position, cells, weight, mark_in(reading), True, affixes)


def _some(cells: Coded) -> list[str]:
    return [text for text in cells.texts[:: 1 + len(cells.texts) // _SAMPLE] if not has_no_value(text)]


def _is_only_packed(cells: Coded) -> bool:
    """Texts that mostly occur once are no levels. They got their type to save memory, as in a Parquet file."""
    counts = cells.counts()
    return isinstance(cells.distinct[0], str) and bool((counts == 1).sum() >= max(_MANY, counts.sum() / 2))


def _affixes_of_amounts(cells: Coded) -> tuple[str, ...]:
    """Unlike the codes "R1" and "R2", amounts such as "R 12.50" are many, and have decimals or thousands."""
    texts = _some(cells)
    affixes = shared_affixes(texts) if len(texts) >= min(_MANY, len(cells.codes)) else ()
    bare = [without(affixes, text).strip() for text in texts if affixes]
    numbers = [text for text in bare if numeral(text)]
    n_marked = sum(bool(re.search(r"\d[.,' ]\d", text)) for text in numbers)
    return affixes if len(numbers) >= _MOSTLY * len(texts) and 4 * n_marked >= len(numbers) else ()


def _of_ordered(position: int, cells: Coded, weight: Array | None) -> Reader:
    """Levels that are dates or rising numbers say more than their ranks."""
    if _kind_of_values(cells) == DATE:
        return DateReader.fitted(position, cells, weight)
    kinds, numbers = zip(*map(meaning, cells.order or [None]))
    if set(kinds) == {NUMBER} and (np.diff(numbers) > 0).all() and cells.distinct:
        return NumberReader(position, declared=True)
    return LevelReader.in_order(position, cells)


def may_be_days(values: Array) -> Array:
    """For each column, whether its numbers have the size of 20240131 or 20240131235959, but for stand-ins."""
    days = np.where(values > 1e13, values / 1e6, values)
    is_day = (days >= 19000101) & (days < 20991232)
    return is_day.any(axis=0) & (is_day | np.isnan(values) | (values == 0) | (values == 99991231)).all(axis=0)


def are_days(values: Array) -> bool:
    """Whether numbers are dates. Other numbers of that size are valid dates once in 27."""
    if not (np.fmax.reduce(values, initial=0) >= 19000101 and may_be_days(values)):
        return False
    distinct = np.unique(values[values > 0]).tolist()
    return len(distinct) >= _FEWEST_DAYS and all(_is_date(spelling(day)) for day in distinct)


def _is_date(text: str) -> bool:
    return bool((written := split(text)) and days_of(written.day))


def _kind(cells: Cells) -> str | None:
    if isinstance(cells, Numbers):
        return DATE if cells.kind == NUMBER and are_days(cells.values) else cells.kind
    return _kind_of_values(cells.coded())


def _kind_of_values(cells: Coded) -> str | None:
    """NUMBER, DATE or DURATION, if most rows hold one, or nearly all distinct values do."""
    counts = cells.counts()
    step = 1 + len(counts) // _SAMPLE
    rows = {code: step * counts[code] for code in range(0, len(counts), step)}  # that each of a sample stands for
    rows |= {code: counts[code] for code in np.argsort(-counts)[:_MANY].tolist()}
    sample = [code for code in rows if not has_no_value(cells.texts[code])]
    kinds = [_kind_of_cell(cells.distinct[code], cells.texts[code]) for code in sample]
    if DURATION in kinds:  # beside "2h 48m", so is "45m"
        kinds = [kind if duration(cells.texts[code]) is None else DURATION for code, kind in zip(sample, kinds)]
    for kind in (DATE, DURATION, NUMBER):
        found = [code for code, own in zip(sample, kinds) if own == kind]
        are_most_rows = sum(rows[code] for code in found) >= _MOSTLY * sum(rows[code] for code in sample)
        if found and (are_most_rows or len(found) >= 5 * (len(sample) - len(found))):
            if kind == DATE and _are_versions([cells.texts[code] for code in found]):
                return None
            return _kind_of_numerals(cells, found) if kind == NUMBER else kind
    return None


def _are_versions(texts: list[str]) -> bool:
    """Such as "3.9.18", which is also a date. But dates have many first parts, or else two digits in each."""
    found = [parts[1] for text in texts if (parts := _VERSION.fullmatch(text))]
    return len(found) == len(texts) and len(set(found)) < _FEWEST_DAYS and min(map(len, texts)) < len("01.02.03")


def _kind_of_numerals(cells: Coded, sample: list[int]) -> str | None:
    """What looks like numbers may be dates, or codes."""
    texts = [cells.texts[code].strip() for code in sample if not isinstance(cells.distinct[code], float)]
    if any(text.isdigit() and float(text) > LARGEST_CODE for text in texts if text.isascii()):
        return None  # a float would lose their last digits
    is_scaled = are_scaled(texts)
    numerals = [number for code in sample if (number := numeral(cells.texts[code], is_scaled))]
    values = np.array([np.fmax(number.with_point, number.with_comma) for number in numerals])
    if are_days(values) and _are_all_days(cells):
        return DATE
    units = [unit for unit in main_units(Counter(number.unit for number in numerals)) if unit and not is_currency(unit)]
    if len(units) > 1 and all(duration(text) is not None for text in texts):
        return DURATION
    may_be_codes = len(units) > _MOST_UNITS or (len(units) > 1 and any(map(_ATTACHED.search, texts)))
    are_codes = may_be_codes and all(value.is_integer() for value in values.tolist())
    return None if are_codes else NUMBER  # as "1st" and "2nd" are, or the seats "12A" and "31F"


def _are_all_days(cells: Coded) -> bool:
    return all(has_no_value(text) or not text.strip("0") or _is_date(text) for text in cells.texts)


def _kind_of_cell(cell: Any, text: str) -> str | None:
    if not isinstance(cell, str | bytes) and (kind := meaning(cell)[0]) in (NUMBER, DATE, DURATION, BLANK):
        return kind
    if (number := numeral(text)) and number.unit not in ("am", "pm"):
        return NUMBER
    if duration(text) is not None:
        return DURATION
    return DATE if _is_date(text) else None


def _of_text(position: int, cells: Coded, weight: Array | None, fewest_ids: int) -> Reader:
    """The share of the rows whose level occurs once is about that of new rows whose level is new (Good, 1953)."""
    present = None if weight is None else weight > 0  # a weight makes no id or sentence commoner
    counts = level_counts(cells, present, declared=False)
    n_rows = sum(counts.values())
    lone = [level for level, count in counts.items() if count < 2]
    sample = (lone or list(counts))[:: 1 + len(counts) // _SAMPLE]
    n_words = sum(len(_GAPS.findall(level[:_SAMPLE])) + 1 for level in sample) / max(1, len(sample))
    if n_words >= 4:  # sentences, even if each row is there a few times
        are_many = len(counts) >= _MANY and (len(lone) >= min(0.05 * n_rows, 100) or len(counts) >= 0.2 * n_rows)
        are_words = are_many or len(lone) >= max(2, n_rows / 2)
    else:
        are_words = n_words >= 1.5 and len(lone) >= max(_MANY, 0.2 * n_rows)
    if are_words:
        return WordReader(position)
    if not are_ids(len(lone), n_rows, fewest_ids):
        is_weighted = weight is not None and weight.max() > 1
        return LevelReader.of_counts(position, cells, level_counts(cells, weight, False) if is_weighted else counts)
    if n_rows < (len(cells.codes) if present is None else present.sum()):
        return LevelReader(position, (), rare_share=1.0)  # to have an id or to have none may say something
    return LeftOut(position, "ids, since nearly every row has a text of its own")
