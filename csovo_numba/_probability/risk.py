"""The decoder that picks the answer of least expected cost."""

from dataclasses import dataclass

import numpy as np

from .._core.decoder import Decoder, Guarantee, masked
from .._core.scorer import Scorer
from .._features.batch import Batch
from .._learners.linear.smooth import log_softmax
from .._records.record import expect, expect_array
from .._runtime.arrays import Array
from .._runtime.compiler import compiled
from .._runtime.workers import Demand
from .evidence import Source, floored
from .prices import Prices


def combine(evidence: list[Array], weights: Array, offset: Array, calibrated: bool, n_rows: int) -> Array:
    logs = np.tile(offset, (n_rows, 1))
    for weight, values in zip(weights, evidence):
        logs += weight * (floored(values) if calibrated else values)
    return np.exp(log_softmax(logs))


def expected_costs(chances: Array, matrices: Array) -> Array:
    out = np.zeros((len(chances), matrices.shape[2]))
    _expected(chances, np.ascontiguousarray(matrices), out)
    return out


def risk_scores(chances: Array, matrices: Array, allowed: Array | None) -> Array:
    """Minus the expected cost above the cheapest answer. Where every answer risks inf, the least likely to wins."""
    with np.errstate(over="ignore"):
        regrets = np.minimum(matrices - matrices.min(axis=2, keepdims=True), np.finfo(np.float64).max / 2)
    return masked(-expected_costs(chances, regrets), allowed)


def estimate_errors(costs: Array, expected: Array) -> Array:
    """How far the expected costs of the chosen and of the cheapest answer are off, each in its harmful direction."""
    rows = np.arange(len(costs))
    chosen = expected.argmin(axis=1)
    cheapest = costs.argmin(axis=1)
    errors = np.zeros(costs.shape)
    errors[rows, chosen] += np.maximum(costs - expected, 0)[rows, chosen]
    errors[rows, cheapest] += np.maximum(expected - costs, 0)[rows, cheapest]
    return errors * (chosen != cheapest)[:, None]


@compiled()
def _expected(chances: Array, matrices: Array, out: Array) -> None:
    for n in range(len(chances)):
        matrix = matrices[n % len(matrices)]
        for truth in range(chances.shape[1]):
            if chances[n, truth] > 0:  # so that no chance of an infinite cost adds 0, not NaN
                for answer in range(out.shape[1]):
                    out[n, answer] += chances[n, truth] * matrix[truth, answer]


@dataclass(frozen=True, eq=False)
class Risk(Decoder, tag="risk"):
    sources: tuple[Source, ...]
    weights: Array
    offset: Array  # (n_truths,)
    calibrated: bool
    truths: Array
    prices: Prices

    def demand(self, length: int) -> Demand:
        total = self.prices.demand(length)
        for source in self.sources:
            total = total.plus(source.demand(length))
        return total

    def sole_scorer(self) -> Scorer | None:
        return self.sources[0].scorer if self.sources and not self.calibrated else None

    def chances(self, batch: Batch) -> Array:
        evidence = [source.evidence(batch) for source in self.sources]
        return combine(evidence, self.weights, self.offset, self.calibrated, len(batch))

    def expected(self, batch: Batch) -> Array:
        return expected_costs(self.chances(batch), self.prices.matrices(batch))

    def scores(self, batch: Batch, allowed: Array | None) -> Array:
        return risk_scores(self.chances(batch), self.prices.matrices(batch), allowed)

    def guarantee(self, classes: Array) -> Guarantee:
        return Guarantee(
            "regret <= the errors in the expected costs of the chosen answer and of the cheapest",
            [f"estimate for {label}" for label in classes.tolist()],
            lambda costs, batch: estimate_errors(costs, self.expected(batch)),
        )

    def check(self, n_features: int, n_classes: int) -> None:
        expect(self.truths.ndim == 1 and self.offset.shape == self.truths.shape, "the list of true classes")
        expect(self.offset.dtype == np.float64 and np.isfinite(self.offset.max()), "the calibration")
        expect_array(self.weights, np.float64, (len(self.sources),), "the calibration")
        self.prices.check(n_features, (len(self.truths), n_classes))
        for source in self.sources:
            source.check(n_features, len(self.truths))
