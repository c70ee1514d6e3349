"""Margins as the guarantees read them. A margin of zero or more is the answer "first", or "left"."""

from dataclasses import dataclass

import numpy as np

from .._core.scorer import Scorer
from .._features.batch import Batch
from .._runtime.arrays import Array
from .._runtime.workers import Demand


@dataclass(frozen=True)
class KnownMargins(Scorer):
    """A scorer whose batches are the margins themselves, so that the real decoders can run on any answers."""

    n_problems = 0

    def demand(self, length: int) -> Demand:
        return Demand()

    def scores(self, batch: Batch) -> Array:
        return batch.X


def weighted_errors(signed: Array, margins: Array) -> Array:
    """Each problem's weight where its answer is wrong, and 0 where it is right."""
    return np.maximum(np.where(margins >= 0, -signed, signed), 0)


def all_margins(scorer: Scorer, batch: Batch) -> Array:
    return scorer.scores(batch).astype(np.float64)


def looked_up_margins(scorer: Scorer, batch: Batch) -> Array:
    """All margins, as the very numbers that a tree reads one at a time. Those may round differently."""
    rows, problems = np.divmod(np.arange(len(batch) * scorer.n_problems), scorer.n_problems)
    return scorer.lookup(batch)(rows, problems).reshape(len(batch), -1).astype(np.float64)
