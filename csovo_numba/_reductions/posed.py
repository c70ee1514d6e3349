"""A method of one round: its `Rule`, and the decoder `Posed`, which is that rule with its trained scorer."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._core.decoder import Decoder, Guarantee
from .._core.regrets import Regrets
from .._core.round import Round
from .._core.scorer import Scorer, check_scorer
from .._features.batch import Batch
from .._records.record import Record, expect
from .._runtime.arrays import Array
from .._runtime.workers import Demand
from .margins import all_margins


class Rule(Record, ABC):
    """How a method poses its problems, decodes their margins and bounds its regret. It holds only its settings."""

    @property
    def is_compiled(self) -> bool:
        """Whether `decode` is all steps."""
        return True

    @property
    def counts_errors(self) -> bool:
        """Whether `bound` takes 0/1 costs."""
        return False

    @abstractmethod
    def n_problems(self, n_classes: int) -> int: ...

    @abstractmethod
    def problem_names(self, classes: Array) -> list[str]: ...

    @abstractmethod
    def pose(self, regrets: Regrets) -> Round: ...

    @abstractmethod
    def decode(self, batch: Batch, margins: Array, n_classes: int, allowed: Array | None) -> Array: ...

    @abstractmethod
    def bound(self, costs: Array, margins: Array) -> Array | None:
        """The most that each row's regret can be, in a column for each problem or one in all. None if unknown."""

    @abstractmethod
    def statement(self) -> str:
        """The bound in words."""

    @abstractmethod
    def check(self, n_classes: int) -> None:
        """Raise ValueError if it cannot decode, so that a fault shows before training or on loading."""

    def scores(self, margins: Array, n_classes: int) -> Array:
        """What a fitted model would make of these margins."""
        return self.decode(Batch(margins), margins, n_classes, None)


@dataclass(frozen=True, eq=False)
class Posed(Decoder, tag="posed"):
    scorer: Scorer
    rule: Rule
    n_classes: int

    def demand(self, length: int) -> Demand:
        return self.scorer.demand(length).plus(Demand(compiled=self.rule.is_compiled))

    def scores(self, batch: Batch, allowed: Array | None) -> Array:
        return self.rule.decode(batch, self.scorer.scores(batch), self.n_classes, allowed)

    def guarantee(self, classes: Array) -> Guarantee | None:
        names = self.rule.problem_names(classes)
        example = self.rule.bound(1 - np.eye(1, len(classes)), np.ones((1, len(names))))
        if example is None:
            return None

        def shares(costs: Array, batch: Batch) -> Any:
            return self.rule.bound(costs - costs.min(axis=1, keepdims=True), all_margins(self.scorer, batch))

        names = names if example.shape[1] == len(names) else ["all problems"]
        return Guarantee(self.rule.statement(), names, shares, self.rule.counts_errors)

    def check(self, n_features: int, n_classes: int) -> None:
        expect(self.n_classes == n_classes, "the number of classes")
        check_scorer(self.scorer, n_features, self.rule.n_problems(n_classes))
        self.rule.check(n_classes)
