"""Orders that a container carries and that pairing by position would ignore: of its rows, and of its labels."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from .._runtime.arrays import Array
from .._runtime.errors import warn_about_input
from .columns import Coded, read_column
from .frames import frame_columns, is_frame, is_pandas


def warn_of_row_order(**arguments: Any) -> None:
    """Warn if two of the arguments have the same pandas index in different orders.

    Other indexes say nothing: one of them has been reset, or never meant anything.
    """
    distinct: list[tuple[str, Any]] = []
    for name, index in _indexes(arguments):
        if any(index.equals(other) for _, other in distinct):
            continue
        for other_name, other in distinct:
            if _have_the_same_labels(index, other):
                warn_about_input(
                    f"{name} has the index of {other_name} in another order, but rows are paired by position. "
                    "Reorder one with .loc or, if the positions are right, pass it as a plain array."
                )
                return
        distinct.append((name, index))


def _indexes(arguments: Mapping[Any, Any], within: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in arguments.items():
        name = f"{within}[{key!r}]" if within else key
        if isinstance(value, Mapping):
            yield from _indexes(value, name)
        elif is_pandas(value):
            yield name, value.index


def _have_the_same_labels(first: Any, second: Any) -> bool:
    if len(first) != len(second) or first.nlevels != second.nlevels:
        return False
    return bool(first.isin(second).all() and second.isin(first).all())


def check_label_order(y: Any, classes: Array, costs_name: str, may_refuse: bool = False) -> None:
    """Costs without names follow the sorted `classes`, which the owner of an ordered categorical may not expect."""
    if y is None or isinstance(y, np.ndarray | list | tuple):
        return
    cells = read_column(frame_columns(y)[0] if is_frame(y) else y, "y")
    if not (isinstance(cells, Coded) and cells.ordered):
        return
    in_sorted_order = [label for label in classes.tolist() if label in cells.distinct]
    in_own_order = [label for label in cells.distinct if label in in_sorted_order]
    if in_own_order == in_sorted_order:
        return
    message = (
        f"y is ordered as {in_own_order}, but sorts as {in_sorted_order}, and {costs_name} has no labels; "
        "say which order it follows with classes=."
    )
    if may_refuse and hasattr(getattr(y, "dtype", None), "ordered"):
        raise ValueError(message)
    warn_about_input(message)  # release 1.0.0 took these in sorted order, and programs may count on that
