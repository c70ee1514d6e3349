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
from .._inputs.allowed import as_allowed
from .._inputs.capacity import as_capacity
from .._inputs.folding import fold_count
from .._inputs.known import as_new_known, has_columns
from .._inputs.matrix import CostMatrix, as_new_costs
from .._inputs.order import warn_of_row_order
from .._inputs.targets import Targets
from .._runtime.arrays import Array
from .._runtime.errors import warn_about_input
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
    """The settings and methods that `MinimumRisk` and `CostSensitiveCV` share.

    Parameters
    ----------
    n_folds : the number of stratified folds. Classes may have fewer rows than that.
    cv : your own folds instead: a scikit-learn splitter, a list of (train, test) rows, or a fold number for each
        row. Every inner step follows them. Splits in time order work, though their first rows are never held out.
    """

    _: KW_ONLY
    n_folds: int = 5
    cv: Any = None

    _free_answers: ClassVar[bool] = True

    @abstractmethod
    def _risk(self, model: Model) -> Risk: ...

    def _metadata(self) -> dict[str, list[str]]:
        return super()._metadata() | {"predict": ["allowed", "cost_matrix", "costs", "decisions", "capacity"]}

    def _trials(self, job: Job, hasty: bool = False) -> Trials:
        return Trials(job, fold_count(self.cv, self.n_folds), hasty)

    def predict_proba(self, X: Any) -> Array:
        """The probabilities (n_rows, n_classes) of `classes_`. After costs without labels, of being the cheapest."""
        model = self._fitted()
        risk = self._risk(model)
        check_order_for_caller(vars(self)["classes_"])
        return self._over(model, self._same_table(model, X), lambda batch, _: risk.chances(batch))

    def expected_costs(self, X: Any, *, cost_matrix: Any = None, costs: Any = None, decisions: Any = None) -> Array:
        """The expected cost (n_rows, n_decisions) of each answer, in your units. The options are those of `predict`."""
        model = self._fitted()
        table = self._same_table(model, X)
        priced = self._priced(model, X, table.shape[0], cost_matrix, costs, decisions)
        if model.matrix is None and priced.matrices is None and priced.risk.floor is None:
            warn_about_input("This model is from release 1.0, and knows only costs above the cheapest; fit it again.")
        return self._over(model, table, lambda batch, span: priced.over(span).expected(batch))

    def predict(
        self,
        X: Any,
        *,
        allowed: Any = None,
        cost_matrix: Any = None,
        costs: Any = None,
        decisions: Any = None,
        capacity: Any = None,
    ) -> Array:
        """The answer of least expected cost, among those `allowed`.

        Parameters
        ----------
        cost_matrix : replaces the fitted costs without refitting. `decisions` names a bare one's columns.
        decisions : also sets the order of the answers, for `allowed` and `expected_costs`. Without it, new costs
            with other answers than `decisions_` keep their own order.
        costs : the costs of these very rows, as `{true label: {answer: a number or a column}}`.
        capacity : limits by answer, such as `{"review": 0.05}`: a count, or a share of these rows. The answers then
            have the least total expected cost. `decisions.assign` also gives each limit's price.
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
            warn_of_row_order(X=X, **{name: given})
            return _Priced(risk, *as_new_known(given, fitted, n_rows, decisions, name))
        if cost_matrix is not None:
            return _Priced(risk, *as_new_costs(given, fitted, n_rows, decisions, name))
        if decisions is not None:
            raise ValueError("decisions names the columns of a cost_matrix, but none was given.")
        return _Priced(risk, None, model.classes)

    def _decoder_for(self, model: Model, targets: Targets) -> Callable[[slice], Decoder]:
        if targets.known is None:
            return super()._decoder_for(model, targets)
        return self._priced(model, None, len(targets.index), None, targets.known, model.classes).over


def _costs_to_assign(risk: Risk, batch: Batch, allowed: Array | None) -> Array:
    """Expected costs, with inf for what is ruled out. A row that risks inf whatever it gets keeps its best answer."""
    costs = risk.expected(batch)
    if allowed is not None:
        costs[~allowed] = np.inf
    doomed = np.flatnonzero(np.isinf(costs).all(axis=1))
    if len(doomed):
        costs[doomed, risk.decide(batch, allowed)[doomed]] = 0
    return costs
