"""SciPy's sparse matrices, whose structure must be checked before compiled code may follow it."""

from typing import Any

import numpy as np

from .._runtime.arrays import Array
from .._runtime.simd.rows import Sparse
from .arrays import as_numbers


def as_sparse(X: Any) -> Sparse:
    layout = getattr(X, "format", None)
    if layout == "csc":
        _check_compressed(X, *X.shape[::-1])
    if layout != "csr":
        X = X.tocsr()
    _check_compressed(X, *X.shape)
    starts = np.array(X.indptr, np.int64)
    columns = X.indices[: starts[-1]]
    data = as_numbers("X", X.data)[: starts[-1]]
    falls = np.zeros(len(columns) + 1, bool)
    np.less_equal(columns[1:], columns[:-1], out=falls[1:-1])
    falls[starts] = False
    if falls.any():  # columns repeat, or are out of order, within a row
        X = type(X)((data.astype(np.float64), columns.copy(), starts), shape=X.shape)
        X.sum_duplicates()
        starts, columns = X.indptr.astype(np.int64), X.indices
        data = X.data.astype(data.dtype) if data.dtype == bool else X.data  # True and True make True
    if not np.isfinite(data).all():
        at = np.isfinite(data).argmin()
        row = np.searchsorted(starts, at, side="right") - 1
        what = "NaN, which only a dense X may hold," if np.isnan(data[at]) else "inf"
        raise ValueError(f"X contains {what} at row {row}, column {columns[at]}.")
    shape = int(X.shape[0]), int(X.shape[1])
    return Sparse(data, np.ascontiguousarray(columns, np.int32).view(np.uint32), starts, shape)


def _unsigned(indices: Array) -> Array:
    """A negative one becomes larger than any other, so that one pass checks both ends."""
    return indices.view(indices.dtype.str.replace("i", "u"))


def _check_compressed(X: Any, n_lines: int, width: int) -> None:
    data, indices, starts = X.data, X.indices, X.indptr
    if any(part.ndim != 1 for part in (data, indices, starts)) or {indices.dtype.kind, starts.dtype.kind} - set("iu"):
        fault = "data, indices and indptr must be flat arrays, the last two of integers"
    elif len(starts) != n_lines + 1 or starts[0] != 0 or (starts[1:] < starts[:-1]).any():
        fault = f"indptr must have {n_lines + 1} values that start at 0 and never fall"
    elif len(data) != len(indices) or starts[-1] > len(data):
        fault = f"indptr ends at {starts[-1]}, with {len(data)} values and {len(indices)} indices"
    elif starts[-1] and _unsigned(indices[: starts[-1]]).max() >= min(width, np.iinfo(indices.dtype).max + 1):
        fault = f"indices must lie from 0 to {width - 1}"
    elif width >= 2**32:
        fault = "it has 2**32 columns or more"
    else:
        return
    raise ValueError(f"X is not a valid sparse matrix: {fault}.")
