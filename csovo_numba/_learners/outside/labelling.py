"""Which labels another library's classifier is given.

Its settings may be tied to a label: class weights, `scale_pos_weight`, a monotone constraint, a threshold. So with
two classes it gets them as it would alone, whichever of them is the positive side of our problem.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ..._core.configurable import has_params, is_prefitted
from ..._core.learner import Learner
from ..._runtime.arrays import Array
from ..._tables.table import RowLabels
from ..._targets.labels import show, sort_key
from .voter import Voter

# As scikit-learn, LightGBM, CatBoost and XGBoost call them.
_CATEGORY_SETTINGS = {"categorical_features", "categorical_feature", "categorical_column", "cat_feature", "cat_column"}
_CATEGORY_SETTINGS |= {"cat_features", "feature_types"}
_CLASS_WEIGHTS = {"class_weight", "class_weights", "scale_pos_weight"}


def acts_as_alone(classifier: Any, truth: RowLabels | None) -> bool:
    """Whether it gets the labels of two classes as it would alone.

    A plain object without such settings gets 1 for the positive side, which programs that record the problems rely on.
    """
    if truth is None or len(truth.names) != 2:
        return False
    return has_params(classifier) or has_threshold(classifier) or bool(_tied_settings(classifier))


def labels_of_sides(classifier: Any, truth: RowLabels | None, rows: Array, signed: Array) -> Array:
    """The labels for the negative and the positive side of a binary problem."""
    if truth is None or not acts_as_alone(classifier, truth):
        return np.arange(2)
    labels = labels_of_classes(classifier, truth.names)
    first_is_positive = np.sum(np.sign(signed) * (1 - 2 * truth.places[rows])) >= 0
    return labels[::-1] if first_is_positive else labels


def labels_of_classes(classifier: Any, names: Array) -> Array:
    """The classes' own names if its settings refer to any; else 0, 1, 2, ... in their sorted order."""
    return names if _names_a_label(classifier, names) else _ranks(names)


def fit_on_labels(classifier: Any, fit: Callable[[Array], Any], names: Array, places: Array) -> Voter:
    """`fit` a copy of the classifier on `names[places]` or, if it refuses those, on 0, 1, 2, ..., as XGBoost needs."""
    try:
        return Voter(fit(names[places]), names)
    except ValueError:
        present = np.unique(places)
        codes = np.full(len(names), -1)
        codes[present] = _ranks(names[present])
        were_plain = names.dtype.kind in "iu" and np.array_equal(codes[present], names[present])
        if were_plain or isinstance(_settings(classifier).get("class_weight"), Mapping):
            raise
        return Voter(fit(codes[places]), codes)


def _ranks(names: Array) -> Array:
    try:
        order = sorted(range(len(names)), key=lambda place: sort_key(names[place]))
    except TypeError:  # they have no order
        return np.arange(len(names))
    return np.argsort(order)


def _params(classifier: Any) -> dict[str, Any]:
    return classifier.get_params() if has_params(classifier) else getattr(classifier, "__dict__", {})


def _settings(classifier: Any) -> dict[str, Any]:
    """By their own names, those of a pipeline's steps too."""
    return {name.split("__")[-1]: value for name, value in _params(classifier).items() if value is not None}


def _names_a_label(classifier: Any, names: Array) -> bool:
    settings = _settings(classifier)
    labels = set(names.tolist())
    if scorer := settings.get("scoring"):  # as a search or a tuned threshold has
        settings = {"pos_label": 1, **settings, **getattr(scorer, "_kwargs", {})}
        settings["cost_matrix"] = getattr(scorer, "cost_matrix", None)
    names_the_positive = "pos_label" in settings and settings["pos_label"] in labels
    return names_the_positive or any(_is_keyed_by(value, labels) for value in settings.values())


def _is_keyed_by(value: Any, labels: set[Any]) -> bool:
    """Whether it is a dict by label, or holds one, as a search's grid may."""
    if isinstance(value, Mapping):
        return bool(value) and (value.keys() <= labels or _is_keyed_by(list(value.values()), labels))
    return isinstance(value, list | tuple) and any(_is_keyed_by(item, labels) for item in value)


