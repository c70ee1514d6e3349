"""The forms of costs. Each gives training its table and charges answers, so no other code asks which it is."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, TypeVar

import numpy as np

from .._runtime.arrays import Array
from .matrix import CostMatrix

T = TypeVar("T", bound="Targets")


@dataclass(frozen=True, eq=False, kw_only=True)
class Targets(ABC):
    """The labels, costs and weights of some rows. Training takes `table[index[n], k]` as the cost of `classes[k]`."""

    classes: Array  # the answers
    table: Array
    index: Array
    weight: Array
    own_order: Array | None = None  # of the labels in y, if it is another and `classes=` has not settled that

    argument: ClassVar[str] = "costs"  # that such costs are given in
    follow_the_class: ClassVar[bool] = True  # whoever knew a row's true class would know its costs

    @abstractmethod
    def true_classes(self) -> tuple[Array, Array]:
        """The true classes, which need not be answers, and each row's place among them."""

    @abstractmethod
    def truth(self) -> Array | None:
        """For each row of the table, its label's place among the answers; None unless each label is an answer."""

    @property
    def has_labels(self) -> bool:
        return True

    @property
    def matrix(self) -> CostMatrix | None:
        """The one matrix that holds for all rows, new ones too."""
        return None

    def row_matrices(self) -> Array | None:
        """Each row's own matrix (n_rows, n_truths, n_answers), if that is known before it is answered."""
        return None

    def row_costs(self) -> dict[Any, dict[Any, Array]] | None:
        """The same as `predict` takes it."""
        if (values := self.row_matrices()) is None:
            return None
        rows = zip(self.true_classes()[0].tolist(), values.transpose(1, 2, 0))
        return {truth: dict(zip(self.classes.tolist(), row)) for truth, row in rows}

    def paid(self, answers: Array) -> Array:
        """What each row is charged for its answer. There may be several lists of answers."""
        return self.table[self.index, answers]

    def mean_cost(self, answers: Array) -> float:
        return self.mean(self.paid(answers))

    def observed(self) -> tuple[Array, Array] | None:
        """If only one answer's cost is known in each row: that answer, and the cost."""
        return None

    def supported(self) -> Array | None:
        """If some answers' costs are only guesses: a mask of the others."""
        return None

    def least(self) -> Array:
        """What each row would pay for its cheapest answer."""
        return self.table.min(axis=1)[self.index]

    def mean(self, values: Array) -> float:
        """The weighted mean over the rows; a row of weight zero is absent, even if its value is inf."""
        present = self.weight > 0
        return float((values[present] * (self.weight[present] / self.weight.sum())).sum())

    def labels(self) -> Array:
        """Each row's true class among the answers, or else its first cheapest answer."""
        truth = self.truth()
        return (self._cheapest if truth is None else truth)[self.index]

    @cached_property
    def _cheapest(self) -> Array:
        return self.table.argmin(axis=1)

    def take(self: T, rows: Array) -> T:
        return replace(self, index=self.index[rows], weight=self.weight[rows])


@dataclass(frozen=True, eq=False, kw_only=True)
class MatrixTargets(Targets):
    """Labels and a cost matrix, whose rows are those of the table."""

    truths: Array

    argument = "cost_matrix"

    @classmethod
    def of(cls, matrix: CostMatrix, index: Array, weight: Array) -> "MatrixTargets":
        return cls(classes=matrix.classes, truths=matrix.truths, table=matrix.values, index=index, weight=weight)

    def true_classes(self) -> tuple[Array, Array]:
        return self.truths, self.index

    def truth(self) -> Array | None:
        return _among(self.truths, self.classes)

    @property
    def matrix(self) -> CostMatrix:
        return CostMatrix(self.table, self.truths, self.classes)


@dataclass(frozen=True, eq=False, kw_only=True)
class MeasuredTargets(Targets):
    """Per-example costs, such as runtimes, which are known only afterwards. Labels are optional."""

    places: Array | None  # for each row of the table, that of its label among the answers

    follow_the_class = False

    def true_classes(self) -> tuple[Array, Array]:
        return self.classes, self.labels()

    def truth(self) -> Array | None:
        return self.places

    @property
    def has_labels(self) -> bool:
        return self.places is not None


@dataclass(frozen=True, eq=False, kw_only=True)
class KnownTargets(Targets):
    """Labels, and a cost matrix for each row that is known when it is answered. The table is what came about."""

    truths: Array
    values: Array  # for each row of the table, its matrix
    outcome: Array  # and the place of its label in `truths`

    def true_classes(self) -> tuple[Array, Array]:
        return self.truths, self.outcome[self.index]

    def truth(self) -> Array | None:
        places = _among(self.truths, self.classes)
        return None if places is None else places[self.outcome]

    def row_matrices(self) -> Array:
        return self.values[self.index]


class OwnForm(ABC):
    """Costs that come as an object of this library, which reads itself."""

    series: Mapping[str, Any]  # those of its parts that have a pandas index

    @abstractmethod
    def targets(self, classes: Array | None, weight: Array, other: str) -> Targets:
        """For the rows of the argument called `other`."""


def _among(truths: Array, classes: Array) -> Array | None:
    place = {answer: position for position, answer in enumerate(classes.tolist())}
    places = [place.get(truth) for truth in truths.tolist()]
    return None if None in places else np.array(places, np.intp)
