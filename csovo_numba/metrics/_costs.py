"""The mean cost of predictions, alone and as a scorer."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np

from .._core.sklearn import last_step, metadata_request, predict_knowing
from .._help.estimators import describe_data
from .._help.metrics import describe_metric
from .._help.types import ArrayLike, Classifier, LabelledLike, TableLike
from .._showing.text import setting
from .._tables.frames import is_frame
from .._targets import labels
from .._targets.forms import OwnForm
from .._targets.known import is_known
from .._targets.matrix import is_labelled
from .._targets.order import other_order, require_columns_in_order, require_one_order, require_one_row_order
from .._targets.targets import as_targets
from ._counts import all_labels


@describe_metric
@describe_data
def mean_cost(
    y_true: ArrayLike | None,
    y_pred: ArrayLike,
    cost_matrix: LabelledLike | None = None,
    *,
    costs: LabelledLike | None = None,
    classes: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """The mean cost of some predictions. With labels alone, it is the error rate.

    Parameters
    ----------
    y_true : array-like of shape (n_rows,) or None
        The true labels. It may be None if `costs` is a table, or be that table itself.
    y_pred, cost_matrix
    costs
    classes : array-like, default=None
        The labels, in the order of a bare cost matrix or of the columns of `costs`. By default they come from labelled
        costs, or else are the sorted labels.
    sample_weight

    Returns
    -------
    float
        The mean cost of a row, in your units.

    Examples
    --------
    >>> from csovo_numba import metrics
    >>> costs = {"ok": {"ok": 0, "fraud": 1}, "fraud": {"ok": 20, "fraud": 0}}
    >>> metrics.mean_cost(["ok", "ok", "fraud", "fraud"], ["ok", "fraud", "ok", "fraud"], costs)  # (1 + 20) / 4
    5.25
    """
    predicted = labels.as_labels("y_pred", y_pred)
    require_one_row_order(y_true=y_true, y_pred=y_pred, costs=costs, sample_weight=sample_weight)
    is_guessed = classes is None and not _are_named(cost_matrix, costs)
    if is_guessed and y_true is not None and _are_labels(y_true):
        seen = all_labels(labels.as_labels("y_true", y_true), predicted)
        if cost_matrix is not None and 0 in seen.tolist():  # class numbers, of which a sample may lack some
            numbers = np.arange((_shape(cost_matrix) or (0,))[-1])
            seen = numbers if set(seen.tolist()) <= set(numbers.tolist()) else seen
        classes = seen if costs is None or _shape(costs)[1:] == seen.shape else None
        if classes is not None and (cost_matrix is not None or costs is not None):
            require_one_order(other_order(y_true, classes), classes, "cost_matrix" if costs is None else "costs")
    targets = as_targets(len(predicted), y_true, costs, cost_matrix, classes, sample_weight, other="y_pred")
    if is_guessed and costs is not None and targets.has_labels:
        require_columns_in_order(targets.table, targets.labels(), targets.classes)
    return targets.mean(targets.paid(labels.positions("y_pred", predicted, targets.classes, loosely=True)))


class CostScorer:
    """A scorer for scikit-learn's `scoring=`: minus the mean cost, so that higher is better.

    With a `cost_matrix`, or costs for each row, it scores any classifier. With neither, it uses the costs that one of
    this library's estimators was fitted with, and refuses any other rather than fall back on the error rate. It
    pickles, and asks for routed `costs` and `sample_weight`.

    Parameters
    ----------
    cost_matrix : array-like, nested dict or data frame, default=None
        What each prediction costs for each true class, as `cost_matrix[true][predicted]`. A dict or a frame is read by
        its labels, and a bare array follows `classes`.
    classes : array-like, default=None
        The labels, in the order of a bare cost matrix or of the columns of `costs`. None takes the estimator's.

    Examples
    --------
    >>> from csovo_numba import CSOVO, metrics
    >>> model = CSOVO().fit([[1], [9]], [0, 1])
    >>> scorer = metrics.CostScorer([[0, 1], [20, 0]])
    >>> scorer(model, [[1], [1]], [0, 1])  # the second row is wrong, and costs 20
    -10.0
    """

    _sign = -1  # this, `_kwargs` and `_score_func` are what TunedThresholdClassifierCV takes from a scorer
    _kwargs: ClassVar[dict[str, Any]] = {}

    def __init__(self, cost_matrix: LabelledLike | None = None, *, classes: ArrayLike | None = None) -> None:
        self.cost_matrix = cost_matrix
        self.classes = classes

    @describe_data
    def __call__(
        self,
        estimator: Classifier,
        X: TableLike,
        y: ArrayLike | None = None,
        *,
        costs: LabelledLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> float:
        """Score a fitted classifier on some rows.

        Parameters
        ----------
        estimator : classifier
            A fitted classifier, pipeline or search.
        X, y, costs, sample_weight

        Returns
        -------
        float
            Minus the mean cost of its predictions.
        """
        final: Any = estimator
        while hasattr(final, "steps") or hasattr(final, "best_estimator_"):
            final = final.steps[-1][1] if hasattr(final, "steps") else final.best_estimator_
        if isinstance(costs, OwnForm) and hasattr(final, "_same_targets"):  # a log, which is modelled from X
            final, X = last_step(estimator, X)
            return float(final.score(X, y, costs=costs, sample_weight=sample_weight))
        predicted = np.asarray(predict_knowing(estimator, X, costs if is_known(costs) else None))
        if self.cost_matrix is None and self.classes is None and hasattr(final, "_same_targets"):
            targets = final._same_targets(final._fitted(), X, len(predicted), y, costs, sample_weight)
            return -targets.mean(targets.paid(labels.positions("y_pred", predicted, targets.classes)))
        self._require_costs(y, costs)
        require_one_row_order(X=X, y=y, costs=costs, sample_weight=sample_weight)
        classes: Any = self.classes
        if classes is None and not _are_named(self.cost_matrix, costs):
            classes = getattr(final, "decisions_", getattr(final, "classes_", None))
            classes = None if classes is None else np.asarray(classes)
            if classes is not None and self.cost_matrix is not None and not labels.is_sorted(classes):
                raise ValueError(
                    "The estimator's classes are not sorted; say which order cost_matrix follows with classes=."
                )
            if classes is not None and _are_labels(y):
                require_one_order(other_order(y, classes), classes, "cost_matrix" if costs is None else "costs")
        return -mean_cost(y, predicted, self.cost_matrix, costs=costs, classes=classes, sample_weight=sample_weight)

    def _score_func(self, y_true: Any, y_pred: Any, costs: Any = None, sample_weight: Any = None) -> float:
        self._require_costs(y_true, costs)
        classes = self.classes
        return mean_cost(y_true, y_pred, self.cost_matrix, costs=costs, classes=classes, sample_weight=sample_weight)

    def _require_costs(self, y: Any, costs: Any) -> None:
        if self.cost_matrix is None and costs is None and _are_labels(y):
            raise ValueError(
                "CostScorer has no costs for this estimator: give it a cost_matrix, or route costs= to it."
            )

    def _get_metadata_request(self) -> Any:
        """What scikit-learn 1.7 and earlier call when they tune a threshold."""
        return self.get_metadata_routing()

    def get_metadata_routing(self) -> object:
        """Tell scikit-learn's metadata routing what to pass on. It is for scikit-learn to call.

        Returns
        -------
        sklearn.utils.metadata_routing.MetadataRequest
            A request for `costs` and `sample_weight`.
        """
        return metadata_request(self, {"score": ["costs", "sample_weight"]}, {})

    def _accept_sample_weight(self) -> bool:  # a search asks this when routing is off
        return True

    def __repr__(self) -> str:
        given = [f"{name}={setting(value)}" for name, value in vars(self).items() if value is not None]
        return f"CostScorer({', '.join(given)})"


def _shape(given: Any) -> tuple[int, ...]:
    return np.shape(given)


def _are_labels(y: Any) -> bool:
    """A y of several columns holds costs."""
    return _shape(y)[1:] in ((), (1,))


def _are_named(cost_matrix: Any, costs: Any) -> bool:
    return is_labelled(cost_matrix) or is_frame(costs) or is_known(costs)
