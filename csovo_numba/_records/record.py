"""Records: the immutable pieces that a fitted model is made of.

A record holds only arrays, plain values, tuples and other records, so any model can be written without
knowing it. A file names a record by its tag, so classes and modules may be renamed freely. Changing a tag or
a field changes the file format, and needs a step in `upgrades`.
"""

import dataclasses
from typing import Any, ClassVar

import numpy as np

from .._runtime.arrays import Array


class Record:
    """Base of the frozen dataclasses that a model file may hold: `class Hierarchy(Record, tag="hierarchy")`.

    A class without a tag of its own cannot be saved, even if its parent has one.
    """

    by_tag: ClassVar[dict[str, type["Record"]]] = {}
    tag: ClassVar[str | None] = None

    def __init_subclass__(cls, tag: str | None = None) -> None:
        cls.tag = tag
        if tag is None:
            return
        owner = Record.by_tag.get(tag, cls)
        if (owner.__module__, owner.__qualname__) != (cls.__module__, cls.__qualname__):  # a reload is no clash
            raise ValueError(f"The record tag {tag!r} already belongs to {owner.__qualname__}.")
        Record.by_tag[tag] = cls

    def __getstate__(self) -> dict[str, Any]:
        """The fields alone: cached panels depend on the processor that packed them."""
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}  # type: ignore[arg-type]


def is_ours(definition: Any) -> bool:
    """Whether a class or function is this library's, and not a user's."""
    return str(getattr(definition, "__module__", "")).startswith("csovo_numba.")


def expect(condition: Any, what: str) -> None:
    """One of the checks that a loaded record must pass before compiled code may trust it."""
    if not condition:
        raise ValueError(f"{what} is inconsistent")


def expect_array(array: Array, dtype: Any, shape: tuple[int, ...], what: str) -> None:
    expect(array.dtype == dtype and array.shape == shape and np.isfinite(array).all(), what)


def expect_positions(array: Array, size: int, what: str) -> None:
    """A flat list of places in something of that size."""
    expect_array(array, np.int64, (array.size,), what)
    expect(((array >= 0) & (array < size)).all(), what)
