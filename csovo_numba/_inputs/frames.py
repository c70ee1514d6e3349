"""pandas, polars and Arrow tables, recognised by what they offer, so that none of them is imported."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from .._runtime.arrays import Array


def _is_arrow(value: Any) -> bool:
    return hasattr(type(value), "column_names") and hasattr(type(value), "num_rows")


def is_pandas(value: Any) -> bool:
    return hasattr(value, "iloc")


def is_frame(value: Any) -> bool:
    return (hasattr(value, "to_numpy") and hasattr(value, "columns")) or _is_arrow(value)


def column_labels(frame: Any) -> Any:
    return frame.column_names if _is_arrow(frame) else frame.columns


def frame_columns(frame: Any) -> list[Any]:
    """Each column, in its library's own type."""
    if _is_arrow(frame):
        return frame.columns
    if is_pandas(frame):
        return [column for _, column in frame.items()]
    return frame.get_columns() if hasattr(frame, "get_columns") else list(np.asarray(frame).T)


def column_types(frame: Any) -> Iterable[Any]:
    return frame.schema.types if _is_arrow(frame) else frame.dtypes


def is_plain_numbers(frame: Any) -> bool:
    """Whether `np.asarray` makes one numeric array of the frame, often without a copy."""
    if is_pandas(frame):
        return all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in set(frame.dtypes))
    numeric = ("int", "uint", "float", "double")
    names = {str(dtype).lower() for dtype in column_types(frame)}
    return all(name.rstrip("0123456789") in numeric and not name.endswith("128") for name in names)


def is_numbered(axis: Any) -> bool:
    """Whether a frame's axis has only the names that pandas or polars gives by default."""
    names = list(axis)
    if type(axis).__name__ == "RangeIndex":
        return names == list(range(len(names)))
    return names == [f"column_{position}" for position in range(len(names))]


def has_numbered_columns(frame: Any) -> bool:
    """Whether its columns have only default names. Arrow makes text of pandas's, and has its own."""
    labels = column_labels(frame)
    if _is_arrow(frame) and any(labels == [f"{prefix}{n}" for n in range(len(labels))] for prefix in ("", "f")):
        return True
    return len(labels) > 0 and is_numbered(labels)


def row_name(table: Any, row: int) -> str:
    """What a message calls a row: its position, and its label if pandas gives it another."""
    label = table.index[row : row + 1].tolist()[0] if is_pandas(table) else row
    return f"row {row}" if type(label) is int and label == row else f"row {row} (index {label!r})"


def select_rows(X: Any, rows: Array) -> Any:
    """Some rows of any kind of table or column, in a container of the same kind."""
    if is_pandas(X):
        return X.iloc[rows]
    if hasattr(X, "tocsr"):
        return X.tocsr()[rows]
    if isinstance(X, Mapping):
        return {name: select_rows(column, rows) for name, column in X.items()}
    if isinstance(X, list | tuple | range):
        return [X[row] for row in rows.tolist()]
    if _is_arrow(X) or hasattr(X, "to_pylist"):
        return X.take(rows)
    return X[rows] if hasattr(X, "__getitem__") else np.asarray(X)[rows]
