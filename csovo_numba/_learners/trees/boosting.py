"""`GradientBoosting`: one sequence of trees for a whole round."""

import math
from dataclasses import replace

import numpy as np

from ..._core.learner import Abilities
from ..._core.round import Round
from ..._core.scorer import Encoded, Scorer
from ..._features.views import Features
from ..._help.learners import describe_learner
from ..._runtime import settings
from ..._runtime.arrays import Array
from ..._runtime.memory import CACHE_VALUES, require_memory, spans
from ..._runtime.workers import Workers
from ..._targets.folding import Split
from .booster import Recipe
from .histograms import Binned
from .objective import Objective
from .scorer import TreeScorer
from .sketch import cells_for
from .stopping import boost, regress
from .trainer import TreeLearner, TreeTrainer

_ABSENT = -1e4  # the score of a label without weight, whose chance is then 0


@describe_learner
class GradientBoosting(TreeLearner):
    """Boosted histogram trees (Friedman, 2001) that stop by themselves, as an estimator's `learner`.

    One tree serves many two-class problems at once, with a value in each leaf for each of them. The loss is the
    weighted logistic one, or under `MinimumRisk` and `CostTransform` the multinomial.

    One model is trained for each fold, and their scores are averaged. Each problem keeps the trees up to its least
    held-out loss. The folds follow the estimator's `cv` and `groups`. If they never train on some rows, as splits in
    time do not on the latest, one model of as many trees is then trained on all.

    Parameters
    ----------
    n_trees : int, default=1000
        The most trees in a model.
    learning_rate : float, default=0.1
        The share of a Newton step that each tree takes, up to 1.
    n_leaves : int, default=None
        The most leaves in a tree. None is from 8 to 64, rising with the rows and the problems.
    n_bins
    min_rows : int, default=None
        The fewest rows in a leaf. None is 10, or fewer under 200 training rows.
    l2 : float, default=1.0
        The penalty on a leaf's values. It is in units of the weight that a typical mistake has, so it follows the
        costs: a few dear rows count as a few rows, not as the many that their weight would stand for.
    row_share : float, default=0.8
        The share of the rows that is drawn to choose a tree's splits.
    column_share : float, default=None
        The share of the columns that is drawn to choose a tree's splits. None is 70%, or less of very many.
    n_differences : int, default=0
        The most columns to add, each the difference of two that are correlated by 0.9 or more.
    n_folds : int or None, default=4
        The number of folds that decide when to stop. None trains one model of exactly `n_trees` on all rows.
    max_columns

    Examples
    --------
    >>> import numpy as np
    >>> from csovo_numba import GradientBoosting, MinimumRisk
    >>> x = np.linspace(-2, 2, 200)
    >>> model = MinimumRisk(GradientBoosting(50)).fit(x[:, None], np.where(abs(x) < 1, "in", "out"))
    >>> model.predict([[-2], [0], [2]]).tolist()
    ['out', 'in', 'out']
    """

    def __init__(
        self,
        n_trees: int = 1000,
        *,
        learning_rate: float = 0.1,
        n_leaves: int | None = None,
        n_bins: int | None = None,
        min_rows: int | None = None,
        l2: float = 1.0,
        row_share: float = 0.8,
        column_share: float | None = None,
        n_differences: int = 0,
        n_folds: int | None = 4,
        max_columns: int | None = None,
    ) -> None:
        self.n_trees = n_trees
        self.learning_rate = learning_rate
        self.n_leaves = n_leaves
        self.n_bins = n_bins
        self.min_rows = min_rows
        self.l2 = l2
        self.row_share = row_share
        self.column_share = column_share
        self.n_differences = n_differences
        self.n_folds = n_folds
        self.max_columns = max_columns

    @property
    def _abilities(self) -> Abilities:
        view = self._view(settings.whole("n_differences", self.n_differences, 0))
        n_folds = None if self.n_folds is None else settings.whole("n_folds", self.n_folds, 2)
        return Abilities(view, multiclass=True, probabilities=True, n_folds=n_folds)

    @staticmethod
    def _usual_columns(n_columns: int) -> float:
        return min(0.7 * n_columns, 4 * n_columns**0.5)

    def _bind(self, features: Features, workers: Workers, seed: int) -> "BoostingTrainer":
        return BoostingTrainer(self, features, workers, seed)


