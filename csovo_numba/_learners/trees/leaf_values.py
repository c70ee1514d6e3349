"""The values of a boosted tree's leaves: a Newton step from their entries' slopes and curvatures.

Those are flat arrays of entries x outputs, as in `losses`.
"""

import numpy as np

from ..._runtime.arrays import Array, uint64
from ..._runtime.compiler import compiled
from ..._runtime.simd.cells import Like, add_cell, cell_at, store_cell
from ..._runtime.simd.lanes import LANES, store

_LONGEST_STEP = 4.0  # in log-odds; where the loss is nearly straight, Newton's step is far too long
_LEAST_CURVATURE = 8  # in units of l2: an output with less gets no more say in the splits


@compiled(compact=True)
def sum_by_leaf(
    leaf_of: Array, entries: Array, slopes: Array, curvatures: Array, n_outputs: int, like: Like, sums: Array
) -> None:
    for_slopes, for_curvatures = sums[0], sums[1]
    for leaf in range(len(for_slopes)):
        for p in range(0, n_outputs, LANES):
            store(for_slopes[leaf], p, 0)
            store(for_curvatures[leaf], p, 0)
    if n_outputs == 1:  # it takes turns among the lanes, since an addition would else wait for the one before
        for entry in entries:
            leaf, lane = leaf_of[entry], entry & uint64(LANES - 1)
            for_slopes[leaf, lane] += slopes[entry]
            for_curvatures[leaf, lane] += curvatures[entry]
        for leaf in range(len(for_slopes)):
            for lane in range(1, LANES):
                for_slopes[leaf, 0] += for_slopes[leaf, lane]
                for_curvatures[leaf, 0] += for_curvatures[leaf, lane]
        return
    for entry in entries:
        leaf, start = leaf_of[entry], entry * n_outputs
        for p in range(0, n_outputs, len(like)):
            add_cell(for_slopes[leaf], p, cell_at(slopes, start + p, like))
            add_cell(for_curvatures[leaf], p, cell_at(curvatures, start + p, like))


@compiled(compact=True)
def newton_steps(sums: Array, l2: float, learning_rate: float, values: Array, scales: Array) -> None:
    """Also the next sketch's scales. They even out the outputs' curvatures, for which a cell has only one place."""
    mean = 0.0
    for p in range(len(scales)):
        scales[p] = _LEAST_CURVATURE * l2
        for leaf in range(len(values)):
            slope = curvature = 0.0
            for shard in range(len(sums)):
                slope += sums[shard, 0, leaf, p]
                curvature += sums[shard, 1, leaf, p]
            values[leaf, p] = learning_rate * min(max(slope / (curvature + l2), -_LONGEST_STEP), _LONGEST_STEP)
            scales[p] += curvature
        mean += scales[p] / len(scales)
    for p in range(len(scales)):
        scales[p] = np.sqrt(mean / scales[p])


@compiled()
def add_values(leaf_of: Array, values: Array, n_outputs: int, like: Like, spare: Array, scores: Array) -> None:
    """Several outputs' values are laid out in `spare` first, since a load that overlaps the last store would stall."""
    if n_outputs == 1:
        for entry in range(len(leaf_of)):
            scores[entry] += values[leaf_of[entry], 0]
        return
    for entry in range(len(leaf_of)):
        for p in range(0, n_outputs, len(like)):
            store_cell(spare, entry * n_outputs + p, cell_at(values[leaf_of[entry]], p, like))
    for at in range(len(leaf_of) * n_outputs):
        scores[at] += spare[at]
