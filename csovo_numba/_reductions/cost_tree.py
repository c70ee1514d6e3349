"""`CostTree`: the cost-sensitive label tree, TREE in Lin's experiment."""

from dataclasses import KW_ONLY, dataclass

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
class CostTree(BaseReduction):
    """A tree of classes, in which each node learns which side holds the cheapest class.

    A row is weighted by the gap between the two sides' least costs. This is TREE in the experiment of Lin (2014). It
    needs one classifier fewer than there are classes, and trains them all at once. But it is not consistent: on noisy
    data even perfect classifiers may miss the class of least expected cost, so prefer `FilterTree` there.

    Parameters
    ----------
    learner, cost_matrix, classes, categorical, columns, time, standardize
    n_jobs, random_state, verbose, executor, hierarchy, blend

    Attributes
    ----------
    classes_, decisions_, n_features_in_, feature_names_in_, columns_, learner_, converged_

    Examples
    --------
    >>> from csovo_numba import CostTree
    >>> X, y = [[1], [1], [1], [5], [9]] * 10, [0, 0, 1, 1, 2] * 10
    >>> too_low_is_dear = [[0, 1, 2], [5, 0, 1], [10, 5, 0]]
    >>> CostTree(cost_matrix=too_low_is_dear).fit(X, y).predict([[1], [9]]).tolist()
    [1, 2]
    """

    _: KW_ONLY
    hierarchy: LabelledLike | None = None
    blend: float = 0.0

    def _n_problems(self, n_classes: int) -> int:
        return n_classes - 1

    def _train(self, trainer: Trainer, regrets: Regrets, classes: Array) -> Descent:
        tree = Hierarchy.of(self.hierarchy, classes)
        scorer = fit_minima(trainer, regrets, regrets.blended(self.blend).table, tree)
        return Descent(scorer, tree, theorem="cost_tree")
