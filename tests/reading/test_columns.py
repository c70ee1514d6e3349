"""`columns`, `columns_`, and how the columns of new rows are matched."""

import io
import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import csovo_numba as cs
from csovo_numba import kernels

from common import ESTIMATORS, each
from tables import moments, tickets

TEXTS, TOPIC = tickets(500)
RNG = np.random.default_rng(1)
WHEN, AMOUNT = moments(500, seed=2), RNG.lognormal(6.5, 1, 500)
X = pd.DataFrame(
    {
        "ticket": [f"T{n}" for n in range(500)],
        "opened": WHEN.dt.strftime("%d.%m.%Y %H:%M"),
        "amount": [f"${value:,.2f}" if value > 200 else "<$200" for value in AMOUNT],
        "note": TEXTS,
        "shop": RNG.choice(["Web", "Oslo", None], 500),
        "items": RNG.integers(5, size=500),
    }
)
y = (TOPIC == 0) | (WHEN.dt.day_of_week >= 5) | (AMOUNT > 2000)


@pytest.fixture(scope="module")
def model():
    return cs.CSOVO().fit(X, y)


def test_columns_says_how_each_was_read(model):
    lines = repr(model.columns_).splitlines()
    assert [line.split()[0] for line in lines] == ["column", *X]
    assert model.columns_["ticket"].startswith("left out: ids")
    assert model.columns_["opened"] == "date: day first; gives its weekday"
    assert model.columns_["amount"].startswith("number: written as 1,234.5, in $; gives what else")
    assert [model.columns_[name] for name in ("shop", "items")] == ["category: 2 levels", "number"]
    assert pickle.loads(pickle.dumps(model)).columns_ == model.columns_


def test_a_name_stays_text_in_a_notebook_and_a_wide_table_is_short():
    shown = cs.CSOVO().fit({"<script>": [1, 2]}, [0, 1]).columns_._repr_html_()
    assert "&lt;script&gt;" in shown and "<script>" not in shown
    wide = cs.CSOVO(cs.SGDSVM(), categorical=[7]).fit(np.eye(4, 5000), [0, 1, 0, 1]).columns_
    assert repr(wide).splitlines()[1:] == ["7           category: 1 level", "4,999 more  number"] and len(wide) == 5000


