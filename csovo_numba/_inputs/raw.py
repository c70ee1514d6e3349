"""X as the user holds it: its shape, its column names and its columns. No cell is read here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._runtime.simd.rows import Matrix, dense
from .frames import column_labels, frame_columns, is_frame, is_pandas, is_plain_numbers
from .labels import as_array
from .numbers import as_numbers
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
        return self.columns if self.matrix is None else list(dense(self.matrix).T)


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
    if is_plain_numbers(frame):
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


def aligned(
    raw: Raw, n_features: int, names: tuple[str, ...] | None, owner: str, keys: tuple[str, ...] | None = None
) -> Raw:
    """The table with the columns that `owner` was fitted on, in their order.

    Labels that are not text, its `keys`, may change, as the years of a pivot do, but may not be shuffled.
    """
    if raw.by_name:
        return _by_name(raw, names or keys or tuple(map(str, range(n_features))), owner)
    if keys and (now := raw.keys) and now != keys and sorted(now) == sorted(keys):
        raise ValueError(_name_mismatch(keys, now))
    given = raw.names
    if names is not None and given is not None and given != names:
        raise ValueError(_name_mismatch(names, given))
    if raw.shape[1] != n_features:
        raise ValueError(f"X has {raw.shape[1]} features, but {owner} is expecting {n_features} features as input.")
    return raw


def _by_name(raw: Raw, names: tuple[str, ...], owner: str) -> Raw:
    given = dict(zip(raw.names or (), raw.columns))
    if len(set(names)) < len(names):
        raise ValueError(f"X is matched by name, but {owner} was fitted on columns that share one; pass a frame.")
    if unknown := sorted(given.keys() - set(names)):
        listed = ", ".join(map(repr, names[:20])) + (", ..." if len(names) > 20 else "")
        raise ValueError(f"X has the field {unknown[0]!r}, but {owner} was fitted on the columns {listed}.")
    lacking = [name for name in names if name not in given]
    if lacking and isinstance(raw.original, Mapping):
        raise ValueError(f"X has no column {lacking[0]!r}, which {owner} was fitted on.")
    n_rows = raw.shape[0]
    columns = [given[name] if name in given else [None] * n_rows for name in names]
    return replace(raw, shape=(n_rows, len(names)), columns=columns, labels=names)


def _name_mismatch(fitted: tuple[str, ...], given: tuple[str, ...]) -> str:
    # The fixed phrases are the ones that scikit-learn's protocol matches.
    message = "The feature names should match those that were passed during fit.\n"
    new = sorted(set(given) - set(fitted))
    lost = sorted(set(fitted) - set(given))
    for title, names in (("unseen at fit time", new), ("seen at fit time, yet now missing", lost)):
        if names:
            message += f"Feature names {title}:\n" + "".join(f"- {name}\n" for name in names[:10])
    if not new and not lost:
        moved = [f"{now!r} for {then!r}" for now, then in zip(given, fitted) if now != then]
        message += "Feature names must be in the same order as they were in fit.\n"
        message += f"X has columns {', '.join(moved[:10])}."
    return message
