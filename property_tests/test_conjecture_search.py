"""How `check_bound` searches, shown on made-up claims whose counterexamples are known."""

import numpy as np
import pytest

from csovo_numba import theory


def false_where(is_false):
    """A claim whose sides are 2 and 1 where it is false, and else 0 and 1."""

    def claim(costs, margins):
        return 2.0 * is_false(costs, margins), np.ones(len(costs))

    return claim


def cases_tried(**options):
    seen = []

    def claim(costs, margins):
        seen.append(np.column_stack([costs, margins]))
        return np.zeros((2, len(costs)))

    return theory.check_bound(claim, **options), np.concatenate(seen)


def test_by_default_the_tester_tries_two_to_six_classes():
    verdict = theory.check_bound(false_where(lambda c, m: c[:, 0] < 0), n_problems=lambda k: 1)
    assert (verdict.enumerated, verdict.n_random) == (dict.fromkeys(range(2, 7), 3), 20_000)
    assert (verdict.holds, verdict.best_constant, verdict.tightest) == (True, 0, None)
    assert verdict.claim == "the left side of claim <= 1 x its right side"


@pytest.mark.parametrize("k", [2, 3, 4])
@pytest.mark.parametrize("dearest", [1, 2, 3])
def test_a_stage_is_enumerated_exactly_when_it_fits(k, dearest):
    options = {"n_classes": k, "n_problems": lambda k: k - 1}
    size = int((cases_tried(**options, n_random=0)[1][:, :k].max(axis=1) == dearest).sum())
    fits, does_not = (cases_tried(**options, most_cases=most, n_random=1)[0].enumerated[k] for most in (size, size - 1))
    assert does_not < dearest <= fits


def test_a_long_enumeration_tries_each_case_once():
    _, seen = cases_tried(n_classes=4, n_random=0)
    assert len(set(map(bytes, seen))) == len(seen) == (4**4 - 3**4 - 1) * 2**6 * 8


def test_the_random_cases_are_of_every_kind_and_follow_the_seed():
    first, again, other = (
        cases_tried(n_classes=3, most_cases=0, n_random=2000, random_state=seed)[1] for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    costs, margins = first[:, :3], first[:, 3:]
    dearest, is_whole = costs.max(axis=1), (costs % 1 == 0).all(axis=1)
    assert not costs.min(axis=1).any()
    kinds = dearest < 0.02, dearest > 500, is_whole & (dearest < 20), ~is_whole & (dearest > 1) & (dearest < 20)
    assert min(kind.mean() for kind in kinds) > 0.1
    assert abs(np.sign(margins[:200]).mean()) < 0.15
    assert set(margins.ravel()) == {sign * size for sign in (-1, 1) for size in (0, 1e-3, 0.25, 1, 2, 8, 100)}


@pytest.mark.parametrize("plain", [0.25, -0.25])
def test_the_climb_reaches_what_chance_would_not(plain):
    """One outcome in 2 ** 24 breaks the claim, but each margin on the way to it raises the ratio."""

    def claim(costs, margins):
        return ((margins >= 0) == (plain > 0)).sum(axis=1), np.full(len(costs), 23.5)

    verdict = theory.check_bound(claim, n_classes=2, n_problems=lambda k: 24, n_random=40_000)
    assert verdict.counterexample == ((0, 0), (plain,) * 24, 24, 23.5)


@pytest.mark.parametrize(
    ("is_false", "costs", "margins"),
    [
        # fewer classes come first, then a lower largest cost, a lower sum, and fewer strong margins
        (lambda c, m: (c.max(axis=1) == 3) | (c.shape[1] == 4), [0, 0, 3], [0.25, 0.25]),
        (lambda c, m: (c.sum(axis=1) == 4) & (c.max(axis=1) == 2) | (c.max(axis=1) == 3), [0, 2, 2], [0.25, 0.25]),
        (lambda c, m: (c.sum(axis=1) >= 2) | (m[:, 0] == 8) & (c.sum(axis=1) == 1), [0, 0, 1], [0.25, 8]),
        (lambda c, m: (c.sum(axis=1) > 0) & (c.max(axis=1) % 3 == 0) & (m[:, 1] == -8), [0, 0, 3], [0.25, 8]),
    ],
)
def test_the_counterexample_is_the_smallest(is_false, costs, margins):
    verdict = theory.check_bound(false_where(is_false), n_classes=[4, 3], n_problems=lambda k: 2, n_random=0)
    for case in (verdict.counterexample, verdict.tightest):
        assert (sorted(case.costs), sorted(np.abs(case.margins)), case[2:]) == (costs, margins, (2, 1))


@pytest.mark.parametrize(
    ("is_false", "costs", "margins"),
    [
        (
            lambda c, m: (c[:, 1] > 700.5) & (c[:, 2] > 90) & (m[:, 0] == 100) & (m[:, 1] < 0),
            (0, 701, 91),
            (100, -0.25),
        ),
        (lambda c, m: (c[:, 0] > 1) & (c[:, 2] > 7.5) & (m >= 0).all(axis=1), (2, 0, 8), (0.25, 0.25)),
        (lambda c, m: ((c[:, 0] % 1 > 0) | (c[:, 0] >= 5)) & (m < 0).all(axis=1), (5, 0, 0), (-0.25, -0.25)),
    ],
)
@pytest.mark.parametrize("seed", [0, 2])
def test_a_random_counterexample_is_shrunk_to_the_smallest(is_false, costs, margins, seed):
    options = {"n_classes": 3, "n_problems": lambda k: 2, "most_cases": 0, "n_random": 8000, "random_state": seed}
    assert theory.check_bound(false_where(is_false), **options).counterexample == (costs, margins, 2, 1)


@pytest.mark.parametrize("scale", [1e-6, 1])
def test_the_tester_forgives_only_rounding(scale):
    def verdict(excess):
        def claim(costs, margins):
            return costs.max(axis=1) * (3 * scale + excess), costs.max(axis=1) * scale

        return theory.check_bound(claim, 3, n_classes=2, n_random=400)

    assert verdict(1e-13).holds and not verdict(1e-10).holds
    assert verdict(1e-8 * scale).best_constant == 3.00000001


def test_rounding_is_measured_by_a_cases_own_costs():
    def claim(costs, margins):
        dearest = costs.max(axis=1)
        return 1e-9 * dearest * (dearest < 0.1), np.zeros(len(costs))

    assert not theory.check_bound(claim, n_classes=2, n_random=200).holds


def test_a_claim_cannot_spoil_the_cases():
    def claim(costs, margins):
        left = costs.max(axis=1)
        costs[:], margins[:] = 9, 9
        return left, np.ones(len(costs))

    assert theory.check_bound(claim, 2, n_classes=2, n_random=0).counterexample == ((0, 3), (0.25,), 3, 1)
