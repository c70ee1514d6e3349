"""Dates, times and durations, and what is derived from them. `property_tests/test_spellings.py` has the spellings."""

import datetime
import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import csovo_numba as cs

from common import agreement, each
from tables import fitted_on, moments, read_as

WHEN = moments(800)


def seconds(texts):
    return [pd.Timestamp(text).timestamp() for text in texts]


@pytest.mark.parametrize(
    ("texts", "meant"),
    [
        (["Mon Apr  3 10:00:00 2023", "Sept 1st, 2023 at 5 pm"], ["2023-04-03 10:00", "2023-09-01 17:00"]),
        (["10/Oct/2020:13:55:36 -0700", "20200131T101500Z"], ["2020-10-10 20:55:36", "2020-01-31 10:15"]),
        (["2024-03", "Apr 2024", "05/2024", "Jun-24"], ["2024-03-01", "2024-04-01", "2024-05-01", "2024-06-01"]),
        (["25/03/55", "01/02/04", "13/12/80"], ["1955-03-25", "2004-02-01", "1980-12-13"]),
        (["2024\u5e743\u67085\u65e5", "2024-03-06 10:00 CET"], ["2024-03-05", "2024-03-06 10:00"]),
        (["13/01/2024", "2024-02-03", datetime.date(2024, 5, 6)], ["2024-01-13", "2024-02-03", "2024-05-06"]),
        (["12/31/2023 12:05 AM", "1/2/2024 12:05 p.m."], ["2023-12-31 00:05", "2024-01-02 12:05"]),
        ([f"24-01-{day:02}" for day in range(1, 29)], [f"2024-01-{day:02}" for day in range(1, 29)]),
        (["13.01.2023 15.04", "13/01/2023 - 15:04", "13.01.2023 15:04 Uhr"], ["2023-01-13 15:04"] * 3),
        (["13-Jan-23 03.04.05.000000 PM", "2023-01-13T15"], ["2023-01-13 15:04:05", "2023-01-13 15:00"]),
        (["2023-01-13 15:04:05 +0100 CET"], ["2023-01-13 14:04:05"]),
        (["3. M\u00e4rz 2023", "1 ao\u00fbt 2023", "5 de enero de 2024"], ["2023-03-03", "2023-08-01", "2024-01-05"]),
        (["2023Q2", "2023-Q3", "Q4 2023"], ["2023-04-01", "2023-07-01", "2023-10-01"]),
        ([f"{day}.1.23" for day in range(10, 20)], [f"2023-01-{day}" for day in range(10, 20)]),
        ([20240101150400 + second for second in range(9)], [f"2024-01-01 15:04:0{second}" for second in range(9)]),
        ([20240101 + day for day in range(9)], [f"2024-01-0{day + 1}" for day in range(9)]),
        ([str(20240101 + day) for day in range(9)], [f"2024-01-0{day + 1}" for day in range(9)]),
    ],
    ids=lambda texts: str(texts[0]),
)
def test_rarer_spellings(texts, meant):
    assert read_as(texts).tolist() == seconds(meant)


@pytest.mark.parametrize(
    ("texts", "meant"),
    [
        (["09:30", "2:15 PM", "23:59:59", datetime.time(1, 2, 3)], [34200, 51300, 86399, 3723]),
        (["0 days 01:00:00", "1 day, 2:00:00", "P0DT0H1M1.5S", "26:00:00"], [3600, 93600, 61.5, 93600]),
        (["59:10", "1:02:03"], [3550, 3723]),
        (["3:45", "22:30", "1:02:03"], [225, 1350, 3723]),
        (["2h 48m", "45m", "1 day 2 hours", "3 days"], [10080, 2700, 93600, 259200]),
        (["2h", "30m"], [7200, 1800]),
        (["P0D", "P-1DT23H0M0S", "PT5M"], [0, -3600, 300]),
    ],
    ids=str,
)
def test_times_of_day_and_durations(texts, meant):
    assert read_as(texts).tolist() == meant


