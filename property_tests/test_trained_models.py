"""The theorems on fitted estimators, with real learners and with the best possible one."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import csovo_numba as cs
from csovo_numba import theory

from cases import Oracle, cost_vectors, n_classes, numbered, seeds

tables = n_classes.flatmap(lambda k: st.lists(cost_vectors(k), min_size=2, max_size=8)).map(np.array)
slower = settings(max_examples=settings().max_examples // 6)


@pytest.mark.parametrize("method", [cs.CSOVO, cs.FilterTree, cs.AllPairsFilterTree])
@given(costs=tables)
def test_consistent_reductions_find_the_least_expected_cost(method, costs):
    x = np.arange(len(costs)) % 2
    predicted = method(Oracle(), standardize=False).fit(x[:, None], costs=costs).predict(numbered(2))
    for value, answer in enumerate(predicted):
        totals = costs[x == value].sum(axis=0)
        assert totals[answer] == pytest.approx(totals.min(), abs=1e-12 * abs(costs).max())


@pytest.mark.parametrize("learner", [cs.KernelSVM(), cs.SGDSVM(300), cs.LinearSVM(), cs.Logistic()], ids=repr)
@pytest.mark.needs_jit
@slower
@given(dear=st.integers(0, 1), ratio=st.sampled_from([1, 2, 8, 1000]))
def test_our_learners_minimise_the_weighted_error(learner, dear, ratio):
    """One row against four at the same x wins exactly when it weighs more than they do."""
    X, y, matrix = np.zeros((50, 1)), np.tile([dear] + [1 - dear] * 4, 10), 1 - np.eye(2)
    matrix[dear] *= ratio
    assert cs.CSOVO(learner, cost_matrix=matrix).fit(X, y).predict(X[:1]) == (dear if ratio > 4 else 1 - dear)


def test_cost_tree_is_not_consistent():
    X, y = np.zeros((10, 1)), [0] * 3 + [1] * 3 + [2] * 4
    errors = [-tree(Oracle(), hierarchy=[[0, 1], 2]).fit(X, y).score(X, y) for tree in (cs.CostTree, cs.FilterTree)]
    assert errors == pytest.approx([0.7, 0.6])


def noisy_data(seed, k):
    rng = np.random.default_rng(seed)
    y = np.arange(80) % k
    return rng.normal(size=(80, 3)) + y[:, None] / 2, y, rng.integers(-3, 20, size=(k, k)) * (1 - np.eye(k))


@pytest.mark.parametrize("learner", [cs.KernelSVM(), cs.SGDSVM(2), cs.Perceptron(2)], ids=repr)
@pytest.mark.needs_jit
@slower
@given(seed=seeds, k=n_classes)
def test_ovo_is_the_special_case_when_fitted(learner, seed, k):
    X, y, _ = noisy_data(seed, k)
    blind, aware = cs.OneVsOne(learner).fit(X, y), cs.CSOVO(learner).fit(X, costs=1 - np.eye(k)[y])
    assert np.array_equal(blind.decision_function(X), aware.decision_function(X))


@pytest.mark.parametrize("learner", [cs.SGDSVM(2), cs.Perceptron(2), cs.Logistic()], ids=repr)
@pytest.mark.needs_jit
@slower
@given(seed=seeds, k=n_classes)
def test_csovo_bound_for_trained_models(learner, seed, k):
    X, y, matrix = noisy_data(seed, k)
    model = cs.CSOVO(learner, cost_matrix=matrix).fit(X[:40], y[:40])
    coef, intercept = model.linear_weights()
    regret, bound = theory.csovo_bound(matrix[y], X @ coef.T + intercept)
    assert (matrix[y, model.predict(X)] - matrix[y].min(axis=1) == regret).all() and (regret <= bound).all()
    proof = theory.certificate(model, X, y)
    assert (proof.cost - proof.floor, proof.bound - proof.floor) == pytest.approx((regret.mean(), bound.mean()))


METHODS = [
    *(
        method(voting=voting)
        for method in (cs.CSOVO, cs.WeightedAllPairs, cs.OneVsOne, cs.OneVsAll)
        for voting in ("hard", "soft")
    ),
    *(
        method()
        for method in (
            cs.FilterTree,
            cs.AllPairsFilterTree,
            cs.CostTree,
            cs.LabelTree,
            cs.SECOC,
            cs.CostTransform,
            cs.MinimumRisk,
        )
    ),
    cs.WeightedBinary(),
    cs.WeightedBinary(strategy="costing", n_estimators=4),
]


@pytest.mark.parametrize("model", METHODS, ids=repr)
@pytest.mark.needs_jit
@slower
@given(seed=seeds, k=n_classes)
def test_every_certificate_holds_row_by_row(model, seed, k):
    X, y, matrix = noisy_data(seed, 2 if isinstance(model, cs.WeightedBinary) else k)
    model.set_params(cost_matrix=matrix).fit(X[:40], y[:40])
    for rows in [slice(40, 80), *(slice(row, row + 1) for row in range(40, 52))]:
        proof = theory.certificate(model, X[rows], y[rows])
        assert proof.holds
        assert proof.cost == pytest.approx(matrix[y[rows], model.predict(X[rows])].mean())
        if isinstance(model, cs.CostTree | cs.CostTransform):
            assert proof.cost == pytest.approx(proof.bound)
