"""Rows of the training kernel matrix: all of them, or a bounded cache of the recent ones."""

import numpy as np

from ..._runtime.arrays import Array
from ..._runtime.memory import aligned_empty, spans
from ..._runtime.simd.lanes import LANES
from ..._runtime.simd.panels import new_tile, pack
from ..._runtime.workers import SLICE_WORK, Workers
from .function import KernelFunction, kernel_rows, refuse_overflow


class GramRows:
    """Row i of the kernel matrix is `values[slot[i]]`, unless `slot[i]` is -1."""

    def __init__(self, function: KernelFunction, X: Array, panels: Array, capacity: int) -> None:
        self.function = function
        self.X = X
        self.panels = panels
        self.values = aligned_empty((min(capacity, len(X)), len(panels) * LANES))
        self.slot = np.full(len(X), -1, np.intp)
        self._holder = np.full(len(self.values), -1, np.intp)
        self._next = 0

    def fetch(self, rows: Array, workers: Workers, stage: str = "") -> None:
        """Make these rows present, in place of the ones that came in longest ago."""
        missing = np.unique(rows[self.slot[rows] < 0])
        turn = (self._next + np.arange(min(len(self.values), 2 * len(rows)))) % len(self.values)
        places = turn[~np.isin(self._holder[turn], rows)][: len(missing)]
        evicted = self._holder[places]
        self.slot[evicted[evicted >= 0]] = -1
        work_per_row = self.panels.size + 16 * len(self.X)

        def compute(span: slice) -> None:
            left = pack(self.X, missing[span])
            kernel_rows(self.function.code, left, self.panels, places[span], new_tile(), self.values)
            if self.function.can_overflow:
                refuse_overflow(self.values[places[span]])

        work = len(missing) * work_per_row
        n_panels = min(8, max(1, 4 * SLICE_WORK // (LANES * work_per_row)))
        workers.map(compute, spans(len(missing), LANES * n_panels), work, stage)
        self.slot[missing] = places
        self._holder[places] = missing
        if len(places):
            self._next = places[-1] + 1
