"""A C program builds the very row that `encode` gives, from the texts of levels and from time stamps."""

import datetime
import unicodedata

import numpy as np
import pandas as pd
import pytest

import csovo_numba as cs

import pins
from common import ROOT
from compiled_c import InC, needs_compiler
from tables import moments

pytestmark = [needs_compiler, pytest.mark.filterwarnings("ignore::csovo_numba.InputWarning")]
BLANKS = [None, "", "  ", "NaN", "N/A", "null", "None", "NA", "<NA>", "#N/A"]
WORDS = ["web", "Phone call", "Straße", "Zürich", "Hà Nội", "ΟΔΌΣ", "東京", "Inc.", "(0.0, 25.0]", "unknown"]
NUMBERS = [3, 10, -2, 0, 1, 0.1, 2.5, 1234567, 1 / 3]


def fitted(table, y, **settings):
    return cs.CSOVO(cs.Logistic(), **settings).fit(table, y)


def spellings(level):
    text = str(level)
    wide = "".join(chr(ord(letter) + 0xFEE0) if "!" <= letter <= "~" else letter for letter in text)
    same = [text.upper(), text.lower(), f" {text}\r\n", f"\ufeff{text}\u00a0", unicodedata.normalize("NFD", text)]
    if isinstance(level, str):
        same += [text.replace("ộ", "ô\u0323")]
        same += [wide, text.replace(" ", ""), f"{text}.", text.rstrip("."), text.replace(".0", "")]
    else:
        same += [repr(float(level)), f"{level:e}", f"{level:+}", f"{level:09}", repr(float(np.float32(level)))]
    return [text, *same, f"{text}7", f"x{text}", text[:-1], text * 300]


@pytest.mark.parametrize(
    ("column", "settings"),
    [
        (WORDS, {}),
        (NUMBERS, {"categorical": ["kind"]}),
        (["a", "A", "a ", "None", "b"], {"categorical": ["kind"]}),
        (pd.Categorical(["low", "mid", "high"], ["low", "mid", "high"], ordered=True), {}),
        ([datetime.date(2024, 1, day) for day in (1, 2)], {"categorical": ["kind"]}),
    ],
    ids=["words", "numbers", "declared", "ordered", "days"],
)
def test_levels_as_people_spell_them(column, settings, tmp_path):
    table = pd.concat([pd.DataFrame({"size": 1.0, "kind": column})] * 20, ignore_index=True)
    model = fitted(table, np.arange(len(table)) % 2, **settings)
    code = InC(model, tmp_path)
    levels = [str(level) if isinstance(level, datetime.date) else level for level in column]
    texts = [*BLANKS, "true", "False", "new", *(text for level in levels for text in spellings(level))]
    if isinstance(column[0], datetime.date):
        texts = [*levels, "2024-01-02T00:00:00", "2024-01-03", *BLANKS]
    expected = model.encode({"size": [1] * len(texts), "kind": texts})[:, 1]
    found = [code.level(1, text) for text in texts]
    assert [text for text, a, b in zip(texts, found, expected) if not np.array_equal(a, b, equal_nan=True)] == []
    assert code.level(0, "web") == code.level(2, "web") == np.inf


def test_the_levels_of_a_model_of_release_1_1(tmp_path):
    model, table = cs.load(ROOT / "tests/compatibility/releases/1.1.0/raw-linear.csovo"), pins.data("raw")[0]
    code, rows = InC(model, tmp_path), model.encode(table)
    places = [place for place, about in enumerate(model.columns_.values()) if about.startswith("category")]
    assert places
    for place in places:
        texts = [None if pd.isna(cell) else str(cell) for cell in table[model.feature_names_in_[place]]]
        assert np.array_equal([code.level(place, text) for text in texts], rows[:, place], equal_nan=True)


def calendar_model(zone, format="%Y-%m-%dT%H:%M:%S%z"):
    """Its labels follow every part of a date, the time until another, and the size of a third."""
    start, born = moments(6000, days=4 * 365), moments(6000, days=50 * 365, seed=2, start="1950-01-01")
    start = start.dt.tz_localize("UTC").dt.tz_convert(zone) if zone else start
    wait = np.random.default_rng(1).integers(1, 10**6, len(start))
    parts = start.dt.hour < 12, start.dt.day_of_week < 3, start.dt.day < 15, start.dt.month < 7, born.dt.year < 1975
    table = pd.DataFrame({"start": start, "end": start + pd.to_timedelta(wait, "s"), "born": born})
    table = table if zone else table.apply(lambda column: column.dt.strftime(format))
    model = fitted(table, sum(part.to_numpy(int) for part in parts) + (wait > 5e5) > 3)
    derived = model._model.schema.derived
    assert {getattr(each, "part", "between") for each in derived} == {
        "hour",
        "weekday",
        "day of the month",
        "month",
        "between",
    }
    return model


