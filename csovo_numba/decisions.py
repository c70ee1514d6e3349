"""Decisions under limited capacity, from any table of expected costs."""

from typing import Any, NamedTuple

import numpy as np

from ._capacity.assignment import cheapest_within
from ._inputs.allowed import as_allowed
from ._inputs.capacity import as_capacity
from ._inputs.frames import column_labels, is_frame, is_numbered
from ._inputs.labels import as_classes, label_array, positions, respell
from ._inputs.mistaken import check_answers
from ._inputs.numbers import as_costs
from ._runtime.arrays import Array

__all__ = ["Assignment", "assign"]


class Assignment(NamedTuple):
    """What `assign` returns.

    Attributes
    ----------
    answers : each row's answer.
    prices : for each answer, in the order of the columns, what one more place would save; 0 if it is not full.
        Each row's answer is its cheapest once these are added, so they can decide later rows one at a time.
    total_cost : the sum of the rows' expected costs.
    """

    answers: Array
    prices: dict[Any, float]
    total_cost: float


def assign(expected_costs: Any, capacity: Any, *, allowed: Any = None, decisions: Any = None) -> Assignment:
    """The answers of least total expected cost, where some answers have room for only so many rows.

    Parameters
    ----------
    expected_costs : an array (n_rows, n_answers), or a frame whose columns are the answers. `inf` rules an answer out.
    capacity : a dict of limits by answer. A whole number is a count; a fraction is a share of the rows, rounded down.
        Limits that cannot be met raise ValueError.
    allowed : a boolean mask, (n_answers,) or (n_rows, n_answers).
    decisions : the names of a bare array's columns; by default 0, 1, 2, ...

    Examples
    --------
    >>> plan = assign([[9, 1], [5, 1], [0, 1]], {"review": 1}, decisions=["accept", "review"])
    >>> plan.answers.tolist(), plan.prices, plan.total_cost
    (['review', 'accept', 'accept'], {'accept': 0.0, 'review': 4.0}, 6.0)
    """
    table, names = _named_table(expected_costs, decisions)
    limits = as_capacity(capacity, len(table), names)
    mask = as_allowed(allowed, len(table), names, expected_costs=expected_costs)
    answers, prices = cheapest_within(table, limits, mask, names)
    total = table[np.arange(len(table)), answers].sum()
    return Assignment(names[answers], dict(zip(names.tolist(), prices.tolist())), float(total))


def _named_table(given: Any, decisions: Any) -> tuple[Array, Array]:
    table = as_costs("expected_costs", given)
    if table.ndim != 2 or not table.size:
        raise ValueError(f"expected_costs must be a table (n_rows, n_answers), got shape {table.shape}.")
    names = np.arange(table.shape[1]) if decisions is None else as_classes("decisions", decisions)
    if len(names) != table.shape[1]:
        raise ValueError(f"decisions has {len(names)} names, but expected_costs has {table.shape[1]} columns.")
    if not is_frame(given) or is_numbered(column_labels(given)):
        return table, names
    what = "the columns of expected_costs"
    columns = as_classes(what, label_array(list(column_labels(given))))
    if decisions is None:
        check_answers("expected_costs", table, columns.tolist(), (), listed_in="decisions")
        return table, columns
    return table[:, positions("decisions", names, respell(columns, [names]), what)], names
