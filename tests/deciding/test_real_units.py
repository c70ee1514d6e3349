"""Expected costs in the user's units, and costs that are known at decision time."""

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import csovo_numba as cs

from common import each
from tables import loan_costs, loans

WITH_CHANCES = [cs.MinimumRisk, cs.CostSensitiveCV]


def runtimes(n, seed):
    """Instances differ far more in size than the solvers do on any one of them."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (n, 3))
    means = 100 * np.exp(2 * X[:, :1] + X[:, 1:2] * [-0.5, 0, 0.5])
    return X, means * rng.uniform(0.8, 1.2, means.shape), means


@each("method", WITH_CHANCES)
def test_expected_runtimes_are_seconds(method, tmp_path):
    (X, seconds, _), (X_new, _, means) = runtimes(600, 0), runtimes(300, 1)
    method().fit(X, costs=seconds).save(tmp_path / "model")
    model = cs.load(tmp_path / "model")
    expected = model.expected_costs(X_new)
    assert np.median(abs(expected / means - 1)) < 0.15 and expected.mean() == pytest.approx(means.mean(), rel=0.05)
    assert np.array_equal(expected.argmin(axis=1), model.predict(X_new))


def test_trees_learn_costs_that_are_not_linear_in_the_features(tmp_path):
    (X, y), (X_new, _) = loans(2000), loans(seed=1)
    losses = [np.minimum(rows.amount, 500).to_numpy() for rows in (X, X_new)]  # insured beyond that
    costs = np.where((y == "bad")[:, None], np.outer(losses[0], [0, 1]), [100, 0])
    errors = []
    for learner in (cs.GradientBoosting(), cs.Logistic()):
        cs.MinimumRisk(learner).fit(X, y, costs=costs).save(tmp_path / "model")
        model = cs.load(tmp_path / "model")
        errors.append(abs(model.expected_costs(X_new)[:, 1] - model.predict_proba(X_new)[:, 0] * losses[1]).mean())
    assert errors[0] < errors[1] / 2


def test_a_fee_on_every_answer_is_added_and_changes_no_decision():
    X, seconds, _ = runtimes(200, 0)
    plain, dearer = (cs.MinimumRisk(cs.Logistic()).fit(X, costs=seconds + fee) for fee in (0, 1000))
    assert dearer.expected_costs(X) == pytest.approx(plain.expected_costs(X) + 1000, rel=1e-4)


@each("method", WITH_CHANCES)
def test_known_costs_are_matched_by_their_labels(method):
    (X, y), (X_new, y_new) = loans(), loans(seed=1)
    model = method().fit(X, y, costs=loan_costs(X))
    costs = loan_costs(X_new)
    chances = dict(zip(model.classes_, model.predict_proba(X_new).T))
    expected = np.column_stack([sum(chances[t] * costs[t][answer] for t in costs) for answer in model.decisions_])
    reordered = {truth: dict(reversed(costs[truth].items())) for truth in reversed(costs)}
    for form in (costs, reordered):
        assert model.expected_costs(X_new, costs=form) == pytest.approx(expected)
        answers = model.predict(X_new, costs=form)
        assert np.array_equal(answers, model.decisions_[expected.argmin(axis=1)])
        paid = np.mean([np.broadcast_to(costs[t][a], len(y))[n] for n, (t, a) in enumerate(zip(y_new, answers))])
        assert -model.score(X_new, y_new, costs=form) == pytest.approx(paid)
        assert cs.metrics.mean_cost(y_new, answers, costs=form) == pytest.approx(paid)
        assert -cs.metrics.CostScorer()(model, X_new, y_new, costs=form) == pytest.approx(paid)


def test_a_reduction_trains_on_what_the_known_costs_came_to():
    X, y = loans()
    costs = loan_costs(X)
    model = cs.CSOVO(cs.Logistic()).fit(X, y, costs=costs)
    table = np.column_stack([np.where(y == "bad", costs["bad"][a], costs["good"][a]) for a in model.classes_])
    alike = cs.CSOVO(cs.Logistic(), classes=model.classes_).fit(X, costs=table)
    assert np.array_equal(model.decision_function(X), alike.decision_function(X))


def test_compare_lets_methods_use_the_known_costs():
    X, y = loans()
    costs, blind = loan_costs(X), X[["risk"]].to_numpy()  # the amounts reach the decision through the costs alone
    methods = {"ours": cs.MinimumRisk(cs.Logistic())}
    methods["piped"] = make_pipeline(StandardScaler(), methods["ours"])
    table = cs.compare(blind, y, methods, costs=costs, cv=[(np.arange(200), np.arange(200, 400))])
    model = methods["ours"].fit(blind[:200], y[:200], costs=loan_costs(X[:200]))
    paid = -model.score(blind[200:], y[200:], costs=loan_costs(X[200:]))
    assert table["ours"].mean_cost == pytest.approx(paid) == table["piped"].mean_cost


@each(
    "case",
    [
        (lambda costs: costs["bad"].pop("reject"), "reject"),
        (lambda costs: costs.pop("good"), "good"),
        (lambda costs: costs["bad"].update(accept=np.ones(7)), r"costs\['bad'\]\['accept'\].*400 rows"),
        (lambda costs: costs["bad"].update(accept=np.full(400, np.nan)), r"costs\['bad'\]\['accept'\].*NaN"),
        (lambda costs: costs.update(bad=[1, 0, 2]), "nested dict"),
    ],
)
def test_bad_known_costs(case):
    (X, y), (spoil, message) = loans(), case
    costs = loan_costs(X)
    model = cs.MinimumRisk(cs.Logistic()).fit(X, y, costs=costs)
    spoil(costs)
    for call in (lambda: model.fit(X, y, costs=costs), lambda: model.predict(X, costs=costs)):
        with pytest.raises(ValueError, match=message):
            call()
