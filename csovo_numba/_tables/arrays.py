"""Anything that holds numbers, as a NumPy array."""

from typing import Any, NamedTuple

import numpy as np

from .._runtime.arrays import Array
from .adapters import ARROW, adapter
from .cells import is_missing
from .frames import column_labels, column_types, is_frame, row_name
from .numerals import amount


class Axes(NamedTuple):
    """The labels of a matrix, by which a message names a cell."""

    rows: list[Any]
    columns: list[Any]


def as_numbers(name: str, value: Any, axes: Axes | None = None) -> Array:
    """An array of some real dtype, copied only if need be. Missing values become NaN."""
    if hasattr(value, "tocsr"):
        raise ValueError(f"{name} must be dense, not a sparse matrix.")
    if isinstance(value, np.ma.MaskedArray):
        value = np.ma.filled(value.astype(np.float64), np.nan)
    if is_frame(value):
        for column, dtype in zip(column_labels(value), column_types(value)):
            if str(dtype).lower().startswith(("date", "time", "duration", "period")):
                raise ValueError(f"{name} must hold numbers, but column {column!r} is {dtype}.")
    try:
        array = _with_nulls(value)
    except ValueError as error:
        raise ValueError(f"{name} must be rectangular, but its rows differ in length.") from error
    if array.dtype.kind in "biuf":
        return array
    if array.dtype.kind == "c":
        raise ValueError(f"Complex data not supported in {name}.")
    if array.dtype.kind not in "OUST":
        raise ValueError(f"{name} must hold numbers, got dtype {array.dtype}.")
    try:
        return array.astype(np.float64)
    except (TypeError, ValueError, OverflowError):
        return _one_by_one(name, array, axes or value)


def _one_by_one(name: str, array: Array, source: Any) -> Array:
    out = np.empty(array.shape)
    typed = _typed_amounts(name, array)
    for index, item in np.ndenumerate(array):
        try:
            out[index] = np.nan if is_missing(item) else float(typed.get(item, item) if isinstance(item, str) else item)
        except (TypeError, ValueError, OverflowError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"{name} must hold numbers, but {_place(index, source)} does not: {error}") from None
    return out


def _typed_amounts(name: str, array: Array) -> dict[str, float]:
    """The values of texts such as "$1,200" and "2,5". All must have one currency, and one decimal mark."""
    texts = dict.fromkeys(item for item in array.ravel().tolist() if isinstance(item, str))
    found = {text: number for text in texts if (number := amount(text))}
    units = {number.unit: text for text, number in found.items() if number.unit}
    if len(units) > 1:
        raise ValueError(f"{name} mixes currencies, as in {' and '.join(map(repr, units.values()))}; convert them.")
    with_point, with_comma = np.array([number[:2] for number in found.values()]).reshape(-1, 2).T
    values = with_comma if np.isnan(with_point).any() else with_point
    may_be_either = not np.isnan(with_point + with_comma).any() and not set(units) <= {"$", "\u00a3"}
    doubtful = with_point != with_comma if may_be_either else np.isnan(values)
    if doubtful.any():
        raise ValueError(
            f"{name} holds {list(found)[doubtful.argmax()]!r}, whose decimal mark is unclear; pass numbers."
        )
    return dict(zip(found, values.tolist()))


def _with_nulls(value: Any) -> Array:
    """`np.asarray`, which alone gives a null in Arrow's dictionary columns the value of another cell."""
    if is_frame(value) and adapter(value) is ARROW and any(column.null_count for column in value.columns):
        return np.column_stack([_with_nulls(column) for column in value.columns])
    if hasattr(value, "to_pylist") and not is_frame(value) and value.null_count:
        return np.array(value.to_pylist(), object)
    return np.asarray(value)


def _place(index: Any, source: Any) -> str:
    """Where a cell is, by the labels of its `source` if that is a frame, a series or some `Axes`."""
    if len(index) not in (1, 2):
        return f"position {tuple(map(int, index))}"
    if isinstance(source, Axes):
        return f"row {source.rows[index[0]]!r}" + "".join(f", column {source.columns[k]!r}" for k in index[1:])
    row = row_name(source, int(index[0]))
    if len(index) == 1:
        return row
    return f"{row}, column {list(column_labels(source))[index[1]] if is_frame(source) else int(index[1])!r}"


def refuse(name: str, bad: Any, what: str, source: Any = None, advice: str = "") -> None:
    """Raise an error that names the first place where `bad` is true, if there is one."""
    if bad.any():
        place = _place(np.unravel_index(bad.argmax(), bad.shape), source)
        raise ValueError(f"{name} contains {what} at {place}.{advice}")


def as_array(name: str, y: Any) -> Array:
    """`np.asarray`, but a list that mixes numbers with strings keeps both."""
    if hasattr(y, "tocsr"):
        raise ValueError(f"{name} must be dense, not a sparse matrix.")
    if np.ma.is_masked(y):
        refuse(name, y.mask, "a masked value")
    try:
        if isinstance(y, list | tuple):
            cells = np.array(y, object)  # as text, each cell would take the room of the longest
            types = set(map(type, cells.flat))
            has_rows = any(issubclass(kind, list | tuple | np.ndarray) for kind in types)
            if any(issubclass(kind, str | bytes) for kind in types) and not has_rows:
                return cells
        return _with_nulls(y)
    except ValueError as error:
        raise ValueError(f"{name} must be rectangular, but its rows differ in length.") from error
