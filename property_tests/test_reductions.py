"""Fitted models against `textbook`: the problems that they pose, their answers, and the terms of their bounds."""

from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import csovo_numba as cs
from csovo_numba import theory

import textbook
from cases import assert_posed, numbered, pairs, recorder
from samples import sample, samples

COST_SENSITIVE = {
    "csovo": textbook.CSOVO,
    "wap": textbook.WeightedAllPairs,
    "cost tree": textbook.CostTree,
    "filter tree": textbook.FilterTree,
    "all-pairs filter tree": textbook.AllPairsFilterTree,
    "secoc": partial(textbook.SECOC, n_thresholds=3),
}
HARD = COST_SENSITIVE | {"ovo": textbook.OneVsOne, "ova": textbook.OneVsAll, "label tree": textbook.LabelTree}
EVERY = HARD | {f"soft {name}": partial(HARD[name], voting="soft") for name in ("csovo", "wap", "ovo")}

CHARGED = "; an error is charged at its row's dearest cost"
STATEMENTS = {
    "csovo": "regret <= sum over pairs of weight x [wrong] (hard voting)",
    "wap": "regret <= 2 x sum over pairs of WAP weight x [wrong] (hard voting)",
    "ovo": "error <= sum over pairs of weight x [wrong] (hard voting)" + CHARGED,
    "soft csovo": "regret <= 2 x sum over pairs of weight x confidence in the wrong class (soft voting)",
    "soft wap": "regret <= 2 x sum over pairs of WAP weight x confidence in the wrong class (soft voting)",
    "soft ovo": "error <= 2 x sum over pairs of weight x confidence in the wrong class (soft voting)" + CHARGED,
    "ova": "error <= the number of wrong classifiers, K x their mean error" + CHARGED,
    "label tree": "error <= the number of wrong nodes on the true path" + CHARGED,
    "cost tree": "regret = sum over the predicted path of weight x [wrong]",
    "filter tree": "regret <= sum over the games above a cheapest class of weight x [wrong]",
    "all-pairs filter tree": "regret <= sum over the games above a cheapest class of weight x [wrong]",
    "secoc": "regret <= sqrt(16 S R + 2 S^2 / T^2) on each row",
}


@pytest.mark.parametrize("name", HARD)
def test_every_reduction_poses_its_weighted_problems(name):
    for data in samples():
        method = HARD[name](data)
        assert_posed(method.fitted()[1], method.posed)


@pytest.mark.parametrize("name", COST_SENSITIVE)
def test_a_blend_mixes_in_the_zero_one_costs(name):
    """The costs are first measured in CSOVO's mean weight."""
    data = sample(0, 5)
    data = replace(data, costs=np.random.default_rng(0).uniform(0, 100, data.costs.shape))
    gaps = np.mean([abs(data.costs[:, i] - data.costs[:, j]) for i, j in pairs(5)], axis=0)
    mixed = 0.7 * data.regrets / np.average(gaps, weights=data.weight) + 0.3 * data.zero_one
    method = COST_SENSITIVE[name](replace(data, costs=mixed))
    assert_posed(method.fitted(data, blend=0.3)[1], method.posed)


def test_csovo_with_a_full_blend_poses_the_problems_of_ovo():
    for data in samples():
        assert_posed(textbook.CSOVO(data).fitted(blend=1)[1], textbook.OneVsOne(data).posed)


@pytest.mark.parametrize("name", EVERY)
def test_every_rule_picks_its_best_allowed_class(name):
    for data in samples():
        method = EVERY[name](data)
        model, X = method.fitted()[0], numbered(len(data.costs))
        for given, allowed in ((None, np.ones_like(data.allowed)), (data.allowed, data.allowed)):
            scores = np.where(allowed, [method.scores(*row) for row in zip(method.margins, allowed)], -np.inf)
            expected = scores[:, 1] - scores[:, 0] if method.k == 2 else scores
            assert np.allclose(model.decision_function(X, allowed=given), expected, rtol=1e-12, atol=1e-12)
            answers = np.searchsorted(data.labels, model.predict(X, allowed=given))
            if name in HARD:
                assert answers.tolist() == scores.argmax(axis=1).tolist()
            else:  # rounding decides between equal sums of confidences
                assert np.allclose(scores[np.arange(len(X)), answers], scores.max(axis=1))


