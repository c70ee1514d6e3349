"""`AllPairsFilterTree` (APFT)."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .._core.decoder import Decoder, Guarantee, masked
from .._core.learner import Trainer
from .._core.regrets import Regrets
from .._core.round import Round
from .._core.scorer import Lookup, Scorer, check_scorer
from .._features.batch import Batch
from .._records.record import expect_array
from .._runtime.arrays import Array
from .descent import STATEMENTS, loser_score
from .filter_tree import Bracket
from .hierarchy import Hierarchy
from .margins import KnownMargins, looked_up_margins
from .pairs import n_pairs, pair_names, require_pairs
from .reduction import Reduction


def possible_games(tree: Hierarchy, nodes: Array) -> tuple[Array, Array]:
    """Every pair of a class from the left and one from the right, node by node."""
    games = [np.argwhere(np.outer(*tree.under(tree.children[node]))) for node in nodes]
    first, second = np.concatenate(games).T
    return first.copy(), second.copy()


def _numbering(n_classes: int, first: Array, second: Array) -> Array:
    problem = np.zeros((n_classes, n_classes), np.intp)
    problem[first, second] = np.arange(len(first))
    return problem


def _play(scores_at: Lookup, problem: Array, totals: Array, left: Array, right: Array) -> tuple[Array, Array]:
    """The margins of the games between the classes `left` and `right`, both (n_rows, n_games), and who wins."""
    rows = np.arange(len(left)).repeat(left.shape[1])
    margin = scores_at(rows, problem[left, right].ravel()).reshape(left.shape)
    return margin, np.where(margin == 0, totals[left] <= totals[right], margin > 0)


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

    def games(self, batch: Batch, allowed: Array | None) -> Iterator[tuple[Array, Array, Array]]:
        """For each level, as arrays (n_rows, n_games): the margins, the winners and the losers."""
        tree = self.hierarchy
        scores_at = self.scorer.lookup(batch)
        rows = np.arange(len(batch))[:, None]
        winners = np.tile(np.arange(tree.root + 1), (len(batch), 1))
        for nodes in tree.levels:
            left = winners[:, tree.children[nodes, 0]]
            right = winners[:, tree.children[nodes, 1]]
            margin, left_wins = _play(scores_at, self.problem, self.totals, left, right)
            if allowed is not None:
                left_wins = (left_wins | ~allowed[rows, right]) & allowed[rows, left]
            won = np.where(left_wins, left, right)
            winners[:, tree.n_classes + nodes] = won
            yield margin, won, np.where(left_wins, right, left)

    def scores(self, batch: Batch, allowed: Array | None) -> Array:
        scores = np.zeros((len(batch), self.hierarchy.n_classes))
        for margin, _, lost in self.games(batch, allowed):
            np.put_along_axis(scores, lost, loser_score(margin), axis=1)
        return masked(scores, allowed)

    def shares(self, costs: Array, margins: Array) -> Array:
        """The losses of the games above the first cheapest class, each charged to the pair that played it."""
        tree = self.hierarchy
        rows = np.arange(len(costs))[:, None]
        counted = tree.above(costs.argmin(axis=1))
        problem = self.problem + self.problem.T
        played = replace(self, scorer=KnownMargins()).games(Batch(margins), None)
        shares = np.zeros(margins.shape)
        for nodes, (_, winner, loser) in zip(tree.levels, played):
            loss = np.maximum(costs[rows, winner] - costs[rows, loser], 0)
            shares[rows, problem[winner, loser]] = loss * counted[:, nodes]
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


@dataclass(eq=False, repr=False)
class AllPairsFilterTree(Reduction):
    """A filter tree with a classifier for each pair of classes that can meet, not for each node (Lin, 2014).

    A row trains a pair when the trained lower levels bring those two classes together. A prediction plays
    K - 1 games, and a pair that never met in training goes to the class that is cheaper on the whole.
    The settings are those of `FilterTree`.
    """

    _: KW_ONLY
    hierarchy: Any = None
    blend: float = 0.0

    def _train(self, trainer: Trainer, regrets: Regrets, classes: Array) -> Knockout:
        require_pairs(len(classes))
        tree = Hierarchy.of(self.hierarchy, classes)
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
                    left_wins = _play(scorers[-1].lookup(batch), problem, totals, left[span], right[span])[1]
                    left[span] = np.where(left_wins, left[span], right[span])
                bracket.promote(nodes, left)
        return Knockout(scorers[0].join(scorers), tree, totals)
