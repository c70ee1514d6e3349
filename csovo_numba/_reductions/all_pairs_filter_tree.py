"""`AllPairsFilterTree` (APFT)."""

from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numba.extending import register_jitable

from .._core.decoder import Decoder, Guarantee, masked
from .._core.learner import Trainer
from .._core.regrets import Regrets
from .._core.round import Round
from .._core.scorer import Scorer, check_scorer
from .._features.batch import Batch
from .._help.estimators import describe_settings
from .._help.types import LabelledLike
from .._records.record import expect_array
from .._runtime.arrays import Array
from .._runtime.compiler import compiled
from .._targets.labels import MOST_PAIRED_CLASSES
from .descent import STATEMENTS, loser_score
from .filter_tree import Bracket, require_bracket
from .hierarchy import Hierarchy
from .margins import KnownMargins, looked_up_margins
from .pairs import n_pairs, pair_names, require_pairs
from .reduction import BaseReduction


def possible_games(tree: Hierarchy, nodes: Array) -> tuple[Array, Array]:
    """Every pair of a class from the left and one from the right, node by node."""
    games = [np.argwhere(np.outer(*tree.under(tree.children[node]))) for node in nodes]
    first, second = np.concatenate(games).T
    return first.copy(), second.copy()


def _numbering(n_classes: int, first: Array, second: Array) -> Array:
    problem = np.zeros((n_classes, n_classes), np.intp)
    problem[first, second] = np.arange(len(first))
    return problem


@register_jitable
def _left_wins(margin: Any, left_total: Any, right_total: Any) -> Any:
    """For one game, or for arrays of them."""
    return (margin > 0) | ((margin == 0) & (left_total <= right_total))


@compiled(inline=True)
def pair_up(entrants: Array, problem: Array, winners: Array, out: Array) -> None:
    """Write the problem of each game of a level. Game g is between the winners at the two vertices `entrants[g]`."""
    for row in range(len(out)):
        for game in range(len(entrants)):
            out[row, game] = problem[winners[row, entrants[game, 0]], winners[row, entrants[game, 1]]]


@compiled(inline=True)
def play(
    entrants: Array, start: int, totals: Array, margins: Array, allowed: Array | None, winners: Array, scores: Array
) -> None:
    """Write each game's winner to its vertex, which is `start + g`, and give its loser a score."""
    for row in range(len(scores)):
        for game in range(len(entrants)):
            left, right = winners[row, entrants[game, 0]], winners[row, entrants[game, 1]]
            left_wins = _left_wins(margins[row, game], totals[left], totals[right])
            if allowed is not None:
                left_wins = (left_wins or not allowed[row, right]) and allowed[row, left]
            winners[row, start + game] = left if left_wins else right
            scores[row, right if left_wins else left] = loser_score(margins[row, game])


@dataclass(frozen=True, eq=False)
class Knockout(Decoder, tag="knockout"):
    """One problem for each of `possible_games`. A score of zero goes to the class with the lower total."""

    scorer: Scorer
    hierarchy: Hierarchy
    totals: Array  # the training cost of each constant answer

    @cached_property
    def problem(self) -> Array:
        tree = self.hierarchy
        return _numbering(tree.n_classes, *possible_games(tree, np.arange(tree.n_classes - 1)))

    def _played(self, batch: Batch, allowed: Array | None) -> tuple[Array, Array]:
        """For each row, the class that wins at each vertex, and the classes' scores."""
        tree = self.hierarchy
        scores_at = self.scorer.lookup(batch)
        winners = batch.repeated(np.arange(tree.root + 1, dtype=np.int64))
        scores = batch.repeated(np.zeros(tree.n_classes))
        for nodes in tree.levels:
            entrants = tree.children[nodes]
            problems = batch.empty(len(nodes), dtype=np.int64)
            batch.run(pair_up, entrants, self.problem, winners, problems)
            start = tree.n_classes + int(nodes[0])
            batch.run(play, entrants, start, self.totals, scores_at(problems), allowed, winners, scores)
        return winners, scores

    def scores(self, batch: Batch, allowed: Array | None) -> Array:
        return masked(batch, self._played(batch, allowed)[1], allowed)

    def shares(self, costs: Array, margins: Array) -> Array:
        """The losses of the games above the first cheapest class, each charged to the pair that played it."""
        tree = self.hierarchy
        rows = np.arange(len(costs))[:, None]
        winners, _ = replace(self, scorer=KnownMargins())._played(Batch(margins), None)
        left, right = (winners[:, side] for side in tree.children.T)
        loss = costs[rows, winners[:, tree.n_classes :]] - np.minimum(costs[rows, left], costs[rows, right])
        shares = np.zeros(margins.shape)
        shares[rows, self.problem[left, right]] = loss * tree.above(costs.argmin(axis=1))
        return shares

    def guarantee(self, classes: Array) -> Guarantee:
        return Guarantee(
            STATEMENTS["filter_tree"],
            pair_names(classes, *possible_games(self.hierarchy, np.arange(len(classes) - 1))),
            lambda costs, batch: self.shares(costs, looked_up_margins(self.scorer, batch)),
        )

    def check(self, n_features: int, n_classes: int) -> None:
        self.hierarchy.check(n_classes)
        expect_array(self.totals, np.float64, (n_classes,), "the list of class totals")
        check_scorer(self.scorer, n_features, n_pairs(n_classes))


