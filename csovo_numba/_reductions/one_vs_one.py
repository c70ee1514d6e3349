"""`OneVsOne`: the cost-blind all-pairs reduction."""

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

from .._core.learner import Trainer
from .._core.regrets import Regrets
from .._runtime.arrays import Array
from .incremental import PartialFit
from .reduction import Reduction
from .tournament import Tournament, fit_pairs


@dataclass(eq=False, repr=False)
class OneVsOne(Reduction):
    """One-versus-one, or all-versus-all: each pair of classes learns from its own rows, and the pairs vote.

    It is trained blind to the costs, and scored with them. The settings are those of `CSOVO`, without `blend`.
    """

    _: KW_ONLY
    voting: str = "hard"

    _cost_blind: ClassVar[bool] = True

    partial_fit = PartialFit()

    def _train(self, trainer: Trainer, regrets: Regrets, classes: Array) -> Tournament:
        return fit_pairs(trainer, regrets, regrets.zero_one(), self.voting, theorem="one_vs_one")
