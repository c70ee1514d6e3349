"""Scoring with linear functions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..._core.scorer import Lookup, Scorer
from ..._features.batch import Batch
from ..._records.record import expect_array
from ..._runtime.arrays import Array
from ..._runtime.compiler import compiled
from ..._runtime.memory import aligned_empty
from ..._runtime.simd.lanes import LANES, filled, load, store
from ..._runtime.simd.panels import pack, product
from ..._runtime.simd.rows import Matrix, Sparse, paired_dots, row_entry, row_places
from ..._runtime.workers import Demand


class Linear(Scorer):
    """A scorer that has `weights`: float32 (n_problems, n_features + 1), with the bias last."""

    weights: Array

    @property
    def n_problems(self) -> int:
        return len(self.weights)

    def demand(self, length: int) -> Demand:
        return Demand(work=self.n_problems * (length + 1), width=self.n_problems)

    def linear_weights(self) -> tuple[Array, Array]:
        return self.weights[:, :-1], self.weights[:, -1]

    @cached_property
    def _panels(self) -> Array:
        return pack(self.weights)

    def scores(self, batch: Batch) -> Array:
        if isinstance(batch.X, Sparse):
            out = aligned_empty((len(batch), len(self._panels) * LANES))
            _sparse_product(batch.X, self._panels, out)
        else:
            out = product(batch.panels, self._panels)
        return out[: len(batch), : self.n_problems] + self.weights[:, -1]

    def lookup(self, batch: Batch) -> Lookup:
        return linear_lookup(batch.X, self.weights)


@dataclass(frozen=True, eq=False)
class LinearScorer(Linear, tag="linear_scorer"):
    weights: Array

    @classmethod
    def join(cls, parts: Sequence[Linear]) -> "LinearScorer":
        return cls(np.concatenate([part.weights for part in parts]))

    def check(self, n_features: int) -> None:
        expect_array(self.weights, np.float32, (len(self.weights), n_features + 1), "the weight matrix")


def linear_lookup(X: Matrix, weights: Array) -> Lookup:
    def scores_at(rows: Array, problems: Array) -> Array:
        out = np.empty(len(rows), np.float32)
        paired_dots(X, rows, weights, problems, out)
        return out + weights[problems, -1]

    return scores_at


@compiled()
def _sparse_product(X: Sparse, panels: Array, out: Array) -> None:
    for p in range(len(panels)):
        for row in range(len(out)):
            total = filled(0.0)
            for place in range(*row_places(X, row)):
                column, value = row_entry(X, row, place)
                total = total + value * load(panels[p], column)
            store(out[row], p * LANES, total)
