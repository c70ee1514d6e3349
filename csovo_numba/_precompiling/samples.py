"""Small made-up tables for the workloads, and stand-ins for what other libraries would bring."""

from typing import Any, NamedTuple

import numpy as np

from .._runtime.arrays import Array

DTYPES = (np.float64, np.float32, np.uint8)  # any other is converted to the first


class _Compressed:
    """As much of SciPy's CSR matrix as the library reads, since SciPy may be installed later, or never."""

    format = "csr"
    ndim = 2

    def __init__(self, cells: Array) -> None:
        self.cells = cells
        self.shape = cells.shape
        rows, self.indices = np.nonzero(cells)
        self.data = cells[rows, self.indices]
        self.indptr = np.searchsorted(rows, np.arange(len(cells) + 1))

    def tocsr(self) -> "_Compressed":
        return self

    def __getitem__(self, rows: Any) -> "_Compressed":
        return _Compressed(self.cells[rows])


class Outsider:
    """Another library's classifier, which learns nothing."""

    def fit(self, X: Any, y: Array, sample_weight: Array | None = None) -> "Outsider":
        self.classes_ = np.unique(y)
        return self

    def predict(self, X: Any) -> Array:
        return self.classes_[np.arange(X.shape[0]) % len(self.classes_)]

    def predict_proba(self, X: Any) -> Array:
        return (1 + (self.predict(X)[:, None] == self.classes_)) / (1 + len(self.classes_))


class Sample(NamedTuple):
    X: Any
    y: Any
    costs: Any

    @property
    def is_sparse(self) -> bool:
        return isinstance(self.X, _Compressed)

    def first(self, n_rows: int) -> Any:
        return {name: cells[:n_rows] for name, cells in self.X.items()} if isinstance(self.X, dict) else self.X[:n_rows]


def numbers(
    n_rows: int = 240, n_classes: int = 3, n_columns: int = 4, dtype: Any = np.float64, has_blanks: bool = False
) -> Sample:
    """Overlapping classes, one heavy-tailed column, and costs that grow with another."""
    rng = np.random.default_rng(0)
    y = np.arange(n_rows) % n_classes
    X = 5 + rng.normal(size=(n_rows, n_columns)) + rng.random((n_classes, n_columns))[y] * 3
    costs = abs(y[:, None] - np.arange(n_classes)) * (X[:, :1] + rng.random((n_rows, n_classes)))
    X[:, 1] = np.minimum(rng.lognormal(0, 3, n_rows), 255 if dtype == np.uint8 else np.inf)
    if has_blanks:
        X[::7, 2] = np.nan
    return Sample(X.astype(dtype), y, costs)


def sparse(n_classes: int = 3, n_columns: int = 40, dtype: Any = np.float64) -> Sample:
    X, y, costs = numbers(n_classes=n_classes, n_columns=n_columns, dtype=dtype)
    return Sample(_Compressed(X * (np.random.default_rng(0).random(X.shape) < 8 / n_columns)), y, costs)


def raw(n_classes: int = 3, n_rows: int = 600) -> Sample:
    """Blanks, dates, words, and categories of few and of many levels, all of which bear on the class."""
    X, y, costs = numbers(n_rows, n_classes, has_blanks=True)
    rng = np.random.default_rng(0)

    def hint(n_values: int) -> Array:
        told = np.where(rng.random(n_rows) < 0.6, y, rng.integers(n_classes, size=n_rows))
        return told + n_classes * rng.integers(n_values // n_classes + 1, size=n_rows)

    placed = np.datetime64("2024-01-01") + 7 * rng.integers(50, size=n_rows) + hint(1)
    words = np.array([first + vowel + last for first in "bdfgklmp" for vowel in "aeiou" for last in "nrst"])
    table = {
        **{f"number {column}": X[:, column] for column in range(X.shape[1])},
        **{f"one of {n_levels}": words[hint(n_levels)] for n_levels in (1, 100)},
        "placed": placed,
        "due": placed + 10 * hint(1),
        "note": [" ".join(row) for row in np.transpose([words[hint(60)] for _ in range(8)])],
    }
    return Sample(table, y, costs)
