"""`OneVsOne`: the cost-blind all-pairs reduction."""

from dataclasses import dataclass
from typing import ClassVar

from .._runtime.arrays import Array
from .incremental import PartialFit
from .pairwise import Pairwise, vote_bound, vote_statement


@dataclass(eq=False, repr=False)
class OneVsOne(Pairwise):
    """One-versus-one, or all-versus-all: each pair of classes learns from its own rows, and the pairs vote.

    It is trained blind to the costs, and scored with them. The settings are those of `CSOVO`, without `blend`.
    """

    blend: ClassVar[float] = 1.0  # type: ignore[misc]
    _cost_blind: ClassVar[bool] = True

    partial_fit = PartialFit()

    def pair_values(self, costs: Array) -> Array:
        """The costs themselves, which in training are 0/1."""
        return costs

    def regret_bound(self, costs: Array, margins: Array) -> Array:
        """That of `CSOVO`. A certificate applies it to 0/1 costs."""
        return vote_bound(self, costs, margins, hard_factor=1)

    def _statement(self) -> str:
        return vote_statement(self, "error", "weight", hard_factor=1)
