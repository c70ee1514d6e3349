"""A round: many weighted binary problems over one shared X, described and never stored."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._runtime.arrays import Array
from .._runtime.compiler import compiled
from .._runtime.memory import BLOCK_BYTES, spans
from .._runtime.simd.rows import Sparse

POSITIVE, NEGATIVE = 1, 2
GIANT_GAP = 1000  # units between two costs of a row


@dataclass(frozen=True, eq=False)
class Round:
    """In problem p, entry e is the row `rows[e]` of X, with the signed weight

        weight[e] * (table[index[e], second[p]] - table[index[e], first[p]]).

    Its sign is the label, so positive means that `first` is the cheaper. Zero or NaN means absent.
    With a cost matrix the table has only K rows. A row of X may be several entries, or none.
    """

    table: Array  # float64 (n_table_rows, n_columns)
    index: Array  # intp (n_entries,)
    rows: Array  # intp (n_entries,)
    weight: Array  # float64 (n_entries,), positive
    first: Array  # intp (n_problems,)
    second: Array  # intp (n_problems,)
    offset: int = 0  # of the first problem within `whole`
    parent: "Round | None" = None
    units: Array | None = None  # for each problem, 0 or a unit of its own; see `apart.py`

    @classmethod
    def listed(cls, signed: Array, index: Array, rows: Array, weight: Array) -> "Round":
        """The round whose signed weights are the columns of `signed`."""
        table = np.concatenate([signed, np.zeros((len(signed), 1))], axis=1)
        n_problems = signed.shape[1]
        first, second = np.full(n_problems, n_problems, np.intp), np.arange(n_problems, dtype=np.intp)
        return cls(table, index, rows, weight, first, second)

    @property
    def n_problems(self) -> int:
        return len(self.first)

    @property
    def whole(self) -> "Round":
        """The round that this is a part of. Choices made from it do not depend on how it was cut."""
        return self.parent or self

    def part(self, span: slice) -> "Round":
        first, second = self.first[span], self.second[span]
        units = None if self.units is None else self.units[span]
        return replace(
            self, first=first, second=second, offset=self.offset + span.start, parent=self.whole, units=units
        )

    def take(self, entries: Array) -> "Round":
        return replace(self, index=self.index[entries], rows=self.rows[entries], weight=self.weight[entries])

    def signed(self, table_rows: Array | slice) -> Array:
        """The signed weights (rows, n_problems) of some rows of the table, before `weight`."""
        block = self.table[table_rows]
        signed = block[:, self.second] - block[:, self.first]
        signed[np.isnan(signed)] = 0
        return signed

    def blocks(self, most: int) -> list["Round"]:
        """Parts of about equal size, each of at most that many problems."""
        n_blocks = math.ceil(self.n_problems / max(1, most))
        return [self.part(span) for span in spans(self.n_problems, math.ceil(self.n_problems / n_blocks))]

    def problem(self, p: int) -> tuple[Array, Array]:
        """The rows of X that are present in one problem, and their signed weights.

        Giant costs have no say in the unit, so beside them a learner's penalty would count for nothing: it would draw
        tight bounds round the rows that bear them, and miss the next. A problem that they rule is put in their unit,
        unless those rows are known to lie apart.
        """
        unit = 0.0 if self.units is None else float(self.units[p])
        most = GIANT_GAP * unit or np.inf
        rows, signed = np.empty(len(self.rows), np.intp), np.empty(len(self.rows))
        n, mean, largest = _problem(
            self.table, self.index, self.rows, self.weight, self.first[p], self.second[p], most, rows, signed
        )
        if unit or giants_rule(mean, largest):
            signed[:n] /= unit or largest
        return rows[:n], signed[:n]

    @cached_property
    def problems_per_entry(self) -> float:
        """How many problems a typical entry is present in."""
        if self.n_problems == 1:
            return 1.0
        n_sampled = max(4, min(32, BLOCK_BYTES // (8 * self.n_problems)))
        sample = self.index[:: 1 + len(self.index) // n_sampled]
        return np.count_nonzero(self.signed(sample)) / len(sample)

    def present(self) -> Sparse:
        """All non-zero values of `signed`, for rounds in which an entry is in few problems."""
        starts = np.empty(len(self.table) + 1, np.int64)
        _list_present(self.table, self.first, self.second, starts, np.empty(0, np.uint32), np.empty(0, np.float32))
        problems, values = np.empty(starts[-1], np.uint32), np.empty(starts[-1], np.float32)
        _list_present(self.table, self.first, self.second, starts, problems, values)
        return Sparse(values, problems, starts, (len(self.table), self.n_problems))

    def sides(self) -> Array:
        """For each problem, which of POSITIVE and NEGATIVE occur in it."""
        used = np.bincount(self.index).nonzero()[0]
        sides = np.zeros(self.n_problems, np.uint8)
        _sides(self.table, used, self.first, self.second, sides)
        return sides


def giants_rule(mean_gap: float, largest_gap: float) -> bool:
    """Whether giant costs far outweigh all others. Without them, the mean gap between two costs is about 1."""
    return mean_gap > 10 and largest_gap > GIANT_GAP


def constant_answer(signed: Array) -> float | None:
    """The score of a problem that has one label or none, so that there is nothing to learn."""
    if not len(signed):
        return 0.0
    if signed.min() > 0:
        return 1.0
    return -1.0 if signed.max() < 0 else None


@compiled()
def _problem(
    table: Array,
    index: Array,
    rows: Array,
    weight: Array,
    first: int,
    second: int,
    most: float,
    kept: Array,
    signed: Array,
) -> tuple[int, float, float]:
    """It returns the number of entries present, and the mean and the largest gap between the two columns."""
    n = 0
    total = mass = largest = 0.0
    for e in range(len(rows)):
        gap = table[index[e], second] - table[index[e], first]
        size = abs(gap) if gap == gap else 0.0
        kept[n], signed[n] = rows[e], weight[e] * math.copysign(min(size, most), gap)
        n += abs(signed[n]) > 0  # an absent entry is overwritten, which is quicker than a branch
        total += weight[e] * size
        mass += weight[e]
        largest = max(largest, size)
    return n, total / max(mass, 1e-300), largest


@compiled(compact=True)
def _list_present(table: Array, first: Array, second: Array, starts: Array, problems: Array, values: Array) -> None:
    """It fills `starts`, and as much of the other two as there is room for."""
    n = starts[0] = 0
    for row in range(len(table)):
        for p in range(len(first)):
            signed = table[row, second[p]] - table[row, first[p]]
            if abs(signed) > 0:
                if n < len(values):
                    problems[n], values[n] = p, signed
                n += 1
        starts[row + 1] = n


@compiled()
def _sides(table: Array, used: Array, first: Array, second: Array, sides: Array) -> None:
    for p in range(len(first)):
        for row in used:
            signed = table[row, second[p]] - table[row, first[p]]
            sides[p] |= POSITIVE * (signed > 0) + NEGATIVE * (signed < 0)
            if sides[p] == POSITIVE + NEGATIVE:
                break
