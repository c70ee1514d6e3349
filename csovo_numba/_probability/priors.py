"""Probabilities after the classes' shares have changed, while each class still looks as it did."""

import numpy as np

from .._runtime.arrays import Array

_FEWEST_ROWS = 30
_MOST_ROUNDS = 1000
_SETTLED = 1e-7  # a change in any share


def shifted(chances: Array, factors: Array) -> Array:
    """By Bayes' rule, where each class's share has grown by its factor."""
    raised = (chances + 1e-300) * factors  # a row may be sure of a class that has no share any more
    return raised / raised.sum(axis=1, keepdims=True)


def growth(shares: Array, trained: Array) -> Array:
    return np.divide(shares, trained, out=np.zeros(len(shares)), where=trained > 0)


def estimate_shares(chances: Array, trained: Array) -> Array:
    """The likeliest shares of unlabelled rows, by EM (Saerens, Latinne and Decaestecker, 2002).

    One made-up row with the `trained` shares keeps them all above 0. Steps are lengthened as in SQUAREM (Varadhan and
    Roland, 2008), since EM crawls where the classes overlap.
    """
    if len(chances) < _FEWEST_ROWS:
        raise ValueError(f"priors='estimate' needs at least {_FEWEST_ROWS} rows, but X has {len(chances)}.")

    def step(shares: Array) -> Array:
        factors = growth(shares, trained)
        return (factors * ((1 / (chances @ factors)) @ chances) + trained) / (len(chances) + 1)

    def likelihood(shares: Array) -> float:
        return float(np.log(chances @ growth(shares, trained)).sum() + trained @ np.log(shares + 1e-300))

    shares = trained
    for _ in range(_MOST_ROUNDS):
        twice = step(once := step(shares))
        speed, turn = once - shares, twice - 2 * once + shares
        length = np.linalg.norm(speed) / max(float(np.linalg.norm(turn)), 1e-30)
        leap = shares + 2 * length * speed + length**2 * turn
        leap /= leap.sum()
        is_better = (leap[trained > 0] > 0).all() and likelihood(leap) > likelihood(twice)
        before, shares = shares, leap if is_better else twice
        if abs(shares - before).max() < _SETTLED:
            break
    return shares
