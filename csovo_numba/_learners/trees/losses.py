"""The losses of boosting, and their slopes and curvatures, in lanes.

Arrays of entries x outputs are flat and unpadded, with LANES spare values at the end. A vector may run over the
end of an entry. What it reads there is masked or ignored, and what it writes there the next entry overwrites.
"""

import math

import numpy as np

from ..._runtime.arrays import Array
from ..._runtime.compiler import compiled
from ..._runtime.simd.lanes import LANES, exp, larger, load, smaller, store, where_less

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


@compiled(reorder=True)
def multinomial(mass: Array, scores: Array, slopes: Array, curvatures: Array, wants_loss: bool, width: int) -> float:
    """An entry has each of `width` labels with the weight `mass`, and their chances are the softmax of its scores."""
    for at in range(0, len(mass) - LANES, LANES):
        store(slopes, at, exp(smaller(larger(load(scores, at), _FAR), -_FAR)))
    loss = 0.0
    for start in range(0, len(mass) - LANES, width):
        places = range(np.uint64(start), np.uint64(start + width))
        weight = odds = np.float32(0)
        for at in places:
            weight += mass[at]
            odds += slopes[at]
        scale = np.float32(1) / odds
        for at in places:
            chance = slopes[at] * scale + np.float32(1e-13)
            slopes[at] = mass[at] - weight * chance
            curvatures[at] = weight * chance * (np.float32(1) - chance)
        if wants_loss:
            loss += float(weight) * math.log(odds)
            for at in places:
                loss -= mass[at] * min(max(scores[at], _FAR), -_FAR)
    return loss
