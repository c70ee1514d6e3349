"""What is asked of any frame, of X or of costs."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from .._runtime.arrays import Array
from .adapters import ARROW, adapter

SEPARATOR = re.compile(r"[;,|\t]|  ")  # in the one header of a file that was read with another
_UNNAMED = re.compile(r"[\s\ufeff]*|Unnamed: \d+(\.\d+)?|__index_level_\d+__|__UNNAMED__\d+|_duplicated_\d+")


def is_pandas(value: Any) -> bool:
    """Whether it is a frame or a series, and so has an index."""
    return hasattr(value, "iloc")


def is_frame(value: Any) -> bool:
    return hasattr(value, "columns") and (hasattr(value, "to_numpy") or adapter(value) is ARROW)


def column_labels(frame: Any) -> Any:
    return adapter(frame).labels(frame)


def frame_columns(frame: Any) -> list[Any]:
    return adapter(frame).columns(frame)


def column_types(frame: Any) -> Iterable[Any]:
    return adapter(frame).types(frame)


def is_unnamed(header: Any) -> bool:
    """Whether it is what pandas, Arrow or polars calls a column without a name, such as a saved index."""
    return isinstance(header, str) and bool(_UNNAMED.fullmatch(header))


def is_numbered(axis: Any) -> bool:
    """Whether a frame's axis has only the names that pandas or polars gives by default."""
    names = list(axis)
    if type(axis).__name__ == "RangeIndex":
        return names == list(range(len(names)))
    return names == [f"column_{position}" for position in range(len(names))]


def has_numbered_columns(frame: Any) -> bool:
    """Whether its columns have only default names. Arrow makes text of pandas's, and has its own."""
    labels = column_labels(frame)
    if adapter(frame) is ARROW and any(labels == [f"{prefix}{n}" for n in range(len(labels))] for prefix in ("", "f")):
        return True
    return len(labels) > 0 and is_numbered(labels)


def row_name(table: Any, row: int) -> str:
    """What a message calls a row: its position, and its label if pandas gives it another."""
    label = table.index[row : row + 1].tolist()[0] if is_pandas(table) else row
    return f"row {row}" if type(label) is int and label == row else f"row {row} (index {label!r})"


def select_rows(X: Any, rows: Array) -> Any:
    """Some rows of any kind of table or column, in a container of the same kind."""
    if hasattr(X, "tocsr"):
        return X.tocsr()[rows]
    if isinstance(X, Mapping):
        return {name: select_rows(column, rows) for name, column in X.items()}
    if isinstance(X, list | tuple | range):
        return [X[row] for row in rows.tolist()]
    return adapter(X).take(X, rows)
