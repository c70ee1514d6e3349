"""One pass of the online rule over some rows. `online_shares` says which pass suits a round.

`row_pass` takes one problem at a time and skips those that a row is absent from. The other two keep
LANES problems side by side, with their states packed into panels. A fourth is in `online_strips`.
"""

from typing import Any, NamedTuple

import numpy as np

from ..._runtime.arrays import Array
from ..._runtime.compiler import compiled
from ..._runtime.memory import aligned_empty
from ..._runtime.simd.lanes import LANES, Lanes, filled, largest, load, prefetch, store
from ..._runtime.simd.panels import fill_panel, new_tile
from ..._runtime.simd.rows import Sparse, row_entry, row_places, row_prefetch, row_square
from ..._runtime.simd.tile import tile_dot, tile_update
from .online_entries import Entries, Weights, signed_weights
from .online_rule import (
    CLOCK,
    MASS,
    N_SCALARS,
    RATE,
    SCALE,
    SMALLEST_SCALE,
    STRETCH,
    TOTAL,
    Rule,
    end_stretch,
    fold,
    learn_row,
    rate_now,
    step_and_tick,
)


class Scratch(NamedTuple):
    blocks: Array  # the rows of a stretch as panels, with a last feature of 1 for the bias
    grams: Array  # each of those panels' products with itself
    rows: Array
    scores: Array
    steps: Array


