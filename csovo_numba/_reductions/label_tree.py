"""`LabelTree`: the cost-blind tree."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

from .._core.learner import Trainer
from .._core.regrets import Regrets
from .._runtime.arrays import Array
from .descent import Descent, fit_minima
from .hierarchy import Hierarchy
from .reduction import BaseReduction


@dataclass(eq=False, repr=False)
class LabelTree(BaseReduction):
    """Each node learns "left or right" from the rows whose class lies below it, blind to the costs.

    Parameters
    ----------
    hierarchy : the classes in nested lists or dicts, such as `[["cat", "dog"], "fish"]`. A group of more
        than two is halved, in order. None is a balanced tree over `classes_`.
    """

    _: KW_ONLY
    hierarchy: Any = None

    _cost_blind: ClassVar[bool] = True

    def _n_problems(self, n_classes: int) -> int:
        return n_classes - 1

    def _train(self, trainer: Trainer, regrets: Regrets, classes: Array) -> Descent:
        tree = Hierarchy.of(self.hierarchy, classes)
        scorer = fit_minima(trainer, regrets, regrets.zero_one(), tree)
        return Descent(scorer, tree, theorem="label_tree")
