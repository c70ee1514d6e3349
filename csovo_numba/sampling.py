"""Samplers that turn a weighted problem into an unweighted one.

They return row indices, in order, so that X, labels, costs and weights stay aligned.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ._help.glossary import glossary as _glossary
from ._help.types import ArrayLike, Label
from ._reductions.resampling import repeated_rows as _repeat
from ._runtime import settings as _settings
from ._runtime.arrays import Array, Seed
from ._targets import labels as _labels
from ._targets import numbers as _numbers

__all__ = ["costing", "keep_probabilities", "oversample", "subsample"]

_describe = _glossary("""
weights : array-like of shape (n_rows,)
    How much each row matters, such as the cost of getting it wrong. They must be zero or more.
y : array-like of shape (n_rows,)
    The labels, of two classes.
alpha : float
    How many times as much a positive row matters as a negative one. Below 1, the classes swap roles.
pos_label : label, default=None
    The positive class. It is needed unless the labels are 0/1, -1/1 or booleans.
random_state : int or NumPy random generator, default=None
    The seed of the draw. None is the seed 0.
rows : ndarray of int
    The positions of the sampled rows, in order. Index X, labels, costs and weights with it.
""")


@_describe
def keep_probabilities(weights: ArrayLike) -> Array:
    """The chance that `costing` keeps each row.

    Parameters
    ----------
    weights

    Returns
    -------
    ndarray of shape (n_rows,)
        Each weight over the largest.

    Examples
    --------
    >>> from csovo_numba import sampling
    >>> sampling.keep_probabilities([1, 2, 4]).tolist()
    [0.25, 0.5, 1.0]
    """
    weights = _numbers.as_weights(weights, None, "weights")
    return weights / weights.max()


@_describe
def costing(weights: ArrayLike, *, random_state: Seed = None) -> Array:
    """Keep each row with a chance in proportion to its weight, and the heaviest for certain.

    This is cost-proportionate rejection sampling (Zadrozny, Langford and Abe, 2003).

    Parameters
    ----------
    weights, random_state

    Returns
    -------
    rows

    Examples
    --------
    >>> from csovo_numba import sampling
    >>> sampling.costing([5, 0, 5]).tolist()
    [0, 2]
    """
    return _repeat(keep_probabilities(weights), random_state)


@_describe
def subsample(y: ArrayLike, alpha: float, *, pos_label: Label | None = None, random_state: Seed = None) -> Array:
    """Keep every positive row, and each negative one with the chance `1 / alpha`.

    Parameters
    ----------
    y, alpha, pos_label, random_state

    Returns
    -------
    rows

    Examples
    --------
    >>> import numpy as np
    >>> from csovo_numba import sampling
    >>> y = np.repeat([0, 1], [10_000, 100])
    >>> kept = y[sampling.subsample(y, alpha=10)]
    >>> np.bincount(kept).tolist()[1], round(len(kept), -3)
    (100, 1000)
    """
    return _repeat(_label_weights(y, alpha, pos_label) / max(alpha, 1), random_state)


@_describe
def oversample(y: ArrayLike, alpha: float, *, pos_label: Label | None = None, random_state: Seed = None) -> Array:
    """Keep every negative row, and repeat each positive one `alpha` times. A fraction of a copy is left to chance.

    Parameters
    ----------
    y, alpha, pos_label, random_state

    Returns
    -------
    rows

    Examples
    --------
    >>> from csovo_numba import sampling
    >>> sampling.oversample(["ok", "fraud", "ok"], alpha=3, pos_label="fraud").tolist()
    [0, 1, 1, 1, 2]
    """
    return _repeat(_label_weights(y, alpha, pos_label) / min(alpha, 1), random_state)


def _label_weights(y: Any, alpha: float, pos_label: Any) -> Array:
    labels = _labels.as_labels("y", y)
    classes = _labels.infer_classes("y", labels)
    if len(classes) != 2:
        raise ValueError(f"y must have two classes, got {_labels.show(classes)}.")
    positive = _labels.positions("y", labels, classes, loosely=True) == _labels.positive_position(classes, pos_label)
    return np.where(positive, _settings.positive("alpha", alpha), 1.0)
