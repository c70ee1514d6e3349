"""Simulated logs, whose true costs are known."""

from typing import NamedTuple

import numpy as np

import csovo_numba as cs


class Simulated(NamedTuple):
    X: np.ndarray
    costs: np.ndarray  # the true means
    taken: np.ndarray
    paid: np.ndarray
    propensity: np.ndarray

    def log(self, known=True):
        return cs.costs.logged(self.taken, self.paid, self.propensity if known else None)

    def cost(self, answers):
        return self.costs[np.arange(len(self.X)), answers].mean()

    def regret(self, model):
        return self.cost(model.predict(self.X)) - self.costs.min(axis=1).mean()


def leaning(X):
    """It gives answer 0 to the rows that cost most, so a plain mean blames that answer."""
    return np.where(X[:, 1:2] > 0, [0.7, 0.15, 0.15], [0.1, 0.45, 0.45])


def never_2_on_the_right(X, rate=0.0):
    return np.where(X[:, :1] > 0, [0.5, 0.5 - rate, rate], 1 / 3)


def simulated(n=1500, seed=0, logger=leaning, signal=1.0, k=3):
    """Answer 0 is cheapest on the right and answer 2 on the left. Column 1 drives all costs, and the logger."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 3))
    side = np.sign(X[:, 0])
    costs = signal * (np.column_stack([-side, 0.3 + 0 * side, side])[:, :k] + 2 * (X[:, 1:2] > 0))
    chances = logger(X)[:, :k] / logger(X)[:, :k].sum(axis=1, keepdims=True)
    taken, rows = (chances.cumsum(axis=1) > rng.random((n, 1))).argmax(axis=1), np.arange(n)
    return Simulated(X, costs, taken, costs[rows, taken] + rng.normal(size=n), chances[rows, taken])


def tempting(n=2000, seed=0, rate=0.0):
    """Answer 2 is by far the cheapest on the left. On the right, where it is hardly tried, it would be ruinous."""
    data = simulated(n, seed, lambda X: never_2_on_the_right(X, rate))
    shift = np.outer(np.where(data.X[:, 0] > 0, 20, -3), [0, 0, 1])
    return data._replace(costs=data.costs + shift, paid=data.paid + shift[np.arange(n), data.taken])
