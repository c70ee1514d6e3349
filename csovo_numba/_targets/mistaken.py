"""Labels and costs whose values look like something else. `classes=` or `costs=` says that they are meant."""

import sys
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np

from .._runtime.arrays import Array

_FIRST_ROWS = 64  # clean data is told apart within these, so it needs no pass of its own
_FEWEST_ROWS = 20  # among fewer, a pattern may be chance
_MANY_CLASSES = 30
_MANY_VALUES = 200
_ROUNDING = 2e-3  # of a cell that sums up others
_MISSING_REPEATS = 10  # so many pairs of equal cells fail to occur by chance once in 20,000 tables


def require_costs_in_y(costs: Array) -> None:
    """A two-dimensional y is costs. Labels or chances in that shape would be learnt backwards."""
    if _are_ranked_by_caller() or (_may_be_numbering(costs).all() and _are_ranks(costs)):
        raise ValueError(
            "y holds ranks, but a two-dimensional y is read as costs. For scores or probabilities, cross_val_predict "
            'replaces each column of y by its ranks: leave y out, and pass params={"costs": ...}. '
            "If the ranks are the costs, pass them as costs=."
        )
    if looks := _looks_of(costs):
        raise ValueError(
            f"y looks {looks}, but a two-dimensional y is read as costs. "
            "Pass the labels themselves or, if these are costs, pass them as costs=."
        )


def _looks_of(table: Array) -> str | None:
    """How the rows look, if they look like labels or their chances."""
    low, high = table.min(), table.max()
    is_high = table == high
    if (is_high | (table == low)).all():
        counts = is_high.sum(axis=1)
        # Rows of zeros are among one-hot ones where the first column was dropped. Some code them as -1 and 1.
        counts = counts[counts > 0] if (low, high) == (0, 1) else counts
        may_be_coded = (low, high) == (0, 1) or table.shape[1] > 2 or low == -high
        if may_be_coded and np.mean(counts == 1) > 0.95:
            return "one-hot" if np.count_nonzero(is_high.any(axis=0)) > 1 else None
    if low >= 0 and high <= 1 and (abs(table.sum(axis=1) - 1) < 0.035).all():  # but for rounding
        return "like probabilities"
    return None


def _are_ranks(table: Array) -> bool:
    """Among these rows and those that a fold has held out."""
    return table.min() >= 0 and table.max() < 3 * len(table) and all(map(_numbers_the_rows, table.T))


def _are_ranked_by_caller() -> bool:
    """Ranks with many ties look like small whole costs, so only the stack shows who made them."""
    frame: Any = sys._getframe()
    while frame and frame.f_code.co_name != "_fit_and_predict":
        frame = frame.f_back
    is_theirs = frame is not None and frame.f_globals["__name__"].startswith("sklearn.")
    return is_theirs and frame.f_locals.get("method", "predict") != "predict"


def require_classes(labels: Array, classes: Array) -> None:
    """Ids have about a class for each row. A rounded measurement has many, with gaps between them."""
    n_classes = len(classes)
    are_ids = n_classes >= _MANY_CLASSES and n_classes > len(labels) / 2
    is_measured = n_classes >= _MANY_VALUES and classes.dtype.kind in "iuf" and _has_rare_values(labels, classes)
    if are_ids or is_measured:
        raise ValueError(
            f"y has {n_classes:,} different values in {len(labels):,} rows, so it looks like ids or a regression "
            "target. If they are classes, list them with classes=."
        )


def _has_rare_values(labels: Array, classes: Array) -> bool:
    has_gaps = float(classes[-1]) - float(classes[0]) >= len(classes)
    return has_gaps and bool(np.mean(np.unique(labels, return_counts=True)[1] <= 2) > 0.05)


def require_answers(
    name: str, table: Array, answers: Sequence[Any], meant: Collection[Any], listed_in: str, y: Array | None = None
) -> None:
    """Each column of costs becomes an answer. So ids, the labels `y` and summaries that could win must not be there."""
    has_names = not isinstance(answers, range)
    for position, found in _false_answers(table, y, has_names) if table.shape[1] > 2 else ():
        if answers[position] not in meant:
            raise ValueError(
                f"{name} has the column {answers[position]!r}, which holds {found}, but would be read as the costs of "
                f"an answer. Drop it or, if it is one, list all the answers with {listed_in}=."
            )


