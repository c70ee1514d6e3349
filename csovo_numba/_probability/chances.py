"""A fitted model of the true classes' probabilities."""

import math
from dataclasses import dataclass

import numpy as np

from .._features.batch import Batch
from .._records.record import Record, expect, expect_array
from .._runtime.arrays import Array
from .._runtime.compiler import compiled
from .evidence import FLOOR, Source


@dataclass(frozen=True, eq=False, kw_only=True)
class Chances(Record):
    sources: tuple[Source, ...]
    weights: Array
    offset: Array  # (n_truths,)
    calibrated: bool
    truths: Array
    least_chances: Array | None = None  # (n_truths,), which are added to the chances
    counts: Array | None = None  # of the classes in training, in rows of equal weight; None up to release 1.1.0

    def chances(self, batch: Batch) -> Array:
        evidence = [source.evidence(batch) for source in self.sources]
        return combine(batch, evidence, self.weights, self.offset, self.calibrated, self.least_chances)

    def check_chances(self, n_features: int) -> None:
        expect(self.truths.ndim == 1 and self.offset.shape == self.truths.shape, "the list of true classes")
        expect(self.offset.dtype == np.float64 and np.isfinite(self.offset.max()), "the calibration")
        for values in (self.least_chances, self.counts):
            if values is not None:
                expect_array(values, np.float64, self.truths.shape, "the calibration")
                expect((values >= 0).all(), "the calibration")
        expect_array(self.weights, np.float64, (len(self.sources),), "the calibration")
        for source in self.sources:
            source.check(n_features, len(self.truths))


def combine(
    batch: Batch, evidence: list[Array], weights: Array, offset: Array, calibrated: bool, least: Array | None
) -> Array:
    """The chances of the true classes."""
    logs = batch.repeated(offset)
    for weight, values in zip(weights.tolist(), evidence):
        batch.run(add_evidence, values, weight, FLOOR if calibrated else -np.inf, logs)
    batch.run(softmax, logs)
    if least is not None:
        batch.run(lift_chances, least, logs)
    return logs


@compiled(inline=True)
def add_evidence(evidence: Array, weight: float, floor: float, logs: Array) -> None:
    for n in range(len(logs)):
        for truth in range(logs.shape[1]):
            logs[n, truth] += weight * max(evidence[n, truth], floor)


@compiled(inline=True)
def softmax(logs: Array) -> None:
    for n in range(len(logs)):
        own = logs[n]
        largest = -np.inf
        for value in own:
            largest = max(largest, value)
        total = 0.0
        for truth in range(len(own)):
            own[truth] = math.exp(own[truth] - largest)
            total += own[truth]
        for truth in range(len(own)):
            own[truth] /= total


@compiled(inline=True)
def lift_chances(least: Array, chances: Array) -> None:
    added = 0.0
    for chance in least:
        added += chance
    for n in range(len(chances)):
        for truth in range(len(least)):
            chances[n, truth] = (chances[n, truth] + least[truth]) / (1 + added)
