"""Assignments under limited capacity, and the prices that prove them optimal."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from csovo_numba import decisions
from csovo_numba._assigning import capacity as capacity_solver
from csovo_numba._assigning import flow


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


def assert_proved_optimal(table, capacity):
    plan = decisions.assign(table, capacity)
    prices = np.array(list(plan.prices.values()))
    limits = np.array([capacity.get(answer, len(table)) for answer in plan.prices])
    assert (prices >= 0).all() and (np.bincount(plan.answers, minlength=len(limits)) <= limits).all()
    lower_bound = (table + prices).min(axis=1).sum() - prices @ limits
    assert table[np.arange(len(table)), plan.answers].sum() == plan.total_cost == lower_bound
    return plan


@given(problems(40), st.sampled_from([1, 1, 300]))
def test_the_prices_prove_the_assignment_optimal(problem, repeats):
    """Repeated, the table is long enough for the solver to start from a sample."""
    table, capacity = problem
    table = np.tile(np.column_stack([table, np.full(len(table), 20)]), (repeats, 1))  # an answer that is always open
    capacity = {answer: limit * repeats for answer, limit in capacity.items()}
    assert_proved_optimal(table, capacity)


def random_problem(seed, n_rows, n_answers):
    """The first answers are cheap and scarce, so that rows move along chains, and some move back."""
    rng = np.random.default_rng(seed)
    table = rng.integers(0, 1000, (n_rows, n_answers)) + 300.0 * np.arange(n_answers)
    limits = rng.multinomial(n_rows + seed % 3, np.ones(n_answers) / n_answers)
    return table, dict(enumerate(limits.tolist()))


@pytest.mark.parametrize(("n_rows", "n_answers"), [(12, 6), (40, 40), (90, 30), (60, 5), (2100, 3)])
def test_the_prices_prove_it_where_every_answer_is_limited(n_rows, n_answers):
    for seed in range(2 if n_rows > 100 else 9):
        table, capacity = random_problem(seed, n_rows, n_answers)
        assert_proved_optimal(table, capacity)
        assert_proved_optimal(table / 4096, capacity)


def test_a_misleading_sample_costs_only_time(monkeypatch):
    """The solver starts from the prices of every thirteenth row. Those of two or three rows are far off."""
    monkeypatch.setattr("csovo_numba._assigning.flow._FEWEST_SAMPLED", 14)
    monkeypatch.setattr(capacity_solver, "row_by_row", capacity_solver.from_a_sample)  # which is for so few rows
    for seed in [*range(60), 75, 298, 463]:  # the last three reach rare steps that give up a place
        table, capacity = random_problem(seed, 14 + seed % 20, 3 + seed % 4)
        table[::13] = np.random.default_rng(seed).permutation(3 * table[::13], axis=1)
        capacity = {answer: limit + seed % 5 for answer, limit in capacity.items()} | {1: seed % 3, 2: len(table) - 1}
        plan = assert_proved_optimal(table / 1024, capacity)
        for answer, price in plan.prices.items():
            if price and seed < 20:
                more = decisions.assign(table / 1024, capacity | {answer: capacity[answer] + 1})
                assert price == plan.total_cost - more.total_cost


def test_a_giant_cost_in_the_sample_does_not_round_the_others_away():
    """Every thirteenth row can hardly do without the first answer, so a sample gives that a giant price."""
    table = np.random.default_rng(0).integers(0, 1000, (2100, 2)).astype(float)
    table[::13, 1] = 1e30
    assert_proved_optimal(table, {0: 400})


def test_costs_may_be_as_large_as_1e300():
    plan = decisions.assign([[-1e300, 1e300], [0, np.inf], [0, 1e300]], {0: 2})
    assert (plan.answers.tolist(), plan.prices) == ([0, 0, 1], {0: 1e300, 1: 0})


def test_a_mask_acts_as_infinite_costs():
    table, _ = random_problem(0, 20, 4)
    allowed = np.random.default_rng(0).random(table.shape) < [0.5, 0.5, 0.5, 1]
    masked = decisions.assign(table, {0: 3, 1: 4}, allowed=allowed)
    infinite = decisions.assign(np.where(allowed, table, np.inf), {0: 3, 1: 4})
    assert (masked.answers == infinite.answers).all() and masked[1:] == infinite[1:]


def test_a_tie_goes_to_the_first_answer_without_a_limit():
    assert decisions.assign([[0, 0, 0, 0], [0, 1, 0, 0]], {0: 1}).answers.tolist() == [1, 2]
    assert decisions.assign([[0, 0, 0], [0, 1, 0]], {0: 2}).answers.tolist() == [0, 0]


def test_the_order_and_the_names_of_the_columns_do_not_matter():
    table, names = random_problem(0, 20, 3)[0], ["c", "a", "b"]
    plain, frame = decisions.assign(table, {0: 3, 1: 4}), pd.DataFrame(table, columns=names)
    for given_table, given_names in (
        (table, names),
        (pd.DataFrame(table), names),
        (frame, None),
        (frame, ["b", "c", "a"]),
    ):
        named = decisions.assign(given_table, {"c": 3, "a": 4}, decisions=given_names)
        assert named.answers.tolist() == [names[answer] for answer in plain.answers]
        assert named.prices == dict(zip(names, plain.prices.values())) and list(named.prices) == (given_names or names)


def test_limits_that_cannot_be_met_come_with_their_proof():
    """Hall's condition: some rows outnumber the places in all the answers that they may get."""
    table = [[0, 1, np.inf, np.inf]] * 4 + [[5, 5, 0, 1]]
    with pytest.raises(ValueError, match=r"4 rows can get no answer but \[0, 1\], where there is room for 3\b"):
        decisions.assign(table, {0: 1, 1: 2, 2: 1})


def test_a_sample_gives_nearly_the_prices(monkeypatch):
    monkeypatch.setattr(flow, "_FEWEST_SAMPLED", 2000)
    monkeypatch.setattr(flow, "_SAMPLE_STEP", 4)
    starts, settle = [], flow._settle
    monkeypatch.setattr(flow, "_settle", lambda *given: starts.append(given[2]) or settle(*given))
    plan = decisions.assign(np.random.default_rng(0).random((2000, 3)) + np.array([1, 0, 0]), {1: 400, 2: 200})
    assert len(starts) == 2 and starts[1] == pytest.approx(list(plan.prices.values()), abs=0.06)


def test_pauses_change_no_answer(monkeypatch):
    table, capacity = np.random.default_rng(0).random((12, 12)), dict.fromkeys(range(12), 1)
    whole = decisions.assign(table, capacity)
    monkeypatch.setattr("csovo_numba._assigning.augmenting.SLICE_WORK", 300)
    assert np.array_equal(decisions.assign(table, capacity).answers, whole.answers)


@pytest.mark.parametrize("budget", [{}, {"budget": 9, "spend": [0, 1, 2]}])
def test_an_impossible_capacity_names_the_crowded_answers(budget):
    table = [[np.inf, 0, 0], [np.inf, 0, np.inf], [np.inf, 0, np.inf], [0, 0, np.inf]]
    with pytest.raises(ValueError, match=r"2 rows can get no answer but \['b'\], where there is room for 1"):
        decisions.assign(table, {"b": 1, "c": 2}, decisions=list("abc"), **budget)
