"""Lin's cost transformation, and builders of common costs.

A cost matrix is `M[true, predicted]`. The transformation takes one cost vector, or a table with one a row.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ._inputs import labels as _labels
from ._inputs import numbers as _numbers
from ._inputs import settings as _settings
from ._reductions import transform as _transform
from ._runtime.arrays import Array, Seed

__all__ = [
    "absolute",
    "interval_insensitive",
    "minimum_shift",
    "mixture_weights",
    "randomized_proportional",
    "split",
    "zero_one",
]


def _each_row(transform: Callable[[Array, Array], None], costs: Any, one_value: bool = False) -> Any:
    table = _numbers.as_finite_costs("costs", costs)
    rows = np.atleast_2d(table)
    out = np.empty(len(rows) if one_value else rows.shape)
    transform(rows, out)
    return out if table.ndim == 2 else out[0]


def minimum_shift(costs: Any) -> Any:
    """The least amount whose addition makes the costs splittable: 2 for (1, 0, 1, 2)."""
    return _each_row(_transform.minimum_shift, costs, one_value=True)


def split(costs: Any) -> Array:
    """The weights q with `costs[g] = sum(q[l] for l != g)`: (1, 2, 1, 0) for (3, 2, 3, 4). They may be negative."""
    return _each_row(_transform.split, costs)


def mixture_weights(costs: Any) -> Array:
    """The split after the minimum shift, which is never negative: (1, 2, 1, 0) for (1, 0, 1, 2)."""
    return _each_row(_transform.mixture_weights, costs)


def _grades(name: str, values: Any, n_classes: int) -> Array:
    grades = _numbers.as_numbers(name, values).astype(np.float64)
    if grades.ndim > 1 or not np.isin(grades, np.arange(n_classes)).all():
        raise ValueError(f"{name} must be one or more class numbers from 0 to {n_classes - 1}.")
    return grades[..., None]


def zero_one(n_classes: int, y: Any = None) -> Array:
    """The matrix that charges 1 for every mistake; with class numbers `y`, its rows for them."""
    return np.minimum(absolute(n_classes, y), 1)


def absolute(n_classes: int, y: Any = None, *, over: float = 1.0, under: float = 1.0) -> Array:
    """The matrix that charges `over` for each grade too high and `under` for each too low; with `y`, its rows."""
    classes = np.arange(_settings.whole("n_classes", n_classes, 2))
    excess = classes - _grades("y", classes if y is None else y, n_classes)
    return abs(excess) * np.where(excess > 0, _settings.number("over", over, 0), _settings.number("under", under, 0))


def interval_insensitive(n_classes: int, low: Any, high: Any) -> Array:
    """The distance of each class from the interval `low..high`: a vector, or for many intervals a table."""
    classes = np.arange(_settings.whole("n_classes", n_classes, 2))
    lows, highs = _grades("low", low, n_classes), _grades("high", high, n_classes)
    if lows.shape != highs.shape or (lows > highs).any():
        raise ValueError("low and high must have the same shape, with low <= high.")
    return np.maximum(np.maximum(lows - classes, classes - highs), 0)


def randomized_proportional(y: Any, *, scale: float = 2000.0, random_state: Seed = None) -> Array:
    """The benchmark matrix of Lin (2014) for the sorted labels of `y`, in which rare classes are dear to miss.

    Off the zero diagonal, `M[t, k]` is uniform from 0 to `scale * count(k) / count(t)`.
    """
    labels = _labels.as_labels("y", y)
    counts = np.bincount(_labels.positions("y", labels, _labels.infer_classes("y", labels)))
    draws = np.random.default_rng(_settings.seed(random_state)).random((len(counts), len(counts)))
    return draws * _settings.positive("scale", scale) * counts / counts[:, None] * (1 - np.eye(len(counts)))
