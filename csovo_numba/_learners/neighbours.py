"""A quick look at the data: how well a row's nearest neighbour tells its label, in all columns or in one."""

from typing import NamedTuple

import numpy as np

from .._core.priority import priority_sample
from .._features.views import Features
from .._runtime.arrays import Array
from .._runtime.memory import aligned_empty
from .._runtime.simd.lanes import LANES
from .._runtime.simd.panels import new_tile, pack
from .._runtime.workers import Workers
from .kernel.function import KernelFunction, kernel_rows

_ASKED_ROWS, _NEIGHBOUR_ROWS = 512, 4096
_MOST_CELLS = 1 << 20  # that are sorted


class Noise(NamedTuple):
    """How often a row's nearest other point has another label, over how often a random row has."""

    overall: float
    best_column: float


def neighbour_noise(features: Features, rows: Array, labels: Array, size: Array, kin: Array, workers: Workers) -> Noise:
    """Rows count by their `size`, and `kin` are no neighbours. The samples are fixed, so no seed changes the result."""
    sample, factors = priority_sample(size, _NEIGHBOUR_ROWS, 0)
    if len(np.unique(labels[sample])) < 2:
        return Noise(0.0, 0.0)
    order = np.random.default_rng(0).permutation(len(sample))  # equal cells must lie in no order of labels
    sample = sample[order]
    size = size[sample] / size.max() * factors[order]
    labels = labels[sample]
    kin = kin[sample]
    X = features.take(rows[sample], workers)
    asked, factors = priority_sample(size, _ASKED_ROWS, 1)
    weight = size[asked] * factors
    own = labels[asked]
    by_chance = (weight * (1 - np.bincount(labels)[own] / len(labels))).sum()
    overall = (weight * (labels[_nearest(X, asked, kin)] != own)).sum() / by_chance

    # In one column, a row's neighbour is the row before it in sorted order.
    columns = X[asked].T[:: 1 + len(asked) * X.shape[1] // _MOST_CELLS]
    in_turn = np.argsort(columns, axis=1, kind="stable")
    before = np.roll(in_turn, 1, axis=1)
    counted = weight[in_turn] * (kin[asked][in_turn] != kin[asked][before])
    scale = weight.sum() / np.maximum(counted.sum(axis=1), 1e-300)
    differing = (counted * (own[in_turn] != own[before])).sum(axis=1) * scale
    by_chance = (weight * (1 - np.bincount(own)[own] / len(own))).sum()
    return Noise(float(overall), float(differing.min() / max(by_chance, 1e-300)))


def _nearest(X: Array, asked: Array, kin: Array) -> Array:
    panels = pack(X)
    closeness = aligned_empty((len(asked), len(panels) * LANES))
    code = KernelFunction("perceptron", gamma=1.0, degree=1, coef0=0.0).code
    kernel_rows(code, pack(X, asked), panels, np.arange(len(asked)), new_tile(), closeness)
    closeness[closeness == 0] = -np.inf  # itself, and its repeats
    closeness[:, : len(X)][kin[asked, None] == kin] = -np.inf
    return closeness[:, : len(X)].argmax(axis=1)
