"""From the scores of binary problems to an answer, and what that rule guarantees."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._features.batch import Batch
from .._records.record import Record
from .._runtime.arrays import Array
from .._runtime.compiler import compiled
from .._runtime.workers import Demand
from .scorer import Scorer


class Guarantee(NamedTuple):
    """A bound on each row's cost above its cheapest answer, as a sum of named shares."""

    statement: str
    names: list[str]
    shares: Callable[[Array, Batch], Array]  # (n_rows, n_names), from the rows' costs and the rows
    counts_errors: bool = False  # then `shares` takes 0/1 costs, and an error is charged at its row's dearest cost


class Decoder(Record, ABC):
    """Fitted binary classifiers, with the rule that makes a decision of their scores."""

    scorer: Scorer  # a decoder without one overrides `demand` and `sole_scorer`

    def demand(self, length: int) -> Demand:
        """What it takes to answer one row that stores `length` values."""
        return self.scorer.demand(length)

    @property
    def is_compiled(self) -> bool:
        """Whether `scores` is all steps, so that a tape can hold it."""
        return self.demand(1).compiled

    @property
    def scores_are_costs(self) -> bool:
        """Whether the difference of two is in the user's units."""
        return False

    @abstractmethod
    def scores(self, batch: Batch, allowed: Array | None) -> Array:
        """Float64 (n_rows, n_classes), highest for the answer; -inf where a class is not allowed."""

    def decide(self, batch: Batch, allowed: Array | None) -> Array:
        return self.scores(batch, allowed).argmax(axis=1)

    def merits(self, batch: Batch) -> Array:
        """The scores before any answer is ruled out."""
        return self.scores(batch, None)

    def sole_scorer(self) -> Scorer | None:
        """The scorer whose scores alone settle the answer, if there is one."""
        return self.scorer

    def guarantee(self, classes: Array) -> Guarantee | None:
        """The theorem that holds for this rule, if one is known."""
        return None

    @abstractmethod
    def check(self, n_features: int, n_classes: int) -> None:
        """Raise ValueError unless the parts fit together."""


class Wrapper(Decoder):
    """A decoder that leaves every decision to the one it holds."""

    @property
    @abstractmethod
    def wrapped(self) -> Decoder: ...

    def demand(self, length: int) -> Demand:
        return self.wrapped.demand(length)

    @property
    def is_compiled(self) -> bool:
        return self.wrapped.is_compiled

    @property
    def scores_are_costs(self) -> bool:
        return self.wrapped.scores_are_costs

    def scores(self, batch: Batch, allowed: Array | None) -> Array:
        return self.wrapped.scores(batch, allowed)

    def decide(self, batch: Batch, allowed: Array | None) -> Array:
        return self.wrapped.decide(batch, allowed)

    def merits(self, batch: Batch) -> Array:
        return self.wrapped.merits(batch)

    def sole_scorer(self) -> Scorer | None:
        return self.wrapped.sole_scorer()

    def guarantee(self, classes: Array) -> Guarantee | None:
        return self.wrapped.guarantee(classes)

    def check(self, n_features: int, n_classes: int) -> None:
        self.wrapped.check(n_features, n_classes)


def masked(batch: Batch, scores: Array, allowed: Array | None) -> Array:
    """The same array, with -inf for what is not allowed."""
    if allowed is not None:
        batch.run(forbid, allowed, scores)
    return scores


@compiled(inline=True)
def forbid(allowed: Array, scores: Array) -> None:
    for row in range(len(scores)):
        for k in range(scores.shape[1]):
            scores[row, k] = scores[row, k] if allowed[row, k] else -np.inf
