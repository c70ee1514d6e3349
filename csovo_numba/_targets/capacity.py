"""Limits on how many rows may get an answer."""

import math
import numbers
from typing import Any

import numpy as np

from .._runtime.arrays import Array
from .._runtime.errors import warn_about_input
from .labels import label_array, respell, show


def as_capacity(capacity: Any, n_rows: int, answers: Array) -> Array:
    """The most rows that each answer may get. It is `n_rows` for an answer without a limit."""
    if not hasattr(capacity, "items"):
        raise ValueError(f'capacity must map answers to limits, such as {{"review": 0.05}}, got {capacity!r}.')
    places = {answer: position for position, answer in enumerate(answers.tolist())}
    limits = np.full(len(answers), n_rows)
    for name, limit in capacity.items():
        (answer,) = respell(label_array([name]), [answers]).tolist()
        if answer not in places:
            raise ValueError(f"capacity limits {name!r}, but the answers are {show(answers)}.")
        limits[places[answer]] = min(limits[places[answer]], _count(f"capacity[{name!r}]", limit, n_rows))
    return limits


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
