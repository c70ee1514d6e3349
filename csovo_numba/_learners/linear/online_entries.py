"""A round as the passes of the online rule read it: its entries in shuffled order, and their signed weights."""

from typing import Any, NamedTuple

import numpy as np

from ..._core.round import Round
from ..._runtime.arrays import Array, uint64
from ..._runtime.compiler import compiled
from ..._runtime.memory import aligned_empty
from ..._runtime.simd.lanes import LANES, lane_numbers, load, prefetch, store, where_less
from ..._runtime.simd.panels import pack
from .online_rule import STRETCH


class Entries(NamedTuple):
    """A round's entries, in the order of the pass."""

    rows: Array
    lines: Array  # of the table
    weight: Array


class Weights(NamedTuple):
    """The problems of some panels, cut into *runs* that share `first` and count up in `second`.

    So the signed weights of a run are one subtraction of vectors.
    """

    table: Array  # see `flat_table`
    n_columns: int
    n_problems: int
    ready: Array  # (n_panels, n_table_rows, LANES): all signed weights if the table is small, else empty
    runs: Array  # for each, the lane, `first` and `second` of its first problem
    starts: Array  # each panel's first run, and the end
    gaps: Array  # room for 2 * LANES values for each entry of a stretch
    signed: Array  # (STRETCH, LANES): room for the result


def flat_table(problems: Round) -> Array:
    """The table in float32, and then a margin into which a vector may reach."""
    flat = np.zeros(problems.table.size + LANES, np.float32)
    _round_table(problems.table, flat)
    return flat


@compiled(compact=True)
def _round_table(table: Array, flat: Array) -> None:
    """Each row loses its value nearest to 0, lest an offset drown its differences."""
    for line in range(len(table)):
        values, out = table[line], flat[line * table.shape[1] :]
        offset = np.inf
        for value in values:
            offset = value if abs(value) < abs(offset) else offset
        for column in range(len(values)):
            out[column] = values[column] - offset


def panel_weights(problems: Round, table: Array) -> Weights:
    lanes = np.arange(problems.n_problems, dtype=np.int64) % LANES
    is_new = lanes == 0
    is_new[1:] |= (np.diff(problems.first) != 0) | (np.diff(problems.second) != 1)
    runs = np.column_stack([lanes, problems.first, problems.second])[is_new]
    starts = np.append(np.flatnonzero(runs[:, 0] == 0), len(runs))
    n_lines, n_columns = problems.table.shape
    is_small = 4 * n_lines <= len(problems.rows) and n_lines * problems.whole.n_problems <= 1 << 23
    ready = pack(np.ascontiguousarray(problems.signed(slice(None)).T if is_small else np.empty((0, 0)), np.float32))
    gaps, signed = aligned_empty((2 * LANES * STRETCH,)), aligned_empty((STRETCH, LANES))
    return Weights(table, n_columns, problems.n_problems, ready, runs, starts, gaps, signed)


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
def signed_weights(entries: Entries, start: int, count: int, weights: Weights, p: int) -> None:
    """Fill `weights.signed` for a stretch and panel p."""
    lines, weight, signed = entries.lines[start:], entries.weight[start:], weights.signed
    if len(weights.ready):
        for e in range(count):
            store(signed, e, weight[e] * load(weights.ready[p], lines[e]))
    else:
        _subtract_runs(weights, p, lines, count)
        floor = where_less(lane_numbers(), weights.n_problems - p * LANES, -np.inf, np.inf)
        for e in range(count):
            gaps = load(weights.gaps, 2 * LANES * e)
            store(signed, e, weight[e] * where_less(floor, gaps, gaps, 0.0))  # 0 for NaN, and past the last problem
    for e in range(count, STRETCH):
        store(signed, e, 0.0)


@compiled(inline=True)
def _subtract_runs(weights: Weights, p: int, lines: Array, count: int) -> None:
    """Fill `weights.gaps`. What is written past the end of a run is overwritten by the next, or is never used."""
    table, runs = weights.table, weights.runs
    for run in range(weights.starts[p], weights.starts[p + 1]):
        out, firsts, seconds = weights.gaps[runs[run, 0] :], table[runs[run, 1] :], table[runs[run, 2] :]
        for e in range(count):
            line = uint64(lines[e] * weights.n_columns)
            store(out, 2 * LANES * e, load(seconds, line) - firsts[line])
    if p == 0:  # the next stretch's rows
        for ahead in lines[STRETCH : 2 * STRETCH]:
            for column in range(0, min(weights.n_columns, 4 * LANES), LANES):
                prefetch(table, ahead * weights.n_columns + column)
            prefetch(table, (ahead + 1) * weights.n_columns)
