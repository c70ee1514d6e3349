"""Labels that are not what they seem, and rows or labels in an order that position would ignore."""

import re

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import csovo_numba as cs
from csovo_numba.metrics import CostScorer, confusion_matrix, mean_cost

from common import MATRIX, MULTICLASS, agreement, blobs, each, peak_bytes

X, y = blobs(60, gap=5)
LEVELS = ["low", "mid", "high"]
NAMED = np.array(LEVELS)[y]
LEARNER = cs.Logistic()


ONE_HOT = {
    "integers": lambda: np.eye(3, dtype=int)[y],
    "floats": lambda: np.eye(3, dtype=np.float32)[y],
    "lists": lambda: np.eye(3)[y].tolist(),
    "signs": lambda: 2 * np.eye(3)[y] - 1,
    "a row with two": lambda: np.vstack([[1, 1, 0], np.eye(3)[y[1:]]]),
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


def test_what_may_be_labels_or_costs_is_refused_as_y_and_taken_as_costs():
    for given, looks in [
        (np.eye(2)[y % 2], "one-hot"),
        (pd.get_dummies(y, drop_first=True, dtype=int), "one-hot"),
        (np.random.default_rng(0).dirichlet([1, 1, 1], 60).round(2), "like probabilities"),
    ]:
        with pytest.raises(ValueError, match=f"y looks {looks}.* pass them as costs="):
            cs.CSOVO(LEARNER).fit(X, given)
    assert (cs.CSOVO(LEARNER).fit(X, costs=np.eye(3)[y]).predict(X) != y).all()


def test_costs_that_only_resemble_labels_are_taken():
    rare = np.arange(60) == 7
    timeouts = 1000 * np.eye(3)[y] * (np.arange(60) % 4 == 0)[:, None]
    for costs in (np.array([[0, 1], [0.2, 0]])[rare * 1], 5 * np.eye(2)[y % 2], timeouts, 1 - np.eye(3)[y]):
        assert len(cs.CSOVO(LEARNER).fit(X, costs).decisions_) == costs.shape[1]
    with_abstaining = np.column_stack([y % 2, 1 - y % 2, np.full(60, 0.3)])
    assert cs.CSOVO(LEARNER).fit(X, y % 2, costs=with_abstaining).decisions_.tolist() == [0, 1, 2]


@each("ties", [False, True])
@each("method", ["decision_function", "predict_proba"])
def test_costs_that_cross_val_predict_turns_into_ranks_are_refused(method, ties):
    costs = 7 * MATRIX[y] + (0 if ties else np.random.default_rng(0).random((60, 3)))
    model = make_pipeline(StandardScaler(), cs.MinimumRisk(LEARNER))
    with pytest.raises(ValueError, match=r"y holds ranks.* params="):
        cross_val_predict(model, X, costs, cv=KFold(3), method=method)
    assert agreement(cross_val_predict(model, X, costs, cv=KFold(3)), y) > 0.9


def test_ranks_are_told_from_whole_costs_by_their_values():
    rng = np.random.default_rng(0)
    ranks = rng.random((80, 3)).argsort(axis=0)[:60]
    with pytest.raises(ValueError, match="y holds ranks"):
        cs.CSOVO(LEARNER).fit(X, ranks)
    for costs in (rng.integers(80, size=(60, 3)), rng.integers(10**6, size=(60, 3))):
        assert cs.CSOVO(LEARNER).fit(X, costs).score(X, costs) >= -costs.mean(axis=0).max()


@each("labels", [LEVELS, [3, 2, 1]])
def test_bare_costs_in_the_order_of_the_labels_meaning_are_refused_until_it_is_given(labels):
    named, costs = np.array(labels)[y], MATRIX[y] + np.random.default_rng(0).random((60, 3))
    for call in (
        lambda: cs.CSOVO(LEARNER).fit(X, named, costs=costs),
        lambda: cs.compare(X, named, costs=costs),
        lambda: mean_cost(named, named, costs=costs),
    ):
        with pytest.raises(ValueError, match=rf"as if they followed {re.escape(str(labels))}; .* classes="):
            call()
    assert agreement(cs.CSOVO(LEARNER, classes=labels).fit(X, named, costs=costs).predict(X), named) > 0.95
    in_order = costs[:, np.argsort(labels)]
    assert agreement(cs.CSOVO(LEARNER).fit(X, named, costs=in_order).predict(X), named) > 0.95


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
        with pytest.raises(ValueError, match=r"ordered as \['low', 'mid', 'high'\], but sorts as"):
            call()
    for settled in (
        {},
        {"cost_matrix": MATRIX, "classes": LEVELS},
        {"cost_matrix": pd.DataFrame(MATRIX, LEVELS, LEVELS)},
    ):
        assert agreement(cs.CSOVO(LEARNER, **settled).fit(X, given).predict(X), NAMED) > 0.9


def with_slips(label, slip):
    clean = np.array(["low", "mid", label], object)[y]
    return clean, np.where((y == 2) & (np.arange(60) % 2 == 0), slip, clean)


@pytest.mark.parametrize(("label", "slip"), [("high", "high "), ("high", "\ufeffhigh"), ("\xe9", "e\u0301")])
def test_labels_that_look_the_same_are_one_class(label, slip):
    clean, dirty = with_slips(label, slip)
    model, expected = (cs.CSOVO(LEARNER, cost_matrix=MATRIX).fit(X, given) for given in (dirty, clean))
    assert model.predict(X).tolist() == expected.predict(X).tolist() and model.score(X, dirty) == model.score(X, clean)
    assert mean_cost(clean, dirty) == 0 and np.trace(confusion_matrix(dirty, clean)) == 60


@each("slip", ["High", "high."])
def test_labels_that_nearly_agree_are_refused_until_the_classes_are_named(slip):
    clean, dirty = with_slips("high", slip)
    for call in (
        lambda: cs.CSOVO(LEARNER).fit(X, dirty),
        lambda: cs.CSOVO(LEARNER).fit(X, dirty, costs=np.ones((60, 4))),
        lambda: mean_cost(clean, dirty),
        lambda: confusion_matrix(clean, dirty),
    ):
        with pytest.raises(ValueError, match=f"has both .*{slip!r}.* classes="):
            call()
    expected = cs.CSOVO(LEARNER, cost_matrix=MATRIX, classes=LEVELS).fit(X, clean).predict(X).tolist()
    for settings, labels in [
        ({"cost_matrix": MATRIX, "classes": LEVELS}, dirty),
        ({"cost_matrix": pd.DataFrame(MATRIX, LEVELS, LEVELS)}, dirty),
        ({"cost_matrix": pd.DataFrame(MATRIX, LEVELS, ["low", "mid", slip])}, clean),
        ({"cost_matrix": pd.DataFrame(MATRIX, ["LOW", "MID", "HIGH"], ["Low", "Mid", "High"])}, clean),
    ]:
        assert cs.CSOVO(LEARNER, **settings).fit(X, labels).predict(X).tolist() == expected
    both = [*LEVELS, slip]
    for settings in ({"classes": both}, {"cost_matrix": pd.DataFrame(1 - np.eye(4), both, both)}):
        for labels in (clean, dirty):
            assert cs.CSOVO(LEARNER, **settings).fit(X, labels).classes_.tolist() == both


@each("blank", ["", "  ", "nan", "NaN", "<NA>"])
def test_a_blank_label_is_no_class_unless_it_is_listed(blank):
    labels = np.where(np.arange(60) == 7, blank, NAMED)
    with pytest.raises(ValueError, match=f"y has the blank or missing label {blank!r} at row 7"):
        cs.CSOVO(LEARNER).fit(X, labels)
    with pytest.raises(ValueError, match=f"label {blank!r} at row 7"):
        cs.CSOVO(LEARNER, classes=LEVELS).fit(X, labels)
    assert len(cs.CSOVO(LEARNER, classes=[*LEVELS, blank]).fit(X, labels).classes_) == 4


@each("form", [lambda cells: pa.chunked_array([cells]), lambda cells: pa.table({"y": cells})])
@pytest.mark.filterwarnings("ignore:A column-vector")
def test_a_null_in_an_arrow_dictionary_is_missing(form):
    cells = form(pa.DictionaryArray.from_arrays(pa.array(y, mask=np.arange(60) == 7), [10.0, 20.0, 30.0]))
    for name in ("y", "sample_weight", "groups"):
        with pytest.raises(ValueError, match=f"{name} contains .* at row 7"):
            cs.CSOVO(LEARNER).fit(**{"X": X, "y": y, name: cells})


@each("form", [list, lambda labels: pd.Series(labels, dtype=object)])
def test_a_long_label_takes_its_room_once(form):
    rows, places = blobs(20_000, 2)
    labels, model = form([["a", "b" * 500][place] for place in places]), cs.CSOVO(LEARNER)
    assert peak_bytes(lambda: model.fit(rows, labels).predict(rows)) < 20_000 * 500
    assert model.score(rows, labels) > -0.1


@each("method", MULTICLASS)
def test_ids_and_measurements_are_noticed_before_any_work(method):
    rng = np.random.default_rng(0)
    wide = np.zeros((30_000, 1))  # a fit would not end
    for target in (np.arange(30_000), np.arange(30_000).astype(str), np.round(rng.lognormal(5, 1, 30_000))):
        with pytest.raises(ValueError, match="looks like ids or a regression target"):
            method().fit(wide, target)


def test_many_real_classes_are_taken():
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


ONES = 1 + y / 1000
MASK = y[:, None] != np.arange(3)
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
    "allowed": lambda: risk().predict(FRAME, allowed=turned(MASK)),
    "new costs": lambda: risk().expected_costs(FRAME, costs=known(turned(ONES))),
    "certificate": lambda: cs.theory.certificate(risk(), FRAME, turned(y)),
    "scorer": lambda: CostScorer(MATRIX)(risk(), FRAME, turned(y)),
    "scorer's weights": lambda: CostScorer(MATRIX)(risk(), FRAME, y, sample_weight=turned(ONES)),
    "baseline beside y": lambda: cs.compare(X, LABELS, baseline=turned(y)),
    "compare": lambda: cs.compare(FRAME, turned(y)),
    "baseline": lambda: cs.compare(FRAME, y, baseline=turned(y)),
    "mean_cost": lambda: mean_cost(LABELS, turned(y)),
    "recall": lambda: cs.metrics.recall(LABELS, turned(y), average=None),
    "assign": lambda: cs.decisions.assign(pd.DataFrame(MATRIX[y], FRAME.index), {}, allowed=turned(MASK)),
}


