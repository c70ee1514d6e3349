"""From the slopes of any number of outputs to a cell of fixed width (Iosipoi and Vakhrushev, 2022).

Each tree projects the slopes onto new random signs. The squared length of a sum is then right on average, and with
it the gain of a split. Where the outputs fit into the cell, it is exact.
"""

import math

import numpy as np

from ..._runtime.arrays import Array, int64, uint64
from ..._runtime.compiler import compiled
from ..._runtime.simd.cells import Like, cell_at, cells_of, filled_cell, store_cell
from .draws import uniform
from .histograms import COUNT, CURVATURE, SLOPES


def cells_for(n_outputs: int) -> Like:
    return cells_of(4 if n_outputs <= 2 else 8)


@compiled(compact=True)
def draw_projection(scales: Array, seed: int, projection: Array) -> None:
    """Row p of `projection` is what the slope of output p, times its scale, adds to a cell."""
    n_slopes = projection.shape[1] - SLOPES
    for p in range(len(scales)):
        signs = int(uniform(seed + p) * (1 << n_slopes))
        for k in range(n_slopes):
            share = (k == p) if len(scales) <= n_slopes else (2 * (signs >> k & 1) - 1) / math.sqrt(n_slopes)
            projection[p, SLOPES + k] = share * scales[p]


@compiled(compact=True)
def sketch(
    slopes: Array, curvatures: Array, projection: Array, entries: Array, first: int, cells: Array, like: Like
) -> None:
    """Write the cells of some entries. `slopes` and `curvatures` are flat, and begin at the entry `first`."""
    n_outputs, width = uint64(len(projection)), uint64(len(like))
    if n_outputs == 1:  # the loop below takes longer to start than this
        for entry in entries:
            own, at = uint64(int64(entry) - first), entry * width
            cells[at + uint64(CURVATURE)], cells[at + uint64(SLOPES)] = curvatures[own], slopes[own]
            cells[at + uint64(COUNT)] = 1
        return
    share = np.float32(1 / n_outputs)
    for entry in entries:
        start, at = uint64(int64(entry) - first) * n_outputs, entry * width
        cell, curvature = filled_cell(0, like), np.float32(0)
        for p in range(n_outputs):
            cell = cell + filled_cell(slopes[start + p], like) * cell_at(projection[p], 0, like)
            curvature += curvatures[start + p]
        store_cell(cells, at, cell)
        cells[at + uint64(COUNT)], cells[at + uint64(CURVATURE)] = 1, curvature * share
