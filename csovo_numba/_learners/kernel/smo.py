"""The SVM dual with a box for each example and a true bias, by SMO on working sets.

With `beta = label * alpha` the problem is

    maximise  label . beta - beta' K beta / 2   subject to   sum(beta) = 0,  low <= beta <= high,

where the box runs from 0 to C times the signed weight. The gradient is `label - K beta`. The solver
stops, as LIBSVM does, when the largest gradient of a variable that can rise exceeds the smallest of
one that can fall by less than `tol`.

Each outer step picks a few hundred variables that violate this most, and improves them in float32
lanes by the second-order pair rule of Fan, Chen and Lin (2005). The full gradient, in float64, is
then corrected once for each variable that moved.
"""

from typing import NamedTuple

import numpy as np

from ..._runtime.arrays import Array
from ..._runtime.compiler import compiled
from ..._runtime.memory import aligned_empty
from ..._runtime.simd.lanes import LANES, filled, lane_numbers, larger, largest, load, store, where_less

SET_SIZE = 256
_KEEP = 192  # at most this many free variables stay for the next set
_SHRINK = 0.3  # a set is left once its violation has fallen to this share
SOLVED, PAUSED, NEEDS_ROWS, STOPPED = range(4)
N_CHOSEN, PENDING, STEPS = range(3)  # positions in `Dual.counts`
_BINS = 512
_FAR = 1e30


class Dual(NamedTuple):
    """One problem, and all that is needed to go on solving it."""

    rows: Array
    low: Array
    high: Array
    beta: Array
    gradient: Array
    chosen: Array  # the working set
    counts: Array


class Workspace(NamedTuple):
    """A thread's scratch arrays. The float32 ones describe the working set."""

    gram: Array
    gathered: Array
    diagonal: Array
    gradient: Array
    no_rise: Array  # 0 for a variable that can rise, else _FAR
    no_fall: Array
    before: Array
    columns: Array
    bins: Array
    level: Array  # for each variable of the problem
    change: Array  # for each row of X


def new_dual(rows: Array, box: Array) -> Dual:
    return Dual(
        rows=rows,
        low=np.minimum(box, 0),
        high=np.maximum(box, 0),
        beta=np.zeros(len(box)),
        gradient=np.sign(box),
        chosen=np.empty(SET_SIZE, np.intp),
        counts=np.zeros(3, np.int64),
    )


def new_workspace(n_entries: int, n_rows: int) -> Workspace:
    lanes = aligned_empty((SET_SIZE + 4, SET_SIZE))
    lanes[:] = 0
    return Workspace(
        gram=lanes[4:],
        gathered=np.empty(SET_SIZE, np.bool_),
        diagonal=lanes[0],
        gradient=lanes[1],
        no_rise=lanes[2],
        no_fall=lanes[3],
        before=np.empty(SET_SIZE),
        columns=np.empty(SET_SIZE, np.uint64),
        bins=np.empty(2 * _BINS + 1, np.int32),
        level=np.empty(n_entries, np.uint16),
        change=aligned_empty((n_rows,), np.float64),
    )


@compiled(compact=True)
def advance(values: Array, slot: Array, dual: Dual, space: Workspace, tol: float, max_steps: int, budget: int) -> int:
    """Take outer steps until the problem is solved, `budget` operations are spent or kernel rows are missing.

    It is STOPPED if it cannot move: after `max_steps` in all, or at the limit of float precision.
    """
    while budget > 0:
        if not dual.counts[PENDING]:
            top, bottom = _extremes(dual)
            if top < 0 or bottom < 0 or dual.gradient[top] - dual.gradient[bottom] < tol:
                return SOLVED
            _choose(dual, space, top, bottom)
            dual.counts[PENDING] = 1
        chosen = dual.chosen[: dual.counts[N_CHOSEN]]
        for e in chosen:
            if slot[dual.rows[e]] < 0:
                return NEEDS_ROWS
        steps = _improve(values, slot, dual, space, chosen, tol, min(32 * SET_SIZE, max_steps - dual.counts[STEPS]))
        n_moved = _refresh(values, slot, dual, space, chosen)
        dual.counts[PENDING] = 0
        dual.counts[STEPS] += steps
        if not n_moved:
            return STOPPED
        budget -= 8 * steps * SET_SIZE + 4 * (n_moved + 32) * len(dual.rows)
    return PAUSED


