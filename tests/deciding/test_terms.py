"""`budget`, `spend` and `priors`, as users give them."""

import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

import csovo_numba as cs

from common import MATRIX, blobs, each

X, y = blobs(n=600, gap=1.5)
NAMES = np.array(["a", "b", "c"])
COSTS = pd.DataFrame(np.column_stack([MATRIX, [0.1] * 3]), NAMES, [*NAMES, "ask"])
FEE = np.random.default_rng(0).integers(1, 9, 600)
TABLE = np.column_stack([np.zeros(600), np.full(600, 2), np.zeros(600), FEE])


@pytest.fixture(scope="module", params=[cs.MinimumRisk, cs.CostSensitiveCV])
def model(request):
    return request.param(cs.Logistic(), cost_matrix=COSTS).fit(X, NAMES[y])


def test_spend_in_any_form(model):
    expected = model.expected_costs(X)
    plan = cs.decisions.assign(expected, {"ask": 40}, budget=300, spend=TABLE, decisions=model.decisions_)
    assert 290 < plan.spent <= 300 and plan.budget_price > 0
    for spend in (
        TABLE,
        TABLE.tolist(),
        {"ask": pd.Series(FEE), "b": "$2"},
        [0, 2, 0, FEE],
        pd.DataFrame({"ask": FEE, "b": 2}),
        pl.DataFrame({"ask": FEE, "b": 2}),
    ):
        assert np.array_equal(model.predict(X, capacity={"ask": 40}, budget=Decimal(300), spend=spend), plan.answers)
    flat = [model.predict(X, budget=50, spend=spend) for spend in ({"ask": 5}, [0, 0, 0, 5], pd.Series({"ask": 5}))]
    assert (flat[0] == "ask").sum() == 10 and np.array_equal(flat[0], flat[1]) and np.array_equal(flat[0], flat[2])
    assert np.array_equal(model.predict(X, budget=np.inf, spend=TABLE), model.decisions_[expected.argmin(axis=1)])


def test_an_assignment_is_still_three_things():
    plan = pickle.loads(pickle.dumps(cs.decisions.assign([[9, 1], [5, 1]], budget=3, spend=[0, 2])))
    answers, prices, total = plan
    assert (answers.tolist(), prices, total, plan.spent, plan.gap) == ([1, 0], {0: 0, 1: 0}, 6, 2, 2)
    assert "budget_price=2.0" in repr(plan)


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ({"budget": 5}, "budget needs spend"),
        ({"spend": TABLE}, "spend needs a budget"),
        ({"budget": np.nan, "spend": TABLE}, "spend needs a budget"),
        ({"budget": 5, "spend": FEE}, r"spend must have shape \(4,\) or \(600, 4\)"),
        ({"budget": 5, "spend": {"call": 1}}, "spend names 'call'"),
        ({"budget": 5, "spend": {"ask": FEE[1:]}}, "one for each of the 600 rows"),
        ({"budget": 5, "spend": {"ask": np.inf}}, "spend contains inf"),
        ({"budget": 5, "spend": [1, 1, 1, 2]}, "spend least take 600"),
        ({"priors": "estimated"}, "priors must be 'estimate'"),
        ({"priors": [0.5, 0.5]}, "a share for each"),
        ({"priors": [20, 30, 50]}, "sum to 100"),
        ({"priors": {"a": -0.1}}, "from 0 to 1"),
        ({"priors": {"d": 0.1}}, "priors names 'd'"),
    ],
)
def test_bad_terms(model, terms, message):
    with pytest.raises(ValueError, match=message):
        model.predict(X, **terms)


def test_priors_in_any_form(model):
    chances = model.predict_proba(X, priors=[0.1, 0.8, 0.1])
    assert chances[:, 1].mean() > 0.5
    for priors in ({"b": 0.8}, pd.Series([*"abbbbbbbbc"]).value_counts(normalize=True), {"c": 0.1, "a": 0.1}):
        assert model.predict_proba(X, priors=priors) == pytest.approx(chances)
    assert not model.predict_proba(X * 1000, priors={"b": 0})[:, 1].any()
    with pytest.raises(ValueError, match="at least 30 rows"):
        model.predict(X[:1], priors="estimate")


@each("learner", [cs.Logistic(), cs.GradientBoosting(60)])
def test_after_a_change_of_rates_it_pays_as_a_refit_does(learner):
    def drawn(shares, seed):
        rng = np.random.default_rng(seed)
        labels = rng.choice(3, 6000, p=shares)
        return rng.normal(1.5 * np.eye(3)[labels]), labels

    shares = [0.3, 0.2, 0.5]
    model, refit = (cs.MinimumRisk(learner).fit(*drawn(each, 0)) for each in ([0.6, 0.3, 0.1], shares))
    new, truth = drawn(shares, 1)
    given, estimated, stale = (np.mean(model.predict(new, priors=each) != truth) for each in (shares, "estimate", None))
    assert max(given, estimated) < 1.05 * -refit.score(new, truth) < stale / 1.2


def test_priors_are_refused_where_they_could_not_act():
    with pytest.raises(ValueError, match=r"\[3\], of which training had no rows"):
        cs.MinimumRisk(cs.Logistic(), classes=range(4)).fit(X, y).predict(X, priors=[0.25] * 4)
    runtimes = np.exp(X[:, :3] + X[:, 3:] ** 2 / 2)
    with pytest.raises(ValueError, match="follow no class"):
        cs.MinimumRisk(cs.RandomForest(10)).fit(X[:200], costs=runtimes[:200]).predict(X, priors="estimate")


def test_estimating_the_shares_asks_the_model_once_for_each_row():
    rng, asked = np.random.default_rng(0), []
    scores = rng.normal(size=(3000, 1))
    model = cs.MinimumRisk(cs.Pretrained(lambda rows: asked.append(len(rows)) or rows[:, 0]))
    model.fit(scores, scores[:, 0] + rng.logistic(size=3000) > 0)
    asked.clear()
    chances = model.predict_proba(scores + 1, priors="estimate")
    answers = model.predict(scores + 1, priors="estimate")
    assert sum(asked) == 2 * 3000 and np.array_equal(answers, chances[:, 1] > 0.5)
    assert chances == pytest.approx(model.predict_proba(scores + 1, priors=chances.mean(axis=0)), abs=0.01)
