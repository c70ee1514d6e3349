"""`CostTree`: the cost-sensitive label tree, TREE in Lin's experiment."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

from .._core.learner import Trainer
from .._core.regrets import Regrets
from .._runtime.arrays import Array
from .descent import Descent, fit_minima
from .hierarchy import Hierarchy
from .reduction import BaseReduction


@dataclass(eq=False, repr=False)
class CostTree(BaseReduction):
    """Each node learns which side holds the cheapest class, weighted by the gap between the sides' least costs.

    It trains in one round, but is not consistent: prefer `FilterTree` on noisy data.
    `hierarchy` is as for `LabelTree`, and `blend` as for `CSOVO`.
    """

    _: KW_ONLY
    hierarchy: Any = None
    blend: float = 0.0

    def _n_problems(self, n_classes: int) -> int:
        return n_classes - 1

    def _train(self, trainer: Trainer, regrets: Regrets, classes: Array) -> Descent:
        tree = Hierarchy.of(self.hierarchy, classes)
        scorer = fit_minima(trainer, regrets, regrets.blended(self.blend).table, tree)
        return Descent(scorer, tree, theorem="cost_tree")
