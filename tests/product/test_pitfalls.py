"""Inputs that other tools get wrong, for every estimator that they apply to."""

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier

import csovo_numba as cs

from common import (
    COST_AWARE,
    ESTIMATORS,
    LEARNERS,
    MATRIX,
    MULTICLASS,
    PAIRWISE,
    REDUCTIONS,
    TREES,
    agreement,
    blobs,
    data_for,
    each,
)


@each("method", ESTIMATORS)
def test_two_classes_at_1000_to_1(method):
    X, y = blobs(k=2, gap=1)
    options = {"learner": cs.Logistic(), "cost_matrix": [[0, 1], [1000, 0]]}
    scores = method(**options).fit(X, y).decision_function(X)
    assert scores.shape == (150,)
    if method in COST_AWARE:
        assert (scores[y == 1] > 0).all()
    if method in PAIRWISE + TREES:
        assert scores == pytest.approx(cs.WeightedBinary(**options).fit(X, y).decision_function(X), abs=1e-4)


@each("method", MULTICLASS)
def test_named_classes_are_not_sorted(method):
    X, y = blobs(gap=1.5)
    names = np.array(["zero", "one", "two"])
    expected = names[method(cost_matrix=MATRIX).fit(X, y).predict(X)]
    labelled = {true: dict(zip(names, row)) for true, row in zip(names, MATRIX)}
    for model in (method(cost_matrix=MATRIX, classes=list(names)), method(cost_matrix=labelled)):
        assert model.fit(X, names[y]).predict(X).tolist() == expected.tolist()
        assert model.classes_.tolist() == names.tolist()


def test_the_positive_class_is_never_guessed():
    X, y = blobs(k=2, gap=1)
    labels = np.array(["ok", "fraud"])[y]
    for call in (
        lambda: cs.WeightedBinary(alpha=5).fit(X, labels),
        lambda: cs.sampling.subsample(labels, 5),
        lambda: cs.sampling.oversample(labels, 5),
        lambda: cs.metrics.recall(labels, labels),
        lambda: cs.metrics.contingency_table(y + 1, y + 1),
    ):
        with pytest.raises(ValueError, match="pos_label"):
            call()
    named = cs.WeightedBinary(alpha=5, pos_label="fraud").fit(X, labels).predict(X)
    assert agreement(named == "fraud", cs.WeightedBinary(alpha=5).fit(X, y).predict(X)) > 0.99


class Fixed:
    """A classifier whose probabilities are its features."""

    def fit(self, X, y):
        return self

    def predict(self, X):
        return X.argmax(axis=1)

    def predict_proba(self, X):
        return X


@pytest.mark.parametrize(
    ("matrix", "chances", "answer", "expected"),
    [
        ([[0, 1000], [1, 0]], [0.01, 0.99], 0, [0.99, 10]),
        (cs.costs.absolute(3), [0.4, 0.25, 0.35], 1, [0.95, 0.75, 1.05]),
        ([[0, np.inf], [1, 0]], [0.0, 1.0], 1, [1, 0]),
        ([[0, np.inf], [1, 0]], [1e-9, 1 - 1e-9], 0, [1, np.inf]),
    ],
)
def test_least_expected_cost(matrix, chances, answer, expected):
    model = cs.MinimumRisk(Fixed(), cost_matrix=matrix, standardize=False).fit(
        np.eye(len(chances)), range(len(chances))
    )
    assert model.predict([chances]).tolist() == [answer]
    assert model.expected_costs([chances])[0] == pytest.approx(expected)


def check_giant(model, giant):
    """One row pays it for the answer 1, which may then never be given. The other two answers are still told apart."""
    (X, y), (new, truth) = blobs(240), blobs(600, seed=1)
    costs = (1 - np.eye(3))[y]
    row = np.flatnonzero(y == 0)[0]
    costs[row, 1] = giant
    model.fit(X, costs=costs)
    assert model.predict(X)[row] != 1 and agreement(model.predict(new[truth != 1]), truth[truth != 1]) > 0.85


# SECOC and CostTransform put a row's giant cost into all of its weights.
@each("method", [method for method in MULTICLASS if method not in (cs.SECOC, cs.CostTransform)])
@each("giant", [np.inf, 1e12])
def test_one_giant_cost_spares_the_other_answers(method, giant):
    check_giant(method(), giant)


@each("learner", [*LEARNERS, KNeighborsClassifier()])
@each("giant", [np.inf, 1e12])
def test_one_giant_cost_with_each_learner(learner, giant):
    check_giant(cs.CSOVO(learner), giant)