@each("place", SHUFFLED)
def test_one_index_in_two_orders(place):
    with pytest.raises(ValueError, match=r"has the index of .* in another order"):
        SHUFFLED[place]()


def test_an_order_that_changes_nothing_is_no_doubt():
    expected = cs.CSOVO(LEARNER).fit(X, y).decision_function(X)
    model = cs.CSOVO(LEARNER).fit(FRAME, LABELS, sample_weight=turned(np.ones(60)))
    assert np.array_equal(model.decision_function(X), expected)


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
    with pytest.raises(ValueError, match="sorted by class"):
        stream(np.sort(labels), size)
    with pytest.raises(ValueError, match="sorted by class"):
        stream(np.sort(labels)[::-1], size)


def test_a_sorted_batch_loses_nothing_and_is_noticed_after_a_fit_and_in_a_loaded_model(tmp_path):
    rows, labels = blobs(300, gap=5)
    cs.CSOVO(cs.SGDSVM(), classes=range(3)).fit(rows[labels < 2], labels[labels < 2]).save(tmp_path / "model")
    model = cs.load(tmp_path / "model")
    before = model.decision_function(rows)
    with pytest.raises(ValueError, match="mostly 2, unlike"):
        model.partial_fit(rows[labels == 2], labels[labels == 2])
    assert np.array_equal(model.decision_function(rows), before)
    assert agreement(model.partial_fit(rows, labels).partial_fit(rows, labels).predict(rows), labels) > 0.9
