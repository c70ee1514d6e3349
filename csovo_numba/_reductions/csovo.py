"""`CSOVO`: cost-sensitive one-versus-one."""

from .._runtime.arrays import Array
from .incremental import PartialFit
from .pairwise import Pairwise, vote_bound, vote_statement


class CSOVO(Pairwise):
    """Cost-sensitive one-versus-one (Lin, 2014).

    Each pair of classes learns which of the two is cheaper, from every row, weighted by the difference
    of their costs. The pairs then vote. The cost above the cheapest class is at most the sum of the
    pairs' weighted errors.

    Parameters
    ----------
    learner, cost_matrix, classes, categorical, standardize, n_jobs, random_state, verbose, executor :
        see `docs/reference.md`.
    blend : the share of 0/1 cost in training, from 0 (CSOVO) to 1 (`OneVsOne`).
    voting : "hard" counts votes, and breaks ties by summed margin. "soft" divides each vote by confidence.
    """

    partial_fit = PartialFit()

    def pair_values(self, costs: Array) -> Array:
        """The costs themselves."""
        return costs

    def regret_bound(self, costs: Array, margins: Array) -> Array:
        """The pairs' weighted errors; under soft votes, twice their weights times their confidence in the wrong."""
        return vote_bound(self, costs, margins, hard_factor=1)

    def _statement(self) -> str:
        return vote_statement(self, "regret", "weight", hard_factor=1)
