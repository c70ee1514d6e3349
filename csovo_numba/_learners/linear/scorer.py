"""Scoring with linear functions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..._core.scorer import Lookup, Scorer, lookup_by
from ..._features.batch import Batch
from ..._records.record import expect_array
from ..._runtime.arrays import Array
from ..._runtime.compiler import compiled
from ..._runtime.memory import aligned_empty
from ..._runtime.simd.lanes import LANES, filled, load, multiply_add, store, total
from ..._runtime.simd.panels import pack, product
from ..._runtime.simd.rows import Matrix, Sparse, row_entry, row_places
from ..._runtime.simd.sweep import DOT, sweep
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
        if batch.tape is not None:
            return taped_product(batch, batch.X, self._panels, self.n_problems)
        if isinstance(batch.X, Sparse):
            out = aligned_empty((len(batch), len(self._panels) * LANES))
            _sparse_product(batch.X, self._panels, out)
        else:
            out = product(batch.panels, self._panels)
        return out[: len(batch), : self.n_problems] + self.weights[:, -1]

    def lookup(self, batch: Batch) -> Lookup:
        return linear_lookup(batch, batch.X, self.weights)


@dataclass(frozen=True, eq=False)
class LinearScorer(Linear, tag="linear_scorer"):
    weights: Array

    @classmethod
    def join(cls, parts: Sequence[Linear]) -> "LinearScorer":
        return cls(np.concatenate([part.weights for part in parts]))

    def check(self, n_features: int) -> None:
        expect_array(self.weights, np.float32, (len(self.weights), n_features + 1), "the weight matrix")


def taped_product(batch: Batch, X: Matrix, panels: Array, n_problems: int) -> Array:
    """The scores of a tape's one row, for which a tile would work on 15 more."""
    out = batch.room((len(panels), LANES), np.float32)
    batch.run(row_product, X, panels, out)
    return out.reshape(1, -1)[:, :n_problems]


def linear_lookup(batch: Batch, X: Matrix, weights: Array) -> Lookup:
    return lookup_by(batch, sparse_dots if isinstance(X, Sparse) else dense_dots, X, weights)


@compiled(inline=True)
def row_product(X: Any, panels: Array, out: Array) -> None:
    sweep(DOT, X, panels, out)
    for p in range(len(panels)):
        store(out, p, load(out, p) + load(panels[p], panels.shape[1] - 1))


@compiled(inline=True)
def dense_dots(X: Array, weights: Array, problems: Array, out: Array) -> None:
    """It leaves the compiler no choice of order, so that it rounds alike wherever it is inlined."""
    n_whole = X.shape[1] - X.shape[1] % LANES
    for row in range(len(out)):
        for at in range(out.shape[1]):
            if problems[row, at] < 0:
                continue
            values, own = X[row], weights[problems[row, at]]
            sums = filled(0.0)
            for column in range(0, n_whole, LANES):
                sums = multiply_add(load(values, column), load(own, column), sums)
            score = total(sums)
            for column in range(n_whole, len(values)):
                score += values[column] * own[column]
            out[row, at] = score + own[-1]


@compiled()
def sparse_dots(X: Sparse, weights: Array, problems: Array, out: Array) -> None:
    for row in range(len(out)):
        for at in range(out.shape[1]):
            if problems[row, at] < 0:
                continue
            own = weights[problems[row, at]]
            score = np.float32(0)
            for place in range(*row_places(X, row)):
                column, value = row_entry(X, row, place)
                score += value * own[column]
            out[row, at] = score + own[-1]


@compiled()
def _sparse_product(X: Sparse, panels: Array, out: Array) -> None:
    for p in range(len(panels)):
        for row in range(len(out)):
            sums = filled(0.0)
            for place in range(*row_places(X, row)):
                column, value = row_entry(X, row, place)
                sums = multiply_add(filled(value), load(panels[p], column), sums)
            store(out[row], p * LANES, sums)
