"""The tester of conjectures: it finds the known constants, and claims no more than it has shown."""

from itertools import product

import numpy as np
import pytest

import csovo_numba as cs
from csovo_numba import extend, theory

from cases import losses, pairs, votes

QUICK = {"n_classes": [2, 3, 4], "most_cases": 8000, "n_random": 400}


class Roots(extend.Pairwise):
    def pair_values(self, costs):
        return np.sqrt(costs)


class Copy(cs.CSOVO):
    """It could have changed anything."""


@pytest.mark.parametrize(
    ("claim", "constant", "costs"),
    [(cs.CSOVO(), 1, (0, 1)), (theory.csovo_bound, 1, (0, 1)), (cs.WeightedAllPairs(), 2, (0, 0, 1))],
)
def test_the_tester_finds_and_proves_the_sharp_constants(claim, constant, costs):
    verdict = theory.check_bound(claim, constant, **QUICK)
    assert (verdict.holds, verdict.best_constant, verdict.proved_for) == (True, constant, (2, 3, 4))
    assert (tuple(sorted(verdict.tightest.costs)), verdict.tightest.left) == (costs, constant * verdict.tightest.right)
    lower = theory.check_bound(claim, 0.99 * constant, **QUICK)
    assert (lower.holds, lower.best_constant, lower.proved_for) == (False, constant, ())
    assert lower.counterexample == verdict.tightest


def test_the_tester_finds_that_soft_votes_break_the_hard_bound():
    verdict = theory.check_bound(cs.CSOVO(voting="soft"), 1000, **QUICK)
    costs, margins, regret, errors = verdict.counterexample
    assert (sorted(costs), regret, errors, verdict.best_constant) == ([0, 1, 1], 1, 0, np.inf)
    assert sum(losses(costs, margins)) == 0 and theory.soft_vote_bound(costs, margins).left == 1


@pytest.mark.parametrize(
    ("claim", "options"),
    [
        (Copy(), {}),
        (cs.CSOVO(), {"bound": lambda costs, margins: theory.pair_losses(costs, margins)}),
        ((soft := cs.CSOVO(voting="soft")), {"bound": soft.regret_bound}),
        (theory.filter_tree_bound, {"n_problems": lambda k: k - 1}),
    ],
)
def test_only_the_layer_cake_lemma_makes_a_proof(claim, options):
    verdict = theory.check_bound(claim, **options, **QUICK)
    assert (verdict.holds, verdict.best_constant, verdict.proved_for) == (True, 1, ())
    assert "not a proof" in str(verdict) and "Proved" not in str(verdict)


def test_a_proof_covers_only_the_enumerated_classes():
    verdict = theory.check_bound(cs.CSOVO(), n_classes=[3, 5], most_cases=500, n_random=0)
    assert (verdict.enumerated, verdict.proved_for) == ({3: 2, 5: 0}, (3,)) and verdict.n_random == 0
    assert theory.check_bound(cs.CSOVO(), 1 - 1e-13, **QUICK).proved_for == ()


def test_a_verdict_words_its_claim():
    method, options = cs.WeightedAllPairs(), {"n_classes": 2, "n_random": 0}
    plain, own = (
        theory.check_bound(method, 0, **options),
        theory.check_bound(method, bound=method.regret_bound, **options),
    )
    assert plain.claim == "the regret of WeightedAllPairs() <= 0 x its weighted errors"
    assert own.claim == "the regret of WeightedAllPairs() <= 1 x WeightedAllPairs.regret_bound"
    assert (plain.proved_for, own.proved_for, own.best_constant) == ((), (2,), 0.5)


def test_the_tester_covers_what_it_says():
    seen = []

    def claim(costs, margins):
        seen.extend(zip(map(tuple, costs), map(tuple, margins)))
        return theory.csovo_bound(costs, margins)

    assert theory.check_bound(claim, n_classes=[3], n_random=0).enumerated == {3: 3}
    costs = [c for c in product(range(4), repeat=3) if min(c) == 0 < max(c)]
    margins = [m for m in product([-8, -0.25, 0.25, 8], repeat=3) if np.sum(np.abs(m) == 8) != 2]
    assert sorted(seen) == sorted(product(costs, margins))
    seen.clear()
    assert theory.check_bound(claim, n_classes=[3], most_cases=0, n_random=300).n_random == len(seen) == 400


@pytest.mark.parametrize("k", [3, 4])
def test_the_enumeration_hands_every_tie_to_every_most_voted_class(k):
    winners = {}

    def claim(costs, margins):
        for signs, answer in zip(np.sign(margins), cs.CSOVO().class_scores(margins, k).argmax(axis=1)):
            winners.setdefault(tuple(signs), set()).add(answer)
        return theory.csovo_bound(costs, margins)

    theory.check_bound(claim, n_classes=[k], most_cases=8000, n_random=0)
    assert len(winners) == 2 ** len(pairs(k))
    for signs, found in winners.items():
        assert found == set(np.flatnonzero(votes(k, signs) == votes(k, signs).max()))


def test_whole_costs_catch_what_zero_one_costs_miss():
    verdict = theory.check_bound(Roots(), n_classes=[2], n_random=0)
    assert verdict.counterexample == ((0, 2), (-0.25,), 2, 2**0.5)
    assert verdict.best_constant == pytest.approx(3**0.5)


def test_the_random_search_goes_beyond_the_enumeration_and_shrinks_what_it_finds():
    def capped(costs, margins):
        return np.minimum(theory.pair_losses(costs, margins), 40)

    assert theory.check_bound(cs.CSOVO(), bound=capped, n_classes=[2], n_random=0).holds
    verdict = theory.check_bound(cs.CSOVO(), bound=capped, n_classes=[2], n_random=400)
    costs, margins, left, right = verdict.counterexample
    assert (sorted(costs), np.abs(margins), left, right) == ([0, 41], 0.25, 41, 40)
    assert theory.check_bound(cs.WeightedAllPairs(), n_classes=[5], most_cases=0, n_random=4000).best_constant == 2
