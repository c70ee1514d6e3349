"""What the theorems share: their checked arguments, and their two sides."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from .._core.decoder import Decoder
from .._features.batch import Batch
from .._help.types import NumberOrArray
from .._reductions.hierarchy import Hierarchy
from .._runtime.arrays import Array
from .._tables.arrays import as_numbers, refuse
from .._targets.numbers import as_finite_costs


class Sides(NamedTuple):
    """The two sides of a theorem. A bound says `left <= right`, and an identity `left == right`.

    Attributes
    ----------
    left : float or ndarray of shape (n_rows,)
        The left side: a number for one example, or one for each row of a table.
    right : float or ndarray of shape (n_rows,)
        The right side, in the same form.

    Examples
    --------
    >>> from csovo_numba import theory
    >>> sides = theory.csovo_bound(costs=[[0, 1, 1], [2, 0, 1]], margins=[[1, 1, -1], [1, 1, 1]])
    >>> sides.left.tolist(), sides.right.tolist()
    ([0.0, 2.0], [0.0, 3.0])
    """

    left: NumberOrArray
    right: NumberOrArray


def checked_values(name: str, given: Any, shape: tuple[int, ...]) -> Array:
    values = as_numbers(name, given).astype(np.float64)
    if values.shape != shape:
        raise ValueError(f"{name} must have shape {shape} to go with the other arguments, got {values.shape}.")
    refuse(name, ~np.isfinite(values), "NaN or inf")
    return values


class Examples:
    """Checked costs, as a table even for one example."""

    def __init__(self, costs: Any) -> None:
        given = as_finite_costs("costs", costs)
        self.lead = given.shape[:-1]  # () for one example
        self.costs = np.atleast_2d(given)
        self.n_classes = given.shape[-1]

    def read(self, given: Any, width: int, name: str = "margins") -> Array:
        return np.ascontiguousarray(np.atleast_2d(checked_values(name, given, (*self.lead, width))))

    def tree(self, hierarchy: Any) -> Hierarchy:
        return Hierarchy.of(hierarchy, np.arange(self.n_classes))

    def regret_of(self, answers: Array) -> Array:
        return self.costs[np.arange(len(answers)), answers] - self.costs.min(axis=1)

    def regret(self, decoder: Decoder, margins: Array) -> Array:
        return self.regret_of(decoder.decide(Batch(margins), None))

    def sides(self, left: Array, shares: Array) -> Sides:
        return Sides(left.reshape(self.lead)[()], shares.sum(axis=1).reshape(self.lead)[()])


def n_margins(margins: Any) -> int:
    return (as_numbers("margins", margins).shape or (0,))[-1]
