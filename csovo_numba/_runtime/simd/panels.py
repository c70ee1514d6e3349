"""Matrices packed into panels (see `tile`), and their product."""

import numpy as np

from ..arrays import Array, read_only
from ..compiler import compiled
from ..memory import aligned_empty
from .lanes import LANES, load, store
from .tile import tile_dot, tile_transpose


def n_panels(n_rows: int) -> int:
    return (n_rows + LANES - 1) // LANES


def padded(rows: Array) -> Array:
    """Row numbers, with the last one repeated to fill the last panel."""
    return np.concatenate([rows, rows[-1:].repeat(-len(rows) % LANES)], dtype=np.intp)


def new_tile() -> Array:
    return aligned_empty((LANES, LANES))


def pack(matrix: Array, rows: Array | None = None) -> Array:
    """The given rows of a C-ordered float32 matrix, as panels (n_panels, n_columns, LANES)."""
    rows = padded(np.arange(len(matrix)) if rows is None else rows)
    panels = aligned_empty((len(rows) // LANES, matrix.shape[1], LANES))
    _pack(read_only(matrix), rows, panels)
    return panels


def product(left: Array, right: Array) -> Array:
    """A @ B.T, padding included, for packed A and B. Panels of B may be deeper than those of A."""
    out = aligned_empty((len(left) * LANES, len(right) * LANES))
    _product(left, right, new_tile(), out)
    return out


@compiled(inline=True)
def fill_panel(matrix: Array, rows: Array, panel: Array) -> None:
    """Copy the rows numbered `rows[:LANES]` into the columns of `panel`."""
    width = matrix.shape[1]
    if width < LANES:
        for column in range(width):
            for lane in range(LANES):
                panel[column, lane] = matrix[rows[lane], column]
    else:
        for column in range(0, width, LANES):
            tile_transpose(matrix, rows, min(column, width - LANES), panel)


@compiled()
def _pack(matrix: Array, rows: Array, panels: Array) -> None:
    for p in range(len(panels)):
        fill_panel(matrix, rows[p * LANES :], panels[p])


@compiled()
def unpack(panels: Array, out: Array) -> None:
    """Undo `pack`, for as many rows and columns as `out` has."""
    for first in range(0, len(out), LANES):
        for start in range(0, out.shape[1], 256):  # a piece that stays in the cache
            piece = panels[first // LANES, start:]
            for lane in range(min(LANES, len(out) - first)):
                line = out[first + lane, start : start + 256]
                for k in range(len(line)):
                    line[k] = piece[k, lane]


@compiled()
def _product(left: Array, right: Array, tile: Array, out: Array) -> None:
    for i in range(len(left)):
        for j in range(len(right)):
            tile_dot(left[i], right[j], tile)
            for row in range(LANES):
                store(out[i * LANES + row], j * LANES, load(tile, row))
