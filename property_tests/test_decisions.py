"""Assignments under limited capacity, and the prices that prove them optimal."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from csovo_numba import decisions


@st.composite
def problems(draw, most_rows):
    """Whole costs with many ties, so that every sum is exact. Some answers are ruled out, but never all of a row's."""
    n_rows, n_answers = draw(st.integers(1, most_rows)), draw(st.integers(2, 4))
    cells = st.integers(-3, 9).map(float) | st.sampled_from([0.0, np.inf])
    table = draw(arrays(float, (n_rows, n_answers), elements=cells, fill=st.nothing()))
    table[np.isinf(table).all(axis=1), 0] = 1
    return table, draw(st.dictionaries(st.integers(0, n_answers - 1), st.integers(0, n_rows)))


def least_total(table, capacity):
    """By trying every assignment; inf if none keeps the limits."""
    n_rows, n_answers = table.shape
    every = np.array(list(itertools.product(range(n_answers), repeat=n_rows)))
    for answer, limit in capacity.items():
        every = every[(every == answer).sum(axis=1) <= limit]
    return table[np.arange(n_rows), every].sum(axis=1).min(initial=np.inf)


@given(problems(6))
def test_a_price_is_what_one_more_place_saves(problem):
    table, capacity = problem
    least = least_total(table, capacity)
    if least == np.inf:
        with pytest.raises(ValueError, match="capacity cannot be met"):
            decisions.assign(table, capacity)
        return
    plan = decisions.assign(table, capacity)
    assert plan.total_cost == least
    for answer, price in plan.prices.items():
        assert price == least - least_total(table, capacity | {answer: capacity.get(answer, len(table)) + 1})


@given(problems(40), st.sampled_from([1, 1, 300]))
def test_the_prices_prove_the_assignment_optimal(problem, repeats):
    """Repeated, the table is long enough for the solver to start from a sample."""
    table, capacity = problem
    table = np.tile(np.column_stack([table, np.full(len(table), 20)]), (repeats, 1))  # an answer that is always open
    capacity = {answer: limit * repeats for answer, limit in capacity.items()}
    plan = decisions.assign(table, capacity)
    prices = np.array(list(plan.prices.values()))
    limits = np.array([capacity.get(answer, len(table)) for answer in plan.prices])
    assert (prices >= 0).all() and (np.bincount(plan.answers, minlength=len(limits)) <= limits).all()
    lower_bound = (table + prices).min(axis=1).sum() - prices @ limits
    assert table[np.arange(len(table)), plan.answers].sum() == plan.total_cost == lower_bound
