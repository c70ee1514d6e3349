"""From the margins of all pairs to class scores.

Pairs run (0, 1), (0, 2), ..., (1, 2), ... A margin of zero or more is a vote for the pair's first class.
"""

import math

import numpy as np

from .._core.decoder import masked
from .._features.batch import Batch
from .._help.glossary import glossary
from .._runtime.arrays import Array
from .._runtime.compiler import compiled
from .pairs import n_pairs

VOTING = ("hard", "soft")

_describe = glossary("""
margins : ndarray of shape (n_rows, n_classes * (n_classes - 1) / 2)
    A score for each pair of classes, in the order (0, 1), (0, 2), ..., (1, 2), ... Zero or more favours the
    pair's first class.
out : ndarray of shape (n_rows, n_classes)
    Receives the votes.
allowed : ndarray of bool of shape (n_rows, n_classes), default=None
    If given, only games between allowed classes count, and the other classes score -inf.
""")


def pair_scores(batch: Batch, margins: Array, n_classes: int, voting: str, allowed: Array | None) -> Array:
    scores = batch.empty(n_classes)
    if n_classes == 2 and margins.shape[1] == 1:
        batch.run(halve_margin, margins, scores)
        return masked(batch, scores, allowed)
    batch.run(vote if voting == "hard" else soft_vote, margins, scores, allowed)
    return scores


@compiled(inline=True)
def halve_margin(margins: Array, out: Array) -> None:
    """The scores of two classes, so that their decision function is the plain margin."""
    for n in range(len(margins)):
        out[n, 0] = 0.5 * margins[n, 0]
        out[n, 1] = -0.5 * margins[n, 0]


@compiled()
def _check(margins: Array, out: Array) -> None:
    if len(out) != len(margins) or margins.shape[1] != n_pairs(out.shape[1]):
        raise ValueError("margins must have shape (n, K (K - 1) / 2) for an out of shape (n, K).")


@_describe
@compiled()
def vote(margins: Array, out: Array, allowed: Array | None = None) -> None:
    """Write each class's votes, given the margins of all pairs.

    The summed margin is added too, scaled to less than a third of a vote. So the highest score is a most-voted class,
    and ties go to the more confident one.

    Parameters
    ----------
    margins, out, allowed

    Examples
    --------
    >>> import numpy as np
    >>> from csovo_numba import kernels
    >>> out = np.empty((1, 3))
    >>> kernels.vote(np.array([[-1.0, 1, 1]]), out)
    >>> out.round().astype(int).tolist()
    [[1, 2, 0]]
    """
    _check(margins, out)
    if allowed is not None and allowed.shape != out.shape:
        raise ValueError("allowed must have the shape of out.")
    n_classes = out.shape[1]
    for n in range(len(margins)):
        scores = out[n]
        for k in range(n_classes):
            scores[k] = 0
        _add_games(margins, n, scores, allowed, False)
        largest = 0.0
        for k in range(n_classes):
            largest = max(largest, abs(scores[k]))
        for k in range(n_classes):
            scores[k] /= 3 * (1 + largest)
        _add_games(margins, n, scores, allowed, True)
        if allowed is not None:
            for k in range(n_classes):
                if not allowed[n, k]:
                    scores[k] = -np.inf


@compiled(inline=True)
def _add_games(margins: Array, n: int, scores: Array, allowed: Array | None, as_votes: bool) -> None:
    """Add to each class's score the margins of its games in row n, or else the number that it won."""
    row = margins[n]
    pair = 0
    for i in range(len(scores)):
        gained = 0.0
        for j in range(i + 1, len(scores)):
            if allowed is None or (allowed[n, i] and allowed[n, j]):
                margin = np.float64(row[pair])
                if as_votes:
                    won = 1.0 if margin >= 0 else 0.0
                    gained += won
                    scores[j] += 1 - won
                else:
                    gained += margin
                    scores[j] -= margin
            pair += 1
        scores[i] += gained


@compiled()
def confidence(margin: float) -> float:
    """The logistic function: how sure a pair is of its first class."""
    small = math.exp(-abs(np.float64(margin)))
    return (1.0 if margin >= 0 else small) / (1 + small)


@_describe
@compiled()
def soft_vote(margins: Array, out: Array, allowed: Array | None = None) -> None:
    """Write each class's votes, where each pair divides its vote by its confidence `1 / (1 + exp(-margin))`.

    Parameters
    ----------
    margins, out, allowed

    Examples
    --------
    >>> import numpy as np
    >>> from csovo_numba import kernels
    >>> out = np.empty((1, 3))
    >>> kernels.soft_vote(np.array([[0.0, 9, 9]]), out)
    >>> out.round(2).tolist()
    [[1.5, 1.5, 0.0]]
    """
    _check(margins, out)
    if allowed is not None and allowed.shape != out.shape:
        raise ValueError("allowed must have the shape of out.")
    n_classes = out.shape[1]
    for n in range(len(margins)):
        for k in range(n_classes):
            out[n, k] = 0 if allowed is None or allowed[n, k] else -np.inf
        pair = 0
        for i in range(n_classes):
            for j in range(i + 1, n_classes):
                if allowed is None or (allowed[n, i] and allowed[n, j]):
                    share = confidence(margins[n, pair])
                    out[n, i] += share
                    out[n, j] += 1 - share
                pair += 1
