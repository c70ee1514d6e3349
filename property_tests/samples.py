"""Seeded training sets, each with row weights, a tree, masks, and the answers that its binary learner will give."""

from dataclasses import dataclass

import numpy as np
from hypothesis import settings

# Exact in binary, so that ties between sums of them are real ties.
ANSWERS = [-40, -2, -1, -0.5, -0.125, 0, 0, 0.125, 0.5, 1, 2, 40]


@dataclass(frozen=True)
class Sample:
    labels: list
    costs: np.ndarray  # (n_rows, K)
    y: np.ndarray | None  # class numbers
    matrix: np.ndarray | None  # if the costs are its rows
    weight: np.ndarray
    tree: list
    script: np.ndarray  # for `recorder`
    allowed: np.ndarray

    @property
    def regrets(self):
        return self.costs - self.costs.min(axis=1, keepdims=True)

    @property
    def zero_one(self):
        """Without labels, every cheapest class is right."""
        return 1 * (self.regrets > 0 if self.y is None else self.y[:, None] != np.arange(len(self.labels)))

    @property
    def targets(self):
        """As `fit` and `certificate` take them."""
        y = None if self.y is None else np.array(self.labels)[self.y]
        return {"y": y, "costs": self.costs if self.matrix is None else None}


def random_costs(rng, shape, largest):
    """Whole numbers of mixed sizes. A row's regrets have an odd sum or none, so SECOC's thresholds are never met."""
    costs = rng.integers(0, rng.choice([min(largest, 2), largest, largest], shape) + 1)
    total = (costs - costs.min(axis=1, keepdims=True)).sum(axis=1)
    costs[np.arange(len(costs)), costs.argmax(axis=1)] += (total > 0) & (total % 2 == 0)
    return costs + rng.integers(-5, 5, (len(costs), 1))


def random_tree(rng, k):
    groups = rng.permutation(k).tolist()
    while len(groups) > 1:
        at = rng.integers(len(groups) - 1)
        groups[at : at + 2] = [groups[at : at + 2]]
    return groups[0]


def sample(seed, k, n_rows=30, largest=9, form="labelled"):
    rng = np.random.default_rng(seed)
    y = rng.integers(k, size=n_rows)
    matrix = random_costs(rng, (k, k), largest) if form == "matrix" else None
    return Sample(
        labels=list("abcdefghi"[:k]),
        costs=random_costs(rng, (n_rows, k), largest) if matrix is None else matrix[y],
        y=None if form == "unlabelled" else y,
        matrix=matrix,
        weight=rng.uniform(0.2, 5, n_rows) * (np.arange(n_rows) % 7 != 1),
        tree=random_tree(rng, k),
        script=rng.choice(ANSWERS, (n_rows, 64)),
        allowed=(rng.random((n_rows, k)) < 0.6) | (rng.integers(k, size=(n_rows, 1)) == np.arange(k)),
    )


def samples():
    """From 2 to 8 classes, with costs in every form: constant, tied, or nine orders of magnitude apart."""
    for seed in range(max(14, settings().max_examples // 5)):
        largest = 0 if seed % 14 == 10 else [9, 2, 9, 10**9][seed % 4]
        n_rows = 4 if seed % 5 == 4 else 30
        yield sample(seed, 2 + seed % 7, n_rows, largest, ["labelled", "unlabelled", "matrix"][seed % 3])
