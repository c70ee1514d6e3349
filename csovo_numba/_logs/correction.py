"""A model's costs, corrected by what each row really paid.

With the weight 1 / propensity that is the doubly robust estimate (Dudík, Langford and Li, 2011). A cap on the weight
trades its noise for some of the model's bias (Su, Dimakopoulou, Krishnamurthy and Dudík, 2020).
"""

import math

import numpy as np

from .._runtime.arrays import Array

CAPS = (0.0, 0.3, 1.0, 3.0, 10.0, 30.0, math.inf)

_N_PARTS = 8  # of the rows, for each answer


def corrected(expected: Array, taken: Array, paid: Array, propensity: Array, cap: float = math.inf) -> Array:
    """The table of expected costs, in which each taken answer is moved by its residual times its weight."""
    rows, table = np.arange(len(taken)), expected.copy()
    table[rows, taken] += np.minimum(1 / propensity, cap) * (paid - expected[rows, taken])
    return table


def best_cap(expected: Array, taken: Array, paid: Array, propensity: Array, weight: Array, fineness: float) -> float:
    """That with the least estimated squared error in the answers' mean costs, over parts of the rows.

    The parts are cut by how much the model favours the answer, so its bias shows where it would change a decision. A
    learner that averages over `fineness` times fewer rows than a part has, meets so many times the variance.
    """
    rows, part = np.arange(len(taken)), np.empty(len(taken), np.intp)
    lead = expected - expected.mean(axis=1, keepdims=True)
    for answer in np.unique(taken):
        edges = np.quantile(lead[:, answer], np.arange(1, _N_PARTS) / _N_PARTS)
        part[taken == answer] = answer * _N_PARTS + np.searchsorted(edges, lead[taken == answer, answer])
    residual = weight / weight.max() * (paid - expected[rows, taken])
    residual /= abs(residual).max() or 1

    def error(cap: float) -> float:
        kept = np.minimum(1 / propensity, cap) * residual
        left_out = residual / propensity - kept
        squared_bias = (np.bincount(part, left_out) ** 2).sum() - left_out @ left_out
        return max(0, squared_bias) + fineness * kept @ kept

    return min(CAPS, key=error)
