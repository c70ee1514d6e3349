"""Every reduction with every learner and storage."""

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

import csovo_numba as cs

from common import LEARNERS, LINEAR, MATRIX, MULTICLASS, PAIRWISE, REDUCTIONS, TREES, agreement, blobs, each

OUTSIDE = [
    SVC(),
    HistGradientBoostingClassifier(max_iter=8, learning_rate=0.4, min_samples_leaf=5),
    KNeighborsClassifier(3),
]


@each("method", [*REDUCTIONS, cs.MinimumRisk])
@each("learner", LEARNERS + OUTSIDE)
def test_learns_and_predicts_the_argmax(method, learner):
    (X, y), (new, truth) = blobs(gap=5), blobs(gap=5, seed=1)
    model = method(learner, cost_matrix=MATRIX, **({"n_thresholds": 4} if method is cs.SECOC else {})).fit(X, y)
    assert model.score(new, truth) > -0.5  # the best constant answer pays 1.33
    assert (model.predict(new) == model.decision_function(new).argmax(axis=1)).all()
    assert model.score(new, truth) == pytest.approx(-MATRIX[truth, model.predict(new)].mean())


@each("method", MULTICLASS)
@each("learner", [*LINEAR, LogisticRegression()])
def test_sparse_input_gives_the_dense_result(method, learner):
    X, y = blobs(90)
    X[abs(X) < 0.7] = 0
    dense = method(learner, cost_matrix=MATRIX, standardize=False).fit(X, y)
    sparse = method(learner, cost_matrix=MATRIX, standardize=False).fit(sp.csr_array(X), y)
    assert agreement(sparse.predict(sp.csc_matrix(X)), dense.predict(X)) > 0.96
    assert agreement(sparse.predict(sp.csr_matrix(X)), sparse.predict(X)) == 1


@each("method", [*PAIRWISE, *TREES, cs.CostTransform, cs.MinimumRisk, cs.CostSensitiveCV])
def test_costs_lower_the_cost(method):
    (X, y), (new, truth) = blobs(600, gap=1), blobs(3000, gap=1, seed=1)
    matrix = np.array([[0, 1, 1], [10, 0, 1], [20, 10, 0]])
    assert method(cost_matrix=matrix).fit(X, y).score(new, truth) > 0.7 * cs.OneVsOne(cost_matrix=matrix).fit(
        X, y
    ).score(new, truth)


@each("method", REDUCTIONS)
@each("learner", [cs.SGDSVM(2), cs.KernelSVM(), cs.Nystroem(cs.Logistic(), n_components=30)])
def test_threads_do_not_change_the_result(method, learner, monkeypatch):
    monkeypatch.setattr("csovo_numba._runtime.workers._THREAD_WORK", 0)
    X, y = blobs(140, 7, 9, gap=1)
    matrix = cs.costs.randomized_proportional(y)
    one, three = (method(learner, cost_matrix=matrix, n_jobs=n).fit(X, y).decision_function(X) for n in (1, 3))
    assert np.array_equal(one, three)


@each("method", REDUCTIONS)
def test_the_three_ways_to_give_costs_agree(method):
    X, y = blobs()
    expected = method(cost_matrix=MATRIX).fit(X, y).decision_function(X)
    for model in (method().fit(X, costs=MATRIX[y]), method().fit(X, MATRIX[y]), method().fit(X, y, costs=MATRIX[y])):
        assert agreement(model.predict(X), expected.argmax(axis=1)) > 0.99
        with pytest.raises(ValueError, match="pass costs="):
            model.score(X, y)
        assert model.score(X, costs=MATRIX[y]) == model.score(X, MATRIX[y])


def test_blend_runs_from_csovo_to_ovo():
    X, y = blobs(400, gap=1)
    errors = [
        1 - agreement(cs.CSOVO(cs.Logistic(), cost_matrix=MATRIX**2, blend=b).fit(X, y).predict(X), y)
        for b in (0, 0.3, 1)
    ]
    assert errors[0] > errors[1] > errors[2] == 1 - agreement(cs.OneVsOne(cs.Logistic()).fit(X, y).predict(X), y)


@each("method", [*TREES, cs.LabelTree])
@each(
    "hierarchy",
    [[["d", "a"], ["c", ["e", "b"]]], {"x": ["a", "b", "c"], "y": ("d", "e")}, ["a", ["b", ["c", ["d", "e"]]]]],
)
def test_trees_take_a_hierarchy(method, hierarchy):
    X, y = blobs(200, 5, 5, gap=6)
    y = np.array(list("abcde"))[y]
    assert agreement(method(hierarchy=hierarchy).fit(X, y).predict(X), y) > 0.98


@each("hierarchy", [[0, 1], [0, 1, 2, 2], [0, 1, 3], [0, 1, 2, []], "012", [{0, 1}, 2]])
def test_bad_hierarchies(hierarchy):
    with pytest.raises(ValueError, match="hierarchy"):
        cs.FilterTree(hierarchy=hierarchy).fit(*blobs())


@pytest.mark.parametrize(
    ("method", "asked"), [(cs.LabelTree, 3), (cs.FilterTree, 3), (cs.CostTree, 3), (cs.AllPairsFilterTree, 7)]
)
def test_trees_ask_only_the_nodes_they_visit(method, asked):
    rows = []

    class Counting(LogisticRegression):
        def decision_function(self, X):
            rows.append(len(X))
            return super().decision_function(X)

    X, y = blobs(400, 8, gap=0.5)
    model = method(Counting(), cost_matrix=cs.costs.randomized_proportional(y)).fit(X, y)
    rows.clear()
    model.predict(X)
    assert 0.9 * asked * len(X) < sum(rows) <= asked * len(X)


@each("inner", [cs.OneVsAll(cs.Logistic()), cs.LabelTree(), cs.OneVsOne(SVC()), cs.MinimumRisk(cs.Logistic())])
def test_cost_transform_takes_our_multiclass_estimators(inner):
    X, y = blobs(gap=5)
    assert cs.CostTransform(inner, cost_matrix=MATRIX).fit(X, y).score(X, y) > -0.5


@each("strategy", ["weight", "subsample", "oversample", "costing"])
@each("learner", [cs.Logistic(), KNeighborsClassifier(75)])
def test_weighted_binary_moves_the_threshold(strategy, learner):
    (X, y), (new, truth) = blobs(1500, 2, gap=1), blobs(3000, 2, gap=1, seed=1)
    weighted = cs.WeightedBinary(learner, alpha=6, strategy=strategy).fit(X, y)
    assert cs.metrics.recall(truth, weighted.predict(new)) > 0.93
    assert weighted.score(new, truth) > 0.7 * cs.OneVsOne(learner, cost_matrix=[[0, 1], [6, 0]]).fit(X, y).score(
        new, truth
    )


def test_oversampling_is_weighting_and_balanced_is_the_class_ratio():
    X, y = blobs(300, 3, gap=1)
    scores = [
        cs.WeightedBinary(cs.Logistic(), **options).fit(X, y == 0).decision_function(X)
        for options in ({"alpha": 2}, {"alpha": 2, "strategy": "oversample"}, {"alpha": "balanced"})
    ]
    assert scores[1] == pytest.approx(scores[0], abs=1e-5) == scores[2]