def new_scratch(n_features: int) -> Scratch:
    blocks = aligned_empty((STRETCH // LANES, n_features + 1, LANES))
    blocks[:, -1] = 1
    return Scratch(
        blocks=blocks,
        grams=aligned_empty((STRETCH // LANES, LANES, LANES)),
        rows=np.empty(STRETCH, np.intp),
        scores=new_tile(),
        steps=new_tile(),
    )


@compiled()
def row_pass(X: Any, entries: Entries, present: Sparse, states: Array, seen: int, rule: Rule) -> None:
    last = len(entries.rows) - 1
    for start in range(0, len(entries.rows), STRETCH):
        stop = min(start + STRETCH, len(entries.rows))
        for e in range(start, stop):
            row, line = entries.rows[e], entries.lines[e]
            row_prefetch(X, entries.rows[min(e + 2, last)], entries.rows[min(e + 6, last)])
            for place in range(*row_places(present, line)):
                problem, signed = row_entry(present, line, place)
                learn_row(X, row, signed * entries.weight[e], states[problem], rule)
        end_stretch(states, stop - start, seen + stop, rule)


@compiled()
def dense_pass(
    X: Array, entries: Entries, weights: Weights, panels: Array, seen: int, rule: Rule, scratch: Scratch
) -> None:
    """Exact row-by-row updates at the speed of a matrix product.

    A block of LANES rows is scored at once against the weights from before the block. The block's own
    Gram matrix then adds what each row's step does to the scores of the later rows, and all the steps
    are applied in one product.
    """
    depth = X.shape[1] + 1
    if seen:
        for p in range(len(panels)):
            _fold(panels[p], depth)
    for start in range(0, len(entries.rows), STRETCH):
        count = min(STRETCH, len(entries.rows) - start)
        n_blocks = (count + LANES - 1) // LANES
        for e in range(STRETCH):
            scratch.rows[e] = entries.rows[start + min(e, count - 1)]
        for b in range(n_blocks):
            fill_panel(X, scratch.rows[b * LANES :], scratch.blocks[b])
            tile_dot(scratch.blocks[b], scratch.blocks[b], scratch.grams[b])
            for r in range(LANES):
                scratch.grams[b, r, r] = 1 / scratch.grams[b, r, r]
        for p in range(len(panels)):
            panel = panels[p]
            signed_weights(entries, start, count, weights, p)
            rate = load(panel, 2 * depth + RATE)
            ticks = filled(0.0)
            for b in range(n_blocks):
                tile_dot(scratch.blocks[b], panel, scratch.scores)
                gram, signed = scratch.grams[b], weights.signed[b * LANES :]
                for first in range(0, LANES, 4):
                    ticks = ticks + four_steps(scratch.scores, gram, signed, first, rate, rule, scratch.steps)
                tile_update(scratch.blocks[b], scratch.steps, panel)
            end_panel_stretch(panel[2 * depth :], ticks, count, seen + start + count, rule)
            _fold(panel, depth)


@compiled()
def sparse_pass(X: Sparse, entries: Entries, weights: Weights, p: int, panel: Array, seen: int, rule: Rule) -> None:
    """One panel at a time, so that its common features stay in the cache."""
    depth, last = (len(panel) - N_SCALARS) // 2, len(entries.rows) - 1
    for start in range(0, len(entries.rows), STRETCH):
        count = min(STRETCH, len(entries.rows) - start)
        signed_weights(entries, start, count, weights, p)
        scale = load(panel, 2 * depth + SCALE)
        mass = load(panel, 2 * depth + MASS)
        rate = load(panel, 2 * depth + RATE)
        ticks = filled(0.0)
        for e in range(count):
            row = entries.rows[start + e]
            ahead = entries.rows[min(start + e + 1, last)]
            row_prefetch(X, entries.rows[min(start + e + 3, last)], entries.rows[min(start + e + 7, last)])
            for place in range(*row_places(X, ahead)):
                prefetch(panel, row_entry(X, ahead, place)[0])
            score = filled(0.0)
            for place in range(*row_places(X, row)):
                column, value = row_entry(X, row, place)
                score = score + value * load(panel, column)
                prefetch(panel, depth + column)  # here, it waits for memory while the sum goes on
            score = scale * (score + load(panel, depth - 1))
            step, tick = step_and_tick(score, load(weights.signed, e), 1 / (row_square(X, row) + 1), rate, rule)
            if largest(step * step) > 0:
                change = step / scale
                for place in range(*row_places(X, row)):
                    column, value = row_entry(X, row, place)
                    _add(panel, np.intp(column), depth, value * change, mass)
                _add(panel, depth - 1, depth, change, mass)
                ticks = ticks + tick
        end_panel_stretch(panel[2 * depth :], ticks, count, seen + start + count, rule)
        for lane in range(LANES):
            if panel[2 * depth + SCALE, lane] < SMALLEST_SCALE:
                fold(panel[:, lane], depth)  # alone: its rounding must not depend on its neighbours


@compiled(inline=True)
def _add(panel: Array, k: Any, depth: int, change: Any, mass: Any) -> None:
    store(panel, k, load(panel, k) + change)
    store(panel, depth + k, load(panel, depth + k) - mass * change)


@compiled(inline=True)
def four_steps(scores: Array, gram: Array, signed: Array, first: int, rate: Lanes, rule: Rule, steps: Array) -> Lanes:
    """Fill the `steps` of four rows of a block, given those of the rows before them. It returns their clock ticks.

    `scores` are from before the block. `gram` has the products of its rows, with the diagonal inverted.
    """
    a, b, c, d = load(scores, first), load(scores, first + 1), load(scores, first + 2), load(scores, first + 3)
    ticks = filled(0.0)
    for r in range(first):
        step, line = load(steps, r), gram[r, first:]
        a, b, c, d = a + line[0] * step, b + line[1] * step, c + line[2] * step, d + line[3] * step
    for offset in range(4):  # unrolled; `a` is the score of this row, and the others move up
        weight, line = load(signed, first + offset), gram[first + offset, first:]
        step, tick = step_and_tick(a, weight, line[offset], rate, rule)
        store(steps, first + offset, step)
        ticks = ticks + tick
        a, b, c = b + line[min(offset + 1, 3)] * step, c + line[min(offset + 2, 3)] * step, d + line[3] * step
    return ticks


@compiled(inline=True)
def end_panel_stretch(scalars: Array, ticks: Any, count: int, seen: int, rule: Rule) -> None:
    """`online_rule.end_stretch` for a panel, given the sum of its clock ticks."""
    scale = load(scalars, SCALE) / (1 + count * rule.alpha * load(scalars, RATE))
    store(scalars, CLOCK, load(scalars, CLOCK) + ticks)
    store(scalars, SCALE, scale)
    store(scalars, MASS, load(scalars, MASS) + scale * (count * seen))
    store(scalars, TOTAL, load(scalars, TOTAL) + count * seen)
    store(scalars, RATE, rate_now(load(scalars, CLOCK), seen, rule))


@compiled()
def _fold(panel: Array, depth: int) -> None:
    """`online_rule.fold` for a panel."""
    scale, mass = load(panel, 2 * depth + SCALE), load(panel, 2 * depth + MASS)
    for k in range(depth):
        v = load(panel, k)
        store(panel, depth + k, load(panel, depth + k) + mass * v)
        store(panel, k, scale * v)
    store(panel, 2 * depth + SCALE, 1.0)
    store(panel, 2 * depth + MASS, 0.0)