@pytest.mark.parametrize("name", EVERY)
def test_a_certificate_is_its_theorem_term_by_term(name):
    """So no bound is looser than the one that is stated."""
    for data in samples():
        method = EVERY[name](data)
        model, X = method.fitted()[0], numbered(len(data.costs))
        floor, shares = 0, Counter()
        for row, weight in enumerate(data.weight / data.weight.sum()):
            costs = data.costs[row]
            right = data.y[row] if method.is_blind and data.y is not None else costs.argmin()
            floor += weight * costs[right]
            charged = 1 * (np.arange(method.k) != right) if method.is_blind else data.regrets[row]
            for problem, term in method.terms(charged, method.margins[row]):
                shares[problem] += weight * term * (costs.max() - costs[right] if method.is_blind else 1)
        paid = data.costs[np.arange(len(X)), np.searchsorted(data.labels, model.predict(X))]

        proof = theory.certificate(model, X, **data.targets, sample_weight=data.weight)
        assert (proof.method, proof.statement) == (type(model).__name__, STATEMENTS[name])
        assert (proof.cost, proof.floor) == pytest.approx((np.average(paid, weights=data.weight), floor))
        assert proof.shares == pytest.approx(dict(shares))
        assert list(proof.shares.values()) == sorted(proof.shares.values(), reverse=True)
        assert proof.holds and proof.bound == pytest.approx(floor + sum(shares.values()))


@pytest.mark.parametrize("scale", [1e-12, 1, 1e12])
@pytest.mark.parametrize(("floor", "share"), [(0, 2), (1, 1), (-3, 1), (-1, 1), (0, -1)])
def test_a_certificate_forgives_only_rounding(scale, floor, share):
    def holds(excess):
        return theory.Certificate("", "", scale * (floor + share + excess), scale * floor, {"": scale * share}).holds

    assert holds(-1) and holds(0) and holds(1e-10) and not holds(1e-8)


def test_a_cost_of_nothing_is_within_a_bound_of_nothing():
    assert theory.Certificate("", "", 0, 0, {"": 0}).holds


def test_a_search_has_the_certificate_of_the_method_that_it_chose():
    data, X = sample(0, 3), numbered(30)
    search = cs.CostSensitiveCV(candidates=[cs.CostTree(recorder(np.ones((30, 99)))[0])], n_folds=2, standardize=False)
    proof = theory.certificate(search.fit(X, **data.targets), X, **data.targets)
    assert proof == theory.certificate(search.best_estimator_, X, **data.targets)


def hard_one_vs_all(script, wrap=lambda learner: learner, **settings):
    model = cs.OneVsAll(wrap(recorder(script)[0]), voting="hard", standardize=False, **settings)
    return model.fit(numbered(4), np.arange(4))


@pytest.mark.parametrize(
    ("margins", "allowed", "chances"),
    [
        ([-1, -2, 0, -9], None, [1 / 4] * 4),
        ([9, 0, 0.5, -1], None, [1 / 2, 0, 1 / 2, 0]),
        ([9, 0, -5, -1], [False, True, True, True], [0, 1 / 3, 1 / 3, 1 / 3]),
    ],
)
def test_hard_one_vs_all_breaks_ties_uniformly(margins, allowed, chances):
    X, script = numbered(1000), np.tile(margins, (1000, 1))
    answers = hard_one_vs_all(script).predict(X, allowed=allowed)
    again, others = (hard_one_vs_all(script, random_state=seed).predict(X[:50], allowed=allowed) for seed in (0, 1))
    shares = np.bincount(answers, minlength=4) / len(X)
    assert shares == pytest.approx(chances, rel=0.2)
    assert answers[:50].tolist() == again.tolist() != others.tolist()


@pytest.mark.parametrize("wrap", [lambda learner: learner, cs.Untouched])
def test_hard_one_vs_all_is_certified_for_its_own_draw(wrap):
    data = sample(0, 4)
    X, model = numbered(len(data.y)), hard_one_vs_all(data.script, wrap)
    noise = model.decision_function(X) - (data.script[:, :4] > 0)
    assert 0 <= noise.min() < 0.05 and 0.45 < noise.max() < 0.5
    proof = theory.certificate(model, X, data.y)
    assert proof.cost <= proof.bound == pytest.approx(((data.script[:, :4] > 0) == data.zero_one).sum() / len(X))
    caveat = " ((K - 1) x holds only on average over the tie-breaking seed)"
    assert proof.statement == STATEMENTS["ova"].replace(CHARGED, caveat + CHARGED)
