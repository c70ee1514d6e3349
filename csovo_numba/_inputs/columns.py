"""One column from any library, in one of two forms.

Text is coded by the library that holds it, which is quick. All later work is then on its distinct values.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .._runtime.arrays import Array
from .cells import BLANK, DATE, DURATION, NUMBER, meaning, seconds, spelling

_PLAIN_TYPES = {int, float, bool, type(None)}


@dataclass(eq=False)
class Numbers:
    """A column whose type says that it holds numbers, dates or durations. NaN is blank."""

    values: Array
    kind: str = NUMBER

    def coded(self) -> "Coded":
        distinct, codes = np.unique(self.values, return_inverse=True)
        return Coded(codes, distinct.tolist())


@dataclass(eq=False)
class Coded:
    """Row n holds `distinct[codes[n]]`, or is blank if its code is -1."""

    codes: Array
    distinct: list[Any]
    declared: bool = False  # its type is categorical
    ordered: bool = False  # and `distinct` is in the order of that type

    @cached_property
    def _meanings(self) -> list[tuple[str, float]]:
        return [meaning(cell) for cell in self.distinct]

    @cached_property
    def kinds(self) -> Array:
        return np.array([kind for kind, _ in self._meanings], str)

    @cached_property
    def numbers(self) -> Array:
        return np.array([number for _, number in self._meanings], np.float64)

    @cached_property
    def counts(self) -> Array:
        """The rows that hold each distinct value; 0 for one that means a blank."""
        counts = np.bincount(self.codes + 1, minlength=len(self.distinct) + 1)[1:]
        return np.where(self.kinds == BLANK, 0, counts)

    @cached_property
    def levels(self) -> dict[int, str]:
        """The spelling of each distinct value that occurs and is not blank."""
        return {code: spelling(self.distinct[code]) for code in np.flatnonzero(self.counts).tolist()}

    def spread(self, values: Array) -> Array:
        """From a number for each distinct value to one for each row."""
        return np.append(values, np.nan)[self.codes]

    def example(self, code: int) -> str:
        """A distinct value and its first row, for a message."""
        cell = self.distinct[code]
        return f"{spelling(cell) if isinstance(cell, str) else cell!r} at row {np.argmax(self.codes == code)}"


def read_column(column: Any, name: str) -> Numbers | Coded:
    try:
        if isinstance(column, list | tuple | range):
            return _from_objects(column)
        if hasattr(column, "factorize"):
            return _from_pandas(column)
        if hasattr(column, "to_physical"):
            return _from_polars(column)
        if hasattr(column, "to_pylist"):
            return _from_arrow(column)
        return _from_numpy(np.asanyarray(column))
    except TypeError as error:  # the wording is the one that scikit-learn's protocol matches
        raise TypeError(
            f"Each cell of the X argument must be a string, a number, a date or a blank, but {name} has another: "
            f"{error}."
        ) from None
    except OverflowError:
        raise ValueError(f"X holds a value too large to use in {name}.") from None


def _from_objects(cells: Any) -> Numbers | Coded:
    if set(map(type, cells)) <= _PLAIN_TYPES:
        return Numbers(np.array(cells, np.float64))
    code_of: dict[Any, int] = {}
    codes = [code_of.setdefault(cell, len(code_of)) for cell in cells]
    return Coded(np.array(codes, np.intp), list(code_of))


def _from_numpy(column: Array) -> Numbers | Coded:
    if np.ma.is_masked(column) or column.dtype.kind not in "biufMm" or column.ndim != 1:
        return _from_objects(column.tolist())
    column = np.asarray(column)
    if column.dtype.kind in "Mm":
        return Numbers(seconds(column), DATE if column.dtype.kind == "M" else DURATION)
    return Numbers(column.astype(np.float64, copy=False))


def _from_pandas(column: Any) -> Numbers | Coded:
    dtype = column.dtype
    if hasattr(dtype, "pyarrow_dtype"):
        return _from_arrow(getattr(column, "array", column).__arrow_array__())
    if hasattr(dtype, "categories"):
        codes = np.asarray(getattr(column, "cat", column).codes, np.intp)
        return Coded(codes, dtype.categories.tolist(), declared=True, ordered=bool(dtype.ordered))
    if dtype.kind in "biuf":
        plain = isinstance(dtype, np.dtype)
        return _from_numpy(column.to_numpy() if plain else column.to_numpy(np.float64, na_value=np.nan))
    if dtype.kind == "M":
        return _from_numpy(column.to_numpy("datetime64[us]"))  # in UTC, if it has a time zone
    if dtype.kind == "m":
        return _from_numpy(column.to_numpy())
    codes, distinct = column.factorize()
    return Coded(codes, distinct.tolist())


def _from_polars(column: Any) -> Numbers | Coded:
    kind = type(column.dtype).__name__
    if kind == "Enum":
        codes = column.to_physical().cast(int).fill_null(-1).to_numpy()
        return Coded(codes, list(column.dtype.categories), declared=True, ordered=True)
    if kind in ("String", "Categorical"):
        text = column.cast(str)
        distinct = text.drop_nulls().unique(maintain_order=True)
        codes = text.replace_strict(distinct, np.arange(len(distinct)), default=-1).cast(int).to_numpy()
        return Coded(codes, distinct.to_list(), declared=kind == "Categorical")
    if kind == "Boolean" or column.dtype.is_numeric():
        return _from_numpy(column.cast(float).to_numpy())
    if kind in ("Date", "Datetime", "Duration"):
        return _from_numpy(column.to_numpy())
    return _from_objects(column.to_list())


def _from_arrow(column: Any) -> Numbers | Coded:
    declared = hasattr(column.type, "ordered")
    if str(column.type) in ("string", "large_string", "string_view"):
        column = column.cast("large_string").dictionary_encode()
    elif not declared:
        return _from_numpy(np.asarray(column))
    if hasattr(column, "combine_chunks"):
        column = column.combine_chunks()
    codes = np.asarray(column.indices.cast("int64").fill_null(-1))
    return Coded(codes, column.dictionary.to_pylist(), declared=declared, ordered=column.type.ordered)
