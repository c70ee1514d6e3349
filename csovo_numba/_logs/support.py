"""Where a log has tried each answer, and the rule that keeps a model to those answers."""

from dataclasses import dataclass

import numpy as np

from .._core.decoder import Decoder, Guarantee, Wrapper
from .._core.scorer import Scorer
from .._features.batch import Batch
from .._probability.chances import Chances
from .._records.record import expect, expect_array
from .._runtime.arrays import Array
from .._runtime.compiler import compiled
from .._runtime.workers import Demand

ENOUGH_ROWS = 20  # that took an answer, to count as evidence however rare they are
NOWHERE = 2.0  # a least chance that no row reaches

_HARDLY_EVER = 1 / 20  # of an answer's usual rate
_BEYOND_LUCK = 8  # in log-likelihood


@dataclass(frozen=True, eq=False, kw_only=True)
class Support(Chances, tag="support"):
    """The chances that the logger takes each answer. One is *supported* for a row if its chance is at least `least`."""

    least: Array

    def demand(self, length: int) -> Demand:
        total = Demand(width=3 * len(self.least))
        for source in self.sources:
            total = total.plus(source.demand(length))
        return total

    def permitted(self, batch: Batch, allowed: Array | None) -> Array:
        return supported(batch, self.chances(batch), self.least, allowed)

    def check(self, n_features: int, n_answers: int) -> None:
        self.check_chances(n_features)
        expect(len(self.truths) == n_answers, "the answers that the log supports")
        expect_array(self.least, np.float64, (n_answers,), "the answers that the log supports")


def supported(batch: Batch, chances: Array, least: Array, allowed: Array | None) -> Array:
    out = batch.empty(len(least), dtype=bool)
    batch.run(keep_supported, chances, least, np.ones(out.shape, bool) if allowed is None else allowed, out)
    return out


@compiled()
def keep_supported(chances: Array, least: Array, allowed: Array, out: Array) -> None:
    """A row that would be left with no answer keeps the allowed one that the logger takes most."""
    for row in range(len(out)):
        likeliest, has_any = -1, False
        for k in range(len(least)):
            out[row, k] = allowed[row, k] and chances[row, k] >= least[k]
            has_any |= out[row, k]
            if allowed[row, k] and (likeliest < 0 or chances[row, k] > chances[row, likeliest]):
                likeliest = k
        if likeliest >= 0 and not has_any:
            out[row, likeliest] = True


def least_chance(chance: Array, took: Array, n_answers: int) -> float:
    """The held-out chance below which an answer was never or hardly ever taken; 0 if there are no such rows.

    The rows are ranked by that chance. The search narrows to the lowest of them, for as long as those took the answer
    at under half the rate of the rest. The counts decide, so the chances need only rank the rows well.
    """
    order = chance.argsort(kind="stable")
    chance, counts = chance[order], took[order].cumsum()
    n_rows, usual = len(chance), counts[-1] / len(chance)
    if counts[-1] < ENOUGH_ROWS and usual <= _HARDLY_EVER / n_answers:
        return NOWHERE
    sizes = 1 + np.flatnonzero(np.diff(chance) > 0)  # rows of one chance stay together
    while len(sizes := sizes[sizes < n_rows]) and counts[n_rows - 1]:
        rate = counts[n_rows - 1] / n_rows
        n_rows = sizes[(rate / 2 * sizes - counts[sizes - 1]).argmax()]
        seen, expected = counts[n_rows - 1], rate * n_rows
        if 2 * seen > expected or expected - seen + seen * np.log(max(seen, 1) / expected) < _BEYOND_LUCK:
            break
        if seen < ENOUGH_ROWS and seen <= _HARDLY_EVER * usual * n_rows:
            return float(min(chance[n_rows - 1 : n_rows + 1].mean(), usual / 2))
    return 0.0


@dataclass(frozen=True, eq=False)
class Supported(Wrapper, tag="supported"):
    """A decoder that chooses among each row's supported answers."""

    decoder: Decoder
    support: Support

    @property
    def wrapped(self) -> Decoder:
        return self.decoder

    def demand(self, length: int) -> Demand:
        return self.decoder.demand(length).plus(self.support.demand(length))

    def scores(self, batch: Batch, allowed: Array | None) -> Array:
        return self.decoder.scores(batch, self.support.permitted(batch, allowed))

    def decide(self, batch: Batch, allowed: Array | None) -> Array:
        return self.decoder.decide(batch, self.support.permitted(batch, allowed))

    def sole_scorer(self) -> Scorer | None:
        return None

    def guarantee(self, classes: Array) -> Guarantee | None:
        return None

    def check(self, n_features: int, n_classes: int) -> None:
        self.decoder.check(n_features, n_classes)
        self.support.check(n_features, n_classes)
