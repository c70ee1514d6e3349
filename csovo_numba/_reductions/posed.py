"""`extend.Reduction`: a method of one round, written as plain functions of costs and margins."""

import copy
import dataclasses
import inspect
from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._core.decoder import Decoder, Guarantee, masked
from .._core.estimator import Estimator
from .._core.learner import Trainer
from .._core.regrets import Regrets
from .._core.round import Round
from .._core.scorer import Scorer, check_scorer
from .._features.batch import Batch
from .._help.estimators import describe_reduction, describe_settings
from .._records.record import expect
from .._runtime import settings
from .._runtime.arrays import Array
from .._runtime.workers import Demand
from .._targets.returned import as_returned
from .margins import all_margins, weighted_errors
from .reduction import BaseReduction

_BOUND_RESTS_ON = ("pose_problems", "pair_values", "class_scores", "_train")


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
        return weighted_errors(self._signed(np.asarray(costs, np.float64)), np.asarray(margins))

    @property
    def _blend(self) -> float:
        return 0.0

    def _signed(self, costs: Array) -> Array:
        return as_returned(self.pose_problems, self.pose_problems(costs.copy()), (len(costs), "n_problems"))

    def _n_problems(self, n_classes: int) -> int:
        return self._signed(1 - np.eye(1, n_classes)).shape[1]

    def _round(self, regrets: Regrets) -> Round:
        signed = self._signed(regrets.table)
        as_returned(self.pose_problems, signed, (len(signed), self._n_problems(regrets.n_classes)))
        return Round.listed(signed, regrets.index, regrets.rows, regrets.weight)

    def _scores(self, batch: Batch, margins: Array, n_classes: int, allowed: Array | None) -> Array:
        scores = self.class_scores(margins.astype(np.float64), n_classes)
        return masked(batch, as_returned(self.class_scores, scores, (len(margins), n_classes)), allowed)

    @property
    def _decodes_in_steps(self) -> bool:
        return False

    def _train(self, trainer: Trainer, regrets: Regrets, classes: Array) -> "Posed":
        rule = self._rule(trainer.seed)
        rule._try_decoding(len(classes))
        return Posed(trainer.fit(rule._round(regrets)), rule, len(classes))

    def _try_decoding(self, n_classes: int) -> None:
        """So that a fault shows before the training, and not at the first prediction."""
        self._answers(np.ones((1, self._n_problems(n_classes))), n_classes)

    def _class_scores(self, margins: Array, n_classes: int) -> Array:
        """What a fitted model would make of these margins."""
        return self._scores(Batch(margins), margins, n_classes, None)

    def _answers(self, margins: Array, n_classes: int) -> Array:
        return self._class_scores(margins, n_classes).argmax(axis=1)

    def _rule(self, seed: int | None = None) -> "Reduction":
        """The copy whose functions are called, so that a later `set_params` changes no fitted model.

        It keeps the method's own settings, and the seed as a number. The learner and the costs are not its affair.
        """
        rule = copy.copy(self)
        shared = {field.name: field.default for field in dataclasses.fields(Estimator)}
        rule.__dict__ = self._unfitted_state() | shared
        rule.random_state = settings.seed(self.random_state) if seed is None else seed
        return rule

    def _distance_to(self, name: str) -> float:
        """How far up among its classes that name is defined."""
        return next((place for place, kind in enumerate(type(self).__mro__) if name in vars(kind)), np.inf)

    def _own_shares(self, costs: Array, margins: Array) -> Array | None:
        """The bound, as a table with a column for each problem or with one in all. None unless it is this method's."""
        if self._distance_to("regret_bound") > min(map(self._distance_to, _BOUND_RESTS_ON)):
            return None
        shares = self.regret_bound(costs.copy(), margins.copy())
        return None if shares is None else as_shares(self.regret_bound, shares, margins)

    def _statement(self) -> str:
        """What `regret_bound` says. A class that defines both may word it by its settings."""
        stated = f"regret <= {type(self).__name__}.regret_bound"
        doc = self.regret_bound.__doc__
        return f"{stated}: {inspect.cleandoc(doc).splitlines()[0]}" if doc and doc.strip() else stated

    def _problem_names(self, classes: Array) -> list[str]:
        return [f"problem {number}" for number in range(self._n_problems(len(classes)))]


def as_shares(bound: Any, returned: Any, margins: Array) -> Array:
    shape = margins.shape if np.ndim(returned) == 2 else margins.shape[:1]
    return as_returned(bound, returned, shape).reshape(len(margins), -1)


@dataclass(frozen=True, eq=False)
class Posed(Decoder, tag="posed"):
    """The scorer of a `Reduction`'s problems. The method itself decodes them, and states the guarantee."""

    scorer: Scorer
    method: Reduction
    n_classes: int

    def demand(self, length: int) -> Demand:
        return self.scorer.demand(length).plus(Demand(compiled=self.method._decodes_in_steps))

    def scores(self, batch: Batch, allowed: Array | None) -> Array:
        return self.method._scores(batch, self.scorer.scores(batch), self.n_classes, allowed)

    def guarantee(self, classes: Array) -> Guarantee | None:
        method = self.method
        names = method._problem_names(classes)
        example = method._own_shares(1 - np.eye(1, len(classes)), np.ones((1, len(names))))
        if example is None:
            return None

        def shares(costs: Array, batch: Batch) -> Any:
            return method._own_shares(costs - costs.min(axis=1, keepdims=True), all_margins(self.scorer, batch))

        # A subclass that restates the bound of one of our methods must not inherit our words for it.
        is_worded = method._distance_to("_statement") == method._distance_to("regret_bound")
        return Guarantee(
            method._statement() if is_worded else Reduction._statement(method),
            names if example.shape[1] == len(names) else ["all problems"],
            shares,
            counts_errors=method._cost_blind,
        )

    def check(self, n_features: int, n_classes: int) -> None:
        expect(self.n_classes == n_classes, "the number of classes")
        check_scorer(self.scorer, n_features, self.method._n_problems(n_classes))
        self.method._try_decoding(n_classes)
