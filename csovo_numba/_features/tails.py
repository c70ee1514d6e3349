"""Heavy tails: finding the columns whose standard deviation says little about most of their cells, and taming them.

Dividing such a column by its standard deviation would squeeze nearly all its values into a point.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from .._runtime.arrays import Array
from .._runtime.simd.rows import dense, take_rows
from .._tables.moments import Moments
from .._tables.table import Table
from .curves import Curve

_SAMPLE_ROWS = 2048
_SAMPLE_CELLS = 1 << 22  # a very wide table gets fewer rows
_PEAKED = 0.72  # the mean distance from the mean, in standard deviations; a normal column has 0.80
_SQUEEZED = 1.75  # the standard deviation, in reaches; twice that of a normal column
_FENCE = 8  # in reaches from the median, which is 9 standard deviations of a normal column
_SHARES = np.array([0.5 * math.erfc(-score / math.sqrt(2)) for score in np.linspace(-2.6, 2.6, 33)])
_BEYOND = np.arange(1, 9)


class Tail(NamedTuple):
    """A heavy-tailed column."""

    column: int
    sample: Array  # sorted, and drawn by weight
    median: float
    reach: float  # three in four of the cells that are not at the median are this near to it

    def fences(self) -> Array:
        """The least and the most that is not far out."""
        return self.median + _FENCE * self.reach * np.array([-1.0, 1.0])

    def normal_scores(self) -> Curve:
        """The curve that makes the column standard normal, as far as ties allow (van der Waerden, 1952).

        Beyond the sample it goes on like a logarithm, since a rare class may live just there.
        """
        sample = self.sample
        knots = np.unique(sample[(_SHARES * len(sample)).astype(np.intp)])
        middle_ranks = (np.searchsorted(sample, knots, "left") + np.searchsorted(sample, knots, "right")) / 2
        heights = np.interp(middle_ranks / len(sample), _SHARES, np.linspace(-2.6, 2.6, len(_SHARES)))
        below = knots[0] - max(self.median - knots[0], self.reach) * (4.0**_BEYOND - 1)
        above = knots[-1] + max(knots[-1] - self.median, self.reach) * (4.0**_BEYOND - 1)
        knots = np.concatenate([below[::-1], knots, above])
        heights = np.concatenate([heights[0] - _BEYOND[::-1] / 2, heights, heights[-1] + _BEYOND / 2])
        scores = np.interp(sample, knots, heights)
        return Curve(self.column, knots, (heights - scores.mean()) / scores.std())


def heavy_tails(table: Table, moments: Moments, weight: Array) -> list[Tail]:
    """The columns of numbers that are both peaked and squeezed. Columns of two values never are."""
    n_rows = min(max(_SAMPLE_CELLS // table.shape[1], 64), _SAMPLE_ROWS)
    rows, copies = _weighted_sample(weight, n_rows)
    block = dense(take_rows(table.values, rows))
    deviation = np.sqrt(moments.variance)

    glimpse = slice(None, None, 1 + len(rows) // 512)  # this first test is quick, and spares clean columns the second
    distance = abs(block[glimpse] - moments.mean)
    shares = copies[glimpse] / copies[glimpse].sum()
    # A blank counts as no distance, which only sends more columns to the second test.
    peaked = np.einsum("n,nc->c", shares, np.fmax(distance, 0, out=distance)) < _PEAKED * deviation
    peaked[[column.position for column in table.schema.categories]] = False
    suspects = peaked.nonzero()[0]
    if not len(suspects):
        return []

    samples = block.T[suspects].astype(np.float64, copy=False).repeat(copies, axis=1)
    samples.sort()  # blanks go last
    each = np.arange(len(suspects))
    n_present = np.array([row.searchsorted(np.nan) for row in samples])
    median = samples[each, n_present // 2]
    distances = abs(samples - median[:, None])
    distances.sort()
    n_at_median = np.array([row.searchsorted(0, "right") for row in distances])
    reach = distances[each, np.minimum((n_at_median + 3 * n_present) // 4, n_present - 1)]
    squeezed = (reach > 0) & (deviation[suspects] > _SQUEEZED * reach)
    return [
        Tail(int(suspects[at]), samples[at, : n_present[at]], median[at], reach[at]) for at in squeezed.nonzero()[0]
    ]


def _weighted_sample(weight: Array, size: int) -> tuple[Array, Array]:
    """Rows, and how often each is drawn. A weight of 2 draws what two copies of the row would.

    There is one draw in each of `size` equal stretches of the summed weights. Steps of the golden ratio
    move it within its stretch, so that rows in a repeating order are not always met at the same phase.
    """
    running = weight.cumsum()
    drawn = running.searchsorted(_places(size) * running[-1])
    edges = np.concatenate([[True], drawn[1:] != drawn[:-1], [True]]).nonzero()[0]
    return drawn[edges[:-1]], edges[1:] - edges[:-1]


@functools.lru_cache(maxsize=1)
def _places(size: int) -> Array:
    stretch = np.arange(size)
    return (stretch + (0.5 + stretch * 0.6180339887498949) % 1) / size