@describe_settings
@dataclass(eq=False, repr=False)
class AllPairsFilterTree(BaseReduction):
    """A knockout tournament of the classes, with a classifier for each pair that can meet (Lin, 2014).

    `FilterTree` has one for each node instead. A row trains a pair when the trained lower levels bring those two
    classes together. A prediction plays one game fewer than there are classes, and a pair that never met in training
    goes to the class that is cheaper on the whole.

    Parameters
    ----------
    learner, cost_matrix, classes, categorical, columns, time, standardize
    n_jobs, random_state, verbose, executor, hierarchy, blend

    Attributes
    ----------
    classes_, decisions_, n_features_in_, feature_names_in_, columns_, learner_, converged_

    Examples
    --------
    >>> from csovo_numba import AllPairsFilterTree
    >>> X, y = [[1], [1], [1], [5], [9]] * 10, [0, 0, 1, 1, 2] * 10
    >>> too_low_is_dear = [[0, 1, 2], [5, 0, 1], [10, 5, 0]]
    >>> AllPairsFilterTree(cost_matrix=too_low_is_dear).fit(X, y).predict([[1], [9]]).tolist()
    [1, 2]
    """

    _: KW_ONLY
    hierarchy: LabelledLike | None = None
    blend: float = 0.0

    def _most_classes(self) -> int:
        return MOST_PAIRED_CLASSES

    def _train(self, trainer: Trainer, regrets: Regrets, classes: Array) -> Knockout:
        require_pairs(len(classes))
        tree = Hierarchy.of(self.hierarchy, classes)
        require_bracket(trainer.most_entries(regrets.rows), len(classes), 2 * len(classes))
        regrets = regrets.blended(self.blend)
        bracket = Bracket(tree, len(regrets.rows))
        entries = np.arange(len(regrets.rows))
        totals = regrets.totals()
        scorers: list[Scorer] = []
        for nodes in tree.levels:
            left, right = bracket.entrants(nodes)
            games = possible_games(tree, nodes)
            table = np.full((len(entries), len(classes)), np.nan)  # a class that is out trains no pair
            for side in (left, right):
                table[entries[:, None], side] = regrets.table[regrets.index[:, None], side]
            scorers.append(trainer.fit(Round(table, entries, regrets.rows, regrets.weight, *games)))
            if len(scorers) < len(tree.levels):
                problem = _numbering(len(classes), *games)
                for span, batch in trainer.batches(regrets.rows, scorers[-1]):
                    margins = scorers[-1].lookup(batch)(problem[left[span], right[span]])
                    left_wins = _left_wins(margins, totals[left[span]], totals[right[span]])
                    left[span] = np.where(left_wins, left[span], right[span])
                bracket.promote(nodes, left)
        return Knockout(scorers[0].join(scorers), tree, totals)
