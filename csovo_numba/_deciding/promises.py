"""Promises as a fitted model keeps them: by a surcharge on each answer that is limited.

A row's answer is the cheapest once the surcharges are added. Whatever else a call changes, a limited answer goes only
to rows on which it wins so. Fewer rows can then get it, but never others, so every promise still holds.
"""

from dataclasses import dataclass

import numpy as np

from .._features.batch import Batch
from .._records.record import Record, expect_array, expect_positions
from .._runtime.arrays import Array
from .._runtime.compiler import compiled
from .._targets.shares import ANY_CLASS


@dataclass(frozen=True, eq=False, kw_only=True)
class Promises(Record, tag="promises"):
    """Each array has an entry for each promise."""

    truths: Array  # places among the true classes, or `ANY_CLASS`
    answers: Array
    surcharges: Array  # a negative one is not added; it says how many more rows could get the answer
    limits: Array
    bounds: Array  # what is proved
    rates: Array  # what was seen, among so many rows:
    n_rows: Array
    costs: Array  # of keeping it, for an average row
    confidence: float

    def permitted(self, batch: Batch, chances: Array, regrets: Array, places: Array, allowed: Array | None) -> Array:
        """A mask of the answers that each row may get. They have these `places` among the fitted ones, or -1."""
        out = batch.empty(len(places), dtype=bool)
        allowed = np.ones(out.shape, bool) if allowed is None else allowed
        if not batch.holds(permit, chances, self.truths, self.answers, self.surcharges, regrets, places, allowed, out):
            raise left_without_answer()
        return out

    def check(self, n_truths: int, n_answers: int) -> None:
        expect_positions(self.answers, n_answers, "the list of promises")
        expect_positions(self.truths - ANY_CLASS, n_truths + 1, "the list of promises")
        for column in (self.truths, self.n_rows):
            expect_array(column, np.int64, self.answers.shape, "the list of promises")
        for column in (self.surcharges, self.limits, self.bounds, self.rates, self.costs):
            expect_array(column, np.float64, self.answers.shape, "the list of promises")


def surcharged(regrets: Array, chances: Array, truths: Array, answers: Array, surcharges: Array) -> Array:
    costs = regrets.copy()
    for truth, answer, surcharge in zip(truths, answers, surcharges):
        costs[:, answer] += surcharge * (1.0 if truth == ANY_CLASS else chances[:, truth])
    return costs


@compiled()
def keep_promises(
    chances: Array, truths: Array, answers: Array, surcharges: Array, allowed: Array, regrets: Array
) -> bool:
    """Add the surcharges. Where a row may not have its answer, rule out the limited ones that it is not permitted.

    Returns whether every row has an answer left.
    """
    for row in range(len(regrets)):
        own = regrets[row]
        slack, loosened = 0.0, answers[0]  # only a lone promise has a negative surcharge
        for at, answer in enumerate(answers):
            charge = surcharges[at] * (1.0 if truths[at] == ANY_CLASS else chances[row, truths[at]])
            own[answer] += max(charge, 0.0)
            slack += min(charge, 0.0)
        best = _cheapest(own)
        if allowed[row, best]:
            continue
        for answer in answers:
            if answer != loosened or own[answer] + slack >= own[best]:
                own[answer] = np.inf
        has_answer = False
        for answer in range(len(own)):
            has_answer |= allowed[row, answer] and own[answer] < np.inf
        if not has_answer:
            return False
    return True


@compiled()
def permit(
    chances: Array,
    truths: Array,
    answers: Array,
    surcharges: Array,
    regrets: Array,
    places: Array,
    allowed: Array,
    out: Array,
) -> bool:
    """Keep a limited answer only for the rows on which it wins at the fitted costs, with the surcharges.

    Returns whether every row has an answer left.
    """
    for row in range(len(regrets)):
        own = regrets[row]
        for at, answer in enumerate(answers):
            own[answer] += surcharges[at] * (1.0 if truths[at] == ANY_CLASS else chances[row, truths[at]])
        best, has_answer = _cheapest(own), False
        for k, place in enumerate(places):
            out[row, k] = allowed[row, k]
            for answer in answers:
                out[row, k] &= place != answer or place == best
            has_answer |= out[row, k]
        if not has_answer:
            return False
    return True


@compiled(inline=True)
def _cheapest(costs: Array) -> int:
    best = 0
    for answer in range(len(costs)):
        best = answer if costs[answer] < costs[best] else best
    return best


def left_without_answer() -> ValueError:
    return ValueError(
        "allowed leaves a row only answers that a promise in at_most rules out for it. "
        "Allow it another answer, or decide such rows without this model."
    )
