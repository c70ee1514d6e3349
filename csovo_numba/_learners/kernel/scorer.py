"""Scoring with pooled support vectors: one kernel block serves every problem."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..._core.scorer import Lookup, Scorer
from ..._features.batch import Batch
from ..._records.record import expect_array
from ..._runtime.arrays import Array, read_only
from ..._runtime.compiler import compiled
from ..._runtime.memory import aligned_empty
from ..._runtime.simd.lanes import LANES, load, store
from ..._runtime.simd.panels import n_panels, new_tile, pack, product, unpack
from ..._runtime.simd.tile import tile_dot
from ..._runtime.workers import Demand
from ..linear.scorer import linear_lookup, taped_product
from .function import Code, KernelFunction, all_finite, kernel_row, kernel_tile, refuse_overflow


@dataclass(frozen=True, eq=False)
class KernelScorer(Scorer, tag="kernel_scorer"):
    """Problem p scores x as `sum_i weights[p, i] * k(vectors[i], x) + weights[p, -1]`."""

    function: KernelFunction
    vectors: Array  # float32 (n_vectors, n_features)
    rows: Array  # which training rows those are, ascending
    weights: Array  # float32 (n_problems, n_vectors + 1)

    @property
    def n_problems(self) -> int:
        return len(self.weights)

    def demand(self, length: int) -> Demand:
        work = self.vectors.size + self.weights.size + 16 * len(self.vectors)
        return Demand(work, width=self.n_problems + len(self.vectors) + self.vectors.shape[1])

    @cached_property
    def _packed(self) -> tuple[Array, Array, Array]:
        """Panels of the vectors and of the weights, and each of the latter's depth without its trailing zeros."""
        weights = pack(self.weights)
        depths = (weights[:, :-1].any(axis=2) * np.arange(1, len(self.vectors) + 1)).max(axis=1, initial=0)
        return pack(self.vectors), weights, depths

    @cached_property
    def _in_runs(self) -> Any:
        from .runs import Expansion  # only an explanation needs it

        return Expansion.of(self.vectors, self.weights[:, :-1])

    def scores(self, batch: Batch) -> Array:
        if batch.tape is not None:
            scores = taped_product(batch, self._taped_values(batch), self._packed[1], self.n_problems)
            batch.holds(all_finite, scores)
            return scores
        if batch.runs is not None:
            out = self._in_runs.scores(self.function.code, batch.X, batch.runs)
        elif batch.gram is not None:
            out = product(pack(self._from_gram(batch)), pack(self.weights))
        else:
            vectors, weights, depths = self._packed
            panels = batch.panels
            out = aligned_empty((len(panels) * LANES, len(weights) * LANES))
            values = aligned_empty((min(len(panels), 8), len(vectors) * LANES, LANES))
            _scores(self.function.code, panels, vectors, weights, depths, values, new_tile(), out)
        bias = self.weights[:, -1].copy()  # a strided column would miss the cache again for each row
        scores = out[: len(batch), : self.n_problems] + bias
        refuse_overflow(scores)
        return scores

    def lookup(self, batch: Batch) -> Lookup:
        if batch.tape is not None:
            block = self._taped_values(batch)
            batch.holds(all_finite, block)
            return linear_lookup(batch, block, self.weights)
        if batch.runs is not None:
            return super().lookup(batch)
        if batch.gram is not None:
            return linear_lookup(batch, read_only(self._from_gram(batch)), self.weights)
        values = aligned_empty((n_panels(len(batch)), n_panels(len(self.vectors)) * LANES, LANES))
        _values(self.function.code, batch.panels, self._packed[0], values)
        block = np.empty((len(batch), len(self.vectors)), np.float32)
        unpack(values, block)
        refuse_overflow(block)
        return linear_lookup(batch, read_only(block), self.weights)

    def _taped_values(self, batch: Batch) -> Array:
        vectors = self._packed[0]
        values = batch.room((len(vectors), LANES), np.float32)
        batch.run(kernel_row, self.function.code, batch.X, vectors, values)
        return read_only(values.reshape(1, -1)[:, : len(self.vectors)])

    def _from_gram(self, batch: Batch) -> Array:
        assert batch.gram is not None and batch.rows is not None
        block = np.empty((len(batch), len(self.rows)), np.float32)
        _gather(batch.gram, batch.rows, self.rows, block)
        return block

    @classmethod
    def join(cls, parts: Sequence["KernelScorer"]) -> "KernelScorer":
        rows, firsts = np.unique(np.concatenate([part.rows for part in parts]), return_index=True)
        weights = np.zeros((sum(part.n_problems for part in parts), len(rows) + 1), np.float32)
        start = 0
        for part in parts:
            columns = np.append(np.searchsorted(rows, part.rows), len(rows))
            weights[start : start + part.n_problems, columns] = part.weights
            start += part.n_problems
        return cls(parts[0].function, np.concatenate([part.vectors for part in parts])[firsts], rows, weights)

    def check(self, n_features: int) -> None:
        n_vectors = len(self.rows)
        self.function.check()
        expect_array(self.rows, np.int64, (n_vectors,), "the list of support vectors")
        expect_array(self.vectors, np.float32, (n_vectors, n_features), "the support vector matrix")
        expect_array(self.weights, np.float32, (len(self.weights), n_vectors + 1), "the weight matrix")


@compiled()
def _values(code: Code, panels: Array, vectors: Array, out: Array) -> None:
    """For each panel of rows, the panel of their kernel values."""
    for v in range(len(vectors)):
        for p in range(len(panels)):
            kernel_tile(code, vectors[v], panels[p], out[p, v * LANES :])


@compiled()
def _scores(
    code: Code, panels: Array, vectors: Array, weights: Array, depths: Array, values: Array, tile: Array, out: Array
) -> None:
    for first in range(0, len(panels), len(values)):
        group = panels[first : first + len(values)]
        _values(code, group, vectors, values)
        for w in range(len(weights)):
            for p in range(len(group)):
                tile_dot(values[p, : depths[w]], weights[w], tile)
                for row in range(LANES):
                    store(out[(first + p) * LANES + row], w * LANES, load(tile, row))


@compiled()
def _gather(gram: Array, rows: Array, columns: Array, out: Array) -> None:
    for i in range(len(rows)):
        line = gram[rows[i]]
        for j in range(len(columns)):
            out[i, j] = line[np.uint64(columns[j])]
