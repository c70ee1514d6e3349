"""The losses of boosting, and their slopes and curvatures, in lanes.

Arrays of entries x outputs are flat and unpadded, with LANES spare values at the end. A vector may run over the
end of an entry. What it reads there is masked or ignored, and what it writes there the next entry overwrites.
"""

import math

import numpy as np

from ..._runtime.arrays import Array, uint64
from ..._runtime.compiler import compiled
from ..._runtime.simd.lanes import LANES, exp, larger, load, smaller, store, where_less

LOGISTIC, MULTINOMIAL, SQUARED = range(3)

_FAR = -30.0  # a score this far below another leaves a slope too small to matter, but not denormal when squared


@compiled()
def logistic(signed: Array, scores: Array, slopes: Array, curvatures: Array, wants_loss: bool) -> None:
    """Each output is a problem of its own, with the loss `|signed| * log(1 + exp(-sign(signed) * score))`.

    Slopes point downhill. If the loss is wanted, it is written in their place.
    """
    for at in range(0, len(signed) - LANES, LANES):
        target, score = load(signed, at), load(scores, at)
        size = larger(score, 0 - score)
        small = exp(larger(0 - size, _FAR))
        likelier = 1 / (1 + small)
        weight = larger(target, 0 - target)
        store(slopes, at, target * where_less(target * score, 0, likelier, small * likelier))
        store(curvatures, at, weight * small * likelier * likelier)
        if wants_loss:
            z = small / (2 + small)  # log(1 + small) is 2 atanh(z), and z is at most 1/3
            square = z * z
            log = 2 * z * (1 + square * (1 / 3 + square * (1 / 5 + square * (1 / 7 + square * (1 / 9)))))
            store(slopes, at, weight * log + larger(0 - target * score, 0))


@compiled()
def squared(targets: Array, weights: Array, scores: Array, slopes: Array, curvatures: Array) -> None:
    """Each output has the loss `weight * (value - score)^2 / 2`, and its target is `weight * value`."""
    for at in range(0, len(targets) - LANES, LANES):
        weight = load(weights, at)
        store(slopes, at, load(targets, at) - weight * load(scores, at))
        store(curvatures, at, weight)


@compiled(compact=True)
def multinomial(mass: Array, weights: Array, scores: Array, slopes: Array, curvatures: Array, width: int) -> None:
    """An entry has each of `width` labels with the weight `mass`, and their chances are the softmax of its scores.

    `weights` holds the sum of an entry's masses, once for each label.
    """
    for at in range(0, len(mass) - LANES, LANES):
        store(slopes, at, exp(smaller(larger(load(scores, at), _FAR), -_FAR)))
    for start in range(0, len(mass) - LANES, width):
        odds = np.float32(0)
        for at in range(uint64(start), uint64(start + width)):
            odds += slopes[at]
        for at in range(start, start + width, LANES):
            store(curvatures, at, odds)
    for at in range(0, len(mass) - LANES, LANES):
        chance = load(slopes, at) / larger(load(curvatures, at), 1e-14) + 1e-13
        expected = load(weights, at) * chance
        store(slopes, at, load(mass, at) - expected)
        store(curvatures, at, expected * (1 - chance))


@compiled(compact=True)
def multinomial_loss(mass: Array, scores: Array, width: int, entries: Array) -> float:
    """Of some entries."""
    loss = 0.0
    for entry in entries:
        weight = odds = 0.0
        for at in range(entry * uint64(width), (entry + uint64(1)) * uint64(width)):
            score = min(max(scores[at], _FAR), -_FAR)
            weight += mass[at]
            odds += math.exp(score)
            loss -= mass[at] * score
        loss += weight * math.log(odds)
    return loss
