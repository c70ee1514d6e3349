"""From each method's held-out answers to the figures of a `Comparison` on a log, and how far they can be trusted."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._logs.support import ENOUGH_ROWS
from .._logs.targets import MOST_UNSUPPORTED, EstimatedTargets
from .._runtime.arrays import Array
from .._showing.text import shortened
from .._targets.folds import mean_and_error
from .._targets.numbers import as_counts
from .comparison import BASELINE, CONSTANT, LOGGED, Comparison, Result, Saving
from .summary import margin_for

_UNSEEN_ROWS = 2  # dear ones, for which an interval allows
_WORST_GUESS = 4  # standard deviations of the outcomes, by which a cost without support may be off
_OFF_BALANCE = 4, 0.2  # of the mean weight from 1: in standard errors, and at least
_NO_FIGURE = Saving(np.nan, -np.inf, np.inf, np.nan)


class Estimate(NamedTuple):
    paid: Array  # for each case
    weight: Array  # of each case's outcome in it
    unseen: float = 0.0  # a standard error, for dear rows that happened to take other answers
    is_entwined: bool = False  # each fold's answers were learnt from the rows that judge the others
    guessed: float = 0.0  # the bias that rows without support, or estimated propensities, may leave
    doubt: str | None = None  # why it is no figure at all


@dataclass(frozen=True)
class Cases:
    """Each time that a row was held out."""

    targets: EstimatedTargets
    groups: Array
    are_entwined: bool  # whether the folds train on one another's rows, as those in time do not

    @cached_property
    def share(self) -> Array:
        return self.targets.weight / self.targets.weight.sum()

    @cached_property
    def outcome(self) -> Array:
        return self.targets.log.outcome[self.targets.index]

    @cached_property
    def dear_residual(self) -> float:
        """The size of the residual that a random unit of their variance falls on."""
        own = self.targets
        squares = ((self.outcome - own.expected[own.index, own.log.taken[own.index]]) / own.model.unit) ** 2
        return own.model.unit * float(self.share @ squares**2 / max(self.share @ squares, 1e-300)) ** 0.5

    def effective_rows(self, weight: Array) -> float:
        return _effective(np.bincount(self.targets.index, weight))  # a row that was held out twice is one

    def effective_groups(self, weight: Array) -> int:
        return round(_effective(np.bincount(np.unique(self.groups, return_inverse=True)[1], weight)))

    def mean_and_error(self, values: Array) -> tuple[float, float]:
        mean, error = mean_and_error(values, self.targets.weight, self.groups)
        return float(mean), float(error)

    def estimate(self, answers: Array, is_learnt: bool) -> Estimate:
        paid, stands_for = self.targets.paid(answers), self.targets.stands_for(answers)
        weight = self.share * stands_for
        n_effective = self.effective_rows(weight)
        unsupported = float(self.share @ self.targets.lacks_support(answers))
        if doubt := self._doubt(stands_for, n_effective, unsupported):
            return Estimate(paid, weight, doubt=doubt)
        unseen = _UNSEEN_ROWS**0.5 * self.dear_residual / n_effective
        guessed = unsupported * _WORST_GUESS * self.targets.model.unit
        if self.targets.logger.is_estimated:  # what those do undo of the model's bias is a sign of what they leave
            correction, error = self.mean_and_error(paid - self.targets.expected[self.targets.index, answers])
            guessed += max(0, abs(correction) - error)
        return Estimate(paid, weight, unseen, is_learnt and self.are_entwined, guessed)

    def _doubt(self, stands_for: Array, n_effective: float, unsupported: float) -> str | None:
        if unsupported > MOST_UNSUPPORTED:
            return f"{unsupported:.0%} of the rows get an answer that was never, or hardly ever, tried on their like"
        if n_effective < ENOUGH_ROWS:
            return f"fewer than {ENOUGH_ROWS} rows effectively took its answers"
        balance, error = self.mean_and_error(stands_for)
        if abs(balance - 1) > max(_OFF_BALANCE[0] * error, _OFF_BALANCE[1]):
            cause = "its answers follow those taken, not X" if balance > 1 else "its answers were seldom tried"
            return (
                f"the rows that took its answers stand for {balance:.0%} of the log, so {cause}, "
                "or the propensities are wrong"
            )
        return None

    def error(self, values: Array, *parts: Estimate) -> float:
        """Of a mean of values that are made of these estimates.

        Where answers nearly tie, a lucky row both sways the other folds' choice and rewards its own fold for the same
        choice. That about doubles the variance, and the rows cannot show whether it has happened.
        """
        plain = self.mean_and_error(values)[1] * (2**0.5 if any(part.is_entwined for part in parts) else 1)
        return float(np.hypot.reduce([plain, *(part.unseen for part in parts)]))

    def saving(self, baseline: Estimate, method: Estimate) -> Saving:
        if baseline.doubt or method.doubt:
            return _NO_FIGURE
        differences, bill = baseline.paid - method.paid, float(self.share @ baseline.paid)
        n_free = min(self.effective_groups(baseline.weight), self.effective_groups(method.weight))
        margin = margin_for(self.error(differences, baseline, method), n_free)
        margin = margin + baseline.guessed + method.guessed if differences.any() else 0.0
        mean = float(self.share @ differences)
        return Saving(mean, mean - margin, mean + margin, mean / bill if bill > 0 else np.nan)


def _effective(weights: Array) -> float:
    """Kish's number: so many of equal weight would tell as much."""
    return float(as_counts(weights).sum()) if weights.any() else 0.0