def _false_answers(table: Array, y: Array | None, has_names: bool) -> Iterator[tuple[int, str]]:
    head = table[:_FIRST_ROWS]
    is_long = len(table) >= max(_FEWEST_ROWS, table.shape[1] + 1)
    for found, is_so in _SUMMARIES.items() if has_names else ():
        for position in np.flatnonzero(is_so(head)).tolist():
            column, others = table[:, position, None], np.delete(table, position, axis=1)
            # It does no harm if it never changes, or if a different answer is always as cheap.
            is_beaten = ((others <= column).all(axis=0) & (others < column).any(axis=0)).any()
            is_telling = is_long or (column < others).all(axis=1).any()
            if column.min() < column.max() and not is_beaten and is_telling and is_so(table)[position]:
                yield position, found
    for position in np.flatnonzero((head == np.floor(head)).all(axis=0)).tolist() if is_long else ():
        column = table[:, position]
        if not np.isfinite(column).all() or column.min() == column.max():
            continue
        if _numbers_the_rows(column) or _numbers_runs_of_rows(column):
            yield position, "row numbers or ids"
        if y is not None and y.dtype.kind in "biuf" and np.array_equal(column, y):
            yield position, "the labels"
        are_small = column.min() >= 0 and column.max() < _MANY_CLASSES and (column == np.floor(column)).all()
        if has_names and are_small and (np.delete(table, position, axis=1) > column.max()).all():
            yield position, "small numbers below all the other costs, as a column of folds does"


@np.errstate(invalid="ignore", over="ignore")
def _is_sum(table: Array) -> Array:
    return np.isclose(2 * table, table.sum(axis=1, keepdims=True), rtol=1e-4, atol=0).all(axis=0)


@np.errstate(invalid="ignore", over="ignore")
def _is_mean(table: Array) -> Array:
    is_near = np.isclose(table, table.mean(axis=1, keepdims=True), rtol=_ROUNDING, atol=0)
    return is_near.all(axis=0) & (table.shape[1] > 3)  # half way between two answers is a common third


@np.errstate(invalid="ignore", over="ignore")
def _is_least(table: Array) -> Array:
    """But for rounding. There may be several such columns, beside at least two others."""
    least = table.min(axis=1, keepdims=True)
    is_near = abs(table - least) <= _ROUNDING * np.maximum(abs(least), np.median(abs(least)))
    is_least = is_near.all(axis=0)
    return is_least & (np.count_nonzero(~is_least) > 1 and is_near[:, ~is_least].any(axis=1).all())


_SUMMARIES = {
    "the sum of the others": _is_sum,
    "the mean of the others": _is_mean,
    "the least of the others": _is_least,
}


def _numbers_runs_of_rows(column: Array) -> bool:
    """As the id of a problem does, if each has several runs."""
    return column[-1] - column[0] >= _FEWEST_ROWS and bool(np.isin(np.diff(column), (0, 1)).all())


def _may_be_numbering(table: Array) -> Array:
    """For each column, whether it starts with whole numbers that all differ."""
    head = np.sort(table[:_FIRST_ROWS], axis=0)
    return (head == np.floor(head)).all(axis=0) & (head[1:] > head[:-1]).all(axis=0) & (len(table) >= _FEWEST_ROWS)


def _numbers_the_rows(column: Array) -> bool:
    """Whether its whole numbers all differ, though they lie so close that measured ones would repeat."""
    ordered = np.sort(column)
    repeats_by_chance = len(column) ** 2 / 2 / (ordered[-1] - ordered[0] + 1)
    steps = np.diff(ordered) if repeats_by_chance >= _MISSING_REPEATS else np.zeros(1)
    return bool(((steps >= 1) & (steps == np.floor(steps))).all())
