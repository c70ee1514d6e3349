"""The learner that is picked when none is named."""

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.base import clone

import csovo_numba as cs
from csovo_numba._reductions.default import Defaults

from common import MATRIX, agreement, each

TREES = cs.GradientBoosting, cs.RandomForest


@each("method", [cs.CSOVO, cs.FilterTree, cs.MinimumRisk])
@each("standardize", [True, False])
def test_narrow_sparse_rows_get_the_model_of_their_dense_twin(method, standardize):
    X = np.random.default_rng(0).integers(2, size=(400, 8)).astype(float)
    y = X[:, 0] != X[:, 1]
    X[:, 7] *= np.random.default_rng(1).lognormal(0, 3, 400) if standardize else 1
    dense, sparse = (method(standardize=standardize).fit(form(X), y) for form in (np.asarray, sp.csr_array))
    assert repr(sparse.learner_) == repr(dense.learner_) and agreement(sparse.predict(sp.csc_matrix(X)), y) > 0.98
    assert np.array_equal(sparse.decision_function(sp.csr_array(X)), dense.decision_function(X))


def flags(n_rows, width, seed=0):
    """Ten of a row's columns are set, and the first two are set half of the time."""
    rng = np.random.default_rng(seed)
    X = np.zeros((n_rows, width))
    X[np.arange(n_rows).repeat(10), rng.integers(2, width, 10 * n_rows)] = 1
    X[:, :2] = rng.random((n_rows, 2)) < (0.5, 0.4)
    return sp.csr_array(X)


@each("width", [1024, 1025])
@each("method", [cs.CSOVO, cs.CostSensitiveCV])
def test_on_sparse_rows_the_data_decides_and_not_the_width(method, width):
    X, weights = flags(5000, width), np.random.default_rng(1).normal(size=width)
    for y, suited in [(X @ weights > 0, cs.SGDSVM), (X[:, :2].sum(axis=1) == 1, TREES)]:
        model = method().fit(X[:4000], y[:4000])
        assert agreement(model.predict(X[4000:]), y[4000:]) > (0.75 if suited is cs.SGDSVM else 0.99)
        assert any(isinstance(learner, suited) for learner in np.ravel(model.learner_))


@each("method", [cs.MinimumRisk, cs.CostSensitiveCV])
@each("has_labels", [True, False])
def test_trees_on_wide_sparse_rows_also_model_each_rows_costs(method, has_labels):
    X = flags(1200, 3000)
    y = 1 * (X[:, :2].sum(axis=1) == 1)
    costs = (1 - np.eye(2))[y] * np.random.default_rng(0).lognormal(size=(1200, 1))
    model = method().fit(X[:1000], y[:1000] if has_labels else None, costs=costs[:1000])
    assert agreement(model.predict(X[1000:]), y[1000:]) > 0.9


@each("learner", [cs.KernelSVM(), cs.GradientBoosting(20), cs.RandomForest(20)])
def test_max_columns_gives_the_model_of_the_commonest_columns(learner, tmp_path):
    X = flags(300, 2000)
    y, commonest = X[:, :2].sum(axis=1), np.sort(np.argsort(-X.sum(axis=0), kind="stable")[:40])
    with pytest.raises(ValueError, match=r"X is sparse with 2,000 columns, but .* at most 1,024. .* max_columns"):
        cs.CSOVO(learner).fit(X, y)
    expected = cs.CSOVO(learner, voting="soft").fit(X[:, commonest], y).decision_function(X[:, commonest])
    cs.CSOVO(learner._with(max_columns=40), voting="soft").fit(X, y).save(tmp_path / "model")
    model, dense = cs.load(tmp_path / "model"), X.toarray()
    for rows in (X, dense, dense[:1], X[[0]]):
        assert np.array_equal(model.decision_function(rows), expected[: rows.shape[0]])
    dense[7, 1999] = np.inf
    with pytest.raises(ValueError, match="inf at row 7, column 1999"):
        model.predict(dense)


def steps(n, seed=0):
    """Two of twelve columns matter, each through a threshold."""
    X = np.random.default_rng(seed).normal(size=(n, 12))
    return X, (X[:, 0] > 0) * (1 + (X[:, 1] > 0.5))


def clusters(n, seed=0):
    """Sixty round clusters in ten dimensions, of three classes."""
    rng = np.random.default_rng(seed)
    cluster = rng.integers(60, size=n)
    return 1.3 * np.random.default_rng(9).normal(size=(60, 10))[cluster] + rng.normal(size=(n, 10)), cluster % 3