def summary_of_log(cases: Cases, answers: dict[str, Array], seconds: dict[str, float], how: list[str]) -> Comparison:
    """The taken answers are no function of X, so the doubly robust formula would be wrong for them."""
    is_as_logged = np.array_equal(answers[BASELINE], cases.targets.log.taken[cases.targets.index])
    estimates = {name: cases.estimate(own, is_learnt=name != BASELINE) for name, own in answers.items()}
    estimates[BASELINE if is_as_logged else LOGGED] = Estimate(cases.outcome, cases.share)
    no_classes = np.zeros((0, len(cases.targets.classes)))
    results = [
        Result(
            method=name,
            mean_cost=np.nan if own.doubt else float(cases.share @ own.paid),
            standard_error=np.inf if own.doubt else cases.error(own.paid, own),
            savings=np.nan,
            error_rate=np.nan,
            seconds=seconds.get(name, 0.0),
            cost_by_class=no_classes,
        )
        for name, own in estimates.items()
    ]
    results.sort(key=lambda result: np.nan_to_num(result.mean_cost, nan=np.inf))
    rivals = [result.method for result in results if result.method != BASELINE]
    return Comparison(
        results=tuple(results),
        classes=cases.targets.classes,
        true_classes=cases.targets.classes[:0],
        least_cost=np.nan,
        avoidable_by_class=dict.fromkeys(estimates, no_classes),
        against_baseline={name: cases.saving(estimates[BASELINE], estimates[name]) for name in rivals},
        effective_rows={result.method: cases.effective_rows(estimates[result.method].weight) for result in results},
        _how=[*how, *_notes(cases.targets, estimates)],
        _has_labels=False,
        _against_constant=cases.saving(estimates[CONSTANT], estimates[results[0].method]),
    )


def _notes(targets: EstimatedTargets, estimates: dict[str, Estimate]) -> list[str]:
    notes = ["Costs are doubly robust estimates from the log, with the propensities that were given."]
    if targets.logger.is_estimated:
        notes = [
            "Costs are doubly robust estimates from the log. Its propensities were estimated from X, so they hold "
            "only if nothing outside X drove both the choice and its cost."
        ]
    notes.append(f"{'The baseline' if LOGGED not in estimates else repr(LOGGED)} is what was actually done.")
    notes.append("Effective rows: the rows that took a method's answers tell as much as so many equal ones.")
    return notes + [f"No figure for {shortened(name)}: {own.doubt}." for name, own in estimates.items() if own.doubt]
