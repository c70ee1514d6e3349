"""Scoring with fitted copies of another library's classifier. None of these has a tag, so none can be saved."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._core.scorer import Lookup, Scorer
from ..._features.batch import Batch
from ..._inputs.labels import positions
from ..._inputs.table import Table
from ..._runtime.arrays import Array
from ..._runtime.simd.rows import Matrix, Sparse, take_rows
from ..._runtime.workers import Demand


def as_theirs(X: Matrix | Table, rows: Array | None = None) -> Any:
    """Rows in a form that another library can read, and write to."""
    if isinstance(X, Table):
        return (X if rows is None else X.take(rows)).untouched()
    if rows is not None:
        X = take_rows(X, rows)
    if not isinstance(X, Sparse):
        return X if X.flags.writeable else X.copy()
    from scipy.sparse import csr_matrix  # type: ignore[import-untyped]  # it came with the library

    return csr_matrix((X.data.copy(), X.columns.astype(np.int64), X.starts), shape=X.shape)


@dataclass(frozen=True)
class OneLabel:
    """Stands in for a classifier that would have been given a single label."""

    label: Any


@dataclass(frozen=True, eq=False)
class OutsideMargins(Scorer):
    """For each problem a constant score, one fitted classifier, or several that vote."""

    voters: tuple[tuple[Any, ...], ...]

    @property
    def n_problems(self) -> int:
        return len(self.voters)

    def demand(self, length: int) -> Demand:
        return Demand(width=self.n_problems, compiled=False)

    def scores(self, batch: Batch) -> Array:
        X = as_theirs(batch.X)
        return np.stack([_score(voters, X, len(batch)) for voters in self.voters], axis=1)

    def lookup(self, batch: Batch) -> Lookup:
        def scores_at(problems: Array) -> Array:
            out = np.zeros(problems.shape)
            for p in np.unique(problems[problems >= 0]):
                rows, places = np.nonzero(problems == p)
                out[rows, places] = _score(self.voters[p], as_theirs(batch.X, rows), len(rows))
            return out

        return scores_at

    @classmethod
    def join(cls, parts: Sequence["OutsideMargins"]) -> "OutsideMargins":
        return cls(tuple(voters for part in parts for voters in part.voters))


@dataclass(frozen=True, eq=False)
class _OfClasses(Scorer):
    """Multiclass classifiers, which were fitted on the labels `names`."""

    voters: tuple[Any, ...]
    names: Array

    @property
    def n_problems(self) -> int:
        return len(self.names)

    def demand(self, length: int) -> Demand:
        return Demand(width=self.n_problems, compiled=False)


class OutsideVotes(_OfClasses):
    """Each class's votes. The names are 0, 1, 2, ..."""

    def scores(self, batch: Batch) -> Array:
        X, n_rows = as_theirs(batch.X), len(batch)
        scores = np.zeros((n_rows, len(self.names)))
        for voter in self.voters:
            answers = voter.label if isinstance(voter, OneLabel) else voter.predict(X)
            scores[np.arange(n_rows), np.asarray(answers).astype(np.intp).ravel()] += 1
            if isinstance(voter, OneLabel) or hasattr(voter, "predict_proba"):
                # This ranks the other classes, for ties and for `allowed`.
                scores += _chances(voter, X, n_rows, self.names) / (2 * len(self.voters))
        return scores


class OutsideLogChances(_OfClasses):
    """The logarithm of each class's mean probability."""

    def scores(self, batch: Batch) -> Array:
        X = as_theirs(batch.X)
        chances = np.mean([_chances(voter, X, len(batch), self.names) for voter in self.voters], axis=0)
        with np.errstate(divide="ignore"):
            return np.log(chances)


def _chances(voter: Any, X: Any, n_rows: int, classes: Array) -> Array:
    """A classifier's probabilities, with a column for each of `classes`, even one that it never saw."""
    chances = np.zeros((n_rows, len(classes)))
    if isinstance(voter, OneLabel):
        chances[:, classes == voter.label] = 1
        return chances
    name = f"learner {type(voter).__name__}"
    known = np.asarray(voter.classes_) if hasattr(voter, "classes_") else np.sort(classes)
    given = np.asarray(voter.predict_proba(X), np.float64)
    if given.shape != (n_rows, len(known)):
        raise ValueError(f"{name} gave probabilities of shape {given.shape} for {len(known)} classes.")
    if not ((given >= 0).all() and np.allclose(given.sum(axis=1), 1, atol=1e-3)):
        raise ValueError(f"{name} gave probabilities that are negative or do not sum to 1.")
    chances[:, positions(name, known, classes)] = given
    return chances


def _score(voters: tuple[Any, ...], X: Any, n_rows: int) -> Array:
    if len(voters) == 1:
        return _margin(voters[0], X, n_rows)
    return np.mean([np.sign(_margin(voter, X, n_rows)) for voter in voters], axis=0)


def _margin(voter: Any, X: Any, n_rows: int) -> Array:
    if isinstance(voter, float):
        return np.full(n_rows, voter)
    if isinstance(voter, OneLabel):
        return np.full(n_rows, 2.0 * voter.label - 1)
    if hasattr(voter, "decision_function"):
        margin = np.asarray(voter.decision_function(X), np.float64)
    elif hasattr(voter, "predict_proba"):
        logs = np.log(np.asarray(voter.predict_proba(X), np.float64) + 1e-6)
        margin = logs[:, 1] - logs[:, 0]
    else:
        margin = np.where(np.asarray(voter.predict(X)) > 0.5, 1.0, -1.0)
    if margin.size != n_rows or not np.isfinite(margin).all():
        raise ValueError(f"learner {type(voter).__name__} did not give one finite score for each row.")
    return margin.ravel()
