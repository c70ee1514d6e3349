"""Measures of predictions: cost, and precision, recall and F."""

from __future__ import annotations

from typing import Any, ClassVar, NamedTuple

import numpy as np

from ._core.display import setting as _setting
from ._core.sklearn import metadata_request as _metadata_request
from ._core.sklearn import predict_knowing as _predict_knowing
from ._help.estimators import describe_data as _describe_data
from ._help.metrics import describe_metric as _describe
from ._help.types import ArrayLike, Average, Classifier, Label, LabelledLike, NumberOrArray, TableLike
from ._inputs import labels as _labels
from ._inputs import settings as _settings
from ._inputs.frames import is_frame as _is_frame
from ._inputs.known import is_known as _is_known
from ._inputs.matrix import is_labelled as _is_labelled
from ._inputs.numbers import as_weights as _as_weights
from ._inputs.order import check_label_order as _check_label_order
from ._inputs.order import warn_of_row_order as _warn_of_row_order
from ._inputs.targets import as_targets as _as_targets
from ._runtime.arrays import Array

__all__ = [
    "Contingency",
    "CostScorer",
    "confusion_matrix",
    "contingency_table",
    "f_beta",
    "mean_cost",
    "precision",
    "recall",
]


@_describe
@_describe_data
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
    predicted = _labels.as_labels("y_pred", y_pred)
    _warn_of_row_order(y_true=y_true, y_pred=y_pred, costs=costs, sample_weight=sample_weight)
    named = _are_named(cost_matrix, costs)
    if classes is None and not named and y_true is not None and _shape(y_true)[1:] in ((), (1,)):
        seen = _all_labels(_labels.as_labels("y_true", y_true), predicted)
        if cost_matrix is not None and 0 in seen.tolist():  # class numbers, of which a sample may lack some
            numbers = np.arange((_shape(cost_matrix) or (0,))[-1])
            seen = numbers if set(seen.tolist()) <= set(numbers.tolist()) else seen
        classes = seen if costs is None or _shape(costs)[1:] == seen.shape else None
        if classes is not None and (cost_matrix is not None or costs is not None):
            _check_label_order(y_true, classes, "cost_matrix" if costs is None else "costs")
    targets = _as_targets(
        len(predicted), y_true, costs, cost_matrix, classes, sample_weight, other="y_pred", free_answers=True
    )
    return targets.mean(targets.paid(_labels.positions("y_pred", predicted, targets.classes)))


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

    @_describe_data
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
        predicted = np.asarray(_predict_knowing(estimator, X, costs if _is_known(costs) else None))
        if self.cost_matrix is None and self.classes is None and hasattr(final, "_same_targets"):
            targets = final._same_targets(final._fitted(), X, len(predicted), y, costs, sample_weight)
            return -targets.mean(targets.paid(_labels.positions("y_pred", predicted, targets.classes)))
        self._require_costs(y, costs)
        _warn_of_row_order(X=X, y=y)
        classes = self.classes
        if classes is None and not _are_named(self.cost_matrix, costs):
            classes = getattr(final, "decisions_", getattr(final, "classes_", None))
            if classes is not None and self.cost_matrix is not None and not _labels.is_sorted(np.asarray(classes)):
                raise ValueError(
                    "The estimator's classes are not sorted; say which order cost_matrix follows with classes=."
                )
            if classes is not None and _shape(y)[1:] in ((), (1,)):
                _check_label_order(y, np.asarray(classes), "cost_matrix" if costs is None else "costs")
        return -mean_cost(y, predicted, self.cost_matrix, costs=costs, classes=classes, sample_weight=sample_weight)

    def _score_func(self, y_true: Any, y_pred: Any, costs: Any = None, sample_weight: Any = None) -> float:
        self._require_costs(y_true, costs)
        classes = self.classes
        return mean_cost(y_true, y_pred, self.cost_matrix, costs=costs, classes=classes, sample_weight=sample_weight)

    def _require_costs(self, y: Any, costs: Any) -> None:
        if self.cost_matrix is None and costs is None and _shape(y)[1:] in ((), (1,)):
            raise ValueError(
                "CostScorer has no costs for this estimator: give it a cost_matrix, or route costs= to it."
            )

    def get_metadata_routing(self) -> object:
        """Tell scikit-learn's metadata routing what to pass on. It is for scikit-learn to call.

        Returns
        -------
        sklearn.utils.metadata_routing.MetadataRequest
            A request for `costs` and `sample_weight`.
        """
        return _metadata_request(self, {"score": ["costs", "sample_weight"]}, {})

    def _accept_sample_weight(self) -> bool:  # a search asks this when routing is off
        return True

    def __repr__(self) -> str:
        given = [f"{name}={_setting(value)}" for name, value in vars(self).items() if value is not None]
        return f"CostScorer({', '.join(given)})"


