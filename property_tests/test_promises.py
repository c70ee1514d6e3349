"""The guarantee of `at_most`, step by step, and by simulation where the true rates are known exactly."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import beta, binom, norm

import csovo_numba as cs
from csovo_numba._deciding import binomial
from csovo_numba._deciding.holding_out import Sample
from csovo_numba._deciding.proving import Proof
from csovo_numba._deciding.surcharges import Auction, Estimates
from csovo_numba._targets.shares import ANY_CLASS, Promise

BAD, GOOD = 0, 1
APPROVE, DECLINE, REVIEW = range(3)
COSTS = np.array([[2.0, 0, 0.3], [0, 1, 0.2]])
GAP = 1.5


def loans(seed, n_rows=400, gap=GAP):
    rng = np.random.default_rng(seed)
    y = (rng.random(n_rows) < 0.7).astype(int)
    return rng.normal(gap * y), y


def true_rate(model, truth, answer, gap=GAP):
    shares = [0.3, 0.7] if truth is None else np.eye(2)[truth]
    own = [(low, high) for low, high, given in model.bands_ if given == answer]
    return sum(shares @ (norm.cdf(high, [0, gap]) - norm.cdf(low, [0, gap])) for low, high in own)


def assert_rarely(events, chance):
    assert sum(events) <= binom.ppf(0.995, len(events), chance)


@given(st.integers(1, 150), st.integers(1, 60), st.sampled_from([3, 17, 41]))
def test_the_binomial_test_is_exact(n, percent, risk):
    limit, risk = Fraction(percent, 101), Fraction(risk, 103)
    tails = itertools.accumulate(math.comb(n, k) * limit**k * (1 - limit) ** (n - k) for k in range(n + 1))
    k = sum(tail <= risk for tail in tails) - 1
    limit, risk = float(limit), float(risk)
    assert binomial.most_events(n, limit, risk) == k
    fewest = binomial.fewest_rows(max(k, 0), limit, risk)
    assert binom.cdf(max(k, 0), fewest, limit) <= risk < binom.cdf(max(k, 0), fewest - 1, limit)
    if k >= 0:
        assert binomial.upper_bound(k, n, limit, risk) == pytest.approx(beta.ppf(1 - risk, k + 1, n - k), rel=1e-6)


@given(st.integers(0, 1000))
def test_no_rule_with_rates_as_low_is_cheaper(seed):
    rng = np.random.default_rng(seed)
    chances = rng.dirichlet([1, 1], 6)
    rows = Estimates(chances, chances @ COSTS, np.zeros(6, int), np.ones(6))
    promises = [Promise(BAD, APPROVE, 0, ""), Promise(ANY_CLASS, REVIEW, 0, "")]
    auction = Auction(promises, [rows._replace(weight=chances[:, BAD]), rows], 1e-9)
    most = np.array([rng.random() * 0.3, rng.integers(3)])
    surcharges = auction.settle(most)
    totals = auction.totals(surcharges)
    assert (totals <= most).all()
    every = np.array(list(itertools.product(range(3), repeat=6)))
    as_low = ((every == APPROVE) @ chances[:, BAD] <= totals[0] + 1e-12) & ((every == REVIEW).sum(axis=1) <= totals[1])
    paid = rows.regrets[np.arange(6), auction.answers(rows, surcharges)].sum()
    assert paid == pytest.approx(rows.regrets[np.arange(6), every[as_low]].sum(axis=1).min())


@pytest.mark.parametrize("digits", [9, 1])
def test_one_promise_takes_the_order_statistic(digits):
    """Rows that tie with it must all lose the answer."""
    for seed, sign in zip(range(4), itertools.cycle([1, -1])):
        score, y = loans(seed)
        score, bad = score.round(digits), np.sort(score.round(digits)[y == BAD])[::-1]
        k = int((binom.cdf(np.arange(len(bad)), len(bad), 0.1) <= 0.05).sum()) - 1
        model = cs.MinimumRisk(cs.Pretrained(), cost_matrix=COSTS[:, :2], at_most={(BAD, APPROVE): 0.1})
        model.fit(sign * score, y)
        assert np.array_equal(model.predict(sign * score) == APPROVE, score > bad[k])
        report = model.promises_[BAD, APPROVE]
        assert (report["n_rows"], report["rate"]) == (len(bad), np.mean(bad > bad[k]))
        assert report["bound"] == pytest.approx(beta.ppf(0.95, k + 1, len(bad) - k))
        expected = model.expected_costs(sign * score)
        assert report["cost"] == pytest.approx(np.mean(np.where(score > bad[k], *expected.T) - expected.min(axis=1)))


@pytest.mark.needs_jit
def test_a_promise_is_broken_no_more_often_than_it_may_be():
    """With a learner that fits the noise too, so that its own rows would mislead. Nor is the rate needlessly low."""
    grid = norm.ppf((np.arange(2000) + 0.5) / 2000)[:, None]
    rates = []
    for seed in range(80):
        score, y = loans(seed)
        model = cs.MinimumRisk(cs.Untouched(Nearest()), cost_matrix=COSTS[:, :2], at_most={(BAD, APPROVE): 0.2})
        rates.append(np.mean(model.set_params(confidence=0.8).fit(score[:, None], y).predict(grid) == APPROVE))
    assert_rarely(np.array(rates) > 0.2, 0.2)
    assert np.mean(rates) > 0.14


class Nearest:
    """Half of its probability is the label of the nearest training row."""

    classes_ = np.arange(2)

    def fit(self, X, y, sample_weight=None):
        self.x, self.y = X[:, 0], y
        return self

    def predict_proba(self, X):
        good = (self.y[abs(X - self.x).argmin(axis=1)] + norm.cdf(X[:, 0])) / 2
        return np.column_stack([1 - good, good])

    def predict(self, X):
        return self.predict_proba(X).argmax(axis=1)


@pytest.mark.needs_jit
@pytest.mark.parametrize("second", [(None, REVIEW), (GOOD, DECLINE), (GOOD, REVIEW)])
def test_several_promises_hold_together(second):
    """The first two are cut-offs, which all rows prove. The last takes a sequence."""
    at_most = {(BAD, APPROVE): 0.1, second: 0.2 if second[1] == REVIEW else 0.03}
    reached = []
    for seed in range(25):
        model = cs.MinimumRisk(cs.Pretrained(), cost_matrix=[[1, 0, 0.3], [0, 1, 0.2]], at_most=at_most, confidence=0.8)
        model.fit(*loans(seed, 1000))
        reached.append([true_rate(model, *key) / limit for key, limit in at_most.items()])
    assert_rarely(np.max(reached, axis=1) > 1, 0.2)
    assert np.mean(reached, axis=0).min() > 0.6


@pytest.mark.parametrize("at_most", [{(BAD, APPROVE): 0.1}, {(BAD, APPROVE): 0.2, (None, REVIEW): 0.3}])
def test_the_model_never_learns_from_a_witness(at_most, monkeypatch):
    proofs, kept_by = [], Proof.kept_by
    monkeypatch.setattr(Proof, "kept_by", lambda proof, *rest: proofs.append(proof) or kept_by(proof, *rest))
    score, y = loans(0, 900)
    groups = np.arange(900) // 2
    model = cs.MinimumRisk(cs.Untouched(Nearest()), cost_matrix=COSTS, at_most=at_most)
    model.fit(score[:, None], y, groups=groups)
    trained = np.isin(score, model._model.decoder.sources[0].scorer.inner.voters[0].model.x)
    assert 0.4 < trained.mean() < 0.8
    for (truth, _), rows in zip(at_most, proofs[0].witnesses):
        assert not np.isin(groups[rows], groups[trained]).any() and len(set(groups[rows])) == len(rows) > 50
        assert truth is None or (y[rows] == truth).all()


def test_a_score_that_is_noise_is_covered_in_both_directions():
    for gap, risk in ((0, 0.025), (0.3, 0.025), (GAP, 0.05)):
        score, y = loans(0, gap=gap)
        model = cs.MinimumRisk(cs.Pretrained(), cost_matrix=[[1, 0], [0, 1]], at_most={(BAD, APPROVE): 0.1})
        model.fit(score, y)
        n_approved, n = (model.predict(score[y == BAD]) == APPROVE).sum(), (y == BAD).sum()
        assert binom.cdf(n_approved, n, 0.1) <= risk < binom.cdf(n_approved + 1, n, 0.1)


def test_a_group_is_one_witness():
    """Its rows are drawn by weight, and a light group less often."""
    weight, groups = np.array([1.0, 3, 1, 1, 1, 2]), np.array([0, 0, 1, 1, 1, 2])
    counts = np.zeros(6)
    for seed in range(1500):
        rows = Sample(np.zeros(6, int), weight, groups, groups, seed).witnesses(Promise(0, 0, 0.1, ""))
        assert len(set(groups[rows])) == len(rows)
        counts[rows] += 1
    assert counts / 1500 == pytest.approx(weight / 2 / np.bincount(groups)[groups], abs=0.04)


@pytest.mark.parametrize("limit", [0.05, 0.6])
def test_no_terms_give_a_limited_answer_to_other_rows(limit):
    """The higher limit does not bind, so the terms may go as far as it was proved."""
    score, y = loans(0, 1000)
    model = cs.MinimumRisk(cs.Pretrained(), cost_matrix=COSTS, at_most={(BAD, APPROVE): limit}).fit(score, y)
    bad = score[y == BAD]
    k = int((binom.cdf(np.arange(len(bad)), len(bad), limit) <= 0.05).sum()) - 1
    is_proved = score > np.sort(bad)[::-1][k]
    lenient = {truth: {APPROVE: 0, DECLINE: np.full(1000, 2.0), REVIEW: 1} for truth in (BAD, GOOD)}
    for terms in (
        {"cost_matrix": [[0, 2, 1], [0, 2, 1]]},
        {"costs": lenient},
        {"priors": [1e-9, 1]},
        {"capacity": {REVIEW: 0, DECLINE: int((~is_proved).sum())}},
        {"budget": (~is_proved).sum(), "spend": [0, 1, 1]},
    ):
        assert np.array_equal(model.predict(score, **terms) == APPROVE, is_proved)
    only_approve = np.column_stack([np.ones(1000, bool), ~is_proved, ~is_proved])
    assert np.array_equal(model.predict(score, allowed=only_approve) == APPROVE, is_proved)
    for terms in ({"allowed": [True, False, False]}, {"capacity": {REVIEW: 0, DECLINE: 5}}):
        with pytest.raises(ValueError, match="at_most"):
            model.predict(score, **terms)
