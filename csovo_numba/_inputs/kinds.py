"""Deciding what kind a training column is, and warning of text that is probably not meant as categories."""

import re

import numpy as np

from .._runtime.errors import warn_about_input
from .cells import BLANK, DATE, DURATION, LARGEST_CODE, NUMBER, TEXT, spelling, warn_of_twins
from .columns import Coded, Numbers
from .schema import CATEGORY, ORDERED, Column

_MOSTLY = 0.8
_MANY_LEVELS = 20
_SAMPLE = 500  # distinct values, which is plenty to see a pattern in

_FORMATTED_NUMBER = re.compile(r"[-+\u2212(]?\s*[$€£¥₹]?\s*[-+\u2212]?[.,]?\d[\d.,'\u2019\s]*[%$€£¥₹)-]?")
_NUMBER_WITH_UNIT = re.compile(r"[-+]?\d[\d.,]*\s*[^\d\s]{1,8}|[A-Z]{3} \d[\d.,]*")
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE_OR_TIME = re.compile(
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d|(19|20)\d\d[-/](0\d|1[012])$|\d\d?:\d\d"
    rf"|\d\d?[ -]{_MONTH}[ ,-]+\d\d|{_MONTH}\.?[ -]\d\d?(,? \d{{4}}|\d\d)?$",
    re.IGNORECASE,
)
_IF_MEANT = "If they are categories, name the column in categorical=."


def infer_column(position: int, cells: Numbers | Coded, name: str, categorical: bool, keep_numbers: bool) -> Column:
    """`categorical` says that the user named this column as categories, which settles every doubt.

    With `keep_numbers`, a column of a categorical type whose levels are all numbers is read as those numbers.
    """
    if isinstance(cells, Numbers):
        if not categorical:
            return Column(position, BLANK if np.isnan(cells.values).all() else cells.kind)
        cells = cells.coded()
    if categorical:
        return Column(position, CATEGORY, tuple(sorted(set(cells.levels.values()))))
    if cells.declared and cells.counts.any() and (cells.kinds == NUMBER).all():
        rising = cells.ordered and (np.diff(cells.numbers) > 0).all()
        if keep_numbers or rising:
            return Column(position, NUMBER)
    if cells.ordered:
        levels = [spelling(cell) for cell, kind in zip(cells.distinct, cells.kinds) if kind != BLANK]
        return Column(position, ORDERED, tuple(dict.fromkeys(levels)))
    if not cells.counts.any():
        return Column(position, BLANK)
    if not cells.declared:
        if kind := _numeric_kind(cells):
            _warn_of_long_codes(cells, name)
            strays = np.flatnonzero((cells.counts > 0) & (cells.kinds != kind))
            return Column(position, kind, tuple(sorted({spelling(cells.distinct[code]) for code in strays})))
        _warn_of_misread_text(cells, name)
    levels = sorted(set(cells.levels.values()))
    warn_of_twins(levels, f"X {name}", "levels", "name the column in categorical=")
    return Column(position, CATEGORY, tuple(levels))


def _numeric_kind(cells: Coded) -> str | None:
    """The kind of a column that is numbers, dates or durations, apart from some stray cells."""
    counts = cells.counts
    for kind in (NUMBER, DATE, DURATION):
        fits = cells.kinds == kind
        few_stray_rows = counts[fits].sum() >= _MOSTLY * counts.sum()
        few_stray_values = np.count_nonzero(counts[fits]) >= 5 * np.count_nonzero(counts[~fits])
        if few_stray_rows or few_stray_values:
            return kind
    return None


def _warn_of_long_codes(cells: Coded, name: str) -> None:
    for code in np.flatnonzero(abs(cells.numbers) > LARGEST_CODE)[:_SAMPLE].tolist():
        cell = cells.distinct[code]
        if isinstance(cell, str) and cell.strip().isdigit():
            warn_about_input(
                f"X {name} seems to hold ids, such as {cells.example(code)}, and is read as numbers, "
                f"which lose the last digits. {_IF_MEANT}"
            )
            return


def _warn_of_misread_text(cells: Coded, name: str) -> None:
    n_levels = len(cells.levels)
    sample = list(cells.levels)[:: 1 + n_levels // _SAMPLE]
    texts = [code for code in sample if cells.kinds[code] == TEXT]

    def example_of(pattern: re.Pattern[str], whole: bool) -> str | None:
        """A cell that fits the pattern, if most cells do, or are plain numbers."""
        fits = pattern.fullmatch if whole else pattern.match
        found = [code for code in texts if fits(cells.levels[code].strip())]
        n_others = len(texts) - len(found)
        if len(found) > n_others and n_others <= max(1, (1 - _MOSTLY) * len(sample)):
            return cells.example(found[0])
        return None

    if example := example_of(_DATE_OR_TIME, whole=False):
        found, advice = "dates or times as text", "Convert them to dates."
    elif example := example_of(_FORMATTED_NUMBER, whole=True):
        found, advice = "numbers with a decimal comma, a thousands separator or a symbol", "Convert them to numbers."
    elif n_levels >= _MANY_LEVELS and (example := example_of(_NUMBER_WITH_UNIT, whole=True)):
        found, advice = "numbers with a unit", "Convert them to numbers."
    elif n_levels >= _MANY_LEVELS and n_levels > cells.counts.sum() / 2:
        example = cells.example((texts or sample)[0])
        found, advice = f"ids or free text ({n_levels:,} values in {len(cells.codes):,} rows)", "Drop the column."
    elif len(texts) < len(sample) / 2 and len(sample) - len(texts) >= _MANY_LEVELS:
        example = cells.example((texts or sample)[0])
        found, advice = "numbers mixed with text", "Convert the text to numbers or blanks."
    else:
        return
    warn_about_input(
        f"X {name} seems to hold {found}, such as {example}, and is read as categories. {advice} {_IF_MEANT}"
    )
