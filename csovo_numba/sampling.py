"""Samplers that turn a weighted problem into an unweighted one.

They return row indices, in order, so that X, labels, costs and weights stay aligned.
"""

from typing import Any

import numpy as np

from ._inputs import labels as _labels
from ._inputs import numbers as _numbers
from ._inputs import settings as _settings
from ._reductions.resampling import repeated_rows as _repeat
from ._runtime.arrays import Array, Seed

__all__ = ["costing", "keep_probabilities", "oversample", "subsample"]


def keep_probabilities(weights: Any) -> Array:
    """The chance that `costing` keeps each row: its weight over the largest."""
    weights = _numbers.as_weights(weights, None, "weights")
    return weights / weights.max()


def costing(weights: Any, *, random_state: Seed = None) -> Array:
    """Cost-proportionate rejection sampling (Zadrozny, Langford and Abe, 2003)."""
    return _repeat(keep_probabilities(weights), random_state)


def subsample(y: Any, alpha: float, *, pos_label: Any = None, random_state: Seed = None) -> Array:
    """Keep every positive, and each negative with chance 1 / alpha. Below 1, the classes swap roles."""
    return _repeat(_label_weights(y, alpha, pos_label) / max(alpha, 1), random_state)


def oversample(y: Any, alpha: float, *, pos_label: Any = None, random_state: Seed = None) -> Array:
    """Repeat each positive alpha times, a fraction by chance. Below 1, the classes swap roles."""
    return _repeat(_label_weights(y, alpha, pos_label) / min(alpha, 1), random_state)


def _label_weights(y: Any, alpha: float, pos_label: Any) -> Array:
    labels = _labels.as_labels("y", y)
    classes = _labels.infer_classes("y", labels)
    if len(classes) != 2:
        raise ValueError(f"y must have two classes, got {_labels.show(classes)}.")
    positive = _labels.positions("y", labels, classes) == _labels.positive_position(classes, pos_label)
    return np.where(positive, _settings.positive("alpha", alpha), 1.0)
