"""Probabilities after the classes' shares have changed, while each class still looks as it did."""

import numpy as np

from .._runtime.arrays import Array

_FEWEST_ROWS = 30
_MOST_ROUNDS = 1000
_SETTLED = 1e-6  # a relative change in any share
_PRIOR_ROWS = 0.5  # of each class


def shifted(chances: Array, factors: Array) -> Array:
    """By Bayes' rule, where each class's share has grown by its factor."""
    raised = (chances + 1e-300) * factors  # a row may be sure of a class that has no share any more
    return raised / raised.sum(axis=1, keepdims=True)


def estimate_shares(chances: Array, counts: Array) -> Array:
    """The likeliest shares of unlabelled rows, by EM (Saerens, Latinne and Decaestecker, 2002).

    The chances are only as good as the `counts` of the classes in training, so new rows say no more than that many do.
    Where they say little of a class, a weak gamma prior keeps its share. Steps are lengthened as in SQUAREM (Varadhan
    and Roland, 2008), since EM crawls where the classes overlap.
    """
    if len(chances) < _FEWEST_ROWS:
        raise ValueError(f"priors='estimate' needs at least {_FEWEST_ROWS} rows, but X has {len(chances)}.")
    is_known = counts > 0
    chances, trained = chances[:, is_known] + 1e-300, counts[is_known] / counts.sum()
    prior = _PRIOR_ROWS * (1 / len(chances) + 1 / counts.sum())

    def step(factors: Array) -> Array:
        return (factors * ((1 / (chances @ factors)) @ chances) / len(chances) + prior) / (trained + prior)

    def log_posterior(factors: Array) -> float:
        return float(np.log(chances @ factors).mean() - trained @ factors + prior * (np.log(factors) - factors).sum())

    factors = np.ones(len(trained))
    for _ in range(_MOST_ROUNDS):
        twice = step(once := step(factors))
        speed, turn = once - factors, twice - 2 * once + factors
        length = np.linalg.norm(speed) / max(float(np.linalg.norm(turn)), 1e-30)
        leap = factors + 2 * length * speed + length**2 * turn
        leap = step(leap) if (leap > 0).all() else twice
        before, factors = factors, max(leap, twice, key=log_posterior)
        if abs(factors / before - 1).max() < _SETTLED:
            break
    shares = np.zeros(len(counts))
    shares[is_known] = factors * trained / (factors @ trained)
    return shares
