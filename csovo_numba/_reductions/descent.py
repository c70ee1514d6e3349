"""What the tree methods share: prediction from the root of a hierarchy down."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .._core.decoder import Decoder, Guarantee, masked
from .._core.learner import Trainer
from .._core.regrets import Regrets
from .._core.scorer import Scorer, check_scorer
from .._features.batch import Batch
from .._inputs.labels import show
from .._records.record import expect
from .._runtime.arrays import Array
from .hierarchy import Hierarchy
from .margins import KnownMargins, looked_up_margins, weighted_errors

STATEMENTS = {
    "label_tree": "error <= the number of wrong nodes on the true path",
    "cost_tree": "regret = sum over the predicted path of weight x [wrong]",
    "filter_tree": "regret <= sum over the games above a cheapest class of weight x [wrong]",
}


def fit_minima(trainer: Trainer, regrets: Regrets, table: Array, tree: Hierarchy) -> Scorer:
    """Each node learns which of its sides holds the least value of `table`."""
    return trainer.fit(regrets.round(tree.minima(table), *tree.children.T))


def loser_score(margin: Array) -> Array:
    """The score of a class that lost by this margin, where the final winner scores 0."""
    return -np.maximum(abs(margin.astype(np.float64)), 1e-300)


class _Step(NamedTuple):
    rows: Array  # those still descending
    margin: Array
    taken: Array  # the vertex that each row goes to
    passed: Array  # and its sibling


@dataclass(frozen=True, eq=False)
class Descent(Decoder, tag="descent"):
    """Problem n sends a row to the left child of node n with a score of zero or more."""

    scorer: Scorer
    hierarchy: Hierarchy
    theorem: str | None = None  # one of `STATEMENTS`: how the nodes were trained

    def _steps(self, batch: Batch, allowed: Array | None) -> Iterator[_Step]:
        tree = self.hierarchy
        scores_at = self.scorer.lookup(batch)
        closed = None if allowed is None else tree.minima(~allowed)
        rows = np.arange(len(batch))
        vertex = np.full(len(batch), tree.root)
        while len(rows):
            node = vertex - tree.n_classes
            margin = scores_at(rows, node)
            left, right = tree.children[node].T
            go_left = margin >= 0
            if closed is not None:
                go_left = (go_left | closed[rows, right]) & ~closed[rows, left]
            taken = np.where(go_left, left, right)
            yield _Step(rows, margin, taken, passed=np.where(go_left, right, left))
            descending = taken >= tree.n_classes
            rows = rows[descending]
            vertex = taken[descending]

    def decide(self, batch: Batch, allowed: Array | None) -> Array:
        answers = np.empty(len(batch), np.intp)
        for step in self._steps(batch, allowed):
            answers[step.rows] = step.taken
        return answers

    def scores(self, batch: Batch, allowed: Array | None) -> Array:
        scores = np.zeros((len(batch), self.hierarchy.n_classes))
        for step in self._steps(batch, allowed):
            scores[step.rows] += self.hierarchy.under(step.passed) * loser_score(step.margin)[:, None]
        return masked(scores, allowed)

    def shares(self, costs: Array, margins: Array) -> Array:
        """Each node's part of the bound."""
        tree = self.hierarchy
        left, right = tree.children.T
        if self.theorem == "filter_tree":
            paid = _paid_by_winners(tree, costs, margins)
            return weighted_errors(paid[:, right] - paid[:, left], margins) * tree.above(costs.argmin(axis=1))
        minima = tree.minima(costs)
        errors = weighted_errors(minima[:, right] - minima[:, left], margins)
        if self.theorem == "cost_tree":
            answers = replace(self, scorer=KnownMargins()).decide(Batch(margins), None)
            return errors * tree.above(answers)
        return errors  # under 0/1 costs, only the nodes on the true path have any weight

    def guarantee(self, classes: Array) -> Guarantee | None:
        if self.theorem is None:
            return None
        tree = self.hierarchy
        return Guarantee(
            STATEMENTS[self.theorem],
            [" vs ".join(show(classes[side]) for side in tree.under(pair)) for pair in tree.children],
            lambda costs, batch: self.shares(costs, looked_up_margins(self.scorer, batch)),
            counts_errors=self.theorem == "label_tree",
        )

    def check(self, n_features: int, n_classes: int) -> None:
        expect(self.theorem is None or self.theorem in STATEMENTS, "the kind of tree")
        self.hierarchy.check(n_classes)
        check_scorer(self.scorer, n_features, n_classes - 1)


def _paid_by_winners(tree: Hierarchy, costs: Array, margins: Array) -> Array:
    """For each row and vertex, the cost of the class that the subtree picks."""
    paid = np.concatenate([costs, np.empty(margins.shape)], axis=1)
    for nodes in tree.levels:
        left, right = tree.children[nodes].T
        paid[:, tree.n_classes + nodes] = np.where(margins[:, nodes] >= 0, paid[:, left], paid[:, right])
    return paid
