"""Promises, as users give them. `property_tests/` checks the guarantee."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import csovo_numba as cs

from common import each

COSTS = {"bad": {"approve": 1, "review": 0.4, "decline": 0}, "good": {"approve": 0, "review": 0.2, "decline": 1}}
ONE = {("bad", "approve"): 0.1}
TWO = ONE | {(None, "review"): 0.15}


def loans(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    y = np.where(rng.random(n_rows) < 0.25, "bad", "good")
    return pd.DataFrame({"score": rng.normal(1.5 * (y == "good")), "shop": rng.choice(["a", "b"], n_rows)}), y


X, y = loans(2000)
NEW, TRUTH = loans(40_000, seed=1)


def rate(answers, truth, answer):
    return np.mean(answers[(truth == TRUTH) | (truth is None)] == answer)


@each("at_most", [ONE, TWO])
@each("model", [cs.MinimumRisk(cs.RandomForest(20)), cs.MinimumRisk(cs.SGDSVM()), cs.CostSensitiveCV(cs.Logistic())])
def test_any_learner_keeps_them(model, at_most):
    model = clone(model).set_params(cost_matrix=COSTS, at_most=at_most, confidence=0.99).fit(X, y)
    answers = model.predict(NEW)
    assert np.array_equal(answers, getattr(model, "best_estimator_", model).predict(NEW))
    assert np.array_equal(answers, model.decisions_[model.decision_function(NEW).argmax(axis=1)])
    assert np.array_equal(answers, model.predict(NEW, cost_matrix=COSTS))
    for key, limit in at_most.items():
        report = model.promises_[key]
        assert limit / 10 < rate(answers, *key) < report["bound"] <= report["limit"] == limit
    assert "bad gets approve" in str(model) and "99% confidence" in model._repr_html_()
    assert "no guarantee" in str(cs.theory.certificate(model, NEW[:50], TRUTH[:50]))


def test_the_reported_cost_is_what_is_paid():
    plain = cs.MinimumRisk(cs.Logistic(), cost_matrix=COSTS)
    kept = clone(plain).set_params(at_most={("bad", "approve"): 0.03, ("good", "decline"): 0.5}).fit(X, y)
    extra = plain.fit(X, y).score(NEW, TRUTH) - kept.score(NEW, TRUTH)
    assert [each["cost"] for each in kept.promises_.values()] == [pytest.approx(extra, rel=0.3), 0]
    assert abs(kept.predict_proba(NEW)[:, 0].mean() - 0.25) < 0.02  # though half of the bad rows were held out
    assert plain.promises_ == {} and plain.bands_ is None


def test_known_costs_decide_within_the_promise():
    def costs(n_rows):
        return COSTS | {"bad": COSTS["bad"] | {"approve": np.resize([0.1, 2], n_rows)}}

    model = cs.MinimumRisk(cs.Logistic(), at_most=ONE).fit(X, y, costs=costs(2000))
    answers = model.predict(NEW, costs=costs(40_000))
    assert 0.03 < rate(answers, "bad", "approve") < 0.1
    assert -model.score(NEW, TRUTH, costs=costs(40_000)) == cs.metrics.mean_cost(TRUTH, answers, costs=costs(40_000))


def test_copies_and_groups_count_once():
    model = cs.MinimumRisk(cs.Logistic(), cost_matrix=COSTS, at_most=ONE)
    rows = np.arange(100).repeat(5)
    for table, groups in ((X[:500], rows), (X.assign(more=NEW.score).iloc[rows], None)):
        with pytest.raises(ValueError, match=r"Only \d\d count, since a group counts once"):
            model.fit(table, y[rows], groups=groups)


def test_large_groups_that_slip_through_are_counted_by_their_rows():
    rng = np.random.default_rng(0)
    sizes = np.where(np.arange(3000) % 10, 1, 20)
    groups, bad = np.arange(3000).repeat(sizes), (rng.random(3000) < 0.4).repeat(sizes)
    score = (rng.normal(size=3000) + (sizes > 1)).repeat(sizes) + 2 * ~bad + rng.normal(0, 0.1, len(bad))
    model = cs.MinimumRisk(cs.Pretrained(), cost_matrix=COSTS, at_most=ONE)
    model.fit(score, np.where(bad, "bad", "good"), groups=groups)
    assert 0.03 < np.mean(model.predict(score[bad]) == "approve") < 0.1


def test_a_dated_table_needs_no_more_days_than_it_has():
    dated = X.assign(day=np.datetime64("2024-01-01") + np.arange(2000) // 100)
    model = cs.MinimumRisk(cs.Logistic(), cost_matrix=COSTS, at_most=ONE).fit(dated, y)
    assert 0.03 < rate(model.predict(NEW.assign(day=np.datetime64("2024-02-01"))), "bad", "approve") < 0.1


def test_too_few_rows_say_how_many_it_takes():
    def fit(learner, n_bad):
        rows = np.append(np.flatnonzero(y == "bad")[:n_bad], np.flatnonzero(y == "good"))
        model = cs.MinimumRisk(learner, cost_matrix=COSTS, at_most={("bad", "approve"): 0.05})
        return model.fit(X[["score"]].iloc[rows], y[rows]).promises_["bad", "approve"]["n_rows"]

    with pytest.raises(ValueError, match=r"\('bad', 'approve'\)\] needs 59 rows of that class .* there are 58"):
        fit(cs.Pretrained(), 58)
    with pytest.raises(ValueError, match=r"about 74 with those to train on, but there are 73"):
        fit(cs.Logistic(), 73)
    assert fit(cs.Pretrained(), 59) == fit(cs.Logistic(), 74) == 59


@each("learner", [cs.Pretrained(), cs.Logistic()])
def test_limits_that_cannot_be_met_are_named_and_lose_nothing(learner):
    model = cs.MinimumRisk(learner).fit(X[["score"]], y)
    before = model.predict(NEW[["score"]])
    with pytest.raises(ValueError, match=r"at_most\[\('(bad|good)', '\w+'\)\].* cannot be met"):
        model.set_params(at_most={("bad", "good"): 0.05, ("good", "bad"): 0.05}).fit(X[["score"]], y)
    assert np.array_equal(model.predict(NEW[["score"]]), before)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"at_most": 0.05}, "must map"),
        ({"at_most": {"bad": 0.05}}, "has the key 'bad'"),
        ({"at_most": {("bad", "approve"): 5}}, "such as 0.05 for 5%"),
        ({"at_most": {("bad", "approve"): 0}}, "above 0"),
        ({"at_most": {("approve", "bad"): 0.1}}, "true class 'approve', but the true classes are"),
        ({"at_most": {("bad", "accept"): 0.1}}, "answer 'accept', but the answers are"),
        ({"at_most": ONE, "confidence": 95}, "confidence must be"),
        ({"at_most": ONE, "candidates": [cs.CSOVO()]}, "no other can keep at_most"),
        ({"candidates": [cs.MinimumRisk(at_most=ONE)]}, "no at_most of their own"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(ValueError, match=message):
        cs.CostSensitiveCV(cs.Logistic(), cost_matrix=COSTS, **settings).fit(X, y)


def test_terms_that_would_void_a_promise_are_errors():
    model = cs.MinimumRisk(cs.Logistic(), cost_matrix=COSTS, at_most=TWO).fit(X, y)
    with pytest.raises(ValueError, match="priors voids it"):
        model.predict(NEW, priors={"bad": 0.5})
    with pytest.raises(ValueError, match="limits the answer 'approve', which the new costs lack"):
        model.predict(NEW, cost_matrix=pd.DataFrame(COSTS).T.rename(columns={"approve": "accept"}))
    with pytest.raises(ValueError, match="allowed leaves a row only"):
        model.predict({"score": -3, "shop": "a"}, allowed=[True, True, False])
    without_review = model.predict(NEW, cost_matrix=pd.DataFrame(COSTS).T[["decline", "approve"]])
    assert np.array_equal(without_review == "approve", model.predict(NEW) == "approve")


def test_rows_that_only_look_alike_each_count():
    """Thin files with the same filled-in values, and the two probabilities of a whole-numbered score."""
    thin = X.assign(more=NEW.score)
    thin.loc[(np.arange(2000) % 5 == 0) & ((y == "good") | (np.arange(2000) < 200))] = 2.0, "a", 0.0
    model = cs.MinimumRisk(cs.Logistic(), cost_matrix=COSTS, at_most={(None, "approve"): 0.3})
    assert model.fit(thin, y).promises_[None, "approve"]["n_rows"] == 1000
    chance = 1 / (1 + np.exp(NEW.score.to_numpy().round(2)))
    model = cs.MinimumRisk(cs.Pretrained(), cost_matrix=COSTS, at_most=ONE).fit(np.c_[chance, 1 - chance], TRUTH)
    assert model.promises_["bad", "approve"]["n_rows"] == (TRUTH == "bad").sum()


def test_folds_do_not_stand_in_for_groups():
    model = cs.MinimumRisk(cs.Logistic(), cost_matrix=COSTS, at_most=ONE, cv=np.arange(2000) % 4)
    with pytest.raises(ValueError, match="Pass groups="):
        model.fit(X, y)
    assert rate(model.fit(X, y, groups=range(2000)).predict(NEW), "bad", "approve") < 0.12
