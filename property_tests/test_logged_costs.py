"""Costs from a log, in exact fractions. Each test sums over all that the logger and the outcome can do at one x."""

import math
from fractions import Fraction
from itertools import product
from typing import NamedTuple

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from csovo_numba import kernels
from csovo_numba._logs.correction import CAPS, best_cap, corrected

from cases import pairs

amounts = st.integers(-9, 9).map(Fraction)
caps = st.sampled_from([Fraction(0), Fraction(1, 3), Fraction(1), Fraction(3), Fraction(10), math.inf])


def exact(values):
    return np.array(values, object)


def chances(k):
    counts = st.lists(st.integers(1, 20), min_size=k, max_size=k)
    return counts.map(lambda own: exact([Fraction(count, sum(own)) for count in own]))


class World(NamedTuple):
    logger: np.ndarray  # the true chance of each answer
    outcomes: np.ndarray  # for each answer, what it costs in each of two equally likely cases
    model: np.ndarray  # any guess of the mean costs
    guess: np.ndarray  # any guess of the chances

    @property
    def costs(self):
        return self.outcomes.sum(axis=1) / 2

    def rows(self, model, propensity, cap=math.inf):
        """Every row that the log can hold: its chance, and its corrected costs."""
        taken = np.arange(len(model)).repeat(2)
        table = corrected(np.tile(model, (len(taken), 1)), taken, self.outcomes.ravel(), propensity[taken], cap)
        return self.logger[taken] / 2, table

    def mean(self, *how):
        chance, table = self.rows(*how)
        return chance @ table


@st.composite
def worlds(draw):
    k = draw(st.integers(2, 4))
    values = exact(draw(st.lists(amounts, min_size=3 * k, max_size=3 * k))).reshape(k, 3)
    return World(draw(chances(k)), values[:, :2], values[:, 2], draw(chances(k)))


@given(worlds())
def test_the_estimate_is_unbiased_if_the_propensities_are_right(world):
    assert (world.mean(world.model, world.logger) == world.costs).all()


@given(worlds(), caps)
def test_the_estimate_is_unbiased_if_the_model_is_right(world, cap):
    assert (world.mean(world.costs, world.guess, cap) == world.costs).all()


@given(worlds())
def test_its_bias_is_the_product_of_the_two_errors(world):
    bias = world.mean(world.model, world.guess) - world.costs
    assert (bias == (1 - world.logger / world.guess) * (world.model - world.costs)).all()


@given(worlds(), caps)
def test_a_cap_leaves_a_known_share_of_the_models_error(world, cap):
    bias = world.mean(world.model, world.logger, cap) - world.costs
    left = exact([max(0, 1 - cap * chance) for chance in world.logger])
    assert (bias == left * (world.model - world.costs)).all()


@given(worlds(), caps.filter(math.isfinite))
def test_a_cap_bounds_the_variance(world, cap):
    chance, table = world.rows(world.model, world.logger, cap)
    variance = chance @ (table - chance @ table) ** 2
    squared_residual = ((world.outcomes - world.model[:, None]) ** 2).sum(axis=1) / 2
    assert (variance <= cap * squared_residual).all()


def regret_and_bound(world, propensity, cap, margins):
    """Of CSOVO's answer under the true costs; and the pairs' regrets on the log's rows, plus the spread of the bias."""
    chance, table = world.rows(world.model, propensity, cap)
    scores = np.empty((1, len(world.costs)))
    kernels.vote(np.array([margins], float), scores)
    bound = 0
    for (i, j), margin in zip(pairs(len(world.costs)), margins):
        gap = table[:, i] - table[:, j]
        if_first, if_second = (chance @ exact([max(0, each) for each in side]) for side in (gap, -gap))
        bound += (if_first if margin > 0 else if_second) - min(if_first, if_second)
    bias = chance @ table - world.costs
    return world.costs[scores.argmax()] - world.costs.min(), bound, bias.max() - bias.min()


@given(worlds(), caps, st.booleans())
def test_csovo_regret_carries_over_to_the_true_costs(world, cap, is_known):
    for margins in product([1, -1], repeat=len(pairs(len(world.costs)))):
        regret, of_pairs, spread = regret_and_bound(world, world.logger if is_known else world.guess, cap, margins)
        assert regret <= of_pairs + spread
        assert spread == 0 or not (is_known and cap == math.inf)


def test_both_terms_of_the_logged_bound_are_needed():
    half = exact([Fraction(1, 2)] * 2)
    world = World(half, exact([[0, 0], [1, 1]]) * Fraction(1), exact([Fraction(1), Fraction(1)]), half)
    assert regret_and_bound(world, half, math.inf, [-1]) == (1, 1, 0)
    assert regret_and_bound(world, half, 0, [-1]) == (1, 0, 1)


def test_no_estimate_survives_a_cause_outside_x():
    """The ill, who cost 10, get answer 1 four times in five, and the well once. Neither answer does a thing."""
    chance, taken, paid = exact([4, 1, 1, 4]) / Fraction(10), np.array([0, 1, 0, 1]), exact([0, 0, 10, 10])
    as_x_shows, by_answer = exact([Fraction(1, 2)] * 4), np.tile(exact([2, 8]), (4, 1))
    assert (chance @ corrected(by_answer, taken, paid, as_x_shows)).tolist() == [2, 8]
    assert (chance @ corrected(by_answer, taken, paid, 2 * chance)).tolist() == [5, 5]  # the logger's own chances


@given(worlds())
def test_a_model_that_has_seen_the_row_is_not_corrected(world):
    """One that has learnt each row by heart leaves no residual, so its error on the other answers stays."""
    taken = np.arange(len(world.costs)).repeat(2)
    by_heart = np.tile(world.model, (len(taken), 1))
    by_heart[np.arange(len(taken)), taken] = world.outcomes.ravel()
    mean = world.logger[taken] / 2 @ corrected(by_heart, taken, world.outcomes.ravel(), world.logger[taken])
    assert (mean - world.costs == (1 - world.logger) * (world.model - world.costs)).all()


def test_the_cap_rises_with_the_models_bias_and_falls_with_a_finer_learner():
    rng = np.random.default_rng(0)
    x, taken, noise = rng.normal(size=4000), rng.integers(4, size=4000), rng.normal(size=4000)
    expected, propensity = np.outer(x, [0, 1, -1, 2]), np.full(4000, 0.25)

    def cap(bias, fineness):
        paid = expected[np.arange(4000), taken] * (1 + bias) + noise
        return best_cap(expected, taken, paid, propensity, np.ones(4000), fineness)

    assert cap(0, 1) <= 0.3 < cap(0.12, 1) < 4 <= cap(1, 1) and cap(1, 1) in CAPS
    assert cap(0.12, 10) < cap(0.12, 1)
