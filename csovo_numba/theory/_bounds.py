"""The two sides of each theorem."""

from typing import Any, NamedTuple

import numpy as np

from .. import costs as _costs
from .. import sampling
from .._core.decoder import Decoder
from .._features.batch import Batch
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
    """A bound says `left <= right`, and an identity `left == right`. Each is a number, or one for each row."""

    left: Any
    right: Any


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


def cost_equivalence(costs: Any, prediction: Any) -> Sides:
    """The cost of a prediction equals its weighted 0/1 error on the labels that the costs split into."""
    case = _Case(costs)
    wrong = case.read(_costs.zero_one(case.n_classes, prediction), case.n_classes, "prediction (as 0/1 costs)")
    return case.sides(case.costs[wrong == 0], _costs.split(case.costs) * wrong)


def mixture_entropy(costs: Any, shift: float) -> Any:
    """The entropy, in nats, of the labels that `costs + shift` splits into. The minimum shift gives the least."""
    case = _Case(costs)
    excess = settings.number("shift", shift) - _costs.minimum_shift(case.costs)
    weights = _costs.mixture_weights(case.costs) + excess[:, None] / (case.n_classes - 1)
    if (excess < 0).any() or not weights.any(axis=1).all():
        raise ValueError("shift must be at least the minimum shift, and more than that for constant costs.")
    chances = weights / weights.sum(axis=1, keepdims=True)
    return case.sides(excess, -chances * np.log(np.where(chances > 0, chances, 1))).right


def pair_losses(costs: Any, margins: Any) -> Array:
    """For each pair, what its answer costs above the cheaper of its two classes."""
    case = _Case(costs)
    margins = case.read(margins, n_pairs(case.n_classes))
    return weighted_errors(transform.signed_pair_weights(case.costs), margins).reshape(*case.lead, -1)


def transformation_identity(costs: Any, margins: Any) -> Sides:
    """Weighted one-versus-one's loss on the transformed costs equals CSOVO's plus a term free of the answers."""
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


def csovo_bound(costs: Any, margins: Any, constant: float = 1.0) -> Sides:
    """The vote's cost above the cheapest class, against `constant` times the pairs' losses.

    The published constant is 2, and the sharp one is 1.
    """
    left, right = _pairwise(costs, margins, CSOVO())
    return Sides(left, settings.number("constant", constant) * right)


def soft_vote_bound(costs: Any, margins: Any) -> Sides:
    """The soft vote's regret, against twice the pairs' weights times their confidence in the dearer class."""
    return _pairwise(costs, margins, CSOVO(voting="soft"))


def wap_values(costs: Any) -> Array:
    """The values whose differences are WAP's weights: (1, 0, 1, 4/3) for (1, 0, 1, 2)."""
    case = _Case(costs)
    return transform.wap_values(case.costs).reshape(*case.lead, -1)


def wap_bound(costs: Any, margins: Any) -> Sides:
    """The vote's regret, against twice the pairs' losses under WAP's weights."""
    return _pairwise(costs, margins, WeightedAllPairs())


def one_vs_one_bound(y: Any, margins: Any) -> Sides:
    """The vote's error for the class number `y`, against the number of its own pairs that are wrong."""
    return csovo_bound(_costs.zero_one(max(2, n_classes_of(_width(margins))), y), margins)


def one_vs_all_bound(y: Any, margins: Any, voting: str = "soft") -> Sides:
    """The error, against the number e of wrong answers; here a positive margin claims the row.

    With `voting="hard"`, the *expected* error under random ties, against `e (K - 1) / K`.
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


def label_tree_bound(y: Any, margins: Any, hierarchy: Any = None) -> Sides:
    """The tree's error, against the wrong nodes on the path to `y`.

    There is one margin for each node: lower nodes first, and from left to right within a height.
    """
    return _descent(_costs.zero_one(max(2, _width(margins) + 1), y), margins, hierarchy, "label_tree")


def cost_tree_identity(costs: Any, margins: Any, hierarchy: Any = None) -> Sides:
    """The tree's regret equals the weights of the wrong nodes on the predicted path."""
    return _descent(costs, margins, hierarchy, "cost_tree")


def filter_tree_bound(costs: Any, margins: Any, hierarchy: Any = None) -> Sides:
    """The tree's regret, against the weights of the wrong nodes above a cheapest class."""
    return _descent(costs, margins, hierarchy, "filter_tree")


def all_pairs_filter_tree_bound(costs: Any, margins: Any, hierarchy: Any = None) -> Sides:
    """The same for a knockout played with one margin for each pair (i, j), i < j; zero goes to the lower class."""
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


def secoc_bound(costs: Any, margins: Any) -> Sides:
    """The squared regret, against `16 S R + 2 S^2 / T^2`, for costs of zero or more.

    The margins run over code rows 1, 2, ..., and within each over the T thresholds; zero or more is "above".
    """
    case = _Case(costs)
    refuse("costs", case.costs < 0, "a negative cost")
    n_subsets = code_length(case.n_classes) - 1
    margins = case.read(margins, max(1, _width(margins) // n_subsets) * n_subsets)
    regret = case.regret(Codes(KnownMargins(), case.n_classes), margins)
    return case.sides(regret**2, squared_shares(case.costs, margins))


def minimum_risk_bound(costs: Any, estimates: Any) -> Sides:
    """The regret of the least estimated cost, against the errors of two estimates: its own and the cheapest's."""
    case = _Case(costs)
    estimates = case.read(estimates, case.n_classes, "estimates")
    return case.sides(case.regret_of(estimates.argmin(axis=1)), estimate_errors(case.costs, estimates))


def sampling_identity(weights: Any, wrong: Any) -> Sides:
    """A classifier's mean weighted error equals the mean weight times its error rate after rejection sampling.

    The arguments have a value for each row of a data set. With weight alpha on positives and 1 on negatives
    this is the subsampling theorem, whose factor is `alpha p + 1 - p`, and only at most alpha.
    """
    weights = as_weights(weights, None, "weights")
    wrong = _values("wrong", wrong, weights.shape)
    kept = sampling.keep_probabilities(weights)
    return Sides(float((weights * wrong).mean()), float(weights.mean() * (kept * wrong).sum() / kept.sum()))
