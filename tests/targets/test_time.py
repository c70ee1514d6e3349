"""Dated tables: whatever holds rows out judges on later rows, or on other days."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import TimeSeriesSplit
from sklearn.pipeline import make_pipeline

import csovo_numba as cs
from csovo_numba._targets.folding import joined_groups

from common import each

RNG = np.random.default_rng(0)
DAY = np.arange(60).repeat(5)
X = pd.DataFrame({"day": DAY, "x": RNG.normal(size=300), "when": pd.Timestamp("2024") + pd.to_timedelta(DAY, "D")})
y = (X.x + RNG.normal(size=300) > 0).to_numpy()
SHUFFLED = RNG.permutation(300)


class Spy(ClassifierMixin, BaseEstimator):
    """Notes the days that it was trained on, and those that it was then asked about."""

    asked = None
    trained = None

    def fit(self, X, y, sample_weight=None):
        self.classes_, self.days_ = np.unique(y), set(np.asarray(X)[:, 0])
        Spy.trained.append(self.days_)
        return self

    def predict(self, X):
        return self.classes_[(self.decision_function(X) > 0).astype(int)]

    def decision_function(self, X):
        Spy.asked.append((self.days_, set(np.asarray(X)[:, 0])))
        return np.asarray(X)[:, 1].astype(float)


@pytest.fixture
def folds(monkeypatch):
    """A function that gives the pairs of days, trained on and held out, of the fits so far."""
    monkeypatch.setattr(Spy, "asked", [])
    monkeypatch.setattr(Spy, "trained", [])
    return lambda: [(kept, held) for kept, held in Spy.asked if not held <= kept]


def are_forward(pairs):
    return bool(pairs) and all(max(kept) < min(held) for kept, held in pairs)


ORDERS = {"oldest first": np.arange(300), "newest first": np.arange(300)[::-1]}
ORDERS["some entered late"] = np.argsort(DAY + RNG.normal(0, 1, 300))


@each("order", list(ORDERS))
@each("learner", [Spy(), cs.Untouched(Spy())])
def test_rows_in_time_order_are_judged_on_later_ones_and_the_latest_are_learnt(order, learner, folds):
    rows = ORDERS[order]
    table = X.assign(when=X.when.dt.strftime("%m/%d/%Y")).iloc[rows]
    cs.MinimumRisk(learner, standardize=False).fit(table, y[rows])
    assert are_forward(folds()) and Spy.trained[-1] == set(DAY)


@each("time", ["when", "day", 2])
def test_time_names_the_clock_of_rows_in_any_order(time, folds):
    search = cs.CostSensitiveCV(Spy(), time=time, columns={"when": "ignore"}, standardize=False)
    search.fit(X.iloc[SHUFFLED], y[SHUFFLED])
    assert are_forward(folds())


def test_in_another_order_no_day_is_split(folds):
    cs.MinimumRisk(Spy(), standardize=False).fit(X.iloc[SHUFFLED], y[SHUFFLED])
    assert len(folds()) == 5 and not are_forward(folds()) and not any(kept & held for kept, held in folds())


def test_false_turns_it_off(folds):
    cs.MinimumRisk(Spy(), standardize=False, time=False).fit(X, y)
    assert Spy.asked and all(kept & held for kept, held in Spy.asked)


@pytest.mark.parametrize(
    ("rows", "settings", "note"),
    [
        (slice(None), {}, "The 5 folds test on later rows than they train on, by column 'when'."),
        (SHUFFLED, {"time": "when"}, "test on later rows"),
        (SHUFFLED, {}, "are random, but keep each day of column 'when' together"),
        (slice(None), {"time": False}, "The 5 folds are random."),
        (slice(None), {"cv": TimeSeriesSplit(3)}, "The 3 folds are those of cv."),
        (slice(None), {"groups": DAY // 2}, "test on later rows"),
        (slice(None), {"groups": np.arange(300) % 7}, "keep groups"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_compare_says_how_it_split_and_the_inner_steps_follow(rows, settings, note, folds):
    table = cs.compare(X.iloc[rows], y[rows], [cs.MinimumRisk(Spy(), standardize=False)], **settings)
    assert note in " ".join(repr(table).split()) and note.replace("'", "&#x27;") in table._repr_html_()
    if "cv" not in settings:
        assert are_forward(folds()) == ("later" in note)


def test_compare_finds_the_clock_for_pipelines_alone():
    from sklearn.compose import make_column_transformer
    from sklearn.linear_model import LogisticRegression

    blind = make_pipeline(make_column_transformer(("passthrough", ["x"])), LogisticRegression())
    assert "later rows" in repr(cs.compare(X, y, {"cost-blind": blind}))


def test_bad_days_fake_no_saving():
    day = np.arange(200).repeat(20)
    weather = RNG.normal(size=200)[day]  # it tells the days apart, and no more
    table = pd.DataFrame({"when": np.datetime64("2024-01-01") + day, "weather": weather, "x": RNG.normal(size=4000)})
    labels = (RNG.random(4000) < np.where(RNG.random(200) < 0.1, 0.6, 0.02)[day]).astype(int)

    def saving(rows, **settings):
        methods, costs = {"ours": cs.MinimumRisk(cs.GradientBoosting())}, [[0, 1], [10, 0]]
        result = cs.compare(table.iloc[rows], labels[rows], methods, cost_matrix=costs, baseline=0, **settings)
        return result.against_baseline["ours"]

    assert not saving(slice(None)).is_clear and not saving(RNG.permutation(4000)).is_clear
    assert saving(slice(None), time=False).share > 0.2


@each(
    "method", [cs.CSOVO(), cs.CSOVO(cs.GradientBoosting()), cs.MinimumRisk(cs.GradientBoosting()), cs.CostSensitiveCV()]
)
def test_a_class_that_came_last_is_learnt(method):
    values = RNG.normal(size=(1100, 2))
    is_new = (np.arange(1100) >= 810) & (RNG.random(1100) < 0.5)
    values[is_new, 1] += 8
    table = pd.DataFrame(values, columns=["a", "b"]).assign(when=np.datetime64("2024-01-01") + np.arange(1100) // 5)
    labels = np.where(is_new, 2, values[:, 0] > 0)
    assert method.fit(table[:900], labels[:900]).score(table[900:], labels[900:]) > -0.05


def test_splits_in_time_of_rows_that_are_not_in_time_order_are_refused():
    for rows in (SHUFFLED, ORDERS["newest first"]):
        with pytest.raises(ValueError, match="X is not sorted by its dates, such as column 'when'"):
            cs.compare(X.iloc[rows], y[rows], [], cv=TimeSeriesSplit(3))
    assert len(cs.compare(X.iloc[SHUFFLED], y[SHUFFLED], [], cv=TimeSeriesSplit(3), time=False)) == 2


def test_a_named_clock_that_leaves_nothing_to_train_on_is_refused():
    with pytest.raises(ValueError, match="no rows are earlier than others and outside of their groups"):
        cs.CSOVO(time="when").fit(X, y, groups=np.arange(300) % 7)


@each("seed", range(20))
def test_days_and_groups_are_joined_as_the_parts_of_a_graph_are(seed):
    from scipy.sparse.csgraph import connected_components

    first, second = (np.unique(np.random.default_rng([seed, k]).integers(70, size=90), True, True) for k in (0, 1))
    first, second = first[1][first[2]], second[1][second[2]]
    parts = connected_components((first[:, None] == first) | (second[:, None] == second))[1]
    joined = joined_groups(first, second)
    assert np.array_equal(joined[:, None] == joined, parts[:, None] == parts)


@pytest.mark.parametrize(
    ("table", "columns"),
    [
        *((X, {"when": reading}) for reading in ("number", "category", "ignore")),
        (X.assign(when=X.when.dt.strftime("%Y%m%d").astype(int)), {"when": "number"}),
        (X.assign(when=pd.Categorical(X.when, ordered=True)), None),
        (X.set_index("when"), None),
    ],
    ids=["number", "category", "ignore", "whole numbers", "ordered", "index"],
)
def test_dates_tell_the_time_in_whatever_form_the_learners_get_them(table, columns):
    assert "later rows than they train on, by column 'when'" in repr(cs.compare(table, y, [], columns=columns))


def test_a_methods_own_clock_and_format_hold_for_all():
    table = X.assign(when=[f"0{1 + day % 9}/0{1 + day // 9}/2024" for day in DAY]).iloc[SHUFFLED]
    method = cs.CSOVO(cs.Logistic(), columns={"when": "%d/%m/%Y", "day": "category"}, time="day")
    assert "later rows than they train on, by column 'day'" in repr(cs.compare(table, y[SHUFFLED], [method]))


@each("share_of_one", [0, 0.6])
def test_of_several_dates_those_whose_days_share_their_labels_are_kept_whole(share_of_one):
    rng = np.random.default_rng(1)
    months = np.where(rng.random(300) < share_of_one, 0, rng.integers(12, size=300))
    table = X.assign(joined=(np.datetime64("2020-01") + months).astype("M8[s]")).iloc[SHUFFLED]
    assert "each day of column 'when'" in repr(cs.compare(table, rng.integers(2, size=60)[DAY][SHUFFLED], []))
