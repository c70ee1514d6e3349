"""Scoring with fitted copies of another library's classifier. None of these has a tag, so none can be saved."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._core.scorer import Lookup, Scorer
from ..._features.batch import Batch
from ..._runtime.arrays import Array
from ..._runtime.simd.rows import Matrix, Sparse, take_rows
from ..._runtime.workers import Demand
from ..._tables.table import Table
from .voter import Voter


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


@dataclass(frozen=True, eq=False)
class OutsideMargins(Scorer):
    """For each problem a constant score, one fitted classifier, or several that vote."""

    voters: tuple[tuple[Voter, ...] | float, ...]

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


def _score(voters: tuple[Voter, ...] | float, X: Any, n_rows: int) -> Array:
    if isinstance(voters, float):
        return np.full(n_rows, voters)
    if len(voters) == 1:
        return voters[0].margin(X, n_rows)
    return np.mean([np.sign(voter.margin(X, n_rows)) for voter in voters], axis=0)


@dataclass(frozen=True, eq=False)
class _OfClasses(Scorer):
    """Multiclass classifiers."""

    voters: tuple[Voter, ...]

    @property
    def n_problems(self) -> int:
        return len(self.voters[0].labels)

    def demand(self, length: int) -> Demand:
        return Demand(width=self.n_problems, compiled=False)


class OutsideVotes(_OfClasses):
    """Each class's votes."""

    def scores(self, batch: Batch) -> Array:
        return self.votes(as_theirs(batch.X), len(batch))

    def votes(self, X: Any, n_rows: int) -> Array:
        scores = np.zeros((n_rows, self.n_problems))
        for voter in self.voters:
            scores[np.arange(n_rows), voter.answers(X)] += 1
            scores += voter.leanings(X, n_rows) / (2 * len(self.voters))  # for ties, `allowed` and limits
        return scores


class OutsideLogChances(_OfClasses):
    """The logarithm of each class's mean probability."""

    def scores(self, batch: Batch) -> Array:
        X = as_theirs(batch.X)
        with np.errstate(divide="ignore"):
            return np.log(np.mean([voter.chances(X, len(batch)) for voter in self.voters], axis=0))
