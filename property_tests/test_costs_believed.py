"""Costs count in full, however large, and the defaults go by the ratios of the weights. All cases are seeded."""

import numpy as np
import pandas as pd
import pytest

import csovo_numba as cs

pytestmark = pytest.mark.needs_jit

REDUCTIONS = [cs.CSOVO, cs.WeightedAllPairs, cs.FilterTree, cs.AllPairsFilterTree, cs.CostTree, cs.SECOC]
COST_AWARE = [*REDUCTIONS, cs.CostTransform, cs.MinimumRisk, cs.CostSensitiveCV]
DEFAULTS = [cs.CSOVO, cs.MinimumRisk, cs.CostSensitiveCV]
LEARNERS = [cs.KernelSVM(), cs.Logistic(), cs.LinearSVM(), cs.SGDSVM(), cs.GradientBoosting(), cs.RandomForest(30)]
RISING = [10, 1e3, 9e4, 1e7, 1e300, np.inf]


def sigmoid(logit):
    return 1 / (1 + np.exp(-logit))


def overlapping(n_rows, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 3))
    return X, (rng.random(n_rows) < sigmoid(2 * X[:, 0] - 1.5)) * 1


def timeouts(n_rows, seed, penalty, where="anywhere"):
    """Answer 0 is the cheapest of three, but costs `penalty` on some rows. Also those rows, and the other costs."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 3))
    X[:, 1] = X[:, 1] > 1
    usual = np.column_stack([2 + X[:, 0] / 4, 3 - X[:, 2] / 2, 3 + X[:, 2] / 2])
    fails = rng.random(n_rows) < 0.04 if where == "anywhere" else X[:, 1] == 1
    costs = usual + rng.normal(0, 0.2, usual.shape)
    costs[fails, 0] = penalty
    return X, costs, fails, usual


def never_rises(mistakes):
    """Beyond the noise of a count."""
    least = np.minimum.accumulate(mistakes)
    return (np.array(mistakes) <= least + 2 * np.sqrt(least) + 2).all()


@pytest.mark.parametrize("model", [*(method() for method in COST_AWARE), *map(cs.CSOVO, LEARNERS)], ids=repr)
def test_a_dearer_mistake_is_made_no_more_often(model):
    (X, y), (new, truth) = overlapping(400, 0), overlapping(2000, 1)
    answers = [model.set_params(cost_matrix=[[0, 1], [cost, 0]]).fit(X, y).predict(new) for cost in RISING]
    misses = [np.sum((given == 0) & (truth == 1)) for given in answers]
    assert never_rises(misses) and misses[-1] < misses[0] / 2

    new, _, fails, _ = timeouts(2000, 1, 0)
    model.set_params(cost_matrix=None)
    answers = [model.fit(*timeouts(400, 0, cost)[:2]).predict(new) for cost in RISING]
    assert never_rises([np.sum((given == 0) & fails) for given in answers])


@pytest.mark.parametrize("method", COST_AWARE)
@pytest.mark.parametrize(("lesser", "greater"), [(1e7, 1e9), (1e20, 1e300), (1e300, np.inf)])
def test_of_two_giant_costs_the_lesser_is_risked(method, lesser, greater):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 2))
    costs = np.where(rng.random((400, 2)) < 0.1, [greater, lesser], [1, 2])
    assert method().fit(X, costs=costs).predict(rng.normal(size=(400, 2))).mean() > 0.97


@pytest.mark.parametrize("method", DEFAULTS)
@pytest.mark.parametrize("penalty", [100, 1e4, 1e7])
def test_no_default_pays_clearly_more_than_the_best_constant_under_rare_timeouts(method, penalty):
    new, _, _, expected = timeouts(2000, 9, penalty)
    expected[:, 0] += 0.04 * (penalty - 2)
    answers = [method().fit(*timeouts(700, seed, penalty)[:2]).predict(new) for seed in range(2)]
    assert expected[np.arange(2000), answers].mean() < 1.05 * expected.mean(axis=0).min()


@pytest.mark.parametrize(
    "model", [cs.CSOVO(), cs.FilterTree(), cs.CostSensitiveCV(), *map(cs.CSOVO, LEARNERS[:-1])], ids=repr
)
@pytest.mark.parametrize("penalty", [1e4, 1e7, np.inf])
def test_an_answer_is_still_given_where_its_giant_cost_never_comes(model, penalty):
    new, _, fails, usual = timeouts(2000, 1, penalty, "flagged")
    answers = model.set_params(cost_matrix=None).fit(*timeouts(700, 0, penalty, "flagged")[:2]).predict(new)
    assert not (answers[fails] == 0).any() and np.mean((answers == usual.argmin(axis=1))[~fails]) > 0.85


@pytest.mark.parametrize("learner", [None, cs.KernelSVM(), cs.Logistic(), cs.LinearSVM()], ids=repr)
@pytest.mark.parametrize("cost", [1e4, 1e7, np.inf])
def test_classes_that_lie_far_apart_are_told_apart_at_any_cost(learner, cost):
    rng = np.random.default_rng(2)
    y = rng.integers(2, size=1200)
    X = rng.normal(size=(1200, 3)) + np.outer(y, [20, 0, 0])
    model = cs.CSOVO(learner, cost_matrix=[[0, 1], [cost, 0]]).fit(X[:600], y[:600])
    assert model.score(X[600:], y[600:]) > -0.05


@pytest.mark.parametrize("model", [*(method() for method in COST_AWARE), cs.CSOVO(cs.Logistic())], ids=repr)
def test_an_answer_that_is_always_forbidden_spares_the_others(model):
    (X, costs, _, _), (new, _, _, usual) = timeouts(500, 0, 2), timeouts(1000, 1, 2)
    costs[:, 0] = np.inf
    if model.learner is not None:  # and so do giants of several sizes
        costs[::2, 0], costs[5, 0] = 9, 1e12
    assert np.mean(model.fit(X, costs=costs).predict(new) == 1 + usual[:, 1:].argmin(axis=1)) > 0.85


def test_many_infinite_costs_of_one_answer_do_not_hide_a_few_timeouts_of_another():
    rng = np.random.default_rng(1)
    X = rng.normal(size=(2300, 4))
    costs = 3 + np.column_stack([X[:, 0], -X[:, 0], X[:, 1]])
    costs[rng.random(2300) < 0.05, 0], costs[X[:, 2] > 1, 1] = 1e7, np.inf
    assert 0 not in cs.FilterTree().fit(X[:300], costs=costs[:300]).predict(X[300:])


@pytest.mark.parametrize("method", DEFAULTS)
def test_heavy_tailed_amounts_are_learnt_from(method):
    def frauds(n_rows, seed):
        rng = np.random.default_rng(seed)
        X = np.column_stack([rng.lognormal(4, 2, n_rows), rng.normal(size=(n_rows, 3))])
        chance = sigmoid(2 * X[:, 1] - 5)
        return X, (rng.random(n_rows) < chance) * 1, np.column_stack([chance * X[:, 0], np.full(n_rows, 5)])

    (X, y, _), (new, _, expected) = frauds(2000, 0), frauds(5000, 1)
    answers = method().fit(X, y, costs=np.column_stack([y * X[:, 0], np.full(2000, 5)])).predict(new)
    assert expected[np.arange(5000), answers].mean() < 1.4 * expected.min(axis=1).mean()


@pytest.mark.parametrize("method", [cs.MinimumRisk, cs.CostSensitiveCV])
@pytest.mark.parametrize("penalty", [100, 1e5, 1e12, 1e100])
def test_expected_costs_are_on_the_scale_of_each_answers_own(method, penalty):
    X, costs, _, _ = timeouts(600, 0, penalty)
    expected = method().fit(X, costs=costs).expected_costs(timeouts(2000, 1, penalty)[0])
    assert expected.mean(axis=0) == pytest.approx(costs.mean(axis=0), rel=0.35)


def test_a_search_reports_what_the_best_constant_really_pays():
    X, costs, _, _ = timeouts(600, 0, 1e7)
    results = cs.CostSensitiveCV().fit(X, costs=costs).cv_results_
    assert results["mean_cost"][results["candidate"].index("best constant")] == pytest.approx(3, abs=0.1)


@pytest.mark.parametrize(
    "model",
    [*(method() for method in [*COST_AWARE, cs.OneVsAll, cs.WeightedBinary]), cs.MinimumRisk(cs.RandomForest(20))],
    ids=repr,
)
@pytest.mark.parametrize("kind", ["counts", "any"])
def test_the_defaults_depend_only_on_the_ratios_of_the_weights(model, kind):
    rng = np.random.default_rng(0)
    X, y = overlapping(300, 0)
    X = pd.DataFrame(X).assign(shop=[f"shop {number}" for number in rng.geometric(0.02, 300)])
    weight = rng.integers(4, size=300) if kind == "counts" else rng.lognormal(size=300)
    model.set_params(cost_matrix=[[0, 1], [4, 0]])
    factors = 1, 1 / weight.sum(), 1e6, 1e-200
    first, *others = (model.fit(X, y, sample_weight=weight * factor).decision_function(X) for factor in factors)
    assert all(scores == pytest.approx(first, abs=0.03) for scores in others) and 0.1 < np.mean(first > 0) < 0.9


@pytest.mark.parametrize("learner", [cs.KernelSVM, cs.Logistic, cs.LinearSVM])
def test_a_named_learners_c_multiplies_the_weights(learner):
    X, y = overlapping(200, 0)
    heavier, larger, plain = (
        cs.CSOVO(learner(C=C, tol=1e-6)).fit(X, y, sample_weight=np.full(200, weight)).decision_function(X)
        for C, weight in ((0.01, 50), (0.5, 1), (0.01, 1))
    )
    assert heavier == pytest.approx(larger, abs=1e-3) and abs(heavier - plain).max() > 0.1


def test_the_default_learner_that_is_shown_gives_the_same_model_under_weights():
    X, y = overlapping(90, 0)
    weight = np.random.default_rng(0).random(90) / 1000
    chosen = cs.CSOVO().fit(X, y, sample_weight=weight)
    named = cs.CSOVO(chosen.learner_).fit(X, y, sample_weight=weight)
    assert np.array_equal(chosen.decision_function(X), named.decision_function(X))
