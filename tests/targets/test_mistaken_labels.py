"""Labels that are not what they seem, and rows or labels in an order that position would ignore."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.linear_model import LogisticRegression

import csovo_numba as cs
from csovo_numba.metrics import CostScorer, confusion_matrix, mean_cost

from common import MATRIX, MULTICLASS, agreement, blobs, each

X, y = blobs(60, gap=5)
LEVELS = ["low", "mid", "high"]
NAMED = np.array(LEVELS)[y]
LEARNER = cs.Logistic()


def told(match):
    return pytest.warns(cs.InputWarning, match=match)


ONE_HOT = {
    "integers": lambda: np.eye(3, dtype=int)[y],
    "floats": lambda: np.eye(3, dtype=np.float32)[y],
    "lists": lambda: np.eye(3)[y].tolist(),
    "an unused class": lambda: np.eye(4)[y],
    "pandas": lambda: pd.get_dummies(NAMED, dtype=int),
    "nullable": lambda: pd.get_dummies(NAMED, dtype="Int64"),
    "polars": lambda: pl.Series(NAMED).to_dummies(),
    "arrow": lambda: pa.table(dict(zip(LEVELS, np.eye(3)[y].T))),
}


@each("form", ONE_HOT)
def test_one_hot_labels_are_refused(form):
    given, fitted = ONE_HOT[form](), cs.CSOVO(LEARNER).fit(X, y)
    for call in (cs.CSOVO(LEARNER).fit, cs.MinimumRisk(LEARNER).fit, fitted.score, cs.compare):
        with pytest.raises(ValueError, match="y looks one-hot"):
            call(X, given)


def test_what_may_be_costs_too_gets_a_warning_and_is_read_as_costs():
    with told("y looks one-hot"):
        assert agreement(cs.CSOVO(LEARNER).fit(X, 1 - np.eye(2)[(y == 0) * 1]).predict(X), y == 0) > 0.95
    with told("y looks one-hot"):
        cs.CSOVO(LEARNER).fit(X, pd.get_dummies(y, drop_first=True, dtype=int))
    with told("y looks like probabilities"):
        cs.CSOVO(LEARNER).fit(X, np.random.default_rng(0).dirichlet([1, 1, 1], 60).round(2))
    assert (cs.CSOVO(LEARNER).fit(X, costs=np.eye(3)[y]).predict(X) != y).all()


def in_arrow():
    return pa.DictionaryArray.from_arrays(y, LEVELS, ordered=True)


ORDERED = {
    "series": lambda: pd.Series(pd.Categorical(NAMED, LEVELS, ordered=True)),
    "index": lambda: pd.CategoricalIndex(NAMED, LEVELS, ordered=True),
    "frame": lambda: pd.DataFrame({"y": pd.Categorical(NAMED, LEVELS, ordered=True)}),
    "polars": lambda: pl.Series(NAMED, dtype=pl.Enum(LEVELS)),
    "polars frame": lambda: pl.Series(NAMED, dtype=pl.Enum(LEVELS)).to_frame(),
    "arrow": in_arrow,
    "arrow table": lambda: pa.table({"y": in_arrow()}),
    "arrow in pandas": lambda: pd.Series(pd.arrays.ArrowExtensionArray(in_arrow())),
}


@each("form", ORDERED)
@pytest.mark.filterwarnings("ignore:A column-vector")
def test_ordered_labels_beside_costs_without_labels(form):
    given, theirs = ORDERED[form](), LogisticRegression().fit(X, NAMED)
    fitted = cs.MinimumRisk(LEARNER).fit(X, given)
    fitted.predict(X, cost_matrix=pd.DataFrame(MATRIX, LEVELS, LEVELS))
    for call in (
        lambda: cs.CSOVO(LEARNER, cost_matrix=MATRIX).fit(X, given),
        lambda: cs.MinimumRisk(LEARNER, cost_matrix=pd.DataFrame(MATRIX)).fit(X, given),
        lambda: cs.CSOVO(LEARNER).fit(X, given, costs=MATRIX[y]),
        lambda: cs.CSOVO(LEARNER).fit(X, given, costs=pl.DataFrame(MATRIX[y])),
        lambda: cs.compare(X, given, costs=MATRIX[y]),
        lambda: fitted.score(X, given, costs=MATRIX[y]),
        lambda: fitted.predict(X, cost_matrix=MATRIX),
        lambda: mean_cost(given, NAMED, MATRIX),
        lambda: mean_cost(given, NAMED, pd.DataFrame(MATRIX)),
        lambda: mean_cost(given, NAMED, costs=MATRIX[y]),
        lambda: CostScorer(MATRIX)(theirs, X, given),
    ):
        with pytest.raises((ValueError, cs.InputWarning), match=r"ordered as \['low', 'mid', 'high'\], but sorts as"):
            call()
    for settled in (
        {},
        {"cost_matrix": MATRIX, "classes": LEVELS},
        {"cost_matrix": pd.DataFrame(MATRIX, LEVELS, LEVELS)},
    ):
        assert agreement(cs.CSOVO(LEARNER, **settled).fit(X, given).predict(X), NAMED) > 0.9


@pytest.mark.parametrize(
    ("label", "slip", "shown"),
    [
        ("high", "High", "'High'"),
        ("high", "high\t.", r"'high\\t.'"),
        ("high", "\ufeffhigh", "ufeffhigh"),
        ("\xe9", "e\u0301", "u0301"),
    ],
)
def test_labels_that_nearly_agree_are_both_shown(label, slip, shown):
    clean = np.array(["low", "mid", label], object)[y]
    dirty = np.where((y == 2) & (np.arange(60) % 2 == 0), slip, clean)
    rows, columns = ["low", "mid", label], ["low", "mid", slip]
    for call in (
        lambda: cs.CSOVO(LEARNER).fit(X, dirty),
        lambda: cs.CSOVO(LEARNER).fit(X, dirty, costs=np.ones((60, 4))),
        lambda: cs.CSOVO(LEARNER, cost_matrix=pd.DataFrame(MATRIX, rows, rows)).fit(X, dirty),
        lambda: cs.MinimumRisk(LEARNER, cost_matrix=pd.DataFrame(MATRIX, rows, columns)).fit(X, clean),
        lambda: cs.CSOVO(LEARNER).fit(X, costs=pl.DataFrame(MATRIX[y], ["low", label, slip], orient="row")),
        lambda: mean_cost(clean, dirty),
        lambda: confusion_matrix(clean, dirty),
    ):
        with pytest.raises((ValueError, cs.InputWarning), match=shown):
            call()
    assert len(cs.CSOVO(LEARNER, classes=[*rows, slip]).fit(X, dirty).classes_) == 4


@each("method", MULTICLASS)
def test_ids_and_measurements_are_noticed_before_any_work(method):
    rng = np.random.default_rng(0)
    wide = np.zeros((30_000, 1))  # a fit would not end, but these warnings are errors here
    for target in (np.arange(30_000), np.arange(30_000).astype(str), np.round(rng.lognormal(5, 1, 30_000))):
        with pytest.raises(cs.InputWarning, match="looks like ids or a regression target"):
            method().fit(wide, target)


def test_many_real_classes_get_no_warning():
    labels = 7 * (np.arange(1200) % 300)
    assert len(cs.CostTree(cs.SGDSVM(1)).fit(labels[:, None] * 1.0, labels).classes_) == 300
    assert len(cs.CostTree(cs.SGDSVM(1), classes=range(60)).fit(X, np.arange(60)).classes_) == 60


FRAME, LABELS = pd.DataFrame(X, index=np.arange(60) + 100), pd.Series(y, np.arange(60) + 100)


def turned(value):
    return (pd.Series if np.ndim(value) == 1 else pd.DataFrame)(value, FRAME.index).iloc[::-1]


def known(column):
    return {t: {k: column if (t, k) == (0, 1) else MATRIX[t, k] for k in range(3)} for t in range(3)}


def risk():
    return cs.MinimumRisk(LEARNER).fit(FRAME, LABELS)


ONES = np.ones(60)
SHUFFLED = {
    "y": lambda: cs.CSOVO(LEARNER).fit(FRAME, turned(y)),
    "y beside a dict": lambda: cs.CSOVO(LEARNER).fit(dict(FRAME.items()), turned(y)),
    "costs": lambda: cs.CSOVO(LEARNER).fit(FRAME, costs=turned(MATRIX[y])),
    "costs beside y": lambda: cs.CSOVO(LEARNER).fit(X, LABELS, costs=turned(MATRIX[y])),
    "a cell": lambda: cs.MinimumRisk(LEARNER).fit(FRAME, y, costs=known(turned(ONES))),
    "sample_weight": lambda: cs.CSOVO(LEARNER).fit(FRAME, y, sample_weight=turned(ONES)),
    "groups": lambda: cs.CSOVO(LEARNER).fit(FRAME, y, groups=turned(np.arange(60))),
    "cv": lambda: cs.MinimumRisk(LEARNER, cv=turned(np.arange(60) % 2)).fit(FRAME, y),
    "partial_fit": lambda: (
        cs.CSOVO(cs.SGDSVM(), cost_matrix=MATRIX).partial_fit(FRAME, y).partial_fit(FRAME, turned(y))
    ),
    "score": lambda: risk().score(FRAME, turned(y)),
    "allowed": lambda: risk().predict(FRAME, allowed=turned(np.ones((60, 3), bool))),
    "new costs": lambda: risk().expected_costs(FRAME, costs=known(turned(ONES))),
    "certificate": lambda: cs.theory.certificate(risk(), FRAME, turned(y)),
    "scorer": lambda: CostScorer(MATRIX)(risk(), FRAME, turned(y)),
    "scorer's weights": lambda: CostScorer(MATRIX)(risk(), FRAME, y, sample_weight=turned(ONES)),
    "baseline beside y": lambda: cs.compare(X, LABELS, baseline=turned(y)),
    "compare": lambda: cs.compare(FRAME, turned(y)),
    "baseline": lambda: cs.compare(FRAME, y, baseline=turned(y)),
    "mean_cost": lambda: mean_cost(LABELS, turned(y)),
    "recall": lambda: cs.metrics.recall(LABELS, turned(y), average=None),
    "assign": lambda: cs.decisions.assign(
        pd.DataFrame(MATRIX[y], FRAME.index), {}, allowed=turned(np.ones((60, 3), bool))
    ),
}


@each("place", SHUFFLED)
def test_one_index_in_two_orders(place):
    with pytest.raises(cs.InputWarning, match=r"has the index of .* in another order"):
        SHUFFLED[place]()


def test_other_indexes_are_paired_by_position():
    expected = cs.CSOVO(LEARNER).fit(X, y).decision_function(X)
    for index in (range(60), [f"r{n}" for n in range(60)], pd.MultiIndex.from_product([range(6), range(10)])):
        assert np.array_equal(cs.CSOVO(LEARNER).fit(FRAME, pd.Series(y, index)).decision_function(X), expected)


def stream(labels, size):
    model = cs.CSOVO(cs.SGDSVM(), classes=np.unique(labels))
    rows = np.random.default_rng(0).normal(size=(len(labels), 2))
    model.partial_fit(rows[:30], labels[:30], sample_weight=None)
    for start in range(30, len(labels), size):
        model.partial_fit(rows[start : start + size], labels[start : start + size])
    return model


@pytest.mark.parametrize(("shares", "size"), [([1, 1], 50), ([1, 1, 1], 3), ([30, 1], 20), ([1] * 20, 150)])
def test_batches_that_are_sorted_by_class(shares, size):
    labels = np.random.default_rng(0).choice(len(shares), 900, p=np.divide(shares, sum(shares)))
    assert len(stream(labels, size).classes_) == len(shares)
    with pytest.raises(cs.InputWarning, match="sorted by class"):
        stream(np.sort(labels), size)
