"""`decisions.assign`, and `capacity` at prediction time."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from scipy.optimize import linprog

import csovo_numba as cs

from common import MATRIX, blobs, each

WITH_REVIEW = pd.DataFrame(np.column_stack([MATRIX, [0.2] * 3]), list("abc"), [*"abc", "review"])


def linear_programme(table, limits):
    n_rows, n_answers = table.shape
    is_open = np.isfinite(table).ravel()
    return linprog(
        np.where(is_open, table.ravel(), 0),
        A_ub=sp.kron(np.ones((1, n_rows)), sp.eye(n_answers)),
        b_ub=limits,
        A_eq=sp.kron(sp.eye(n_rows), np.ones((1, n_answers))),
        b_eq=np.ones(n_rows),
        bounds=np.column_stack([np.zeros(table.size), is_open]),
    )


@each("n_rows", [50, 3000])
@each("shares", [[0.04, 1, 1, 1, 1], [0.04, 0.1, 0.1, 1, 0], [0.2] * 5, [0.1, 0.2, 0.3, 0.3, 0.3]])
def test_the_total_is_that_of_a_linear_programme(n_rows, shares):
    rng = np.random.default_rng(n_rows)
    table = rng.lognormal(np.arange(5), 1, (n_rows, 5))
    allowed = (rng.random(table.shape) < 0.8) | (np.arange(5) == 3)
    limits = np.rint(np.multiply(shares, n_rows)).astype(int)
    plan = cs.decisions.assign(table, dict(enumerate(limits)), allowed=allowed)
    assert allowed[np.arange(n_rows), plan.answers].all() and (np.bincount(plan.answers, minlength=5) <= limits).all()
    assert plan.total_cost == pytest.approx(linear_programme(np.where(allowed, table, np.inf), limits).fun, rel=1e-9)


def test_prices_decide_later_rows_one_at_a_time():
    earlier, later = np.random.default_rng(0).random((2, 20_000, 3))
    prices = cs.decisions.assign(earlier, {0: 0.05, 1: 0.25}).prices
    shares = np.bincount((later + list(prices.values())).argmin(axis=1)) / len(later)
    assert shares == pytest.approx([0.05, 0.25, 0.7], abs=0.015)


@each("case", [(0.29, 29), (0.299, 29), (1, 1), (np.int8(7), 7), (7.0, 7), (0, 0), (0.0, 0), (500, 100), (np.inf, 100)])
def test_counts_and_shares(case):
    limit, count = case
    frame = pd.DataFrame({"accept": np.arange(1, 101), "review": 0})
    answers = cs.decisions.assign(frame, {"review": limit}, decisions=["review", "accept"]).answers
    assert answers.tolist() == ["accept"] * (100 - count) + ["review"] * count


@each("capacity", [0.05, {2: 1}, {0: -1}, {0: 2.5}, {0: 1.0}, {0: "5%"}, {0: np.nan}, {0: True}, {0: 1, 1: 1}])
def test_bad_capacity(capacity):
    with pytest.raises(ValueError, match="capacity"):
        cs.decisions.assign(np.ones((3, 2)), capacity)


def test_a_share_of_too_few_rows_gets_a_warning():
    with pytest.warns(cs.InputWarning, match="rounds down to none"):
        assert cs.decisions.assign([[5, 1]], {1: 0.05}).answers.tolist() == [0]


def test_limits_that_allowed_makes_impossible_are_explained():
    allowed = np.array([[True, False], [True, False], [True, True]])
    with pytest.raises(ValueError, match=r"2 rows can get no answer but \[0\], where there is room for 1"):
        cs.decisions.assign(np.ones((3, 2)), {0: 1}, allowed=allowed)


@each("method", [cs.MinimumRisk, cs.CostSensitiveCV])
def test_predict_within_capacity(method):
    X, y = blobs(200, gap=1.5)
    model = method(cost_matrix=WITH_REVIEW).fit(X, np.array(list("abc"))[y])
    allowed = (np.arange(200)[:, None] % 2 == 0) | (model.decisions_ != "review")
    answers = model.predict(X, capacity={"review": 0.05, "c": 30}, allowed=allowed)
    assert (answers == "review").sum() == 10 < (model.predict(X) == "review").sum() and "review" not in answers[1::2]
    table = np.where(allowed, model.expected_costs(X), np.inf)
    paid = table[answers[:, None] == model.decisions_].sum()
    assert paid == pytest.approx(linear_programme(table, [200, 200, 30, 10]).fun)
