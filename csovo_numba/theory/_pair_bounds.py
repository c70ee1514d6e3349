"""The theorems of the cost transformation, and of votes among all pairs."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import costs as _costs
from .._help.theorems import describe_pairs, describe_theorem
from .._help.types import ArrayLike, NumberOrArray
from .._reductions import transform
from .._reductions.margins import weighted_errors
from .._reductions.pairs import all_pairs, n_classes_of, n_pairs
from .._reductions.pairwise import CSOVORule, PairRule, WAPRule
from .._runtime import settings
from .._runtime.arrays import Array
from ._sides import Examples, Sides, n_margins


@describe_theorem
def cost_equivalence(costs: ArrayLike, prediction: int | ArrayLike) -> Sides:
    """The cost of a prediction equals its weighted error on the labels that the costs split into (Lin, 2014).

    Parameters
    ----------
    costs
    prediction : int or array-like of shape (n_rows,)
        The number of the predicted class, counting from 0.

    Returns
    -------
    Sides
        The cost, and the weights in `costs.split` of all the other labels.

    Examples
    --------
    >>> from csovo_numba import theory
    >>> print(*theory.cost_equivalence([3, 2, 3, 4], prediction=1))
    2.0 2.0
    """
    case = Examples(costs)
    wrong = case.read(_costs.zero_one(case.n_classes, prediction), case.n_classes, "prediction (as 0/1 costs)")
    return case.sides(case.costs[wrong == 0], _costs.split(case.costs) * wrong)


@describe_theorem
def mixture_entropy(costs: ArrayLike, shift: float) -> NumberOrArray:
    """The entropy of the weighted labels that `costs + shift` splits into. The minimum shift gives the least.

    Parameters
    ----------
    costs
    shift : float
        What is added to every cost. It must be at least `costs.minimum_shift`, and more for constant costs.

    Returns
    -------
    float or ndarray of shape (n_rows,)
        The entropy, in nats.

    Examples
    --------
    >>> from csovo_numba import theory
    >>> [round(float(theory.mixture_entropy([1, 0, 1, 2], shift)), 2) for shift in (2, 5)]
    [1.04, 1.32]
    """
    case = Examples(costs)
    excess = settings.number("shift", shift) - _costs.minimum_shift(case.costs)
    weights = _costs.mixture_weights(case.costs) + excess[:, None] / (case.n_classes - 1)
    if (excess < 0).any() or not weights.any(axis=1).all():
        raise ValueError("shift must be at least the minimum shift, and more than that for constant costs.")
    chances = weights / weights.sum(axis=1, keepdims=True)
    return case.sides(excess, -chances * np.log(np.where(chances > 0, chances, 1))).right


@describe_theorem
@describe_pairs
def pair_losses(costs: ArrayLike, margins: ArrayLike) -> Array:
    """For each pair, what the class that it picks costs above the cheaper of its two.

    Parameters
    ----------
    costs
    margins

    Returns
    -------
    ndarray of shape (n_pairs,) or (n_rows, n_pairs)
        The difference of the pair's costs where it is wrong, and else 0.

    Examples
    --------
    >>> from csovo_numba import theory
    >>> theory.pair_losses([0, 1, 4], margins=[-1, -1, -1]).tolist()
    [1.0, 4.0, 3.0]
    """
    case = Examples(costs)
    margins = case.read(margins, n_pairs(case.n_classes))
    return weighted_errors(transform.signed_pair_weights(case.costs), margins).reshape(*case.lead, -1)


@describe_theorem
@describe_pairs
def transformation_identity(costs: ArrayLike, margins: ArrayLike) -> Sides:
    """One-versus-one on the transformed costs loses what CSOVO does, plus a constant (Lin, 2014).

    Parameters
    ----------
    costs
    margins

    Returns
    -------
    Sides
        Weighted one-versus-one's loss on `costs.mixture_weights`, and the `pair_losses` plus a term that does not
        depend on the margins.

    Examples
    --------
    >>> from csovo_numba import theory
    >>> print(*theory.transformation_identity([0, 1, 4], margins=[-1, 1, 1]))
    4.0 4.0
    """
    case = Examples(costs)
    margins = case.read(margins, n_pairs(case.n_classes))
    weights = _costs.mixture_weights(case.costs)
    i, j = all_pairs(case.n_classes)
    constant = case.costs.max(axis=1, keepdims=True) - np.maximum(case.costs[:, i], case.costs[:, j])
    transformed = np.where(margins >= 0, weights[:, j], weights[:, i]).sum(axis=1)
    return case.sides(transformed, pair_losses(case.costs, margins) + constant)


def _pairwise(costs: Any, margins: Any, rule: PairRule) -> Sides:
    case = Examples(costs)
    margins = case.read(margins, n_pairs(case.n_classes))
    regret = case.regret_of(rule.scores(margins, case.n_classes).argmax(axis=1))
    return case.sides(regret, rule.bound(case.costs, margins))


@describe_theorem
@describe_pairs
def csovo_bound(costs: ArrayLike, margins: ArrayLike, constant: float = 1.0) -> Sides:
    """The regret of CSOVO's vote is at most the sum of the pairs' losses.

    Parameters
    ----------
    costs
    margins
    constant : float, default=1.0
        The factor of the right side. The one that Lin (2014) published is 2, and the sharp one is 1.

    Returns
    -------
    Sides
        The regret, and `constant` times the sum of the `pair_losses`.

    Examples
    --------
    One wrong pair decides the vote, so the bound is met exactly.

    >>> from csovo_numba import theory
    >>> print(*theory.csovo_bound([0, 1, 1], margins=[-1, 1, 1]))
    1.0 1.0
    """
    left, right = _pairwise(costs, margins, CSOVORule("hard"))
    return Sides(left, settings.number("constant", constant) * right)


@describe_theorem
@describe_pairs
def soft_vote_bound(costs: ArrayLike, margins: ArrayLike) -> Sides:
    """The bound on the regret of `CSOVO(voting="soft")`, which the bound for hard votes does not cover.

    Parameters
    ----------
    costs
    margins

    Returns
    -------
    Sides
        The regret, and twice the sum of the pairs' weights times their confidence in the dearer class.

    Examples
    --------
    >>> from csovo_numba import theory
    >>> print(*theory.soft_vote_bound([1, 0], margins=[0]))
    1.0 1.0
    """
    return _pairwise(costs, margins, CSOVORule("soft"))


@describe_theorem
def wap_values(costs: ArrayLike) -> Array:
    """The values whose differences are the weights of `WeightedAllPairs`.

    Parameters
    ----------
    costs

    Returns
    -------
    ndarray of the same shape
        The values. They start at 0 and, going up the sorted costs, the r-th rise is divided by r.

    Examples
    --------
    >>> from csovo_numba import theory
    >>> theory.wap_values([1, 0, 1, 2]).round(2).tolist()
    [1.0, 0.0, 1.0, 1.33]
    """
    case = Examples(costs)
    return transform.wap_values(case.costs).reshape(*case.lead, -1)


@describe_theorem
@describe_pairs
def wap_bound(costs: ArrayLike, margins: ArrayLike) -> Sides:
    """The regret of `WeightedAllPairs` is at most twice its pairs' weighted errors (Beygelzimer et al., 2005).

    Parameters
    ----------
    costs
    margins

    Returns
    -------
    Sides
        The regret, and twice the sum of the pairs' losses under `wap_values`.

    Examples
    --------
    >>> from csovo_numba import theory
    >>> print(*theory.wap_bound([0, 1, 1], margins=[-1, 1, 1]))
    1.0 2.0
    """
    return _pairwise(costs, margins, WAPRule("hard"))


@describe_theorem
@describe_pairs
def one_vs_one_bound(y: int | ArrayLike, margins: ArrayLike) -> Sides:
    """The vote of `OneVsOne` is wrong only if a pair of the true class is wrong.

    Parameters
    ----------
    y
    margins

    Returns
    -------
    Sides
        The error, 0 or 1, and the number of the true class's own pairs that are wrong.

    Examples
    --------
    >>> from csovo_numba import theory
    >>> print(*theory.one_vs_one_bound(0, margins=[-1, -1, 1]))
    1.0 2.0
    """
    return csovo_bound(_costs.zero_one(max(2, n_classes_of(n_margins(margins))), y), margins)