@pytest.mark.parametrize("zone", [None, "UTC", "Europe/Berlin", "Australia/Lord_Howe"])
def test_time_stamps_from_any_century_and_around_each_change_of_the_clocks(zone, tmp_path):
    model = calendar_model(zone)
    code, rng = InC(model, tmp_path), np.random.default_rng(0)
    changes = [
        np.datetime64(day, "s").astype(np.int64) for day in ("2024-03-30", "2024-04-05", "2024-10-05", "2024-10-26")
    ]
    seconds = np.concatenate(
        [rng.integers(-(2 * 10**9), 25 * 10**10, 300), *(start + 900 * np.arange(200) - 1 for start in changes)]
    )
    cells = np.column_stack([seconds, seconds + 86400 * 100, rng.integers(-(10**9), 2 * 10**9, len(seconds))]) * 1.0
    suffixes = "Z" * bool(zone), "Z" * bool(zone), ""
    texts = [[f"{np.datetime64(int(cell), 's')}{end}" for cell, end in zip(row, suffixes)] for row in cells]
    cells[0, 0], cells[1, 2], texts[0][0], texts[1][2] = np.nan, np.nan, "", None
    read = [[code.time(place, text) for place, text in enumerate(row)] for row in texts]
    assert np.array_equal(read, cells, equal_nan=True)
    expected = model.encode(pd.DataFrame(texts, columns=["start", "end", "born"]))
    assert np.array_equal(code.encode(cells), expected, equal_nan=True)
    assert code.predict(code.encode([[0, np.inf, 0], [-1e300, 0, 0]])).tolist() == [-1, -1]


STAMPS = ["2024-02-29", "2023-02-29", "2024-13-01", "2024/3/4", "20240304", "2024-03-04x", "1709528767", "--", "N/A"]
STAMPS += ["03/04/2024", "13/04/2024", "04/13/2024", "3.4.2024 5:06", "13/04/24", "13-04-70", "0000-00-00"]
STAMPS += [f"2024-03-04 {time}" for time in ("05:06\r", "24:00", "05:61", "5:06 pm", "12:06 AM", "13:06 PM")]
STAMPS += [f"2024-07-04T05:06:07{end}" for end in ("", ".25", "Z", " UTC", "+01:00", "-0330", "+02", ",5")]
STAMPS += ["2024-03", "2024/03", "2024-3", "2024-13", "2024Q2", "2024-Q4", "2024Q5", "2024Q", "2024", "2024030"]
STAMPS += ["20240304T050607", "20240304050607", "2024-03-04T05", "2024-03-04 05", "2024-03-04T"]


@pytest.mark.parametrize(
    ("zone", "format"),
    [("Europe/London", ""), (None, "%Y-%m-%d %H:%M"), (None, "%d/%m/%Y %H:%M"), (None, "%m/%d/%y %H:%M")],
)
def test_a_time_stamp_is_read_as_in_python_or_refused_as_there(zone, format, tmp_path):
    model = calendar_model(zone, format)
    code = InC(model, tmp_path)
    for text in STAMPS:
        try:
            expected = model._same_table(model._model, {"start": text, "end": None, "born": None}, False).values[0, 0]
        except ValueError:
            expected = np.inf
        assert np.array_equal(code.time(0, text), expected, equal_nan=True), text
    assert code.time(3, STAMPS[0]) == code.time(0, "4 March 2024") == np.inf


@pytest.mark.parametrize("format", ["%d%m%Y", "%m%d%Y", "%y%m%d", "%Y%m%d"])
def test_days_without_marks_are_read_in_their_columns_format(format, tmp_path):
    days = moments(300, days=4 * 365).dt.floor("D")
    texts = days.dt.strftime(format).tolist()
    code = InC(fitted({"day": texts}, days.dt.month < 7, columns={"day": format}), tmp_path)
    assert [code.time(0, text) for text in texts] == [day.timestamp() for day in days]


@pytest.mark.parametrize(
    ("value", "remarks", "new", "unknown_forms"),
    [
        ("{}", ["<20", "65+", "withheld"], ["< 18", "\u226570", ">9", "-3.5", "1,200.5", "1e-05", "no"], ["10-20"]),
        ("{}", ["ca. 50", "12 (est.)", "V57", "5-10"], ["CA. 50", "ca. 7", "V58", "10-20", "7."], ["E849"]),
        ("${}.50", ["\u20ac5.00", "<$1"], ["7.25 EUR", "-\u20ac2", "USD 7", "<\u20ac3", "<2", "8"], ["\u00a35"]),
        ("{} kg", [">100 kg", "refused"], ["> 220 lb", "500g", "90"], ["2 m"]),
        ("2024-03-{} 05:06", ["pending"], ["Pending", "never", "2025-01-01T00:00:00.123456Z"], []),
        ("1:{}:00", ["did not finish"], ["2:03", "dns"], []),
    ],
    ids=["bounds", "texts", "currencies", "units", "dates", "durations"],
)
def test_a_remark_is_read_from_the_whole_text_of_its_cell(value, remarks, new, unknown_forms, tmp_path):
    texts = [value.format(number) for number in range(10, 30)] * 6 + remarks * 4
    model = fitted({"cell": texts}, [text in remarks for text in texts])
    code = InC(model, tmp_path)
    assert code.names("column", "COLUMNS") == ["cell", "cell remark"]
    texts = [*dict.fromkeys(texts), *new, *BLANKS]
    expected, found = model.encode({"cell": texts})[:, -1], [code.level(1, text) for text in texts]
    assert [text for text, a, b in zip(texts, found, expected) if not np.array_equal(a, b, equal_nan=True)] == []
    assert all(code.level(1, text) == np.inf for text in unknown_forms)


def test_a_row_takes_its_remarks_and_drops_what_is_not_used(tmp_path):
    ages = [text for age in range(20, 50) for text in ("<20", str(age), str(age + 30), "withheld")]
    model = fitted({"age": ages, "id": np.arange(120)}, [1, 0, 0, 2] * 30, columns={"id": "ignore"})
    code, texts = InC(model, tmp_path), ["<20", "20", "Withheld"]
    cells = [[age, 7, code.level(2, text)] for age, text in zip([20, 20, np.nan], texts)]
    assert np.array_equal(code.encode(cells), model.encode({"age": texts}), equal_nan=True)
