"""The least surcharges that keep some rows within limits.

They are the Lagrange multipliers of the limits, so the answers that they give are the cheapest within them (Tian and
Feng, 2025). Each is raised in turn until its own limit holds, as prices are in an auction.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._runtime.arrays import Array
from .._targets.shares import ANY_CLASS, Promise
from .promises import surcharged

_MOST_ROUNDS = 300
_FIRST_ROUNDS = 10  # in which a surcharge may also fall
_BID = 2e-4  # after those, the share by which a raise overshoots grows by this in each round
_SAMPLE_ROWS = 10_000
_LARGEST = 1e300


class Estimates(NamedTuple):
    """What a model says of some rows, beside their true classes and weights."""

    chances: Array
    regrets: Array
    labels: Array
    weight: Array

    @classmethod
    def joined(cls, parts: list["Estimates"]) -> "Estimates":
        return cls._make(map(np.concatenate, zip(*parts)))

    def take(self, rows: Array) -> "Estimates":
        return Estimates._make(values[rows] for values in self)


@dataclass(frozen=True)
class Auction:
    promises: list[Promise]
    rows: list[Estimates]  # for each promise, those that count towards it
    margin: float  # by which a row must lose an answer, relative to its costs, so that no rounding gives it back

    @cached_property
    def cells(self) -> tuple[Array, Array]:
        """The promises' true classes and answers."""
        truths, answers = np.array([promise[:2] for promise in self.promises], np.int64).T
        return truths.copy(), answers.copy()

    def answers(self, rows: Estimates, surcharges: Array) -> Array:
        return surcharged(rows.regrets, rows.chances, *self.cells, surcharges).argmin(axis=1)

    def totals(self, surcharges: Array) -> Array:
        """For each promise, the weight of its rows that get its answer."""
        counted = zip(self.promises, self.rows)
        return np.array([rows.weight @ (self.answers(rows, surcharges) == each.answer) for each, rows in counted])

    def settle(self, most: Array, start: Array | None = None) -> Array | None:
        """Surcharges under which the `totals` are at most these, or None. A lone one may be negative."""
        surcharges = np.zeros(len(most)) if start is None else start.copy()
        if len(most) == 1:
            least, _ = self._range(0, surcharges, most[0])
            return np.array([max(least, -_LARGEST)]) if least <= _LARGEST else None
        if (step := max(len(rows.weight) for rows in self.rows) // _SAMPLE_ROWS) > 2:
            # A sample shows much sooner that limits cannot be met, even with four standard errors to spare.
            sample = replace(self, rows=[rows.take(np.arange(0, len(rows.weight), step)) for rows in self.rows])
            if sample.settle(most / step + 4 * np.sqrt(most / step + 1)) is None:
                return None
        for turn in range(_MOST_ROUNDS):
            before = surcharges.copy()
            for at, own in enumerate(before):
                least, largest = self._range(at, surcharges, most[at])
                if own < least or (own > largest and turn < _FIRST_ROUNDS):
                    # Were it raised no further than it must be, two answers could pass one row to and fro for ever.
                    bid = max(min(least / 2 + largest / 2, 2 * least), least * (1 + _BID * (turn - _FIRST_ROUNDS)))
                    surcharges[at] = bid if least > 0 else 0
                if surcharges[at] > _LARGEST:
                    return None
            if np.array_equal(before, surcharges):
                return surcharges
        return None

    def _range(self, at: int, surcharges: Array, most: float) -> tuple[float, float]:
        """The surcharges at which a promise's answer keeps as many rows as it may, given the other surcharges."""
        (truth, answer, *_), rows = self.promises[at], self.rows[at]
        others = np.where(np.arange(len(surcharges)) == at, 0, surcharges)
        costs = surcharged(rows.regrets, rows.chances, *self.cells, others)
        own = costs[:, answer].copy()
        costs[:, answer] = np.inf
        rival = costs.min(axis=1)
        with np.errstate(all="ignore"):
            lead = rival - own + self.margin * (rival + own) + 1 / _LARGEST
            leaves_at = lead if truth == ANY_CLASS else lead / rows.chances[:, truth]
        order = np.argsort(-leaves_at)
        n_staying = int(np.searchsorted(rows.weight[order].cumsum(), most, side="right"))
        least = float(leaves_at[order[n_staying]]) if n_staying < len(order) else -np.inf
        return least, float(leaves_at[leaves_at > least].min(initial=np.inf))
