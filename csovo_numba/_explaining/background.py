"""A few weighted rows that stand for a large background.

A random sample would be off by the luck of its rows' effects. So each row's effects are measured against a few
reference rows, rows with like effects form a stratum, and one row stands for each. The weights are then calibrated, as
in a survey (Deville and Särndal, 1992), so that the sample has the mean effects of all.
"""

from collections.abc import Callable

import numpy as np

from .._runtime.arrays import Array
from .._runtime.memory import spans
from .._runtime.workers import Demand, Workers
from .explanation import MOST_BACKGROUND
from .judge import ENDLESS

_MOST_MEASURED, _MOST_MIXES = 4096, 800_000
_MOST_WORK = 1 << 39  # multiply-adds
_MOST_REFERENCES = 12
_SKETCH, _N_COMPONENTS = 256, 64  # more effects are folded onto the first number, and their main axes are the second
_RIDGE = 0.02


def representatives(
    outputs: Callable[[Array, Array, Array], Array], at_rows: Array, is_heard: Array, workers: Workers, demand: Demand
) -> tuple[Array, Array]:
    """They, and their weights. `outputs` is for mixes of the background's rows, as `Mixer.table` takes them."""
    unit = abs(at_rows).max(where=abs(at_rows) < ENDLESS, initial=1e-300)

    def tamed(found: Array) -> Array:
        """Only the differences within a row count, and their squares must be finite."""
        found = found.clip(-10 * unit, 10 * unit) / unit
        return found - found.mean(axis=1, keepdims=True)

    at_rows, columns = tamed(at_rows), np.flatnonzero(is_heard)
    per_reference = min(_MOST_MIXES, _MOST_WORK // (demand.work + 1)) // (2 * max(1, len(columns)))
    n_references = int(np.clip(per_reference // 1024, 2, _MOST_REFERENCES))
    rows = _spread(at_rows, int(np.clip(per_reference // n_references, 2 * MOST_BACKGROUND, _MOST_MEASURED)))
    oddness = abs(at_rows[rows] - at_rows.mean(axis=0)).sum(axis=1)  # those who ask why are often unusual
    chances = (oddness + oddness.mean() + 1e-300).cumsum()
    references = rows[np.searchsorted(chances, (np.arange(n_references) + 0.5) / n_references * chances[-1])]
    alone = np.eye(len(is_heard), dtype=bool)[columns]
    is_own = np.concatenate([alone, ~alone])
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (n_references * len(columns) + 1) * at_rows.shape[1])

    def effects_of(span: slice) -> Array:
        """Against each reference, a column's effect when it alone is the row's own, plus that when it alone is not."""
        own = rows[span]
        mixes = own.repeat(n_references * len(is_own)), np.tile(references.repeat(len(is_own)), len(own))
        found = tamed(outputs(*mixes, np.tile(is_own, (len(own) * n_references, 1))))
        found = found.reshape(len(own), n_references, 2, len(columns), at_rows.shape[1])
        effects = (found[:, :, 0] + at_rows[own, None, None] - found[:, :, 1]).reshape(len(own), -1)
        effects = np.hstack([effects / n_references**0.5, at_rows[own]]) * signs
        return np.pad(effects, ((0, 0), (0, -len(signs) % _SKETCH))).reshape(len(own), -1, _SKETCH).sum(axis=1)

    pieces = spans(len(rows), 512 // (1 + len(columns)))
    effects = np.concatenate(workers.map(effects_of, pieces, threaded=demand.compiled))
    effects -= effects.mean(axis=0)
    effects = effects @ np.linalg.eigh(effects.T @ effects)[1][:, -_N_COMPONENTS:]
    strata = _strata(effects)
    chosen = np.array([own[((effects[own] - effects[own].mean(axis=0)) ** 2).sum(axis=1).argmin()] for own in strata])
    return rows[chosen], _calibrated(effects[chosen], np.array([len(own) for own in strata]) / len(rows))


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
