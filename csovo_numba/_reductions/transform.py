"""Lin's cost transformation, compiled, in strict float64. Each reads a table with one cost vector a row."""

import numpy as np

from .._runtime.arrays import Array
from .._runtime.compiler import compiled
from .pairs import n_pairs


@compiled()
def _check(costs: Array, out: Array, width: int) -> None:
    if costs.shape[1] < 2:
        raise ValueError("costs must have a column for each of at least two classes.")
    if len(out) != len(costs) or out.size != len(costs) * width:
        raise ValueError("out does not have the shape that these costs need.")


@compiled()
def _dearest(row: Array) -> float:
    dearest = np.float64(row[0])
    for cost in row:
        dearest = max(dearest, np.float64(cost))
    return dearest


@compiled()
def minimum_shift(costs: Array, out: Array) -> None:
    """Write to `out` (n,) the least amount that, added to a row of `costs` (n, K), makes it splittable.

    That is `(K - 1) * max(c) - sum(c)`.
    """
    _check(costs, out, 1)
    for n in range(len(costs)):
        dearest = _dearest(costs[n])
        gaps = 0.0
        for cost in costs[n]:
            gaps += dearest - cost
        out[n] = gaps - dearest


@compiled()
def split(costs: Array, out: Array) -> None:
    """Write to `out` (n, K) the weights q of the labels whose 0/1 costs add up to a row of `costs` (n, K).

    That is `sum(c) / (K - 1) - c`. Some are negative unless the row is splittable.
    """
    _check(costs, out, costs.shape[1])
    for n in range(len(costs)):
        total = 0.0
        for cost in costs[n]:
            total += cost
        for k in range(costs.shape[1]):
            out[n, k] = total / (costs.shape[1] - 1) - costs[n, k]


@compiled()
def mixture_weights(costs: Array, out: Array) -> None:
    """Write to `out` (n, K) the split of each row of `costs` (n, K) after its minimum shift: `max(c) - c`."""
    _check(costs, out, costs.shape[1])
    for n in range(len(costs)):
        dearest = _dearest(costs[n])
        for k in range(costs.shape[1]):
            out[n, k] = dearest - costs[n, k]


@compiled()
def pair_weights(costs: Array, out: Array) -> None:
    """Write to `out` (n, K (K - 1) / 2) CSOVO's signed weights for the rows of `costs` (n, K).

    Pairs run (0, 1), (0, 2), ..., (1, 2), ... The value for (i, j) is `c[j] - c[i]`: its size is the
    weight, and it is positive when i is the cheaper class.
    """
    n_classes = costs.shape[1]
    _check(costs, out, n_pairs(n_classes))
    for n in range(len(costs)):
        pair = 0
        for i in range(n_classes):
            for j in range(i + 1, n_classes):
                out[n, pair] = np.float64(costs[n, j]) - costs[n, i]
                pair += 1


def signed_pair_weights(costs: Array) -> Array:
    signed = np.empty((len(costs), n_pairs(costs.shape[1])))
    pair_weights(np.ascontiguousarray(costs), signed)
    return signed


def wap_values(costs: Array) -> Array:
    """WAP's transform of each row: going up the sorted costs, the r-th rise is divided by r."""
    order = costs.argsort(axis=1)
    rises = np.diff(np.take_along_axis(costs, order, axis=1), axis=1) / np.arange(1, costs.shape[1])
    values = np.zeros(costs.shape)
    np.put_along_axis(values, order[:, 1:], rises.cumsum(axis=1), axis=1)
    return values
