"""Fitting on a log, and all that the fitted model then does."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from sklearn import config_context
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_score

import csovo_numba as cs
from csovo_numba._logs import cost_model
from csovo_numba._selection import logged as logged_search
from csovo_numba.costs import logged

from common import ESTIMATORS, each, peak_bytes
from simulated_logs import simulated

DATA, NEW = simulated(), simulated(4000, seed=1)


@pytest.fixture(scope="module")
def model():
    return cs.MinimumRisk().fit(DATA.X, costs=DATA.log())


@each("method", [*ESTIMATORS, cs.PolicyTree])
def test_every_estimator_learns_from_a_log_and_is_scored_on_one(method, tmp_path):
    k = 2 if method is cs.WeightedBinary else 3
    data, new = simulated(800, k=k), simulated(1500, seed=1, k=k)
    fitted = (method(1) if method is cs.PolicyTree else method()).fit(data.X, costs=data.log())
    assert new.regret(fitted) < 0.08  # the best constant's is 0.35 or more
    assert -fitted.score(new.X, costs=new.log()) == pytest.approx(new.cost(fitted.predict(new.X)), abs=0.17)
    fitted.save(tmp_path / "model")
    for copy in (cs.load(tmp_path / "model"), pickle.loads(pickle.dumps(fitted))):
        assert np.array_equal(copy.decision_function(new.X), fitted.decision_function(new.X))


@each("learner", [cs.Logistic(), cs.KernelSVM(), cs.RandomForest(30), LogisticRegression()])
def test_a_named_learner_is_used(learner):
    for method in (cs.CSOVO, cs.MinimumRisk):
        fitted = method(learner).fit(DATA.X, costs=DATA.log(known=False))
        assert type(fitted.learner_) is type(learner) and NEW.regret(fitted) < 0.12
    assert abs(fitted.expected_costs(NEW.X) - NEW.costs).mean() < 0.7


def test_expected_costs_are_the_true_ones_despite_the_loggers_leaning(model):
    plain_means = np.bincount(DATA.taken, DATA.paid) / np.bincount(DATA.taken)
    expected = model.expected_costs(NEW.X)
    assert abs(plain_means - NEW.costs.mean(axis=0)).max() > 0.6
    assert abs(expected.mean(axis=0) - NEW.costs.mean(axis=0)).max() < 0.2
    assert abs(expected - NEW.costs).mean() < 0.25
    assert np.array_equal(expected.argmin(axis=1), model.predict(NEW.X))
    assert model.classes_.tolist() == [0, 1, 2]


def test_a_linear_effect_is_found_beneath_a_larger_common_one():
    rng = np.random.default_rng(0)
    X, taken = rng.normal(size=(3000, 8)), rng.integers(2, size=3000)
    effect = 0.2 * X[:, :4].sum(axis=1)
    paid = 3 * np.sin(2 * X[:, 5]) + taken * effect + rng.normal(size=3000)
    expected = cs.MinimumRisk().fit(X, costs=logged(taken, paid, 0.5)).expected_costs(X)
    assert np.corrcoef(expected[:, 1] - expected[:, 0], effect)[0, 1] > 0.9


def test_capacity_and_budget(model):
    answers = model.predict(NEW.X, capacity={0: 400})
    assert (answers == 0).sum() == 400 and (NEW.X[answers == 0, 0] > 0).all()
    answers = model.predict(NEW.X, budget=600, spend={0: 2, 2: 1})
    assert 590 < 2 * (answers == 0).sum() + (answers == 2).sum() <= 600


def test_the_columns_that_change_the_answer_are_explained_and_important(model):
    worth = model.importance(NEW.X, costs=NEW.log())
    assert worth.low[0] < 1 < worth.high[0] and abs(worth.mean[1:]).max() < 0.05
    why = model.explain(NEW.X[:5], background=DATA.X)
    assert (abs(why.contributions).argmax(axis=1) == 0).all()


def test_a_policy_tree_finds_the_rule_and_reports_unbiased_costs():
    tree = cs.PolicyTree(2).fit(pd.DataFrame(DATA.X, columns=list("abc")), costs=DATA.log(known=False))
    assert [rule["answer"] for rule in tree.rules_] == [2, 0] and tree.rules_[0]["conditions"][0].startswith("a <= ")
    assert [rule["mean_cost"] for rule in tree.rules_] == pytest.approx([0, 0], abs=0.2)
    assert "with estimated propensities" in str(tree)


def test_a_policy_tree_finds_nothing_in_noise():
    logs = [simulated(600, seed, signal=0) for seed in range(6)]
    assert sum(len(cs.PolicyTree(2).fit(each.X, costs=each.log()).rules_) > 1 for each in logs) <= 2


def test_the_scale_and_origin_of_the_costs_change_nothing(model):
    for factor, shift in [(2.0**200, 0), (2.0**-200, 0), (1, 2.0**20)]:
        other = cs.MinimumRisk().fit(DATA.X, costs=logged(DATA.taken, DATA.paid * factor + shift, DATA.propensity))
        assert (other.expected_costs(NEW.X) - shift) / factor == pytest.approx(model.expected_costs(NEW.X), abs=0.05)
    constant = cs.MinimumRisk().fit(DATA.X, costs=logged(DATA.taken, 0 * DATA.paid + 3))
    assert constant.expected_costs(NEW.X) == pytest.approx(3)


def test_weights_count_and_a_row_without_any_is_absent():
    """The second half of the rows say the opposite of the first."""
    X, taken = np.tile(DATA.X, (2, 1)) + np.arange(3000)[:, None] * 1e-6, np.tile(DATA.taken, 2)
    log = logged(taken, np.append(DATA.paid, -DATA.paid), np.tile(DATA.propensity, 2))
    for weights, sign in [((1, 0), 1), ((1, 0.1), 1), ((0.1, 1), -1)]:
        weight = np.repeat(weights, 1500)
        fitted = cs.CSOVO().fit(X, costs=log, sample_weight=weight)
        assert sign * (NEW.cost(fitted.predict(NEW.X)) - NEW.costs.mean()) < -0.6
    assert -fitted.score(X, costs=log, sample_weight=np.repeat([1, 0], 1500)) == pytest.approx(2, abs=0.2)


def test_dates_words_and_levels_are_read():
    rng = np.random.default_rng(0)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(2000) // 10, "D")
    is_urgent, taken = rng.random(2000) < 0.5, rng.choice(["call", "mail"], 2000)
    notes = [f"please {'hurry with' if urgent else 'look at'} my order {n}" for n, urgent in enumerate(is_urgent)]
    X = pd.DataFrame({"day": days.strftime("%Y-%m-%d"), "note": notes, "shop": rng.choice(["web", "town"], 2000)})
    calls_pay = is_urgent & (days.day_of_week < 5)
    log = logged(taken, np.where(taken == "call", 1 - 2 * calls_pay, 0) + rng.normal(size=2000) / 2, 0.5)
    for method in (cs.CSOVO(), cs.PolicyTree(2)):
        assert np.mean((method.fit(X, costs=log).predict(X) == "call") == calls_pay) > 0.95


def test_wide_sparse_rows():
    X = sp.hstack([sp.random(1500, 3000, 0.002, random_state=0), DATA.X[:, :2] > 0]).tocsr()
    for method in (cs.CSOVO(), cs.MinimumRisk()):
        assert DATA.cost(method.fit(X, costs=DATA.log()).predict(X)) < 0.1


def test_threads_change_nothing(model):
    for n_jobs in (1, 2):
        other = cs.MinimumRisk(n_jobs=n_jobs).fit(DATA.X, costs=DATA.log())
        assert np.array_equal(other.expected_costs(NEW.X), model.expected_costs(NEW.X))


def test_scikit_learn_splits_a_log():
    with config_context(enable_metadata_routing=True):
        for scoring in (None, cs.metrics.CostScorer()):
            scores = cross_val_score(cs.CSOVO(), DATA.X, params={"costs": DATA.log()}, cv=KFold(2), scoring=scoring)
            assert scores == pytest.approx([0, 0], abs=0.3)


def test_a_model_of_labels_can_be_scored_on_a_log():
    fitted = cs.CSOVO(classes=[0, 1, 2]).fit(DATA.X, DATA.costs.argmax(axis=1))
    assert -fitted.score(NEW.X, costs=NEW.log()) == pytest.approx(NEW.cost(fitted.predict(NEW.X)), abs=0.1)


def estimates_of(monkeypatch, fit):
    """The splits and the result of the first model of the costs that a fit makes."""
    found, real = [], cost_model.fit_cost_model

    def spy(*given):
        found.append((given[-1], real(*given)))
        return found[-1][1]

    with monkeypatch.context() as patch:
        patch.setattr(cost_model, "fit_cost_model", spy)
        fit()
    return found[0]


def test_a_rows_own_outcome_does_not_move_its_estimate(monkeypatch):
    """Each row is alone at its x, so a model that saw it could follow it."""
    noise = simulated(400, signal=0)
    _, model = estimates_of(monkeypatch, lambda: cs.MinimumRisk().fit(noise.X, costs=noise.log()))
    own = model.held_out[np.arange(400), noise.taken]
    assert np.corrcoef(own, noise.paid)[0, 1] < 0.1
    spiked = logged(noise.taken, noise.paid + 5 * (np.arange(400) == 0), noise.propensity)
    _, moved = estimates_of(monkeypatch, lambda: cs.MinimumRisk().fit(noise.X, costs=spiked))
    assert abs(moved.held_out[0] - model.held_out[0]).max() < 0.1


def test_groups_and_days_stay_together_in_the_cross_fitting(monkeypatch):
    owners, X = np.arange(1500) % 50, pd.DataFrame(DATA.X, columns=list("abc"))
    dated = X.assign(day=np.datetime64("2024-01-01") + np.arange(1500) // 30)
    for rows, groups, kin in [(X, owners, owners), (dated, None, np.arange(1500) // 30), (dated, owners, owners)]:
        splits, _ = estimates_of(monkeypatch, lambda: cs.CSOVO().fit(rows, costs=DATA.log(), groups=groups))  # noqa: B023
        assert sorted(np.concatenate([held for _, held in splits])) == list(range(1500))
        assert not any(set(kin[kept]) & set(kin[held]) for kept, held in splits)


def test_no_held_out_outcome_reaches_a_candidate_of_the_search(monkeypatch):
    data, folds, said, real = simulated(600), np.arange(600) % 3, [], logged_search.held_out_answers
    monkeypatch.setattr(logged_search, "held_out_answers", lambda *given: said.append(real(*given)) or said[-1])
    for paid in (data.paid, np.where(folds == 0, -9 * data.paid, data.paid)):
        search = cs.CostSensitiveCV(cv=folds, candidates=[cs.MinimumRisk(), cs.CSOVO(), cs.PolicyTree(1, caution=0)])
        search.fit(data.X, costs=logged(data.taken, paid))
    assert np.array_equal(said[0][:, :200], said[1][:, :200])
    assert (said[0][:, 200:] != said[1][:, 200:]).any(axis=1).all()


def test_a_search_reports_unbiased_costs_and_has_expected_costs_whoever_wins():
    search = cs.CostSensitiveCV(candidates=[cs.MinimumRisk([]), cs.CSOVO()]).fit(DATA.X, costs=DATA.log())
    assert search.best_index_ == 1 and search.cv_results_["mean_cost"] == pytest.approx([1, 0], abs=0.2)
    assert abs(search.expected_costs(NEW.X) - NEW.costs).mean() < 0.25
    assert (search.predict(NEW.X, capacity={0: 10}) == 0).sum() == 10


@pytest.mark.slow
def test_memory_follows_rows_times_answers():
    def peak(n_rows, n_answers):
        rng = np.random.default_rng(0)
        X, log = rng.normal(size=(n_rows, 4)), logged(rng.integers(n_answers, size=n_rows), rng.normal(size=n_rows))
        return peak_bytes(lambda: cs.MinimumRisk().fit(X, costs=log))

    base = peak(10_000, 20)
    assert peak(40_000, 20) < 5 * base and peak(10_000, 80) < 5 * base
