"""The pass of the online rule for long dense rows. It keeps each problem's weights as a strip (see `simd/strips.py`).

Most steps are zero once a model has learnt something. A panel pays for them all the same, and a strip does not.
"""

from typing import NamedTuple

import numpy as np

from ..._runtime.arrays import Array
from ..._runtime.compiler import compiled
from ..._runtime.memory import aligned_empty
from ..._runtime.simd.lanes import LANES, filled, load, prefetch, store
from ..._runtime.simd.panels import pack
from ..._runtime.simd.strips import BLOCK, STEP, update_and_score
from .online_entries import Entries, Weights, signed_weights
from .online_passes import end_panel_stretch, four_steps
from .online_rule import MASS, N_SCALARS, RATE, SCALE, STRETCH, Rule


class Strips(NamedTuple):
    """The states of some problems (see `online_rule`), and room to work in."""

    v: Array
    s: Array
    scalars: Array  # as panels
    rows: Array  # those of a stretch, with a feature of 1 for the bias, and a spare block at each end
    grams: Array  # for each block, a tile whose scores are the products of its rows
    tile: Array


def as_strips(states: Array) -> Strips:
    depth = (states.shape[1] - N_SCALARS) // 2
    length = depth + -depth % STEP
    v, s = _zeros(2, len(states) + len(states) % 2, length)
    v[: len(states), :depth], s[: len(states), :depth] = states[:, :depth], states[:, depth : 2 * depth]
    rows = _zeros(STRETCH + 2 * BLOCK, length)
    rows[:, depth - 1] = 1
    scalars = pack(np.ascontiguousarray(states[:, 2 * depth :]))
    return Strips(v, s, scalars, rows, _zeros(STRETCH // BLOCK, 2 * BLOCK, LANES), _zeros(2 * BLOCK, LANES))


def write_states(strips: Strips, states: Array) -> None:
    n_problems, depth = len(states), (states.shape[1] - N_SCALARS) // 2
    states[:, :depth], states[:, depth : 2 * depth] = strips.v[:n_problems, :depth], strips.s[:n_problems, :depth]
    states[:, 2 * depth :] = strips.scalars.transpose(0, 2, 1).reshape(-1, N_SCALARS)[:n_problems]


def _zeros(*shape: int) -> Array:
    array = aligned_empty(shape)
    array[:] = 0
    return array


@compiled()
def strip_pass(X: Array, entries: Entries, weights: Weights, strips: Strips, seen: int, rule: Rule) -> None:
    """As `dense_pass`, in blocks of four rows. A block's steps are applied while the next one is scored."""
    tile = strips.tile
    if seen:
        for p in range(len(strips.scalars)):
            _fold(strips, p)
    for start in range(0, len(entries.rows), STRETCH):
        count = min(STRETCH, len(entries.rows) - start)
        n_blocks = (count + BLOCK - 1) // BLOCK
        for p in range(len(strips.scalars)):
            signed_weights(entries, start, count, weights, p)
            v = strips.v[p * LANES : (p + 1) * LANES]
            rate, ticks = load(strips.scalars[p], RATE), filled(0.0)
            for r in range(BLOCK):
                store(tile, r, 0.0)
            for b in range(n_blocks):
                rows, numbers = strips.rows[b * BLOCK :], entries.rows[start + b * BLOCK :]
                if p == 0:
                    _read_block(X, numbers, rows, strips.grams[b])
                _sweep(rows, v, tile, X, numbers[BLOCK:] if p == 0 else numbers[:0])
                signed = weights.signed[b * BLOCK :]
                ticks = ticks + four_steps(tile[BLOCK:], strips.grams[b, BLOCK:], signed, 0, rate, rule, tile)
            _sweep(strips.rows[n_blocks * BLOCK :], v, tile, X, entries.rows[:0])
            end_panel_stretch(strips.scalars[p], ticks, count, seen + start + count, rule)
            _fold(strips, p)


@compiled()
def _read_block(X: Array, numbers: Array, rows: Array, gram: Array) -> None:
    """Copy rows of X into the second block of `rows`, and take their products."""
    for r in range(min(BLOCK, len(numbers))):
        source, target = X[numbers[r]], rows[BLOCK + r]
        for column in range(len(source)):
            target[column] = source[column]
    _sweep(rows, rows[BLOCK : 2 * BLOCK], gram, X, numbers[:0])
    for r in range(BLOCK):
        gram[BLOCK + r, r] = 1 / gram[BLOCK + r, r]


@compiled(compact=True)
def _sweep(rows: Array, v: Array, tile: Array, X: Array, ahead: Array) -> None:
    """`update_and_score` for all of `v`. With each pair of strips, it fetches half of a row of X that lies `ahead`."""
    for lane in range(0, len(v), 2):
        if lane // 4 < len(ahead):
            row = X[ahead[lane // 4]]
            for column in range(lane % 4 * len(row) // 4, (lane % 4 + 2) * len(row) // 4, 16):
                prefetch(row, column)
        update_and_score(rows, v, lane, tile)


@compiled()
def _fold(strips: Strips, p: int) -> None:
    """`online_rule.fold` for a panel's problems."""
    scalars = strips.scalars[p]
    for lane in range(min(LANES, len(strips.v) - p * LANES)):
        v, s = strips.v[p * LANES + lane], strips.s[p * LANES + lane]
        scale, mass = scalars[SCALE, lane], scalars[MASS, lane]
        for k in range(len(v)):
            value = v[k]
            s[k] += mass * value
            v[k] = scale * value
    store(scalars, SCALE, 1.0)
    store(scalars, MASS, 0.0)
