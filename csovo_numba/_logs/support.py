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
_FEWEST_TAKERS = 3
_BEYOND_LUCK = 8  # in log-likelihood
_HIGHEST = 0.8  # that a least chance may be, as a share of the usual rate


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


def is_never_tried(n_takers: int, n_choices: int, n_answers: int) -> bool:
    """Or hardly ever, in the whole log."""
    is_rare = n_takers < ENOUGH_ROWS and n_takers <= _HARDLY_EVER * n_choices / n_answers
    return is_rare or n_takers < _FEWEST_TAKERS


def least_chance(chance: Array, took: Array, could_not: Array) -> float:
    """The held-out chance below which an answer was never or hardly ever taken; 0 if there are no such rows.

    The rows are ranked by that chance, and what they took decides. So the chances need only rank them well.
    `could_not` marks the rows that are known to have had no chance of it.
    """
    order = chance.argsort(kind="stable")
    chance, took = chance[order], took[order]
    sizes = 1 + np.flatnonzero(np.diff(chance) > 0)  # of the sets of lowest rows; those of one chance stay together
    n_rows = max(_n_hardly_tried(took.cumsum(), sizes), _n_ruled_out(could_not[order], took, sizes))
    return float(min(chance[n_rows - 1 : n_rows + 1].mean(), _HIGHEST * took.mean())) if n_rows else 0.0


def _n_hardly_tried(takers: Array, sizes: Array) -> int:
    """`takers[n]` counts them among the lowest n + 1 rows. It narrows down as long as the rate clearly drops."""
    size, usual = len(takers), takers[-1] / len(takers)
    while len(sizes := sizes[sizes < size]) and takers[size - 1]:
        drops = _evidence_of_a_drop(takers[sizes - 1], sizes, takers[size - 1], size)
        if drops.max() < _BEYOND_LUCK:
            break
        size = sizes[drops.argmax()]
        if takers[size - 1] < ENOUGH_ROWS and takers[size - 1] <= _HARDLY_EVER * usual * size:
            return int(size)
    return 0


def _evidence_of_a_drop(seen: Array, sizes: Array, in_all: int, n_rows: int) -> Array:
    """The log-likelihood ratio of two Poisson rates against one: a lower in the first rows, a higher in the rest."""
    expected = in_all * sizes / n_rows
    sides = (seen, expected), (in_all - seen, in_all - expected)
    return np.where(seen < expected, sum(count * np.log(np.maximum(count, 1) / mean) for count, mean in sides), 0)


def _n_ruled_out(could_not: Array, took: Array, sizes: Array) -> int:
    """The lowest rows, if five or more of them and nearly all could not get the answer."""
    gains = (could_not - 0.8 - 5 * took).cumsum()[sizes - 1]
    return int(sizes[gains.argmax()]) if gains.max(initial=0) > 0.99 else 0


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