def names_categories(classifier: Any) -> bool:
    """Whether its settings say that some columns of X hold categories. It must then get those as they are."""
    values = (value for name, value in _settings(classifier).items() if name in _CATEGORY_SETTINGS)
    return any(
        value not in ("auto", "from_dtype", "warn", "") if isinstance(value, str) else np.size(value)
        for value in values
    )


def frozen_parts(classifier: Any) -> list[Any]:
    """The parts that are already fitted, and so must get X as they were fitted on it."""
    return [part for part in _params(classifier).values() if is_prefitted(part)]


def holds_frozen_classifier(classifier: Any) -> bool:
    return any(hasattr(part, "classes_") for part in frozen_parts(classifier))


def require_no_frozen_classifier(classifier: Any) -> None:
    """For a reduction's problems, whose labels are not those that it learnt."""
    if holds_frozen_classifier(classifier):
        raise ValueError(
            "learner holds a frozen classifier, which cannot learn a reduction's problems. "
            "Use its probabilities instead, in MinimumRisk(Pretrained(model))."
        )


def balances_classes(classifier: Any) -> bool:
    """Then its probabilities are those of a world in which all classes are equally common."""
    settings = _settings(classifier)
    return any(settings.get(name) for name in ("is_unbalance", "auto_class_weights")) or isinstance(
        settings.get("class_weight"), str
    )


def weighs_classes(classifier: Any) -> bool:
    return balances_classes(classifier) or bool(_tied_settings(classifier).keys() & _CLASS_WEIGHTS)


def has_threshold(classifier: Any) -> bool:
    """Whether it has a setting that moves its answers away from its likeliest class."""
    if isinstance(classifier, Learner):  # a user's own may call any setting so
        return False
    if hasattr(classifier, "steps"):
        return has_threshold(classifier.steps[-1][1])
    if hasattr(classifier, "best_threshold_"):
        return True
    params = classifier.get_params(deep=False) if has_params(classifier) else _settings(classifier)
    return any(params.get(name) is not None for name in ("threshold", "thresholds"))


def require_no_lost_settings(classifier: Any, truth: RowLabels | None) -> None:
    """For binary problems: settings that are tied to a label, and cannot mean there what they say."""
    if truth is None:
        return
    tied = _tied_settings(classifier)
    if len(truth.names) > 2:
        if getattr(classifier, "threshold", None) not in (None, "auto", 0.5):
            tied["threshold"] = classifier.threshold
        cause = "it is trained on binary problems, whose labels 0 and 1 stand for other classes each time"
    else:
        cause = f"the classes are {show(truth.names)}, which it gets as 0 and 1 in sorted order"
        tied = {name: value for name, value in tied.items() if name in ("class_weight", "pos_label")}
        if _names_a_label(classifier, truth.names):
            return
    for name, value in tied.items():
        raise ValueError(f"learner has {name}={value!r}, but {cause}. Say what mistakes cost in cost_matrix instead.")


def require_no_overruled_settings(classifier: Any) -> None:
    """For probabilities: settings that would move the classifier's own answers, which nobody asks for."""
    if has_threshold(classifier):
        found = "a threshold of its own, which would be ignored"
    elif _tied_settings(classifier).keys() & _CLASS_WEIGHTS and not is_prefitted(classifier):
        found = "class weights, which would skew its probabilities"
    else:
        return
    raise ValueError(f"learner has {found}. Say what mistakes cost in cost_matrix instead.")


def _tied_settings(classifier: Any) -> dict[str, Any]:
    return {name: value for name, value in _settings(classifier).items() if _is_tied(name, value)}


def _is_tied(name: str, value: Any) -> bool:
    if name in ("class_weight", "class_weights"):
        return not isinstance(value, str)  # "balanced" suits any labels
    if name in ("monotonic_cst", "monotone_constraints"):
        return "1" in str(list(value.values()) if isinstance(value, Mapping) else value)  # 0 constrains nothing
    return name == "pos_label" or (name == "scale_pos_weight" and value != 1)
