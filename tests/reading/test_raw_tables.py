"""Tables with text, categories, booleans, dates and blanks, from every library."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse as sp

import csovo_numba as cs
from csovo_numba._tables.raw import as_raw
from csovo_numba._tables.reading import first_table

from common import ESTIMATORS, LEARNERS, MATRIX, agreement, blobs, each
from tables import FORMS, orders, records

COLUMNS, y = orders()
NEW, y_new = orders(seed=1)


def read(X, categorical=None):
    return first_table(as_raw(X), None, categorical)


@each("form", FORMS)
def test_every_form_is_read_as_the_same_numbers(form):
    epoch = datetime.datetime(1970, 1, 1)
    expected = [
        [["blue", "green", "red"].index(colour) for colour in COLUMNS["colour"]],
        [shop and int(shop[-1]) for shop in COLUMNS["shop"]],
        COLUMNS["weight"],
        COLUMNS["count"],
        COLUMNS["gift"],
        [(placed - epoch).total_seconds() for placed in COLUMNS["placed"]],
        [wait.total_seconds() for wait in COLUMNS["wait"]],
    ]
    table = read(form(COLUMNS))
    assert table.schema.names == tuple(COLUMNS)
    np.testing.assert_array_equal(table.values, np.array(expected, float).T)


@each("form", FORMS)
def test_a_model_of_one_form_answers_any_other(form):
    model = cs.CSOVO(cost_matrix=MATRIX, time=False).fit(COLUMNS, y)  # folds in time go by the zone's own days
    expected = model.decision_function(NEW)
    assert np.array_equal(model.decision_function(form(NEW)), expected)
    assert np.array_equal(model.fit(form(COLUMNS), y).decision_function(NEW), expected)


@each("method", ESTIMATORS)
def test_every_estimator_learns_from_text_and_has_its_certificate(method):
    k = 2 if method is cs.WeightedBinary else 3
    (X, y), (X_new, y_new) = orders(k=k), orders(k=k, seed=1)
    model = method().fit(pl.DataFrame(X), y)
    assert agreement(model.predict(X_new), y_new) > 0.85
    assert model.feature_names_in_.tolist() == list(X)
    if method not in (cs.MinimumRisk, cs.CostSensitiveCV):
        assert cs.theory.certificate(model, pd.DataFrame(X_new), y_new).holds


@each("learner", LEARNERS)
def test_every_learner_learns_from_text(learner):
    assert agreement(cs.CSOVO(learner).fit(COLUMNS, y).predict(NEW), y_new) > 0.8


def test_compare_gives_every_form_the_same_folds_and_costs():
    methods = {"kernel": cs.CSOVO(), "linear": cs.MinimumRisk(cs.Logistic())}
    results = [cs.compare(form(COLUMNS), y, cost_matrix=MATRIX, methods=methods) for form in (records, pa.table)]
    first, second = ({row.method: row.mean_cost for row in result} for result in results)
    assert first == second and first["kernel"] < 0.6 * MATRIX[y].mean(axis=0).min()


def test_one_record_is_a_table_of_one_row_whatever_the_order_of_its_fields():
    model = cs.MinimumRisk(cost_matrix=MATRIX).fit(pd.DataFrame(COLUMNS), y)
    for record, expected in zip(records(NEW)[:15], model.predict_proba(NEW)):
        chances = model.predict_proba(dict(reversed(record.items())))
        assert chances.shape == (1, 3) and chances[0] == pytest.approx(expected, abs=1e-6)


def test_records_of_text_are_read_like_numbers():
    plain = {name: COLUMNS[name] for name in ("colour", "shop", "weight", "count", "gift")}
    as_text = [{name: "" if cell is None else str(cell) for name, cell in row.items()} for row in records(plain)]
    np.testing.assert_array_equal(read(as_text).values, read(plain).values)


@each(
    "column",
    [
        pd.Categorical(["L", "S", None, "M"], ["S", "M", "L"], ordered=True),
        pl.Series(["L", "S", None, "M"], dtype=pl.Enum(["S", "M", "L"])),
        pa.DictionaryArray.from_arrays(pa.array([2, 0, None, 1]), ["S", "M", "L"], ordered=True),
    ],
)
def test_an_ordered_categorical_keeps_its_order(column):
    table = read({"size": column})
    np.testing.assert_array_equal(table.values[:, 0], [2, 0, np.nan, 1])
    assert not table.schema.categories


@each("categorical", [["ward"], "ward", [0], {0}])
def test_categorical_names_columns_of_codes(categorical):
    ward = np.arange(400) % 8
    X, y = pd.DataFrame({"ward": ward}), ward % 2
    model = cs.CSOVO(cs.Logistic(), categorical=categorical).fit(X, y)
    assert agreement(model.predict(X), y) == agreement(model.predict({"ward": ward.astype(str)}), y) == 1
    assert agreement(cs.CSOVO(cs.Logistic()).fit(X, y).predict(X), y) < 0.7


@pytest.mark.parametrize(
    ("X", "categorical", "message"),
    [
        (COLUMNS, ["color"], "categorical names 'color', but X has the columns"),
        (COLUMNS, [7], "categorical names 7"),
        (COLUMNS, [True, False], "not be True, False or a mask"),
        (sp.csr_matrix(np.ones((240, 2))), [0], "X is sparse"),
        ({"a": [1.0] * 240, "b": [1.0] * 239}, None, r"X\['a'\] has 240 cells, but X\['b'\] has 239"),
        ({"a": [1.0] * 239 + [np.inf], "b": ["x"] * 240}, None, "inf at row 239, column 'a'"),
        ({"a": [["x"]] * 240}, None, "column 'a' has another"),
        ([{"a": 1}] * 239 + [[1]], None, "row 239 is a list"),
        (pl.LazyFrame(COLUMNS), None, r"X\.collect\(\)"),
    ],
)
def test_a_bad_table_is_refused_and_the_earlier_fit_stays(X, categorical, message):
    model = cs.CSOVO().fit(COLUMNS, y)
    before = model.decision_function(NEW)
    with pytest.raises((ValueError, TypeError), match=message):
        model.set_params(categorical=categorical).fit(X, y)
    assert np.array_equal(model.decision_function(NEW), before)


def test_a_missing_field_is_named():
    model, record = cs.CSOVO().fit(COLUMNS, y), records(COLUMNS)[1]
    del record["count"]
    with pytest.warns(cs.InputWarning, match="column 'count' is blank at row 0"):
        model.predict(record)
    with pytest.raises(ValueError, match="X has no column 'count'"):
        model.predict({name: [cell] for name, cell in record.items()})


@each("learner", [None, cs.Logistic(), cs.SGDSVM()])
def test_being_blank_may_carry_signal(learner):
    X = np.random.default_rng(0).normal(size=(400, 2))
    y = np.arange(400) % 2
    X[y == 1, 0] = np.nan
    assert agreement(cs.CSOVO(learner).fit(X[:200], y[:200]).predict(X[200:]), y[200:]) > 0.97


def test_a_column_that_was_all_blank_is_ignored():
    model = cs.CSOVO().fit({**COLUMNS, "note": [None] * 240}, y)
    blank, filled = (model.decision_function({**NEW, "note": [note] * 240}) for note in (None, "fragile"))
    assert np.array_equal(blank, filled) and agreement(blank.argmax(axis=1), y_new) > 0.85


@each("dtype", [np.float32, np.float64])
@each("order", ["C", "F"])
def test_a_numeric_array_is_not_copied(dtype, order):
    X = np.asarray(blobs()[0], dtype, order=order)
    assert np.shares_memory(read(X).values, X)


def test_a_cost_matrix_in_an_arrow_table():
    names = np.array(["c", "a", "b"])
    table = pa.table({"true": names, **dict(zip(names.tolist(), MATRIX.T))})
    expected = cs.CSOVO(cost_matrix=MATRIX, classes=names).fit(COLUMNS, names[y])
    assert cs.CSOVO(cost_matrix=table).fit(COLUMNS, names[y]).score(NEW, names[y_new]) == pytest.approx(
        expected.score(NEW, names[y_new])
    )


def test_per_example_costs_in_an_arrow_table_are_matched_by_name():
    table = pa.table({"c": MATRIX[y, 2], "a": MATRIX[y, 0], "b": MATRIX[y, 1]})
    expected = cs.CSOVO(classes=list("abc")).fit(COLUMNS, costs=MATRIX[y]).predict(NEW)
    assert np.array_equal(cs.CSOVO(classes=list("abc")).fit(COLUMNS, costs=table).predict(NEW), expected)


GROUP = np.arange(90) % 3


def test_categorical_takes_the_order_from_an_enum():
    X = pl.DataFrame({"colour": pl.Series(np.array(list("rgb"))[GROUP], dtype=pl.Enum(list("rgb")))})
    middle = GROUP == 1
    assert cs.CSOVO(cs.Logistic()).fit(X, middle).score(X, middle) < -0.3
    assert cs.CSOVO(cs.Logistic(), categorical=["colour"]).fit(X, middle).score(X, middle) == 0


def test_an_ordered_categorical_of_rising_numbers_stays_numbers():
    model = cs.CSOVO(cs.Logistic())
    numbers = pd.DataFrame({"size": 10.0 * GROUP**2})
    between = pd.DataFrame({"size": [1, 11, 39]})
    expected = model.fit(numbers, GROUP).decision_function(between)
    model.fit(numbers.astype(pd.CategoricalDtype([0.0, 10.0, 40.0], ordered=True)), GROUP)
    assert np.array_equal(model.decision_function(between), expected)


@each("standardize", [True, False])
def test_a_categorical_of_numbers_is_otherwise_categories(standardize):
    X = pd.DataFrame({"code": pd.Categorical(GROUP)})
    assert cs.CSOVO(cs.Logistic(), standardize=standardize).fit(X, GROUP == 1).score(X, GROUP == 1) == 0


@pytest.mark.parametrize("labels", [[2020, 2021], [1, 0], [("a", "mean"), ("a", "std")]], ids=str)
def test_labels_that_are_not_text_align_records_and_shuffled_frames(labels, tmp_path):
    X = pd.DataFrame(dict(zip(labels, [GROUP, np.arange(90) % 7])))
    cs.CSOVO(cs.Logistic()).fit(X, GROUP).save(tmp_path / "model")
    model = cs.load(tmp_path / "model")
    assert model.score(X.iloc[:, ::-1].to_dict("records"), GROUP) == 0
    assert model.score(X.set_axis([7, 8], axis=1), GROUP) == 0
    assert model.score(X.iloc[:, ::-1], GROUP) == 0


def test_series_with_different_indexes_are_refused():
    column = pd.Series(GROUP)
    with pytest.raises(ValueError, match="have different indexes"):
        cs.CSOVO().fit({"a": column, "b": column.sort_values()}, GROUP)


def test_repeated_entries_of_a_boolean_matrix_are_true():
    X = sp.csr_array((np.ones(3, bool), [0, 0, 1], [0, 2, 3]), shape=(2, 2))
    assert np.array_equal(cs.CSOVO(cs.Logistic()).fit(np.eye(2), [0, 1]).encode(X), np.eye(2))
