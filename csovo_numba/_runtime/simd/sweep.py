"""One row against packed panels. Each sum has the order that it has in a tile, and so the very same result."""

from typing import Any

import numpy as np

from ..arrays import Array
from ..compiler import compiled
from ..sparing import IN_NUMPY
from .lanes import Lanes, absolute, filled, load, multiply_add, store
from .rows import row_entry, row_places

DOT, SQUARED_DISTANCE, MANHATTAN_DISTANCE = range(3)


@compiled(inline=True)
def _add_term(kind: int, value: Lanes, column: Lanes, total: Lanes) -> Lanes:
    if kind == DOT:
        return multiply_add(value, column, total)
    gap = value - column
    return multiply_add(gap, gap, total) if kind == SQUARED_DISTANCE else total + absolute(gap)


@compiled(inline=True)
def sweep(kind: int, X: Any, panels: Array, out: Array) -> None:
    """`out[p, lane]` sums that kind of term over the first row of X and the column `lane` of panel p.

    Four panels go side by side, to hide the latency of an addition. Past the end, the last one is repeated.
    """
    last = len(panels) - 1
    for p in range(0, len(panels), 4):
        q, r, s = min(p + 1, last), min(p + 2, last), min(p + 3, last)
        first = second = third = fourth = filled(0.0)
        for place in range(*row_places(X, 0)):
            depth, value = row_entry(X, 0, place)
            values = filled(value)
            first = _add_term(kind, values, load(panels[p], depth), first)
            second = _add_term(kind, values, load(panels[q], depth), second)
            third = _add_term(kind, values, load(panels[r], depth), third)
            fourth = _add_term(kind, values, load(panels[s], depth), fourth)
        store(out, p, first)
        store(out, q, second)
        store(out, r, third)
        store(out, s, fourth)


def _sweep_all_panels(kind: int, X: Any, panels: Array, out: Array) -> None:
    total = np.zeros(out.shape, np.float32)
    for place in range(*row_places(X, 0)):
        depth, value = row_entry(X, 0, place)
        total = _add_term(kind, value, panels[:, depth], total)
    out[:] = total


IN_NUMPY[sweep] = _sweep_all_panels
