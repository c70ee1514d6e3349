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
    """Write the least amount that must be added to each row of costs for it to split into weighted labels.

    For K costs c, that is `(K - 1) * max(c) - sum(c)` (Lin, 2014).

    Parameters
    ----------
    costs : ndarray of shape (n_rows, n_classes)
        What each prediction would cost for each row.
    out : ndarray of shape (n_rows,)
        Receives the shifts.

    Examples
    --------
    >>> import numpy as np
    >>> from csovo_numba import kernels
    >>> out = np.empty(1)
    >>> kernels.minimum_shift(np.array([[1.0, 0, 1, 2]]), out)
    >>> out.tolist()
    [2.0]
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
    """Write the weights of the labels whose 0/1 costs add up to each row of costs.

    For K costs c, they are `sum(c) / (K - 1) - c` (Lin, 2014).

    Parameters
    ----------
    costs : ndarray of shape (n_rows, n_classes)
        What each prediction would cost for each row.
    out : ndarray of shape (n_rows, n_classes)
        Receives the weights. Some are negative if the row's `minimum_shift` is positive.

    Examples
    --------
    >>> import numpy as np
    >>> from csovo_numba import kernels
    >>> out = np.empty((1, 4))
    >>> kernels.split(np.array([[3.0, 2, 3, 4]]), out)
    >>> out.tolist()
    [[1.0, 2.0, 1.0, 0.0]]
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
    """Write the `split` of each row of costs c after its `minimum_shift`, which is `max(c) - c` (Lin, 2014).

    Parameters
    ----------
    costs : ndarray of shape (n_rows, n_classes)
        What each prediction would cost for each row.
    out : ndarray of shape (n_rows, n_classes)
        Receives the weights of the labels, which are never negative.

    Examples
    --------
    >>> import numpy as np
    >>> from csovo_numba import kernels
    >>> out = np.empty((1, 4))
    >>> kernels.mixture_weights(np.array([[1.0, 0, 1, 2]]), out)
    >>> out.tolist()
    [[1.0, 2.0, 1.0, 0.0]]
    """
    _check(costs, out, costs.shape[1])
    for n in range(len(costs)):
        dearest = _dearest(costs[n])
        for k in range(costs.shape[1]):
            out[n, k] = dearest - costs[n, k]


@compiled()
def pair_weights(costs: Array, out: Array) -> None:
    """Write CSOVO's signed weight for each row and each pair of classes.

    Parameters
    ----------
    costs : ndarray of shape (n_rows, n_classes)
        What each prediction would cost for each row.
    out : ndarray of shape (n_rows, n_classes * (n_classes - 1) / 2)
        Receives `c[j] - c[i]` for each pair (i, j), in the order (0, 1), (0, 2), ..., (1, 2), ... Its size is the
        weight, and it is positive when i is the cheaper class.

    Examples
    --------
    >>> import numpy as np
    >>> from csovo_numba import kernels
    >>> out = np.empty((1, 3))
    >>> kernels.pair_weights(np.array([[6.0, 0, 1]]), out)
    >>> out.tolist()
    [[-6.0, -5.0, 1.0]]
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