def _shape(given: Any) -> tuple[int, ...]:
    return np.shape(given)


def _are_named(cost_matrix: Any, costs: Any) -> bool:
    return _is_labelled(cost_matrix) or _is_frame(costs) or _is_known(costs)


def _all_labels(true: Array, predicted: Array) -> Array:
    distinct = {*true.tolist(), *predicted.tolist()}
    return _labels.sorted_labels("y_true with y_pred", _labels.label_array(list(distinct)))


def _confusion(y_true: Any, y_pred: Any, classes: Any, sample_weight: Any) -> tuple[Array, Array]:
    true, predicted = _labels.as_labels("y_true", y_true), _labels.as_labels("y_pred", y_pred)
    _warn_of_row_order(y_true=y_true, y_pred=y_pred, sample_weight=sample_weight)
    if len(true) != len(predicted):
        raise ValueError(f"y_true has {len(true)} labels, but y_pred has {len(predicted)}.")
    if classes is None:
        classes = _all_labels(true, predicted)
        _labels.refuse_continuous("y_true or y_pred", classes)
    classes = _labels.as_classes("classes", classes)
    cells = _labels.positions("y_true", true, classes) * len(classes) + _labels.positions("y_pred", predicted, classes)
    weight = None if sample_weight is None else _as_weights(sample_weight, len(true))
    return np.bincount(cells, weight, len(classes) ** 2).reshape(len(classes), -1), classes


@_describe
@_describe_data
def confusion_matrix(
    y_true: ArrayLike, y_pred: ArrayLike, *, classes: ArrayLike | None = None, sample_weight: ArrayLike | None = None
) -> Array:
    """Count the rows by true and predicted class.

    Parameters
    ----------
    y_true, y_pred, classes
    sample_weight

    Returns
    -------
    ndarray of shape (n_classes, n_classes)
        The counts `[true, predicted]`, or the sums of the weights.

    Examples
    --------
    >>> from csovo_numba import metrics
    >>> metrics.confusion_matrix(["cat", "cat", "dog"], ["cat", "dog", "dog"]).tolist()
    [[1, 1], [0, 1]]
    """
    return _confusion(y_true, y_pred, classes, sample_weight)[0]


class Contingency(NamedTuple):
    """The four counts that `contingency_table` returns. With weights, they are sums of weights.

    Attributes
    ----------
    tp : float
        The true positives: positive rows that were predicted positive.
    fp : float
        The false positives, or false alarms: negative rows that were predicted positive.
    fn : float
        The false negatives, or misses: positive rows that were predicted negative.
    tn : float
        The true negatives: negative rows that were predicted negative.

    Examples
    --------
    >>> from csovo_numba import metrics
    >>> metrics.contingency_table([1, 1, 1, 0], [1, 0, 0, 0]).fn
    2
    """

    tp: float
    fp: float
    fn: float
    tn: float


@_describe
@_describe_data
def contingency_table(
    y_true: ArrayLike, y_pred: ArrayLike, *, pos_label: Label | None = None, sample_weight: ArrayLike | None = None
) -> Contingency:
    """Count the right and wrong predictions of one class against the rest.

    Parameters
    ----------
    y_true, y_pred, pos_label
    sample_weight

    Returns
    -------
    Contingency
        The true and false positives, and the false and true negatives.

    Examples
    --------
    >>> from csovo_numba import metrics
    >>> metrics.contingency_table(["ill", "ill", "well"], ["ill", "well", "well"], pos_label="ill")
    Contingency(tp=1, fp=0, fn=1, tn=1)
    """
    return _contingency(*_confusion(y_true, y_pred, None, sample_weight), pos_label)


