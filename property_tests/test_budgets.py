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
