"""What goes into one fit, and what comes out."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from .._features.views import Features, Views
from .._runtime.arrays import Array
from .._runtime.workers import Workers
from .._targets.forms import MeasuredTargets, Targets
from .decoder import Decoder
from .learner import Learner, Trainer
from .regrets import Regrets


@dataclass(frozen=True)
class Job:
    """The checked inputs of one fit. It belongs to no learner, so any number of them can share it."""

    views: Views
    targets: Targets
    regrets: Regrets
    workers: Workers
    seed: int

    def features(self, learner: Learner) -> Features:
        return self.views.features(learner._abilities.view)

    def trainer(self, learner: Learner) -> Trainer:
        return learner._bind(self.features(learner), self.workers, self.seed)

    def for_weights(self, C: float) -> float:
        """The `C` that does under these weights what the given one does under weights whose mean is 1."""
        return float(f"{C / self.regrets.weight.mean():.12g}")

    def part(self, entries: Array, weight: Array) -> "Job":
        """The same job on a sample of the entries, with new weights."""
        rows, whole = self.regrets.rows[entries], self.views
        views = Views(whole.table.take(rows), weight, whole.standardize, self.workers, asked=whole.folding.take(rows))
        regrets = replace(self.regrets.take(entries), rows=np.arange(len(rows)), weight=weight)
        return replace(self, views=views, targets=replace(self.targets.take(rows), weight=weight), regrets=regrets)

    def completed(self) -> "Job":
        return self.targets.completed(self) if isinstance(self.targets, IncompleteTargets) else self

    def guarded(self, decoder: Decoder) -> Decoder:
        return self.targets.guarded(decoder) if isinstance(self.targets, CompletedTargets) else decoder


class IncompleteTargets(Targets):
    """Costs of which most are unknown, as in a log. It takes learners to estimate those, so `_logs/` does it."""

    @abstractmethod
    def completed(self, job: Job) -> Job:
        """The job, with `CompletedTargets` in place of these."""


class CompletedTargets(MeasuredTargets):
    @abstractmethod
    def guarded(self, decoder: Decoder) -> Decoder:
        """The decoder, kept from the answers whose costs are only guesses."""


class Fitted(NamedTuple):
    decoder: Decoder
    learner: Any  # what `learner_` shows if the user gave none
    capped: list[str]  # a line for each solver that stopped at its cap
