"""The ways to give costs, read into one form."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._runtime.arrays import Array
from .._runtime.errors import warn_column_vector
from .._runtime.memory import require_memory
from .._tables.arrays import as_array
from .._tables.frames import column_labels, is_frame, is_pandas
from .headers import require_named, require_separated
from .known import KnownCosts, as_known, has_columns, is_known
from .labels import as_classes, as_labels, infer_classes, label_array, positions, respell, show, sorted_labels
from .matrix import CostMatrix, as_matrix, is_bare
from .mistaken import check_costs_in_y, warn_of_false_answers, warn_unless_classes
from .numbers import as_costs, as_weights
from .order import other_order, require_one_order
from .twins import warn_of_twins


@dataclass(frozen=True)
class Targets:
    """Row n pays `table[index[n], k]`, times `weight[n]`, for the answer `classes[k]`."""

    classes: Array
    table: Array
    index: Array
    weight: Array
    matrix: CostMatrix | None  # None for per-example costs, where `index` is 0, 1, 2, ...
    truth: Array | None  # for each row of the table, its label's place in `classes`, where that is known
    known: KnownCosts | None = None  # what each row of the table would have cost under each label
    outcome: Array | None = None  # for each row of the table, its label's place in `known.truths`
    own_order: Array | None = None  # of the labels in y, if it is another and `classes=` has not settled that

    def paid(self, answers: Array) -> Array:
        return self.table[self.index, answers]

    def mean(self, values: Array) -> float:
        """The weighted mean over the rows; a row of weight zero is absent, even if its value is inf."""
        present = self.weight > 0
        return float((values[present] * (self.weight[present] / self.weight.sum())).sum())

    def labels(self) -> Array:
        """Each row's true class, or else its first cheapest one."""
        return (self.table.argmin(axis=1) if self.truth is None else self.truth)[self.index]

    def true_classes(self) -> tuple[Array, Array]:
        """The true classes, which need not be answers, and each row's place among them."""
        if self.matrix is not None:
            return self.matrix.truths, self.index
        if self.known is not None and self.outcome is not None:
            return self.known.truths, self.outcome[self.index]
        return self.classes, self.labels()

    @property
    def has_labels(self) -> bool:
        return self.matrix is not None or self.known is not None or self.truth is not None

    def take(self, rows: Array) -> "Targets":
        return replace(self, index=self.index[rows], weight=self.weight[rows])


def as_targets(
    n_rows: int,
    y: Any,
    costs: Any,
    cost_matrix: Any,
    classes: Any,
    sample_weight: Any,
    *,
    other: str = "X",
    free_answers: bool = False,
) -> Targets:
    """Read labels and costs for the `n_rows` rows of the argument called `other`.

    With `free_answers`, a matrix may have true labels that are not among its answers.
    """
    labels, costs, name = _split(y, costs)
    if cost_matrix is not None and costs is not None:
        raise ValueError(f"Both cost_matrix and per-example costs (in {name}) were given; pass one kind only.")
    if labels is None and costs is None:
        raise ValueError("This call requires y to be passed, but the target y is None; pass labels or costs=.")
    if labels is not None and len(labels) != n_rows:
        raise ValueError(f"y has {len(labels)} labels, but {other} has {n_rows} rows.")
    weight = as_weights(sample_weight, n_rows)
    is_listed = classes is not None
    classes = as_classes("classes", classes) if is_listed else None
    if has_columns(cost_matrix):
        raise ValueError("cost_matrix has a column of costs in a cell. Costs that vary by row go in costs=.")
    if is_known(costs):
        return _with_known_costs(costs, labels, classes, weight)
    if costs is not None:
        table, classes = _per_example(name, costs, labels, classes)
        if len(table) != n_rows:
            raise ValueError(f"{name} has {len(table)} rows, but {other} has {n_rows} rows.")
        own_order = None if is_listed or labels is None else other_order(y, classes)
        if is_bare(costs):
            require_one_order(own_order, classes, "costs")
        truth = None if labels is None else positions("y", labels, classes)
        return Targets(classes, table, np.arange(n_rows), weight, None, truth, own_order=own_order)
    assert labels is not None
    matrix = _matrix(cost_matrix, labels, classes)
    own_order = None if is_listed else other_order(y, matrix.truths)
    if cost_matrix is not None and is_bare(cost_matrix):
        require_one_order(own_order, matrix.truths, "cost_matrix")
    index = positions(
        "y", labels, matrix.truths, "the classes" if cost_matrix is None else "the true classes of cost_matrix"
    )
    strangers = set(matrix.truths.tolist()) - set(matrix.classes.tolist())
    if strangers and not free_answers:
        raise ValueError(
            f"cost_matrix has a row for {strangers.pop()!r} but no column; its columns are {show(matrix.classes)}."
        )
    truth = None if strangers else positions("cost_matrix", matrix.truths, matrix.classes)
    return Targets(matrix.classes, matrix.values, index, weight, matrix, truth, own_order=own_order)


