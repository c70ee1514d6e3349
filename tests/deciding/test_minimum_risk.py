"""Probabilities, and decisions of least expected cost."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

import csovo_numba as cs

from common import LEARNERS, MATRIX, agreement, blobs, each


@each("learner", [*LEARNERS[:-1], cs.RandomForest(min_rows=5), SVC(), [cs.KernelSVM(), cs.Logistic()]])
def test_probabilities_are_near_the_true_ones(learner):
    (X, y), (new, _) = blobs(1500, gap=2), blobs(1000, gap=2, seed=1)
    chances = cs.MinimumRisk(learner).fit(X, y).predict_proba(new)
    true = softmax(2 * new[:, :3], axis=1)
    assert chances.sum(axis=1) == pytest.approx(1)
    assert abs(chances - true).mean() < 0.06
    assert 0.15 < true[chances < 0.01].mean() / chances[chances < 0.01].mean() < 3  # the tail


def test_a_class_of_three_rows_is_found_and_not_overrated():
    (X, y), (new, truth) = blobs(600, gap=5), blobs(600, gap=5, seed=1)
    kept = (y < 2) | ((y == 2).cumsum() <= 3)
    chances = cs.MinimumRisk().fit(X[kept], y[kept]).predict_proba(new)[:, 2]
    assert np.median(chances[truth == 2]) > 0.5 and chances[truth < 2].mean() < 0.01


def test_other_costs_at_prediction_time():
    X, y = blobs(gap=1.5)
    names = np.array(["a", "b", "c"])
    model = cs.MinimumRisk(cost_matrix=MATRIX).fit(X, names[y])
    chances, per_row = model.predict_proba(X), np.random.default_rng(0).random((150, 3, 3))
    assert model.expected_costs(X) == pytest.approx(chances @ MATRIX)
    assert model.expected_costs(X, cost_matrix=per_row) == pytest.approx(np.einsum("nt,ntk->nk", chances, per_row))
    shuffled = pd.DataFrame(MATRIX.T, names, names).iloc[[2, 0, 1], [1, 0, 2]]
    assert model.expected_costs(X, cost_matrix=shuffled) == pytest.approx(chances @ MATRIX.T)
    assert model.predict(X, cost_matrix=MATRIX.T).tolist() == names[(chances @ MATRIX.T).argmin(axis=1)].tolist()
    actions = {"a": {"go": 0, "stop": 1}, "b": {"go": 2, "stop": 0}, "c": {"go": 9, "stop": 0}}
    expected = np.where(chances @ [0, 2, 9] <= chances[:, 0], "go", "stop").tolist()
    assert model.predict(X, cost_matrix=actions).tolist() == expected
    assert model.predict(X, cost_matrix=[[0, 1], [2, 0], [9, 0]], decisions=["go", "stop"]).tolist() == expected
    assert cs.MinimumRisk(cost_matrix=actions).fit(X, names[y]).predict(X).tolist() == expected
    with pytest.raises(ValueError, match="cost_matrix must have shape"):
        model.predict(X, cost_matrix=per_row[:9])


def test_per_example_costs_that_follow_a_feature():
    X, y = blobs(2000, 2, gap=1)
    X[:, 3] = np.random.default_rng(0).uniform(0, 10, 2000)
    matrices = np.zeros((2000, 2, 2))
    matrices[:, 0, 1], matrices[:, 1, 0] = 2, X[:, 3]
    model = cs.MinimumRisk(cs.Logistic()).fit(X, y, costs=matrices[np.arange(2000), y])
    assert agreement(model.predict(X), model.predict(X, cost_matrix=matrices)) > 0.995


@each("names", [["z", "a", "m"], [2.0, 0.0, 1.0]])
def test_an_already_fitted_classifier(names):
    X, y = blobs(gap=1.5)
    names = np.array(names)
    theirs = LogisticRegression().fit(X, names[y])
    model = cs.MinimumRisk(FrozenEstimator(theirs), classes=names, standardize=False).fit(X, names[y])
    assert abs(model.predict_proba(X) - theirs.predict_proba(X)[:, [2, 0, 1]]).mean() < 0.03  # they need no change
    with pytest.raises(ValueError, match="frozen"):
        cs.MinimumRisk(FrozenEstimator(theirs)).fit(X, names[y])
