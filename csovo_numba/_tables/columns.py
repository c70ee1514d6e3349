"""The cells of one column, in one of two forms, whichever library they came from.

Text is coded by the library that holds it, which is quick. All later work is then on its distinct values.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NoReturn, TypeVar

import numpy as np

from .._runtime.arrays import Array
from .._runtime.errors import warn_about_input
from .cells import DATE, DURATION, LARGEST_CODE, NUMBER, seconds, spelling

T = TypeVar("T")

_PLAIN_TYPES = {int, float, bool, type(None)}
_LONGEST_SHOWN = 60  # characters of a cell, in a message


class Unreadable(ValueError):
    """Of one cell. Its text goes on from "X column 'a' holds 'b' at row 3, "; see `Coded.refuse`."""


@dataclass(eq=False, kw_only=True)
class Cells(ABC):
    key: Any = None  # the column's name or, if it has none, its position
    was_warned_of: bool = False

    @abstractmethod
    def coded(self) -> "Coded": ...


@dataclass(eq=False)
class Numbers(Cells):
    """A column whose type says that it holds numbers, dates or durations. NaN is blank."""

    values: Array
    kind: str = NUMBER
    zone: Any = None  # of dates that have a time zone, by name or as a `tzinfo`; their values are in UTC

    def coded(self) -> "Coded":
        distinct, codes = np.unique(self.values, return_inverse=True)
        return Coded(codes, distinct.tolist(), key=self.key)

    def require(self, kind: str) -> None:
        if self.kind != kind and not np.isnan(self.values).all():
            raise ValueError(f"X column {self.key!r} held {kind}s in training, but now holds {self.kind}s.")


@dataclass(eq=False)
class Coded(Cells):
    """Row n holds `distinct[codes[n]]`, or is blank if its code is -1. Each distinct value is in some row."""

    codes: Array
    distinct: list[Any]
    declared: bool = False  # its type is categorical
    order: list[Any] | None = None  # all the levels of that type, if it is ordered

    @classmethod
    def of_levels(cls, codes: Array, levels: list[Any], declared: bool, ordered: bool) -> "Coded":
        """From a categorical type, some of whose levels may be in no row."""
        return cls(codes, levels, declared, levels if ordered else None).take(slice(None))

    def coded(self) -> "Coded":
        return self

    def take(self, rows: Array | slice) -> "Coded":
        codes = self.codes[rows]
        used = np.flatnonzero(np.bincount(codes + 1)[1:])
        renumbered = np.full(len(self.distinct) + 1, -1)
        renumbered[used] = np.arange(len(used))
        return replace(self, codes=renumbered[codes], distinct=[self.distinct[code] for code in used.tolist()])

    def merged(self, keys: Iterable[Hashable]) -> tuple["Coded", Array]:
        """With only the first distinct value of each key, which stands for the rest; and for each, its first's code."""
        first_of: dict[Hashable, int] = {}
        firsts = np.array([first_of.setdefault(key, code) for code, key in enumerate(keys)], np.intp)
        return replace(self, codes=np.append(firsts, -1)[self.codes]).take(slice(None)), firsts

    @cached_property
    def texts(self) -> list[str]:
        return [cell if type(cell) is str else spelling(cell) for cell in self.distinct]

    @cached_property
    def lowered(self) -> list[str]:
        return [text.lower() for text in self.texts]

    def counts(self, weight: Array | None = None) -> Array:
        """The rows that hold each distinct value."""
        return np.bincount(self.codes + 1, weight, len(self.distinct) + 1)[1:]

    def each(self, read: Callable[[Any], T]) -> list[T]:
        """What `read` makes of each distinct value. It may raise `Unreadable`."""
        found: list[T] = []
        try:
            for cell in self.distinct:
                found.append(read(cell))
        except Unreadable as error:
            self.refuse(len(found), str(error))
        return found

    def spread(self, values: Iterable[float]) -> Array:
        """From a number for each distinct value to one for each row."""
        return np.array([*values, np.nan])[self.codes]

    def about(self, code: int) -> str:
        """The start of a message about a distinct value."""
        cell = self.distinct[code]
        if isinstance(cell, str):
            cell = spelling(cell[:_LONGEST_SHOWN]) + "..." * (len(cell) > _LONGEST_SHOWN)
        return f"X column {self.key!r} holds {cell!r} at row {np.argmax(self.codes == code)}"

    def refuse(self, code: int, reason: str) -> NoReturn:
        """In the `reason`, COLUMN stands for the column's key."""
        raise ValueError(f"{self.about(code)}, {reason.replace('COLUMN', repr(self.key))}") from None

    def warn(self, code: int, reason: str) -> None:
        self.was_warned_of = True
        warn_about_input(f"{self.about(code)}, {reason}")


def from_objects(cells: Any) -> Cells:
    types = set(map(type, cells))
    if types <= _PLAIN_TYPES and not (int in types and any(type(c) is int and abs(c) > LARGEST_CODE for c in cells)):
        return Numbers(np.array(cells, np.float64))
    code_of: dict[Any, int] = {}
    codes = [code_of.setdefault(cell, len(code_of)) for cell in cells]
    return Coded(np.array(codes, np.intp), list(code_of))


def from_numpy(column: Array) -> Cells:
    if column.dtype.kind in "Mm" and column.ndim == 1:
        values = np.where(np.ma.getmaskarray(column), np.nan, seconds(np.asarray(column)))
        return Numbers(values, DATE if column.dtype.kind == "M" else DURATION)
    if np.ma.is_masked(column) or column.dtype.kind not in "biuf" or column.ndim != 1:
        return from_objects(column.tolist())
    return exact(np.asarray(column, np.float64), column.dtype.kind in "iu", column.tolist)


def exact(values: Array, are_integers: bool, as_objects: Any) -> Cells:
    """A column of numbers, from its floats or, if those have lost digits, from `as_objects()`."""
    if are_integers and (abs(values) >= LARGEST_CODE).any():
        return from_objects(as_objects())
    return Numbers(values)
