"""`CSOVO`: cost-sensitive one-versus-one."""

from dataclasses import KW_ONLY, dataclass

from .._core.learner import Trainer
from .._core.regrets import Regrets
from .._runtime.arrays import Array
from .incremental import PartialFit
from .reduction import Reduction
from .tournament import Tournament, fit_pairs


@dataclass(eq=False, repr=False)
class CSOVO(Reduction):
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

    _: KW_ONLY
    voting: str = "hard"
    blend: float = 0.0

    partial_fit = PartialFit()

    def _train(self, trainer: Trainer, regrets: Regrets, classes: Array) -> Tournament:
        return fit_pairs(trainer, regrets, regrets.blended(self.blend).table, self.voting, theorem="csovo")
