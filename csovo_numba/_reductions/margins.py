"""Margins as the guarantees read them. A margin of zero or more is the answer "first", or "left"."""

from dataclasses import dataclass

import numpy as np

from .._core.scorer import Scorer
from .._features.batch import Batch, copy_columns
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
    """In float64, and the caller's to change."""
    scores = scorer.scores(batch)
    margins = batch.empty(scores.shape[1])
    batch.run(copy_columns, scores, 0, margins)
    return margins


def looked_up_margins(scorer: Scorer, batch: Batch) -> Array:
    """All margins, as the very numbers that a tree reads one at a time. Those may round differently."""
    return scorer.lookup(batch)(batch.repeated(np.arange(scorer.n_problems)))
