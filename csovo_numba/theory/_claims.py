"""A conjecture, in each of the forms that a user may give it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._reductions.csovo import CSOVO
from .._reductions.hooks import Adapted, Reduction, as_shares
from .._reductions.pairs import n_pairs
from .._reductions.weighted_all_pairs import WeightedAllPairs
from .._runtime import settings
from .._runtime.arrays import Array
from .._targets.returned import as_returned, function_name
from ._cases import Evaluate, Tried
from ._pair_bounds import csovo_bound, wap_bound


class Claim(NamedTuple):
    """`left <= constant * right`."""

    left: str
    right: str
    evaluate: Evaluate
    n_problems: Callable[[int], int]
    # Both sides are known to add up over the layers of the costs, and only ties depend on the margins' sizes.
    # No number of trials could show that of a user's function.
    is_layered: bool


def as_claim(claim: Any, bound: Any, n_problems: Any) -> Claim:
    if isinstance(claim, Reduction):
        if n_problems is not None:
            raise ValueError("n_problems is for a claim that is a function; a reduction knows its own.")
        if not (bound is None or callable(bound)):
            raise ValueError(f"bound must be a function of costs and margins, got {bound!r}. A number is a constant.")
        return _about_a_reduction(claim, bound)
    if isinstance(claim, type) or not callable(claim):
        raise ValueError(
            "claim must be an instance of extend.Reduction, such as CSOVO(), or a function of costs and margins "
            f"that returns both sides, such as theory.filter_tree_bound; got {claim!r}."
        )
    if bound is not None:
        raise ValueError("bound is for a claim that is a reduction; a function returns both sides itself.")
    if not (n_problems is None or callable(n_problems)):
        raise ValueError(f"n_problems must be a function of the number of classes, got {n_problems!r}.")
    return _from_a_function(claim, n_problems or n_pairs)


def _about_a_reduction(given: Reduction, bound: Any) -> Claim:
    if bound is None and given._blend:
        raise ValueError(f"claim is {given!r}, which trains on other costs than it is given; test it without a blend.")
    rule = Adapted.of(given, settings.seed(given.random_state))
    method = rule.method
    if bound == given.regret_bound:
        bound = method.regret_bound
    right_side = bound or method.weighted_errors

    def evaluate(costs: Array, margins: Array) -> Tried:
        answers = rule.scores(margins, costs.shape[1]).argmax(axis=1)
        regret = costs[np.arange(len(costs)), answers]  # the least cost is 0
        shares = as_shares(right_side, right_side(costs.copy(), margins.copy()), margins)
        return Tried(costs, margins, regret, shares.sum(axis=1))

    is_a_hard_vote = type(method) in (CSOVO, WeightedAllPairs) and vars(method)["voting"] == "hard"
    return Claim(
        left=f"the regret of {given!r}",
        right="its weighted errors" if bound is None else function_name(bound),
        evaluate=evaluate,
        n_problems=rule.n_problems,
        is_layered=is_a_hard_vote and bound in (None, method.regret_bound),
    )


def _from_a_function(sides: Any, n_problems: Callable[[int], int]) -> Claim:
    def evaluate(costs: Array, margins: Array) -> Tried:
        left, right = as_returned(sides, sides(costs.copy(), margins.copy()), (2, len(costs)))
        return Tried(costs, margins, left, right)

    return Claim(
        left=f"the left side of {function_name(sides)}",
        right="its right side",
        evaluate=evaluate,
        n_problems=lambda n_classes: settings.whole("The result of n_problems", n_problems(n_classes)),
        is_layered=sides in (csovo_bound, wap_bound),
    )
