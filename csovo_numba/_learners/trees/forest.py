"""`RandomForest`: deep trees, bagged, that regress on the signed weights."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..._core.learner import Abilities
from ..._core.round import Round
from ..._core.scorer import Encoded, Scorer
from ..._features.batch import Batch
from ..._features.views import Features
from ..._help.learners import describe_learner
from ..._runtime import settings
from ..._runtime.arrays import Array
from ..._runtime.memory import require_memory
from ..._runtime.workers import Workers
from .bagging import Differences, Forest, LogChances, grow_bagged
from .objective import Objective
from .scorer import TreeScorer
from .trainer import TreeLearner, TreeTrainer
from .tree import SPLIT_SIZE

_MOST_VALUES = 32 * 4096  # in the leaves of a tree, unless `min_rows` is set
_MOST_UNITS = 1e4  # beyond it, float32 would lose an ordinary difference of two columns


@describe_learner
class RandomForest(TreeLearner):
    """A random forest (Breiman, 2001), as an estimator's `learner`. It suits many classes, or few rows.

    It regresses on the signed weights, whose mean is positive where the label +1 is cheaper, and one forest serves many
    two-class problems at once. For the pairwise methods a leaf holds each class's mean cost, and a pair's margin is the
    difference of two. Under `MinimumRisk` a leaf holds the classes' shares. Wherever other learners are
    cross-validated, a forest is fitted once, and scores each row by the trees that did not draw it.

    Parameters
    ----------
    n_trees : int, default=200
        The number of trees. Each is grown on a bootstrap sample of the rows, or of the `groups` if there are at least
        30.
    min_rows : int, default=None
        The fewest rows in a leaf. None is 1, and one more for each 4,096 rows, or sooner beyond 32 classes.
    column_share : float, default=None
        The share of the columns that is drawn for each split. None draws the square root of their number.
    n_bins, max_columns

    Examples
    --------
    >>> import numpy as np
    >>> from csovo_numba import CSOVO, RandomForest
    >>> x = np.linspace(-2, 2, 200)
    >>> model = CSOVO(RandomForest(30)).fit(x[:, None], np.where(abs(x) < 1, "in", "out"))
    >>> model.predict([[-2], [0], [2]]).tolist()
    ['out', 'in', 'out']
    """

    def __init__(
        self,
        n_trees: int = 200,
        *,
        min_rows: int | None = None,
        column_share: float | None = None,
        n_bins: int | None = None,
        max_columns: int | None = None,
    ) -> None:
        self.n_trees = n_trees
        self.min_rows = min_rows
        self.column_share = column_share
        self.n_bins = n_bins
        self.max_columns = max_columns

    @property
    def _abilities(self) -> Abilities:
        return Abilities(self._view(), multiclass=True, probabilities=True, out_of_bag=True)

    @staticmethod
    def _usual_columns(n_columns: int) -> float:
        return n_columns**0.5

    def _bind(self, features: Features, workers: Workers, seed: int) -> "ForestTrainer":
        return ForestTrainer(self, features, workers, seed)


class ForestTrainer(TreeTrainer):
    def __init__(self, learner: RandomForest, features: Features, workers: Workers, seed: int) -> None:
        super().__init__(learner, features, workers, seed)
        self.min_rows = None if learner.min_rows is None else settings.whole("min_rows", learner.min_rows)
        self.trained_on: Array | None = None  # a mask of the rows, once it has fitted any

    def _tickets(self, rows: Array) -> Array:
        return rows if self.folding.bags is None else self.folding.bags[rows]

    def batch(self, rows: Array) -> Batch:
        """Training rows bring their tickets along, so that a forest scores them out of bag."""
        batch = super().batch(rows)
        if self.trained_on is None or self.trained_on[rows].any():
            batch.rows = self._tickets(rows)
        return batch

    def _fit(self, problems: Round) -> Scorer:
        table = problems.table
        has_giants = np.nanmax(abs(table), initial=0) > _MOST_UNITS
        if table.shape[1] > problems.n_problems or np.isnan(table).any() or has_giants:
            objectives: Iterator[Objective] = map(Objective.of_round, self.blocks(problems, 24 * len(table)))
            if has_giants:  # they would have the only say in the splits, so every other tree goes by the sides alone
                objectives = (replace(own, guides=(own.table, np.sign(own.table))) for own in objectives)
            return Scorer.join([self._forest(objective) for objective in objectives])
        # Summed over all pairs, the squared differences of K columns are K times their squares about the mean.
        centred = Objective(table - table.mean(axis=1, keepdims=True), problems.index, problems.rows, problems.weight)
        return Differences(self._forest(centred), problems.first, problems.second)

    def fit_multiclass(self, rows: Array, mass: Array) -> Encoded:
        centred = mass - mass.mean(axis=1, keepdims=True)
        return self.encoded(self._forest(Objective(centred, np.arange(len(rows)), rows, np.ones(len(rows)))))

    def fit_probabilities(self, rows: Array, labels: Array, weight: Array, names: Array) -> Encoded:
        return self.encoded(LogChances(self._forest(Objective(np.eye(len(names)), labels, rows, weight))))

    def fit_regression(self, rows: Array, targets: Array, weight: Array, guides: Sequence[Array] = ()) -> Encoded:
        return self.encoded(self._forest(Objective(targets, np.arange(len(rows)), rows, weight, guides=tuple(guides))))

    def _forest(self, objective: Objective) -> Forest:
        n_entries = len(objective.rows)
        usual = 1 + n_entries * max(32, objective.n_outputs) // _MOST_VALUES
        min_rows = min(self.min_rows or usual, n_entries)
        n_leaves = n_entries // (2 * min_rows)
        what = f"A forest of {self.n_trees:,} trees with {objective.n_outputs:,} values in a leaf"
        model_bytes = 4 * self.n_trees * n_leaves * (SPLIT_SIZE + objective.n_outputs)
        size = 2 * model_bytes + 2 * objective.table.nbytes  # the trees are copied together, and the table is rescaled
        require_memory(size, what, "Lower n_trees, or raise min_rows.")
        if self.trained_on is None:
            self.trained_on = np.zeros(self.features.n_rows, bool)
        self.trained_on[objective.rows] = True
        objective, unit = objective.for_regression()
        seeds = np.random.default_rng([self.seed, 4]).integers(2**32, size=self.n_trees)
        n_parts = 1 if self.workers.executor is None else min(self.n_trees, self.workers.n_tasks(8))
        tickets = self._tickets(objective.rows)
        calls = [(self.binned(), objective, tickets, min_rows, part) for part in np.array_split(seeds, n_parts)]
        grown = [tree for part in self.run(grow_bagged, calls, "parts of a forest") for tree in part]
        return Forest(TreeScorer.of(grown, objective.base, unit / self.n_trees), seeds)
