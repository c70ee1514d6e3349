"""The arguments `y`, `costs`, `cost_matrix` and `sample_weight`, read into one of the forms of costs."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._runtime.arrays import Array
from .._runtime.errors import warn_column_vector
from .._runtime.memory import require_memory
from .._tables.arrays import as_array
from .._tables.frames import column_labels, is_frame, is_pandas
from .forms import KnownTargets, MatrixTargets, MeasuredTargets, OwnForm, Targets
from .headers import require_named, require_separated
from .known import as_known, has_columns, is_known
from .labels import (
    MOST_CLASSES,
    as_classes,
    as_labels,
    distinct_labels,
    infer_classes,
    label_array,
    positions,
    require_few_classes,
    respell,
    show,
    sorted_labels,
)
from .matrix import CostMatrix, as_matrix, is_bare
from .mistaken import require_answers, require_classes, require_costs_in_y
from .numbers import as_costs, as_weights
from .order import other_order, require_columns_in_order, require_one_order

_FOR_LOGS = " If each row has the cost of only the answer that was taken, pass costs.logged(taken, paid)."


def as_targets(
    n_rows: int,
    y: Any,
    costs: Any,
    cost_matrix: Any,
    classes: Any,
    sample_weight: Any,
    *,
    other: str = "X",
    most_classes: int = MOST_CLASSES,
) -> Targets:
    """Read labels and costs for the `n_rows` rows of the argument called `other`."""
    labels, costs, name = _split(y, costs, n_rows, other)
    if cost_matrix is not None and costs is not None:
        raise ValueError(f"Both cost_matrix and per-example costs (in {name}) were given; pass one kind only.")
    if has_columns(cost_matrix):
        raise ValueError("cost_matrix has a column of costs in a cell. Costs that vary by row go in costs=.")
    weight = as_weights(sample_weight, n_rows)
    listed = None if classes is None else as_classes("classes", classes)
    targets: Targets
    if isinstance(costs, OwnForm):
        return costs.targets(listed, weight, other)
    if is_known(costs):
        return _with_known_costs(costs, labels, listed, weight)
    if costs is not None:
        targets = _with_measured_costs(name, costs, labels, listed, weight, other)
    else:
        assert labels is not None
        among = "the classes" if cost_matrix is None else "the true classes of cost_matrix"
        matrix = _matrix(cost_matrix, labels, listed, most_classes)
        targets = MatrixTargets.of(matrix, positions("y", labels, matrix.truths, among, loosely=True), weight)
    if listed is not None or labels is None:
        return targets
    truths, places = targets.true_classes()
    own_order = other_order(y, truths)
    if (given := cost_matrix if costs is None else costs) is not None and is_bare(given):
        require_one_order(own_order, truths, targets.argument)
        if costs is not None:
            require_columns_in_order(targets.table, places, truths)
    return replace(targets, own_order=own_order)


def under_matrix(matrix: CostMatrix, n_rows: int, y: Any, sample_weight: Any) -> Targets:
    """Read more labels for the matrix of a fitted model."""
    labels, _, _ = _split(y, None, n_rows, "X")
    assert labels is not None
    index = positions("y", labels, matrix.truths, "the true classes", loosely=True)
    return MatrixTargets.of(matrix, index, as_weights(sample_weight, n_rows))


def require_answers_for_labels(targets: Targets, may_lack_some: bool, is_listed: bool) -> None:
    """Only some methods take a matrix whose true classes are not answers.

    And if all the labels in y are answers, such a row is likelier to be an answer of a transposed matrix.
    """
    if targets.matrix is None or targets.truth() is not None:
        return
    truths, places = targets.true_classes()
    is_answer = np.array([truth in targets.classes.tolist() for truth in truths.tolist()])
    message = (
        f"cost_matrix has a row for {truths[~is_answer].tolist()[0]!r} but no column; "
        f"its columns are {show(targets.classes)}."
    )
    if is_answer[places].all() and not (is_listed and may_lack_some):
        listing = " If it is a class that y lacks, list the true classes with classes=." if may_lack_some else ""
        raise ValueError(f"{message} The rows must be the true classes, so transpose it or drop that row.{listing}")
    if not may_lack_some:
        raise ValueError(f"{message} Only MinimumRisk and CostSensitiveCV take true classes that are not answers.")


def zero_one(classes: Array) -> CostMatrix:
    require_memory(24 * len(classes) ** 2, f"y with {len(classes):,} classes", "Is it a continuous target?")
    return CostMatrix(1 - np.eye(len(classes)), classes, classes)


def _split(y: Any, costs: Any, n_rows: int, other: str) -> tuple[Array | None, Any, str]:
    """The labels, the per-example costs, and the argument that those came in."""
    if y is None and costs is None:
        raise ValueError("This call requires y to be passed, but the target y is None; pass labels or costs=.")
    if y is None:
        return None, costs, "costs"
    if isinstance(y, OwnForm) and costs is None:
        return None, y, "y"
    if isinstance(y, OwnForm) or isinstance(costs, OwnForm):
        raise ValueError("A log has no labels and no other costs; pass it alone, as costs=, and leave y out.")
    array = as_array("y", y)
    if array.ndim == 2 and array.shape[1] > 1:
        if costs is not None:
            raise ValueError("Both costs= and a two-dimensional y (costs too) were given; pass one kind only.")
        return None, y, "y"
    if is_frame(y) and array.size:
        require_separated("y", y, sample=array[0, 0])
    if array.ndim == 2:
        warn_column_vector()
    labels = as_labels("y", y if is_pandas(y) else array)
    if len(labels) != n_rows:
        raise ValueError(f"y has {len(labels)} labels, but {other} has {n_rows} rows.")
    return labels, costs, "costs"


def _matrix(given: Any, labels: Array, classes: Array | None, most_classes: int) -> CostMatrix:
    if given is not None:
        return as_matrix(given, labels, classes)
    if classes is None:
        classes = infer_classes("y", labels)
        require_classes(labels, classes)
    require_few_classes(len(classes), most_classes)  # before their matrix is made
    return zero_one(classes)


def _with_known_costs(costs: Any, labels: Array | None, classes: Array | None, weight: Array) -> Targets:
    if labels is None:
        raise ValueError("costs as a dict says what each true label would cost, so it needs the labels in y too.")
    values, truths, answers = as_known(costs, labels, classes)
    outcome = positions("y", labels, truths, "the true classes of costs", loosely=True)
    rows = np.arange(len(labels))
    table = values[rows, outcome]
    return KnownTargets(
        classes=answers, table=table, index=rows, weight=weight, truths=truths, values=values, outcome=outcome
    )


def _with_measured_costs(
    name: str, costs: Any, labels: Array | None, classes: Array | None, weight: Array, other: str
) -> Targets:
    seen = None if labels is None else distinct_labels(labels)
    if is_frame(costs):
        require_separated(name, costs)
        require_named(name, column_labels(costs), _listed(classes) + _listed(seen))
    table = as_costs(name, costs, if_blank=_FOR_LOGS)
    if table.ndim != 2 or table.shape[1] < 2:
        raise ValueError(f"{name} must have one column for each of at least two classes, got shape {table.shape}.")
    if len(table) != len(weight):
        raise ValueError(f"{name} has {len(table)} rows, but {other} has {len(weight)} rows.")
    if labels is None and _shows_one_cost_a_row(table):
        raise ValueError(f"{name} is inf, which forbids an answer, for all but one answer in every row.{_FOR_LOGS}")
    if name == "y":
        require_costs_in_y(table)
    if is_bare(costs):
        classes = _in_order(name, table, labels, classes)
    else:
        names = respell(as_classes(f"the columns of {name}", label_array(list(column_labels(costs)))), [classes, seen])
        if classes is None:
            require_answers(name, table, names.tolist(), _listed(seen), "classes", labels)
        table, classes = _by_name(name, table, names, classes)
    places = None if labels is None else positions("y", labels, classes, loosely=True)
    return MeasuredTargets(classes=classes, table=table, index=np.arange(len(table)), weight=weight, places=places)


def _shows_one_cost_a_row(table: Array) -> bool:
    """If that cost is always the same, though, such a table may only say which is right."""
    if np.isfinite(table[0]).sum() > 1 or np.isfinite(table).sum() > len(table):
        return False
    return len(np.unique(table.min(axis=1))) > 1


def _listed(labels: Array | None) -> list[Any]:
    return [] if labels is None else labels.tolist()


def _in_order(name: str, table: Array, labels: Array | None, classes: Array | None) -> Array:
    """The class of each column of bare costs."""
    width = table.shape[1]
    if classes is None:
        classes = np.arange(0) if labels is None else sorted_labels("y", labels)
        if len(classes) < width:
            require_answers(name, table, range(width), (), "classes")
        numbered = len(classes) < width and set(classes.tolist()) <= set(range(width))
        if numbered and labels is not None and labels.min() != 0:  # labels 1 and 2 of three: is 0 absent, or 3?
            numbered = bool(np.mean(table.argmin(axis=1) == labels) > 0.5)
        classes = np.arange(width) if numbered else classes
    if len(classes) != width:
        raise ValueError(
            f"{name} has {width} columns, but there are {len(classes)} classes: {show(classes)}. "
            "If a class is absent from y, list them all with classes=."
        )
    return classes


def _by_name(name: str, table: Array, names: Array, classes: Array | None) -> tuple[Array, Array]:
    """Labelled costs in the order of the classes, and those."""
    if classes is None:
        return table, names
    if len(classes) != len(names):
        extra = [header for header in names.tolist() if header not in classes.tolist()]
        raise ValueError(
            f"{name} has {len(names)} columns, but there are {len(classes)} classes: {show(classes)}."
            + (f" Its column {extra[0]!r} is none of them." if extra else "")
        )
    return np.ascontiguousarray(table[:, positions("classes", classes, names, f"the columns of {name}")]), classes
