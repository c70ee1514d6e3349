"""Finding the cheapest surcharges that held-out rows prove to keep the promises. docs/theory.md has the proofs.

One promise takes an order statistic of its rows (Tong, Feng and Li, 2018). Several take the last rule to pass a test
in a fixed sequence from the safest to the cheapest (Angelopoulos et al., 2025).
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import NormalDist
from typing import Any

import numpy as np

from .._core.job import Job
from .._core.learner import is_pretrained
from .._core.model import over_batches
from .._features.batch import Batch
from .._features.deriving import dated_folding
from .._learners.pretrained.learner import holds_scores
from .._learners.pretrained.scores import score_columns
from .._runtime import settings
from .._runtime.arrays import Array
from .._runtime.simd.rows import dense
from .._tables.reading import with_derived
from .._tables.table import Table
from .._targets.folding import Folding
from .._targets.folds import mean_and_error
from .._targets.forms import Targets
from .._targets.shares import ANY_CLASS, Promise, as_promises
from .binomial import most_events, upper_bound
from .holding_out import Sample, hold_out, independent_groups
from .promises import Promises
from .risk import Risk
from .surcharges import Auction, Estimates

# By how many standard errors each rule of the sequence aims below the limits.
_CAUTION = [*np.arange(-4, 4, 0.2), *np.arange(4, 10, 0.5), 10, 13, 16, 20, 25, 32, 50]
_MOST_DESIGN_ROWS = 5000
_CLEAR = 5.0  # standard errors, by which a score shows its direction
_HELD_SHARE, _HELD_IF_PRETRAINED = 0.5, 0.7
_MARGIN, _MARGIN_IF_PRETRAINED = 1e-5, 1e-11  # most learners score in float32


@dataclass(frozen=True)
class Proof:
    """The promises of one fit, and the rows that are set aside for them."""

    promises: list[Promise]
    confidence: float
    table: Table
    rows: Array  # those of positive weight, which are the sample
    sample: Sample
    only_calibrates: bool
    is_held: Array
    witnesses: list[Array]  # for each promise

    @classmethod
    def of(cls, estimator: Any, table: Table, targets: Targets, folding: Folding) -> "Proof | None":
        """None if the estimator's settings promise nothing."""
        confidence = settings.number("confidence", estimator.confidence, 0.5, 1 - 1e-9)
        truths, labels = targets.true_classes()
        if estimator.at_most is None or not (promises := as_promises(estimator.at_most, truths, targets.classes)):
            return None
        if targets.observed() is not None:
            raise ValueError("at_most cannot be proved on a log, which has no true classes. Limit answers by capacity.")
        if folding.groups is None and isinstance(estimator.cv, Iterable):
            raise ValueError(
                "cv lists your own folds, so some rows may belong together, and at_most must know which. "
                "Pass groups= to fit; if each row stands alone, groups=range(n_rows)."
            )
        rows = np.flatnonzero(targets.weight)
        grouped = independent_groups(folding.groups, table, labels)
        blocks = dated_folding(grouped, table, labels, estimator.time).groups_of(rows)
        seed = settings.seed(estimator.random_state)
        sample = Sample(labels[rows], targets.weight[rows], grouped.groups_of(rows), blocks, seed)
        given = estimator._given_learners()
        only_calibrates = len(given) == 1 and is_pretrained(given[0])
        if only_calibrates and _are_cut_offs(promises, targets) and not _lacks_scores(given[0], table):
            is_held, witnesses = np.ones(len(rows), bool), [sample.witnesses(promise) for promise in promises]
            for promise, own in zip(promises, witnesses):
                sample.require(promise, len(own), (1 - confidence) / len(promises), 1)
        else:
            share = _HELD_IF_PRETRAINED if only_calibrates else _HELD_SHARE
            is_held, witnesses = hold_out(sample, promises, 1 - confidence, share)
        return cls(promises, confidence, table, rows, sample, only_calibrates, is_held, witnesses)

    @property
    def trains_on_all(self) -> bool:
        """Cut-offs on a score that is given owe nothing to training, so all rows serve both ends."""
        return bool(self.is_held.all())

    @property
    def training(self) -> tuple[Array, Array]:
        """The rows to train on, and their weights."""
        kept = np.flatnonzero(self.trains_on_all | ~self.is_held)
        return self.rows[kept], self.sample.with_all_classes(kept)

    def kept_by(self, risk: Risk, job: Job, cross_validated: Callable[[], Estimates]) -> Risk:
        """The model of the training rows, with the surcharges that keep the promises."""
        held = np.flatnonzero(self.is_held)
        estimates = self._estimates(risk, job, held)
        test = _Test(self, held, estimates)
        if len(self.promises) == 1 or self.trains_on_all:
            surcharges = test.by_order_statistics()
        elif self.only_calibrates:  # a calibration cannot learn its rows by heart
            surcharges = test.in_sequence(self._estimates(risk, job, np.flatnonzero(~self.is_held)))
        else:
            surcharges = test.in_sequence(cross_validated())
        charged = np.maximum(surcharges, 0)
        n_rows = np.array([len(rows) for rows in self.witnesses], np.int64)
        limits = [promise.limit for promise in self.promises]
        promises = Promises(
            truths=test.auction.cells[0],
            answers=test.auction.cells[1],
            surcharges=surcharges,
            limits=np.array(limits),
            bounds=np.array(list(map(upper_bound, test.most, n_rows.tolist(), limits, test.risks))),
            rates=test.auction.totals(charged) / n_rows,
            n_rows=n_rows,
            costs=_costs_of_keeping(test.smoothed(estimates), estimates, charged),
            confidence=self.confidence,
        )
        return replace(risk, promises=promises)

    def _estimates(self, risk: Risk, job: Job, places: Array) -> Estimates:
        """Of some of the sample's rows, read as new rows would be."""
        table = with_derived(replace(self.table.take(self.rows[places]), schema=job.views.table.schema, reported=None))
        labels, weight = self.sample.labels[places], self.sample.with_all_classes(places)

        def estimate(batch: Batch, span: slice) -> Estimates:
            chances = risk.chances(batch)
            return Estimates(chances, risk.regrets(batch, chances), labels[span], weight[span])

        return Estimates.joined(over_batches(risk, job.regrets.n_classes, table, job.workers, estimate))