def test_day_against_month_is_refused_with_the_settings_that_settle_it():
    texts = ["01/01/2024 09:00", "03/04/2024 10:30"]
    with pytest.raises(ValueError, match="column 'odd' holds '03/04/2024 10:30' at row 1") as error:
        read_as(texts)
    for spelling, meant in (("%d/%m/%Y", "2024-04-03 10:30"), ("%m/%d/%Y", "2024-03-04 10:30")):
        assert f"columns={{'odd': {spelling!r}}}" in str(error.value)
        assert read_as(texts, spelling)[1] == read_as(texts, spelling + " %H:%M")[1] == seconds([meant])[0]


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["13/01/2024", "01/13/2024"], "'01/13/2024' at row 1, but earlier dates have the day first"),
        (["23/01/13", "23/01/16", "23/01/20", "23/01/26"], "may be 2013-01-23 or 2023-01-13"),
        (["2024-01-01"] * 9 + ["2024-02-31"], "'2024-02-31' at row 9, which is no date"),
        (["2024-01-01 10:00+02:00", "2024-01-01 11:00"], "at row 1, without a time zone"),
    ],
)
def test_dates_that_disagree_are_refused(texts, message):
    with pytest.raises(ValueError, match=message):
        read_as(texts)


def test_the_order_of_training_is_saved(tmp_path):
    y = WHEN.dt.day_of_week >= 5
    fitted_on(WHEN.dt.strftime("%d/%m/%Y"), y).save(tmp_path / "model")
    model = cs.load(tmp_path / "model")
    assert model.predict({"odd": ["01/06/2030", "06/01/2031", "2030-06-01"]}).tolist() == [True, False, True]
    with pytest.raises(ValueError, match="other dates have the day first"):
        model.predict({"odd": "06/13/2030"})
    with pytest.raises(ValueError, match="may be 2030-06-01 or 2030-01-06"):
        fitted_on(WHEN, y).predict({"odd": "01/06/2030"})


PATTERNS = {
    "its hour": lambda when: (when.dt.hour >= 22) | (when.dt.hour < 6),
    "its weekday": lambda when: when.dt.day_of_week == 2,
    "its day of the month": lambda when: when.dt.day > 24,
    "its month": lambda when: when.dt.month.isin([12, 1, 7]),
}


@each("part", list(PATTERNS))
@each("in_order", [False, True])
def test_the_calendar_carries_over_to_later_years(part, in_order):
    when, later = moments(1200, 3 * 365), moments(500, seed=1, start="2031-01-01")
    when = when.sort_values(ignore_index=True) if in_order else when
    model = cs.CSOVO().fit({"opened": when}, PATTERNS[part](when))
    assert part in model.columns_["opened"]
    assert agreement(model.predict({"opened": later}), PATTERNS[part](later)) > 0.97


def test_a_weekday_that_matters_only_with_another_column_is_found():
    size = np.random.default_rng(0).normal(size=800)
    y = (size > 0) ^ (WHEN.dt.day_of_week >= 5)
    assert "its weekday" in cs.CSOVO(cs.Logistic()).fit({"opened": WHEN, "size": size}, y).columns_["opened"]


def test_the_time_between_two_dates():
    hours = np.random.default_rng(0).exponential(30, 800)

    def table(start):
        return {"placed": start, "sent": (start + pd.to_timedelta(hours, "h")).dt.strftime("%d %b %Y %H:%M")}

    model = cs.CSOVO().fit(table(WHEN), hours > 48)
    assert model.columns_["placed"] == "date; gives the time between it and 'sent'"
    assert agreement(model.predict(table(WHEN + pd.Timedelta(days=2000))), hours > 48) > 0.98


def test_a_birth_date_counts_by_its_size_and_an_answer_does_not_drift():
    born = moments(600, 50 * 365, start="1950-01-01")
    model = cs.CSOVO(cs.KernelSVM()).fit({"born": born}, born > "1980")
    assert model.columns_["born"].startswith("date; gives how late it is")
    assert agreement(model.predict({"born": born}), born > "1980") > 0.98
    assert len(set(model.decision_function({"born": ["2001-01-01", "2090-01-01"]}))) == 1


@each("in_order", [False, True])
def test_a_date_that_says_nothing_is_seldom_kept_even_with_bad_days(in_order):
    kept = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        when = moments(1500, 100, seed)
        when = when.sort_values(ignore_index=True) if in_order else when
        y = rng.random(1500) < rng.choice([0.1, 0.7], 366, p=[0.85, 0.15])[when.dt.day_of_year]
        model = cs.CSOVO(cs.SGDSVM()).fit({"when": when, "x": rng.normal(size=1500)}, y)
        kept += not model.columns_["when"].startswith("left out")
    assert kept <= 2


def test_a_date_that_is_left_out_changes_no_answer():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(800, 2)), columns=["a", "b"])
    y = X.a * X.b > 0
    dated = cs.CSOVO(cs.KernelSVM()).fit(X.assign(when=WHEN), y)
    expected = cs.CSOVO(cs.KernelSVM()).fit(X, y).decision_function(X)
    assert dated.decision_function(X.assign(when="no date at all")) == pytest.approx(expected, abs=0.01)


