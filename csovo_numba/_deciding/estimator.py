"""What estimators with probabilities offer: promises, expected costs, and answers on the terms of one call."""

import html
from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar

import numpy as np

from .._assigning.capacity import usable_costs
from .._assigning.limits import within_limits
from .._core.decoder import Decoder
from .._core.estimator import Estimator
from .._core.job import Fitted, Job
from .._core.model import Model
from .._core.recording import Task
from .._core.sklearn import check_order_for_caller
from .._core.trials import Trials
from .._explaining.judge import Judge
from .._export.description import CHANCES, COSTS, SCORES_AT_COSTS
from .._features.batch import Batch
from .._help.estimators import describe_data, describe_limits, describe_new_costs
from .._help.types import ArrayLike, CapacityLike, FoldsLike, Label, LabelledLike, PriorsLike, TableLike
from .._learners.outside.learner import as_learner
from .._learners.pretrained.learner import as_table
from .._runtime.arrays import Array
from .._runtime.workers import Workers
from .._showing.text import html_table, text_table
from .._tables.table import Table
from .._targets.allowed import as_allowed
from .._targets.folding import Folding, fold_count
from .._targets.forms import Targets
from .._targets.labels import MOST_PAIRED_CLASSES
from .._targets.limits import as_limits
from .._targets.order import require_one_row_order
from . import report
from .call import Call
from .prices import are_costs
from .proving import Proof
from .risk import Risk


