"""One-versus-all, trees, SECOC and the least expected cost."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from csovo_numba import theory

from cases import (
    answers,
    at_most,
    cost_vectors,
    hadamard_code,
    leaves,
    margins,
    n_classes,
    nodes,
    pairs,
    tournaments,
    tree_cases,
    trees,
    winner,
)


@pytest.mark.parametrize("k", range(2, 9))
def test_one_vs_all_bound_with_random_ties(k):
    every = np.array(list(product([1.0, -1.0], repeat=k))) * np.arange(1, k + 1)  # the sizes must not matter
    for y in range(k):
        error, bound = theory.one_vs_all_bound(np.full(len(every), y), every, voting="hard")
        claims = (every > 0).sum(axis=1)
        assert error == pytest.approx(np.where(claims == 0, 1 - 1 / k, 1 - (every[:, y] > 0) / np.maximum(claims, 1)))
        assert bound == pytest.approx((claims + np.where(every[:, y] > 0, -1, 1)) * (k - 1) / k)
        assert at_most(error, bound)
        assert error[-1] == pytest.approx(bound[-1])  # tight when all answers are negative


@given(n_classes, st.data())
def test_one_vs_all_bound_with_confidences(k, data):
    y, scores = data.draw(st.integers(0, k - 1)), data.draw(margins(k))
    error, bound = theory.one_vs_all_bound(y, scores)
    assert (error, bound) == (scores.argmax() != y, sum((scores[c] > 0) != (c == y) for c in range(k)))
    assert error <= bound


def test_confidences_break_the_lectures_one_vs_all_bound():
    error, mistakes = theory.one_vs_all_bound(1, [-0.1, -0.2, -0.9])
    assert error == mistakes == 1 > 2 * mistakes / 3


def test_hard_one_vs_all_has_no_regret_bound():
    chances = np.array([0.4, 0.3, 0.3])  # all below a half, so "no" is each problem's best answer
    error = chances @ theory.one_vs_all_bound(np.arange(3), -np.ones((3, 3)), voting="hard").left
    assert error == pytest.approx(2 / 3) and error > 1 - chances.max()


@given(tree_cases(), st.data())
def test_label_tree_bound(case, data):
    costs, tree, given_margins = case
    y = data.draw(st.integers(0, len(costs) - 1))
    wrong = [y not in leaves(node[int(m < 0)]) for node, m in zip(nodes(tree), given_margins) if y in leaves(node)]
    error, bound = theory.label_tree_bound(y, given_margins, tree)
    assert (error, bound) == (any(wrong), sum(wrong))


@pytest.mark.parametrize("k", range(2, 9))
def test_a_balanced_tree_has_logarithmic_depth(k):
    every = np.array(list(product([1.0, -1.0], repeat=k - 1)))
    most = max(theory.label_tree_bound(np.full(len(every), y), every).right.max() for y in range(k))
    assert most == np.ceil(np.log2(k))


def test_label_tree_bound_is_tight_and_needs_the_weighted_mean():
    right_children_wrong_root = [[1, 1, -1], [-1, 1, -1], [1, 1, 1], [1, -1, 1]]
    errors, mistakes = theory.label_tree_bound(np.arange(4), right_children_wrong_root)
    assert errors.mean() == mistakes.mean() == 1 > 2 * np.mean([0, 0, 1])


@given(tree_cases())
def test_cost_tree_identity(case):
    costs, tree, given_margins = case
    regret = costs[winner(tree, tree, given_margins)] - costs.min()
    assert theory.cost_tree_identity(costs, given_margins, tree) == (regret, regret)


def filter_losses(costs, tree, given_margins):
    return [
        costs[winner(node, tree, given_margins)] - min(costs[winner(side, tree, given_margins)] for side in node)
        for node in nodes(tree)
    ]


@given(tree_cases())
def test_filter_tree_bound(case):
    costs, tree, given_margins = case
    on_path = [costs.argmin() in leaves(node) for node in nodes(tree)]
    regret, bound = theory.filter_tree_bound(costs, given_margins, tree)
    assert regret == costs[winner(tree, tree, given_margins)] - costs.min()
    assert regret <= bound == np.dot(filter_losses(costs, tree, given_margins), on_path)


@given(tree_cases(), st.data())
def test_filter_tree_regret_bound(case, data):
    first, tree, given_margins = case
    population = [first, *data.draw(st.lists(cost_vectors(len(first)), max_size=4))]
    regrets = 0
    for position in range(len(given_margins)):
        flipped = given_margins.copy()
        flipped[position] = -1 if flipped[position] >= 0 else 1
        paid, other = (sum(filter_losses(c, tree, m)[position] for c in population) for m in (given_margins, flipped))
        regrets += paid - min(paid, other)
    assert theory.filter_tree_bound(sum(population), given_margins, tree).left <= regrets


def test_filter_tree_bound_is_tight():
    assert theory.filter_tree_bound([0, 3], [-1.0]) == (3, 3)


@given(tournaments(), st.data())
def test_all_pairs_filter_tree_bound(case, data):
    costs, given_margins = case
    tree, verdict, charged = data.draw(trees(len(costs))), answers(len(costs), given_margins), []

    def play(node):
        if isinstance(node, int):
            return node
        game = tuple(sorted(map(play, node)))
        charged.append((costs[verdict[game]] - costs[list(game)].min()) * (costs.argmin() in leaves(node)))
        return verdict[game]

    regret, bound = theory.all_pairs_filter_tree_bound(costs, given_margins, tree)
    assert regret == costs[play(tree)] - costs.min()
    assert regret <= bound == sum(charged)
    assert len(charged) == len(costs) - 1 <= len(pairs(len(costs)))


def exact_secoc(costs, given_margins, n_thresholds):
    """The decoded shares u, and the mean weighted error R."""
    code = hadamard_code(len(costs))
    length, total = len(code), int(costs.sum())
    above, loss = np.reshape(given_margins, (length - 1, n_thresholds)) >= 0, Fraction(0)
    for s, m in product(range(1, length), range(n_thresholds)):
        gap = sum(int(c) for c, h in zip(costs, code[s]) if h > 0) - Fraction(2 * m + 1, 2 * n_thresholds) * total
        loss += abs(gap) * bool(above[s - 1, m] != (gap >= 0))
    chances = [1] + [Fraction(int(row.sum()), n_thresholds) for row in above]
    shares = [sum(code[s][k] * (2 * chances[s] - 1) for s in range(length)) / length for k in range(len(costs))]
    return shares, loss / (length * n_thresholds)


@given(cost_vectors(low=0), st.integers(1, 4), st.data())
def test_secoc_bound(costs, n_thresholds, data):
    given_margins = data.draw(margins(((1 << (len(costs) - 1).bit_length()) - 1) * n_thresholds))
    (shares, loss), total = exact_secoc(costs, given_margins, n_thresholds), int(costs.sum())
    exact = 16 * total * loss + 2 * Fraction(total, n_thresholds) ** 2
    tied = [int(c - costs.min()) ** 2 for c, share in zip(costs, shares) if share == min(shares)]
    squared_regret, bound = theory.secoc_bound(costs, given_margins)
    assert max(tied) <= exact
    assert bound == pytest.approx(float(exact))
    assert any(squared_regret == pytest.approx(value) for value in tied)


@given(st.integers(1, 4), st.data())
def test_secoc_regret_bound(n_thresholds, data):
    population = data.draw(st.lists(cost_vectors(3, low=0), min_size=1, max_size=4))
    given_margins, regret = data.draw(margins(3 * n_thresholds)), 0
    paid = sum(exact_secoc(costs, given_margins, n_thresholds)[1] for costs in population)
    for position in range(len(given_margins)):
        flipped = given_margins.copy()
        flipped[position] = -1 if flipped[position] >= 0 else 1
        regret += max(0, paid - sum(exact_secoc(costs, flipped, n_thresholds)[1] for costs in population))
    total = int(np.sum(population))
    bound = 16 * total * regret + 2 * Fraction(total, n_thresholds) ** 2
    assert at_most(theory.secoc_bound(sum(population), given_margins).left, float(bound))


@pytest.mark.parametrize("n_thresholds", [2, 10, 1000])
def test_secoc_constant_is_tight(n_thresholds):
    wrong_below_a_half = np.where(np.arange(n_thresholds) < n_thresholds / 2, 2.0, -1.0)
    assert theory.secoc_bound([0, 1], wrong_below_a_half) == pytest.approx((1, 1 + 2 / n_thresholds**2))


def test_secoc_needs_the_grid_term():
    assert exact_secoc(np.array([2, 3]), [2.0, -1.0], 2)[1] == 0
    assert theory.secoc_bound([2, 3], [2.0, -1.0]).left == 1


@given(n_classes.flatmap(lambda k: st.tuples(cost_vectors(k), cost_vectors(k))))
def test_minimum_risk_bound(case):
    costs, estimates = case
    regret, bound = theory.minimum_risk_bound(costs, estimates)
    assert regret == costs[estimates.argmin()] - costs.min() <= bound <= 2 * abs(costs - estimates).max()
    g, y = estimates.argmin(), costs.argmin()
    assert bound == (g != y) * (max(costs[g] - estimates[g], 0) + max(estimates[y] - costs[y], 0))


def test_minimum_risk_bound_is_tight():
    assert theory.minimum_risk_bound([2, 0], [1, 1]) == (2, 2)