@each("method", [*PAIRWISE, *TREES, cs.MinimumRisk, cs.CostSensitiveCV])
@each("giant", [np.inf, 1e12])
def test_a_giant_entry_in_the_matrix(method, giant):
    X, y = blobs(gap=5)
    matrix = 1 - np.eye(3)
    matrix[0, 1] = giant
    predicted = method(cost_matrix=matrix).fit(X, y).predict(X)
    assert not (predicted[y == 0] == 1).any() and agreement(predicted, y) > 0.6


@each("method", ESTIMATORS)
def test_masked_classes_are_never_returned(method):
    X, y, matrix = data_for(method)
    model, k = method(cost_matrix=matrix).fit(X, y), len(matrix)
    allowed = np.random.default_rng(0).random((len(X), k)) < 0.4
    allowed[np.arange(len(X)), np.arange(len(X)) % k] = True
    predicted, scores = model.predict(X, allowed=allowed), model.decision_function(X, allowed=allowed)
    assert allowed[np.arange(len(X)), predicted].all()
    assert (predicted == (scores > 0 if k == 2 else scores.argmax(axis=1))).all()
    assert (model.predict(X, allowed=np.ones(k, bool)) == model.predict(X)).all()
    assert (model.predict(X, allowed=np.arange(k) == 1) == 1).all()
    allowed[5] = False
    with pytest.raises(ValueError, match=r"allowed.*row 5"):
        model.predict(X, allowed=allowed)


@each("method", ESTIMATORS)
def test_a_bad_value_is_named_by_row_and_column(method):
    X, y, matrix = data_for(method)
    bad_X, bad_costs = X.copy(), matrix[y]
    bad_X[7, 2] = np.inf
    bad_costs[9, 1] = np.nan
    for call in (lambda: method().fit(bad_X, y), lambda: method().fit(X, y).predict(bad_X)):
        with pytest.raises(ValueError, match="X contains inf at row 7, column 2"):
            call()
    with pytest.raises(ValueError, match="costs contains NaN at row 9, column 1"):
        method().fit(X, costs=bad_costs)


@each("method", ESTIMATORS)
def test_scaling_and_shifting_costs_changes_nothing(method):
    X, y, matrix = data_for(method, gap=1.5)
    expected = method(cost_matrix=matrix).fit(X, y).predict(X)
    shifted = matrix + 10 * np.arange(len(matrix))[:, None]
    for same in (matrix - 100, matrix * 1000, matrix * 1e-200, matrix * 1e300, shifted):
        assert agreement(method(cost_matrix=same).fit(X, y).predict(X), expected) > 0.99


@each("method", [*COST_AWARE, cs.OneVsOne])
@each("learner", [None, cs.SGDSVM(), cs.Logistic()])
def test_degenerate_costs(method, learner):
    X, y = blobs(90, 2, gap=5)
    base = (1 - np.eye(2))[y]
    costs = np.column_stack([base, base[:, 1], np.full(90, 2)])  # a twin of class 1, and a class dearest on every row
    costs[:10] = 3
    model = method(learner).fit(X, costs=costs)
    assert agreement(np.minimum(model.predict(X), 1), y) > 0.9 and 3 not in model.predict(X)
    assert np.isfinite(method(learner).fit(X, costs=np.ones((90, 3))).decision_function(X)).all()


@each("learner", LEARNERS)
def test_a_one_sided_pair_is_constant(learner):
    X, _ = blobs()
    model = cs.CSOVO(learner).fit(X, costs=np.column_stack([1 + abs(X[:, 0]), np.zeros(150)]))
    assert (model.predict(np.vstack([X * 1000, -X * 1000])) == 1).all()


@each("method", MULTICLASS)
@each("learner", [None, cs.SGDSVM(), cs.Logistic()])
def test_an_absent_class_keeps_its_column(method, learner):
    X, y = blobs(gap=5)
    present = y != 1
    weighted = method(learner).fit(X, y, sample_weight=present)
    listed = method(learner, classes=[0, 1, 2]).fit(X[present], y[present])
    for model in (weighted, listed):
        assert model.decision_function(X).shape == (150, 3)
        assert agreement(model.predict(X[present]), y[present]) > 0.95
    assert agreement(weighted.predict(X), listed.predict(X)) > 0.97


@each("method", ESTIMATORS)
def test_all_weights_zero(method):
    with pytest.raises(ValueError, match="sample_weight is zero for every row"):
        method().fit(*blobs(k=2), sample_weight=np.zeros(150))


@each("method", [*REDUCTIONS, cs.WeightedBinary])
@each("learner", [cs.KernelSVM(tol=1e-6), cs.Logistic(tol=1e-9), cs.LinearSVM(tol=1e-9)])
def test_weights_act_like_repeated_rows(method, learner):
    X, y, matrix = data_for(method, n=40, gap=1)
    counts = np.tile([2, 0, 3, 1], 10)
    weighted = method(learner, cost_matrix=matrix).fit(X, y, sample_weight=counts)
    repeated = method(learner, cost_matrix=matrix).fit(X.repeat(counts, axis=0), y.repeat(counts))
    assert weighted.decision_function(X) == pytest.approx(repeated.decision_function(X), abs=1e-3)


