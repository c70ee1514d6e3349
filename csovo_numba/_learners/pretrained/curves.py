"""Monotone curves from somebody else's scores to the log-probabilities of the classes.

A curve is a sum of ramps whose slopes are not negative, on some scale of the score: as it is, its logarithm or
log-odds, or its rank. Stiff curves are Platt's sigmoid, and supple ones are close to isotonic regression. The result is
the mean of them all, each weighted by its marginal likelihood in Laplace's approximation.
"""

from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np

from ..._runtime.arrays import Array
from ..._runtime.memory import require_memory
from ..._runtime.workers import Workers
from ..._targets.numbers import as_counts
from ..linear.rising import Prior, fit_rising

_QUANTILES = np.linspace(0, 1, 101)  # at which a curve is tabulated
_MOST_RAMPS, _MOST_SLOPES = 10, 40  # of one curve, and of all
_MOST_CELLS, _ROWS_A_CLASS = 200_000, 20  # in a sample of several scores
_LEAST_SLOPE = 1e-3  # so that no two scores tie

# Gaussian priors, as standard deviations: of a curve's mean slope, and of the change from one ramp's to the next.
_SHAPES = ((2, 0.02), (20, 0.02), (2, 0.3), (4, 1), (20, 4))
_FREE_OFFSETS, _CLOSE_OFFSETS = (3.0,), (0.1, 0.7)  # of a class's own offset, beside a multiple of its log share
_TEMPER = 4  # the root that is taken of the likelihoods, since none of the curves is the true one


class Tabulated(NamedTuple):
    knots: Array
    heights: Array  # (n_classes, n_knots)


