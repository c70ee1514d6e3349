"""A column's cells as float64, by what the schema says the column is. Blanks become NaN."""

from dataclasses import replace
from typing import NoReturn

import numpy as np

from .._runtime.arrays import Array
from .._runtime.errors import warn_about_input
from .cells import BLANK, LARGEST_CODE, NUMBER, TEXT, loose_spelling, spelling
from .columns import Coded, Numbers
from .schema import CATEGORY, ORDERED, Column


def convert(column: Column, cells: Numbers | Coded, name: str, strict: bool = False) -> tuple[Array | float, bool]:
    """The values, and whether a warning has already explained their blanks.

    With `strict`, a stray cell among numbers is an error, not a blank.
    """
    if column.kind == BLANK:
        return np.nan, False
    if column.kind in (CATEGORY, ORDERED):
        return _places(column, _as_coded(cells, name), name)
    if isinstance(cells, Coded):
        return _numbers(column, cells, name, strict)
    if cells.kind != column.kind and not np.isnan(cells.values).all():
        raise ValueError(f"X {name} held {column.kind}s in training, but now holds {cells.kind}s.")
    return cells.values, False


def with_new_levels(column: Column, cells: Numbers | Coded, name: str) -> Column:
    """The column after another batch of training rows. Known levels keep their places."""
    if column.kind != CATEGORY:
        return column
    cells = _as_coded(cells, name)
    _require_same_kind(column, cells, name)
    unknown = {level for level in cells.levels.values() if level not in column.place_of}
    new = sorted(level for level in unknown if loose_spelling(level) not in column.loosely_spelt)
    return replace(column, levels=(*column.levels, *new)) if new else column


def _as_coded(cells: Numbers | Coded, name: str) -> Coded:
    if isinstance(cells, Coded):
        return cells
    if (too_large := abs(cells.values) > LARGEST_CODE).any():
        row = too_large.argmax()
        raise ValueError(f"X {name} holds {cells.values[row]:g} at row {row}, too large for a code; pass it as text.")
    return cells.coded()


def _refuse_kind(held: str, cells: Coded, code: int, name: str) -> NoReturn:
    raise ValueError(f"X {name} held {held} in training, but now holds {cells.example(code)}.")


def _numbers(column: Column, cells: Coded, name: str, strict: bool) -> tuple[Array, bool]:
    fits = cells.kinds == column.kind
    strays = np.flatnonzero((cells.counts > 0) & ~fits).tolist()
    new = [code for code in strays if spelling(cells.distinct[code]) not in column.place_of]
    if new and (strict or cells.counts[new].sum() > cells.counts.sum() / 2):
        _refuse_kind(f"{column.kind}s", cells, new[0], name)
    if strays:
        warn_about_input(
            f"X {name} holds {column.kind}s, except for {cells.counts[strays].sum():,} of its cells, such as "
            f"{cells.example((new or strays)[0])}, which are read as blanks. Correct them, or leave them blank."
            + (" If the column holds categories, name it in categorical=." if column.kind == NUMBER else "")
        )
    return cells.spread(np.where(fits, cells.numbers, np.nan)), bool(strays)


def _require_same_kind(column: Column, cells: Coded, name: str) -> None:
    """Text where training had only codes, or the reverse, is no new level but another column."""
    for code, level in cells.levels.items():
        if level in column.place_of or (cells.kinds[code] == TEXT) in column.levels_are_text:
            return
    if cells.levels and column.levels:
        held = f"categories such as {column.levels[0]!r}"
        _refuse_kind(held, cells, next(iter(cells.levels)), name)


def _places(column: Column, cells: Coded, name: str) -> tuple[Array, bool]:
    """A level that training never saw gets the place -1; in an ordered column it has none."""
    _require_same_kind(column, cells, name)
    places = np.full(len(cells.distinct), np.nan)
    doubts = []
    for code, level in cells.levels.items():
        if level in column.place_of:
            places[code] = column.place_of[level]
        elif (known := column.loosely_spelt.get(loose_spelling(level))) is not None:
            places[code] = column.place_of[known]
            doubts.append((code, f"where training had {known!r}; it is read as that level"))
        elif column.kind == ORDERED:
            doubts.append((code, "which has no place among its ordered levels; it is read as a blank"))
        else:
            places[code] = -1
    if doubts:
        code, doubt = doubts[0]
        warn_about_input(f"X {name} holds {cells.example(code)}, {doubt}.")
    return cells.spread(places), any(np.isnan(places[code]) for code, _ in doubts)