def _lacks_scores(learner: Any, table: Table) -> bool:
    return holds_scores(learner) and bool(np.isnan(dense(table.values)[:, score_columns(table.schema)]).any())


def _are_cut_offs(promises: list[Promise], targets: Targets) -> bool:
    """Whether each limited answer takes one end of a score of two classes, whatever the curve and the surcharges.

    Beside other promises, one about all rows may be on any band: it has the rows to pay for the choice of two ends.
    """
    if targets.matrix is None or len(costs := targets.matrix.values) != 2 or not np.isfinite(costs).all():
        return False
    if [promise.truth for promise in promises] == [ANY_CLASS]:
        lean = costs[1] - costs[0]
        return lean[promises[0].answer] in (lean.min(), lean.max())
    are_ends = all(truth == ANY_CLASS or answer == costs[1 - truth].argmin() for truth, answer, *_ in promises)
    return are_ends and len({promise.answer for promise in promises}) == len(promises)


@dataclass(frozen=True)
class _Test:
    proof: Proof
    held: Array
    estimates: Estimates  # of those rows

    @cached_property
    def auction(self) -> Auction:
        """Over the witnesses, each of which counts once."""
        rows = [self.estimates.take(np.searchsorted(self.held, rows)) for rows in self.proof.witnesses]
        margin = _MARGIN_IF_PRETRAINED if self.proof.only_calibrates else _MARGIN
        return Auction(self.proof.promises, [each._replace(weight=np.ones(len(each.weight))) for each in rows], margin)

    @cached_property
    def risks(self) -> list[float]:
        """The chance of error that each promise's test may take."""
        proof, risk = self.proof, 1 - self.proof.confidence
        n_promises = len(proof.promises)
        if not proof.trains_on_all:
            return [risk] * n_promises
        risk /= n_promises * (1 if _shows_direction(self.estimates.chances[:, 1], proof.sample) else 2)
        risks = []
        for promise, rows in zip(proof.promises, proof.witnesses):
            n_starts = len(rows) + 1 if promise.truth == ANY_CLASS and n_promises > 1 else 1  # of a band
            risks.append(risk / n_starts)
            proof.sample.require(promise, len(rows), risks[-1], 1)
        return risks

    @cached_property
    def most(self) -> list[int]:
        """How many of each promise's witnesses may get its answer."""
        tests = zip(self.proof.witnesses, self.proof.promises, self.risks)
        return [most_events(len(rows), promise.limit, risk) for rows, promise, risk in tests]

    def by_order_statistics(self) -> Array:
        most = np.array(self.most)
        while most.min() >= 0 and (surcharges := self.auction.settle(most)) is not None:
            if not (failing := self._failing(surcharges)):
                return surcharges
            most -= np.array([each in failing for each in self.proof.promises]) * (1 + most // 50)  # by groups or days
        raise self._cannot_be_kept(self.proof.promises)

    def in_sequence(self, design: Estimates) -> Array:
        auction = self.smoothed(design)
        limits = np.array([promise.limit for promise in self.proof.promises])
        errors = np.sqrt((1 - limits) / (4 * np.array([len(rows) for rows in self.proof.witnesses])))  # of a root
        sequence = [np.zeros(len(limits))]
        for caution in _CAUTION:
            surcharges = auction.settle(np.maximum(np.sqrt(limits) - caution * errors, 0) ** 2, sequence[-1])
            if surcharges is None:
                break
            sequence.append(surcharges)
        passed = None
        for surcharges in reversed(sequence):
            if failing := self._failing(surcharges):
                break
            passed = surcharges
        if passed is None:
            raise self._cannot_be_kept(failing)
        return passed

    def smoothed(self, rows: Estimates) -> Auction:
        """Its totals are rates. A row counts towards a class half by its label, and half by its chance."""
        subsets = []
        for truth, *_ in self.proof.promises:
            weight = rows.weight
            if truth != ANY_CLASS:
                weight = weight * ((rows.labels == truth) + rows.chances[:, truth] + 1e-12)
            # Evenly spaced along the summed weights, which takes all of the heavy rows and some of the light ones.
            marks = (np.arange(_MOST_DESIGN_ROWS) + 0.5) / _MOST_DESIGN_ROWS
            drawn, counts = np.unique(np.searchsorted(weight.cumsum(), marks * weight.sum()), return_counts=True)
            subsets.append(rows.take(drawn)._replace(weight=counts / _MOST_DESIGN_ROWS))
        return replace(self.auction, rows=subsets)

    def _failing(self, surcharges: Array) -> list[Promise]:
        passes = self.auction.totals(surcharges) <= self.most
        return [
            promise
            for promise, is_within in zip(self.proof.promises, passes)
            if not (is_within and self._holds_over_blocks(promise, surcharges))
        ]

    @cached_property
    def _members(self) -> dict[Promise, tuple[Array, int]]:
        """The places of each promise's rows among those held out, and the number of their blocks."""
        sample, members = self.proof.sample, {}
        for promise in self.proof.promises:
            places = np.flatnonzero(np.isin(self.held, sample.members(promise)))
            members[promise] = places, len(np.unique(sample.blocks[self.held[places]]))
        return members

    def _holds_over_blocks(self, promise: Promise, surcharges: Array) -> bool:
        """A second test, of all held-out rows, in case large groups differ from small ones or days from each other."""
        places, n_blocks = self._members[promise]
        sample, rows = self.proof.sample, self.held[places]
        if n_blocks in (1, len(rows)):
            return True
        is_given = self.auction.answers(self.estimates.take(places), surcharges) == promise.answer
        rate, error = mean_and_error(is_given, sample.weight[rows], sample.blocks[rows])
        if not 0 < rate < promise.limit:
            return bool(rate == 0)
        error *= np.sqrt(n_blocks / (n_blocks - 1) * promise.limit * (1 - promise.limit) / (rate * (1 - rate)))
        return bool(
            rate + NormalDist().inv_cdf(self.proof.confidence ** (1 / len(self.risks))) * error <= promise.limit
        )

    def _cannot_be_kept(self, failing: list[Promise]) -> ValueError:
        names = " and ".join(promise.name for promise in failing)
        others = [promise.name for promise in self.proof.promises if promise not in failing]
        beside = f" beside {' and '.join(others)}" if others else " together" if len(failing) > 1 else ""
        return ValueError(
            f"{names} cannot be met{beside}, as far as these rows can prove with confidence {self.proof.confidence:g}. "
            "Raise a limit, give more rows, or add an answer without a limit, such as a review."
        )


def _shows_direction(scores: Array, sample: Sample) -> bool:
    """By Mann and Whitney's test, in which a group counts once."""
    is_second = sample.labels == 1
    first, second = np.sort(scores[~is_second]), scores[is_second]
    if not (len(first) and len(second)):
        return False
    wins = np.mean([np.searchsorted(first, second, side).mean() for side in ("left", "right")]) / len(first)
    m, n = (len(np.unique(sample.groups[rows])) for rows in (is_second, ~is_second))
    return bool(wins - 0.5 > _CLEAR * np.sqrt((m + n + 1) / (12 * m * n)))


def _costs_of_keeping(auction: Auction, rows: Estimates, surcharges: Array) -> Array:
    """How much less an average row is expected to cost without each promise, if the others are kept as they are."""

    def mean_cost(charged: Array) -> float:
        answers = auction.answers(rows, charged)
        return float(np.average(rows.regrets[np.arange(len(answers)), answers], weights=rows.weight))

    most = np.maximum(
        auction.totals(surcharges), [each.limit * (not s) for each, s in zip(auction.promises, surcharges)]
    )
    costs = np.zeros(len(surcharges))
    for at in np.flatnonzero(surcharges):
        without = auction.settle(np.where(np.arange(len(most)) == at, np.inf, most))
        costs[at] = 0 if without is None else mean_cost(surcharges) - mean_cost(np.maximum(without, 0))
    return np.nan_to_num(costs).clip(0)