def _contingency(counts: Array, classes: Array, pos_label: Any) -> Contingency:
    if len(classes) == 1:  # the positive class may be absent from a small sample
        other = 1 if pos_label is None else pos_label
        if other not in classes.tolist():
            counts, classes = np.pad(counts, (0, 1)), _labels.label_array([*classes.tolist(), other])
    positive = np.arange(len(classes)) == _labels.positive_position(classes, pos_label)
    sides = ((positive, positive), (~positive, positive), (positive, ~positive), (~positive, ~positive))
    return Contingency(*(counts[np.ix_(true, predicted)].sum().item() for true, predicted in sides))


def _ratio(
    recall_share: float, confusion: tuple[Array, Array], average: str | None, pos_label: Any, zero_division: float
) -> Any:
    """`tp / (tp + recall_share * fn + (1 - recall_share) * fp)`, which is each of precision, recall and F."""
    counts, classes = confusion
    if not (isinstance(zero_division, float | np.floating) and np.isnan(zero_division)):
        _settings.number("zero_division", zero_division, 0, 1)
    tp = counts.diagonal().astype(np.float64)
    fp, fn = counts.sum(axis=0) - tp, counts.sum(axis=1) - tp
    if average is not None and _settings.choice("average", average, ["binary", "macro", "micro"]) == "binary":
        if len(classes) > 2:
            raise ValueError(
                f"average='binary' needs two classes, got {_labels.show(classes)}; use 'macro' or 'micro'."
            )
        tp, fp, fn = np.array(_contingency(counts, classes, pos_label)[:3], np.float64)[:, None]
    elif average == "micro":
        tp, fp, fn = (part.sum(keepdims=True) for part in (tp, fp, fn))
    total = tp + recall_share * fn + (1 - recall_share) * fp
    ratios = np.divide(tp, total, out=np.full(len(tp), float(zero_division)), where=total > 0)
    if average is None:
        return ratios
    return float("nan") if np.isnan(ratios).all() else float(np.nanmean(ratios))


@_describe
@_describe_data
def precision(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    average: Average | None = "binary",
    pos_label: Label | None = None,
    classes: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    zero_division: float = 0.0,
) -> NumberOrArray:
    """The share of the positive predictions that are right: `tp / (tp + fp)`.

    Parameters
    ----------
    y_true, y_pred, average, pos_label, classes
    sample_weight
    zero_division

    Returns
    -------
    score

    Examples
    --------
    >>> from csovo_numba import metrics
    >>> metrics.precision([1, 0, 0, 0], [1, 1, 0, 0])
    0.5
    """
    return _ratio(0, _confusion(y_true, y_pred, classes, sample_weight), average, pos_label, zero_division)


@_describe
@_describe_data
def recall(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    average: Average | None = "binary",
    pos_label: Label | None = None,
    classes: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    zero_division: float = 0.0,
) -> NumberOrArray:
    """The share of the positive rows that are found: `tp / (tp + fn)`.

    Parameters
    ----------
    y_true, y_pred, average, pos_label, classes
    sample_weight
    zero_division

    Returns
    -------
    score

    Examples
    --------
    >>> from csovo_numba import metrics
    >>> metrics.recall(["a", "a", "b", "c"], ["a", "b", "b", "b"], average=None).tolist()
    [0.5, 1.0, 0.0]
    """
    return _ratio(1, _confusion(y_true, y_pred, classes, sample_weight), average, pos_label, zero_division)


@_describe
@_describe_data
def f_beta(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    beta: float = 1.0,
    *,
    average: Average | None = "binary",
    pos_label: Label | None = None,
    classes: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    zero_division: float = 0.0,
) -> NumberOrArray:
    """The F-measure: the weighted harmonic mean of precision and recall.

    Parameters
    ----------
    y_true, y_pred
    beta : float, default=1.0
        Recall counts `beta ** 2` times as much as precision.
    average, pos_label, classes
    sample_weight
    zero_division

    Returns
    -------
    score

    Examples
    --------
    >>> from csovo_numba import metrics
    >>> [round(metrics.f_beta([1, 0, 0, 0], [1, 1, 0, 0], beta), 2) for beta in (1, 2)]
    [0.67, 0.83]
    """
    share = 1 - 1 / (1 + _settings.number("beta", beta, 0, 1e6) ** 2)
    return _ratio(share, _confusion(y_true, y_pred, classes, sample_weight), average, pos_label, zero_division)
