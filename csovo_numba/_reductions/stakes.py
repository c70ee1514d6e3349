"""How the costs are spread over the rows, by which the default learner is chosen."""

from typing import NamedTuple

import numpy as np

from .._core.regrets import Regrets
from .._core.round import GIANT_GAP, giants_rule
from .._runtime.arrays import Array


class Stakes(NamedTuple):
    """A row's *stake* is its mean regret over the answers, but for those that lose on every row."""

    each: Array
    dear: float  # the stake of the row that a random unit of cost falls on
    evenness: float  # the mean stake's share of that, which is the effective share of the rows (Kish, 1965)
    dear_weight: float  # what a dear row weighs in the problems that are left to learn, over 1 for even costs

    @classmethod
    def of(cls, regrets: Regrets) -> "Stakes":
        table = regrets.table
        weight = np.bincount(regrets.index, regrets.weight / regrets.weight.max(), len(table))
        is_present = weight[:, None] > 0
        surest = table.max(axis=0, where=is_present, initial=0).min()
        is_useful = table.min(axis=0, where=is_present, initial=np.inf) <= surest
        stakes, gaps = table.mean(axis=1, where=is_useful), table.max(axis=1)
        mean, dear = _sizes(stakes, weight)
        is_ruled = giants_rule(np.average(gaps, weights=weight), gaps[weight > 0].max())
        # The unit goes by all the answers, but not by giants; a problem that those rule gets a unit of its own.
        ordinary = table <= (GIANT_GAP if is_ruled or not is_useful.all() else np.inf)
        unit, _ = _sizes((table * ordinary).mean(axis=1), weight)
        _, own = _sizes((table * ordinary).mean(axis=1, where=is_useful), weight)
        return cls(stakes[regrets.index], dear, mean / dear if dear else 1.0, own / unit if own else 1.0)


def _sizes(stakes: Array, weight: Array) -> tuple[float, float]:
    """The mean of the positive stakes, and their mean if each counts by its size."""
    weight = np.where(stakes > 0, weight, 0)
    if not (weight * stakes).any():
        return 0.0, 0.0
    return float(np.average(stakes, weights=weight)), float(np.average(stakes, weights=weight * stakes))
