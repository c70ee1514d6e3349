"""Decisions under limited capacity, from any table of expected costs."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ._capacity.assignment import cheapest_within as _cheapest_within
from ._help.types import ArrayLike, CapacityLike, LabelledLike
from ._runtime.arrays import Array
from ._tables import frames as _frames
from ._targets import labels as _labels
from ._targets.allowed import as_allowed as _as_allowed
from ._targets.capacity import as_capacity as _as_capacity
from ._targets.headers import require_named as _require_named
from ._targets.matrix import is_bare as _is_bare
from ._targets.mistaken import require_answers as _require_answers
from ._targets.numbers import as_costs as _as_costs

__all__ = ["Assignment", "assign"]


class Assignment(NamedTuple):
    """The answers that `assign` found, with the price of each limit.

    Attributes
    ----------
    answers : ndarray of shape (n_rows,)
        Each row's answer.
    prices : dict of answer to float
        For each answer, in the order of the columns, what one more place would save; 0 if it is not full. Each row's
        answer is its cheapest once these are added, so they can decide later rows one at a time.
    total_cost : float
        The sum of the rows' expected costs.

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


def assign(
    expected_costs: ArrayLike,
    capacity: CapacityLike,
    *,
    allowed: LabelledLike | None = None,
    decisions: ArrayLike | None = None,
) -> Assignment:
    """Find the answers of least total expected cost, where some answers have room for only so many rows.

    Parameters
    ----------
    expected_costs : array-like or data frame of shape (n_rows, n_answers)
        What each answer would cost for each row, as from a model's `expected_costs`. A frame's columns name the
        answers. `inf` rules an answer out.
    capacity : dict
        The limits, by answer. A whole number is a count, and a fraction is a share of the rows, rounded down.
    allowed : array-like of bool or dict, default=None
        Which answers may be given: a mask of shape (n_answers,) or (n_rows, n_answers). None allows all.
    decisions : array-like, default=None
        The names of a bare array's columns. None is 0, 1, 2, ...

    Returns
    -------
    Assignment
        The `answers`, each limit's price in `prices`, and the `total_cost`.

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
    """
    table, names = _named_table(expected_costs, decisions)
    limits = _as_capacity(capacity, len(table), names)
    mask = _as_allowed(allowed, len(table), names, expected_costs=expected_costs)
    answers, prices = _cheapest_within(table, limits, mask, names)
    total = table[np.arange(len(table)), answers].sum()
    return Assignment(names[answers], dict(zip(names.tolist(), prices.tolist())), float(total))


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
