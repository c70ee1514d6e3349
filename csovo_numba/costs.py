"""Builders of common costs, logged decisions as costs, and the cost transformation of Lin (2014).

A cost matrix is `M[true, predicted]`. The transformation writes a row's costs as a mixture of weighted labels,
so that any learner that takes weights can learn them.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ._help.glossary import glossary as _glossary
from ._help.types import ArrayLike, NumberOrArray
from ._logs.log import Log
from ._reductions import transform as _transform
from ._runtime import settings as _settings
from ._runtime.arrays import Array, Seed
from ._tables.arrays import as_numbers as _as_numbers
from ._targets import labels as _labels
from ._targets import numbers as _numbers

__all__ = [
    "absolute",
    "interval_insensitive",
    "logged",
    "minimum_shift",
    "mixture_weights",
    "randomized_proportional",
    "split",
    "zero_one",
]

_describe = _glossary("""
costs : array-like of shape (n_classes,) or (n_rows, n_classes)
    What each prediction would cost, for one example or for each row. They must be finite.
n_classes : int
    The number of classes, at least 2.
y : int or array-like of shape (n_rows,), default=None
    True class numbers, counting from 0. If given, only the matrix's rows for them are returned.
matrix : ndarray of shape (n_classes, n_classes)
    The costs `[true, predicted]`. With `y`, there is a row for each of its values.
