"""Fitted binary classifiers. A score is positive for the label +1."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

from .._features.batch import Batch, Encoding, copy_columns
from .._records.record import Record, expect
from .._runtime.arrays import Array
from .._runtime.compiler import compiled
from .._runtime.workers import Demand

Lookup = Callable[[Array], Array]


class Scorer(Record, ABC):
    """The fitted classifiers of a round."""

    @property
    @abstractmethod
    def n_problems(self) -> int: ...

    @abstractmethod
    def demand(self, length: int) -> Demand:
        """What it takes to score one row that stores `length` values."""

    @abstractmethod
    def scores(self, batch: Batch) -> Array:
        """Every problem's score for every row."""

    def lookup(self, batch: Batch) -> Lookup:
        """A function from some problems (n_rows, n_asked) to just their scores, in float64.

        A negative number asks for nothing. The scores may round otherwise than `scores` does.
        """
        return lookup_by(batch, pick_scores, self.scores(batch))

    @classmethod
    def join(cls, parts: Sequence[Any]) -> "Scorer":
        """One scorer for the problems of several, all from one trainer."""
        return parts[0] if len(parts) == 1 else SideBySide(tuple(parts))

    def features(self, batch: Batch) -> Any:
        """The rows as this scorer reads them."""
        return batch.X

    def linear_weights(self) -> tuple[Array, Array] | None:
        """The coefficients and intercepts, if the scores are a linear function of the rows."""
        return None

    def check(self, n_features: int) -> None:
        """Raise ValueError unless compiled code can safely use these arrays. Every scorer with a tag needs it."""
        raise ValueError(f"a model file cannot hold a {type(self).__name__}")


def lookup_by(batch: Batch, step: Callable[..., None], *arguments: Any) -> Lookup:
    """The lookup that calls `step(*arguments, problems, out)`."""

    def scores_at(problems: Array) -> Array:
        out = batch.empty(problems.shape[1])
        batch.run(step, *arguments, problems, out)
        return out

    return scores_at


@compiled()
def pick_scores(scores: Array, problems: Array, out: Array) -> None:
    for row in range(len(out)):
        for at in range(out.shape[1]):
            out[row, at] = scores[row, problems[row, at]] if problems[row, at] >= 0 else 0


@dataclass(frozen=True, eq=False)
class SideBySide(Scorer, tag="side_by_side"):
    """The problems of one scorer, then those of the next."""

    parts: tuple[Scorer, ...]

    @property
    def n_problems(self) -> int:
        return sum(part.n_problems for part in self.parts)

    def demand(self, length: int) -> Demand:
        return reduce(Demand.plus, (part.demand(length) for part in self.parts), Demand(width=self.n_problems))

    def scores(self, batch: Batch) -> Array:
        parts = [part.scores(batch) for part in self.parts]
        out = batch.empty(self.n_problems, dtype=parts[0].dtype)
        start = 0
        for scores in parts:
            batch.run(copy_columns, scores, start, out)
            start += scores.shape[1]
        return out

    def check(self, n_features: int) -> None:
        expect(self.parts, "the list of scorers")
        for part in self.parts:
            part.check(n_features)


@dataclass(frozen=True, eq=False)
class Encoded(Scorer, tag="encoded"):
    """A scorer, with the encoding that makes its features."""

    encoding: Encoding
    inner: Scorer

    @property
    def n_problems(self) -> int:
        return self.inner.n_problems

    def demand(self, length: int) -> Demand:
        return self.encoding.demand(length).plus(self.inner.demand(self.encoding.row_length(length)))

    def scores(self, batch: Batch) -> Array:
        return self.inner.scores(batch.through(self.encoding))

    def lookup(self, batch: Batch) -> Lookup:
        return self.inner.lookup(batch.through(self.encoding))

    @classmethod
    def join(cls, parts: Sequence["Encoded"]) -> "Encoded":
        return cls(parts[0].encoding, parts[0].inner.join([part.inner for part in parts]))

    def features(self, batch: Batch) -> Any:
        return batch.through(self.encoding).X

    def linear_weights(self) -> tuple[Array, Array] | None:
        weights = self.inner.linear_weights()
        return None if weights is None else self.encoding.linear_weights(*weights)

    def check(self, n_features: int) -> None:
        expect(not reads_tables(self.inner), "the order of the encodings")
        self.inner.check(self.encoding.check(n_features))


def reads_tables(scorer: Scorer) -> bool:
    return isinstance(scorer, Encoded) and scorer.encoding.reads_tables


def check_scorer(scorer: Scorer, n_features: int, n_problems: int) -> None:
    """Check the scorer of a decoder, which must start from a table of that many columns."""
    expect(reads_tables(scorer), "a scorer's encoding")
    scorer.check(n_features)
    expect(scorer.n_problems == n_problems, "the number of binary problems")
