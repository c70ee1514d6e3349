"""A few weighted rows that stand for a large background.

A random sample would be off by the luck of its rows' effects. So each row's effects are measured roughly, rows with
like effects form a stratum, and one row stands for each. The weights are then calibrated, as in a survey (Deville and
Särndal, 1992), so that the sample has the mean effects of all.
"""

from collections.abc import Callable

import numpy as np

from .._runtime.arrays import Array
from .._runtime.memory import spans
from .._runtime.workers import Demand, Workers
from .explanation import MOST_BACKGROUND

_MOST_MEASURED, _MOST_MIXES = 4096, 400_000
_N_REFERENCES = 4
_MOST_EFFECTS = 64
_RIDGE = 0.02


def representatives(
    outputs: Callable[[Array, Array, Array], Array], at_rows: Array, is_heard: Array, workers: Workers, demand: Demand
) -> tuple[Array, Array]:
    """They, and their weights. `outputs` is for mixes of the background's rows, as `Mixer.table` takes them."""
    rng, at_rows = np.random.default_rng(0), _tamed(at_rows)
    columns = np.flatnonzero(is_heard)
    n_rows = int(
        np.clip(_MOST_MIXES // (2 * _N_REFERENCES * max(1, len(columns))), 2 * MOST_BACKGROUND, _MOST_MEASURED)
    )
    rows = _spread(at_rows, n_rows)
    references = rng.choice(rows, _N_REFERENCES, replace=False)
    alone = np.eye(len(is_heard), dtype=bool)[columns]
    is_own = np.concatenate([alone, ~alone])

    def effects_of(span: slice) -> Array:
        """The mean of a column's effect when it alone is the row's own, and when it alone is not."""
        own = rows[span]
        mixes = own.repeat(len(references) * len(is_own)), np.tile(references.repeat(len(is_own)), len(own))
        found = _tamed(outputs(*mixes, np.tile(is_own, (len(own) * len(references), 1))))
        found = found.reshape(len(own), len(references), 2, len(columns), at_rows.shape[1]).mean(axis=1)
        effects = np.concatenate([found[:, 0] + at_rows[own, None] - found[:, 1], at_rows[own, None]], axis=1)
        return effects.reshape(len(own), -1)

    pieces = spans(len(rows), 1024 // (1 + len(columns)))
    effects = np.concatenate(workers.map(effects_of, pieces, threaded=demand.compiled))
    effects -= effects.mean(axis=0)
    effects = effects[:, np.argsort(-(effects**2).sum(axis=0), kind="stable")[:_MOST_EFFECTS]]
    strata = _strata(effects)
    chosen = np.array([own[((effects[own] - effects[own].mean(axis=0)) ** 2).sum(axis=1).argmin()] for own in strata])
    return rows[chosen], _calibrated(effects[chosen], np.array([len(own) for own in strata]) / len(rows))


def _tamed(outputs: Array) -> Array:
    """Only the differences within a row count, and their squares must be finite."""
    outputs = outputs.clip(-1e100, 1e100)
    return outputs - outputs.mean(axis=1, keepdims=True)


def _spread(at_rows: Array, number: int) -> Array:
    """At most so many rows, evenly spaced by their outputs."""
    order = np.lexsort((at_rows.max(axis=1), at_rows.argmax(axis=1)))
    return order[((np.arange(number) + 0.5) * len(order) / number).astype(int)] if len(order) > number else order


def _strata(effects: Array) -> list[Array]:
    """The stratum that adds most to the variance of the mean is halved, again and again."""

    def rated(rows: Array) -> tuple[float, Array]:
        return (len(rows) * ((effects[rows] - effects[rows].mean(axis=0)) ** 2).sum() + 1e-300 * (len(rows) - 1), rows)

    strata = [rated(np.arange(len(effects)))]
    while len(strata) < MOST_BACKGROUND:
        _, rows = strata.pop(int(np.argmax([rating for rating, _ in strata])))
        widest = effects[rows, effects[rows].var(axis=0).argmax()]
        n_low = int(np.clip((widest < widest.mean()).sum(), 1, len(rows) - 1)) if np.ptp(widest) else len(rows) // 2
        strata += map(rated, np.split(rows[widest.argsort(kind="stable")], [n_low]))
    return [rows for _, rows in strata]


def _calibrated(effects: Array, weight: Array) -> Array:
    """Weights near the given ones, under which the effects have a mean near 0."""
    mean = weight @ effects
    centred = effects - mean
    spread = (centred.T * weight) @ centred
    ridge = _RIDGE * np.trace(spread) / len(spread) + 1e-300
    weight = np.maximum(weight * (1 - centred @ np.linalg.solve(spread + ridge * np.eye(len(spread)), mean)), 0)
    return weight / weight.sum()