""")


def logged(taken: ArrayLike, paid: ArrayLike, propensity: float | ArrayLike | Mapping[Any, float] | None = None) -> Log:
    """Costs from a log or a trial, in which each row shows what only one answer cost.

    Pass the result as `costs`, without labels, to `fit`, `score`, `importance` or `compare`. They estimate what the
    other answers would have cost. That assumes that nothing outside X drove both the choice and its cost, unless
    `propensity` accounts for it, as it does in a randomised trial.

    Parameters
    ----------
    taken : array-like of shape (n_rows,)
        The answer that each row got.
    paid : array-like of shape (n_rows,)
        What that cost. For a gain, such as revenue, pass its negative.
    propensity : float, dict or array-like of shape (n_rows,), default=None
        The chance, above 0 and at most 1, that each row had of getting the answer that it got: a column, one number
        for all rows, or a number for each answer. None estimates it from X.

    Returns
    -------
    Log
        The checked columns. Index it as an array to take some of its rows.

    Raises
    ------
    ValueError
        If an answer or an outcome is blank, a propensity is outside (0, 1], or the lengths differ.

    Examples
    --------
    A coupon went to a random half of the customers. It pays off only with new ones.

    >>> from csovo_numba import PolicyTree, costs
    >>> X, taken = {"customer": ["new", "new", "old", "old"] * 50}, ["coupon", "none"] * 100
    >>> log = costs.logged(taken, paid=[-8, -5, -8, -10] * 50, propensity=0.5)
    >>> PolicyTree().fit(X, costs=log).predict({"customer": ["new", "old"]}).tolist()
    ['coupon', 'none']
    """
    return Log.of(taken, paid, propensity)


def _each_row(transform: Callable[[Array, Array], None], costs: Any, one_value: bool = False) -> Any:
    table = _numbers.as_finite_costs("costs", costs)
    rows = np.atleast_2d(table)
    out = np.empty(len(rows) if one_value else rows.shape)
    transform(rows, out)
    return out if table.ndim == 2 else out[0]


@_describe
def minimum_shift(costs: ArrayLike) -> NumberOrArray:
    """The least amount that must be added to the costs for their `split` to have no negative weight.

    Parameters
    ----------
    costs

    Returns
    -------
    float or ndarray of shape (n_rows,)
        `(K - 1) * max(c) - sum(c)` for K costs c. It may be negative.

    Examples
    --------
    >>> from csovo_numba import costs
    >>> float(costs.minimum_shift([1, 0, 1, 2]))
    2.0
    """
    return _each_row(_transform.minimum_shift, costs, one_value=True)


@_describe
def split(costs: ArrayLike) -> Array:
    """Write the costs as weighted labels, such that a prediction costs the weights of all the other labels.

    Parameters
    ----------
    costs

    Returns
    -------
    ndarray of the same shape
        The weights q with `costs[g] = sum(q[l] for l != g)`. They may be negative.

    Examples
    --------
    >>> from csovo_numba import costs
    >>> costs.split([3, 2, 3, 4]).tolist()
    [1.0, 2.0, 1.0, 0.0]
    """
    return _each_row(_transform.split, costs)


@_describe
def mixture_weights(costs: ArrayLike) -> Array:
    """The `split` of the costs after their `minimum_shift`: the weighted labels that `CostTransform` trains on.

    Parameters
    ----------
    costs

    Returns
    -------
    ndarray of the same shape
        `max(c) - c` for the costs c, which is never negative.

    Examples
    --------
    >>> from csovo_numba import costs
    >>> costs.mixture_weights([1, 0, 1, 2]).tolist()
    [1.0, 2.0, 1.0, 0.0]
    """
    return _each_row(_transform.mixture_weights, costs)


def _grades(name: str, values: Any, n_classes: int) -> Array:
    grades = _as_numbers(name, values).astype(np.float64)
    if grades.ndim > 1 or not np.isin(grades, np.arange(n_classes)).all():
        raise ValueError(f"{name} must be one or more class numbers from 0 to {n_classes - 1}.")
    return grades[..., None]


@_describe
def zero_one(n_classes: int, y: int | ArrayLike | None = None) -> Array:
    """The cost matrix that charges 1 for every mistake.

    Parameters
    ----------
    n_classes, y

    Returns
    -------
    matrix

    Examples
    --------
    >>> from csovo_numba import costs
    >>> costs.zero_one(2).tolist()
    [[0.0, 1.0], [1.0, 0.0]]
    """
    return np.minimum(absolute(n_classes, y), 1)


@_describe
def absolute(n_classes: int, y: int | ArrayLike | None = None, *, over: float = 1.0, under: float = 1.0) -> Array:
    """The cost matrix for ordered grades, which charges a mistake by how many grades it is off.

    Parameters
    ----------
    n_classes, y
    over : float, default=1.0
        The cost of each grade by which a prediction is too high.
    under : float, default=1.0
        The cost of each grade by which it is too low.

    Returns
    -------
    matrix

    Examples
    --------
    >>> from csovo_numba import costs
    >>> costs.absolute(3, under=5).tolist()
    [[0.0, 1.0, 2.0], [5.0, 0.0, 1.0], [10.0, 5.0, 0.0]]
    """
    classes = np.arange(_settings.whole("n_classes", n_classes, 2))
    excess = classes - _grades("y", classes if y is None else y, n_classes)
    return abs(excess) * np.where(excess > 0, _settings.number("over", over, 0), _settings.number("under", under, 0))


@_describe
def interval_insensitive(n_classes: int, low: int | ArrayLike, high: int | ArrayLike) -> Array:
    """Costs for ordered grades where a whole interval is right: each grade costs its distance from that interval.

    Parameters
    ----------
    n_classes
    low : int or array-like of shape (n_rows,)
        The lowest grade that is right, counting from 0, for one example or for each row.
    high : int or array-like of shape (n_rows,)
        The highest grade that is right.

    Returns
    -------
    ndarray of shape (n_classes,) or (n_rows, n_classes)
        The costs. A table of them can be passed to `fit` as `costs`.

    Examples
    --------
    >>> from csovo_numba import costs
    >>> costs.interval_insensitive(5, 1, 2).tolist()
    [1.0, 0.0, 0.0, 1.0, 2.0]
    """
    classes = np.arange(_settings.whole("n_classes", n_classes, 2))
    lows, highs = _grades("low", low, n_classes), _grades("high", high, n_classes)
    if lows.shape != highs.shape or (lows > highs).any():
        raise ValueError("low and high must have the same shape, with low <= high.")
    return np.maximum(np.maximum(lows - classes, classes - highs), 0)


def randomized_proportional(y: ArrayLike, *, scale: float = 2000.0, random_state: Seed = None) -> Array:
    """The random cost matrix of the benchmark of Lin (2014), in which rare classes are dear to miss.

    Parameters
    ----------
    y : array-like of shape (n_rows,)
        The labels, whose counts set the costs.
    scale : float, default=2000.0
        The most that a mistake between two equally common classes can cost.
    random_state : int or NumPy random generator, default=None
        The seed of the draw. None is the seed 0.

    Returns
    -------
    ndarray of shape (n_classes, n_classes)
        The matrix for the sorted labels. Off its zero diagonal, `M[t, k]` is uniform from 0 to
        `scale * count(k) / count(t)`.

    Examples
    --------
    >>> from csovo_numba import costs
    >>> M = costs.randomized_proportional(["common"] * 99 + ["rare"])
    >>> bool(M[1, 0] > M[0, 1])
    True
    """
    labels = _labels.as_labels("y", y)
    counts = np.bincount(_labels.positions("y", labels, _labels.infer_classes("y", labels), loosely=True))
    draws = np.random.default_rng(_settings.seed(random_state)).random((len(counts), len(counts)))
    return draws * _settings.positive("scale", scale) * counts / counts[:, None] * (1 - np.eye(len(counts)))
