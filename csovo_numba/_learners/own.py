"""`extend.BinaryLearner`: a user's learner, written as two plain functions."""

import copy
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._core.learner import Abilities, Learner, Trainer
from .._core.round import Round, constant_answer
from .._core.scorer import Scorer
from .._features.batch import Batch
from .._features.standardising import StandardisedView
from .._features.views import Features, too_wide
from .._records.record import expect
from .._runtime.arrays import Array
from .._runtime.simd.rows import dense
from .._runtime.workers import Demand, Workers
from .._targets.returned import as_returned, function_name


class BinaryLearner(Learner):
    """The base of your own learner of weighted two-class problems: define `fit_problem` and `margins`.

    The object holds only settings, as the fields of a dataclass. What it learns is a dict of arrays, so models over it
    can be saved. The rows that it gets are dense, finite and standardised, with categories and blanks already encoded.
    `extend.check` tests your class.

    Examples
    --------
    >>> from csovo_numba import CSOVO, extend
    >>> class WeightedSum(extend.BinaryLearner):
    ...     def fit_problem(self, X, signed, rng):
    ...         return {"direction": signed @ X}
    ...     def margins(self, learnt, X):
    ...         return X @ learnt["direction"]
    >>> CSOVO(WeightedSum()).fit([[1], [2], [8], [9]], ["a", "a", "b", "b"]).predict([[3], [7]]).tolist()
    ['a', 'b']
    """

    @abstractmethod
    def fit_problem(self, X: Array, signed: Array, rng: np.random.Generator) -> dict[str, Any]:
        """Learn one weighted two-class problem.

        Parameters
        ----------
        X : ndarray of shape (n_rows, n_features)
            The rows of this problem, in float64.
        signed : ndarray of shape (n_rows,)
            Each row's label as a sign, and its weight as a size. Both labels occur, and no weight is zero.
        rng : numpy.random.Generator
            The source of any random numbers that you need, so that fits repeat.

        Returns
        -------
        dict of str to ndarray or number
            All that was learnt.
        """

    @abstractmethod
    def margins(self, learnt: dict[str, Any], X: Array) -> Array:
        """Score new rows, each by itself.

        Parameters
        ----------
        learnt : dict of str to ndarray or number
            What `fit_problem` returned.
        X : ndarray of shape (n_rows, n_features)
            The rows to score, in float64.

        Returns
        -------
        ndarray of shape (n_rows,)
            A score for each row, positive for the label +1.
        """

    @property
    def _abilities(self) -> Abilities:
        return Abilities(StandardisedView(needs_dense=True), thread_safe=False)

    def _bind(self, features: Features, workers: Workers, seed: int) -> "OwnTrainer":
        if features.sparse:
            raise too_wide(features.width, f"{type(self).__name__} takes")
        return OwnTrainer(self, features, workers, seed)


class OwnTrainer(Trainer):
    learner: BinaryLearner

    def _fit(self, problems: Round) -> "OwnScorer":
        X = self.features.whole(self.workers)
        learner = copy.deepcopy(self.learner)  # so that a later `set_params` changes no fitted model

        def solve(p: int) -> Any:
            rows, signed = problems.problem(p)
            if (answer := constant_answer(signed)) is not None:
                return answer
            rng = np.random.default_rng([self.seed, problems.offset + p])
            learnt = _as_learnt(learner, learner.fit_problem(X[rows].astype(np.float64), signed, rng))
            _margins(learner, learnt, X[rows[:2]])  # so that a fault shows now, and not at the first prediction
            return learnt

        threaded = self.workers.n_jobs is not None  # its thread safety is the user's call
        learnt = self.workers.map(solve, range(problems.n_problems), stage="binary problems", threaded=threaded)
        return OwnScorer(learner, tuple(learnt))


def _as_learnt(learner: BinaryLearner, returned: Any) -> dict[str, Any]:
    """A copy, in the form that it has after saving and loading."""
    name = function_name(learner.fit_problem)
    if not isinstance(returned, Mapping):
        raise ValueError(f"{name} must return a dict of arrays or numbers, got a {type(returned).__name__}.")
    learnt = {}
    for key, value in returned.items():
        if not isinstance(value, np.ndarray | np.generic | int | float) or np.asarray(value).dtype.kind not in "biuf":
            raise ValueError(f"{name} must return only arrays of numbers, or numbers, but {key!r} is {value!r:.60}.")
        learnt[key] = np.array(value, order="C") if np.ndim(value) else np.asarray(value).item()
    return learnt


def _margins(learner: BinaryLearner, learnt: Any, X: Array) -> Array:
    if isinstance(learnt, float):
        return np.full(len(X), learnt)
    return as_returned(learner.margins, learner.margins(learnt, X.astype(np.float64)), (len(X),))


@dataclass(frozen=True, eq=False)
class OwnScorer(Scorer, tag="own_scorer"):
    learner: BinaryLearner
    learnt: tuple[Any, ...]  # for each problem a dict, or a constant score

    @property
    def n_problems(self) -> int:
        return len(self.learnt)

    def demand(self, length: int) -> Demand:
        return Demand(width=2 * (self.n_problems + length), compiled=False)

    def scores(self, batch: Batch) -> Array:
        X = dense(batch.X)
        return np.stack([_margins(self.learner, learnt, X) for learnt in self.learnt], axis=1)

    def check(self, n_features: int) -> None:
        expect(self.learnt and all(isinstance(learnt, dict | float) for learnt in self.learnt), "what was learnt")
