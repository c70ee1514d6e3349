"""Orders that a container carries and that pairing by position would ignore: of its rows, and of its labels."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from .._runtime.arrays import Array
from .._tables.adapters import cells_of
from .._tables.columns import Coded
from .._tables.frames import frame_columns, is_frame, is_pandas
from .forms import OwnForm
from .labels import label_array, show

_FEWEST_ROWS = 20  # that contradict the order of the columns
_NEARLY_ALL = 0.8


def require_one_row_order(**arguments: Any) -> None:
    """Refuse two arguments that have the same pandas index in different orders, since either pairing may be meant.

    Other indexes say nothing: one of them has been reset, or never meant anything.
    """
    distinct: list[tuple[str, Any]] = []
    for name, value in _indexed(arguments):
        if any(value.index.equals(other.index) for _, other in distinct):
            continue
        for other_name, other in distinct:
            if _have_the_same_labels(value.index, other.index) and _varies(value) and _varies(other):
                raise ValueError(
                    f"{name} has the index of {other_name} in another order. To pair their rows by index, reorder one "
                    "with .loc; to pair them by position, pass it as a plain array."
                )
        distinct.append((name, value))


def _indexed(arguments: Mapping[Any, Any], within: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in arguments.items():
        name = f"{within}[{key!r}]" if within else key
        if isinstance(value, OwnForm):
            yield from value.series.items()
        elif isinstance(value, Mapping):
            yield from _indexed(value, name)
        elif is_pandas(value):
            yield name, value


def _varies(value: Any) -> bool:
    """Else the order of its rows changes nothing."""
    return not value.iloc[1:].reset_index(drop=True).equals(value.iloc[:-1].reset_index(drop=True))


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


def require_columns_in_order(costs: Array, places: Array, classes: Array) -> None:
    """Bare costs follow the sorted `classes`. Refuse those in which the labels are cheapest in another order."""
    n_classes = len(classes)
    if n_classes > len(costs) or classes.tolist() == list(range(n_classes)):  # numbers of columns leave no doubt
        return
    sample = slice(None, None, 1 + costs.size // 2**20)
    costs, places = costs[sample], places[sample]
    is_cheapest = costs == costs.min(axis=1, keepdims=True)
    rows, columns = (is_cheapest & ~is_cheapest.all(axis=1, keepdims=True)).nonzero()
    cells = np.bincount(places[rows] * n_classes + columns, minlength=n_classes**2).reshape(n_classes, -1)
    sizes = np.bincount(places[np.unique(rows)], minlength=n_classes)
    own = cells.diagonal()
    meant = np.where(own >= sizes / 2, np.arange(n_classes), cells.argmax(axis=1))
    moved = np.flatnonzero(meant != np.arange(n_classes))
    is_an_order = len(set(meant.tolist())) == n_classes
    if is_an_order and cells[moved, meant[moved]].sum() >= max(_FEWEST_ROWS, _NEARLY_ALL * sizes[moved].sum()):
        raise ValueError(
            f"costs has no labels, so its columns would follow {show(classes)}. But the labels in y are cheapest as if "
            f"they followed {show(classes[meant.argsort()])}; say which order is meant with classes=."
        )
