"""Labels and costs that are valid, but look like something else. `classes=` or `costs=` says that they are meant."""

import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from .._runtime.arrays import Array
from .._runtime.errors import warn_about_input
from .headers import words_of

_FIRST_ROWS = 64  # clean data is told apart within these, so it needs no pass of its own
_MANY_CLASSES = 30
_MANY_VALUES = 200
_FEWEST_NUMBERED_ROWS = 20
_ROW_NAMES = {"id", "idx", "index", "level", "row", "rowid", "rownames"}
_TOTAL = re.compile("(row |grand )?(totals?|sum)( costs?)?")
_MEANS = {"all", "mean", "average"}  # these may be classes too, so the cells must agree


def check_costs_in_y(costs: Array) -> None:
    """A two-dimensional y is costs. Labels or chances in that shape would be learnt backwards."""
    if not (_sum_to_one(costs[:_FIRST_ROWS]) and _sum_to_one(costs)):
        return
    if np.count_nonzero(costs.any(axis=0)) < 2:
        return
    is_one_hot = np.isin(costs, (0, 1)).all()
    message = (
        f"y looks {'one-hot' if is_one_hot else 'like probabilities'}, but a two-dimensional y is read as costs. "
        "Pass the labels themselves or, if these are costs, pass them as costs=."
    )
    if is_one_hot and costs.shape[1] > 2 and costs.any(axis=1).all():
        raise ValueError(message)
    warn_about_input(message)  # with two columns, 0/1 costs look just the same


def _sum_to_one(table: Array) -> bool:
    """But for rounding. Rows of zeros may be among one-hot ones, where the first column was dropped."""
    totals = table.sum(axis=1)
    return bool((table >= 0).all() and ((abs(totals - 1) < 0.035) | (totals == 0)).all())


def warn_unless_classes(labels: Array, classes: Array) -> None:
    """Ids have about a class for each row. A rounded measurement has many, with gaps between them."""
    n_classes = len(classes)
    are_ids = n_classes >= _MANY_CLASSES and n_classes > len(labels) / 2
    is_measured = n_classes >= _MANY_VALUES and classes.dtype.kind in "iuf" and _has_rare_values(labels, classes)
    if are_ids or is_measured:
        warn_about_input(
            f"y has {n_classes:,} different values in {len(labels):,} rows, so it looks like ids or a regression "
            "target. Each becomes a class, which may take very long. If they are classes, list them with classes=."
        )


def _has_rare_values(labels: Array, classes: Array) -> bool:
    has_gaps = float(classes[-1]) - float(classes[0]) >= len(classes)
    return has_gaps and bool(np.mean(np.unique(labels, return_counts=True)[1] <= 2) > 0.05)


def warn_of_false_answers(
    name: str, table: Array, answers: Sequence[Any], meant: Collection[Any], listed_in: str, y: Array | None = None
) -> None:
    """Each column of costs becomes an answer. So row numbers, totals and the labels `y` must not be among them."""
    may_be_ids = _may_be_ids(table)
    for position, answer in enumerate(answers):
        if answer in meant:
            continue
        if may_be_ids[position] and _names_rows(answer, table[:, position]):
            found = "row numbers or ids"
        elif is_total(answer, table, position):
            found = "totals"
        elif y is not None and np.array_equal(y, table[:, position]):
            found = "the labels"
        else:
            continue
        warn_about_input(
            f"{name} has the column {answer!r}, which looks like {found}, but is read as the costs of an answer. "
            f"Drop it or, if it is one, list it with {listed_in}=."
        )
        return


def _may_be_ids(table: Array) -> Array:
    """For each column of a long table, whether it starts with whole numbers, of which many differ."""
    if len(table) < _FEWEST_NUMBERED_ROWS or len(table) <= table.shape[1]:
        return np.zeros(table.shape[1], bool)
    head = np.sort(table[:_FIRST_ROWS], axis=0)
    return (head == np.floor(head)).all(axis=0) & (np.mean(head[1:] != head[:-1], axis=0) > 0.1)


def _names_rows(header: Any, column: Array) -> bool:
    """Whether it is called something like "id", or counts the rows, in any order."""
    if not _ROW_NAMES.isdisjoint(words_of(header)):
        return True
    head = column[:_FIRST_ROWS]
    if head.max() >= head.min() + len(column) or len(set(head.tolist())) < len(head):
        return False
    return np.array_equal(np.sort(column), column.min() + np.arange(len(column)))


def is_total(header: Any, table: Array, position: int) -> bool:
    """Whether a column is called so, or is the last and adds up the others."""
    name = " ".join(words_of(header))
    if _TOTAL.fullmatch(name):
        return True
    if position != table.shape[1] - 1 or not table.size:
        return False
    terms, last = table[:_FIRST_ROWS, :-1], table[:_FIRST_ROWS, -1]
    # With only one term in each row, 0/1 costs would seem to add up.
    if not (np.isfinite(last).all() and np.ptp(last) > 0 and (np.count_nonzero(terms, axis=1) > 1).any()):
        return False
    is_mean = name in _MEANS and np.allclose(terms.mean(axis=1), last, rtol=1e-2)
    return is_mean or np.allclose(terms.sum(axis=1), last, rtol=1e-4, atol=0)
