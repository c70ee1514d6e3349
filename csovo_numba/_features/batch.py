"""Rows on their way to a scorer, and the encodings that they pass through."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from .._records.record import Record
from .._runtime.arrays import Array
from .._runtime.simd.panels import pack
from .._runtime.simd.rows import dense
from .._runtime.workers import Demand


class Encoding(Record, ABC):
    """A fitted map from rows to the features that one learner reads."""

    reads_tables: ClassVar[bool] = True  # else it reads the features of another encoding

    @abstractmethod
    def encode(self, batch: "Batch") -> Any:
        """The features of these rows."""

    @abstractmethod
    def row_length(self, length: int) -> int:
        """The values stored for a row that came in with `length` of them."""

    def demand(self, length: int) -> Demand:
        length = self.row_length(length)
        return Demand(work=length, width=length)

    def linear_weights(self, coef: Array, intercept: Array) -> tuple[Array, Array] | None:
        """A linear function of the features as one of the incoming rows, if this map is affine."""
        return None

    @abstractmethod
    def check(self, n_features: int) -> int:
        """Raise ValueError unless it can read rows of that many columns. Returns the number of features it makes."""


@dataclass(eq=False)
class Batch:
    """Some rows to score: a `Table` at first, and features once it has been `through` an encoding."""

    X: Any
    encoding: Encoding | None = None  # the one that made X
    rows: Array | None = None  # the numbers of training rows, for a scorer that can use them
    gram: Array | None = None  # the kernel matrix of all training rows
    _encoded: dict[Encoding, "Batch"] = field(default_factory=dict)

    def __len__(self) -> int:
        return self.X.shape[0]

    def through(self, encoding: Encoding) -> "Batch":
        """These rows as features. Scorers that share an encoding share this work."""
        if encoding is self.encoding:
            return self
        if encoding not in self._encoded:
            self._encoded[encoding] = Batch(encoding.encode(self), encoding)
        return self._encoded[encoding]

    @cached_property
    def panels(self) -> Array:
        return pack(dense(self.X, np.float32))
