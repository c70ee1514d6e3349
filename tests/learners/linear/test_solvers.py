"""The linear learners, against slow NumPy and scikit-learn's optima."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC, LinearSVC

import csovo_numba as cs
from csovo_numba._learners.linear import online, online_shares
from csovo_numba._learners.linear.online_entries import shuffled

from common import blobs, each


def slow_online(X, signed, epochs, hinge, alpha):
    """The documented rule, one row and one problem at a time, in float64."""
    X = np.column_stack([X, np.ones(len(X))])
    ceiling, step = np.sort(abs(signed).max(axis=1))[-5], 16 / (X**2).sum(axis=1).mean()
    weights, summed = np.zeros((2, signed.shape[1], X.shape[1]))
    clock, seen, total = np.zeros(signed.shape[1]), 0, 0
    for _ in range(epochs):
        order = shuffled(len(X), 0, seen)
        for rows in np.split(order, range(64, len(X), 64)):
            rate = 1 / (np.sqrt(clock + 1) / step + alpha * seen)
            for x, weight in zip(X[rows], signed[rows]):
                label, size = np.sign(weight), abs(weight)
                margin = label * (weights @ x)
                if hinge:
                    move = np.clip((1 - margin) / (x @ x), 0, rate * size)
                    clock += (np.minimum(size, ceiling) * np.clip(1 - margin, 0, 1)) ** 2
                else:
                    move = (margin <= 0) * np.minimum(size, ceiling - margin / (x @ x))
                weights += np.outer(label * move, x)
            seen += len(rows)
            weights /= (1 + len(rows) * alpha * rate)[:, None]
            summed, total = summed + len(rows) * seen * weights, total + len(rows) * seen
    return summed / total


@each("storage", [np.asarray, sp.csr_matrix])
@each("shape", [(2, 5), (3, 40), (7, 5), (9, 37), (5, 40), (7, 131)])  # by row, in panels and in strips
@each("kind", ["matrix", "per example"])
@each("learner", [cs.SGDSVM(3), cs.SGDSVM(3, alpha=0.3), cs.Perceptron(3)])
def test_online_learners_follow_their_rule(storage, shape, kind, learner):
    X, y = blobs(203, *shape, gap=1)
    X[abs(X) < 0.4] = 0
    matrix = np.random.default_rng(0).uniform(1, 9, shape[:1] * 2) * (1 - np.eye(shape[0]))
    model = cs.CSOVO(learner, standardize=False, cost_matrix=matrix if kind == "matrix" else None)
    model.fit(storage(X), y, costs=None if kind == "matrix" else matrix[y])
    i, j = np.triu_indices(shape[0], 1)
    signed = matrix[y][:, j] - matrix[y][:, i]
    signed /= abs(signed).mean()
    expected = slow_online(X, signed, 3, isinstance(learner, cs.SGDSVM), getattr(learner, "alpha", 0))
    assert np.column_stack(model.linear_weights()) == pytest.approx(expected, abs=2e-3 * abs(expected).max())


@each("method", [cs.CSOVO, cs.OneVsOne, cs.OneVsAll, cs.FilterTree, cs.SECOC])
@each("n_columns", [3, 15, 16])
def test_every_dense_layout_gives_the_same_model_over_two_batches(method, n_columns, monkeypatch):
    X, y = blobs(333, 7, n_columns, gap=1)
    rng = np.random.default_rng(0)
    costs, weight = rng.uniform(1, 9, (333, 7)) * (y[:, None] != np.arange(7)), rng.uniform(0.5, 2, 333)
    models = []
    row, panels, strips = online_shares.ByRow, online_shares.DensePanels, online_shares.InStrips
    for first, second in [(row, row), (panels, strips), (row, strips), (strips, panels)]:
        model = method(cs.SGDSVM(2, alpha=0.01))
        learn = getattr(model, "partial_fit", model.fit)
        for layout, call in ((first, model.fit), (second, learn)):
            monkeypatch.setattr(online, "layout_for", lambda *_, layout=layout: layout)
            call(X, y, costs=costs, sample_weight=weight)
        models.append(model.decision_function(X))
    for scores in models[1:]:
        assert np.mean(abs(scores - models[0]) < 1e-2) > 0.99  # a vote may flip on a row at a boundary


def test_strips_give_the_same_bits_however_the_round_is_cut(monkeypatch):
    monkeypatch.setattr(online, "layout_for", lambda *_: online_shares.InStrips)
    X, y = blobs(1500, 7, 350, gap=1)
    costs = np.random.default_rng(0).uniform(1, 9, (1500, 7)) * (y[:, None] != np.arange(7))
    with ThreadPoolExecutor(1) as executor:  # its blocks may begin at an odd problem
        cuts = [{"n_jobs": 1}, {"n_jobs": 2}, {"n_jobs": 5}, {"n_jobs": 3, "executor": executor}]
        weights = [cs.CSOVO(cs.SGDSVM(2), **cut).fit(X, costs=costs).linear_weights()[0] for cut in cuts]
    assert all(np.array_equal(other, weights[0]) for other in weights[1:])


def test_an_offset_in_the_values_of_pairs_changes_nothing():
    class Shifted(cs.extend.Pairwise):
        def pair_values(self, costs):
            return costs + 1e9

    X, _ = blobs(200, 7, 5, gap=1)
    costs = np.random.default_rng(0).uniform(1, 9, (200, 7))
    shifted, plain = (method(cs.SGDSVM(2), voting="soft").fit(X, costs=costs) for method in (Shifted, cs.CSOVO))
    assert shifted.decision_function(X) == pytest.approx(plain.decision_function(X), abs=1e-2)


def test_the_shuffle_is_uniform():
    counts = np.unique([shuffled(4, 0, 4 * epoch) for epoch in range(4800)], axis=0, return_counts=True)[1]
    assert len(counts) == 24 and abs(counts - 200).max() < 50


def test_sgd_nears_the_svm_optimum():
    X, y = blobs(2000, 2, gap=1.5)
    weight = np.where(y, 1.0, 5.0) / 3
    best = SVC(kernel="linear", C=1 / (0.01 * 2000)).fit(X, y, sample_weight=weight)
    model = cs.CSOVO(cs.SGDSVM(30, alpha=0.01), cost_matrix=[[0, 5], [1, 0]], standardize=False).fit(X, y)
    coef, intercept = model.linear_weights()

    def objective(w, b):
        return 0.01 / 2 * (w @ w + b * b) + np.mean(weight * np.maximum(0, 1 - (2 * y - 1) * (X @ w + b)))

    assert objective(-coef[0], -intercept[0]) < 1.01 * objective(best.coef_[0], best.intercept_[0])


@each("storage", [np.asarray, sp.csr_matrix])
@each("C", [0.01, 1, 100])
def test_smooth_learners_reach_scikit_learns_optima(storage, C):
    X, y = blobs(300, 2, 8, gap=1)
    weight = np.random.default_rng(0).uniform(0.1, 5, 300)
    peers = {
        cs.Logistic(C): LogisticRegression(C=C, tol=1e-10, solver="newton-cholesky"),
        cs.LinearSVM(C): LinearSVC(C=C, tol=1e-12, intercept_scaling=300, dual=False, max_iter=100_000),
    }
    for learner, peer in peers.items():
        ours = cs.CSOVO(learner, standardize=False).fit(storage(X), y, sample_weight=weight)
        expected = peer.fit(X, y, sample_weight=weight).decision_function(X)
        assert ours.decision_function(storage(X)) == pytest.approx(expected, abs=1e-3)


@each("k", [2, 5])
def test_multinomial_logistic_matches_scikit_learn(k):
    X, y = blobs(400, k, 6, gap=1.5)
    weight = np.random.default_rng(0).uniform(0.1, 5, 400)
    theirs = LogisticRegression(C=0.3, tol=1e-10, max_iter=5000).fit(X, y, sample_weight=weight)
    ours = cs.MinimumRisk(cs.Logistic(0.3), standardize=False).fit(X, y, sample_weight=weight)
    assert ours.predict_proba(X) == pytest.approx(theirs.predict_proba(X), abs=1e-4)
    assert ours.linear_weights()[0][-1] == pytest.approx(theirs.coef_[-1] / (2 if k == 2 else 1), abs=1e-4)


def test_linear_weights_have_the_scaling_folded_in():
    X, y = blobs(k=2)
    X = X * [1, 100, 0.01, 5] + 1000
    model = cs.CSOVO(cs.Logistic()).fit(X, y)
    coef, intercept = model.linear_weights()
    assert -(X @ coef[0] + intercept[0]) == pytest.approx(model.decision_function(X), abs=1e-4)
    with pytest.raises(ValueError, match="linear"):
        cs.CSOVO().fit(X, y).linear_weights()
