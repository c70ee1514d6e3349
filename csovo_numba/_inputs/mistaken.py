"""Labels and costs that are valid, but look like something else. `classes=` or `costs=` says that they are meant."""

import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from .._runtime.arrays import Array
from .._runtime.errors import warn_about_input
from .headers import is_unnamed, words_of

_FIRST_ROWS = 64  # clean data is told apart within these, so it needs no pass of its own
_MANY_CLASSES = 30
_MANY_VALUES = 200
_FEWEST_NUMBERED_ROWS = 20
_ROW_NAMES = {"id", "idx", "index", "row", "rowid", "rownames"}
_TOTAL = re.compile("(row |grand )?(totals?|sum|mean|average)( costs?)?")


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
    """Rows of zeros may be among one-hot ones, where the first column was dropped."""
    totals = table.sum(axis=1)
    return bool((table >= 0).all() and ((abs(totals - 1) < 1e-4) | (totals == 0)).all())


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


def check_answers(
    name: str,
    table: Array,
    answers: Sequence[Any],
    meant: Collection[Any],
    line: str = "column",
    listed_in: str = "classes",
) -> None:
    """Each column of costs becomes an answer, so a saved index, row numbers or totals must not be among them."""
    for position, answer in enumerate(answers):
        if answer in meant:
            continue
        if is_unnamed(answer):
            raise ValueError(
                f"{name} has the {line} {answer!r}, which has no name of its own, as a saved index has none. "
                "Drop it, or read the file with index_col=0."
            )
        if line == "column" and _names_rows(words_of(answer), table, position):
            found = "row numbers or ids"
        elif _TOTAL.fullmatch(" ".join(words_of(answer))) or _is_sum(table, position):
            found = "totals"
        else:
            continue
        warn_about_input(
            f"{name} has the {line} {answer!r}, which looks like {found}, but is read as the costs of a class. "
            f"Drop it or, if it is one, list it with {listed_in}=."
        )
        return


def _names_rows(words: list[str], table: Array, position: int) -> bool:
    """Whether a column holds distinct whole numbers, under a name such as "id", or without a gap."""
    column = table[:, position]
    head = column[:_FIRST_ROWS]
    if len(np.unique(head)) < len(head) or (head != np.floor(head)).any():
        return False
    if not _ROW_NAMES.isdisjoint(words):
        return True
    is_long = len(column) >= _FEWEST_NUMBERED_ROWS and len(column) > table.shape[1]
    return is_long and np.array_equal(np.sort(column), column.min() + np.arange(len(column)))


def _is_sum(table: Array, position: int) -> bool:
    """Whether the last column adds up the others. With one term in a row, 0/1 costs would seem to."""
    if position != table.shape[1] - 1:
        return False
    terms, last = table[:_FIRST_ROWS, :-1], table[:_FIRST_ROWS, -1]
    is_telling = np.isfinite(last).all() and np.ptp(last) > 0 and (np.count_nonzero(terms, axis=1) > 1).any()
    return bool(is_telling and np.allclose(terms.sum(axis=1), last, rtol=1e-4, atol=0))
