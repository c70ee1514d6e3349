"""The kernel solver, against LIBSVM and against its own duality gap."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.svm import SVC

import csovo_numba as cs

from common import MATRIX, agreement, blobs, each

FORMULAS = {
    "perceptron": lambda A, B: -0.3 * cdist(A, B),
    "rbf": lambda A, B: np.exp(-0.3 * cdist(A, B, "sqeuclidean")),
    "laplacian": lambda A, B: np.exp(-0.3 * cdist(A, B, "cityblock")),
    "linear": lambda A, B: A @ B.T,
    "poly": lambda A, B: (0.3 * A @ B.T + 1) ** 2,
}


def fitted(kernel, X, y, weight, **options):
    learner = cs.KernelSVM(kernel, C=2, gamma=0.3, degree=2, coef0=1, tol=1e-4, **options)
    return cs.CSOVO(learner, standardize=False).fit(X, y, sample_weight=weight)


@each("kernel", FORMULAS)
@each("n", [30, 700, 1300])  # one working set; a shared Gram matrix; rows on demand
def test_margins_match_libsvm(kernel, n):
    (X, y), new = blobs(n, 2, 19, gap=1.5), blobs(50, 2, 19, seed=1)[0]
    X, new, weight = X / 3, new / 3, np.random.default_rng(0).uniform(0.1, 3, n)
    theirs = SVC(kernel="precomputed", C=2, tol=1e-6).fit(FORMULAS[kernel](X, X), y, sample_weight=weight)
    expected = theirs.decision_function(FORMULAS[kernel](new, X))
    assert fitted(kernel, X, y, weight).decision_function(new) == pytest.approx(expected, abs=5e-3)


@each("kernel", FORMULAS)
def test_the_duality_gap_closes(kernel):
    X, y = blobs(500, 2, gap=1)
    weight = 10 ** np.random.default_rng(0).uniform(-2, 1, 500)
    scorer = fitted(kernel, X, y, weight)._model.decoder.scorer.inner
    label, beta = 1 - 2 * y, np.zeros(500)
    beta[scorer.rows] = scorer.weights[0, :-1]
    pull = FORMULAS[kernel](X, X) @ beta
    primal = beta @ pull / 2 + 2 * weight @ np.maximum(0, 1 - label * (pull + scorer.weights[0, -1]))
    assert abs(beta.sum()) < 1e-4 and (beta * label >= 0).all() and (abs(beta) <= 2 * weight * (1 + 1e-6)).all()
    assert abs(beta).sum() - beta @ pull / 2 == pytest.approx(primal, rel=3e-4)


def test_one_vs_one_agrees_with_svc():
    (X, y), new = blobs(900, 5, gap=2), blobs(600, 5, seed=1)[0]
    ours = cs.OneVsOne(cs.KernelSVM("rbf", C=1, gamma=0.2), standardize=False).fit(X, y)
    assert agreement(ours.predict(new), SVC(C=1, gamma=0.2).fit(X, y).predict(new)) >= 0.99


@each("method", [cs.CSOVO, cs.FilterTree, cs.OneVsOne])
def test_the_row_cache_gives_the_same_model(method):
    X, y = blobs(1500, gap=1)
    whole, cached = (method(cs.KernelSVM(memory_mb=mb), cost_matrix=MATRIX).fit(X, y) for mb in (100, 1))
    assert np.array_equal(whole.decision_function(X), cached.decision_function(X))


def test_duplicate_rows_with_opposite_labels():
    X, y = np.repeat([[0.0], [1.0]], 200, axis=0), np.tile([0, 0, 0, 1], 100) ^ np.repeat([0, 1], 200)
    assert cs.CSOVO().fit(X, y).predict([[0], [1]]).tolist() == [0, 1]


def test_overflow_is_an_error():
    X, y = blobs()
    with pytest.raises(ValueError, match="overflows"):
        cs.CSOVO(cs.KernelSVM("poly", gamma=1e6, degree=9)).fit(X, y)


@each("kernel", ["perceptron", "rbf"])
@each("inner", [cs.LinearSVM(10), cs.SGDSVM(30), cs.KernelSVM("linear"), SVC(kernel="linear")])
def test_nystroem_learns_a_ring(kernel, inner):
    X = np.random.default_rng(0).normal(size=(1200, 2))
    y = (X**2).sum(axis=1) > 1.4
    model = cs.CSOVO(cs.Nystroem(inner, n_components=60, kernel=kernel)).fit(X[:800], y[:800])
    assert agreement(model.predict(X[800:]), y[800:]) > 0.95


def test_nystroem_with_every_row_is_the_exact_machine():
    X, y = blobs(120, 2, gap=1)
    exact = cs.CSOVO(cs.KernelSVM(C=1, tol=1e-5)).fit(X, y)
    mapped = cs.CSOVO(cs.Nystroem(cs.KernelSVM("linear", C=1, tol=1e-5), n_components=120)).fit(X, y)
    assert mapped.decision_function(X) == pytest.approx(exact.decision_function(X), abs=5e-3)


def test_nystroem_with_one_component_gives_the_best_constant():
    X, y = blobs(90, 2)
    model = cs.CSOVO(cs.Nystroem(cs.Logistic(), n_components=1), cost_matrix=[[0, 1], [9, 0]]).fit(X, y)
    assert model.predict(X).tolist() == [1] * 90
