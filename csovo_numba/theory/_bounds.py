"""The two sides of each theorem."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from .. import costs as _costs
from .. import sampling
from .._core.decoder import Decoder
from .._features.batch import Batch
from .._help.theorems import describe_nodes, describe_pairs, describe_theorem
from .._help.types import ArrayLike, LabelledLike, NumberOrArray, Voting
from .._inputs import settings
from .._inputs.numbers import as_finite_costs, as_numbers, as_weights, refuse
from .._probability.risk import estimate_errors
from .._reductions import transform
from .._reductions.all_pairs_filter_tree import Knockout, possible_games
from .._reductions.csovo import CSOVO
from .._reductions.descent import Descent
from .._reductions.hierarchy import Hierarchy
from .._reductions.margins import KnownMargins, weighted_errors
from .._reductions.one_vs_all import OneVsAllVote
from .._reductions.pairs import all_pairs, n_classes_of, n_pairs
from .._reductions.secoc import Codes, code_length, squared_shares
from .._reductions.weighted_all_pairs import WeightedAllPairs
from .._runtime.arrays import Array


class Sides(NamedTuple):
    """The two sides of a theorem. A bound says `left <= right`, and an identity `left == right`.

    Attributes
    ----------
    left : float or ndarray of shape (n_rows,)
        The left side: a number for one example, or one for each row of a table.
    right : float or ndarray of shape (n_rows,)
        The right side, in the same form.

    Examples
    --------
    >>> from csovo_numba import theory
    >>> sides = theory.csovo_bound(costs=[[0, 1, 1], [2, 0, 1]], margins=[[1, 1, -1], [1, 1, 1]])
    >>> sides.left.tolist(), sides.right.tolist()
    ([0.0, 2.0], [0.0, 3.0])
    """

    left: NumberOrArray
    right: NumberOrArray


def _values(name: str, given: Any, shape: tuple[int, ...]) -> Array:
    values = as_numbers(name, given).astype(np.float64)
    if values.shape != shape:
        raise ValueError(f"{name} must have shape {shape} to go with the other arguments, got {values.shape}.")
    refuse(name, ~np.isfinite(values), "NaN or inf")
    return values


class _Case:
    """Checked costs, as a table even for one example."""

    def __init__(self, costs: Any) -> None:
        given = as_finite_costs("costs", costs)
        self.lead = given.shape[:-1]  # () for one example
        self.costs = np.atleast_2d(given)
        self.n_classes = given.shape[-1]

    def read(self, given: Any, width: int, name: str = "margins") -> Array:
        return np.ascontiguousarray(np.atleast_2d(_values(name, given, (*self.lead, width))))

    def tree(self, hierarchy: Any) -> Hierarchy:
        return Hierarchy.of(hierarchy, np.arange(self.n_classes))

    def regret_of(self, answers: Array) -> Array:
        return self.costs[np.arange(len(answers)), answers] - self.costs.min(axis=1)

    def regret(self, decoder: Decoder, margins: Array) -> Array:
        return self.regret_of(decoder.decide(Batch(margins), None))

    def sides(self, left: Array, shares: Array) -> Sides:
        return Sides(left.reshape(self.lead)[()], shares.sum(axis=1).reshape(self.lead)[()])


def _width(margins: Any) -> int:
    return (as_numbers("margins", margins).shape or (0,))[-1]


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
    case = _Case(costs)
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
    case = _Case(costs)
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
    case = _Case(costs)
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
    case = _Case(costs)
    margins = case.read(margins, n_pairs(case.n_classes))
    weights = _costs.mixture_weights(case.costs)
    i, j = all_pairs(case.n_classes)
    constant = case.costs.max(axis=1, keepdims=True) - np.maximum(case.costs[:, i], case.costs[:, j])
    transformed = np.where(margins >= 0, weights[:, j], weights[:, i]).sum(axis=1)
    return case.sides(transformed, pair_losses(case.costs, margins) + constant)


def _pairwise(costs: Any, margins: Any, method: CSOVO | WeightedAllPairs) -> Sides:
    case = _Case(costs)
    margins = case.read(margins, n_pairs(case.n_classes))
    regret = case.regret_of(method._answers(margins, case.n_classes))
    return case.sides(regret, method.regret_bound(case.costs, margins))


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
    left, right = _pairwise(costs, margins, CSOVO())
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
    return _pairwise(costs, margins, CSOVO(voting="soft"))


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
    case = _Case(costs)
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
    return _pairwise(costs, margins, WeightedAllPairs())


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
    return csovo_bound(_costs.zero_one(max(2, n_classes_of(_width(margins))), y), margins)


@describe_theorem
def one_vs_all_bound(y: int | ArrayLike, margins: ArrayLike, voting: Voting = "soft") -> Sides:
    """The error of `OneVsAll` is at most the number e of its K classifiers that are wrong.

    Parameters
    ----------
    y
    margins : array-like of shape (n_classes,) or (n_rows, n_classes)
        A score for each class. A positive one claims the row.
    voting : {"soft", "hard"}, default="soft"
        "soft" picks the highest score, and "hard" breaks ties among the claims at random.

    Returns
    -------
    Sides
        The error, and e. With "hard", the *expected* error, and `e * (K - 1) / K`.

    Examples
    --------
    >>> from csovo_numba import theory
    >>> print(*theory.one_vs_all_bound(1, margins=[-0.1, -0.2, -0.9]))
    1.0 1.0
    """
    case = _Case(_costs.zero_one(max(2, _width(margins)), y))
    margins = case.read(margins, case.n_classes)
    decoder = OneVsAllVote(KnownMargins(), voting, seed=0)
    mistakes = decoder.shares(case.costs, margins)
    if settings.choice("voting", voting, ["soft", "hard"]) == "soft":
        return case.sides(case.regret(decoder, margins), mistakes)
    votes = np.floor(decoder.scores(Batch(margins), None))
    tied = votes == votes.max(axis=1, keepdims=True)
    return case.sides((case.costs * tied).sum(axis=1) / tied.sum(axis=1), mistakes * (1 - 1 / case.n_classes))


def _descent(costs: Any, margins: Any, hierarchy: Any, theorem: str) -> Sides:
    case = _Case(costs)
    decoder = Descent(KnownMargins(), case.tree(hierarchy), theorem)
    margins = case.read(margins, case.n_classes - 1)
    return case.sides(case.regret(decoder, margins), decoder.shares(case.costs, margins))


@describe_theorem
@describe_nodes
def label_tree_bound(y: int | ArrayLike, margins: ArrayLike, hierarchy: LabelledLike | None = None) -> Sides:
    """`LabelTree` is wrong only if a node on the path to the true class is wrong.

    Parameters
    ----------
    y
    margins
    hierarchy

    Returns
    -------
    Sides
        The error, 0 or 1, and the number of wrong nodes on that path.

    Examples
    --------
    >>> from csovo_numba import theory
    >>> print(*theory.label_tree_bound(0, margins=[-1, -1], hierarchy=[[0, 1], 2]))
    1.0 2.0
    """
    return _descent(_costs.zero_one(max(2, _width(margins) + 1), y), margins, hierarchy, "label_tree")


@describe_theorem
@describe_nodes
def cost_tree_identity(costs: ArrayLike, margins: ArrayLike, hierarchy: LabelledLike | None = None) -> Sides:
    """The regret of `CostTree` equals the weights of the wrong nodes on the predicted path.

    Parameters
    ----------
    costs
    margins
    hierarchy

    Returns
    -------
    Sides
        The regret, and the sum of those weights. A node's weight is the gap between its sides' least costs.

    Examples
    --------
    >>> from csovo_numba import theory
    >>> print(*theory.cost_tree_identity([0, 1, 4], margins=[-1, -1], hierarchy=[[0, 1], 2]))
    4.0 4.0
    """
    return _descent(costs, margins, hierarchy, "cost_tree")


@describe_theorem
@describe_nodes
def filter_tree_bound(costs: ArrayLike, margins: ArrayLike, hierarchy: LabelledLike | None = None) -> Sides:
    """The regret of `FilterTree` is at most the weights of the wrong nodes above a cheapest class.

    Parameters
    ----------
    costs
    margins
    hierarchy

    Returns
    -------
    Sides
        The regret, and the sum of those weights. A node's weight is the difference in cost of the two classes that
        reach it.

    Examples
    --------
    >>> from csovo_numba import theory
    >>> print(*theory.filter_tree_bound([0, 4, 1], margins=[-1, -1], hierarchy=[[0, 1], 2]))
    1.0 4.0
    """
    return _descent(costs, margins, hierarchy, "filter_tree")


@describe_theorem
@describe_pairs
def all_pairs_filter_tree_bound(costs: ArrayLike, margins: ArrayLike, hierarchy: LabelledLike | None = None) -> Sides:
    """The regret of `AllPairsFilterTree` is at most the weights of the wrong games above a cheapest class.

    Parameters
    ----------
    costs
    margins
    hierarchy

    Returns
    -------
    Sides
        The regret, and the sum of those weights. A game's weight is the difference in cost of its two classes.

    Examples
    --------
    >>> from csovo_numba import theory
    >>> print(*theory.all_pairs_filter_tree_bound([0, 4, 1], margins=[-1, 1, -1], hierarchy=[[0, 1], 2]))
    1.0 4.0
    """
    case = _Case(costs)
    tree = case.tree(hierarchy)
    margins = case.read(margins, n_pairs(case.n_classes))
    square = np.zeros((len(margins), case.n_classes, case.n_classes))
    i, j = all_pairs(case.n_classes)
    square[:, i, j], square[:, j, i] = margins, -margins
    left, right = possible_games(tree, np.arange(case.n_classes - 1))
    margins = square[:, left, right]
    decoder = Knockout(KnownMargins(), tree, totals=np.arange(float(case.n_classes)))
    return case.sides(case.regret(decoder, margins), decoder.shares(case.costs, margins))


@describe_theorem
def secoc_bound(costs: ArrayLike, margins: ArrayLike) -> Sides:
    """The bound on the squared regret of `SECOC`, for costs of zero or more.

    It is that of Langford and Beygelzimer (2005), with a further term for the spacing of the thresholds.

    Parameters
    ----------
    costs
    margins : array-like of shape (n_problems,) or (n_rows, n_problems)
        The scores for the rows 1, 2, ... of the Hadamard code, and within each for its T thresholds. Zero or more is
        "above". The code's length, with its row 0, is the number of classes rounded up to a power of two.

    Returns
    -------
    Sides
        The squared regret, and `16 S R + 2 S^2 / T^2`, where S is the sum of the costs and R the problems' mean
        weighted error.

    Examples
    --------
    >>> from csovo_numba import theory
    >>> print(*theory.secoc_bound([0, 1], margins=[1, 1]))
    1.0 4.5
    """
    case = _Case(costs)
    refuse("costs", case.costs < 0, "a negative cost")
    n_subsets = code_length(case.n_classes) - 1
    margins = case.read(margins, max(1, _width(margins) // n_subsets) * n_subsets)
    regret = case.regret(Codes(KnownMargins(), case.n_classes), margins)
    return case.sides(regret**2, squared_shares(case.costs, margins))


@describe_theorem
def minimum_risk_bound(costs: ArrayLike, estimates: ArrayLike) -> Sides:
    """The regret of picking the least estimated cost is at most the errors of two estimates.

    Parameters
    ----------
    costs
    estimates : array-like of the same shape
        The estimated costs.

    Returns
    -------
    Sides
        The regret, and how far the picked class was underestimated plus how far the cheapest was overestimated.

    Examples
    --------
    >>> from csovo_numba import theory
    >>> print(*theory.minimum_risk_bound([0, 3], estimates=[2, 1]))
    3.0 4.0
    """
    case = _Case(costs)
    estimates = case.read(estimates, case.n_classes, "estimates")
    return case.sides(case.regret_of(estimates.argmin(axis=1)), estimate_errors(case.costs, estimates))


def sampling_identity(weights: ArrayLike, wrong: ArrayLike) -> Sides:
    """A classifier's mean weighted error equals the mean weight times its error rate after `sampling.costing`.

    This is the theorem of Zadrozny, Langford and Abe (2003). With weight alpha on a share p of positives and 1 on
    negatives it is the subsampling theorem, whose factor is `alpha p + 1 - p`, and only at most alpha.

    Parameters
    ----------
    weights : array-like of shape (n_rows,)
        The weight of each row of a data set.
    wrong : array-like of shape (n_rows,)
        1 for each row on which the classifier is wrong, and else 0.

    Returns
    -------
    Sides
        The mean weighted error, and the mean weight times the error rate on the distribution of the kept rows.

    Examples
    --------
    >>> from csovo_numba import theory
    >>> theory.sampling_identity(weights=[4, 2, 1, 1], wrong=[1, 0, 0, 1])
    Sides(left=1.25, right=1.25)
    """
    weights = as_weights(weights, None, "weights")
    wrong = _values("wrong", wrong, weights.shape)
    kept = sampling.keep_probabilities(weights)
    return Sides(float((weights * wrong).mean()), float(weights.mean() * (kept * wrong).sum() / kept.sum()))