@compiled(compact=True)
def bias(dual: Dual) -> float:
    """The mean gradient of the variables inside their boxes, else the middle of the interval left open."""
    total = 0.0
    n_free = 0
    for e in range(len(dual.rows)):
        if dual.low[e] < dual.beta[e] < dual.high[e]:
            total += dual.gradient[e]
            n_free += 1
    top, bottom = _extremes(dual)
    return total / n_free if n_free else (dual.gradient[top] + dual.gradient[bottom]) / 2


@compiled()
def _extremes(dual: Dual) -> tuple[int, int]:
    """The variable with the largest gradient that can rise, and the one with the smallest that can fall; or -1."""
    top, highest = -1, -np.inf
    bottom, lowest = -1, np.inf
    for e in range(len(dual.rows)):
        gradient, beta = dual.gradient[e], dual.beta[e]
        if (gradient > highest) & (beta < dual.high[e]):
            top, highest = e, gradient
        if (gradient < lowest) & (beta > dual.low[e]):
            bottom, lowest = e, gradient
    return top, bottom


@compiled()
def _choose(dual: Dual, space: Workspace, top: int, bottom: int) -> None:
    """Keep some free variables of the last set, and fill it with the worst violators from both ends."""
    n = len(dual.rows)
    chosen = dual.chosen
    level = space.level
    bins = space.bins
    if n <= SET_SIZE:
        for e in range(n):
            chosen[e] = e
        dual.counts[N_CHOSEN] = n
        return
    # A histogram finds the cut-offs without sorting. Levels below _BINS are for rising, best first,
    # those from _BINS on are for falling, and 2 * _BINS is out of the running.
    highest, lowest = dual.gradient[top], dual.gradient[bottom]
    per_unit = (_BINS - 1) / (highest - lowest)
    middle = (highest + lowest) / 2
    for e in range(n):
        gradient = dual.gradient[e]
        rises = dual.beta[e] < dual.high[e]
        falls = dual.beta[e] > dual.low[e]
        up = rises & ((not falls) | (gradient > middle))
        depth = (highest - gradient if up else gradient - lowest) * per_unit
        level[e] = np.int32(depth + (0 if up else _BINS) if depth < _BINS - 1 else 2 * _BINS)
    level[top] = level[bottom] = 2 * _BINS
    count = 0
    for position in range(dual.counts[N_CHOSEN]):
        e = chosen[position]
        if dual.low[e] < dual.beta[e] < dual.high[e] and e != top and e != bottom:
            chosen[count] = e
            count += 1
    dropped = max(0, count - _KEEP)  # the oldest
    count -= dropped
    for position in range(count):
        chosen[position] = chosen[position + dropped]
        level[chosen[position]] = 2 * _BINS
    chosen[count], chosen[count + 1] = top, bottom
    count += 2
    for b in range(len(bins)):
        bins[b] = 0
    for e in range(n):
        if level[e] < 2 * _BINS:
            bins[level[e]] += 1
    n_falling = 0
    for b in range(_BINS, 2 * _BINS):
        n_falling += bins[b]
    room = max((SET_SIZE - count) // 2, SET_SIZE - count - n_falling)
    spare = SET_SIZE - count - room
    for b in range(2 * _BINS):  # turn the counts into quotas
        if b == _BINS:
            room += spare
        bins[b] = min(bins[b], room)
        room -= bins[b]
    for e in range(n):
        if bins[level[e]]:
            bins[level[e]] -= 1
            chosen[count] = e
            count += 1
    dual.counts[N_CHOSEN] = count


@compiled(inline=True)
def _mark(dual: Dual, space: Workspace, position: int, e: int) -> None:
    space.no_rise[position] = 0 if dual.beta[e] < dual.high[e] else _FAR
    space.no_fall[position] = 0 if dual.beta[e] > dual.low[e] else _FAR


@compiled(inline=True)
def _gather_row(values: Array, slot: Array, space: Workspace, position: int, count: int) -> None:
    """Fill a row of the working set's kernel matrix, when it is first needed."""
    row = space.gram[position]
    if not space.gathered[position]:
        line = values[slot[space.columns[position]]]
        for other in range(count):
            row[other] = line[space.columns[other]]
        space.gathered[position] = True


@compiled(inline=True)
def _place_of_largest(best: Array, places: Array) -> tuple[float, int]:
    value = largest(best)
    return value, int(largest(where_less(best, value, -1.0, places)))


@compiled()
def _improve(values: Array, slot: Array, dual: Dual, space: Workspace, chosen: Array, tol: float, most: int) -> int:
    """SMO within the working set, until its violation has fallen well below what it was."""
    count = len(chosen)
    origin = dual.gradient[chosen[0]]
    for position in range(SET_SIZE):
        space.no_rise[position] = space.no_fall[position] = _FAR
    for position in range(count):
        e = chosen[position]
        space.columns[position] = dual.rows[e]
        space.before[position] = dual.beta[e]
        space.gathered[position] = False
        space.diagonal[position] = values[slot[dual.rows[e]], dual.rows[e]]
        space.gradient[position] = dual.gradient[e] - origin  # small values keep more digits in float32
        _mark(dual, space, position, e)

    row_i = row_j = space.diagonal
    move = 0.0
    goal = -1.0
    for steps in range(most + 1):
        # Apply the last move to the gradient, and find the variable that most wants to rise.
        best, places = filled(-_FAR), filled(0.0)
        worst = filled(-_FAR)
        for start in range(0, count, LANES):
            gradient = load(space.gradient, start) - filled(move) * (load(row_i, start) - load(row_j, start))
            store(space.gradient, start, gradient)
            rising = gradient - load(space.no_rise, start)
            places = where_less(best, rising, lane_numbers() + start, places)
            best = larger(best, rising)
            worst = larger(worst, 0.0 - gradient - load(space.no_fall, start))
        highest, i = _place_of_largest(best, places)
        violation = highest + largest(worst)
        if steps == 0:
            goal = min(violation, max(0.9 * tol, violation * (1e-4 if count == len(dual.rows) else _SHRINK)))
        if not violation >= goal or violation <= 0 or steps == most:
            break

        # Its partner is the one that promises the largest gain.
        _gather_row(values, slot, space, i, count)
        row_i = space.gram[i]
        best, places = filled(0.0), filled(-1.0)
        for start in range(0, count, LANES):
            gap = larger(highest - load(space.gradient, start) - load(space.no_fall, start), 0.0)
            curvature = space.diagonal[i] + load(space.diagonal, start) - 2.0 * load(row_i, start)
            gain = gap * gap / larger(curvature, 1e-12)
            places = where_less(best, gain, lane_numbers() + start, places)
            best = larger(best, gain)
        j = _place_of_largest(best, places)[1]
        if j < 0:
            break
        _gather_row(values, slot, space, j, count)
        row_j = space.gram[j]

        up, down = chosen[i], chosen[j]
        room_up, room_down = dual.high[up] - dual.beta[up], dual.beta[down] - dual.low[down]
        bend = max(np.float64(space.diagonal[i]) + space.diagonal[j] - 2.0 * row_i[j], 1e-12)
        move = min((highest - space.gradient[j]) / bend, min(room_up, room_down))
        dual.beta[up] = dual.high[up] if move == room_up else dual.beta[up] + move
        dual.beta[down] = dual.low[down] if move == room_down else dual.beta[down] - move
        _mark(dual, space, i, up)
        _mark(dual, space, j, down)
    return steps


@compiled(reorder=True)
def _refresh(values: Array, slot: Array, dual: Dual, space: Workspace, chosen: Array) -> int:
    """Correct every gradient for the variables that moved, and return their number."""
    n_moved = 0
    moves = space.before  # these two arrays are free now, and are overwritten from the front
    lines = space.columns
    for position in range(len(chosen)):
        moves[n_moved] = dual.beta[chosen[position]] - space.before[position]
        lines[n_moved] = slot[space.columns[position]]
        n_moved += moves[n_moved] != 0
    gradient = dual.gradient
    change = space.change
    scattered = 4 * len(gradient) < len(change)  # then picking columns beats reading whole rows
    if not scattered:
        for column in range(len(change)):
            change[column] = 0
    for first in range(0, n_moved, 4):  # four rows at a time, to save loads and stores of the sums
        last = n_moved - 1
        a, b = values[lines[first]], values[lines[min(first + 1, last)]]
        c, d = values[lines[min(first + 2, last)]], values[lines[min(first + 3, last)]]
        wa = moves[first]
        wb = moves[first + 1] if first + 1 <= last else 0.0
        wc = moves[first + 2] if first + 2 <= last else 0.0
        wd = moves[first + 3] if first + 3 <= last else 0.0
        if scattered:
            for e in range(len(gradient)):
                k = np.uint64(dual.rows[e])
                gradient[e] -= wa * a[k] + wb * b[k] + wc * c[k] + wd * d[k]
        else:
            for column in range(len(change)):
                change[column] += wa * a[column] + wb * b[column] + wc * c[column] + wd * d[column]
    if not scattered:
        for e in range(len(gradient)):
            gradient[e] -= change[np.uint64(dual.rows[e])]
    return n_moved
