"""From the slopes of any number of outputs to a cell of fixed width (Iosipoi and Vakhrushev, 2022).

Each tree projects the slopes onto new random signs. The squared length of a sum is then right on average, and with
it the gain of a split. Where the outputs fit into the cell, it is exact.
"""

import math

from ..._runtime.arrays import Array, int64, uint64
from ..._runtime.compiler import compiled
from ..._runtime.simd.cells import Cell, empty_cell, store_cell
from ..._runtime.simd.lanes import filled, lane_numbers, load, store, where_less
from .histograms import CURVATURE, SLOPES, uniform


def cell_for(n_outputs: int) -> Cell:
    return empty_cell(4 if n_outputs <= 2 else 8)


@compiled(compact=True)
def draw_projection(scales: Array, width: int, seed: int, projection: Array) -> None:
    """Row p of the panel `projection` is what output p, times its scale, adds to a cell."""
    n_slopes = width - SLOPES
    for p in range(len(scales)):
        store(projection, p, 0)
        projection[p, CURVATURE] = 1 / len(scales)
        if len(scales) <= n_slopes:
            projection[p, SLOPES + p] = scales[p]
        else:
            signs = int(uniform(seed + p) * (1 << n_slopes))
            for k in range(n_slopes):
                projection[p, SLOPES + k] = (2 * (signs >> k & 1) - 1) * scales[p] / math.sqrt(n_slopes)


@compiled()
def sketch(
    slopes: Array, curvatures: Array, projection: Array, entries: Array, first: int, cells: Array, like: Cell
) -> None:
    """Write the cells of some entries. `slopes` and `curvatures` are flat, and begin at the entry `first`."""
    lanes = lane_numbers()
    for entry in entries:
        start = uint64((int64(entry) - first) * len(projection))
        slope = curvature = filled(0)
        for p in range(len(projection)):
            slope = slope + slopes[start + uint64(p)] * load(projection, p)
            curvature = curvature + curvatures[start + uint64(p)] * load(projection, p)
        cell = where_less(lanes, CURVATURE, 1, where_less(lanes, SLOPES, curvature, slope))
        store_cell(cells, int64(entry) * len(like), cell, like)
