"""Measures of predictions: cost, and precision, recall and F."""

from typing import Any, ClassVar, NamedTuple

import numpy as np

from ._core.display import setting as _setting
from ._core.sklearn import metadata_request as _metadata_request
from ._core.sklearn import predict_knowing as _predict_knowing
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


def mean_cost(
    y_true: Any,
    y_pred: Any,
    cost_matrix: Any = None,
    *,
    costs: Any = None,
    classes: Any = None,
    sample_weight: Any = None,
) -> float:
    """The mean cost of the predictions; with labels alone, the error rate.

    Costs are given as to `fit`, so `y_true` may be None beside `costs=`, or be the per-example costs itself.
    """
    predicted = _labels.as_labels("y_pred", y_pred)
    _warn_of_row_order(y_true=y_true, y_pred=y_pred, costs=costs, sample_weight=sample_weight)
    named = _are_named(cost_matrix, costs)
    if classes is None and not named and y_true is not None and np.shape(y_true)[1:] in ((), (1,)):
        seen = _all_labels(_labels.as_labels("y_true", y_true), predicted)
        if cost_matrix is not None and 0 in seen.tolist():  # class numbers, of which a sample may lack some
            numbers = np.arange((np.shape(cost_matrix) or (0,))[-1])
            seen = numbers if set(seen.tolist()) <= set(numbers.tolist()) else seen
        classes = seen if costs is None or np.shape(costs)[1:] == seen.shape else None
        if classes is not None and (cost_matrix is not None or costs is not None):
            _check_label_order(y_true, classes, "cost_matrix" if costs is None else "costs")
    targets = _as_targets(
        len(predicted), y_true, costs, cost_matrix, classes, sample_weight, other="y_pred", free_answers=True
    )
    return targets.mean(targets.paid(_labels.positions("y_pred", predicted, targets.classes)))


class CostScorer:
    """A scikit-learn scorer: minus the mean cost. It pickles, and asks for routed `costs` and `sample_weight`.

    With a `cost_matrix`, or per-example costs, it scores any classifier. With neither, it uses the costs that
    one of our estimators was fitted with, and refuses any other rather than fall back on the error rate.
    """

    _sign = -1  # this, `_kwargs` and `_score_func` are what TunedThresholdClassifierCV takes from a scorer
    _kwargs: ClassVar[dict[str, Any]] = {}

    def __init__(self, cost_matrix: Any = None, *, classes: Any = None) -> None:
        self.cost_matrix = cost_matrix
        self.classes = classes

    def __call__(self, estimator: Any, X: Any, y: Any = None, *, costs: Any = None, sample_weight: Any = None) -> float:
        final = estimator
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
            if classes is not None and np.shape(y)[1:] in ((), (1,)):
                _check_label_order(y, np.asarray(classes), "cost_matrix" if costs is None else "costs")
        return -mean_cost(y, predicted, self.cost_matrix, costs=costs, classes=classes, sample_weight=sample_weight)

    def _score_func(self, y_true: Any, y_pred: Any, costs: Any = None, sample_weight: Any = None) -> float:
        self._require_costs(y_true, costs)
        classes = self.classes
        return mean_cost(y_true, y_pred, self.cost_matrix, costs=costs, classes=classes, sample_weight=sample_weight)

    def _require_costs(self, y: Any, costs: Any) -> None:
        if self.cost_matrix is None and costs is None and np.shape(y)[1:] in ((), (1,)):
            raise ValueError(
                "CostScorer has no costs for this estimator: give it a cost_matrix, or route costs= to it."
            )

    def get_metadata_routing(self) -> Any:
        return _metadata_request(self, {"score": ["costs", "sample_weight"]}, {})

    def _accept_sample_weight(self) -> bool:  # a search asks this when routing is off
        return True

    def __repr__(self) -> str:
        given = [f"{name}={_setting(value)}" for name, value in vars(self).items() if value is not None]
        return f"CostScorer({', '.join(given)})"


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


def confusion_matrix(y_true: Any, y_pred: Any, *, classes: Any = None, sample_weight: Any = None) -> Array:
    """Counts `[true, predicted]`, in the order of `classes` or else of the sorted labels."""
    return _confusion(y_true, y_pred, classes, sample_weight)[0]


class Contingency(NamedTuple):
    """True and false positives, false and true negatives."""

    tp: float
    fp: float
    fn: float
    tn: float


def contingency_table(y_true: Any, y_pred: Any, *, pos_label: Any = None, sample_weight: Any = None) -> Contingency:
    """The counts for one class against the rest. `pos_label` is needed unless the labels are 0/1, -1/1 or booleans."""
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


def precision(
    y_true: Any,
    y_pred: Any,
    *,
    average: str | None = "binary",
    pos_label: Any = None,
    classes: Any = None,
    sample_weight: Any = None,
    zero_division: float = 0.0,
) -> Any:
    """`tp / (tp + fp)`: the share of positive predictions that are right.

    `average` is "binary" (for `pos_label`), "macro" (the mean over classes), "micro" (from pooled counts) or
    None (a value for each class). An empty denominator gives `zero_division`; "macro" skips it if that is NaN.
    """
    return _ratio(0, _confusion(y_true, y_pred, classes, sample_weight), average, pos_label, zero_division)


def recall(
    y_true: Any,
    y_pred: Any,
    *,
    average: str | None = "binary",
    pos_label: Any = None,
    classes: Any = None,
    sample_weight: Any = None,
    zero_division: float = 0.0,
) -> Any:
    """`tp / (tp + fn)`: the share of positives that are found. The options are those of `precision`."""
    return _ratio(1, _confusion(y_true, y_pred, classes, sample_weight), average, pos_label, zero_division)


def f_beta(
    y_true: Any,
    y_pred: Any,
    beta: float = 1.0,
    *,
    average: str | None = "binary",
    pos_label: Any = None,
    classes: Any = None,
    sample_weight: Any = None,
    zero_division: float = 0.0,
) -> Any:
    """The weighted harmonic mean of precision and recall, in which recall counts `beta ** 2` times as much.

    The options are those of `precision`.
    """
    share = 1 - 1 / (1 + _settings.number("beta", beta, 0, 1e6) ** 2)
    return _ratio(share, _confusion(y_true, y_pred, classes, sample_weight), average, pos_label, zero_division)
