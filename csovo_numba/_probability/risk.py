"""The decoder that picks the answer of least expected cost."""

import math
from dataclasses import dataclass, replace

import numpy as np

from .._core.decoder import Decoder, Guarantee, masked
from .._core.scorer import Scorer
from .._features.batch import Batch
from .._records.record import expect, expect_array
from .._runtime.arrays import Array
from .._runtime.compiler import compiled
from .._runtime.workers import Demand
from .direct import Direct
from .evidence import FLOOR, Source
from .prices import Prices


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


def expected_costs(batch: Batch, chances: Array, matrices: Array) -> Array:
    out = batch.empty(matrices.shape[2])
    batch.run(weigh_costs, chances, np.ascontiguousarray(matrices), out)
    return out


def estimate_errors(costs: Array, expected: Array) -> Array:
    """How far the expected costs of the chosen and of the cheapest answer are off, each in its harmful direction."""
    rows = np.arange(len(costs))
    chosen = expected.argmin(axis=1)
    cheapest = costs.argmin(axis=1)
    errors = np.zeros(costs.shape)
    errors[rows, chosen] += np.maximum(costs - expected, 0)[rows, chosen]
    errors[rows, cheapest] += np.maximum(expected - costs, 0)[rows, cheapest]
    return errors * (chosen != cheapest)[:, None]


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
    total = 1 + least.sum()
    for n in range(len(chances)):
        for truth in range(len(least)):
            chances[n, truth] = (chances[n, truth] + least[truth]) / total


@compiled(inline=True)
def weigh_costs(chances: Array, matrices: Array, out: Array) -> None:
    for n in range(len(chances)):
        matrix = matrices[n if len(matrices) > 1 else 0]
        for answer in range(out.shape[1]):
            out[n, answer] = 0
        for truth in range(chances.shape[1]):
            if chances[n, truth] > 0:  # so that no chance of an infinite cost adds 0, not NaN
                for answer in range(out.shape[1]):
                    out[n, answer] += chances[n, truth] * matrix[truth, answer]


@compiled(inline=True)
def negate(values: Array) -> None:
    for n in range(len(values)):
        for k in range(values.shape[1]):
            values[n, k] = -values[n, k]


@dataclass(frozen=True, eq=False)
class Risk(Decoder, tag="risk"):
    sources: tuple[Source, ...]
    weights: Array
    offset: Array  # (n_truths,)
    calibrated: bool
    truths: Array
    prices: Prices  # after per-example costs, those above the row's cheapest
    floor: Prices | None = None  # then the cost of that cheapest answer, as a matrix of one column
    direct: Direct | None = None
    least_chances: Array | None = None  # (n_truths,), which are added to the chances

    def at_prices(self, matrices: Array) -> "Risk":
        """For a batch whose costs are given: one matrix, or one for each row."""
        return replace(self, prices=Prices(matrices), floor=None, direct=None)

    def demand(self, length: int) -> Demand:
        total = self.prices.demand(length)
        for part in (*self.sources, self.floor, self.direct.roots if self.direct else None):
            total = total if part is None else total.plus(part.demand(length))
        return total

    def sole_scorer(self) -> Scorer | None:
        return self.sources[0].scorer if self.sources and not (self.calibrated or self.direct) else None

    def chances(self, batch: Batch) -> Array:
        evidence = [source.evidence(batch) for source in self.sources]
        return combine(batch, evidence, self.weights, self.offset, self.calibrated, self.least_chances)

    def expected(self, batch: Batch) -> Array:
        chances = self.chances(batch)
        costs = self._estimate(batch, chances, self.prices.matrices(batch))
        return costs if self.floor is None else costs + expected_costs(batch, chances, self.floor.matrices(batch))

    def scores(self, batch: Batch, allowed: Array | None) -> Array:
        scores = self._estimate(batch, self.chances(batch), self.prices.regrets(batch))
        batch.run(negate, scores)
        return masked(batch, scores, allowed)

    def _estimate(self, batch: Batch, chances: Array, matrices: Array) -> Array:
        costs = expected_costs(batch, chances, matrices)
        if self.direct is not None:
            self.direct.mix_into(batch, costs)
        return costs

    def guarantee(self, classes: Array) -> Guarantee:
        return Guarantee(
            "regret <= the errors in the expected costs of the chosen answer and of the cheapest",
            [f"estimate for {label}" for label in classes.tolist()],
            lambda costs, batch: estimate_errors(costs, self.expected(batch)),
        )

    def check(self, n_features: int, n_classes: int) -> None:
        expect(self.truths.ndim == 1 and self.offset.shape == self.truths.shape, "the list of true classes")
        expect(self.offset.dtype == np.float64 and np.isfinite(self.offset.max()), "the calibration")
        if self.least_chances is not None:
            expect_array(self.least_chances, np.float64, self.truths.shape, "the calibration")
            expect((self.least_chances >= 0).all(), "the calibration")
        expect_array(self.weights, np.float64, (len(self.sources),), "the calibration")
        self.prices.check(n_features, (len(self.truths), n_classes))
        if self.floor is not None:
            self.floor.check(n_features, (len(self.truths), 1))
        if self.direct is not None:
            self.direct.check(n_features, n_classes)
        for source in self.sources:
            source.check(n_features, len(self.truths))
