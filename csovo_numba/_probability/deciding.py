"""What estimators with probabilities offer once fitted: expected costs, new costs, and limited capacity."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from .._capacity.assignment import cheapest_within
from .._core.decoder import Decoder
from .._core.estimator import Estimator
from .._core.job import Job
from .._core.model import Model
from .._core.sklearn import check_order_for_caller
from .._core.trials import Trials
from .._features.batch import Batch
from .._help.estimators import describe_data, describe_new_costs
from .._help.types import ArrayLike, CapacityLike, FoldsLike, LabelledLike, TableLike
from .._learners.outside.learner import as_learner
from .._runtime.arrays import Array
from .._runtime.errors import warn_about_input
from .._targets.allowed import as_allowed
from .._targets.capacity import as_capacity
from .._targets.folding import fold_count
from .._targets.forms import Targets
from .._targets.known import as_new_known, has_columns
from .._targets.labels import MOST_PAIRED_CLASSES
from .._targets.matrix import CostMatrix, as_new_costs, is_bare
from .._targets.order import require_one_order, require_one_row_order
from .risk import Risk


class _Priced(NamedTuple):
    """A model with the costs of one call."""

    risk: Risk
    matrices: Array | None  # one, or one for each row; None for the fitted costs
    answers: Array

    def over(self, span: slice) -> Risk:
        if self.matrices is None:
            return self.risk
        return self.risk.at_prices(self.matrices[span] if len(self.matrices) > 1 else self.matrices)


@dataclass(eq=False, repr=False)
class RiskEstimator(Estimator):
    """The settings and methods that `MinimumRisk` and `CostSensitiveCV` share."""

    _: KW_ONLY
    n_folds: int = 5
    cv: FoldsLike | None = None

    _free_answers: ClassVar[bool] = True

    @abstractmethod
    def _risk(self, model: Model) -> Risk: ...

    def _metadata(self) -> dict[str, list[str]]:
        return super()._metadata() | {"predict": ["allowed", "cost_matrix", "costs", "decisions", "capacity"]}

    def _most_classes(self) -> int:
        """A learner without probabilities of its own has a problem for each pair, as the default may."""
        given = self._given_learners()
        is_paired = any(learner is None or not as_learner(learner)._abilities.probabilities for learner in given)
        return MOST_PAIRED_CLASSES if is_paired else super()._most_classes()

    def _trials(self, job: Job, hasty: bool = False) -> Trials:
        return Trials(job, fold_count(self.cv, self.n_folds), hasty)

    @describe_data
    def predict_proba(self, X: "TableLike") -> Array:
        """Estimate the probability of each class or, after a fit on costs without labels, of its being the cheapest.

        Parameters
        ----------
        X

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            The probabilities, in the order of `classes_`.

        Examples
        --------
        >>> from csovo_numba import Logistic, MinimumRisk
        >>> model = MinimumRisk(Logistic()).fit([[1], [2], [8], [9]], ["bad", "bad", "good", "good"])
        >>> model.predict_proba([[5]]).round(2).tolist()
        [[0.5, 0.5]]
        """
        model = self._fitted()
        risk = self._risk(model)
        check_order_for_caller(vars(self)["classes_"])
        return self._over(model, self._same_table(model, X), lambda batch, _: risk.chances(batch))

    @describe_data
    @describe_new_costs
    def expected_costs(
        self,
        X: "TableLike",
        *,
        cost_matrix: "LabelledLike | None" = None,
        costs: "LabelledLike | None" = None,
        decisions: "ArrayLike | None" = None,
    ) -> Array:
        """Estimate what each answer would cost for each row.

        Parameters
        ----------
        X
        cost_matrix, costs, decisions

        Returns
        -------
        ndarray of shape (n_rows, n_decisions)
            The expected costs, in your units. The columns follow `decisions_`, unless you pass other answers.

        Examples
        --------
        >>> from csovo_numba import Logistic, MinimumRisk
        >>> model = MinimumRisk(Logistic()).fit([[1], [2], [8], [9]], ["bad", "bad", "good", "good"])
        >>> model.expected_costs([[5]], cost_matrix=[[0, 10], [2, 0]]).round(1).tolist()  # at even odds
        [[1.0, 5.0]]
        """
        model = self._fitted()
        table = self._same_table(model, X)
        priced = self._priced(model, X, table.shape[0], cost_matrix, costs, decisions)
        if model.matrix is None and priced.matrices is None and priced.risk.floor is None:
            warn_about_input("This model is from release 1.0, and knows only costs above the cheapest; fit it again.")
        return self._over(model, table, lambda batch, span: priced.over(span).expected(batch))

    @describe_data
    @describe_new_costs
    def predict(
        self,
        X: "TableLike",
        *,
        allowed: "LabelledLike | None" = None,
        cost_matrix: "LabelledLike | None" = None,
        costs: "LabelledLike | None" = None,
        decisions: "ArrayLike | None" = None,
        capacity: "CapacityLike | None" = None,
    ) -> Array:
        """Give each row the answer of least expected cost, with the fitted costs or with new ones.

        Parameters
        ----------
        X, allowed
        cost_matrix, costs, decisions
        capacity : dict, default=None
            Limits on how many rows get an answer, such as `{"review": 0.05}`. A whole number is a count, and a fraction
            is a share of these rows, rounded down. The answers then have the least total expected cost.
            `decisions.assign` also gives each limit's price.

        Returns
        -------
        ndarray of shape (n_rows,)
            The answers, from `decisions_` or from the new costs.

        Examples
        --------
        >>> from csovo_numba import Logistic, MinimumRisk
        >>> model = MinimumRisk(Logistic()).fit([[1], [2], [8], [9]], ["bad", "bad", "good", "good"])
        >>> costs = {"bad": {"accept": 10, "reject": 0, "review": 1}, "good": {"accept": 0, "reject": 10, "review": 1}}
        >>> model.predict([[4], [5], [7]], cost_matrix=costs).tolist()
        ['review', 'review', 'review']
        >>> model.predict([[4], [5], [7]], cost_matrix=costs, capacity={"review": 1}).tolist()
        ['reject', 'review', 'accept']
        """
        if cost_matrix is None and costs is None and decisions is None and capacity is None:
            return super().predict(X, allowed=allowed)
        model = self._fitted()
        table = self._same_table(model, X)
        priced = self._priced(model, X, table.shape[0], cost_matrix, costs, decisions)
        mask = as_allowed(allowed, table.shape[0], priced.answers, X=X)
        limits = None if capacity is None else as_capacity(capacity, table.shape[0], priced.answers)

        def task(batch: Batch, span: slice) -> Array:
            risk, own = priced.over(span), None if mask is None else mask[span].copy()
            return risk.decide(batch, own) if limits is None else _costs_to_assign(risk, batch, own)

        results = self._over(model, table, task)
        if limits is not None:
            results, _ = cheapest_within(results, limits, None, priced.answers)
        return priced.answers[results]

    def _priced(self, model: Model, X: Any, n_rows: int, cost_matrix: Any, costs: Any, decisions: Any) -> _Priced:
        risk = self._risk(model)
        fitted = CostMatrix(risk.prices.matrix, risk.truths, model.classes)
        if costs is not None and cost_matrix is not None:
            raise ValueError("Both cost_matrix and costs were given; pass one kind only.")
        name, given = ("cost_matrix", cost_matrix) if costs is None else ("costs", costs)
        if costs is not None or has_columns(cost_matrix):
            require_one_row_order(X=X, **{name: given})
            return _Priced(risk, *as_new_known(given, fitted, n_rows, decisions, name))
        if cost_matrix is not None:
            if is_bare(cost_matrix):
                require_one_order(model.own_order, risk.truths, name)
            return _Priced(risk, *as_new_costs(given, fitted, n_rows, decisions, name))
        if decisions is not None:
            raise ValueError("decisions names the columns of a cost_matrix, but none was given.")
        return _Priced(risk, None, model.classes)

    def _decoder_for(self, model: Model, targets: Targets) -> Callable[[slice], Decoder]:
        if (known := targets.row_costs()) is None:
            return super()._decoder_for(model, targets)
        return self._priced(model, None, len(targets.index), None, known, model.classes).over


def _costs_to_assign(risk: Risk, batch: Batch, allowed: Array | None) -> Array:
    """Expected costs, with inf for what is ruled out. A row that risks inf whatever it gets keeps its best answer."""
    costs = risk.expected(batch)
    if allowed is not None:
        costs[~allowed] = np.inf
    doomed = np.flatnonzero(np.isinf(costs).all(axis=1))
    if len(doomed):
        costs[doomed, risk.decide(batch, allowed)[doomed]] = 0
    return costs
