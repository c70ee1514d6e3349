"""The seam between reductions and learners.

A `Learner` is settings, and declares what it can do. Bound to the features of its view it is a `Trainer`,
which keeps what rounds can share, such as a kernel matrix. Fitting a round gives a `Scorer`.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .._features.batch import Batch
from .._features.views import Features, View
from .._runtime import settings
from .._runtime.arrays import Array
from .._runtime.memory import BLOCK_BYTES, spans
from .._runtime.workers import Demand, Workers
from .apart import own_units
from .configurable import Configurable, is_prefitted, settings_key
from .decoder import Decoder
from .round import Round
from .scorer import Encoded, Scorer


class Abilities(NamedTuple):
    """What a learner reads, and what it can do. Other code asks this, and never tests a learner's type."""

    view: View
    weights: bool = True  # it takes weights; else it resamples the rows
    online: bool = False  # its trainer has `one_more_pass`
    multiclass: bool = False  # its trainer has `fit_multiclass`
    probabilities: bool = False  # its trainer has `fit_probabilities`
    out_of_bag: bool = False  # its trainer's `batch` is scored as if each row had been held out
    n_folds: int | None = None  # it trains a model on each, and its trainer has `cross_fit_probabilities`
    skewed: bool = False  # it weighs the classes, so its probabilities need calibration
    pretrained: bool = False  # it only calibrates the scores of a model that is already fitted
    thread_safe: bool = True  # else it gets threads only if the user sets `n_jobs`


class Learner(Configurable, ABC):
    """The settings of a weighted binary learner."""

    @property
    @abstractmethod
    def _abilities(self) -> Abilities: ...

    @abstractmethod
    def _bind(self, features: Features, workers: Workers, seed: int) -> "Trainer":
        """Check the settings, and prepare to fit rounds over these features."""

    @property
    def _name(self) -> str:
        """What progress lines call it."""
        return type(self).__name__

    def _path(self) -> list[Any]:
        """The learner with stronger, its own and weaker regularisation, for a search to try."""
        return [self]

    def _family(self) -> Hashable:
        """Equal for learners whose trainers can share work."""
        return settings_key(self)

    def _place_on_path(self) -> float:
        """A family is fitted in rising order of this, each member starting from the solution before it."""
        return 0.0


def is_pretrained(given: Any) -> bool:
    """Of whatever a user gives as a learner."""
    return given._abilities.pretrained if isinstance(given, Learner) else is_prefitted(given)


class LearnerWithC(Learner):
    """A learner whose regularisation is set by `C`, the price of a unit of loss."""

    C: float

    def _path(self) -> list[Any]:
        return [self._with(C=self._place_on_path() * factor) for factor in (1 / 5, 1, 5)]

    def _family(self) -> Hashable:
        return settings_key(self._with(C=1.0))

    def _place_on_path(self) -> float:
        return settings.positive("C", self.C)


class Trainer(ABC):
    def __init__(self, learner: Learner, features: Features, workers: Workers, seed: int) -> None:
        self.learner = learner
        self.features = features
        self.workers = workers.named(learner._name)
        self.seed = seed
        self.capped: list[str] = []  # a line for each problem that stopped at an iteration cap

    @abstractmethod
    def _fit(self, problems: Round) -> Scorer:
        """A scorer of the features."""

    def fit(self, problems: Round) -> Encoded:
        """Fit a round, in blocks on the executor if there is one. X travels once for each block."""
        if problems.units is None and not self.learner._abilities.online:  # whose steps suit any weights
            problems = replace(problems, units=self.own_units(problems))
        if self.workers.executor is None:
            return self.encoded(self._fit(problems))
        n_blocks = self.workers.n_tasks(min(8, max(2, problems.n_problems // 8)))
        blocks = problems.blocks(math.ceil(problems.n_problems / n_blocks))
        calls = [(self.learner, self.features, self.seed, block) for block in blocks]
        parts = []
        for part, capped in self.workers.submit(_fit_elsewhere, calls, "blocks of problems"):
            parts.append(part)
            self.capped += capped
        return self.encoded(parts[0].join(parts))

    def own_units(self, problems: Round) -> Array:
        """For each problem, a unit of its own if this learner finds its very dear rows apart from the rest; else 0."""

        def margins_of(part: Round, rows: Array) -> Array:
            trainer = self.with_learner(self.learner)
            return trainer.scores(trainer.fit(part), rows)

        return own_units(problems, margins_of, self.features.asked, self.seed)

    def encoded(self, scorer: Scorer) -> Encoded:
        """A scorer of the features, made able to score new rows."""
        return Encoded(self.features.outer or self.features.encoding, scorer)

    def fit_multiclass(self, rows: Array, mass: Array) -> Encoded:
        """A score for each label, highest for the answer. Row `rows[e]` has label k with the weight `mass[e, k]`."""
        raise TypeError(f"{self.learner!r} fits binary problems only.")

    def fit_probabilities(self, rows: Array, labels: Array, weight: Array, names: Array) -> Encoded:
        """Log-probabilities, up to a constant in each row. `labels` are places among the class `names`."""
        raise TypeError(f"{self.learner!r} has no probabilities of its own.")

    def cross_fit_probabilities(self, rows: Array, labels: Array, weight: Array, names: Array) -> tuple[Encoded, Array]:
        """The same, and the scores of the cases of its own folds, by the models that held them out."""
        raise TypeError(f"{self.learner!r} has no folds of its own.")

    def fit_regression(self, rows: Array, targets: Array, weight: Array, guides: Sequence[Array] = ()) -> Encoded:
        """The means of the `targets`' columns. `guides`, of the same shape, tell which rows are alike."""
        raise TypeError(f"{self.learner!r} fits no regression.")

    def one_more_pass(self, earlier: Scorer | None) -> "Trainer":
        """A trainer that makes a single pass, from where an earlier scorer of the same round stopped."""
        raise TypeError(f"{self.learner!r} is not online.")

    def prepare(self) -> None:  # noqa: B027
        """Do now whatever work the trainers from `with_learner` can share."""

    def with_learner(self, learner: Learner) -> "Trainer":
        """A trainer for another learner of this one's family, sharing whatever work it can."""
        trainer = learner._bind(self.features, self.workers, self.seed)
        trainer.capped = self.capped
        return trainer

    def most_entries(self, rows: Array) -> int:
        """The size by which to judge if a job fits in memory. A fit on some of the rows is followed by one on all."""
        return max(len(rows), int(np.count_nonzero(self.features.weight)))

    def batch(self, rows: Array) -> Batch:
        return self.features.batch(rows)

    def batches(self, rows: Array, reader: Any) -> Iterator[tuple[slice, Batch]]:
        """Training rows for a scorer or decoder to read, in pieces that keep its temporaries small."""
        demand: Demand = reader.demand(self.features.table.row_length)
        for span in spans(len(rows), BLOCK_BYTES // (4 * demand.width + 4)):
            self.workers.check()
            yield span, self.batch(rows[span])

    def answers(self, decoder: Decoder, rows: Array) -> Array:
        """A decoder's answers for some training rows."""
        return np.concatenate([decoder.decide(batch, None) for _, batch in self.batches(rows, decoder)])

    def scores(self, scorer: Scorer, rows: Array) -> Array:
        """All of a scorer's scores on some training rows."""
        return np.concatenate([scorer.scores(batch) for _, batch in self.batches(rows, scorer)])


def _fit_elsewhere(learner: Learner, features: Features, seed: int, problems: Round) -> tuple[Scorer, list[str]]:
    trainer = learner._bind(features, Workers(1), seed)
    return trainer._fit(problems), trainer.capped