def _with_known_costs(costs: Any, labels: Array | None, classes: Array | None, weight: Array) -> Targets:
    if labels is None:
        raise ValueError("costs as a dict says what each true label would cost, so it needs the labels in y too.")
    known = as_known(costs, len(labels), labels, classes)
    outcome = positions("y", labels, known.truths, "the true classes of costs")
    truth = None
    if set(known.truths.tolist()) <= set(known.classes.tolist()):
        truth = positions("costs", known.truths, known.classes)[outcome]
    rows = np.arange(len(labels))
    return Targets(known.classes, known.values[rows, outcome], rows, weight, None, truth, known, outcome)


def _split(y: Any, costs: Any) -> tuple[Array | None, Any, str]:
    """The labels, the per-example costs, and the argument that those came in."""
    if y is None:
        return None, costs, "costs"
    array = as_array("y", y)
    if array.ndim == 2 and array.shape[1] > 1:
        if costs is not None:
            raise ValueError("Both costs= and a two-dimensional y (costs too) were given; pass one kind only.")
        if array.dtype == bool and (array.sum(axis=1) == 1).all():
            raise ValueError("y looks one-hot, but a two-dimensional y is read as costs; pass the labels themselves.")
        return None, y, "y"
    if is_frame(y) and array.size:
        require_separated("y", y, sample=array[0, 0])
    if array.ndim == 2:
        warn_column_vector()
    return as_labels("y", y if is_pandas(y) else array), costs, "costs"


def _matrix(given: Any, labels: Array, classes: Array | None) -> CostMatrix:
    if isinstance(given, CostMatrix):
        return given
    if given is not None:
        return as_matrix(given, labels, classes)
    if classes is None:
        classes = infer_classes("y", labels)
        warn_unless_classes(labels, classes)
    require_memory(24 * len(classes) ** 2, f"y with {len(classes):,} classes", "Is it a continuous target?")
    return CostMatrix(1 - np.eye(len(classes)), classes, classes)


def _per_example(name: str, costs: Any, labels: Array | None, classes: Array | None) -> tuple[Array, Array]:
    """The table of costs, and the class of each of its columns."""
    seen = None if labels is None or classes is not None else sorted_labels("y", labels)
    if is_frame(costs):
        require_separated(name, costs)
        require_named(name, column_labels(costs), _listed(classes) + _listed(seen))
    table = as_costs(name, costs)
    if table.ndim != 2 or table.shape[1] < 2:
        raise ValueError(f"{name} must have one column for each of at least two classes, got shape {table.shape}.")
    if name == "y":
        check_costs_in_y(table)
    width = table.shape[1]
    if not is_bare(costs):
        return _by_name(name, table, list(column_labels(costs)), labels, seen, classes)
    if classes is None:
        warn_of_false_answers(name, table, range(width), (), "classes")
        numbered = seen is None or (len(seen) < width and set(seen.tolist()) <= set(range(width)))
        if numbered and labels is not None and labels.min() != 0:  # labels 1 and 2 of three: is 0 absent, or 3?
            numbered = len(labels) == len(table) and bool(np.mean(table.argmin(axis=1) == labels) > 0.5)
        classes = np.arange(width) if numbered else seen
    assert classes is not None
    if len(classes) != width:
        raise ValueError(
            f"{name} has {width} columns, but there are {len(classes)} classes: {show(classes)}. "
            "If a class is absent from y, list them all with classes=."
        )
    return table, classes


def _listed(labels: Array | None) -> list[Any]:
    return [] if labels is None else labels.tolist()


def _by_name(
    name: str, table: Array, headers: list[Any], labels: Array | None, seen: Array | None, classes: Array | None
) -> tuple[Array, Array]:
    what = f"the columns of {name}"
    names = respell(as_classes(what, label_array(headers)), [classes, seen])
    if classes is None:
        warn_of_twins(names.tolist(), name, "classes", "list them with classes=")
        warn_of_false_answers(name, table, names.tolist(), _listed(seen), "classes", labels)
        return table, names
    if len(classes) != len(names):
        extra = [header for header in names.tolist() if header not in classes.tolist()]
        raise ValueError(
            f"{name} has {len(names)} columns, but there are {len(classes)} classes: {show(classes)}."
            + (f" Its column {extra[0]!r} is none of them." if extra else "")
        )
    return np.ascontiguousarray(table[:, positions("classes", classes, names, what)]), classes
