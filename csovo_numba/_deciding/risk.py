"""The decoder that picks the answer of least expected cost."""

from dataclasses import dataclass, replace

import numpy as np

from .._core.decoder import Decoder, Guarantee, masked
from .._core.scorer import Scorer
from .._features.batch import Batch
from .._logs.support import Support
from .._probability.chances import Chances
from .._runtime.arrays import Array
from .._runtime.compiler import compiled
from .._runtime.workers import Demand
from .direct import Direct
from .prices import Prices
from .promises import Promises, keep_promises, left_without_answer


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


@dataclass(frozen=True, eq=False, kw_only=True)
class Risk(Chances, Decoder, tag="risk"):
    """Chances, with what turns them into answers."""

    prices: Prices  # after per-example costs, those above the row's cheapest
    floor: Prices | None = None  # then the cost of that cheapest answer, as a matrix of one column
    direct: Direct | None = None
    promises: Promises | None = None
    is_logged: bool = False  # it was fitted on a log, so its classes mean nothing to the user
    support: Support | None = None  # of that log

    def require_classes(self, who: str) -> None:
        if self.is_logged:
            raise ValueError(
                f"{who} needs true classes, but this model was fitted on a log, which has none. Use expected_costs, "
                "to which you can add other prices."
            )

    def at_prices(self, matrices: Array) -> "Risk":
        """For a batch whose costs are given: one matrix, or one for each row. No promise is known to hold there."""
        return replace(self, prices=Prices(matrices), floor=None, direct=None, promises=None)

    def demand(self, length: int) -> Demand:
        total = self.prices.demand(length)
        for part in (*self.sources, self.floor, self.direct.roots if self.direct else None, self.support):
            total = total if part is None else total.plus(part.demand(length))
        return total

    def sole_scorer(self) -> Scorer | None:
        return self.sources[0].scorer if self.sources and not (self.calibrated or self.direct) else None

    def expected(self, batch: Batch, chances: Array) -> Array:
        costs = self._estimate(batch, chances, self.prices.matrices(batch))
        costs = costs if self.floor is None else costs + expected_costs(batch, chances, self.floor.matrices(batch))
        return costs if self.support is None else np.where(self.support.permitted(batch, None), costs, np.inf)

    def supported(self, batch: Batch, allowed: Array | None) -> Array | None:
        return allowed if self.support is None else self.support.permitted(batch, allowed)

    def regrets(self, batch: Batch, chances: Array) -> Array:
        """The expected costs, less a constant in each row. They are finite, and never negative."""
        return self._estimate(batch, chances, self.prices.regrets(batch))

    def scores(self, batch: Batch, allowed: Array | None) -> Array:
        chances = self.chances(batch)
        scores = self.regrets(batch, chances)
        if (promises := self.promises) is not None:
            mask = np.ones(scores.shape, bool) if allowed is None else allowed
            rule = promises.truths, promises.answers, promises.surcharges
            if not batch.holds(keep_promises, chances, *rule, mask, scores):
                raise left_without_answer()
        batch.run(negate, scores)
        return masked(batch, scores, self.supported(batch, allowed))

    def _estimate(self, batch: Batch, chances: Array, matrices: Array) -> Array:
        costs = expected_costs(batch, chances, matrices)
        if self.direct is not None:
            self.direct.mix_into(batch, costs)
        return costs

    def guarantee(self, classes: Array) -> Guarantee | None:
        if self.promises is not None or self.support is not None:  # its answers need not be the cheapest
            return None
        return Guarantee(
            "regret <= the errors in the expected costs of the chosen answer and of the cheapest",
            [f"estimate for {label}" for label in classes.tolist()],
            lambda costs, batch: estimate_errors(costs, self.expected(batch, self.chances(batch))),
        )

    def check(self, n_features: int, n_classes: int) -> None:
        self.check_chances(n_features)
        self.prices.check(n_features, (len(self.truths), n_classes))
        if self.floor is not None:
            self.floor.check(n_features, (len(self.truths), 1))
        if self.direct is not None:
            self.direct.check(n_features, n_classes)
        if self.promises is not None:
            self.promises.check(len(self.truths), n_classes)
        if self.support is not None:
            self.support.check(n_features, n_classes)
