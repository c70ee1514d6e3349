"""X as the user holds it: its shape, its column names and its columns. No cell is read here."""

import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._runtime.simd.rows import Matrix, dense
from .adapters import adapter
from .arrays import as_array, as_numbers
from .frames import column_labels, frame_columns, is_frame, is_pandas
from .sparse import as_sparse


@dataclass(eq=False)
class Raw:
    """A table of any kind. It has a `matrix` if it is all plain numbers, and otherwise `columns`."""

    original: Any
    shape: tuple[int, ...]
    matrix: Matrix | None = None
    columns: Sequence[Any] = ()
    labels: Sequence[Any] | None = None  # of the columns
    by_name: bool = False  # records and dicts, whose columns have no order that counts

    @property
    def keys(self) -> tuple[str, ...] | None:
        """The labels as text, whatever their type."""
        return None if self.labels is None else tuple(map(str, self.labels))

    @property
    def names(self) -> tuple[str, ...] | None:
        """None for a frame whose columns are merely numbered."""
        if self.labels is None or not (self.by_name or any(isinstance(label, str) for label in self.labels)):
            return None
        return self.keys

    def all_columns(self) -> Sequence[Any]:
        if self.matrix is None:
            return self.columns
        return frame_columns(self.original) if is_frame(self.original) else list(dense(self.matrix).T)

    def positions(self, key: Any, setting: str) -> list[int]:
        """Of the columns that a setting names, by their label or else by their position."""
        labels = list(self.labels or ())
        if isinstance(key, bool | np.bool_):
            raise ValueError(f"{setting} must give column names or positions, not be True, False or a mask.")
        if key in labels:
            return [position for position, label in enumerate(labels) if label == key]
        if isinstance(key, numbers.Integral) and 0 <= int(key) < self.shape[1]:
            return [int(key)]
        listed = f"the columns {labels[:20]}" if labels else f"{self.shape[1]} columns without names"
        raise ValueError(f"{setting} names {key!r}, but X has {listed}.")


def as_raw(X: Any) -> Raw:
    if X is None:
        raise ValueError("X is None; pass a table with one row for each example.")
    if isinstance(X, np.ndarray):
        return _from_array(X)
    if hasattr(X, "tocsr"):
        _check_shape(X.shape)
        return Raw(X, X.shape, as_sparse(X))
    if hasattr(type(X), "collect"):
        raise ValueError(f"X is a {type(X).__name__}, which holds no rows yet; pass X.collect().")
    if is_frame(X):
        return _from_frame(X)
    if isinstance(X, Mapping):
        return _from_dict(X)
    if is_keyed(X):
        return _from_records(X)
    return _from_array(X)


def is_keyed(X: Any) -> bool:
    """Whether X is a dict, or a list of records."""
    return isinstance(X, Mapping) or (isinstance(X, list | tuple) and len(X) > 0 and isinstance(X[0], Mapping))


def _check_shape(shape: tuple[int, ...]) -> None:
    # The fixed phrases are the ones that scikit-learn's protocol matches.
    if len(shape) != 2:
        raise ValueError(
            f"X must have two dimensions (rows, features), got shape {shape}. Reshape your data with "
            "X.reshape(-1, 1) for one feature, or X.reshape(1, -1) for one row, or pass one row as a dict."
        )
    for size, unit in zip(shape, ("sample", "feature")):
        if size == 0:
            raise ValueError(f"X is empty: 0 {unit}(s) (shape={shape}) while a minimum of 1 is required.")


def _from_array(X: Any) -> Raw:
    array = X if isinstance(X, np.ma.MaskedArray) else as_array("X", X)
    if names := array.dtype.names:
        _check_shape((*array.shape, len(names)))
        return Raw(X, (len(array), len(names)), columns=[array[name] for name in names], labels=names)
    _check_shape(array.shape)
    if array.dtype.kind in "biufc":
        return Raw(X, array.shape, as_numbers("X", array))
    return Raw(X, array.shape, columns=list(array.T))


def _from_frame(frame: Any) -> Raw:
    _check_shape(frame.shape)
    labels = list(column_labels(frame))
    if adapter(frame).is_plain_numbers(frame):
        return Raw(frame, frame.shape, np.asarray(frame), labels=labels)
    return Raw(frame, frame.shape, columns=frame_columns(frame), labels=labels)


def _is_column(value: Any) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, str | bytes) and getattr(value, "ndim", 1) > 0


def _from_dict(given: Mapping[Any, Any]) -> Raw:
    listed = [name for name, value in given.items() if _is_column(value)]
    if not listed:
        return _from_records([given])
    n_rows = len(given[listed[0]])
    for name, column in given.items():
        if isinstance(column, Mapping | set | frozenset) or getattr(column, "ndim", 1) > 1:
            raise ValueError(f"X[{name!r}] must be a flat list of cells or one cell, not a {type(column).__name__}.")
        if not _is_column(column) or len(column) != n_rows:
            found = f"has {len(column)}" if _is_column(column) else "is a single value"
            raise ValueError(f"X[{listed[0]!r}] has {n_rows} cells, but X[{name!r}] {found}.")
    _require_one_index(given)
    _check_shape((n_rows, len(given)))
    return Raw(given, (n_rows, len(given)), columns=list(given.values()), labels=list(given), by_name=True)


def _require_one_index(given: Mapping[Any, Any]) -> None:
    """pandas would pair the cells of its series by their index, and we pair them by position."""
    series = [name for name, column in given.items() if is_pandas(column)]
    for name in series[1:]:
        if not given[name].index.equals(given[series[0]].index):
            raise ValueError(
                f"X[{series[0]!r}] and X[{name!r}] have different indexes. Pass pandas.DataFrame(X) to pair "
                "their cells by index, or plain arrays to pair them by position."
            )


def _from_records(records: Sequence[Any]) -> Raw:
    """A field that a record lacks is blank in it."""
    for row, record in enumerate(records):
        if not isinstance(record, Mapping):
            raise ValueError(f"X is a list of records, but row {row} is a {type(record).__name__}, not a dict.")
    labels = list(dict.fromkeys(label for record in records for label in record))
    _check_shape((len(records), len(labels)))
    columns = [[record.get(label) for record in records] for label in labels]
    return Raw(records, (len(records), len(labels)), columns=columns, labels=labels, by_name=True)
