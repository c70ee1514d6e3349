"""Rising maps of single columns."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._records.record import Record, expect, expect_array
from .._runtime.arrays import Array
from .._runtime.compiler import compiled


@dataclass(frozen=True, eq=False)
class Curve(Record, tag="curve"):
    """A rising map of one column: linear between the `knots`, and flat beyond them."""

    column: int
    knots: Array
    heights: Array

    def check(self, n_features: int) -> None:
        expect(0 <= self.column < n_features and self.knots.size > 1, "a curve")
        expect_array(self.knots, np.float64, (self.knots.size,), "a curve")
        expect_array(self.heights, np.float64, self.knots.shape, "a curve")


class Curves(NamedTuple):
    """Several curves, end to end."""

    columns: Array
    starts: Array
    knots: Array
    heights: Array

    @classmethod
    def of(cls, curves: tuple[Curve, ...]) -> "Curves | None":
        if not curves:
            return None
        return cls(
            columns=np.array([curve.column for curve in curves], np.int64),
            starts=np.cumsum([0, *(len(curve.knots) for curve in curves)], dtype=np.int64),
            knots=np.concatenate([curve.knots for curve in curves]),
            heights=np.concatenate([curve.heights for curve in curves]),
        )


@compiled()
def apply_curves(X: Array, curves: Curves, out: Array) -> None:
    for c in range(len(curves.columns)):
        column, start, stop = curves.columns[c], curves.starts[c], curves.starts[c + 1]
        knots, heights = curves.knots[start:stop], curves.heights[start:stop]
        for row in range(len(X)):
            out[row, column] = interpolate(np.float64(X[row, column]), knots, heights)


@compiled(inline=True)
def interpolate(x: float, knots: Array, heights: Array) -> float:
    """As `np.interp`, for one number."""
    if x != x:
        return x
    below, span = 0, len(knots)
    while span > 1:
        half = span // 2
        below += half * (knots[below + half] <= x)
        span -= half
    if x <= knots[below] or below == len(knots) - 1:
        return heights[below]
    slope = (heights[below + 1] - heights[below]) / (knots[below + 1] - knots[below])
    return slope * (x - knots[below]) + heights[below]
