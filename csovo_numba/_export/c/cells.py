"""What lets a C program build a row with no Python: the tables of a schema's levels and dates, and its `encode`.

The caller fills in *cells*: one for each column of X, and one more for each column that has remarks.
"""

import contextlib
import itertools
import math
import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ..._runtime.arrays import Array
from ..._tables.calendar import DAY, DAY_FIRST, MONTH_FIRST, YEAR_FIRST
from ..._tables.cells import NO_VALUE, NUMBER, folded, meaning
from ..._tables.columns import Unreadable
from ..._tables.dates import NO_DAY, DateReader
from ..._tables.derived import CalendarPart, Remarks, TimeBetween
from ..._tables.levels import UNKNOWN, loosest
from ..._tables.numbers import NumberReader
from ..._tables.numerals import spellings_of_unit
from ..._tables.schema import Schema
from ..._tables.words import WordReader
from .reading import AFTER_THE_TABLES, BEFORE_THE_TABLES
from .text import listed, quoted, table, utf8
from .values import float_text

_ORDERS: dict[str | None, str] = {DAY_FIRST: "dmy", MONTH_FIRST: "mdy", YEAR_FIRST: "ymd"}
_FIRST_CHANGE, _END_OF_CHANGES = -62_000 * DAY, 194_000 * DAY  # from 1800, and for 400 years after 2100
_QUARTER = 900  # seconds; clocks change only on one
_FARTHEST = 1e13  # seconds from 1970
_BOUNDS = ("{}", "<{}", "<={}", "\u2264{}", ">{}", ">={}", "\u2265{}", "{}+", "~{}", "\u2248{}")


class Cell(NamedTuple):
    name: str
    about: str
    reader: Any
    source: Any = None  # of a remark: the reader of its column


def cells_of(schema: Schema) -> list[Cell]:
    """Raises ValueError for a model that reads words."""
    used = {source for derived in schema.derived for source in derived.sources}
    if keys := [schema.key(source) for source in sorted(used) if isinstance(schema.reader(source), WordReader)]:
        raise ValueError(
            f"This model reads the words of column {' and '.join(map(repr, keys))}, which its C code cannot do. Fit it "
            f"with columns={dict.fromkeys(keys, 'ignore')} or as a 'category', or use export, with encode in Python."
        )
    names = schema.labels or list(map(str, range(schema.n_features)))
    cells = [
        Cell(name, reader.describe() if reader.is_feature or reader.position in used else "not used", reader)
        for name, reader in zip(names, schema.readers)
    ]
    for derived in schema.derived:
        if isinstance(derived, Remarks):
            name, _, reader, _ = cells[derived.sources[0]]
            examples = ", ".join(map(repr, reader.remarks.levels[:3]))
            about = f"category, from that cell's whole text: what it says beside its value, such as {examples}"
            cells.append(Cell(f"{name} remark", about, reader.remarks, reader))
    return cells


def definitions(cells: list[Cell]) -> dict[str, str]:
    """Among them are `cell_of_text` and `cell_of_stamp`, if there are such columns."""
    categories = {place: cell for place, cell in enumerate(cells) if cell.reader.places is not None}
    dates = {place: cell.reader for place, cell in enumerate(cells) if isinstance(cell.reader, DateReader)}
    if not (categories or dates):
        return {}
    forms = {place: _remarks_by_form(cell.source) for place, cell in categories.items() if cell.source}
    texts = [*NO_VALUE, *itertools.chain(*(cell.reader.places for cell in categories.values()), *forms.values())]
    keys = list(map(_key, texts))
    alphabet = set("".join(keys)) | set("0123456789+-.truefals")
    letters = _foldings() | {letter: _key(letter) for letter in set("".join(texts)) if _key(letter) != letter}
    tables = {
        "LONGEST_KEY": f"enum {{ LONGEST_KEY = {40 + max(len(utf8(key)) for key in keys)} }};",
        "letters": "/* What each character becomes in a key, unless it stays as it is. */\n"
        + _rows("letter letters", [(ord(c), key) for c, key in sorted(letters.items()) if set(key) <= alphabet], 6),
    }
    tables |= _level_tables(categories, forms) if categories else {}
    tables |= _date_tables(dates) if dates else {}
    absent = ["cell_of_text"] * (not categories) + ["cell_of_stamp"] * (not dates)
    return BEFORE_THE_TABLES | tables | {name: text for name, text in AFTER_THE_TABLES.items() if name not in absent}