@each("method", ESTIMATORS)
def test_every_estimator_takes_columns_and_saves_them(method, tmp_path):
    columns = {"note": "ignore", "items": "category", "opened": "%d.%m.%Y %H:%M", 2: "1,234.5"}
    model = method(cs.SGDSVM(), columns=columns, time=False).fit(X, y)
    model.save(tmp_path / "model")
    loaded = cs.load(tmp_path / "model")
    assert loaded.columns == columns and loaded.columns_ == model.columns_
    assert model.columns_["note"].startswith("left out") and model.columns_["items"] == "category: 5 levels"
    assert np.array_equal(loaded.decision_function(X), model.decision_function(X))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"columns": ["note"]}, "columns must be a dict"),
        ({"columns": {"notes": "words"}}, "columns names 'notes', but X has the columns"),
        ({"columns": {"note": "text"}}, "columns gives 'note' the reading 'text'. It must be"),
        ({"columns": {"amount": "1,234"}}, "the reading '1,234'"),
        ({"columns": {"opened": "%m.%d.%Y"}}, "column 'opened' holds .* which is no date of the format '%m.%d.%Y'"),
        ({"columns": {"shop": "%Y"}}, "column 'shop' holds .* no date"),
        ({"columns": {"items": "words"}, "categorical": "items"}, "but it is also a 'category'"),
        ({"time": "closed"}, "time names 'closed'"),
        ({"time": "shop"}, "neither dates nor numbers"),
        ({"time": True}, "time must be the name of a column"),
        ({"time": WHEN}, "but is a Series"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(ValueError, match=message):
        cs.CSOVO(**settings).fit(X, y)


FORMS = [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas, lambda frame: frame.to_dict("list")]
FORMS += [lambda frame: json.loads(frame.to_json(orient="records"))]


@each("form", FORMS)
def test_columns_are_matched_by_name_and_others_ignored(model, form):
    other = X[list(X)[:0:-1]].assign(extra=1.5)
    assert np.array_equal(model.decision_function(form(other)), model.decision_function(X))


def test_a_row_fares_the_same_alone_and_exported(model):
    expected = model.decision_function(X)
    assert [model.decision_function(record)[0] for record in X[:40].to_dict("records")] == expected[:40].tolist()
    out = np.empty(len(X), np.int64)
    kernels.predict(model.export(), model.encode(X), out)
    assert np.array_equal(model.classes_[out], model.predict(X)) and model.score(X, y) > -0.03


@pytest.mark.parametrize(("name", "typo"), [("shop", "shpo"), ("shop", "Shop"), ("items", "pieces")])
def test_a_misspelt_field_is_caught_alone_and_in_a_batch(model, name, typo):
    records = X[:3].to_dict("records")
    records[2][typo] = records[2].pop(name)
    for given, row in ((records, 2), (records[2:], 0)):
        with pytest.raises(ValueError, match=f"field {typo!r} at row {row}, .* but lacks {name!r}"):
            model.predict(given)
    for given in (records[2], X.rename(columns={name: typo})):
        with pytest.raises(ValueError, match=f"(?s){name}.*{typo}|{typo}.*{name}"):
            model.predict(given)


def test_a_record_may_lack_a_field_that_was_blank_in_training_and_have_another(model):
    record = X[:1].to_dict("records")[0] | {"shop": None}
    expected = model.decision_function(record)
    del record["shop"]
    for given in ([record | {"trace": "abc"}], record | {"trace": "abc"}, record | {"tags": ["a", "b"], "meta": {}}):
        assert model.decision_function(given) == expected


def test_a_column_that_is_there_twice_is_refused(model):
    with pytest.raises(ValueError, match="two columns named 'items'"):
        model.predict(pd.concat([X, X[["items"]]], axis=1))


@each("separator", [";", "\t", "|"])
def test_a_file_that_was_read_with_the_wrong_separator_is_refused(separator):
    table = pd.read_csv(io.StringIO(X[["ticket", "items"]].to_csv(sep=separator, index=False)))
    with pytest.raises(ValueError, match=r"Read its file again, with .* as the separator"):
        cs.CSOVO().fit(table, y)
    assert cs.CSOVO().fit({"Notes, if any": TEXTS}, TOPIC).score({"Notes, if any": TEXTS}, TOPIC) > -0.02


def test_an_ignored_field_of_one_record_may_hold_a_list():
    model = cs.CSOVO(columns={"tags": "ignore"}).fit([{"size": size, "tags": ["new"]} for size in (1, 9)], [0, 1])
    assert model.predict({"size": 8, "tags": ["new", "red"]}).tolist() == [1]


def test_what_comes_into_a_column_that_the_first_batch_left_blank():
    first = {"x": AMOUNT, "late": [None] * 500}
    model = cs.CSOVO(cs.SGDSVM()).partial_fit(first, TOPIC, classes=[0, 1, 2])
    before = model.decision_function(first)
    for late in (TEXTS, np.datetime64("2024-01-01") + np.arange(500)):
        with pytest.raises(ValueError, match="'late' was blank in the first batch"):
            model.partial_fit(first | {"late": late}, TOPIC)
    assert np.array_equal(model.decision_function(first), before)
    model.partial_fit(first | {"late": ["<5", *(f"${value:.2f}" for value in AMOUNT[1:])]}, TOPIC)
    assert model.encode({"x": 1, "late": "$7.50"}).tolist() == [[1, 7.5]]


@each(("reading", "cell", "value"), [("1.234,5", "1,250", 1.25), ("number", "1970-01-02", 86400)])
def test_a_reading_waits_for_the_batch_that_fills_its_column(reading, cell, value, tmp_path):
    first = {"x": AMOUNT, "late": [None] * 500}
    cs.CSOVO(cs.SGDSVM(), columns={"late": reading}).partial_fit(first, TOPIC).save(tmp_path / "model")
    model = cs.load(tmp_path / "model").partial_fit(first | {"late": [cell] * 500}, TOPIC)
    assert model.encode({"x": 1, "late": cell}).tolist() == [[1, value]]


def test_bands_that_pandas_cut_may_come_through_arrow():
    table = pa.table(pd.DataFrame({"band": pd.cut(AMOUNT, [0, 500, 1000, np.inf])}))
    assert cs.CSOVO().fit(table, AMOUNT > 500).score(table, AMOUNT > 500) == 0