@each("learner", [cs.SGDSVM(), cs.Perceptron()])
@each("ratio", [1e3, 1e9])
def test_sgd_is_steady_under_heavy_weights(learner, ratio):
    X, y = blobs(3000, 10, gap=4)
    y = y == 0
    models = [cs.WeightedBinary(learner, alpha=ratio, random_state=seed).fit(X, y) for seed in range(5)]
    assert all(np.isfinite(model.linear_weights()[0]).all() for model in models)
    assert min(cs.metrics.recall(y, model.predict(X)) for model in models) > 0.99
    if isinstance(learner, cs.SGDSVM):
        assert np.ptp([model.predict(X).mean() for model in models]) < 0.2


def test_a_cycle_of_votes_follows_a_relabelling():
    margin, scores = np.array([[0, 1, -3], [-1, 0, 2.5], [3, -2.5, 0]]), np.empty((1, 3))  # 0 beats 1 beats 2 beats 0
    for order in ([0, 1, 2], [2, 0, 1], [1, 0, 2]):
        cs.kernels.vote(margin[np.ix_(order, order)][np.triu_indices(3, 1)][None], scores)
        assert order[scores.argmax()] == 1


@each("model", [*(method() for method in ESTIMATORS), *map(cs.CSOVO, LEARNERS), cs.OneVsAll(voting="hard")])
def test_a_row_does_not_depend_on_its_batch(model):
    X, y, _ = data_for(type(model), d=21, gap=1)
    scores = model.fit(X, y).decision_function(X + 1)
    for row in (0, 17, 149):
        assert model.predict(X[row : row + 1]).shape == (1,)
        assert np.array_equal(model.decision_function(X[row : row + 1] + 1)[0], scores[row])


@each("method", [method for method in COST_AWARE if method is not cs.CostTree])  # it seeks only the cheapest
def test_abstaining(method):
    X, y = blobs(400, 2, gap=1.5)
    labels = np.array(["no", "yes"])[y]
    table = {"no": {"no": 0, "yes": 8, "abstain": 1}, "yes": {"no": 8, "yes": 0, "abstain": 1}}
    bare = method(cost_matrix=[[0, 8, 1], [8, 0, 1]], classes=["no", "yes", "abstain"])
    for model in (method(cost_matrix=table), method(cost_matrix=table, classes=["yes", "no"]), bare):
        assert set(model.fit(X, labels).predict(X)) == {"no", "yes", "abstain"}
        assert model.score(X, labels) > -0.9


def test_samplers_return_indices():
    y = np.arange(100) % 10 == 0
    for rows in (cs.sampling.subsample(y, 9), cs.sampling.oversample(y, 9), cs.sampling.costing(1 + 8 * y)):
        assert rows.dtype.kind == "i" and set(np.flatnonzero(y)) <= set(rows) and 0.3 < y[rows].mean() < 0.8


@each("model", [*(method() for method in MULTICLASS), *map(cs.CSOVO, LEARNERS)])
def test_awkward_features(model):
    X, y = blobs(gap=5)
    unscaled = np.column_stack([X * [1e-6, 1, 1e6, 1e3], np.full(150, 0.1)])
    for features in (unscaled, X + 1e9, np.clip(20 * X + 100, 0, 255).astype(np.uint8)):
        assert agreement(model.fit(features[:100], y[:100]).predict(features[100:]), y[100:]) > 0.9


def test_an_offset_survives_without_standardising():
    X, y = blobs(gap=5)
    assert agreement(cs.CSOVO(standardize=False).fit(X + 1e9, y).predict(X + 1e9), y) > 0.97


@each("learner", [cs.KernelSVM(C=1e4, max_iter=5), cs.Logistic(max_iter=1), cs.LinearSVM(max_iter=1)])
@each("method", [cs.CSOVO, cs.MinimumRisk])
def test_an_iteration_cap_warns_and_is_recorded(method, learner):
    X, y = blobs(600, gap=1)
    with pytest.warns(cs.ConvergenceWarning, match="max_iter"):
        assert not method(learner).fit(X, y).converged_
    assert method().fit(X, y).converged_


@each("method", ESTIMATORS)
def test_columns_in_another_order(method):
    X, y, _ = data_for(method)
    frame = pd.DataFrame(X, columns=["age", "income", "debt", "height"])
    model = method().fit(frame, y)
    assert np.array_equal(model.predict(frame[["age", "debt", "income", "height"]]), model.predict(frame))
