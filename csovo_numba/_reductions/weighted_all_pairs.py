"""`WeightedAllPairs` (WAP)."""

from dataclasses import KW_ONLY, dataclass

from .._core.learner import Trainer
from .._core.regrets import Regrets
from .._runtime.arrays import Array
from .incremental import PartialFit
from .reduction import Reduction
from .tournament import Tournament, fit_pairs
from .transform import wap_values


@dataclass(eq=False, repr=False)
class WeightedAllPairs(Reduction):
    """Weighted all pairs (Beygelzimer, Dani, Hayes, Langford and Zadrozny, 2005).

    It is CSOVO after each rise in a row's sorted costs has been divided by the number of classes below it.
    The settings are those of `CSOVO`.
    """

    _: KW_ONLY
    voting: str = "hard"
    blend: float = 0.0

    partial_fit = PartialFit()

    def _train(self, trainer: Trainer, regrets: Regrets, classes: Array) -> Tournament:
        return fit_pairs(trainer, regrets, wap_values(regrets.blended(self.blend).table), self.voting, theorem="wap")