@each("form", [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas, lambda frame: frame.to_dict("records")])
def test_hours_are_those_of_the_zone_of_training_whatever_the_zone_of_a_new_row(form):
    when = WHEN.dt.tz_localize("UTC").dt.tz_convert("Europe/Oslo")
    frame = pd.DataFrame({"opened": when})
    model = cs.CSOVO(cs.Logistic()).fit(form(frame), when.dt.hour < 9)
    expected = model.encode(frame)
    assert np.floor(expected[:, 1]).tolist() == when.dt.hour.tolist()
    as_json = json.loads(frame.to_json(orient="records", date_format="iso"))
    for same in (form(frame.assign(opened=when.dt.tz_convert("Asia/Tokyo"))), as_json, frame.astype(str)):
        np.testing.assert_array_equal(model.encode(same), expected)
    with pytest.raises(ValueError, match=r"without a time zone, but the column's \w+ dates are in Europe/Oslo"):
        model.predict(form(frame.assign(opened=WHEN)))


def test_a_zone_is_refused_where_training_had_none_unless_it_is_utc():
    model = fitted_on(WHEN, WHEN.dt.hour < 9)
    np.testing.assert_array_equal(model.encode({"odd": WHEN.dt.tz_localize("UTC")}), model.encode({"odd": WHEN}))
    for later in (WHEN.dt.tz_localize("Asia/Tokyo"), "2024-01-01T10:00+09:00"):
        with pytest.raises(ValueError, match="in a time zone"):
            model.predict({"odd": later})


def test_a_word_among_dates_is_learnt():
    texts = WHEN.astype(str).where(np.arange(800) % 10 > 1, np.where(np.arange(800) % 2, "pending", "never"))
    assert fitted_on(texts, texts == "never").score({"odd": texts}, texts == "never") == 0


def test_a_date_may_be_declared_a_number_and_a_masked_one_is_blank():
    dates = np.ma.array(np.array(["2020-01-01", "2020-06-01", "2021-01-01"], "M8[ns]"), mask=[0, 1, 0])
    model = fitted_on(dates, columns={"odd": "number"})
    np.testing.assert_array_equal(model.encode({"odd": dates})[:, 0], [1577836800, np.nan, 1609459200])
    assert model.encode({"odd": "2030-01-01"}).tolist() == [seconds(["2030-01-01"])]


@each("form", [dict, pd.DataFrame])
@each("cell", [int, str])
def test_stand_ins_among_dates_that_are_whole_numbers(form, cell):
    days = [*map(int, WHEN.dt.strftime("%Y%m%d")[:-2]), 0, 99991231]
    X, y = form({"day": list(map(cell, days))}), WHEN.dt.day_of_week >= 5
    assert agreement(cs.CSOVO(cs.Logistic()).fit(X, y).predict(X), y) > 0.99


@each("zone", ["Europe/Oslo", "America/Toronto", "Australia/Melbourne"])
@each("cell", [str, datetime.datetime.fromisoformat])
def test_offsets_that_follow_summer_time_give_the_hour_as_it_is_written(zone, cell):
    when, later = (times.dt.tz_localize("UTC").dt.tz_convert(zone) for times in (WHEN, moments(200, start="2025")))
    model = fitted_on([cell(moment.isoformat()) for moment in when], when.dt.hour < 9)
    assert np.floor(model.encode({"odd": later.astype(str)})[:, 1]).tolist() == later.dt.hour.tolist()


def test_the_names_of_zones_are_learnt_if_they_differ():
    texts = WHEN.astype(str) + np.tile([" EST", " PST"], 400)
    assert fitted_on(texts).score({"odd": texts}, np.arange(800) % 2) == 0


@pytest.mark.filterwarnings("ignore:.*epoch")
@each("date_format", ["iso", "epoch"])
def test_json_as_pandas_writes_it(date_format):
    frame = pd.DataFrame({"opened": WHEN})
    model = cs.CSOVO(cs.Logistic()).fit(frame, WHEN.dt.hour < 9)
    records = json.loads(frame.to_json(orient="records", date_format=date_format))
    np.testing.assert_array_equal(model.encode(records), model.encode(frame))
    with pytest.raises(ValueError, match="date_format='iso'"):
        model.predict({"opened": 1_700_000_000})


def test_dates_that_are_declared_levels_are_known_as_text():
    days = pd.to_datetime(["2024-01-01", "2024-02-01"] * 20)
    model = fitted_on(days, categorical=["odd"])
    assert model.predict({"odd": ["2024-02-01T00:00:00.000", "2024-01-01"]}).tolist() == [1, 0]
