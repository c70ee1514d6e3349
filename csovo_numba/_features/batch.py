"""Rows on their way to a scorer, and the encodings that they pass through."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from .._records.record import Record
from .._runtime.arrays import Array
from .._runtime.compiler import compiled
from .._runtime.simd.panels import pack
from .._runtime.simd.rows import dense
from .._runtime.tape import Call, Tape
from .._runtime.workers import Demand

RUN = 64  # rows, so that a set of them fits in a word


class Encoding(Record, ABC):
    """A fitted map from rows to the features that one learner reads."""

    reads_tables: ClassVar[bool] = True  # else it reads the features of another encoding

    @abstractmethod
    def encode(self, batch: "Batch") -> Any:
        """The features of these rows."""

    @abstractmethod
    def row_length(self, length: int) -> int:
        """The values stored for a row that came in with `length` of them."""

    def has_made(self, batch: "Batch") -> bool:
        """Whether a batch already holds these features."""
        return batch.encoding is self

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
    tape: Tape | None = None  # then X is a stand-in for any one row, and steps are noted here
    runs: Array | None = None  # where runs start whose rows are all mixes of the same two, and their end; only a hint
    _encoded: dict[Encoding, "Batch"] = field(default_factory=dict)

    def __len__(self) -> int:
        return self.X.shape[0]

    def through(self, encoding: Encoding) -> "Batch":
        """These rows as features. Scorers that share an encoding share this work."""
        if encoding.has_made(self):
            return self
        if encoding not in self._encoded:
            self._encoded[encoding] = Batch(encoding.encode(self), encoding, tape=self.tape, runs=self.runs)
        return self._encoded[encoding]

    @cached_property
    def panels(self) -> Array:
        return pack(dense(self.X, np.float32))

    def empty(self, *shape: int, dtype: Any = np.float64) -> Array:
        """Room for a step to write that many values for each row."""
        return self.room((len(self), *shape), dtype)

    def room(self, shape: tuple[int, ...], dtype: Any) -> Array:
        """Room for a step to work in, whatever the number of rows."""
        return np.empty(shape, dtype) if self.tape is None else self.tape.zeros(shape, dtype)

    def repeated(self, values: Array) -> Array:
        """The same values for each row, which steps may then change."""
        if self.tape is None:
            return np.tile(values, (len(self), 1))
        out = self.empty(len(values), dtype=values.dtype)
        self.run(copy_columns, values[None], 0, out)
        return out

    def run(self, step: Callable[..., Any], *arguments: Any) -> Any:
        """Call a compiled step, or note the call on the tape and return None."""
        if self.tape is None:
            return step(*arguments)
        self.tape.calls.append(Call(step, arguments, is_check=False))
        return None

    def holds(self, check: Callable[..., bool], *arguments: Any) -> bool:
        """What a compiled check returns. A tape goes on as if it held, and stops there for a row that fails it."""
        if self.tape is None:
            return check(*arguments)
        self.tape.calls.append(Call(check, arguments, is_check=True))
        return True


@compiled(inline=True)
def copy_columns(source: Array, start: int, out: Array) -> None:
    for row in range(len(source)):
        target = out[row, start:]
        for column in range(source.shape[1]):
            target[column] = source[row, column]