def encoding(schema: Schema, names: list[str]) -> list[str]:
    """The statements that make the `row` from the `cells`, which have those names. See `with_derived`."""
    dates = [reader.position for reader in schema.columns if isinstance(reader, DateReader)]

    def clock(position: int) -> str:
        return f"clock_of(&dates[{dates.index(position)}], cells[{names[position]}])"

    lines = []
    if dates:
        tests = " ||\n        ".join(f"fabs(cells[{names[position]}]) > {_FARTHEST:g}" for position in dates)
        lines += [
            f"if ({tests}) {{",
            f"    for (int k = 0; k < {schema.width}; k++) row[k] = INFINITY;",
            "    return;",
            "}",
        ]
    lines += [f"for (int k = 0; k < {schema.n_features}; k++) row[k] = cells[k];"]
    remarks = iter(names[schema.n_features :])
    for derived, place in schema.placed:
        if isinstance(derived, CalendarPart):
            value = f"{derived.part.replace(' ', '_')}_of({clock(derived.sources[0])})"
        elif isinstance(derived, TimeBetween):
            in_utc = all(getattr(schema.reader(source), "zone", None) for source in derived.sources)
            value = " - ".join(f"cells[{names[each]}]" if in_utc else clock(each) for each in derived.sources[::-1])
        else:
            value = f"cells[{next(remarks)}]"
        lines.append(f"row[{place.start}] = {value};")
    for reader in schema.columns:
        cell = f"row[{names[reader.position]}]"
        if not reader.is_feature:
            lines.append(f"{cell} = NAN;")
        elif isinstance(reader, DateReader) and reader.span is not None and not reader.declared:
            lines.append(f"{cell} = MIN(MAX({cell}, {float_text(reader.span[0])}), {float_text(reader.span[1])});")
    return lines


def _key(text: str) -> str:
    """`folded`, in the Unicode form in which each character can be folded by itself."""
    key = "".join(unicodedata.normalize("NFD", folded(letter)) for letter in text)
    return re.sub("[\u0300-\u036f]{2,}", lambda accents: "".join(sorted(accents[0])), key)


def _remarks_by_form(reader: Any) -> dict[str, float]:
    """The place of the remark for each usual form of a number, such as "<0" or "0kg"; see `mask_numbers`.

    The reader itself is asked, with a number that is unlikely to make a known remark. Other values have no remarks.
    """
    if not isinstance(reader, NumberReader) or reader.remarks is None:
        return {}
    number = "918273"
    units = [*itertools.chain(*map(spellings_of_unit, reader.units)), *reader.affixes]
    amounts = [number, *(form for unit in units for form in (f"{number} {unit}", f"{unit}{number}"))]
    texts = [bound.format(amount) for bound in _BOUNDS for amount in amounts]
    texts += [f"{number}e{sign}1" for sign in "+-"] + [f"-{amount}" for amount in amounts]
    texts += [number.join(reader.affixes)] * (len(reader.affixes) == 2)
    texts += [re.sub("[0-9]+", number, remark) for remark in reader.remarks.levels if re.search("[0-9]", remark)]
    forms: dict[str, float] = {}
    for text in texts:
        form = re.sub("[0-9]+", "0", re.sub(r"((?<![0-9])[-+]|[.,'])(?=[0-9])", "", _key(text).rstrip(".")))
        with contextlib.suppress(Unreadable):
            forms.setdefault(form, reader.remark_place(text))
    return forms


@cache
def _foldings() -> dict[str, str]:
    return {letter: key for letter in map(chr, range(1, 1 << 16)) if (key := _key(letter)) != letter}


def _rows(declared: str, rows: Iterable[tuple[Any, ...]], n_in_a_line: int = 1) -> str:
    """An array of structs."""
    writers: dict[type, Callable[[Any], str]] = {str: quoted, float: float_text}
    texts = ["{" + ", ".join(writers.get(type(field), str)(field) for field in row) + "}" for row in rows]
    lines = (", ".join(texts[at : at + n_in_a_line]) for at in range(0, len(texts), n_in_a_line))
    return f"static const {declared}[] = {listed(lines)}"


def _words(name: str, words: Iterable[str]) -> str:
    return f"static const char *const {name}[] = {listed(map(quoted, sorted(set(map(_key, words)))))}"


