"""A reader turns the cells of one column into numbers. It is chosen at the fit, and saved with the model.

A reader looks at one cell at a time, so a row is read the same alone as among others.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from .._records.record import Record
from .._runtime.arrays import Array
from .columns import Cells


@dataclass(frozen=True, eq=False)
class Reader(Record, ABC):
    position: int  # of its column

    is_read: ClassVar[bool] = True  # else X need not even have the column

    @property
    def is_feature(self) -> bool:
        """Whether the learners get the column itself, and not only what is derived from it."""
        return True

    @property
    def is_blank(self) -> bool:
        """Whether training has seen no value of it yet."""
        return False

    @property
    def takes_floats(self) -> bool:
        """Whether an array of numbers may skip this reader."""
        return False

    @property
    def keeps_cells(self) -> bool:
        """Whether a derived column needs the cells themselves."""
        return False

    @property
    def places(self) -> tuple[str, ...] | None:
        """The levels, if a cell becomes the place of one among them."""
        return None

    @property
    def is_category(self) -> bool:
        """Whether it has levels that have no order."""
        return False

    @abstractmethod
    def describe(self) -> str:
        """How the column is read, for `columns_`."""

    @abstractmethod
    def read(self, cells: Cells) -> Array | float:
        """A number for each row, and NaN for a blank."""

    def extended(self, cells: Cells) -> "Reader":
        """This reader after another batch of training rows."""
        return self

    def check(self) -> None:
        """Raise ValueError if a loaded reader is inconsistent."""


ALL_BLANK, IGNORED = "it was blank in every row", "columns says to ignore it"


@dataclass(frozen=True, eq=False)
class LeftOut(Reader, tag="left_out"):
    reason: str
    reading: str | None = None  # what `columns=` says of a blank column, for when a later batch fills it

    is_read: ClassVar[bool] = False

    @property
    def is_feature(self) -> bool:
        return False

    @property
    def is_blank(self) -> bool:
        return self.reason == ALL_BLANK

    @property
    def takes_floats(self) -> bool:
        return True

    def describe(self) -> str:
        return f"left out: {self.reason}"

    def read(self, cells: Cells) -> float:
        return np.nan
