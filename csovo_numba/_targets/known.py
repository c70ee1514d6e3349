"""Costs that are known when the decision is made: a labelled matrix whose cells may be columns."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._runtime.arrays import Array
from .._runtime.memory import require_memory
from .._tables.arrays import refuse
from .matrix import CostMatrix, as_matrix, as_new_costs
from .numbers import as_costs


def is_known(costs: Any) -> bool:
    return isinstance(costs, Mapping)


def has_columns(cost_matrix: Any) -> bool:
    """Whether a nested dict has a cell that is more than one number."""
    rows = cost_matrix.values() if isinstance(cost_matrix, Mapping) else ()
    return any(np.ndim(cell) for row in rows if isinstance(row, Mapping) for cell in row.values())


def as_known(given: Any, labels: Array, classes: Array | None) -> tuple[Array, Array, Array]:
    """The values (n_rows, true classes, answers), and those two lists, put in order as a cost matrix's are."""
    numbered, columns = _numbered("costs", given, len(labels))
    matrix = as_matrix(numbered, labels, classes, "costs")
    return _filled("costs", matrix.values, columns), matrix.truths, matrix.classes


def as_new_known(given: Any, fitted: CostMatrix, n_rows: int, decisions: Any, name: str) -> tuple[Array, Array]:
    """For a fitted model: the values (n_rows, its true classes, answers), and the answers."""
    numbered, columns = _numbered(name, given, n_rows)
    places, answers = as_new_costs(numbered, fitted, n_rows, decisions, name)
    return _filled(name, places[0], columns), answers


def _numbered(name: str, given: Any, n_rows: int) -> tuple[dict[Any, dict[Any, int]], list[Array]]:
    """The cells as columns, and the same dict with each cell's place in that list."""
    if not (isinstance(given, Mapping) and given and all(isinstance(row, Mapping) for row in given.values())):
        raise ValueError(
            f"{name} must be a nested dict here: {{true label: {{answer: a number, or a column of them}}}}."
        )
    numbered: dict[Any, dict[Any, int]] = {truth: {} for truth in given}
    columns: list[Array] = []
    for truth, row in given.items():
        for answer, cell in row.items():
            numbered[truth][answer] = len(columns)
            columns.append(as_cost_column(f"{name}[{truth!r}][{answer!r}]", cell, n_rows))
    return numbered, columns


def as_cost_column(name: str, cell: Any, n_rows: int) -> Array:
    if np.ndim(cell) == 0:
        return np.broadcast_to(as_costs(name, [cell]), n_rows)
    if np.shape(cell) not in ((n_rows,), (n_rows, 1)):
        raise ValueError(
            f"{name} must be a number or have one for each of the {n_rows:,} rows, got {np.shape(cell)}. "
            "If scikit-learn is splitting the rows, it cannot split a dict: use CostSensitiveCV or compare."
        )
    return as_costs(name, cell).ravel()


def _filled(name: str, places: Array, columns: list[Array]) -> Array:
    n_rows = len(columns[0])
    require_memory(24 * n_rows * places.size, f"A cost matrix for each of {n_rows:,} rows", "Use fewer rows at once.")
    values = np.column_stack([columns[int(place)] for place in places.ravel()]).reshape(n_rows, *places.shape)
    refuse(name, np.isinf(values).all(axis=2).any(axis=1), "only inf, which forbids every answer,")
    return values
