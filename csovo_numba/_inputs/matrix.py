"""Cost matrices, bare or labelled, aligned with the classes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._records.record import Record, expect
from .._runtime.arrays import Array
from .frames import column_labels, frame_columns, is_frame, is_numbered
from .labels import as_classes, infer_classes, label_array, positions, respell, show, sort_key
from .numbers import as_costs


@dataclass(frozen=True, eq=False)
class CostMatrix(Record, tag="cost_matrix"):
    """`values[t, k]` is the cost of answering `classes[k]` when the label is `truths[t]`."""

    values: Array
    truths: Array
    classes: Array

    def check(self) -> None:
        expect(self.truths.ndim == self.classes.ndim == 1, "the cost matrix")
        expect(self.values.shape == (len(self.truths), len(self.classes)), "the cost matrix")
        expect(self.values.dtype == np.float64 and (self.values > -np.inf).all(), "the cost matrix")


def as_matrix(given: Any, labels: Array | None, classes: Array | None, name: str = "cost_matrix") -> CostMatrix:
    """Read `cost_matrix`, given the labels in y and the `classes` setting, either of which may be absent."""
    named = _named_parts(given, labels, classes, name)
    if named is None:
        return _bare(as_costs("cost_matrix", given), labels, classes)
    values, truths, answers = named
    rows = truths.tolist()
    columns = answers.tolist()
    if classes is None or set(classes.tolist()) == set(rows):  # then any other columns follow the true classes
        rows = rows if classes is None else classes.tolist()
        values = values[positions("classes", label_array(rows), truths)]
        truths = label_array(rows)
        classes = label_array([k for k in rows if k in columns] + [k for k in columns if k not in rows])
    elif len(answers) > len(classes):
        raise ValueError(f"{name} has the columns {show(answers)}, but classes is {show(classes)}.")
    values = values[:, positions("classes", classes, answers, f"the columns of {name}")]
    if set(truths.tolist()) <= set(classes.tolist()):
        order = np.argsort(positions("cost_matrix", truths, classes))
        values, truths = values[order], truths[order]
    return CostMatrix(np.ascontiguousarray(values), truths, classes)


def as_new_costs(given: Any, fitted: CostMatrix, n_rows: int, decisions: Any, name: str) -> tuple[Array, Array]:
    """Another matrix for a fitted model, or one for each row: values (1 or n_rows, truths, answers), and answers."""
    answers = None if decisions is None else as_classes("decisions", decisions)
    if is_labelled(given) and not (is_frame(given) and is_numbered(column_labels(given))):
        matrix = as_matrix(given, fitted.truths, answers, name)
        rows = positions("classes_", fitted.truths, matrix.truths, f"the rows of {name}")
        if answers is None and set(matrix.classes.tolist()) == set(fitted.classes.tolist()):
            answers = fitted.classes
        answers = matrix.classes if answers is None else answers
        columns = positions("decisions", answers, matrix.classes)
        return np.ascontiguousarray(matrix.values[None, rows][..., columns]), answers
    values = as_costs("cost_matrix", given)
    n_truths = len(fitted.truths)
    if answers is None:
        answers = fitted.classes if values.shape[-1:] == fitted.classes.shape else fitted.truths
    if values.shape not in ((n_truths, len(answers)), (n_rows, n_truths, len(answers))):
        raise ValueError(
            f"cost_matrix must have shape ({n_truths}, {len(answers)}), or ({n_rows}, {n_truths}, {len(answers)}) for "
            f"one matrix a row, got {values.shape}. Name any other decisions with decisions=."
        )
    return values.reshape(-1, n_truths, len(answers)), answers


def _bare(values: Array, labels: Array | None, classes: Array | None) -> CostMatrix:
    if values.ndim != 2 or not values.size:
        raise ValueError(f"cost_matrix must be a table [true, predicted], got shape {values.shape}.")
    n_truths, n_classes = values.shape
    if classes is None:
        classes = np.arange(n_classes) if labels is None else infer_classes("y", labels)
        if n_truths == len(classes) < n_classes and classes.tolist() == list(range(n_truths)):
            classes = np.arange(n_classes)
    if n_classes != len(classes) or n_truths > n_classes:
        raise ValueError(
            f"cost_matrix has shape {values.shape}, but there are {len(classes)} classes: {show(classes)}. "
            "If a class or a decision is absent from y, list them all with classes=."
        )
    return CostMatrix(values.copy(), classes[:n_truths], classes)


def _named_parts(
    given: Any, labels: Array | None, classes: Array | None, name: str
) -> tuple[Array, Array, Array] | None:
    """The values, row labels and column labels, or None for a bare matrix."""
    if not is_labelled(given):
        return None
    seen = None if labels is None else label_array(list(dict.fromkeys(labels.tolist())))
    values, rows, columns = _from_mapping(given, name) if isinstance(given, Mapping) else _from_frame(given)
    answers = respell(as_classes("the columns of cost_matrix", columns), [classes, seen])
    expected = classes if classes is not None or seen is None else label_array(sorted(seen.tolist(), key=sort_key))
    wanted = set() if expected is None else set(expected.tolist())
    if rows is None and is_numbered(column_labels(given)) and not wanted <= set(columns):
        return None  # a frame with no labels of its own
    if rows is None and not is_numbered(column_labels(given)):
        if expected is None or answers.tolist() != expected.tolist():
            raise ValueError(
                f"cost_matrix names its columns {show(answers)} but not its rows, so their order is unknown. "
                "Give it an index or a first column of true labels, or pass the same order as classes=."
            )
        rows = answers[: len(values)]
    truths = respell(
        as_classes("the rows of cost_matrix", range(len(values)) if rows is None else rows), [classes, seen]
    )
    answers = respell(answers, [classes, truths])
    return as_costs("cost_matrix", values), as_classes("cost_matrix", truths), as_classes("cost_matrix", answers)


def is_labelled(given: Any) -> bool:
    return isinstance(given, Mapping | CostMatrix) or is_frame(given)


def _from_mapping(given: Mapping[Any, Any], name: str) -> tuple[Any, Any, Any]:
    if not given or not all(isinstance(row, Mapping) for row in given.values()):
        raise ValueError("cost_matrix as a dict must be nested: {true label: {predicted label: cost}}.")
    columns = list(dict.fromkeys(answer for row in given.values() for answer in row))
    for truth, row in given.items():
        if lacking := [answer for answer in columns if answer not in row]:
            raise ValueError(f"{name}[{truth!r}] has no cost for {lacking[0]!r}.")
    values = [[row[answer] for answer in columns] for row in given.values()]
    return values, label_array(list(given)), label_array(columns)


def _from_frame(frame: Any) -> tuple[Any, Any, Any]:
    if 0 in frame.shape:
        raise ValueError(f"cost_matrix is empty: it has shape {frame.shape}.")
    columns = list(column_labels(frame))
    values = np.column_stack([np.asarray(column).astype(object) for column in frame_columns(frame)])
    if hasattr(frame, "index") and not (is_numbered(frame.index) and frame.index.name is None):
        return values, label_array(list(frame.index)), label_array(columns)
    if is_numbered(column_labels(frame)):
        return values, None, list(range(len(columns)))
    # Read from a CSV file without an index: the true labels are in the first column, if it is no class.
    first = label_array(values[:, 0].tolist())
    header = respell(label_array(columns), [first]).tolist()
    lists_classes = set(first.tolist()) <= set(header[1:]) and len(set(first.tolist())) == len(first)
    if first.dtype.kind in "Ub" or (lists_classes and len(columns) > len(first)):
        return values[:, 1:], first, label_array(columns[1:])
    return values, None, label_array(columns)
