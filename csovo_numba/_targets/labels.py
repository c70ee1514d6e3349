"""Labels of any type, and their positions among the classes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._runtime.arrays import Array
from .._tables.arrays import as_array, refuse
from .._tables.cells import is_missing, loose_spelling
from .twins import show_twins, warn_of_twins


def label_array(labels: Sequence[Any]) -> Array:
    """Labels in a plain dtype if they are all of one kind, else as objects, so that 1 never becomes "1"."""
    labels = [label.item() if isinstance(label, np.number | np.bool_ | np.str_) else label for label in labels]
    kinds = set(map(type, labels))
    if kinds <= {int, float} or kinds in ({str}, {bool}, {bytes}):
        array = np.array(labels)
        if array.tolist() == labels:
            return array
    return np.fromiter(labels, object, len(labels))


def as_labels(name: str, y: Any) -> Array:
    """A flat, non-empty array of labels, none of them missing."""
    labels = as_array(name, y)
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.ndim != 1 or not len(labels):
        raise ValueError(f"{name} must be a non-empty, flat sequence of labels, got shape {labels.shape}.")
    if labels.dtype.kind == "c":
        raise ValueError(f"Complex data not supported in {name}.")
    if labels.dtype.kind in "OT":
        values = labels.tolist()
        try:
            distinct = set(values)
        except TypeError as error:
            raise ValueError(f"Unknown label type in {name}: {error}.") from None
        if any(map(is_missing, distinct)):
            refuse(name, np.array([is_missing(value) for value in values]), "a missing label (NaN or None)", y)
        labels = label_array(values)
    if labels.dtype.kind == "f":
        refuse(name, ~np.isfinite(labels), "NaN or inf", y)
    return labels


def as_classes(name: str, classes: Any) -> Array:
    """Distinct labels, in the order given."""
    if isinstance(classes, set | frozenset):
        raise ValueError(f"{name} must have an order, which a set lacks; pass a list.")
    labels = as_labels(name, classes).copy()
    seen = set()
    for label in labels.tolist():
        if label in seen:
            raise ValueError(f"{name} names {label!r} twice.")
        seen.add(label)
    return labels


def sort_key(label: Any) -> tuple[bool, Any]:
    return isinstance(label, str), label


def is_sorted(classes: Array) -> bool:
    """Labels that have no order count as sorted."""
    keys = [sort_key(label) for label in classes.tolist()]
    try:
        return keys == sorted(keys)
    except TypeError:
        return True


def sorted_labels(name: str, labels: Array) -> Array:
    """The distinct labels, for use as classes."""
    try:
        distinct = np.unique(labels)
    except TypeError:
        raise ValueError(f"{name} mixes label types that have no order; list them with classes=.") from None
    if distinct.dtype.kind in "UO":
        warn_of_twins(distinct.tolist(), name, "classes", "list them with classes=")
    return distinct


def _are_small_numbers(labels: Array) -> bool:
    """The usual case, in which counting is much quicker than sorting."""
    return labels.dtype.kind in "iu" and labels.min() >= 0 and labels.max() < 4096


def infer_classes(name: str, labels: Array) -> Array:
    """The sorted labels, where nothing else names the classes."""
    if _are_small_numbers(labels):
        return np.flatnonzero(np.bincount(labels.astype(np.intp, copy=False))).astype(labels.dtype)
    classes = sorted_labels(name, labels)
    refuse_continuous(name, classes)
    return classes


def refuse_continuous(name: str, classes: Array) -> None:
    if classes.dtype.kind == "f" and (classes != np.round(classes)).any():
        raise ValueError(
            f"Unknown label type: {name} is continuous. If such values really are labels, list them with classes=."
        )


def positions(name: str, labels: Array, classes: Array, among: str = "the classes") -> Array:
    """Where each label stands in `classes`."""
    place = {label: position for position, label in enumerate(classes.tolist())}
    if _are_small_numbers(labels):
        distinct, inverse = np.arange(int(labels.max()) + 1), labels
    elif labels.dtype.kind == "O":
        distinct, inverse = labels, np.arange(len(labels))
    else:
        distinct, inverse = np.unique(labels, return_inverse=True)
    found = np.array([place.get(label, -1) for label in distinct.tolist()], np.intp)[inverse]
    if found.min() < 0:
        row = int(found.argmin())
        unknown = labels[row : row + 1].tolist()[0]
        raise ValueError(
            f"{name} has the unknown label {unknown!r} at row {row}; {among} are {show(classes)}."
            + _near_miss(unknown, classes)
        )
    return found


def _near_miss(unknown: Any, classes: Array) -> str:
    for label in classes.tolist():
        if isinstance(label, str) and isinstance(unknown, str) and loose_spelling(label) == loose_spelling(unknown):
            return f" Spell {show_twins(unknown, label)} alike."
    if isinstance(unknown, int) and classes.dtype.kind == "U":
        return " Parts of scikit-learn, such as cross_val_predict, replace labels by numbers; give those a bare matrix."
    return ""


def show(labels: Array) -> str:
    return str(labels[:12].tolist())[:-1] + (", ...]" if len(labels) > 12 else "]")


def respell(names: Array, known: Sequence[Array | None]) -> Array:
    """Names from a table's header, with "1" or "True" turned back into the label that a CSV file spelt so."""
    labels = [label for group in known if group is not None for label in group.tolist()]
    spelt = {_spelling(label): label for label in reversed(labels)}
    exact = set(labels)
    return label_array([name if name in exact else spelt.get(_spelling(name), name) for name in names.tolist()])


def _spelling(label: Any) -> Any:
    text = str(label).strip()
    try:
        return float(text) if len(text) < 16 and text.lower() != "nan" else text
    except ValueError:
        return text.lower() if text.lower() in ("true", "false") else text


def positive_position(classes: Array, pos_label: Any) -> int:
    """Where the positive class stands. Only 0/1, -1/1 and booleans make it plain without `pos_label`."""
    labels = classes.tolist()
    if pos_label is None:
        if not (set(labels) <= {0, 1} or set(labels) <= {-1, 1}):
            raise ValueError(f"pos_label is needed to say which of {show(classes)} is the positive class.")
        pos_label = 1
    if pos_label not in labels:
        raise ValueError(f"pos_label={pos_label!r} is not one of the classes {show(classes)}.")
    return int(labels.index(pos_label))
