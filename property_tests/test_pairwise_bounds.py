"""CSOVO, soft voting, all-versus-all and WAP."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from csovo_numba import kernels, theory

from cases import (
    answers,
    at_most,
    beating,
    cost_vectors,
    exact_wap_values,
    losses,
    margins,
    n_classes,
    pairs,
    populations,
    tournaments,
    votes,
)

EXHAUSTED = [2, 3, 4, *(pytest.param(k, marks=pytest.mark.needs_jit) for k in (5, 6))]


def scores(given_margins, k, rule=kernels.vote):
    given_margins = np.atleast_2d(given_margins)
    out = np.empty((len(given_margins), k))
    rule(given_margins, out)
    return out


def all_tournaments(k):
    return np.array(list(product([1.0, -1.0], repeat=len(pairs(k)))))


def most_voted(given_margins, k):
    counted = np.rint(scores(given_margins, k))
    return counted == counted.max(axis=1, keepdims=True)


@given(tournaments())
def test_ties_go_to_the_larger_summed_margin(case):
    k, given_margins = len(case[0]), case[1]
    counted, summed, result = votes(k, given_margins), np.zeros(k), scores(given_margins, k)[0]
    for (i, j), margin in zip(pairs(k), given_margins):
        summed[[i, j]] += margin, -margin
    assert (np.rint(result) == counted).all()
    assert counted[result.argmax()] == counted.max()
    assert summed[result.argmax()] == pytest.approx(summed[counted == counted.max()].max(), abs=1e-4)


@given(tournaments())
def test_csovo_bound_with_the_sharp_constant(case):
    costs, given_margins = case
    regret, bound = theory.csovo_bound(costs, given_margins)
    assert regret == costs[scores(given_margins, len(costs)).argmax()] - costs.min()
    assert bound == sum(losses(costs, given_margins))
    assert costs[most_voted(given_margins, len(costs))[0]].max() - costs.min() <= bound


@given(tournaments())
def test_csovo_bound_with_the_published_constant(case):
    costs, given_margins = case[0] - case[0].min(), case[1]
    cost, bound = theory.csovo_bound(costs, given_margins, constant=2)
    assert bound == 2 * sum(losses(costs, given_margins))
    assert cost < bound or cost == 0  # true, and never attained


@given(tournaments())
def test_the_two_largest_losses_are_enough(case):
    assert theory.csovo_bound(*case).left <= np.sort(theory.pair_losses(*case))[-2:].sum()


@pytest.mark.parametrize("k", range(2, 9))
def test_csovo_bound_is_tight(k):
    assert theory.csovo_bound([0] + [1] * (k - 1), beating(k, (1, 0))) == (1, 1)


def test_the_published_form_needs_a_zero_cost():
    assert theory.pair_losses([1, 1], [1.0]).sum() == 0  # though any answer costs 1


def test_an_error_rate_must_be_multiplied_by_the_weight():
    assert theory.csovo_bound([0, 10], [-1.0]) == (10, 10)  # the rate is only 1


@given(populations())
def test_csovo_regret_bound(case):
    costs, given_margins = case
    paid = theory.pair_losses(costs, np.tile(given_margins, (len(costs), 1))).sum(axis=0)
    other = theory.pair_losses(costs, np.tile(np.where(given_margins >= 0, -1, 1), (len(costs), 1))).sum(axis=0)
    regret, bound = theory.csovo_bound(costs.sum(axis=0), given_margins)
    assert regret <= bound == (paid - np.minimum(paid, other)).sum()


@given(tournaments())
def test_layer_cake_lemma(case):
    costs, given_margins = case
    levels = np.unique(costs)
    for bound in (theory.csovo_bound, theory.soft_vote_bound, theory.wap_bound):
        layers = [(high - low) * np.array(bound(costs > low, given_margins)) for low, high in zip(levels, levels[1:])]
        assert sum(layers, np.zeros(2)) == pytest.approx(np.array(bound(costs, given_margins)))


@pytest.mark.parametrize("k", EXHAUSTED)
def test_csovo_bound_exhaustively(k):
    """Every tournament, every most-voted class and every 0/1 cost; the layer-cake lemma does the rest."""
    every = all_tournaments(k)
    winners = most_voted(every, k)
    for costs in product([0, 1], repeat=k):
        regret, bound = theory.csovo_bound(np.tile(costs, (len(every), 1)), every)
        worst = (winners * np.array(costs)).max(axis=1) - min(costs)
        assert (regret <= worst).all() and (worst <= bound).all()


@pytest.mark.parametrize("k", EXHAUSTED)
def test_upset_lemma_exhaustively(k):
    every = all_tournaments(k)
    winners = most_voted(every, k)
    for n_cheap in range(1, k):
        upsets = theory.pair_losses(np.tile(np.arange(k) >= n_cheap, (len(every), 1)), every).sum(axis=1)
        assert upsets[winners[:, n_cheap:].any(axis=1)].min() == (n_cheap + 1) // 2


@given(tournaments(), st.data())
def test_upset_lemma_for_soft_votes(case, data):
    k, given_margins = len(case[0]), case[1]
    n_cheap = data.draw(st.integers(1, k - 1))
    regret, twice_upsets = theory.soft_vote_bound(np.arange(k) >= n_cheap, given_margins)
    assert at_most(regret * n_cheap, twice_upsets)


def test_soft_voting_breaks_the_hard_bound():
    confident = [np.log(1.5), np.log(1.5), 50]
    assert scores(confident, 3, kernels.soft_vote)[0] == pytest.approx([1.2, 1.4, 0.4])
    assert theory.pair_losses([0, 1, 2], confident).sum() == 0
    assert theory.soft_vote_bound([0, 1, 2], confident).left == 1


@given(tournaments())
def test_soft_vote_bound(case):
    costs, given_margins = case
    first = np.exp(-np.logaddexp(0, -given_margins)), np.exp(-np.logaddexp(0, given_margins))
    expected = sum(
        abs(costs[i] - costs[j]) * (p if costs[i] > costs[j] else q) for (i, j), p, q in zip(pairs(len(costs)), *first)
    )
    regret, bound = theory.soft_vote_bound(costs, given_margins)
    assert bound == pytest.approx(2 * expected)
    assert len(costs) == 2 or regret == costs[scores(given_margins, len(costs), kernels.soft_vote).argmax()] - min(
        costs
    )
    assert at_most(regret, bound)


def test_soft_vote_bound_is_tight():
    assert theory.soft_vote_bound([1, 0], [0.0]) == pytest.approx((1, 1))


@given(n_classes, st.data())
def test_all_versus_all_bound(k, data):
    y = np.array(data.draw(st.lists(st.integers(0, k - 1), min_size=1, max_size=6)))
    given_margins = np.array([data.draw(margins(len(pairs(k)))) for _ in y])
    errors, mistakes = theory.one_vs_one_bound(y, given_margins)
    own = [[h != label for pair, h in answers(k, row).items() if label in pair] for label, row in zip(y, given_margins)]
    assert mistakes.tolist() == [sum(row) for row in own]
    assert at_most(errors.mean(), (k - 1) * np.mean(own))  # the pooled error


@pytest.mark.parametrize("k", range(2, 8))
def test_all_versus_all_bound_is_tight(k):
    assert theory.one_vs_one_bound(0, beating(k, (1, 0))) == (1, 1)


def upset_by(k, y, rival):
    """Class y wins all its games but the one against `rival`, who wins all."""
    rank = {y: 1, rival: 2}
    return np.array([1.0 if rank.get(i, 0) >= rank.get(j, 0) else -1.0 for i, j in pairs(k)])


def test_the_unweighted_mean_breaks_the_lectures_bound():
    priors = np.array([0.47, 0.47, 0.02, 0.02, 0.02])
    rows = [upset_by(5, 0, 1), upset_by(5, 1, 0)] + [upset_by(5, y, y) for y in (2, 3, 4)]
    errors = theory.one_vs_one_bound(np.arange(5), rows).left
    wrong = priors @ theory.pair_losses(1 - np.eye(5), rows)
    rates = wrong / [priors[i] + priors[j] for i, j in pairs(5)]
    assert (priors @ errors, 2 * 4 * rates.mean()) == pytest.approx((0.94, 0.8))
    assert priors @ errors <= len(pairs(5)) * rates.mean()  # its true constant


def test_dividing_by_all_rows_breaks_the_lectures_bound():
    errors, mistakes = theory.one_vs_one_bound(np.arange(5), [upset_by(5, y, (y + 1) % 5) for y in range(5)])
    assert (errors.mean(), 2 * 4 * mistakes.mean() / len(pairs(5))) == pytest.approx((1, 0.8))


@given(tournaments())
def test_wap_bound(case):
    costs, given_margins = case
    values = exact_wap_values(costs)
    exact = 2 * sum(losses(values, given_margins))
    assert theory.wap_values(costs) == pytest.approx([float(v) for v in values])
    assert theory.wap_bound(costs, given_margins).left == theory.csovo_bound(costs, given_margins).left
    assert theory.wap_bound(costs, given_margins).right == pytest.approx(float(exact), abs=1e-5)
    assert costs[most_voted(given_margins, len(costs))[0]].max() - costs.min() <= exact


@given(cost_vectors())
def test_wap_weights_sum_to_the_total_regret(costs):
    values = theory.wap_values(costs)
    assert sum(abs(values[i] - values[j]) for i, j in pairs(len(costs))) == pytest.approx((costs - costs.min()).sum())


def test_wap_bound_is_tight():
    assert theory.wap_values([1, 0, 1, 2]) == pytest.approx([1, 0, 1, 4 / 3])
    assert theory.wap_bound([0, 0, 1], [1.0, -2.0, 1.0]) == (1, 1)  # a cycle whose tie goes to the dear class


def test_wap_has_no_regret_bound():
    costs, chances = np.array([[0, 1, 1], [1, 0, 0]]), np.array([0.4, 0.6])
    assert chances @ theory.wap_values(costs) == pytest.approx([0.3, 0.4, 0.4])
    assert (chances @ costs).argmax() == 0
