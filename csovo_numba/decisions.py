"""Decisions under a limited capacity or a budget, from any table of expected costs."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ._assigning import budget as _budget
from ._assigning.capacity import usable_costs as _usable_costs
from ._assigning.limits import within_limits as _within_limits
from ._help.estimators import describe_limits as _describe_limits
from ._help.types import ArrayLike, CapacityLike, LabelledLike
from ._runtime.arrays import Array
from ._tables import frames as _frames
from ._targets import labels as _labels
from ._targets import limits as _limits
from ._targets.allowed import as_allowed as _as_allowed
from ._targets.headers import require_named as _require_named
from ._targets.matrix import is_bare as _is_bare
from ._targets.mistaken import require_answers as _require_answers
from ._targets.numbers import as_costs as _as_costs

__all__ = ["Assignment", "assign", "gain_curve"]

_MOST_POINTS = 100


class _Triple(NamedTuple):
    answers: Array
    prices: dict[Any, float]
    total_cost: float


class Assignment(_Triple):
    """The answers that `assign` found, with the price of each limit. It unpacks into its first three attributes.

    Attributes
    ----------
    answers : ndarray of shape (n_rows,)
        Each row's answer.
    prices : dict of answer to float
        For each answer, in the order of the columns, what one more place would save; 0 if it is not full. Each row's
        answer is its cheapest once these are added, so they can decide later rows one at a time.
    total_cost : float
        The sum of the rows' expected costs.
    spent : float
        How much of the budget the answers use up. This and the next two are 0 without a budget.
    budget_price : float
        What one more unit of the budget would save. To decide a later row, also add this times what each answer spends.
    gap : float
        A proven bound: no answers within the limits have a total cost below `total_cost - gap`.

    Examples
    --------
    >>> import numpy as np
    >>> from csovo_numba import decisions
    >>> plan = decisions.assign([[9, 1], [5, 1], [0, 1]], {1: 1})
    >>> later_row = np.array([3, 1])  # answer 1 would save 2, but a place is worth 4
    >>> int(np.argmin(later_row + list(plan.prices.values())))
    0
    """

    answers: Array
    prices: dict[Any, float]
    total_cost: float
    spent: float = 0.0
    budget_price: float = 0.0
    gap: float = 0.0

    def __repr__(self) -> str:
        shown = self._asdict() | vars(self)
        return f"Assignment({', '.join(f'{name}={value!r}' for name, value in shown.items())})"


@_describe_limits
def assign(
    expected_costs: ArrayLike,
    capacity: CapacityLike | None = None,
    *,
    budget: float | None = None,
    spend: LabelledLike | None = None,
    allowed: LabelledLike | None = None,
    decisions: ArrayLike | None = None,
) -> Assignment:
    """Find the answers of least total expected cost, where some have room for only so many rows, or use up a budget.

    Parameters
    ----------
    expected_costs, capacity, budget, spend, allowed, decisions

    Returns
    -------
    Assignment
        The `answers`, the `total_cost`, and the price of each limit.

    Raises
    ------
    ValueError
        If the limits cannot be met.

    Examples
    --------
    >>> from csovo_numba import decisions
    >>> plan = decisions.assign([[9, 1], [5, 1], [0, 1]], {"review": 1}, decisions=["accept", "review"])
    >>> plan.answers.tolist(), plan.prices, plan.total_cost
    (['review', 'accept', 'accept'], {'accept': 0.0, 'review': 4.0}, 6.0)
    >>> plan = decisions.assign([[9, 1], [5, 1], [0, 1]], budget=50, spend=[0, 40])
    >>> plan.answers.tolist(), plan.spent, plan.budget_price, plan.gap
    ([1, 0, 0], 40.0, 0.1, 1.0)
    """
    table, names = _named_table(expected_costs, decisions)
    limits = _limits.as_limits(capacity, budget, spend, len(table), names, expected_costs=expected_costs)
    if limits is None:
        raise ValueError("assign needs a capacity, or a budget and a spend. Without a limit, take each row's argmin.")
    mask = _as_allowed(allowed, len(table), names, expected_costs=expected_costs)
    found = _within_limits(_usable_costs(table, mask), limits, names)
    total = table[np.arange(len(table)), found.answers].sum()
    plan = Assignment(names[found.answers], dict(zip(names.tolist(), found.prices.tolist())), float(total))
    if limits.spend is not None:
        plan.spent, plan.budget_price, plan.gap = found.spent, found.budget_price, found.gap
    return plan


@_describe_limits
def gain_curve(
    expected_costs: ArrayLike,
    spend: LabelledLike,
    *,
    capacity: CapacityLike | None = None,
    allowed: LabelledLike | None = None,
    decisions: ArrayLike | None = None,
) -> tuple[Array, Array]:
    """What every budget would gain, ready for `plt.plot(*gain_curve(expected_costs, spend))`.

    Parameters
    ----------
    expected_costs
    spend : dict or array-like of shape (n_answers,) or (n_rows, n_answers)
        What each answer uses up: `{answer: a number or a column}`, or a table.
    capacity, allowed, decisions

    Returns
    -------
    budgets : ndarray of shape (n_points,)
        At most 100, rising from the least that any answers spend to the point where more would gain nothing.
    gains : ndarray of shape (n_points,)
        How much less the best answers within each budget cost in all than those within the first.

    Examples
    --------
    >>> from csovo_numba import decisions
    >>> budgets, gains = decisions.gain_curve([[9, 1], [5, 1], [0, 1]], spend=[0, 40])
    >>> budgets.tolist(), gains.tolist()
    ([0.0, 40.0, 80.0], [0.0, 8.0, 12.0])
    """
    table, names = _named_table(expected_costs, decisions)
    mask = _as_allowed(allowed, len(table), names, expected_costs=expected_costs)
    amounts = _limits.as_spend(spend, len(table), names, expected_costs=expected_costs)
    places = _limits.as_capacity(capacity, len(table), names)
    budgets, costs = _budget.frontier(
        _budget.Knapsack(_usable_costs(table, mask), amounts, places, names), _MOST_POINTS
    )
    return budgets, costs[0] - costs


def _named_table(given: Any, decisions: Any) -> tuple[Array, Array]:
    table = _as_costs("expected_costs", given)
    if table.ndim != 2 or not table.size:
        raise ValueError(f"expected_costs must be a table (n_rows, n_answers), got shape {table.shape}.")
    names = np.arange(table.shape[1]) if decisions is None else _labels.as_classes("decisions", decisions)
    if len(names) != table.shape[1]:
        raise ValueError(f"decisions has {len(names)} names, but expected_costs has {table.shape[1]} columns.")
    if _is_bare(given):
        return table, names
    what = "the columns of expected_costs"
    columns = _labels.as_classes(what, _labels.label_array(list(_frames.column_labels(given))))
    if decisions is None:
        _require_named("expected_costs", columns.tolist(), [])
        _require_answers("expected_costs", table, columns.tolist(), (), "decisions")
        return table, columns
    return table[:, _labels.positions("decisions", names, _labels.respell(columns, [names]), what)], names
