"""`MinimumRisk`: expected costs from known probabilities, the answer that they give, and its bound."""

import numpy as np
import pytest

import csovo_numba as cs
from csovo_numba import decisions, theory

from cases import knowing, numbered
from samples import sample


def known_model(k, form="matrix"):
    data, chances = sample(k, k, form=form), np.random.default_rng(k).dirichlet(np.ones(k), 30)
    model = cs.MinimumRisk(knowing(chances), cost_matrix=data.matrix, standardize=False)
    return data, chances, model.fit(numbered(30), **data.targets)


@pytest.mark.parametrize("k", [3, 5])
def test_the_answer_has_the_least_expected_cost(k):
    data, chances, model = known_model(k)
    X, expected = numbered(30), chances @ data.matrix
    assert np.allclose(model.predict_proba(X), chances) and np.allclose(model.expected_costs(X), expected)
    assert np.allclose(model.decision_function(X), (chances @ data.matrix.min(axis=1))[:, None] - expected)
    assert (model.predict(X) == model.decisions_[expected.argmin(axis=1)]).all()
    allowed = np.where(data.allowed, expected, np.inf)
    assert (model.predict(X, allowed=data.allowed) == model.decisions_[allowed.argmin(axis=1)]).all()
    plan = decisions.assign(expected, {"a": 2, "b": 5}, decisions=data.labels)
    assert (model.predict(X, capacity={"a": 2, "b": 5}) == plan.answers).all()


@pytest.mark.parametrize("form", ["matrix", "labelled"])
def test_costs_that_are_known_when_deciding_replace_the_fitted_ones(form):
    data, chances, model = known_model(3, form)
    matrices = np.random.default_rng(0).integers(-9, 9, (30, 3, 3))
    costs = {truth: dict(zip(data.labels, matrices[:, t].T)) for t, truth in enumerate(data.labels)}
    expected = np.einsum("nt,nta->na", chances, matrices)
    assert np.allclose(model.expected_costs(numbered(30), costs=costs), expected)
    two = {truth: {answer: column[:2] for answer, column in row.items()} for truth, row in costs.items()}
    assert np.allclose(model.expected_costs(numbered(2), costs=two), expected[:2])
    assert (model.predict(numbered(30), costs=costs) == model.decisions_[expected.argmin(axis=1)]).all()


def test_per_example_costs_that_depend_on_the_class_alone_are_a_matrix():
    data, chances, _ = known_model(4)
    model = cs.MinimumRisk(knowing(chances), standardize=False).fit(numbered(30), data.y, costs=data.costs)
    assert np.allclose(model.expected_costs(numbered(30)), chances @ data.matrix)


def test_a_cost_that_is_linear_in_the_row_is_followed():
    chances, X, y = np.tile([0.25, 0.75], (200, 1)), numbered(200), np.arange(200) % 2
    costs = np.column_stack([y * (20 + X[:, 0]), (1 - y) * 301]) + 2 * X
    model = cs.MinimumRisk(knowing(chances), standardize=False).fit(X, y, costs=costs)
    expected = np.column_stack([0.75 * (20 + X[:, 0]), np.full(200, 0.25 * 301)]) + 2 * X
    assert np.allclose(model.expected_costs(X[2:-2]), expected[2:-2], rtol=1e-3)
    assert (model.predict(X) == expected.argmin(axis=1)).all()


def test_costs_that_the_class_does_not_tell_are_estimated_directly(monkeypatch):
    forest = cs.RandomForest(4)
    monkeypatch.setattr("csovo_numba._deciding.plan._forest", lambda max_columns: forest)
    X, y = np.arange(60)[:, None] % 3.0, np.zeros(60, int)
    costs = np.where(X == 1, [0, 4], [4, 0])
    model = cs.MinimumRisk(classes=[0, 1]).fit(X, y, costs=costs)
    assert np.allclose(model.expected_costs(X), costs, atol=0.5)
    assert np.allclose(model.expected_costs(X, cost_matrix=[[1, 2], [0, 0]]), [1, 2])


