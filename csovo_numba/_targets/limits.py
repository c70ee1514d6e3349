"""Limits on the answers of one call: how many rows may get each, and how much they may spend."""

import math
import numbers
from collections.abc import Mapping
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from .._runtime.arrays import Array, read_only
from .._runtime.errors import warn_about_input
from .._tables.arrays import refuse
from .._tables.frames import column_labels, frame_columns, has_numbered_columns, is_frame, is_numbered, is_pandas
from .known import as_cost_column
from .labels import key_places
from .matrix import is_labelled
from .numbers import as_costs
from .order import require_one_row_order

_LARGEST_AMOUNT = 1e100


class Limits(NamedTuple):
    places: Array  # the most rows that each answer may get; all of them if it has no limit
    spend: Array | None  # (n_rows, n_answers)
    budget: float


def as_limits(capacity: Any, budget: Any, spend: Any, n_rows: int, answers: Array, **beside: Any) -> Limits | None:
    """None if there are none. The rows of `spend` must be in the order of the arguments `beside` it."""
    if budget is None and spend is None:
        return None if capacity is None else Limits(as_capacity(capacity, n_rows, answers), None, math.inf)
    if spend is None:
        raise ValueError('budget needs spend, which says what each answer uses up, such as {"call": 12}.')
    if isinstance(budget, bool) or not isinstance(budget, numbers.Real | Decimal) or math.isnan(budget):
        raise ValueError(f"spend needs a budget, which is one number for all of the rows together; got {budget!r}.")
    return Limits(as_capacity(capacity, n_rows, answers), as_spend(spend, n_rows, answers, **beside), float(budget))


def as_capacity(capacity: Any, n_rows: int, answers: Array) -> Array:
    limits = np.full(len(answers), n_rows, np.int64)  # they get multiplied by numbers of rows
    if capacity is None:
        return limits
    if not hasattr(capacity, "items"):
        raise ValueError(f'capacity must map answers to limits, such as {{"review": 0.05}}, got {capacity!r}.')
    given = list(capacity.items())
    for (name, limit), place in zip(given, key_places("capacity limits", [name for name, _ in given], answers)):
        limits[place] = min(limits[place], _count(f"capacity[{name!r}]", limit, n_rows))
    return limits


def as_spend(spend: Any, n_rows: int, answers: Array, **beside: Any) -> Array:
    """What each answer uses up for each row. One that a dict or a frame leaves out uses nothing."""
    require_one_row_order(**beside, spend=spend if is_labelled(spend) else None)
    if is_frame(spend) and not has_numbered_columns(spend):
        spend = dict(zip(column_labels(spend), frame_columns(spend)))
    elif is_pandas(spend) and spend.ndim == 1 and not is_numbered(spend.index):
        spend = dict(spend.items())
    elif isinstance(spend, list | tuple) and len(spend) == len(answers) and len(set(map(np.ndim, spend))) > 1:
        spend = dict(zip(answers.tolist(), spend))
    if isinstance(spend, Mapping):
        table = np.zeros((n_rows if any(map(np.ndim, spend.values())) else 1, len(answers)))
        for (name, cell), place in zip(spend.items(), key_places("spend names", list(spend), answers)):
            table[:, place] = as_cost_column(f"spend[{name!r}]", cell, len(table))
    else:
        table = as_costs("spend", spend)
        if table.shape not in ((len(answers),), (n_rows, len(answers))):
            raise ValueError(
                f"spend must have shape ({len(answers)},) or ({n_rows}, {len(answers)}), got {table.shape}. "
                f"Or name the answers that use something, as in {{{answers.tolist()[-1]!r}: a number or a column}}."
            )
    if max(table.max(), -table.min()) > _LARGEST_AMOUNT:
        refuse("spend", abs(table) > _LARGEST_AMOUNT, "inf, or a value beyond 1e100,")
    return read_only(np.ascontiguousarray(np.broadcast_to(table, (n_rows, len(answers)))))


def _count(name: str, limit: Any, n_rows: int) -> int:
    if not isinstance(limit, numbers.Real) or isinstance(limit, bool) or not float(limit) >= 0:
        raise ValueError(f"{name} must be a count, or a share of the rows from 0 to 1, got {limit!r}.")
    size = float(limit)
    if isinstance(limit, numbers.Integral) or size == math.inf:
        return int(min(size, n_rows))
    if size == 1:
        raise ValueError(f"{name} is 1.0, which may be one row or all. Write 1 for one row, or leave out the limit.")
    if size < 1:
        slack = 1e-7 if isinstance(limit, np.float32) else 1e-14  # 0.29 * 100 is just under 29
        count = min(n_rows, math.floor(size * n_rows * (1 + slack)))
        if size and not count:
            warn_about_input(
                f"{name} is a share of only {n_rows:,} rows, which rounds down to none. "
                "To decide a few rows at a time, add the prices from decisions.assign to their expected costs."
            )
        return count
    if not size.is_integer():
        raise ValueError(f"{name} is {limit!r}, which is neither a whole number nor a share from 0 to 1.")
    return int(min(size, n_rows))
