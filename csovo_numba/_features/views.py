"""The seam between tables and learners. A learner names a `View`, and gets the training rows as `Features`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from .._runtime.arrays import Array
from .._runtime.memory import affordable, require_memory
from .._runtime.simd.rows import dense
from .._runtime.workers import Workers
from .._tables.moments import Moments, column_moments
from .._tables.reading import for_training
from .._tables.schema import NOT_AT_ALL
from .._tables.table import Table
from .._targets.folding import Folding
from .batch import Batch, Encoding
from .copies import with_copies
from .tails import Tail, heavy_tails

NARROW = 1024  # a sparse table of at most this many columns is filled in for a learner that needs dense rows
_STREAM_ABOVE = 1 << 30  # bytes of working copy


def is_too_wide(table: Table) -> bool:
    """To fill in, for a kernel or trees."""
    return table.sparse and table.shape[1] > NARROW


def too_wide(n_columns: int, who_takes: str) -> ValueError:
    return ValueError(
        f"X is sparse with {n_columns:,} columns, but {who_takes} at most {NARROW:,}. "
        "Use a linear learner such as SGDSVM(), set max_columns on KernelSVM or the trees, or pass X.toarray()."
    )


class FeatureScale(NamedTuple):
    """Weighted means over the rows of features, from which learners set their own scales."""

    spread: float = 0.0  # of |x - mean|^2
    square: float = 0.0  # of |x|^2
    reach: float = 1.0  # how long good weights are, relative to those for standardised features


@dataclass(eq=False)
class Features(ABC):
    """The training rows as one view shows them, made on demand from a table that may be on disk."""

    table: Table
    encoding: Encoding
    width: int
    weight: Array
    scale: FeatureScale
    sparse: bool = False
    asked: Folding = field(default_factory=Folding, kw_only=True)  # by `cv`, `groups` and `time`
    outer: Encoding | None = field(default=None, kw_only=True)  # for new rows, if `table` has only some columns
    _whole: Any = field(default=None, init=False)

    @abstractmethod
    def take(self, rows: Array | slice, workers: Workers) -> Any:
        """Some rows to train on."""

    def batch(self, rows: Array) -> Batch:
        """Some rows to score, exactly as a prediction would see them."""
        return Batch(self.table.take(rows)).through(self.encoding)

    def subset(self, rows: Array) -> "Features":
        """Some of the rows, with the same encoding and scale."""
        return replace(self, table=self.table.take(rows), weight=self.weight[rows], asked=self.asked.take(rows))

    @property
    def n_rows(self) -> int:
        return len(self.weight)

    @property
    def n_columns(self) -> int:
        """How many things can differ between two rows: a category is one, however many features it takes."""
        return max(1, self.table.shape[1] - len(self.table.schema.unused))

    @property
    def row_length(self) -> int:
        """The stored values in a typical row."""
        return self.encoding.row_length(self.table.row_length)

    @property
    def streamed(self) -> bool:
        """Whether a learner that can work block by block should, and so keep no copy of X."""
        if self.sparse or self._whole is not None:
            return False
        n_bytes = 4 * self.n_rows * self.width
        return n_bytes > _STREAM_ABOVE or affordable(n_bytes, 1 / 3) < n_bytes or _on_disk(self.table.values)

    def whole(self, workers: Workers) -> Any:
        """The one working copy."""
        if self._whole is None:
            what = f"A working copy of {self.n_rows:,} x {self.row_length:,} features"
            require_memory(4 * self.n_rows * self.row_length, what, "SGDSVM and Perceptron read X in blocks.")
            self._whole = self.take(slice(0, self.n_rows), workers)
        return self._whole

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_whole": None}


def _on_disk(array: Any) -> bool:
    while isinstance(array, np.ndarray) and not isinstance(array, np.memmap):
        array = array.base
    return isinstance(array, np.memmap)


class View(ABC):
    """What a learner asks for. Views that are equal share their features."""

    reads_cells: ClassVar[bool] = True

    def simplified(self, views: "Views") -> "View":
        """This view without the options that make no difference to this table, so that more views are equal."""
        return self

    def bounded(self) -> "View":
        """The same, but such that a new row far out in a heavy tail gets no far-out features."""
        return self

    @abstractmethod
    def fit(self, views: "Views") -> Features: ...


@dataclass(eq=False)
class Views:
    """A training table, and the features that have been made of it so far."""

    table: Table
    weight: Array
    standardize: bool
    workers: Workers
    _moments: Moments | None = None
    asked: Folding = field(default_factory=Folding)  # by `cv`, `groups` and `time`
    _made: dict[View, Features] = field(default_factory=dict)

    @classmethod
    def of(cls, table: Table, weight: Array, standardize: bool, workers: Workers, first: bool = True) -> "Views":
        """Check the values of a training table. Unless it is the `first`, a clean one needs no moments."""
        moments = None
        is_read = not table.sparse and table.schema.reading != NOT_AT_ALL
        if is_read and (first or table.schema.blanks.size or np.isnan(dense(table.values).min())):
            moments = column_moments(table, weight, workers)
        return cls(for_training(table, moments, first), weight, standardize, workers, moments)

    @property
    def has_moments(self) -> bool:
        return self._moments is not None

    @property
    def moments(self) -> Moments:
        if self._moments is None:
            self._moments = column_moments(self.table, self.weight, self.workers)
        return self._moments

    @cached_property
    def tails(self) -> list[Tail]:
        return heavy_tails(self.table, self.moments, self.weight)

    @cached_property
    def folding(self) -> Folding:
        """Copies are looked for only if some step holds rows out."""
        labels = self.table.labels
        return self.asked if labels is None else with_copies(self.asked, self.table, labels.places)

    def features(self, view: View) -> Features:
        view = view.simplified(self)
        if view not in self._made:
            self._made[view] = view.fit(self)
            self._made[view].asked = self.asked
        return self._made[view]