def rare(n, every, shift, seed):
    y = (np.arange(n) % every == 0) * 1
    return np.random.default_rng(seed).normal(size=(n, 10)) + shift * y[:, None], y


@each("method", [cs.CSOVO, cs.CostTransform, cs.MinimumRisk])
@each("n", [400, 1500])
def test_the_data_decides_between_trees_and_a_kernel(method, n):
    assert [type(method().fit(*draw(n)).learner_) for draw in (steps, clusters)] == [cs.GradientBoosting, cs.KernelSVM]


@each("draw", [steps, clusters])
def test_the_trial_overturns_a_wrong_favourite(draw, monkeypatch):
    monkeypatch.setattr(Defaults, "_favours_trees", lambda _: draw is clusters)
    assert isinstance(cs.CSOVO().fit(*draw(2000)).learner_, cs.GradientBoosting if draw is steps else cs.KernelSVM)


def test_no_trial_overturns_trees_on_far_more_rows_than_a_kernel_can_afford(monkeypatch):
    monkeypatch.setattr(Defaults, "_trial", lambda *_: np.array([[1.0], [0.0]]))
    monkeypatch.setattr("csovo_numba._reductions.rules_of_thumb.SETTLED_ROWS", 1200)
    assert [type(cs.CSOVO().fit(*steps(n)).learner_) for n in (1200, 1201)] == [cs.KernelSVM, cs.GradientBoosting]


def test_many_classes_get_a_forest():
    X = steps(600)[0]
    assert isinstance(cs.CSOVO().fit(X, X[:, 0].argsort().argsort() // 40).learner_, cs.RandomForest)


@each("draw", [steps, clusters])
def test_the_learner_that_is_shown_gives_the_same_model(draw):
    X, y = draw(1200)
    chosen = cs.CSOVO(cost_matrix=MATRIX).fit(X, y)
    named = cs.CSOVO(chosen.learner_, cost_matrix=MATRIX).fit(X, y)
    assert np.array_equal(chosen.decision_function(X), named.decision_function(X))


@each("model", [cs.OneVsOne(), cs.OneVsAll(), cs.LabelTree(), cs.CSOVO(blend=1), cs.MinimumRisk()])
def test_the_choice_of_a_cost_blind_method_is_blind_too(model):
    X, y = clusters(300)
    learners = [clone(model).set_params(cost_matrix=matrix).fit(X, y).learner_ for matrix in (None, MATRIX**3)]
    assert repr(learners[0]) == repr(learners[1])


def test_c_follows_the_noise_and_the_costs():
    X, y = rare(600, 20, 3, 0)
    even, uneven = (cs.CSOVO(cost_matrix=[[0, 1], [miss, 0]]).fit(X, y).learner_.C for miss in (1, 100))
    assert even == 20 > cs.CSOVO().fit(*clusters(600)).learner_.C
    assert uneven == pytest.approx(20 * (0.95 + 5) ** 2 / (0.95 + 500), rel=0.05)


@each("case", [(2, 1), (10, 30), (100, 200), (100, 1000), (1000, 1000)])
@each("shift", [0, 0.3, 1])
def test_it_never_pays_much_more_than_the_best_constant(case, shift):
    every, miss = case
    new, truth = rare(2000, 2, shift, 9)
    weight = np.where(truth, 1, every - 1)
    model = cs.CSOVO(cost_matrix=[[0, 1], [miss, 0]])
    paid = [-model.fit(*rare(2000, every, shift, seed)).score(new, truth, sample_weight=weight) for seed in range(3)]
    assert np.mean(paid) < (1.1 if shift < 1 or every > 100 or miss > 200 else 0.7) * min(miss, every - 1) / every


def test_one_row_beyond_the_kernels_budget_changes_next_to_nothing(monkeypatch):
    monkeypatch.setattr("csovo_numba._reductions.rules_of_thumb.KERNEL_ROWS", 900)
    (X, y), new = clusters(4000), clusters(4000, 1)
    exact, one_more, many_more = (cs.CSOVO().fit(X[:n], y[:n]) for n in (900, 901, 4000))
    assert [model.learner_.max_rows for model in (exact, one_more, many_more)] == [None, 900, 900]
    assert agreement(exact.predict(new[0]), one_more.predict(new[0])) > 0.99
    assert many_more.score(*new) > exact.score(*new)
