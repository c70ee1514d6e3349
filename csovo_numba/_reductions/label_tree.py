"""`LabelTree`: the cost-blind tree."""

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

from .._core.learner import Trainer
from .._core.regrets import Regrets
from .._help.estimators import describe_settings
from .._help.types import LabelledLike
from .._runtime.arrays import Array
from .descent import Descent, fit_minima
from .hierarchy import Hierarchy
from .reduction import BaseReduction


@describe_settings
@dataclass(eq=False, repr=False)
class LabelTree(BaseReduction):
    """A tree of classes, in which each node learns "left or right" from the rows whose class lies below it.

    It ignores the costs in training, and is scored with them. It needs only one classifier fewer than there are
    classes.

    Parameters
    ----------
    learner, cost_matrix, classes, categorical, columns, time, standardize
    n_jobs, random_state, verbose, executor, hierarchy

    Attributes
    ----------
    classes_, decisions_, n_features_in_, feature_names_in_, columns_, learner_, converged_

    Examples
    --------
    >>> from csovo_numba import LabelTree
    >>> X, y = {"legs": [4, 4, 0], "kilos": [4, 30, 1]}, ["cat", "dog", "fish"]
    >>> model = LabelTree(hierarchy=[["cat", "dog"], "fish"]).fit(X, y)
    >>> model.predict({"legs": 4, "kilos": 25}).tolist()
    ['dog']
    """

    _: KW_ONLY
    hierarchy: LabelledLike | None = None

    _cost_blind: ClassVar[bool] = True

    def _n_problems(self, n_classes: int) -> int:
        return n_classes - 1

    def _train(self, trainer: Trainer, regrets: Regrets, classes: Array) -> Descent:
        tree = Hierarchy.of(self.hierarchy, classes)
        scorer = fit_minima(trainer, regrets, regrets.zero_one(), tree)
        return Descent(scorer, tree, theorem="label_tree")