def _level_tables(cells: dict[int, Cell], forms: dict[int, dict[str, float]]) -> dict[str, str]:
    """A text is looked up as it is, then folded, then as a number, and then loosened; as by `LevelReader.value`."""
    exact: dict[tuple[int, str], float] = {}
    plain: dict[tuple[int, str], float] = {}
    loose: dict[tuple[int, str], float] = {}
    numbers, columns = [], []
    for column, (_, _, reader, source) in cells.items():
        for place, level in enumerate(reader.places):
            if plain.setdefault((column, _key(level)), place) != place:
                exact[column, level] = place
            kind, number = meaning(level)
            if kind != NUMBER:
                loose.setdefault((column, _key(loosest(level))), place)
            elif math.isfinite(number) and (len(level) < 16 or not number.is_integer()):
                middle = number if number.is_integer() else float(f"{number:.6g}")
                half = 0 if number.is_integer() else 5 * 10.0 ** (math.floor(math.log10(abs(middle))) - 6)
                numbers.append((column, middle - half, middle + half, place))
        blank = getattr(reader, "blank_level", None)
        blank = math.nan if blank is None else reader.places.index(blank)
        unknown = UNKNOWN if reader.is_category else math.nan
        of_other_forms = math.inf if isinstance(source, NumberReader) else math.nan
        columns.append((column, int(source is not None), blank, unknown, of_other_forms))
    by_form = {(column, form): place for column, places in forms.items() for form, place in places.items()}
    loose = {key: place for key, place in loose.items() if plain.get(key) != place}
    kinds = [
        sorted(((*key, place) for key, place in kind.items() if "\0" not in key[1]), key=lambda r: (r[0], utf8(r[1])))
        for kind in (exact, plain, loose, by_form)
    ]
    bare = replace(next(iter(cells.values())).reader, levels=())
    starts = ", ".join(map(str, np.cumsum([0, *map(len, kinds)])))
    return {
        "level_columns": _rows("level_column level_columns", columns),
        "levels": _rows("level levels", [row for kind in kinds for row in kind] or [(-1, "", 0)]),
        "level_starts": f"static const int level_starts[] = {{{starts}}};",
        "level_numbers": _rows("level_number level_numbers", numbers or [(-1, 0, 0, 0)]),
        "no_levels": _words("no_levels", (word for word in NO_VALUE if math.isnan(bare.value(word)))),
    }


def _date_tables(readers: dict[int, DateReader]) -> dict[str, str]:
    zones = {reader.zone: reader for reader in readers.values()}
    changes = {zone: _clock_changes(reader) for zone, reader in zones.items()}
    names = {zone: f"clock_changes_{number}" for number, zone in enumerate(zones)}
    rows = [
        f"{{{column}, {quoted(_order(reader))}, {reader.first_year}, {reader.zone is not None:d}, "
        f"{len(changes[reader.zone])}, {names[reader.zone]}}}"
        for column, reader in readers.items()
    ]
    return {
        "END_OF_CHANGES": f"#define END_OF_CHANGES {_END_OF_CHANGES}.0",
        **{names[zone]: "".join(table(names[zone], changes[zone])).strip() for zone in zones},
        "dates": f"static const date_column dates[] = {listed(rows)}",
        "no_dates": _words("no_dates", [*NO_VALUE, *NO_DAY]),
    }


def _order(reader: DateReader) -> str:
    """Of the day, the month and the year, as in "dmy"; or "" if that is not known. See `read_day`."""
    letters = [part[:1].lower() for part in (reader.format or "").split("%")[1:] if part[:1] in tuple("dmyY")]
    if sorted(letters) != ["d", "m", "y"]:
        return _ORDERS.get(reader.order, "")
    unmarked = re.match("(%[dmyY]){3}", reader.format or "")
    return "".join(letters) + ("" if not unmarked else "4" if "Y" in unmarked[0] else "2")


def _clock_changes(reader: DateReader) -> Array:
    """Each moment at which the zone's offset from UTC changes, with the new one. No two are within three days."""

    def offsets(quarters: Array) -> Array:
        return reader.local(quarters * float(_QUARTER)) - quarters * _QUARTER

    probes = np.arange(_FIRST_CHANGE // _QUARTER, _END_OF_CHANGES // _QUARTER, 256, dtype=np.int64)
    found = offsets(probes)
    at = np.flatnonzero(np.diff(found))
    last_before = probes[at]
    for step in (128, 64, 32, 16, 8, 4, 2, 1):
        last_before += step * (offsets(last_before + step) == found[at])
    moments = np.append(probes[0], last_before + 1)
    return np.column_stack([moments * _QUARTER, offsets(moments)]).astype(np.int64)
