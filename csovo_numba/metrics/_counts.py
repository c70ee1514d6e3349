"""Measures that count right and wrong predictions, whatever they cost."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from .._help.estimators import describe_data
from .._help.metrics import describe_metric
from .._help.types import ArrayLike, Average, Label, NumberOrArray
from .._runtime import settings
from .._runtime.arrays import Array
from .._targets import labels
from .._targets.numbers import as_weights
from .._targets.order import require_one_row_order


def all_labels(true: Array, predicted: Array) -> Array:
    own = [labels.sorted_labels(name, given).tolist() for name, given in (("y_true", true), ("y_pred", predicted))]
    return labels.sorted_labels("y_true with y_pred", labels.label_array(own[0] + own[1]))


def _confusion(y_true: Any, y_pred: Any, classes: Any, sample_weight: Any) -> tuple[Array, Array]:
    true, predicted = labels.as_labels("y_true", y_true), labels.as_labels("y_pred", y_pred)
    require_one_row_order(y_true=y_true, y_pred=y_pred, sample_weight=sample_weight)
    if len(true) != len(predicted):
        raise ValueError(f"y_true has {len(true)} labels, but y_pred has {len(predicted)}.")
    if classes is None:
        classes = all_labels(true, predicted)
        labels.refuse_continuous("y_true or y_pred", classes)
    classes = labels.as_classes("classes", classes)
    labels.require_few_classes(len(classes), labels.MOST_CLASSES)
    cells = labels.positions("y_true", true, classes, loosely=True) * len(classes)
    cells += labels.positions("y_pred", predicted, classes, loosely=True)
    weight = None if sample_weight is None else as_weights(sample_weight, len(true))
    return np.bincount(cells, weight, len(classes) ** 2).reshape(len(classes), -1), classes


@describe_metric
@describe_data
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


@describe_metric
@describe_data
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
            counts, classes = np.pad(counts, (0, 1)), labels.label_array([*classes.tolist(), other])
    positive = np.arange(len(classes)) == labels.positive_position(classes, pos_label)
    sides = ((positive, positive), (~positive, positive), (positive, ~positive), (~positive, ~positive))
    return Contingency(*(counts[np.ix_(true, predicted)].sum().item() for true, predicted in sides))


def _ratio(
    recall_share: float, confusion: tuple[Array, Array], average: str | None, pos_label: Any, zero_division: float
) -> Any:
    """`tp / (tp + recall_share * fn + (1 - recall_share) * fp)`, which is each of precision, recall and F."""
    counts, classes = confusion
    if not (isinstance(zero_division, float | np.floating) and np.isnan(zero_division)):
        settings.number("zero_division", zero_division, 0, 1)
    tp = counts.diagonal().astype(np.float64)
    fp, fn = counts.sum(axis=0) - tp, counts.sum(axis=1) - tp
    if average is not None and settings.choice("average", average, ["binary", "macro", "micro"]) == "binary":
        if len(classes) > 2:
            raise ValueError(f"average='binary' needs two classes, got {labels.show(classes)}; use 'macro' or 'micro'.")
        tp, fp, fn = np.array(_contingency(counts, classes, pos_label)[:3], np.float64)[:, None]
    elif average == "micro":
        tp, fp, fn = (part.sum(keepdims=True) for part in (tp, fp, fn))
    total = tp + recall_share * fn + (1 - recall_share) * fp
    ratios = np.divide(tp, total, out=np.full(len(tp), float(zero_division)), where=total > 0)
    if average is None:
        return ratios
    return float("nan") if np.isnan(ratios).all() else float(np.nanmean(ratios))


@describe_metric
@describe_data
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


@describe_metric
@describe_data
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


@describe_metric
@describe_data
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
    share = 1 - 1 / (1 + settings.number("beta", beta, 0, 1e6) ** 2)
    return _ratio(share, _confusion(y_true, y_pred, classes, sample_weight), average, pos_label, zero_division)
