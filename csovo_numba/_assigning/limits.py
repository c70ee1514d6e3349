"""The cheapest answers under whichever limits a call gives."""

from .._runtime.arrays import Array
from .._targets.limits import Limits
from .budget import Assigned, Knapsack, within_budget
from .capacity import within_capacity


def within_limits(table: Array, limits: Limits, names: Array) -> Assigned:
    if limits.spend is None:
        return Assigned(*within_capacity(table, limits.places, names))
    return within_budget(Knapsack(table, limits.spend, limits.places, names), limits.budget)
