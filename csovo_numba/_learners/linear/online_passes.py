"""One pass of the online rule over some rows, in three layouts that give the same model up to rounding.

`row_pass` takes one problem at a time and skips those that a row is absent from. The other two keep
LANES problems side by side, with their states packed into panels.
"""

from typing import Any, NamedTuple

import numpy as np

from ..._runtime.arrays import Array
from ..._runtime.compiler import compiled
from ..._runtime.memory import aligned_empty
from ..._runtime.simd.lanes import LANES, filled, largest, load, prefetch, store
from ..._runtime.simd.panels import fill_panel, new_tile
from ..._runtime.simd.rows import Sparse, row_entry, row_places, row_prefetch, row_square
from ..._runtime.simd.tile import tile_dot, tile_update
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
    clock_tick,
    end_stretch,
    fold,
    learn_row,
    rate_now,
    step_size,
)


class Entries(NamedTuple):
    """A round's entries, in the order of the pass."""

    rows: Array
    lines: Array  # of the table
    weight: Array


class Weights(NamedTuple):
    """A round's problems, padded to whole panels."""

    table: Array
    first: Array
    second: Array
    ready: Array  # (n_panels, n_table_rows, LANES): all signed weights if the table is small, else empty


class Scratch(NamedTuple):
    blocks: Array  # the rows of a stretch as panels, with a last feature of 1 for the bias
    grams: Array  # each of those panels' products with itself
    rows: Array
    signed: Array
    scores: Array
    steps: Array


def new_scratch(n_features: int) -> Scratch:
    blocks = aligned_empty((STRETCH // LANES, n_features + 1, LANES))
    blocks[:, -1] = 1
    return Scratch(
        blocks=blocks,
        grams=aligned_empty((STRETCH // LANES, LANES, LANES)),
        rows=np.empty(STRETCH, np.intp),
        signed=aligned_empty((STRETCH, LANES)),
        scores=new_tile(),
        steps=new_tile(),
    )


def shuffled(count: int, seed: int, seen: int) -> Array:
    """The order of a pass that starts after `seen` rows."""
    order = np.arange(count)
    _shuffle(order, np.uint64((seed * 0x9E3779B97F4A7C15 + seen * 0xBF58476D1CE4E5B9) % 2**64))
    return order


@compiled()
def _shuffle(order: Array, state: Any) -> None:
    """Fisher and Yates's, on the high bits of Knuth's congruential generator; NumPy's is five times slower."""
    for last in range(len(order) - 1, 0, -1):
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        other = int((state >> np.uint64(16)) * 2.0**-48 * (last + 1))
        order[last], order[other] = order[other], order[last]


@compiled()
def row_pass(X: Any, entries: Entries, present: Sparse, states: Array, seen: int, rule: Rule) -> None:
    for start in range(0, len(entries.rows), STRETCH):
        stop = min(start + STRETCH, len(entries.rows))
        for e in range(start, stop):
            row, line = entries.rows[e], entries.lines[e]
            row_prefetch(X, entries.rows[min(e + 2, len(entries.rows) - 1)])
            inverse_square = 1 / (row_square(X, row) + 1)
            for place in range(*row_places(present, line)):
                problem, signed = row_entry(present, line, place)
                learn_row(X, row, inverse_square, signed * entries.weight[e], states[problem], rule)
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
            _signed_weights(entries, start, count, weights, p, scratch.signed)
            rate = load(panel, 2 * depth + RATE)
            ticks = filled(0.0)
            for b in range(n_blocks):
                gram = scratch.grams[b]
                tile_dot(scratch.blocks[b], panel, scratch.scores)
                for r in range(LANES):
                    score = load(scratch.scores, r)
                    for earlier in range(r):
                        score = score + gram[r, earlier] * load(scratch.steps, earlier)
                    weight = load(scratch.signed, b * LANES + r)
                    store(scratch.steps, r, step_size(score, weight, gram[r, r], rate, rule))
                    ticks = ticks + clock_tick(score, weight, rule)
                tile_update(scratch.blocks[b], scratch.steps, panel)
            _end_stretch(panel, depth, ticks, count, seen + start + count, rule)
            _fold(panel, depth)


@compiled()
def sparse_pass(
    X: Sparse, entries: Entries, weights: Weights, p: int, panel: Array, seen: int, rule: Rule, scratch: Scratch
) -> None:
    """One panel at a time, so that its common features stay in the cache."""
    depth = (len(panel) - N_SCALARS) // 2
    for start in range(0, len(entries.rows), STRETCH):
        count = min(STRETCH, len(entries.rows) - start)
        _signed_weights(entries, start, count, weights, p, scratch.signed)
        scale = load(panel, 2 * depth + SCALE)
        mass = load(panel, 2 * depth + MASS)
        rate = load(panel, 2 * depth + RATE)
        ticks = filled(0.0)
        for e in range(count):
            row = entries.rows[start + e]
            ahead = entries.rows[min(start + e + 1, len(entries.rows) - 1)]
            row_prefetch(X, entries.rows[min(start + e + 3, len(entries.rows) - 1)])
            for place in range(*row_places(X, ahead)):
                prefetch(panel, row_entry(X, ahead, place)[0])
            score = filled(0.0)
            for place in range(*row_places(X, row)):
                column, value = row_entry(X, row, place)
                score = score + value * load(panel, column)
                prefetch(panel, depth + column)  # here, it waits for memory while the sum goes on
            score = scale * (score + load(panel, depth - 1))
            step = step_size(score, load(scratch.signed, e), 1 / (row_square(X, row) + 1), rate, rule)
            if largest(step * step) > 0:
                change = step / scale
                for place in range(*row_places(X, row)):
                    column, value = row_entry(X, row, place)
                    _add(panel, np.intp(column), depth, value * change, mass)
                _add(panel, depth - 1, depth, change, mass)
                ticks = ticks + clock_tick(score, load(scratch.signed, e), rule)
        _end_stretch(panel, depth, ticks, count, seen + start + count, rule)
        for lane in range(LANES):
            if panel[2 * depth + SCALE, lane] < SMALLEST_SCALE:
                fold(panel[:, lane], depth)  # alone: its rounding must not depend on its neighbours


@compiled(inline=True)
def _add(panel: Array, k: Any, depth: int, change: Any, mass: Any) -> None:
    store(panel, k, load(panel, k) + change)
    store(panel, depth + k, load(panel, depth + k) - mass * change)


@compiled(inline=True)
def _signed_weights(entries: Entries, start: int, count: int, weights: Weights, p: int, out: Array) -> None:
    lines, weight = entries.lines[start:], entries.weight[start:]
    if len(weights.ready):
        for e in range(count):
            store(out, e, weight[e] * load(weights.ready[p], lines[e]))
    else:
        for lane in range(LANES):
            first, second = np.uint64(weights.first[p * LANES + lane]), np.uint64(weights.second[p * LANES + lane])
            for e in range(count):
                costs = weights.table[np.uint64(lines[e])]
                signed = costs[second] - costs[first]
                out[e, lane] = weight[e] * signed if signed == signed else 0
    for e in range(count, STRETCH):
        store(out, e, 0.0)


@compiled(inline=True)
def _end_stretch(panel: Array, depth: int, ticks: Any, count: int, seen: int, rule: Rule) -> None:
    """`online_rule.end_stretch` for a panel, given the sum of its clock ticks."""
    scalars = panel[2 * depth :]
    scale = load(scalars, SCALE) / (1 + count * rule.alpha * load(scalars, RATE))
    if rule.hinge:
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
