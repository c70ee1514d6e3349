"""The kernel's scores for a run of rows of which each differs from the last in few features, as in an explanation.

A distance or a product is a sum over the features, so only the terms of those that changed are worked out again.
"""

from typing import Any, NamedTuple

import numpy as np

from ..._features.batch import RUN
from ..._runtime.arrays import Array, int64
from ..._runtime.compiler import compiled
from ..._runtime.memory import aligned_empty
from ..._runtime.simd.lanes import LANES, absolute, filled, larger, load, multiply_add, store, total
from ..._runtime.simd.rows import dense
from ..._runtime.simd.sweep import DOT, MANHATTAN_DISTANCE
from .function import Code, finish_kernel, measure_of

_PANELS = 8  # of vectors, whose sums are worked on together
_FAR = 4  # times the spread of the vectors


class Room(NamedTuple):
    sums: Array  # (_PANELS, LANES): the distances or products of the present row
    values: Array  # (RUN * _PANELS, LANES): the kernel's
    features: Array  # those that change, row after row
    ends: Array  # of each row in them; negative where its sums start afresh

    @classmethod
    def of(cls, n_features: int) -> "Room":
        sums, values = aligned_empty((_PANELS, LANES)), aligned_empty((RUN * _PANELS, LANES))
        values[:] = 0
        return cls(sums, values, np.empty(RUN * n_features + 1, np.int64), np.empty(RUN, np.int64))


class Expansion(NamedTuple):
    """The support vectors and their weights, in groups of `_PANELS` panels."""

    vectors: Array  # (n_groups, n_features, _PANELS * LANES)
    weights: Array  # (n_groups, n_problems, _PANELS * LANES)
    far: float  # a step in one feature that is much longer than the vectors are apart

    @classmethod
    def of(cls, vectors: Array, weights: Array) -> "Expansion":
        spare = (0, 0), (0, -len(vectors) % (_PANELS * LANES))
        padded = np.pad(vectors.T, spare, "edge" if len(vectors) else "constant"), np.pad(weights, spare)
        spread = np.sqrt(vectors.var(axis=0, dtype=np.float64).sum()) if len(vectors) else 0
        return cls(_in_groups(padded[0]), _in_groups(padded[1]), _FAR * float(spread))

    def scores(self, code: Code, X: Array, starts: Array) -> Array:
        """Without the bias. Run r is the rows from `starts[r]` to `starts[r + 1]`."""
        out = np.zeros((len(X), self.weights.shape[1]), np.float32)
        _add_runs(code, dense(X, np.float32), starts, self, Room.of(X.shape[1]), out)
        return out


def _in_groups(table: Array) -> Array:
    groups = aligned_empty((table.shape[1] // (_PANELS * LANES), len(table), _PANELS * LANES))
    groups[:] = table.reshape(len(table), len(groups), groups.shape[2]).swapaxes(0, 1)
    return groups


@compiled()
def _add_runs(code: Code, X: Array, starts: Array, expansion: Expansion, room: Room, out: Array) -> None:
    vectors, weights, far = expansion
    for run in range(len(starts) - 1):
        rows, scores = X[starts[run] : starts[run + 1]], out[starts[run] : starts[run + 1]]
        _list_changes(rows, far, room.features, room.ends)
        for group in range(len(vectors)):
            _kernel_values(code, rows, vectors[group], room)
            _weigh(room.values, weights[group], scores)


@compiled()
def _list_changes(rows: Array, far: float, features: Array, ends: Array) -> None:
    """After a step longer than `far`, taking back the large term would leave only its rounding error."""
    count = 0
    for row in range(len(rows)):
        start, is_fresh = count, row == 0
        for feature in range(rows.shape[1] if row else 0):
            step = abs(rows[row, feature] - rows[row - 1, feature])
            features[count] = feature
            count += step > 0
            is_fresh |= step > far
        count = start if is_fresh else count
        ends[row] = -1 if is_fresh else count


@compiled()
def _kernel_values(code: Code, rows: Array, vectors: Array, room: Room) -> None:
    measure, sums, start = measure_of(code), room.sums, 0
    for row in range(len(rows)):
        if room.ends[row] < 0:
            for panel in range(_PANELS):
                store(sums, panel, filled(0.0))
            for feature in range(rows.shape[1]):
                _change(measure, rows[row, feature], np.float32(0), int64(0), vectors[feature], sums)
        for feature in room.features[start : max(start, room.ends[row])]:
            _change(measure, rows[row, feature], rows[row - 1, feature], int64(1), vectors[feature], sums)
        start = max(start, room.ends[row])
        values = room.values[row * _PANELS :]
        for panel in range(_PANELS):
            store(values, panel, load(sums, panel) if measure == DOT else larger(load(sums, panel), 0.0))
        finish_kernel(code, values, _PANELS)


@compiled(inline=True)
def _change(measure: int, new: Any, old: Any, share: int, theirs: Array, sums: Array) -> None:
    """Add the terms of one feature's new value, and take back that `share` of those of its old one."""
    if measure == DOT:
        for panel in range(_PANELS):
            store(sums, panel, multiply_add(filled(new - old), load(theirs, panel * LANES), load(sums, panel)))
    elif measure == MANHATTAN_DISTANCE:
        for panel in range(_PANELS):
            own = load(theirs, panel * LANES)
            store(sums, panel, load(sums, panel) + (absolute(new - own) - share * absolute(old - own)))
    elif share:
        for panel in range(_PANELS):
            store(sums, panel, load(sums, panel) + 2 * (new - old) * ((new + old) / 2 - load(theirs, panel * LANES)))
    else:
        for panel in range(_PANELS):
            gap = new - load(theirs, panel * LANES)
            store(sums, panel, load(sums, panel) + gap * gap)


@compiled()
def _weigh(values: Array, weights: Array, scores: Array) -> None:
    """Four rows share each load of the weights."""
    for first in range(0, len(scores), 4):
        own = values[first * _PANELS :]
        for problem in range(len(weights)):
            a = b = c = d = filled(0.0)
            for panel in range(_PANELS):
                weight = load(weights[problem], panel * LANES)
                a, b = a + weight * load(own, panel), b + weight * load(own, _PANELS + panel)
                c, d = c + weight * load(own, 2 * _PANELS + panel), d + weight * load(own, 3 * _PANELS + panel)
            for row, sums in enumerate((total(a), total(b), total(c), total(d))):
                if first + row < len(scores):
                    scores[first + row, problem] += sums