@dataclass(eq=False, repr=False)
class RiskEstimator(Estimator):
    """The settings and methods that `MinimumRisk` and `CostSensitiveCV` share."""

    _: KW_ONLY
    n_folds: int = 5
    cv: FoldsLike | None = None
    at_most: Mapping[tuple[Any, Any], float] | None = None
    confidence: float = 0.95

    _free_answers: ClassVar[bool] = True

    @abstractmethod
    def _fit(self, job: Job, proof: Proof | None = None) -> Fitted: ...

    @abstractmethod
    def _risk(self, model: Model) -> Risk: ...

    def _has_risk(self, model: Model) -> bool:
        return True

    def _deciding_risk(self, model: Model) -> Risk | None:
        """That which answers a plain call, if any does."""
        return self._risk(model)

    def _metadata(self) -> dict[str, list[str]]:
        terms = ["cost_matrix", "costs", "decisions", "priors", "capacity", "budget", "spend"]
        return super()._metadata() | {"predict": ["allowed", *terms]}

    def _most_classes(self) -> int:
        """A learner without probabilities of its own has a problem for each pair, as the default may."""
        given = self._given_learners()
        is_paired = any(learner is None or not as_learner(learner)._abilities.probabilities for learner in given)
        return MOST_PAIRED_CLASSES if is_paired else super()._most_classes()

    def _trials(self, job: Job) -> Trials:
        return Trials(job, fold_count(self.cv, self.n_folds))

    def _read(self, X: Any, y: Any, *others: Any, **named: Any) -> tuple[Table, Targets, Folding]:
        require_one_row_order(X=X, y=y)  # while X has its index
        given = self._given_learners()
        return super()._read(as_table(X, given[0] if len(given) == 1 else given), y, *others, **named)

    def _same_table(self, model: Model, X: Any, derive: bool = True) -> Table:
        X = as_table(X, model.learner, model.schema.names) if model.schema.n_features == 1 else X
        return super()._same_table(model, X, derive)

    def _learn(self, table: Table, targets: Targets, folding: Folding, workers: Workers) -> tuple[Job, Fitted]:
        proof = Proof.of(self, table, targets, folding)
        if proof is None:
            return super()._learn(table, targets, folding, workers)
        rows, weight = proof.training
        job = self._job_on(table.take(rows), replace(targets.take(rows), weight=weight), folding.take(rows), workers)
        return job, self._fit(job, proof)

    @property
    def promises_(self) -> dict[tuple[Label, Label], dict[str, float]]:
        """What is proved of each promise in `at_most`.

        Returns
        -------
        dict
            For each key of `at_most`, a dict of its "limit", "bound", "rate", "n_rows" and "cost".
        """
        model = self._fitted()
        risk = self._deciding_risk(model)
        return {} if risk is None else report.promised(risk, model.classes)

    @property
    def bands_(self) -> list[tuple[float, float, Label]] | None:
        """The answer for each range of a pretrained score.

        Returns
        -------
        list of (float, float, label) or None
            `(low, high, answer)` for `low <= score < high`. None unless the answer follows from one score.
        """
        model = self._fitted()
        risk = self._deciding_risk(model)
        return None if risk is None else report.bands(risk, model.classes)

    def _sections(self) -> list[report.Section]:
        if not self.__sklearn_is_fitted__() or (risk := self._deciding_risk(model := self._fitted())) is None:
            return []
        return report.sections(risk, model.classes, model.matrix is not None)

    def __str__(self) -> str:
        parts = ["\n".join([*text_table(rows, numbers), note]).rstrip() for rows, note, numbers in self._sections()]
        return "\n\n".join([repr(self), *parts])

    def _repr_html_(self) -> str:
        return f"<code>{html.escape(repr(self))}</code>{self._sections_in_html()}"

    def _sections_in_html(self) -> str:
        return "".join(html_table(rows, [note], are_numbers=numbers) for rows, note, numbers in self._sections())

    @describe_data
    @describe_new_costs
    def predict_proba(self, X: "TableLike", *, priors: "PriorsLike | None" = None) -> Array:
        """Estimate the probability of each class or, after a fit on costs without labels, of its being the cheapest.

        Parameters
        ----------
        X
        priors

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
        >>> model.predict_proba([[5]], priors={"bad": 0.1}).round(2).tolist()
        [[0.1, 0.9]]
        """
        model = self._fitted()
        self._risk(model).require_classes("predict_proba")
        check_order_for_caller(self.classes_)
        table = self._same_table(model, X)
        call = self._call(model, X, table, priors=priors)
        return self._over(model, table, lambda batch, span: call.over(span).chances(batch))

    @describe_data
    @describe_new_costs
    def expected_costs(
        self,
        X: "TableLike",
        *,
        cost_matrix: "LabelledLike | None" = None,
        costs: "LabelledLike | None" = None,
        decisions: "ArrayLike | None" = None,
        priors: "PriorsLike | None" = None,
    ) -> Array:
        """Estimate what each answer would cost for each row.

        Parameters
        ----------
        X
        cost_matrix, costs, decisions, priors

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
        call = self._call(model, X, table, cost_matrix, costs, decisions, priors)
        call.require_prices_by_class()
        if model.matrix is None and call.matrices is None and call.fitted.floor is None and not call.fitted.is_logged:
            raise ValueError(
                "This model is from release 1.0, and knows only each answer's cost above the cheapest, which "
                "decision_function gives. For expected_costs, pass a cost_matrix or costs, or fit it again."
            )
        return self._over(model, table, lambda batch, span: call.over(span).expected(batch))

    @describe_limits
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
        priors: "PriorsLike | None" = None,
        capacity: "CapacityLike | None" = None,
        budget: float | None = None,
        spend: "LabelledLike | None" = None,
    ) -> Array:
        """Give each row the answer of least expected cost, with the fitted costs or with new ones.

        Under a capacity or a budget, the answers have the least expected cost in all; `decisions.assign` also gives
        the prices of those limits. Whatever is passed, the promises of `at_most` are kept, or an error names them.

        Parameters
        ----------
        X, allowed
        cost_matrix, costs, decisions, priors
        capacity, budget, spend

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
        if all(term is None for term in (cost_matrix, costs, decisions, priors, capacity, budget, spend)):
            return super().predict(X, allowed=allowed)
        model = self._fitted()
        table = self._same_table(model, X)
        call = self._call(model, X, table, cost_matrix, costs, decisions, priors)
        call.require_prices_by_class()
        call.require_promises_kept(model.classes)
        mask = as_allowed(allowed, table.shape[0], call.answers, X=X)
        limits = as_limits(capacity, budget, spend, table.shape[0], call.answers, X=X)

        def task(batch: Batch, span: slice) -> Array:
            part = call.over(span)
            method = part.decide if limits is None else part.costs_to_assign
            return method(batch, None if mask is None else mask[span].copy())

        results = self._over(model, table, task)
        if limits is None:
            return call.answers[results]
        try:
            return call.answers[within_limits(usable_costs(results, None), limits, call.answers).answers]
        except ValueError as error:
            if call.fitted.support is not None:
                raise ValueError(f"{error} A row cannot get an answer that the log never tried on its like.") from None
            if call.fitted.promises is None:
                raise
            raise ValueError(f"{error} The promises of at_most rule out some answers for some rows.") from None

    def _call(
        self,
        model: Model,
        X: Any,
        table: Table,
        cost_matrix: Any = None,
        costs: Any = None,
        decisions: Any = None,
        priors: Any = None,
    ) -> Call:
        risk = self._risk(model)
        call = Call.at_costs(risk, model, X, table.shape[0], cost_matrix, costs, decisions)
        if priors is None:
            return call
        return call.at_priors(
            priors, model, self.classes_, lambda: self._over(model, table, lambda batch, _: risk.chances(batch))
        )

    def _judge(self, model: Model, X: Any, table: Table, costs: Any) -> Judge:
        if costs is None and self._deciding_risk(model) is None:
            return super()._judge(model, X, table, costs)
        risk = self._risk(model)
        call = Call.at_costs(risk, model, X, table.shape[0], costs, None, None, called="costs")
        call.require_promises_kept(model.classes)

        def merits(batch: Batch, span: slice = slice(None)) -> Array:
            return -call.over(span).wrapped.regrets(batch, risk.chances(batch))

        decoder = (lambda span: model.decoder) if costs is None else call.over
        if costs is None and model.matrix is None:
            ranks = merits if risk.support is None else lambda batch, span: risk.scores(batch, None)
            return Judge(call.answers, decoder, ranks, merits, None, "cost")
        matrices = risk.prices.matrix[None] if call.matrices is None else call.matrices
        return Judge(call.answers, decoder, merits, risk.chances, matrices, "cost")

    def _tasks(self, model: Model) -> tuple[Array, dict[str, Task]]:
        truths, tasks = super()._tasks(model)
        if not self._has_risk(model) or not (risk := self._risk(model)).is_compiled or risk.is_logged:
            return truths, tasks

        def scores_at_costs(batch: Batch, allowed: Array | None) -> Array:
            assert batch.tape is not None
            costs = batch.tape.input(COSTS, len(risk.truths), len(model.classes), dtype=np.float64)
            batch.holds(are_costs, costs)
            return Call.of_fitted_answers(risk, model.classes, costs).scores(batch, allowed)

        return risk.truths, tasks | {CHANCES: lambda batch, _: risk.chances(batch), SCORES_AT_COSTS: scores_at_costs}

    def _costs_to_assign(self, model: Model, table: Table, targets: Targets) -> Array:
        """For rows that are about to be charged, and whose answers are limited."""
        call = self._call_for(model, targets)
        return self._over(model, table, lambda batch, span: call.over(span).costs_to_assign(batch, None))

    def _call_for(self, model: Model, targets: Targets) -> Call:
        """With any costs of these rows that are known before they are answered."""
        known = targets.row_costs()
        decisions = None if known is None else model.classes
        return Call.at_costs(self._risk(model), model, None, len(targets.index), None, known, decisions)

    def _decoder_for(self, model: Model, targets: Targets) -> Callable[[slice], Decoder]:
        if targets.row_matrices() is None or self._risk(model).is_logged:
            return super()._decoder_for(model, targets)
        return self._call_for(model, targets).over
