"""Evidence: one number for each row and true class, on the scale of a log-probability, from any learner."""

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from .._core.job import Job
from .._core.learner import Trainer
from .._core.round import Round
from .._core.scorer import Scorer, check_scorer
from .._core.trials import Trial
from .._features.batch import Batch
from .._records.record import Record, expect
from .._reductions.margins import all_margins
from .._reductions.pairs import all_pairs, n_classes_of, n_pairs
from .._runtime.arrays import Array
from .._runtime.compiler import compiled
from .._runtime.workers import Demand

_SLOPE = 4.0  # the log-odds that a margin of 1 stands for, before calibration
FLOOR = -30.0  # one confident mistake must not outweigh everything else in calibration


class Source(Record, ABC):
    """A fitted model that gives evidence."""

    scorer: Scorer

    def demand(self, length: int) -> Demand:
        return self.scorer.demand(length).plus(Demand(width=2 * self.scorer.n_problems))

    @abstractmethod
    def evidence(self, batch: Batch) -> Array: ...

    @abstractmethod
    def check(self, n_features: int, n_truths: int) -> None: ...


@dataclass(frozen=True, eq=False)
class Multinomial(Source, tag="multinomial"):
    """The scores are log-probabilities, up to a constant in each row."""

    scorer: Scorer

    def evidence(self, batch: Batch) -> Array:
        logs = all_margins(self.scorer, batch)
        batch.run(normalise_logs, logs)
        return logs

    def check(self, n_features: int, n_truths: int) -> None:
        check_scorer(self.scorer, n_features, n_truths)


@dataclass(frozen=True, eq=False)
class Coupled(Source, tag="coupled"):
    """Pairwise log-odds r, coupled as by Price, Knerr, Personnaz and Dreyfus (1995): `1 / sum_j exp(-r_ij)`."""

    scorer: Scorer
    slope: float

    def evidence(self, batch: Batch) -> Array:
        out = batch.empty(n_classes_of(self.scorer.n_problems))
        batch.run(couple, self.scorer.scores(batch), self.slope, out)
        return out

    def check(self, n_features: int, n_truths: int) -> None:
        expect(self.slope > 0, "the slope of the margins")
        check_scorer(self.scorer, n_features, n_pairs(n_truths))


@compiled(inline=True)
def normalise_logs(logs: Array) -> None:
    """Shift each row so that it holds the logarithms of probabilities."""
    for row in range(len(logs)):
        own = logs[row]
        largest = -np.inf
        for value in own:
            largest = max(largest, value)
        total = 0.0
        for k in range(len(own)):
            own[k] -= largest
            total += math.exp(own[k])
        log_total = math.log(total)
        for k in range(len(own)):
            own[k] -= log_total


@compiled()
def couple(margins: Array, slope: float, out: Array) -> None:
    for row in range(len(out)):
        against = out[row]
        for k in range(len(against)):
            against[k] = 1
        pair = 0
        for i in range(len(against)):
            for j in range(i + 1, len(against)):
                odds = math.exp(min(max(slope * margins[row, pair], FLOOR), -FLOOR))
                against[i] += 1 / odds
                against[j] += odds
                pair += 1
            against[i] = -math.log(against[i])


@dataclass(frozen=True)
class Labelled:
    """The training entries, with their true classes."""

    rows: Array
    labels: Array
    weight: Array
    truths: Array

    @classmethod
    def of(cls, job: Job) -> "Labelled":
        truths, labels = job.targets.true_classes()
        return cls(job.regrets.rows, labels[job.regrets.rows], job.regrets.weight, truths)

    @property
    def mass(self) -> Array:
        return np.bincount(self.labels, self.weight, len(self.truths))

    def take(self, entries: Array) -> "Labelled":
        return Labelled(self.rows[entries], self.labels[entries], self.weight[entries], self.truths)


def fit_source(trainer: Trainer, data: Labelled) -> Source:
    """The learner's own probabilities if it has any; else one-versus-one margins on balanced classes.

    A hinge loss ignores a rare class wherever it is outnumbered, and its margins then rank nothing.
    Balancing keeps them informative, and calibration puts the class shares back.
    """
    if trainer.learner._abilities.probabilities:
        return Multinomial(trainer.fit_probabilities(data.rows, data.labels, data.weight, data.truths))
    n_truths = len(data.truths)
    first, second = all_pairs(n_truths)
    mass = data.mass
    weight = data.weight / mass[data.labels] * (mass.sum() / np.count_nonzero(mass))
    scorer = trainer.fit(Round(1 - np.eye(n_truths), data.labels, data.rows, weight, first, second))
    sample = data.rows[:: 1 + len(data.rows) // 64]  # a perceptron's margins have no natural unit
    typical_margin = float(np.median(abs(trainer.scores(scorer, sample))))
    return Coupled(scorer, _SLOPE / max(1.0, typical_margin))


@dataclass(frozen=True)
class EvidenceTrial(Trial):
    """Fits a source, and reads its evidence."""

    data: Labelled
    is_bounded: bool  # its features are other than the learner's own

    @property
    def task(self) -> Hashable:
        return "evidence", self.is_bounded

    def fit(self, trainer: Trainer, entries: Array) -> Source:
        return fit_source(trainer, self.data.take(entries))

    def cross_fit(self, trainer: Trainer) -> tuple[Source, Array]:
        data = self.data
        scorer, scores = trainer.cross_fit_probabilities(data.rows, data.labels, data.weight, data.truths)
        logs = scores.astype(np.float64)
        normalise_logs(logs)
        return Multinomial(scorer), logs

    def read(self, trainer: Trainer, model: Source, entries: Array) -> Array:
        return np.concatenate([model.evidence(batch) for _, batch in trainer.batches(self.data.rows[entries], model)])
