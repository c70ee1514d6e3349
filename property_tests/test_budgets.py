"""Assignments within a budget, against every possible assignment and against the linear programme."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.optimize import linprog

from csovo_numba import decisions
from csovo_numba._assigning.budget import Knapsack, _change_over, _fill_up


@st.composite
def problems(draw):
    """Whole numbers with many ties. The first answer is open to all rows."""
    shape = n_rows, n_answers = draw(st.integers(1, 6)), draw(st.integers(2, 4))
    table, spend = (draw(arrays(int, shape, elements=st.integers(-2, 9), fill=st.nothing())) * 1.0 for _ in range(2))
    table[:, 1:][table[:, 1:] == 9] = np.inf
    capacity = draw(st.dictionaries(st.integers(1, n_answers - 1), st.integers(0, n_rows)))
    return table, spend, capacity, draw(st.integers(-2, 6 * n_rows))


def assert_within(plan, spend, capacity, budget):
    amounts = spend[np.arange(len(spend)), plan.answers]
    assert plan.spent == amounts.sum() <= budget and math.fsum(amounts) <= budget
    assert all((plan.answers == answer).sum() <= limit for answer, limit in capacity.items())


@given(problems())
def test_the_gap_bounds_the_distance_from_the_best_answers(problem):
    table, spend, capacity, budget = problem
    rows = np.arange(len(table))
    every = np.array(list(itertools.product(range(table.shape[1]), repeat=len(table))))
    for answer, limit in capacity.items():
        every = every[(every == answer).sum(axis=1) <= limit]
    least = table[rows, every[spend[rows, every].sum(axis=1) <= budget]].sum(axis=1).min(initial=np.inf)
    if least == np.inf:
        with pytest.raises(ValueError, match="even the answers that spend least"):
            decisions.assign(table, capacity, budget=budget, spend=spend)
        return
    plan = decisions.assign(table, capacity, budget=budget, spend=spend)
    assert_within(plan, spend, capacity, budget)
    assert plan.total_cost - plan.gap - 1e-9 <= least <= plan.total_cost == table[rows, plan.answers].sum()


def linear_programme(table, spend, capacity, budget):
    n_rows, n_answers = table.shape
    limited = [np.tile(np.arange(n_answers) == answer, n_rows) for answer in capacity]
    one_each = np.kron(np.eye(n_rows), np.ones(n_answers))
    return linprog(table.ravel(), [spend.ravel(), *limited], [budget, *capacity.values()], one_each, np.ones(n_rows))


def random_problem(seed, n_rows=40):
    """Dearer answers save more. An odd seed gives ties, and two in three give a capacity."""
    rng = np.random.default_rng(seed)
    table = rng.random((n_rows, 4)) * 3 + [6, 4, 2, 0]
    spend = rng.random((n_rows, 4)) * [0, 2, 4, 8]
    table, spend = (table.round(), spend.round()) if seed % 2 else (table, spend)
    return table, spend, {2: n_rows // 5, 3: n_rows // 10} if seed % 3 else {}


@pytest.mark.parametrize("n_rows", [40, 150])
def test_the_gap_reaches_the_linear_programme(n_rows, monkeypatch):
    """The longer tables start from the price of a sample."""
    monkeypatch.setattr("csovo_numba._assigning.budget._FEWEST_SAMPLED", 100)
    for seed in range(18):
        table, spend, capacity = random_problem(seed, n_rows)
        budget = n_rows * (0.1 + seed / 30) + 0.317
        plan = decisions.assign(table, capacity, budget=budget, spend=spend)
        best = linear_programme(table, spend, capacity, budget)
        assert_within(plan, spend, capacity, budget)
        assert plan.total_cost - plan.gap == pytest.approx(best.fun)
        assert plan.budget_price == pytest.approx(-best.ineqlin.marginals[0], abs=1e-9)
        assert plan.gap <= np.ptp(table, axis=1).max()
        charged = table + plan.budget_price * spend + list(plan.prices.values())
        places = sum(plan.prices[answer] * limit for answer, limit in capacity.items())
        assert charged.min(axis=1).sum() - places - plan.budget_price * budget == pytest.approx(best.fun)


def test_the_gain_curve_is_that_of_the_linear_programme():
    for seed in range(4):
        table, spend, capacity = random_problem(seed, 12)
        budgets, gains = decisions.gain_curve(table, spend, capacity=capacity)
        asked = np.linspace(budgets[0], budgets[-1] + 5, 7)
        costs = np.array([linear_programme(table, spend, capacity, budget).fun for budget in asked])
        assert np.interp(asked, budgets, gains) == pytest.approx(costs[0] - costs)


@given(st.integers(1, 40), st.sampled_from([0.1, 0.07, 1 / 3, 19.99]))
def test_rounding_never_exceeds_a_budget(n_bought, price):
    table = np.column_stack([np.arange(1, 51), np.zeros(50)])
    budget = round(n_bought * price, 10)
    plan = decisions.assign(table, budget=budget, spend=[0, price])
    assert_within(plan, np.tile([0, price], (50, 1)), {}, budget)
    assert plan.answers.sum() >= n_bought - 1 and (np.diff(plan.answers) >= 0).all()


def test_the_gain_curve_takes_names_rules_and_a_limit_on_its_points(monkeypatch):
    names = list("abcd")
    table, spend, _ = random_problem(2)
    allowed = np.column_stack([np.ones(40, bool), np.random.default_rng(0).random((40, 3)) < 0.6])
    by_name = dict(zip(names[::-1], spend.T[::-1]))
    budgets, gains = decisions.gain_curve(table, by_name, capacity={"d": 4}, allowed=allowed, decisions=names)
    costs = np.array(
        [linear_programme(np.where(allowed, table, 1e4), spend, {3: 4}, each).fun for each in budgets[::9]]
    )
    assert gains[::9] == pytest.approx(costs[0] - costs)

    monkeypatch.setattr("csovo_numba.decisions._MOST_POINTS", 12)
    few = decisions.gain_curve(table, by_name, capacity={"d": 4}, allowed=allowed, decisions=names)
    evenly = np.linspace(0, budgets[-1], 1000)
    assert len(few[0]) == 12 and 0 < np.mean(np.interp(evenly, budgets, gains) - np.interp(evenly, *few)) < 0.5


@pytest.mark.parametrize("seed", range(6))
def test_a_budget_that_counts_rows_is_a_capacity(seed):
    """Every row is tied with many others, and the answer is exact."""
    rng = np.random.default_rng(seed)
    table = rng.integers(3, size=(60, 3)) + np.array([2.0, 1, 0])
    capacity = {1: 12} if seed % 2 else {}
    plan = decisions.assign(table, capacity, budget=seed * 5, spend=[0, 0, 1])
    assert plan.gap == pytest.approx(0)
    assert plan.total_cost == decisions.assign(table, capacity | {2: seed * 5}).total_cost


def test_ties_waste_neither_money_nor_budget():
    rng = np.random.default_rng(0)
    table, spend = rng.integers(3, size=(2, 200, 5)).astype(float)
    rows = np.arange(200)
    for budget, first, second in [(1e6, table, spend), (spend.min(axis=1).sum(), spend, table)]:
        plan = decisions.assign(table, budget=budget, spend=spend)
        assert np.array_equal((10 * first + second)[rows, plan.answers], (10 * first + second).min(axis=1))
    ample = decisions.assign(table, budget=1e6, spend=spend)
    assert ample.budget_price == ample.gap == 0


def test_ruled_out_answers_do_not_make_a_budget_look_enough():
    table, spend = [[np.inf, 1, 0], [np.inf, 1, 0]], [0, 1, 3]
    for capacity in ({}, {2: 1}):
        assert decisions.assign(table, capacity, budget=2, spend=spend).answers.tolist() == [1, 1]
        with pytest.raises(ValueError, match="spend least take 2"):
            decisions.assign(table, capacity, budget=1, spend=spend)


@pytest.mark.parametrize("seed", range(12))
def test_what_is_left_goes_to_the_changes_that_save_most(seed):
    rng = np.random.default_rng(seed)
    table, spend, answers = rng.random((30, 4)), rng.integers(4, size=(30, 4)).astype(float), rng.integers(4, size=30)
    limits, left = np.bincount(answers, minlength=4) + rng.integers(3, size=4), float(seed % 4)

    def fits(trial):
        rows = np.arange(30)
        extra = spend[rows, trial].sum() - spend[rows, answers].sum()
        return extra <= left and (np.bincount(trial, minlength=4) <= limits).all()

    def changed(start, row, answer):
        return np.where(np.arange(30) == row, answer, start)

    best = [min((k for k in range(4) if fits(changed(answers, row, k))), key=table[row].item) for row in range(30)]
    expected = answers
    for row in sorted(range(30), key=lambda row: table[row, best[row]] - table[row, answers[row]]):
        expected = trial if fits(trial := changed(expected, row, best[row])) else expected
    found = answers.copy()
    _fill_up(Knapsack(table, spend, limits, np.arange(4)), found, left)
    assert np.array_equal(found, expected)


@pytest.mark.parametrize("seed", range(12))
def test_rows_change_over_within_every_limit(seed):
    """Between any two plans within the capacity, what is left could pay for no further chain of rows."""
    rng = np.random.default_rng(seed)
    spend, (answers, wanted) = rng.random((40, 4)), rng.integers(4, size=(2, 40))
    rows, found = np.arange(40), answers.copy()
    spend[rows, wanted] += 0.5
    limits = np.maximum(np.bincount(answers), np.bincount(wanted))
    needed = spend[rows, wanted].sum() - spend[rows, answers].sum()
    left = _change_over(Knapsack(spend, spend, limits, np.arange(4)), found, wanted, needed / 2)
    assert left == pytest.approx(needed / 2 - spend[rows, found].sum() + spend[rows, answers].sum())
    assert 0 <= left < 4 * 1.5 and (np.bincount(found) <= limits).all()


@pytest.mark.parametrize("sign", [1, -1])
def test_a_sum_that_rounds_down_does_not_hide_an_excess(sign):
    """The budget is NumPy's sum of all fees, in the draws where the exact sum is larger. A fee may be a refund."""
    draws = [sign * np.random.default_rng(seed).random(100) for seed in range(30)]
    draws = [fees for fees in draws if fees.sum() < math.fsum(fees)]
    assert draws
    for fees in draws:
        spend = np.column_stack([fees - 0.25, fees])
        plan = decisions.assign(np.tile([1, 0], (100, 1)), budget=fees.sum(), spend=spend)
        assert_within(plan, spend, {}, fees.sum())
        assert plan.answers.sum() == 99


def test_a_sample_leaves_few_rows_to_price_twice(monkeypatch):
    monkeypatch.setattr("csovo_numba._assigning.budget._FEWEST_SAMPLED", 3000)
    monkeypatch.setattr("csovo_numba._assigning.budget._SAMPLE_STEP", 5)
    priced, at_price = [], Knapsack.at_price
    monkeypatch.setattr(Knapsack, "at_price", lambda *given: priced.append(len(given[2])) or at_price(*given))
    table, spend, _ = random_problem(0, 3000)
    decisions.assign(table, budget=3000, spend=spend)
    assert priced.count(3000) == 3 and sum(size for size in priced[priced.index(3000) :] if size < 3000) < 500
