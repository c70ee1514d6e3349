"""Labels of any type, and their positions among the classes."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._runtime.arrays import Array
from .._tables.arrays import as_array, refuse
from .._tables.cells import is_blank_word, is_missing, loose_spelling, tidied

MOST_CLASSES = 20_000  # their 0/1 matrix takes 3 GB
MOST_PAIRED_CLASSES = 1000  # they have half a million pairs
_LONGEST_PADDED = 32  # characters; in a plain array of text, each cell takes the room of the longest


def label_array(labels: Sequence[Any]) -> Array:
    """Labels in a plain dtype if they are all of one kind, else as objects, so that 1 never becomes "1"."""
    labels = [label.item() if isinstance(label, np.number | np.bool_ | np.str_) else label for label in labels]
    kinds = set(map(type, labels))
    is_short_text = kinds in ({str}, {bytes}) and max(map(len, labels)) <= _LONGEST_PADDED
    if kinds <= {int, float} or kinds == {bool} or is_short_text:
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


def require_few_classes(n_classes: int, most: int) -> None:
    if n_classes > most:
        raise ValueError(
            f"There are {n_classes:,} classes, but this method takes at most {most:,}."
            + (f" FilterTree and CostTree take {MOST_CLASSES:,}." if most < MOST_CLASSES else "")
        )


def distinct_labels(labels: Array) -> Array:
    """In the order in which they first occur."""
    if labels.dtype.kind == "O":
        return label_array(list(dict.fromkeys(labels.tolist())))
    return labels[np.sort(np.unique(labels, return_index=True)[1])]


def sorted_labels(name: str, labels: Array) -> Array:
    """The distinct labels, for use as classes."""
    try:
        distinct = np.unique(distinct_labels(labels) if labels.dtype.kind == "O" else labels)
    except TypeError:
        raise ValueError(f"{name} mixes label types that have no order; list them with classes=.") from None
    return _spelt_once(name, labels, distinct) if distinct.dtype.kind in "UO" else distinct


def _spelt_once(name: str, labels: Array, distinct: Array) -> Array:
    """Texts that look the same are one class. Those that differ only a little, as "a" and "A" do, may be one or two."""
    kept: dict[Any, Any] = {}
    for label in distinct.tolist():
        if not isinstance(label, str):
            kept[label] = label
            continue
        if is_blank_word(label) and tidied(label) not in ("None", "NA"):  # those are common classes too
            raise ValueError(
                f"{name} has the blank or missing label {label!r} at row {labels.tolist().index(label)}. "
                "Drop such rows or, if it is a class, list them all with classes=."
            )
        twin = kept.setdefault(loose_spelling(label), label)
        if tidied(twin) != tidied(label):
            raise ValueError(
                f"{name} has both {twin!r} and {label!r}. List the classes with classes=: "
                "one of these two if they are the same, and both if they differ."
            )
        if label == tidied(label):
            kept[loose_spelling(label)] = label
    return distinct if len(kept) == len(distinct) else np.unique(label_array(list(kept.values())))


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


def positions(name: str, labels: Array, classes: Array, among: str = "the classes", loosely: bool = False) -> Array:
    """Where each label stands in `classes`. Matched `loosely`, "Yes " is "yes", unless it may be another class too."""
    distinct: list[Any]
    if _are_small_numbers(labels):
        distinct, inverse = list(range(int(labels.max()) + 1)), labels
    elif labels.dtype.kind == "O":
        numbers: dict[Any, int] = {}
        inverse = np.array([numbers.setdefault(label, len(numbers)) for label in labels.tolist()])
        distinct = list(numbers)
    else:
        unique, inverse = np.unique(labels, return_inverse=True)
        distinct = unique.tolist()
    place = {label: position for position, label in enumerate(classes.tolist())}
    for spelling in (tidied, loose_spelling) if loosely else ():
        if strays := [label for label in distinct if label not in place and isinstance(label, str)]:
            spelt = _by_spelling([label for label in classes.tolist() if isinstance(label, str)], spelling)
            place |= {label: place[spelt[spelling(label)]] for label in strays if spelling(label) in spelt}
    found = np.array([place.get(label, -1) for label in distinct], np.intp)[inverse]
    if found.min() < 0:
        row = int(found.argmin())
        unknown = labels[row : row + 1].tolist()[0]
        kind = "blank" if isinstance(unknown, str) and not tidied(unknown) else "unknown"
        message = f"{name} has the {kind} label {unknown!r} at row {row}; {among} are {show(classes)}."
        if isinstance(unknown, int) and classes.dtype.kind == "U":
            message += " Parts of scikit-learn, such as cross_val_predict, replace labels by numbers"
            message += "; give those a bare matrix."
        raise ValueError(message)
    return found


def _by_spelling(labels: list[Any], spelling: Callable[[Any], Any]) -> dict[Any, Any]:
    """The labels under their spellings, but for those that share one."""
    alike: dict[Any, list[Any]] = {}
    for label in labels:
        alike.setdefault(spelling(label), []).append(label)
    return {key: twins[0] for key, twins in alike.items() if len(twins) == 1}


def show(labels: Array) -> str:
    return str(labels[:12].tolist())[:-1] + (", ...]" if len(labels) > 12 else "]")


def respell(names: Array, known: Sequence[Array | None]) -> Array:
    """Names from a table's header, with "1", "True" or "Low" turned back into the label that a file spelt so."""
    groups = [group.tolist() for group in known if group is not None]
    exact = {label for group in groups for label in group}
    spelt = {key: label for group in reversed(groups) for key, label in _by_spelling(group, _spelling).items()}
    strays = _by_spelling(names.tolist(), _spelling)  # names that a header tells apart stay apart
    changes = {name: spelt[key] for key, name in strays.items() if key in spelt and name not in exact}
    return label_array([changes.get(name, name) for name in names.tolist()])


def key_places(who: str, keys: list[Any], labels: Array, among: str = "the answers") -> list[int]:
    """Where each key of a dict stands among the labels. `who` starts the message about one that is missing."""
    places = {label: position for position, label in enumerate(labels.tolist())}
    spelt = respell(label_array(keys), [labels]).tolist() if keys else []
    for key, label in zip(keys, spelt):
        if label not in places:
            raise ValueError(f"{who} {key!r}, but {among} are {show(labels)}.")
    return [places[label] for label in spelt]


def _spelling(label: Any) -> Any:
    text = str(label).strip()
    try:
        return float(text) if len(text) < 16 and text.lower() != "nan" else text
    except ValueError:
        return text.lower() if text.lower() in ("true", "false") else loose_spelling(text)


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
