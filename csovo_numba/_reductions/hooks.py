"""`extend.Reduction` and `extend.Pairwise`, whose hooks a user defines. `Adapted` makes a `Rule` of those hooks."""

import copy
import inspect
from abc import abstractmethod
from dataclasses import KW_ONLY, dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from .._core.decoder import masked
from .._core.estimator import Estimator
from .._core.learner import Trainer
from .._core.regrets import Regrets
from .._core.round import Round
from .._features.batch import Batch
from .._help.estimators import describe_reduction, describe_settings
from .._help.types import Voting
from .._runtime import settings
from .._runtime.arrays import Array
from .._targets.labels import MOST_PAIRED_CLASSES
from .._targets.returned import as_returned
from .margins import weighted_errors
from .pairs import all_pairs, n_pairs, pair_names
from .posed import Posed, Rule
from .reduction import BaseReduction
from .transform import signed_pair_weights
from .voting import VOTING, pair_scores


@describe_settings
class Reduction(BaseReduction):
    """The base of your own reduction: define `pose_problems` and `class_scores`, and maybe `regret_bound`.

    A reduction turns costs into weighted two-class problems, and the learners' scores back into a class. Each of your
    functions gets a table, and must treat every row by itself, and alike in every call. Settings of your own are the
    keyword-only fields of a dataclass. The functions may read those, and `random_state`, which for them is always a
    whole number. Reading tables, fitting, predicting and saving are inherited. `extend.check` tests your class.

    Parameters
    ----------
    learner, cost_matrix, classes, categorical, columns, time, standardize
    n_jobs, random_state, verbose, executor

    Attributes
    ----------
    classes_, decisions_, n_features_in_, feature_names_in_, columns_, learner_, converged_

    Examples
    --------
    Each class learns whether it costs less than the row's mean.

    >>> from csovo_numba import extend
    >>> class BelowMean(extend.Reduction):
    ...     def pose_problems(self, costs):
    ...         return costs.mean(axis=1, keepdims=True) - costs
    ...     def class_scores(self, margins, n_classes):
    ...         return margins
    >>> BelowMean().fit([[1], [5], [9]], ["a", "b", "c"]).predict([[8]]).tolist()
    ['c']
    """

    @describe_reduction
    @abstractmethod
    def pose_problems(self, costs: Array) -> Array:
        """Turn the costs into weighted two-class problems.

        Parameters
        ----------
        costs

        Returns
        -------
        ndarray of shape (n_rows, n_problems)
            The signed weights. The sign is the label, the size is the weight, and zero leaves the row out of that
            problem.
        """

    @describe_reduction
    @abstractmethod
    def class_scores(self, margins: Array, n_classes: int) -> Array:
        """Turn the learners' margins into a score for each class.

        Parameters
        ----------
        margins, n_classes

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            The scores. The first of a row's highest is its prediction.
        """

    @describe_reduction
    def regret_bound(self, costs: Array, margins: Array) -> Array | None:
        """The most that the prediction can cost above the cheapest class.

        Certificates show it, with the first line of its docstring. Without it they say that there is no guarantee, as
        they do for a subclass that changes the method but does not restate the bound.

        Parameters
        ----------
        costs, margins

        Returns
        -------
        ndarray of shape (n_rows,) or (n_rows, n_problems), or None
            The bound for each row, whole or in a share for each problem. None, the default, states no bound.
        """
        return None

    @describe_reduction
    def weighted_errors(self, costs: Array, margins: Array) -> Array:
        """What each two-class problem loses on each row. Most bounds are a multiple of this.

        Parameters
        ----------
        costs, margins

        Returns
        -------
        ndarray of shape (n_rows, n_problems)
            The problem's weight where its margin has the wrong sign, and else 0.
        """
        return weighted_errors(_signed(self, np.asarray(costs, np.float64)), np.asarray(margins))

    @property
    def _blend(self) -> float:
        return 0.0

    def _rule(self, seed: int) -> Rule:
        """A class of ours names its rule in `_built_in_rule`. Its subclasses may differ from it, so are adapted."""
        built_in = vars(type(self)).get("_built_in_rule")
        return built_in(self) if built_in else Adapted.of(self, seed)

    def _n_problems(self, n_classes: int) -> int:
        return self._rule(seed=0).n_problems(n_classes)  # any seed will do for a budget

    def _train(self, trainer: Trainer, regrets: Regrets, classes: Array) -> Posed:
        rule = self._rule(trainer.seed)
        rule.check(len(classes))
        return Posed(trainer.fit(rule.pose(regrets)), rule, len(classes))


