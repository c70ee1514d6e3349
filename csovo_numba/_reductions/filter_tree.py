"""`FilterTree`: a knockout tournament, trained from the leaves up."""

from dataclasses import KW_ONLY, dataclass

import numpy as np

from .._core.learner import Trainer
from .._core.regrets import Regrets
from .._core.round import Round
from .._core.scorer import Scorer
from .._help.estimators import describe_settings
from .._help.types import LabelledLike
from .._runtime.arrays import Array
from .._runtime.memory import require_memory
from .descent import Descent
from .hierarchy import Hierarchy
from .reduction import BaseReduction


def require_bracket(n_entries: int, n_classes: int, n_columns: int) -> None:
    """Refuse a tree whose `Bracket`, with that many columns of costs for each entry, would not fit in memory."""
    what = f"A filter tree of {n_entries:,} rows and {n_classes:,} classes"
    require_memory(n_entries * (2 * n_classes + 8 * n_columns), what, "CostTree needs no table of that size.")


class Bracket:
    """For each training entry, the class that each subtree trained so far sends up."""

    def __init__(self, tree: Hierarchy, n_entries: int) -> None:
        self.tree = tree
        smallest = np.min_scalar_type(tree.n_classes).type
        self.winners = {k: np.broadcast_to(smallest(k), n_entries) for k in range(tree.n_classes)}

    def entrants(self, nodes: Array) -> tuple[Array, Array]:
        """The classes (n_entries, n_nodes) that arrive at these nodes from the left, and from the right."""
        left = [self.winners.pop(vertex) for vertex in self.tree.children[nodes, 0]]
        right = [self.winners.pop(vertex) for vertex in self.tree.children[nodes, 1]]
        return np.stack(left, axis=1), np.stack(right, axis=1)

    def promote(self, nodes: Array, winners: Array) -> None:
        self.winners.update(zip(self.tree.n_classes + nodes, winners.T))


@describe_settings
@dataclass(eq=False, repr=False)
class FilterTree(BaseReduction):
    """A knockout tournament of the classes, trained from the leaves up. It suits very many classes.

    Each node learns which of the two classes that its trained subtrees pick for a row is the cheaper, weighted by the
    difference. It is consistent: perfect classifiers give the class of least expected cost. For K classes it needs K -
    1 classifiers, and asks about log K of them for a prediction.

    Parameters
    ----------
    learner, cost_matrix, classes, categorical, columns, time, standardize
    n_jobs, random_state, verbose, executor, hierarchy, blend

    Attributes
    ----------
    classes_, decisions_, n_features_in_, feature_names_in_, columns_, learner_, converged_

    References
    ----------
    Beygelzimer, Langford and Ravikumar, "Error-correcting tournaments", 2009.

    Examples
    --------
    >>> from csovo_numba import FilterTree
    >>> X, y = [[1], [1], [1], [5], [9]] * 10, [0, 0, 1, 1, 2] * 10
    >>> too_low_is_dear = [[0, 1, 2], [5, 0, 1], [10, 5, 0]]
    >>> model = FilterTree(cost_matrix=too_low_is_dear, hierarchy=[0, [1, 2]]).fit(X, y)
    >>> model.predict([[1], [9]]).tolist()
    [1, 2]
    """

    _: KW_ONLY
    hierarchy: LabelledLike | None = None
    blend: float = 0.0

    def _n_problems(self, n_classes: int) -> int:
        return n_classes - 1

    def _train(self, trainer: Trainer, regrets: Regrets, classes: Array) -> Descent:
        tree = Hierarchy.of(self.hierarchy, classes)
        widest = max((len(nodes) for nodes in tree.levels[1:]), default=0)
        require_bracket(trainer.most_entries(regrets.rows), len(classes), 3 * widest)
        regrets = regrets.blended(self.blend)
        bracket = Bracket(tree, len(regrets.rows))
        entries = np.arange(len(regrets.rows))
        scorers: list[Scorer] = []
        for nodes in tree.levels:
            left, right = bracket.entrants(nodes)
            if not scorers:  # between leaves the entrants are the same for every row
                problems = regrets.round(regrets.table, *tree.children[nodes].T)
            else:
                signed = regrets.table[regrets.index[:, None], right]
                signed -= regrets.table[regrets.index[:, None], left]
                problems = Round.listed(signed, entries, regrets.rows, regrets.weight)
            scorers.append(trainer.fit(problems))
            if len(scorers) < len(tree.levels):
                for span, batch in trainer.batches(regrets.rows, scorers[-1]):
                    left[span] = np.where(scorers[-1].scores(batch) >= 0, left[span], right[span])
                bracket.promote(nodes, left)
        return Descent(scorers[0].join(scorers), tree, theorem="filter_tree")
