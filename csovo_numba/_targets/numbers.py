"""Costs and weights as arrays."""

from typing import Any

import numpy as np

from .._runtime.arrays import Array
from .._runtime.memory import require_memory
from .._tables.arrays import Axes, as_numbers, refuse


def as_costs(name: str, value: Any, axes: Axes | None = None, if_blank: str = "") -> Array:
    """Costs as C-ordered float64; `inf` (a forbidden class) is the one non-finite value allowed."""
    given = as_numbers(name, value, axes)
    if given.dtype != np.float64 or not given.flags.c_contiguous:
        require_memory(8 * given.size, f"A copy of {name}", "Use fewer rows at once.")
    costs = np.asarray(given, np.float64, order="C")
    if not np.isfinite(costs).all():
        source = axes or value
        refuse(name, np.isnan(costs), "NaN", source, if_blank)
        refuse(name, costs == -np.inf, "-inf", source)
        if costs.ndim > 1:
            refuse(name, np.isinf(costs).all(axis=-1), "only inf, which forbids every class,", source)
    return costs


def as_weights(value: Any, n_rows: int | None, name: str = "sample_weight") -> Array:
    """One finite, non-negative weight for each row, not all zero; ones for None."""
    if value is None and n_rows is not None:
        return np.ones(n_rows)
    weights = as_numbers(name, value).astype(np.float64)
    if weights.ndim == 2 and weights.shape[1] == 1:
        weights = weights[:, 0]
    if weights.ndim != 1 or n_rows not in (None, len(weights)):
        raise ValueError(f"{name} must have shape ({n_rows or 'n_rows'},), got {weights.shape}.")
    refuse(name, ~np.isfinite(weights), "NaN or inf", value)
    refuse(name, weights < 0, "a negative weight", value)
    refuse(name, weights > 1e30, "a weight above 1e30", value)
    if not weights.any():
        raise ValueError(f"{name} is zero for every row; at least one weight must be positive.")
    return weights


def as_counts(weight: Array) -> Array:
    """Weights that sum to the number of equal rows that would tell as much (Kish's effective sample size)."""
    weight = weight / weight.max()
    return weight * (weight.sum() / (weight @ weight))


def as_finite_costs(name: str, value: Any) -> Array:
    """One cost vector or a table of them, for formulas in which inf has no meaning."""
    costs = as_costs(name, value)
    if costs.ndim not in (1, 2) or costs.shape[-1] < 2:
        raise ValueError(f"{name} must be a vector or table of at least two classes, got shape {costs.shape}.")
    refuse(name, np.isinf(costs), "inf", value)
    return costs
