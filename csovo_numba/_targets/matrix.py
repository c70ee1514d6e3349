"""Cost matrices, bare or labelled, aligned with the classes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._records.record import Record, expect
from .._runtime.arrays import Array
from .._tables.arrays import Axes
from .._tables.frames import has_numbered_columns, is_frame, is_pandas
from .labels import as_classes, distinct_labels, infer_classes, label_array, positions, respell, show, sort_key
from .matrix_frames import Parts, frame_parts, long_form
from .mistaken import require_answers
from .numbers import as_costs


@dataclass(frozen=True, eq=False)
class CostMatrix(Record, tag="cost_matrix"):
    """`values[t, k]` is the cost of answering `classes[k]` when the label is `truths[t]`."""

    values: Array
    truths: Array
    classes: Array

    def as_dict(self) -> dict[Any, dict[Any, float]]:
        answers = self.classes.tolist()
        return {truth: dict(zip(answers, row)) for truth, row in zip(self.truths.tolist(), self.values.tolist())}

    def check(self) -> None:
        expect(self.truths.ndim == self.classes.ndim == 1, "the cost matrix")
        expect(self.values.shape == (len(self.truths), len(self.classes)), "the cost matrix")
        expect(self.values.dtype == np.float64 and (self.values > -np.inf).all(), "the cost matrix")


def as_matrix(
    given: Any, labels: Array | None, classes: Array | None, name: str = "cost_matrix", fitted: CostMatrix | None = None
) -> CostMatrix:
    """Read `cost_matrix`, given the labels in y and the `classes` setting, either of which may be absent.

    For a model that is `fitted`, those are its true classes and the argument `decisions`.
    """
    _require_wide_form(name, given)
    named = _named_parts(given, labels, classes, name, fitted)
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
    if not is_bare(given):
        matrix = as_matrix(given, fitted.truths, answers, name, fitted)
        rows = positions("classes_", fitted.truths, matrix.truths, f"the rows of {name}")
        if answers is None and set(matrix.classes.tolist()) == set(fitted.classes.tolist()):
            answers = fitted.classes
        answers = matrix.classes if answers is None else answers
        columns = positions("decisions", answers, matrix.classes)
        return np.ascontiguousarray(matrix.values[None, rows][..., columns]), answers
    _require_wide_form(name, given)
    values = as_costs(name, given)
    n_truths = len(fitted.truths)
    if answers is None:
        answers = fitted.classes if values.shape[-1:] == fitted.classes.shape else fitted.truths
    if values.shape not in ((n_truths, len(answers)), (n_rows, n_truths, len(answers))):
        hint = " Name any other decisions with decisions=." if name == "cost_matrix" else ""
        raise ValueError(
            f"{name} must have shape ({n_truths}, {len(answers)}), or ({n_rows}, {n_truths}, {len(answers)}) for "
            f"one matrix a row, got {values.shape}.{hint}"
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


def _require_wide_form(name: str, given: Any) -> None:
    is_records = isinstance(given, list | tuple) and len(given) > 0 and isinstance(given[0], Mapping)
    has_levels = is_pandas(given) and given.index.nlevels > 1
    if is_records or (has_levels and given.shape[1:] in ((), (1,))):
        raise long_form(name)


def _named_parts(
    given: Any, labels: Array | None, classes: Array | None, name: str, fitted: CostMatrix | None
) -> tuple[Array, Array, Array] | None:
    """The values, row labels and column labels, or None for a bare matrix."""
    if not is_labelled(given):
        return None
    seen = None if labels is None else distinct_labels(labels)
    known = [] if seen is None else seen.tolist()
    listed = [] if classes is None else classes.tolist()
    if isinstance(given, Mapping):
        cells, rows, columns, transposed_by = _mapping_parts(name, given)
    else:
        cells, rows, columns, transposed_by = frame_parts(name, given, known, listed)
    answers = respell(as_classes(f"the columns of {name}", label_array(columns)), [classes, seen])
    if rows is None and has_numbered_columns(given):
        if not set(listed or known) <= set(columns):
            return None  # a frame with no labels of its own
        rows = list(range(len(cells)))
    elif rows is None:
        if len(cells) > len(answers) or answers.tolist() != (listed or sorted(known, key=sort_key)):
            raise ValueError(
                f"{name} names its columns {show(answers)} but not its rows, so their order is unknown. Give it an "
                "index or a first column of true labels, called 'true', or pass the same order as classes=."
            )
        rows = answers[: len(cells)].tolist()
    truths = as_classes(name, respell(as_classes(f"the rows of {name}", label_array(rows)), [classes, seen]))
    answers = as_classes(name, respell(answers, [classes, truths]))
    axes = Axes(truths.tolist(), answers.tolist())
    values = as_costs(name, cells, axes)
    if transposed_by is not None and not _is_symmetric(values, axes):
        raise ValueError(
            f"{name} has an axis called {transposed_by!r}, but its rows must be the true labels, and its columns the "
            "answers. Either transpose it or, if it does stand that way, change that name."
        )
    meant = {*known, *listed, *([] if fitted is None else fitted.classes.tolist())}
    require_answers(name, values, axes.columns, meant, "classes" if fitted is None else "decisions")
    return values, truths, answers


def _is_symmetric(values: Array, axes: Axes) -> bool:
    if set(axes.rows) != set(axes.columns):
        return False
    square = values[:, [axes.columns.index(label) for label in axes.rows]]
    return np.array_equal(square, square.T)


def is_labelled(given: Any) -> bool:
    return isinstance(given, Mapping) or is_frame(given)


def is_bare(given: Any) -> bool:
    """Whether costs have no labels, or only a frame's default ones, so that they follow the order of the classes."""
    return has_numbered_columns(given) if is_frame(given) else not is_labelled(given)


def _mapping_parts(name: str, given: Mapping[Any, Any]) -> Parts:
    if not given or not all(isinstance(row, Mapping) for row in given.values()):
        raise ValueError(f"{name} as a dict must be nested: {{true label: {{predicted label: cost}}}}.")
    columns = list(dict.fromkeys(answer for row in given.values() for answer in row))
    for truth, row in given.items():
        if lacking := [answer for answer in columns if answer not in row]:
            raise ValueError(f"{name}[{truth!r}] has no cost for {lacking[0]!r}; it has {list(row)}.")
    return Parts([[row[answer] for answer in columns] for row in given.values()], list(given), columns)
