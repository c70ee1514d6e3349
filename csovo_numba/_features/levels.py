"""Categories as numbers. Only how often a level occurs is used, so nothing here can leak the target.

Both encodings have a *slot* for blanks, one for levels that they do not know, and then one for each level.
"""

from dataclasses import dataclass

import numpy as np

from .._records.record import Record, expect, expect_array, expect_positions
from .._runtime.arrays import Array, native
from .._runtime.compiler import compiled
from .._tables.levels import FEWEST_POOLED, as_repeats
from .._tables.schema import Levels
from .batch import Batch

MOST_ONE_HOT = 64  # a dense view gives signs to a column with more levels
N_SIGNS = 32
_BLANK, _UNKNOWN, _FIRST_LEVEL = range(3)


@compiled(inline=True)
def _slot(code: float, n_slots: int) -> int:
    if 0 <= code < n_slots - _FIRST_LEVEL:
        return int(code) + _FIRST_LEVEL
    return _BLANK if code != code else _UNKNOWN


@compiled()
def look_up_slots(codes: Array, by_slot: Array, column: int, out: Array) -> None:
    for row in range(len(codes)):
        out[row, column] = by_slot[_slot(codes[row], len(by_slot))]


@compiled()
def set_one_hot(codes: Array, places: Array, out: Array) -> None:
    for row in range(len(codes)):
        out[row, places[_slot(codes[row], len(places))]] = 1


@compiled()
def set_signs(codes: Array, signs: Array, start: int, out: Array) -> None:
    for row in range(len(codes)):
        own = signs[_slot(codes[row], len(signs))]
        for k in range(N_SIGNS):
            out[row, start + k] = own[k] * N_SIGNS**-0.5


def slot_sums(column: Levels, codes: Array, weight: Array) -> Array:
    n_slots = _FIRST_LEVEL + len(column.levels)
    slots = np.empty((len(codes), 1), np.int64)
    look_up_slots(native(codes), np.arange(n_slots), 0, slots)
    return np.bincount(slots[:, 0], weight, n_slots)


def kept_slots(column: Levels, codes: Array, weight: Array) -> Array:
    """The slots that get features of their own.

    Levels that occur once are pooled, which teaches the model what to make of a level that it never saw.
    If there are only a few, they are not: every unseen level would get the answer of those few rows.
    """
    counts = slot_sums(column, codes, as_repeats(weight))
    counts[_UNKNOWN] = 0  # the levels that the column's reader has pooled already
    once = (counts > 0) & (counts < 2)
    return np.flatnonzero(counts >= 2 if np.count_nonzero(once) >= FEWEST_POOLED else counts)


def commonest_slots(column: Levels, codes: Array, weight: Array, most: int) -> Array:
    """A mask of the levels among `kept_slots`, or of the `most` of them that occur most often."""
    kept = kept_slots(column, codes, weight)
    kept = kept[kept >= _FIRST_LEVEL]
    counts = slot_sums(column, codes, weight)
    mask = np.zeros(len(counts), bool)
    mask[kept[np.argsort(-counts[kept], kind="stable")[:most]]] = True
    return mask


@dataclass(frozen=True, eq=False)
class OneHot(Record, tag="one_hot"):
    """Slot s sets the feature `places[s]` to 1. Pooled and unknown levels share the feature numbered `column`."""

    column: int
    places: Array

    @classmethod
    def pooling_all(cls, column: int) -> "OneHot":
        return cls(column, np.full(_FIRST_LEVEL, column, np.int64))

    def extended(self, column: Levels, wanted: Array, start: int) -> tuple["OneHot", int]:
        """With features from `start` on for those `wanted` slots that have none; and the number of those."""
        places = np.full(_FIRST_LEVEL + len(column.levels), self.column, np.int64)
        places[: len(self.places)] = self.places
        new = wanted[places[wanted] == self.column]
        places[new] = start + np.arange(len(new))
        return OneHot(self.column, places), len(new)

    def write(self, batch: Batch, codes: Array, out: Array) -> None:
        batch.run(set_one_hot, codes, self.places, out)

    def moments(self, shares: Array) -> tuple[float, float]:
        """The features' summed variance and summed mean square, given each slot's share of the rows."""
        pooled = self.places == self.column
        return 1 - float((shares[~pooled] ** 2).sum() + shares[pooled].sum() ** 2), 1.0

    def check(self, n_features: int, width: int) -> None:
        expect(0 <= self.column < n_features and self.places.size >= _FIRST_LEVEL, "a category's encoding")
        expect_positions(self.places, width, "a category's encoding")


@dataclass(frozen=True, eq=False)
class Signs(Record, tag="signs"):
    """Slot s sets `N_SIGNS` features from `start` on to a random vector of length 1; a pooled one leaves them 0.

    Two such vectors are about as far apart as two one-hot ones (Achlioptas, 2003). So a kernel tells any number
    of levels apart in a fixed width.
    """

    column: int
    start: int
    signs: Array  # int8 (n_slots, N_SIGNS)

    @classmethod
    def drawn(cls, column: Levels, kept: Array, start: int) -> "Signs":
        signs = np.zeros((_FIRST_LEVEL + len(column.levels), N_SIGNS), np.int8)
        bits = np.random.default_rng(column.position).integers(2, size=(len(kept), N_SIGNS), dtype=np.int8)
        signs[kept] = 2 * bits - 1
        return cls(column.position, start, signs)

    def write(self, batch: Batch, codes: Array, out: Array) -> None:
        batch.run(set_signs, codes, self.signs, self.start, out)

    def moments(self, shares: Array) -> tuple[float, float]:
        square = float(shares[self.signs[:, 0] != 0].sum())
        return square - float((np.einsum("s,sk->k", shares, self.signs) ** 2).sum()) / N_SIGNS, square

    def check(self, n_features: int, width: int) -> None:
        expect(0 <= self.column < n_features <= self.start <= width - N_SIGNS, "a category's encoding")
        expect_array(self.signs, np.int8, (max(_FIRST_LEVEL, len(self.signs)), N_SIGNS), "a category's encoding")
