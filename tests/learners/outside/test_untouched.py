"""What another library's classifier is handed, with and without `Untouched`."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import csovo_numba as cs

from common import MATRIX, agreement, each
from tables import arrow, orders, pandas_categories, polars, records

COLUMNS, y = orders()
FRAME = pandas_categories(COLUMNS)


def spy(seen):
    """A classifier that lists the tables that it and its copies are given."""

    class Spy:
        def fit(self, X, y, sample_weight=None):
            seen.append(X)

        def predict(self, X):
            seen.append(X)
            return np.zeros(len(X), int)

    return Spy()


def by_colour():
    return make_pipeline(make_column_transformer((OneHotEncoder(), ["colour"])), LogisticRegression())


@each("method", [cs.CSOVO, cs.FilterTree, cs.CostSensitiveCV])
def test_untouched_hands_over_rows_of_the_very_frame(method):
    seen = []
    frame = FRAME.assign(id=[f"order {n}" for n in range(len(y))], level=np.inf).set_index(np.arange(len(y))[::-1])
    method(cs.Untouched(spy(seen)), cost_matrix=MATRIX).fit(frame, y).predict(frame)
    assert len(seen) >= 4
    for given in seen:
        pd.testing.assert_frame_equal(given, frame.loc[given.index])


@each("form", [polars, arrow, records])
def test_untouched_keeps_the_container(form):
    seen, X = [], form(COLUMNS)
    cs.CSOVO(cs.Untouched(spy(seen))).fit(X, y).predict(X)
    assert {type(given) for given in seen} == {type(X)}
    assert {len(given) for given in seen} == {160, 240}


def test_without_it_a_classifier_gets_complete_standardised_numbers():
    seen = []
    cs.CSOVO(spy(seen)).fit(FRAME, y).predict(FRAME)
    given = seen[-1]
    assert given.dtype == np.float64 and np.isfinite(given).all()
    count = given[:, list(FRAME).index("count")]
    assert count.mean() == pytest.approx(0) and count.std() == pytest.approx(1)


def test_the_probabilities_are_those_of_the_classifier_alone():
    frame = FRAME[["colour", "shop", "weight"]]
    trees = HistGradientBoostingClassifier(max_iter=10, categorical_features="from_dtype")
    model = cs.MinimumRisk(cs.Untouched(trees)).fit(frame, y)
    assert model.predict_proba(frame) == pytest.approx(trees.fit(frame, y).predict_proba(frame), abs=1e-6)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict(frame), model.predict(frame))


def test_a_fitted_pipeline_takes_the_frame_too():
    pipeline = by_colour().fit(FRAME, y)
    model = cs.MinimumRisk(cs.Untouched(FrozenEstimator(pipeline))).fit(FRAME, y)
    assert np.array_equal(model.predict(FRAME), pipeline.predict(FRAME))


def test_untouched_stands_beside_our_own_learners():
    ours, theirs = cs.CSOVO(cs.Logistic(1e-9)), cs.MinimumRisk(cs.Untouched(by_colour()))
    search = cs.CostSensitiveCV(candidates=[ours, theirs], cost_matrix=MATRIX).fit(FRAME, y)
    assert search.best_index_ == 1 and agreement(search.predict(FRAME), y) > 0.9
    result = cs.compare(FRAME, y, cost_matrix=MATRIX, methods={"ours": ours, "theirs": theirs})
    assert result["theirs"].mean_cost < result["ours"].mean_cost / 2


def test_misuse_is_named():
    with pytest.raises(ValueError, match="reads raw tables by itself"):
        cs.CSOVO(cs.Untouched(cs.Logistic())).fit(FRAME, y)
    model = cs.CSOVO(cs.Untouched(by_colour())).fit(FRAME, y)
    with pytest.raises(ValueError, match="fitted on a DataFrame"):
        model.predict(records(COLUMNS)[0])
    with pytest.raises(ValueError, match="feature names should match"):
        model.predict(FRAME.iloc[:, 1:])


@each("form", [pd.DataFrame, pl.DataFrame, pa.table, dict, records])
def test_the_classifier_gets_its_columns_in_their_order(form):
    class Keeper:
        def fit(self, X, y):
            return self

        def predict(self, X):
            first = X[0] if isinstance(X, list) else X
            assert list(getattr(first, "column_names", None) or getattr(first, "columns", first)) == ["a", "b"]
            return np.zeros(len(X["a"] if isinstance(X, dict) else X), int)

    model = cs.CSOVO(cs.Untouched(Keeper())).fit(form({"a": ["x", "y", "z"], "b": [1, 2, 3]}), [0, 1, 2])
    assert len(model.predict(form({"c": [0], "b": [1], "a": ["x"]}))) == 1


def test_rows_are_taken_from_an_arrow_string_view():
    from sklearn.dummy import DummyClassifier

    table = pa.table({"a": pa.array(["x", "y", "z"] * 5, pa.string_view())})
    assert len(cs.CSOVO(cs.Untouched(DummyClassifier())).fit(table, [0, 1, 2] * 5).predict(table)) == 15
