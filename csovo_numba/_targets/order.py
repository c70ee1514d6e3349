"""Orders that a container carries and that pairing by position would ignore: of its rows, and of its labels."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from .._runtime.arrays import Array
from .._runtime.errors import warn_about_input
from .._tables.adapters import cells_of
from .._tables.columns import Coded
from .._tables.frames import frame_columns, is_frame, is_pandas
from .labels import label_array, show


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
    if (len(first), first.nlevels, first.inferred_type) != (len(second), second.nlevels, second.inferred_type):
        return False
    some = first[:64].unique()  # far quicker than all
    return second[second.isin(some)].nunique() == len(some) and first.isin(second).all() and second.isin(first).all()


def other_order(y: Any, classes: Array) -> Array | None:
    """The classes as an ordered categorical `y` has them, if that differs from the order of `classes`."""
    if y is None or isinstance(y, np.ndarray | list | tuple):
        return None
    cells = cells_of(frame_columns(y)[0] if is_frame(y) else y, "y")
    if not (isinstance(cells, Coded) and cells.order):
        return None
    as_classes = [label for label in classes.tolist() if label in cells.order]
    as_y = [label for label in cells.order if label in as_classes]
    return None if as_y == as_classes else label_array(as_y)


def require_one_order(own_order: Array | None, classes: Array, name: str) -> None:
    """Costs without labels follow `classes`, which the owner of labels in their `own_order` may not expect."""
    if own_order is not None:
        raise ValueError(
            f"y is ordered as {show(own_order)}, but sorts as {show(classes)}, and {name} has no labels; "
            "say which order it follows with classes=."
        )