def test_an_infinite_cost_counts_only_where_it_has_a_chance():
    """Where every answer risks it, the least likely to wins."""
    chances = np.array([[0, 0.5, 0.5], [1, 0, 0], [0.2, 0.7, 0.1], [0.6, 0.3, 0.1]])
    matrix = [[np.inf, 3, 4], [1, np.inf, np.inf], [5, 0, 2]]
    model = cs.MinimumRisk(knowing(chances), cost_matrix=matrix, standardize=False).fit(numbered(3), [0, 1, 2])
    assert np.allclose(model.expected_costs(numbered(2)), [[3, np.inf, np.inf], [np.inf, 3, 4]])
    assert model.predict(numbered(4)[[0, 2]]).tolist() == [0, 0] and model.predict(numbered(4))[[1, 3]].all()


def test_without_evidence_the_chances_are_the_classes_shares():
    model = cs.MinimumRisk([]).fit(numbered(4), [0, 1, 1, 2], sample_weight=[1, 2, 3, 4])
    assert np.allclose(model.predict_proba(numbered(2)), [0.1, 0.5, 0.4])


def test_calibration_recovers_the_chances_from_two_distorted_halves():
    """Each learner sees one of two independent clues. One is too bold, and the other too timid."""
    rng = np.random.default_rng(0)
    clues = rng.dirichlet(np.full(3, 2), (2, 3000))
    bold, timid, true = (
        odds / odds.sum(axis=1, keepdims=True) for odds in (clues[0] ** 3, clues[1] ** 0.5, clues.prod(0))
    )
    y = (rng.random((3000, 1)) > true.cumsum(axis=1)).sum(axis=1)
    model = cs.MinimumRisk([knowing(bold), knowing(timid)], standardize=False, n_folds=2).fit(numbered(3000), y)
    assert abs(model.predict_proba(numbered(3000)) - true).mean() < 0.03


def test_only_calibration_forgives_a_chance_of_zero():
    chances, y = np.eye(2)[np.arange(40) % 2], np.arange(40) % 2
    alone, calibrated = (cs.MinimumRisk([knowing(chances)] * n, standardize=False).fit(numbered(40), y) for n in (1, 2))
    assert alone.predict_proba(numbered(2)).min() == 0 < calibrated.predict_proba(numbered(2)).min()


def test_only_an_uncalibrated_model_is_its_learners_linear_function():
    X, y = numbered(12), np.arange(12) // 4
    model = cs.MinimumRisk(cs.Logistic()).fit(X, y)
    coef, intercept = model.linear_weights()
    odds = np.exp(X @ coef.T + intercept)
    assert np.allclose(model.predict_proba(X), odds / odds.sum(axis=1, keepdims=True), atol=1e-5)
    for learners in ([], [cs.Logistic(), cs.Logistic(C=0.1)]):
        with pytest.raises(ValueError, match="not one linear function"):
            cs.MinimumRisk(learners, n_folds=2).fit(X, y).linear_weights()


def test_a_certificate_decides_by_the_costs_that_are_known(monkeypatch):
    """Each row's costs are the same for every true class, so the answers are perfect, in every batch."""
    monkeypatch.setattr("csovo_numba._core.model.BLOCK_BYTES", 1)
    data, _, model = known_model(3)
    table = np.random.default_rng(0).random((30, 3))
    known = {truth: dict(zip(data.labels, table.T)) for truth in data.labels}
    proof = theory.certificate(model, numbered(30), data.targets["y"], known)
    assert (proof.cost, proof.bound) == pytest.approx((table.min(axis=1).mean(),) * 2)


@pytest.mark.parametrize("k", [2, 5])
def test_the_risk_certificate_charges_two_estimates(k):
    data, chances, model = known_model(k)
    shares = np.zeros(k)
    for costs, estimates in zip(data.costs, chances @ data.matrix):
        chosen, cheapest = estimates.argmin(), costs.argmin()
        if chosen != cheapest:
            shares[chosen] += max(costs[chosen] - estimates[chosen], 0) / 30
            shares[cheapest] += max(estimates[cheapest] - costs[cheapest], 0) / 30
    proof = theory.certificate(model, numbered(30), **data.targets)
    assert proof.statement == "regret <= the errors in the expected costs of the chosen answer and of the cheapest"
    assert proof.shares == pytest.approx({f"estimate for {label}": share for label, share in zip(data.labels, shares)})
    assert proof.holds