def of_one_score(scores: Array, labels: Array, weight: Array, workers: Workers) -> Tabulated:
    """The classes are put in order of their mean rank, and each one's odds against the one before rise with the score.

    `labels` are 0, 1, 2, ..., and each occurs.
    """
    mass = np.bincount(labels, weight)
    knots = _knots(scores, weight / mass[labels])
    counts = np.column_stack([_binned(scores[labels == k], weight[labels == k], knots) for k in range(len(mass))])
    order = np.argsort(np.argsort(_mid_ranks(counts.sum(axis=1)) @ counts / mass, kind="stable"))
    is_above = order > np.arange(len(mass) - 1)[:, None]  # for each step from one class to the next
    n_ramps = min(_MOST_RAMPS, max(1, _MOST_SLOPES // len(is_above)))
    require_memory(32 * n_ramps * counts.size * len(mass), f"Calibrating {len(mass):,} classes", "Merge some.")

    def terms_of(ramps: Array) -> Array:
        return (is_above[:, None, None, :] * ramps[:, :, None]).reshape(-1, *counts.shape) / len(is_above)

    shapes = _ramps(knots, counts.sum(axis=1), counts @ (1 / mass), n_ramps)
    return _averaged(knots, shapes, _FREE_OFFSETS, terms_of, terms_of, counts, workers)


def of_class_scores(scores: Array, labels: Array, weight: Array, seed: int, workers: Workers) -> Tabulated:
    """One curve that all classes share, and an offset for each. A class without a score has NaN."""
    n_classes = scores.shape[1]
    rows, weight = _sample(labels, weight, max(_ROWS_A_CLASS, _MOST_CELLS // n_classes**2), seed)
    scores, counts = scores[rows], weight[:, None] * (labels[rows, None] == np.arange(n_classes))
    is_scored = ~np.isnan(scores[0])
    cells, are_true = scores[:, is_scored].ravel(), counts[:, is_scored].ravel()
    knots = _knots(cells, are_true + 1e-9)
    n_ramps = min(_MOST_RAMPS, max(1, 2 * _MOST_RAMPS * _MOST_CELLS // scores.size))
    require_memory(48 * n_ramps * scores.size, f"Calibrating {n_classes:,} classes", "Merge some.")
    density, of_truth = _binned(cells, np.ones(len(cells)), knots), _binned(cells, are_true, knots)
    shapes = _ramps(knots, density, density / len(cells) + of_truth / weight.sum(), n_ramps)

    def terms_of(ramps: Array) -> Array:
        return np.nan_to_num([np.interp(scores, knots, ramp) for ramp in ramps])

    return _averaged(
        knots, shapes, _CLOSE_OFFSETS, terms_of, lambda ramps: ramps[:, :, None] * is_scored, counts, workers
    )


def _averaged(
    knots: Array,
    shapes: list[Array],
    offset_spreads: tuple[float, ...],
    at_rows: Callable[[Array], Array],
    at_knots: Callable[[Array], Array],
    counts: Array,
    workers: Workers,
) -> Tabulated:
    """Each of the `shapes` is some ramps, which the two functions turn into the terms of one curve or several."""
    log_share = np.log(counts.sum(axis=0) / counts.sum())
    tables, surprises = [], []
    for ramps in shapes:
        terms, tabulated, mode = at_rows(ramps), at_knots(ramps), None
        for (spread, bend), offset_spread in product(_SHAPES if len(ramps) > 1 else _SHAPES[1:2], offset_spreads):
            prior = _prior(len(ramps), len(terms), log_share, spread, bend, offset_spread)
            start: Array = prior.mean if mode is None else mode
            mode, loss, hessian = fit_rising(terms, counts, log_share, prior, start, workers)
            slopes, offsets = np.split(mode, [len(terms)])
            tables.append(np.einsum("m,mgk->gk", slopes + _LEAST_SLOPE, tabulated) + offsets + log_share)
            surprises.append(loss + (np.linalg.slogdet(hessian)[1] - np.linalg.slogdet(prior.precision)[1]) / 2)
    say = np.exp((min(surprises) - np.array(surprises)) / _TEMPER)
    heights = np.average(tables, axis=0, weights=say).T
    # Beyond the scores that were seen, a curve goes on at its mean slope for as far again.
    reach, rise = knots[-1] - knots[0], heights[:, -1:] - heights[:, :1]
    knots = np.concatenate([[knots[0] - reach], knots, [knots[-1] + reach]])
    return Tabulated(knots, np.hstack([heights[:, :1] - rise, heights, heights[:, -1:] + rise]))


def _prior(n_ramps: int, n_slopes: int, log_share: Array, spread: float, bend: float, offset_spread: float) -> Prior:
    """A model that was trained on rebalanced classes is off by some multiple of their log shares."""
    steps = np.diff(np.eye(n_ramps), axis=0)
    of_a_curve = steps.T @ steps / bend**2 + 1 / (n_ramps * spread) ** 2
    precision = np.eye(n_slopes + len(log_share)) / offset_spread**2
    precision[:n_slopes, :n_slopes] = np.kron(np.eye(n_slopes // n_ramps), of_a_curve)
    along_shares = np.outer(log_share, log_share) / (offset_spread**2 + log_share @ log_share)
    precision[n_slopes:, n_slopes:] -= along_shares / offset_spread**2
    return Prior(np.append(np.ones(n_slopes), np.zeros(len(log_share))), precision, n_slopes)


def _ramps(knots: Array, density: Array, balanced: Array, n_ramps: int) -> list[Array]:
    """For each scale, ramps (n_ramps, n_knots) that sum to it, standardised. Each spans as much `balanced` mass."""
    bends = np.searchsorted(_mid_ranks(balanced), np.arange(1, n_ramps) / n_ramps)
    bends = np.unique([0, *np.minimum(bends, len(knots) - 1), len(knots) - 1])
    shapes = []
    for scale in _scales(knots, density):
        scale = scale / abs(scale).max()
        scale /= np.sqrt(np.average((scale - np.average(scale, weights=density)) ** 2, weights=density)) or 1
        ramps = np.clip(scale, scale[bends[:-1], None], scale[bends[1:], None])
        shapes.append(ramps - np.average(ramps, axis=1, weights=density)[:, None])
    return shapes


def _scales(knots: Array, density: Array) -> list[Array]:
    ranks = np.clip(_mid_ranks(density), 1e-9, 1 - 1e-9)
    scales = [knots, np.log(ranks / (1 - ranks))]
    if knots[0] >= 0:
        scales.append(_logs(knots))
    if knots[0] >= 0 and knots[-1] <= 1:  # probabilities
        scales[0] = _logs(knots) - _logs(1 - knots)
    return [scale for scale in scales if np.ptp(scale)]


def _logs(values: Array) -> Array:
    return np.log(np.maximum(values, values[values > 0].min() / 2))


def _mid_ranks(density: Array) -> Array:
    return (density.cumsum() - density / 2) / density.sum()


def _knots(scores: Array, balanced: Array) -> Array:
    """At least two: scores at quantiles of the rows and of their `balanced` weights, and closer ones in the tails."""
    order = scores.argsort(kind="stable")
    last = len(scores) - 1
    tail = 2 ** np.arange(int(np.log2(1 + last / len(_QUANTILES))) + 1)
    places = [_QUANTILES * last, np.searchsorted(_mid_ranks(balanced[order]), _QUANTILES), tail, last - tail]
    knots = np.unique(scores[order[np.clip(np.concatenate(places).astype(np.intp), 0, last)]])
    return knots if len(knots) > 1 else np.append(knots, knots + 1 + abs(knots))


def _binned(scores: Array, weight: Array, knots: Array) -> Array:
    """Each score's weight, divided between the knots on either side."""
    below = np.minimum(np.searchsorted(knots, scores, side="right") - 1, len(knots) - 2)
    upper = weight * ((scores - knots[below]) / np.diff(knots)[below])
    return np.bincount(below, weight - upper, len(knots)) + np.bincount(below + 1, upper, len(knots))


def _sample(labels: Array, weight: Array, most: int, seed: int) -> tuple[Array, Array]:
    """About `most` rows of each class that has more, with weights that keep the classes' shares."""
    chance = np.minimum(1, most / np.bincount(labels))[labels]
    rows = np.flatnonzero(np.random.default_rng([seed, 11]).random(len(labels)) < chance)
    return rows, as_counts(weight[rows] / chance[rows])
