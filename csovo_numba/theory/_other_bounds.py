"""The theorems of one-versus-all, the trees, output codes, least expected cost and sampling."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import costs as _costs
from .. import sampling
from .._deciding.risk import estimate_errors
from .._features.batch import Batch
from .._help.theorems import describe_nodes, describe_pairs, describe_theorem
from .._help.types import ArrayLike, LabelledLike, Voting
from .._reductions.all_pairs_filter_tree import Knockout, possible_games
from .._reductions.descent import Descent
from .._reductions.margins import KnownMargins
from .._reductions.one_vs_all import OneVsAllVote
from .._reductions.pairs import all_pairs, n_pairs
from .._reductions.secoc import Codes, code_length, squared_shares
from .._runtime import settings
from .._tables.arrays import refuse
from .._targets.numbers import as_weights
from ._sides import Examples, Sides, checked_values, n_margins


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
    case = Examples(_costs.zero_one(max(2, n_margins(margins)), y))
    margins = case.read(margins, case.n_classes)
    decoder = OneVsAllVote(KnownMargins(), voting, seed=0)
    mistakes = decoder.shares(case.costs, margins)
    if settings.choice("voting", voting, ["soft", "hard"]) == "soft":
        return case.sides(case.regret(decoder, margins), mistakes)
    votes = np.floor(decoder.scores(Batch(margins), None))
    tied = votes == votes.max(axis=1, keepdims=True)
    return case.sides((case.costs * tied).sum(axis=1) / tied.sum(axis=1), mistakes * (1 - 1 / case.n_classes))


def _descent(costs: Any, margins: Any, hierarchy: Any, theorem: str) -> Sides:
    case = Examples(costs)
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
    return _descent(_costs.zero_one(max(2, n_margins(margins) + 1), y), margins, hierarchy, "label_tree")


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
    case = Examples(costs)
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
    case = Examples(costs)
    refuse("costs", case.costs < 0, "a negative cost")
    n_subsets = code_length(case.n_classes) - 1
    margins = case.read(margins, max(1, n_margins(margins) // n_subsets) * n_subsets)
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
    case = Examples(costs)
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
    wrong = checked_values("wrong", wrong, weights.shape)
    kept = sampling.keep_probabilities(weights)
    return Sides(float((weights * wrong).mean()), float(weights.mean() * (kept * wrong).sum() / kept.sum()))
