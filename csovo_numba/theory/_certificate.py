"""A fitted model's own guarantee, evaluated on data."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .._core.estimator import Estimator
from .._features.batch import Batch
from .._help.estimators import describe_data
from .._help.types import ArrayLike, LabelledLike, TableLike
from .._runtime.arrays import Array
from .._runtime.workers import Workers
from .._showing.text import digits_for, figure, html_table, percent, text_table
from .._tables.arrays import refuse
from .._targets.labels import positions


@dataclass(frozen=True, repr=False)
class Certificate:
    """A model's guarantee on some rows, as `certificate` returns it.

    It says `cost <= bound`, where `bound` is `floor` plus the `shares`. All are means over the rows, in the units of
    your costs. Print it to see where the cost comes from.

    Attributes
    ----------
    method : str
        The name of the model's method.
    statement : str
        The theorem that holds for that method and its voting rule, or the words that it has no guarantee.
    cost : float
        What the model's predictions cost.
    floor : float
        What perfect answers would cost.
    shares : dict of str to float
        Each two-class problem's part of the bound, largest first. It is empty if there is no guarantee.
    bound : float
        The most that the theorem allows the cost to be; inf if there is no guarantee.
    holds : bool or None
        Whether the cost is within the bound, up to rounding; None if there is no guarantee.

    Examples
    --------
    >>> from csovo_numba import CSOVO, theory
    >>> model = CSOVO().fit([[1], [5], [9]], ["a", "b", "c"])
    >>> proof = theory.certificate(model, [[1], [4]], ["a", "a"])
    >>> max(proof.shares, key=proof.shares.get)  # the pair that loses the most
    'a vs b'
    """

    method: str
    statement: str
    cost: float
    floor: float
    shares: dict[str, float]

    @property
    def bound(self) -> float:
        """The most that the theorem allows the cost to be.

        Returns
        -------
        float
            `floor` plus the `shares`, or inf if there is no guarantee.
        """
        return self.floor + sum(self.shares.values()) if self.shares else np.inf

    @property
    def holds(self) -> bool | None:
        """Whether the cost is within the bound, up to rounding.

        Returns
        -------
        bool or None
            None if there is no guarantee.
        """
        if not self.shares:
            return None
        return self.cost <= self.bound + 1e-9 * (abs(self.bound) + abs(self.floor))

    def _rows(self) -> list[list[str]]:
        """A header, the two sides, and then the parts of the bound, largest first."""
        digits = digits_for([self.cost, self.bound, self.floor])
        rows = [["", "mean", ""], ["cost paid", figure(self.cost, digits), ""]]
        if self.shares:
            rows.append(["bound", figure(self.bound, digits), "holds" if self.holds else "VIOLATED"])
        rows.append(["unavoidable cost", figure(self.floor, digits), ""])
        parts = [(name, share) for name, share in self.shares.items() if share > 0]
        total = sum(share for _, share in parts)
        if len(parts) > 11:
            parts[10:] = [(f"{len(parts) - 10} others", sum(share for _, share in parts[10:]))]
        return rows + [[f"+ {name}", figure(share), percent(share / total)] for name, share in parts]

    def _notes(self) -> list[str]:
        has_parts = any(share > 0 for share in self.shares.values())
        return ["The bound is the unavoidable cost plus the parts below it."] if has_parts else []

    def __repr__(self) -> str:
        return "\n".join([f"{self.method}: {self.statement}", *text_table(self._rows()), *self._notes()])

    def _repr_html_(self) -> str:
        return html_table(self._rows(), self._notes(), title=f"{self.method}: {self.statement}")


@describe_data
def certificate(
    model: Estimator,
    X: TableLike,
    y: ArrayLike | None = None,
    costs: LabelledLike | None = None,
    *,
    sample_weight: ArrayLike | None = None,
) -> Certificate:
    """Evaluate a fitted model's own guarantee on some rows, and split it among its two-class problems.

    Parameters
    ----------
    model : estimator
        One of this library's estimators, fitted. With labels alone, its cost matrix is charged.
    X, y, costs, sample_weight

    Returns
    -------
    Certificate
        The `cost` paid, its `bound`, and each problem's part of that in `shares`. Print it.

    Examples
    --------
    >>> from csovo_numba import CSOVO, theory
    >>> model = CSOVO(cost_matrix=[[0, 2], [3, 0]]).fit([[1], [9]], [0, 1])
    >>> proof = theory.certificate(model, [[1], [1]], [0, 1])
    >>> proof.cost, proof.bound, proof.holds
    (1.5, 1.5, True)
    """
    if not isinstance(model, Estimator):
        raise ValueError(f"model must be one of this library's estimators, got a {type(model).__name__}.")
    method = type(getattr(model, "best_estimator_", model)).__name__
    fitted = model._fitted()
    table = model._same_table(fitted, X)
    targets = model._same_targets(fitted, X, table.shape[0], y, costs, sample_weight)
    decoder_for = model._decoder_for(fitted, targets)

    guarantee = decoder_for(slice(None)).guarantee(fitted.classes)
    answers = model._decide(fitted, table, targets)
    if model._answers_otherwise():
        own_answers = positions("the predictions", np.asarray(model.predict(X)), fitted.classes)
        if (own_answers != answers).any():  # the theorem is about the answers that the subclass has replaced
            guarantee, answers = None, own_answers
    cost = targets.mean(targets.paid(answers))
    if guarantee is None:
        return Certificate(method, "it has no guarantee", cost, targets.mean(targets.least()), {})
    refuse(targets.argument, np.isinf(targets.table), "inf, which has no finite bound,")
    labels = targets.labels()
    weight = targets.weight / targets.weight.sum()

    def totals(batch: Batch, span: slice) -> Array:
        """These rows' part of the floor and of each share."""
        row_costs = targets.table[targets.index[span]]
        rows = np.arange(len(batch))
        if guarantee.counts_errors:
            floor = row_costs[rows, labels[span]]
            wrong = (np.arange(row_costs.shape[1]) != labels[span, None]).astype(np.float64)
            shares = guarantee.shares(wrong, batch) * (row_costs.max(axis=1) - floor)[:, None]
        else:
            floor = row_costs.min(axis=1)
            own = guarantee if (decoder := decoder_for(span)) is fitted.decoder else decoder.guarantee(fitted.classes)
            assert own is not None
            shares = own.shares(row_costs, batch)
        return (np.column_stack([floor, shares]) * weight[span, None]).sum(axis=0)

    floor, *shares = np.sum(fitted.over(table, Workers(model.n_jobs), totals), axis=0).tolist()
    named: dict[str, float] = {}
    for name, share in zip(guarantee.names, shares, strict=True):
        named[name] = named.get(name, 0) + share
    statement = guarantee.statement
    if guarantee.counts_errors:
        statement += "; an error is charged at its row's dearest cost"
    ranked = dict(sorted(named.items(), key=lambda item: -item[1]))
    return Certificate(method, statement, cost, floor, ranked)