class BoostingTrainer(TreeTrainer):
    def __init__(self, learner: GradientBoosting, features: Features, workers: Workers, seed: int) -> None:
        super().__init__(learner, features, workers, seed)
        n_rows = int(np.count_nonzero(features.weight))
        if learner.min_rows is None:
            min_rows = min(10, 1 + n_rows // 20)
        else:
            min_rows = min(settings.whole("min_rows", learner.min_rows), n_rows)
        self.recipe = Recipe(
            n_trees=self.n_trees,
            learning_rate=settings.share("learning_rate", learner.learning_rate),
            n_leaves=0 if learner.n_leaves is None else settings.whole("n_leaves", learner.n_leaves, 2),
            min_rows=min_rows,
            l2=settings.positive("l2", learner.l2),
            row_share=settings.share("row_share", learner.row_share),
            n_folds=None if learner.n_folds is None else min(settings.whole("n_folds", learner.n_folds, 2), n_rows),
            folding=self.folding,
            seed=seed,
        )
        self.output_bytes = 16 * (self.recipe.n_folds or 1)  # for each entry

    def _fit(self, problems: Round) -> Scorer:
        blocks = self.blocks(problems, self.output_bytes * len(problems.rows) + 48 * len(problems.table))
        recipe = self._recipe_for(len(problems.rows), blocks[0].n_problems)
        cheapest = _cheapest(problems.table)[problems.index]
        calls = [(self.binned(), block, cheapest, recipe) for block in blocks]
        return Scorer.join(self.run(_boost_round, calls, "blocks of problems"))

    def fit_multiclass(self, rows: Array, mass: Array) -> Encoded:
        return self._fit_labels(Objective(mass, np.arange(len(rows)), rows, np.ones(len(rows))))[0]

    def fit_probabilities(self, rows: Array, labels: Array, weight: Array, names: Array) -> Encoded:
        return self._fit_labels(Objective(np.eye(len(names)), labels, rows, weight))[0]

    def cross_fit_probabilities(self, rows: Array, labels: Array, weight: Array, names: Array) -> tuple[Encoded, Array]:
        return self._fit_labels(Objective(np.eye(len(names)), labels, rows, weight), scores_folds=True)

    def regress_on_splits(self, objective: Objective, splits: list[Split], starts: Array) -> list[TreeScorer]:
        """For each split of the entries, a model by the squared loss of what its row of `starts` misses."""
        recipe = self._recipe_for(len(objective.rows), objective.n_outputs)
        return self.run(regress, [(self.binned(), objective, splits, starts, recipe)], "boosted models")[0]

    def _fit_labels(self, labelled: Objective, scores_folds: bool = False) -> tuple[Encoded, Array]:
        """Only the labels that occur get an output. Of two, one is enough: the first one's log-odds."""
        present = np.flatnonzero(labelled.totals(labelled.table, labelled.weight))
        table = labelled.table[:, present]
        labels = table.argmax(axis=1)[labelled.index]
        if len(present) == 2:
            objective = replace(labelled, table=table[:, :1] - table[:, 1:])
        else:
            objective = replace(labelled, table=table, multinomial=True)
        recipe = self._recipe_for(len(objective.rows), objective.n_outputs)
        calls = [(self.binned(), objective, labels, recipe, scores_folds)]
        ((trees, held_out),) = self.run(boost, calls, "boosted models")

        def for_all_labels(outputs: Array, absent: float) -> Array:
            wider = np.full((*outputs.shape[:-1], labelled.n_outputs), absent, np.float32)
            wider[..., present] = 0
            wider[..., present[: objective.n_outputs]] = outputs
            return wider

        trees = replace(trees, values=for_all_labels(trees.values, 0), base=for_all_labels(trees.base, _ABSENT))
        return self.encoded(trees), for_all_labels(held_out, _ABSENT)

    def _recipe_for(self, n_entries: int, n_outputs: int) -> Recipe:
        """With the number of leaves settled, and refused if the work would not fit in memory."""
        usual = min(64, max(8, math.isqrt(n_entries) // 5 + min(n_outputs, 16) // 2))
        n_leaves = max(2, min(self.recipe.n_leaves or usual, n_entries // self.recipe.min_rows))
        sums = 4 * n_leaves * self.binned().most_thresholds() * len(cells_for(n_outputs))
        size = (self.recipe.n_folds or 1) * (sums + (64 + self.n_drawn) * n_entries)
        size += n_entries * (2 * self.features.width + self.output_bytes * n_outputs)
        what = f"Boosting {n_entries:,} rows, with {n_leaves:,} leaves of {n_outputs:,} values,"
        require_memory(size, what, "Lower n_folds or n_leaves, or use RandomForest.")
        return self.recipe._replace(n_leaves=n_leaves)


def _cheapest(table: Array) -> Array:
    """The column of each row's least number."""
    blocks = (table[span] for span in spans(len(table), CACHE_VALUES // table.shape[1]))
    return np.concatenate([np.where(np.isnan(block), np.inf, block).argmin(axis=1) for block in blocks])


def _boost_round(binned: Binned, problems: Round, labels: Array, recipe: Recipe, workers: Workers) -> TreeScorer:
    return boost(binned, Objective.of_round(problems), labels, recipe, False, workers)[0]
