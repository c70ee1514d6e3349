"""Anything that holds numbers, as a NumPy array."""

from typing import Any, NamedTuple

import numpy as np

from .._runtime.arrays import Array
from .._runtime.memory import require_memory
from .frames import column_labels, column_types, is_frame, row_name


class Axes(NamedTuple):
    """The labels of a matrix, by which a message names a cell."""

    rows: list[Any]
    columns: list[Any]


def is_missing(value: Any) -> bool:
    return value is None or type(value).__name__ in ("NAType", "NaTType") or bool(value != value)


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
        array = np.asarray(value)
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
    for index, item in np.ndenumerate(array):
        try:
            out[index] = np.nan if is_missing(item) else float(item)
        except (TypeError, ValueError, OverflowError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"{name} must hold numbers, but {_place(index, source)} does not: {error}") from None
    return out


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


def refuse(name: str, bad: Any, what: str, source: Any = None) -> None:
    """Raise an error that names the first place where `bad` is true, if there is one."""
    if bad.any():
        raise ValueError(f"{name} contains {what} at {_place(np.unravel_index(bad.argmax(), bad.shape), source)}.")


def as_costs(name: str, value: Any, axes: Axes | None = None) -> Array:
    """Costs as C-ordered float64; `inf` (a forbidden class) is the one non-finite value allowed."""
    given = as_numbers(name, value, axes)
    if given.dtype != np.float64 or not given.flags.c_contiguous:
        require_memory(8 * given.size, f"A copy of {name}", "Use fewer rows at once.")
    costs = np.asarray(given, np.float64, order="C")
    if not np.isfinite(costs).all():
        source = axes or value
        refuse(name, np.isnan(costs), "NaN", source)
        refuse(name, costs == -np.inf, "-inf", source)
        if costs.ndim > 1:
            refuse(name, np.isinf(costs).all(axis=-1), "only inf, which forbids every class,", source)
    return costs


def as_weights(value: Any, n_rows: int | None, name: str = "sample_weight") -> Array:
    """One finite, non-negative weight for each row, not all zero; ones for None."""
    if value is None and n_rows is not None:
        return np.ones(n_rows)
    weights = as_numbers(name, value).astype(np.float64)
    if weights.ndim == 2 and weights.shape[1] == 1:
        weights = weights[:, 0]
    if weights.ndim != 1 or n_rows not in (None, len(weights)):
        raise ValueError(f"{name} must have shape ({n_rows or 'n_rows'},), got {weights.shape}.")
    refuse(name, ~np.isfinite(weights), "NaN or inf", value)
    refuse(name, weights < 0, "a negative weight", value)
    refuse(name, weights > 1e30, "a weight above 1e30", value)
    if not weights.any():
        raise ValueError(f"{name} is zero for every row; at least one weight must be positive.")
    return weights


def as_finite_costs(name: str, value: Any) -> Array:
    """One cost vector or a table of them, for formulas in which inf has no meaning."""
    costs = as_costs(name, value)
    if costs.ndim not in (1, 2) or costs.shape[-1] < 2:
        raise ValueError(f"{name} must be a vector or table of at least two classes, got shape {costs.shape}.")
    refuse(name, np.isinf(costs), "inf", value)
    return costs
