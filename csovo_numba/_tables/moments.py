"""The one pass over a dense training table: it checks the values, finds the blanks, and takes means and variances."""

from typing import NamedTuple

import numpy as np

from .._runtime.arrays import Array, native
from .._runtime.compiler import compiled
from .._runtime.memory import CACHE_VALUES, spans
from .._runtime.simd.rows import dense, take_rows
from .._runtime.workers import Workers
from .table import Table

_LARGEST = 1e140  # its square, summed over the rows, must fit float64


class Moments(NamedTuple):
    """For each column, by weight. One that is all blank, as unused ones count, has the mean and variance 0."""

    mean: Array
    variance: Array
    blank_share: Array
    has_values: Array


def column_moments(table: Table, weight: Array, workers: Workers) -> Moments:
    n_rows, width = table.shape
    weight = weight / weight.max()
    origin = _origin(table, weight)
    has_values = ~np.isnan(origin)
    origin[~np.isfinite(origin)] = 0

    def sums(span: slice) -> Array:
        """The weighted sums of the gaps from the origin, of their squares, of the blanks and of the other cells."""
        part = table.take(span)
        block = native(dense(part.values))
        out = np.zeros((4, width))
        _add_moments(block, weight[span], origin, out[0], out[1])
        out[3] = weight[span].sum()
        if np.isfinite(out).all():
            return out
        blank = np.isnan(block)
        filled = native(np.where(blank, origin, block))
        part.refuse(filled, abs(filled) >= _LARGEST)
        out[:2] = 0
        _add_moments(filled, weight[span], origin, out[0], out[1])
        gaps = np.flatnonzero(blank.any(axis=0))
        out[2, gaps] = np.einsum("n,nc->c", weight[span], blank[:, gaps])
        out[3, gaps] = np.einsum("n,nc->c", weight[span], ~blank[:, gaps])
        return out

    blocks = spans(n_rows, max(256, CACHE_VALUES // width))
    first, second, blank, present = np.add.reduce(workers.map(sums, blocks, work=8 * n_rows * width))
    first /= np.where(has_values, present, 1)
    second /= np.where(has_values, present, 1)
    if (lost := (first != 0) & (second < 1e-290)).any():
        name = table.schema.name(int(lost.argmax()))
        raise ValueError(f"X varies by too little to square in {name}; rescale that column.")
    moments = Moments(origin + first, np.maximum(second - first * first, 0), blank / weight.sum(), has_values)
    for column, of_blanks in zip(moments, (0, 0, 1, False)):
        column[table.schema.unused] = of_blanks
    return moments


def _origin(table: Table, weight: Array) -> Array:
    """A real value of each column, or NaN if it has none. Sums about it do not cancel at an offset of 1e9."""
    heaviest = int(weight.argmax())
    origin = dense(take_rows(table.values, slice(heaviest, heaviest + 1)))[0].astype(np.float64)
    for column in np.isnan(origin).nonzero()[0]:
        cells = dense(table.values)[:, column]  # only dense tables have blanks
        usable = np.where(np.isnan(cells), 0, weight)
        if usable.any():
            origin[column] = cells[usable.argmax()]
    return origin


@compiled()
def _add_moments(X: Array, weight: Array, origin: Array, first: Array, second: Array) -> None:
    for row in range(len(X)):
        values = X[row]
        share = weight[row]
        for column in range(len(origin)):
            gap = values[column] - origin[column]
            first[column] += share * gap
            second[column] += share * gap * gap
