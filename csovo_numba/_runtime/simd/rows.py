"""One way to read a row, dense or sparse, so that a solver is written once for both."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numba.core import types
from numba.extending import overload

from ..arrays import Array
from ..compiler import compiled
from .lanes import prefetch


class Sparse(NamedTuple):
    """A checked CSR matrix with distinct columns in each row."""

    data: Array  # float32, or float64 for an outside learner
    columns: Array  # uint32: an unsigned index needs no test for wrapping around
    starts: Array  # int64
    shape: tuple[int, int]


Matrix: TypeAlias = Array | Sparse


def take_rows(X: Matrix, rows: Array | slice) -> Matrix:
    if not isinstance(X, Sparse):
        return X[rows]
    if isinstance(rows, slice):
        starts = X.starts[rows.start : rows.stop + 1]
        taken: Any = slice(starts[0], starts[-1])
        starts = starts - starts[0]
    else:
        lengths = X.starts[rows + 1] - X.starts[rows]
        starts = np.concatenate([[0], np.cumsum(lengths)])
        taken = np.repeat(X.starts[rows] - starts[:-1], lengths) + np.arange(starts[-1])
    return Sparse(X.data[taken], X.columns[taken], starts, (len(starts) - 1, X.shape[1]))


def dense(X: Matrix, dtype: Any = np.float64) -> Array:
    """Sparse rows filled in; dense ones as they are."""
    if not isinstance(X, Sparse):
        return X
    out = np.zeros(X.shape, dtype)
    out[np.arange(X.shape[0]).repeat(np.diff(X.starts)), X.columns] = X.data
    return out


def row_length(X: Matrix) -> int:
    """The stored values in a typical row."""
    return 1 + len(X.data) // X.shape[0] if isinstance(X, Sparse) else X.shape[1]


def row_places(X: Any, row: int) -> tuple[int, int]:
    """The range of places, for `row_entry`, that a row's stored values take."""
    return (X.starts[row], X.starts[row + 1]) if isinstance(X, Sparse) else (0, X.shape[1])


def row_entry(X: Any, row: int, place: int) -> tuple[int, float]:
    """The column and the value."""
    return (X.columns[place], X.data[place]) if isinstance(X, Sparse) else (place, X[row, place])


def row_prefetch(X: Any, row: int, later: int) -> None:
    """A hint that one row comes soon, and another later. They come in random order, which no hardware predicts."""


_OPTIONS = {"fastmath": False, "forceinline": True, "_nrt": False}


@overload(row_places, jit_options=_OPTIONS, strict=False)
def _row_places(X: Any, row: Any) -> Any:
    def dense_places(X: Any, row: int) -> Any:
        return 0, X.shape[1]

    def sparse_places(X: Any, row: int) -> Any:
        return X.starts[row], X.starts[row + 1]

    return dense_places if isinstance(X, types.Array) else sparse_places


@overload(row_entry, jit_options=_OPTIONS, strict=False)
def _row_entry(X: Any, row: Any, place: Any) -> Any:
    def dense_entry(X: Any, row: int, place: int) -> Any:
        return np.uint64(place), X[row, np.uint64(place)]

    def sparse_entry(X: Any, row: int, place: int) -> Any:
        return X.columns[np.uint64(place)], X.data[np.uint64(place)]

    return dense_entry if isinstance(X, types.Array) else sparse_entry


@overload(row_prefetch, jit_options=_OPTIONS, strict=False)
def _row_prefetch(X: Any, row: Any, later: Any) -> Any:
    def dense_prefetch(X: Any, row: int, later: int) -> None:
        for column in range(0, X.shape[1], 16):
            prefetch(X[row], column)

    def sparse_prefetch(X: Any, row: int, later: int) -> None:
        prefetch(X.starts, later)
        for place in range(X.starts[row], X.starts[row + 1], 16):
            prefetch(X.data, place)
            prefetch(X.columns, place)

    return dense_prefetch if isinstance(X, types.Array) else sparse_prefetch


@compiled(reorder=True, inline=True)
def row_dot(X: Any, row: int, vector: Array) -> Any:
    total = np.float32(0)
    for place in range(*row_places(X, row)):
        column, value = row_entry(X, row, place)
        total += value * vector[column]
    return total


@compiled(reorder=True, inline=True)
def row_add(X: Any, row: int, factor: Any, vector: Array) -> None:
    for place in range(*row_places(X, row)):
        column, value = row_entry(X, row, place)
        vector[column] += factor * value


@compiled(reorder=True, inline=True)
def row_square(X: Any, row: int) -> Any:
    total = np.float32(0)
    for place in range(*row_places(X, row)):
        value = row_entry(X, row, place)[1]
        total += value * value
    return total
