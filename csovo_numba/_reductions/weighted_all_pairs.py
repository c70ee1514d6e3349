"""`WeightedAllPairs` (WAP)."""

from .._runtime.arrays import Array
from .incremental import PartialFit
from .pairwise import Pairwise, vote_bound, vote_statement
from .transform import wap_values


class WeightedAllPairs(Pairwise):
    """Weighted all pairs (Beygelzimer, Dani, Hayes, Langford and Zadrozny, 2005).

    It is CSOVO after each rise in a row's sorted costs has been divided by the number of classes below it.
    The settings are those of `CSOVO`.
    """

    partial_fit = PartialFit()

    def pair_values(self, costs: Array) -> Array:
        """Going up each row's sorted costs, the r-th rise is divided by r."""
        return wap_values(costs)

    def regret_bound(self, costs: Array, margins: Array) -> Array:
        """Twice the pairs' weighted errors; under soft votes, as for `CSOVO`."""
        return vote_bound(self, costs, margins, hard_factor=2)

    def _statement(self) -> str:
        return vote_statement(self, "regret", "WAP weight", hard_factor=2)
