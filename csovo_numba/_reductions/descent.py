"""What the tree methods share: prediction from the root of a hierarchy down."""

from dataclasses import dataclass, replace

import numpy as np

from .._core.decoder import Decoder, Guarantee, masked
from .._core.learner import Trainer
from .._core.regrets import Regrets
from .._core.scorer import Scorer, check_scorer
from .._features.batch import Batch
from .._records.record import expect
from .._runtime.arrays import Array
from .._runtime.compiler import compiled
from .._targets.labels import show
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


@compiled(inline=True)
def loser_score(margin: float) -> float:
    """The score of a class that lost by this margin, where the final winner scores 0."""
    return -max(abs(margin), 1e-300)


@compiled(inline=True)
def open_vertices(children: Array, allowed: Array, out: Array) -> None:
    """Write whether any class below each vertex is allowed."""
    n_classes = allowed.shape[1]
    for row in range(len(out)):
        for k in range(n_classes):
            out[row, k] = allowed[row, k]
        for node in range(len(children)):
            out[row, n_classes + node] = out[row, children[node, 0]] | out[row, children[node, 1]]


@compiled(inline=True)
def step_down(
    children: Array, layout: Array, is_open: Array | None, margins: Array, nodes: Array, scores: Array | None
) -> None:
    """Move each row from its node to a child, and score the classes below the other child.

    A row's node is its vertex less K, which is negative once it is at a class. See `Hierarchy` for `layout`.
    """
    start, size, leaves = layout[0], layout[1], layout[2]
    for row in range(len(nodes)):
        node = nodes[row, 0]
        if node < 0:
            continue
        go_left = margins[row, 0] >= 0
        if is_open is not None:
            go_left = (go_left | ~is_open[row, children[node, 1]]) & is_open[row, children[node, 0]]
        n_classes = len(children) + 1
        nodes[row, 0] = children[node, 1 - go_left] - n_classes
        if scores is not None:
            passed = children[node, int(go_left)]
            for place in range(start[passed], start[passed] + size[passed]):
                scores[row, leaves[place]] = loser_score(margins[row, 0])


@dataclass(frozen=True, eq=False)
class Descent(Decoder, tag="descent"):
    """Problem n sends a row to the left child of node n with a score of zero or more."""

    scorer: Scorer
    hierarchy: Hierarchy
    theorem: str | None = None  # one of `STATEMENTS`: how the nodes were trained

    def _descend(self, batch: Batch, allowed: Array | None, scores: Array | None) -> Array:
        """Each row's last node. Given `scores`, it also scores the classes that lose on the way."""
        tree = self.hierarchy
        scores_at = self.scorer.lookup(batch)
        is_open = None
        if allowed is not None:
            is_open = batch.empty(tree.root + 1, dtype=bool)
            batch.run(open_vertices, tree.children, allowed, is_open)
        nodes = batch.repeated(np.array([tree.root - tree.n_classes], np.int64))
        for _ in tree.levels:
            batch.run(step_down, tree.children, tree.layout, is_open, scores_at(nodes), nodes, scores)
        return nodes

    def decide(self, batch: Batch, allowed: Array | None) -> Array:
        return self._descend(batch, allowed, None)[:, 0] + self.hierarchy.n_classes

    def scores(self, batch: Batch, allowed: Array | None) -> Array:
        scores = batch.repeated(np.zeros(self.hierarchy.n_classes))
        self._descend(batch, allowed, scores)
        return masked(batch, scores, allowed)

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
