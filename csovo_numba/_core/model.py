"""A fitted model: everything that predicting needs, in one immutable value."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from .._features.batch import Batch
from .._records.record import Record, expect, expect_array
from .._runtime.arrays import Array
from .._runtime.memory import BLOCK_BYTES, spans
from .._runtime.simd.lanes import LANES
from .._runtime.workers import SLICE_WORK, Workers
from .._tables.schema import Schema
from .._tables.table import Table
from .._targets.matrix import CostMatrix
from .decoder import Decoder
from .recording import Replayer

R = TypeVar("R")


@dataclass(frozen=True, eq=False, kw_only=True)
class Model(Record, tag="model"):
    classes: Array  # the answers
    matrix: CostMatrix | None  # None after per-example costs
    unit: float  # see `Regrets`
    schema: Schema
    decoder: Decoder
    learner: Any
    seed: int
    converged: bool
    own_order: Array | None = None  # see `Targets`
    tally: Array | None = None  # of the true classes, if the learner is online; see `_targets/stream.py`

    @cached_property
    def replayer(self) -> Replayer:
        return Replayer(self.decoder, self.schema, len(self.classes))

    def over(self, table: Table, workers: Workers, task: Callable[[Batch, slice], R]) -> list[R]:
        return over_batches(self.decoder, len(self.classes), table, workers, task)

    def check(self) -> None:
        expect(self.classes.ndim == 1 and len(set(self.classes.tolist())) == len(self.classes) > 1, "the class list")
        expect(self.unit > 0 and self.seed >= 0, "the model")
        if self.tally is not None:
            expect_array(self.tally, np.float64, (2, self.tally.size // 2), "the count of the classes")
        if self.matrix is not None:
            self.matrix.check()
            expect(self.matrix.classes.tolist() == self.classes.tolist(), "the cost matrix")
        self.schema.check()
        self.decoder.check(self.schema.width, len(self.classes))


def over_batches(
    decoder: Decoder, n_answers: int, table: Table, workers: Workers, task: Callable[[Batch, slice], R]
) -> list[R]:
    """Run a task on each batch of rows. Batches are small enough for memory and for Ctrl-C."""
    n_rows = table.shape[0]
    if n_rows <= LANES:
        return [task(Batch(table), slice(0, n_rows))]
    demand = decoder.demand(table.row_length)
    row_work = demand.work + 32 * demand.width
    n_threads = workers.threads_for(n_rows * row_work) if demand.compiled else 1
    size = min(
        BLOCK_BYTES // (4 * (demand.width + 4 * n_answers)),
        4 * SLICE_WORK // (row_work + 1),
        n_rows // n_threads,
    )
    pieces = spans(n_rows, LANES * (size // LANES + 1))
    return workers.map(
        lambda span: task(Batch(table.take(span)), span), pieces, n_rows * row_work, threaded=demand.compiled
    )
