"""From out-of-fold evidence to probabilities.

    log p(k | x) = sum_m weight[m] * evidence[m, k] + offset[k] + constant

The weights, which are never negative, are shared by all classes, and the offsets are drawn towards a fitted
multiple of the log class shares. So a class with three rows borrows its curve from the others, where a sigmoid
of its own would be noise. The likelihood counts a row by the inverse root of its class's size, since the
errors on rare classes are usually the dear ones; a known offset undoes that tilt.
"""

from typing import NamedTuple

import numpy as np

from .._learners.linear.rising import Prior, fit_rising
from .._learners.linear.smooth import log_softmax
from .._runtime.arrays import Array
from .._runtime.workers import Workers
from .evidence import Labelled

# Gaussian priors, as precisions. Test costs are flat for a factor of three around each.
_UNEQUAL_WEIGHTS = 2.5  # over a source's usual say
_TOTAL_WEIGHT = 0.1
_LUCK = 3.0  # more of that, over the number of rare cases; a few may be told apart by chance
_OWN_OFFSET = 5.0
_SHARE_FACTOR = 0.5

_LEAST_ROWS, _LEAST_CHANCE = 0.1, 1e-4
_FEW_ROWS, _RARE_SHARE = 20, 0.05
_RARE_FACTOR = 10
_MOST_ADDED = 0.2  # of a class's share


class Calibration(NamedTuple):
    weights: Array  # (n_sources,)
    offset: Array  # (n_truths,)


def calibrate(evidence: Array, kinds: Array, data: Labelled, mass: Array, workers: Workers) -> Calibration:
    """What best explains the labels of some held-out cases.

    `evidence` is (n_sources, n_cases, n_truths), and `kinds` numbers each source's kind of learner.
    A class without `mass` in training gets the offset -inf.
    """
    present = mass > 0
    n_sources = len(evidence)
    n_present = int(present.sum())
    labels, log_share, weight = _tilted(data, mass)
    rarity = (1 - np.exp(log_share))[labels]
    terms = np.concatenate([evidence[:, :, present], np.broadcast_to(log_share, (1, len(labels), n_present))])
    counts = weight[:, None] * (labels[:, None] == np.arange(n_present))

    # A point is the sources' weights, the factor of the log shares, and then the classes' own offsets.
    # Each kind starts with the same say, so that nine kernels do not outvote one forest by their number.
    usual_say = 1 / (len(set(kinds)) * np.bincount(kinds)[kinds])
    start = np.concatenate([0.75 * usual_say, np.zeros(1 + n_present)])
    prior = np.diag([*(_UNEQUAL_WEIGHTS / usual_say), _SHARE_FACTOR] + [_OWN_OFFSET] * n_present)
    for_luck = _LUCK * max(0, 1 / max(1, weight @ rarity) - 1 / _FEW_ROWS)
    prior[:n_sources, :n_sources] += _TOTAL_WEIGHT + for_luck - _UNEQUAL_WEIGHTS
    point = fit_rising(terms, counts, -log_share / 2, Prior(start, prior, n_sources), start, workers).mode
    offset = np.full(len(present), -np.inf)
    offset[present] = point[n_sources] * log_share + point[n_sources + 1 :]
    return Calibration(point[:n_sources], offset)


def weighted_loss(calibration: Calibration, evidence: Array, data: Labelled, mass: Array) -> float:
    """Minus the log-likelihood that `calibrate` maximises, without its priors."""
    labels, log_share, weight = _tilted(data, mass)
    logs = (np.einsum("m,mnk->nk", calibration.weights, evidence) + calibration.offset)[:, mass > 0]
    return -float((weight * log_softmax(logs - log_share / 2)[np.arange(len(labels)), labels]).sum())


def _tilted(data: Labelled, mass: Array) -> tuple[Array, Array, Array]:
    """The labels among the classes that have mass, those classes' log shares, and the cases' weights."""
    labels = (np.cumsum(mass > 0) - 1)[data.labels]
    log_share = np.log(mass[mass > 0] / mass.sum())
    weight = data.weight / data.weight.max(initial=1e-300) * np.exp(-log_share / 2)[labels]
    # Against the priors, a rare class's few cases must count as few, however much they weigh.
    surprise = weight * (1 - np.exp(log_share))[labels]
    weight /= (surprise @ weight / surprise.sum()) if surprise.any() else 1
    return labels, log_share, weight


def least_chances(data: Labelled) -> Array:
    """What is added to each class's chance, since n rows cannot show that it is far below 1 / n anywhere.

    The few rows of a rare class may also lie together by luck. Both decide only under extreme costs.
    """
    counts = np.bincount(data.labels, minlength=len(data.truths))
    is_rare = counts < min(_FEW_ROWS, _RARE_SHARE * len(data.labels))
    least = min(_LEAST_ROWS / len(data.labels), _LEAST_CHANCE)
    return np.minimum(np.where(is_rare, _RARE_FACTOR * least, least), _MOST_ADDED * data.mass / data.weight.sum())