@describe_settings
@dataclass(eq=False, repr=False)
class Pairwise(Reduction):
    """The base of your own method in which pairs of classes vote: define `pair_values`, and maybe `regret_bound`.

    `CSOVO` is such a method. The problems are the pairs (0, 1), (0, 2), ..., (1, 2), ..., and the positive label is the
    first class. Their weights are never stored, and the vote is compiled, so a fitted model can be exported. In
    training, `pair_values` is given the costs after `blend` is mixed in.

    Parameters
    ----------
    learner, cost_matrix, classes, categorical, columns, time, standardize
    n_jobs, random_state, verbose, executor, voting, blend

    Attributes
    ----------
    classes_, decisions_, n_features_in_, feature_names_in_, columns_, learner_, converged_

    Examples
    --------
    >>> import numpy as np
    >>> from csovo_numba import extend
    >>> class RootCSOVO(extend.Pairwise):
    ...     def pair_values(self, costs):
    ...         return np.sqrt(costs)
    >>> RootCSOVO().pose_problems(np.array([[0, 4, 9]])).tolist()
    [[2.0, 3.0, 1.0]]
    >>> RootCSOVO().fit([[1], [5], [9]], ["a", "b", "c"]).predict([[8]]).tolist()
    ['c']
    """

    _: KW_ONLY
    voting: Voting = "hard"
    blend: float = 0.0

    @describe_reduction
    @abstractmethod
    def pair_values(self, costs: Array) -> Array:
        """Turn the costs into the values that the pairs compare.

        Parameters
        ----------
        costs

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            A value for each cost. Each pair learns which of its two classes has the lower value, weighted by the
            difference.
        """

    @describe_reduction
    def pose_problems(self, costs: Array) -> Array:
        """The two-class problem of each pair of classes.

        Parameters
        ----------
        costs

        Returns
        -------
        ndarray of shape (n_rows, n_pairs)
            The second class's value less the first's. The sign is the row's label, and the size its weight.
        """
        return signed_pair_weights(_values(self, np.asarray(costs, np.float64)))

    @describe_reduction
    def class_scores(self, margins: Array, n_classes: int) -> Array:
        """Count the votes of the pairs.

        Parameters
        ----------
        margins, n_classes

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            Each class's votes, by the rule `voting`. Two classes get plus and minus half of their one margin.
        """
        margins = np.ascontiguousarray(margins, np.float64)
        return pair_scores(Batch(margins), margins, n_classes, settings.choice("voting", self.voting, VOTING), None)

    @property
    def _blend(self) -> float:
        return settings.number("blend", self.blend, 0, 1)

    def _most_classes(self) -> int:
        return MOST_PAIRED_CLASSES


@dataclass(frozen=True, eq=False)
class Adapted(Rule, tag="adapted_rule"):
    """The rule of a user's class. It calls the hooks and checks their results.

    Where the class leaves the problems or the scores to `Pairwise`, the pairs' weights are never stored, and the vote
    is compiled. The record holds no finding about the class, which may have been edited since a file was saved.
    """

    method: Reduction

    @classmethod
    def of(cls, given: Reduction, seed: int) -> "Adapted":
        """It holds a copy with only the method's own settings, so that a later `set_params` changes no model."""
        method = copy.copy(given)
        shared = {field.name: field.default for field in fields(Estimator)}
        method.__dict__ = given._unfitted_state() | shared | {"random_state": seed}
        return cls(method)

    def _author(self, *hooks: str) -> type:
        """The nearest class that defines one of these hooks. It may be a mixin, which no `__init_subclass__` sees."""
        return next(kind for kind in type(self.method).__mro__ if vars(kind).keys() & hooks)

    @cached_property
    def _poses_pairs(self) -> bool:
        return self._author("pose_problems") is Pairwise

    @cached_property
    def is_compiled(self) -> bool:
        return self._author("class_scores") is Pairwise

    @property
    def counts_errors(self) -> bool:
        return self.method._cost_blind

    def n_problems(self, n_classes: int) -> int:
        return n_pairs(n_classes) if self._poses_pairs else self.signed(1 - np.eye(1, n_classes)).shape[1]

    def problem_names(self, classes: Array) -> list[str]:
        if self._poses_pairs:
            return pair_names(classes, *all_pairs(len(classes)))
        return [f"problem {number}" for number in range(self.n_problems(len(classes)))]

    def signed(self, costs: Array) -> Array:
        return _signed(self.method, costs)

    def pose(self, regrets: Regrets) -> Round:
        regrets = regrets.blended(self.method._blend)
        if self._poses_pairs:
            return regrets.round(_values(self.method, regrets.table), *all_pairs(regrets.n_classes))
        signed = self.signed(regrets.table)
        as_returned(self.method.pose_problems, signed, (len(signed), self.n_problems(regrets.n_classes)))
        return Round.listed(signed, regrets.index, regrets.rows, regrets.weight)

    def decode(self, batch: Batch, margins: Array, n_classes: int, allowed: Array | None) -> Array:
        method: Any = self.method
        if self.is_compiled:
            return pair_scores(batch, margins, n_classes, settings.choice("voting", method.voting, VOTING), allowed)
        scores = method.class_scores(margins.astype(np.float64), n_classes)
        return masked(batch, as_returned(method.class_scores, scores, (len(margins), n_classes)), allowed)

    def bound(self, costs: Array, margins: Array) -> Array | None:
        if "regret_bound" not in vars(self._author("regret_bound", "pose_problems", "pair_values", "class_scores")):
            return None  # the method has changed since its bound was stated
        shares = self.method.regret_bound(costs.copy(), margins.copy())
        return None if shares is None else as_shares(self.method.regret_bound, shares, margins)

    def statement(self) -> str:
        if built_in := vars(self._author("regret_bound")).get("_built_in_rule"):
            return built_in(self.method).statement()
        stated = f"regret <= {type(self.method).__name__}.regret_bound"
        doc = self.method.regret_bound.__doc__
        return f"{stated}: {inspect.cleandoc(doc).splitlines()[0]}" if doc and doc.strip() else stated

    def check(self, n_classes: int) -> None:
        if isinstance(self.method, Pairwise):
            settings.choice("voting", self.method.voting, VOTING)
        if not (self._poses_pairs and self.is_compiled):
            self.scores(np.ones((1, self.n_problems(n_classes))), n_classes)


def _signed(method: Reduction, costs: Array) -> Array:
    return as_returned(method.pose_problems, method.pose_problems(costs.copy()), (len(costs), "n_problems"))


def _values(method: Any, costs: Array) -> Array:
    return as_returned(method.pair_values, method.pair_values(costs.copy()), costs.shape)


def as_shares(bound: Any, returned: Any, margins: Array) -> Array:
    shape = margins.shape if np.ndim(returned) == 2 else margins.shape[:1]
    return as_returned(bound, returned, shape).reshape(len(margins), -1)
