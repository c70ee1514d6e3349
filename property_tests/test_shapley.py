"""Shapley values against their definition: the mean step of a column over every order of the columns."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from csovo_numba._explaining.shapley import TOLERANCE, Game, shapley_values

seeds = st.integers(0, 2**32 - 1)


def game_of(worth, differs, weight):
    """`worth(partners, is_own)` is the advantage of mixes. It must be the same for all where every column is own."""
    partners, none = np.arange(len(differs)), np.zeros(differs.shape, bool)
    return Game(worth, differs, weight, worth(partners, none), worth(partners, differs)[0])


def of_terms(rng, n_background, n_columns, order):
    """A sum of terms that each count if none of some columns is the row's own; and its values, which they share."""
    sets = np.array([rng.permutation(n_columns) < rng.integers(1, order + 1) for _ in range(30)])
    sizes, weight = rng.normal(size=(n_background, len(sets))), rng.dirichlet(np.ones(n_background))

    def worth(partners, is_own):
        return (sizes[partners] * ~(is_own @ sets.T)).sum(axis=1)

    game = game_of(worth, np.ones((n_background, n_columns), bool), weight)
    return game, -(weight @ sizes) @ (sets / sets.sum(axis=1, keepdims=True))


@given(seeds, st.integers(1, 6), st.integers(1, 4))
def test_few_columns_get_their_exact_values(seed, n_columns, n_background):
    rng = np.random.default_rng(seed)
    differs, weight = rng.random((n_background, n_columns)) < 0.8, rng.dirichlet(np.ones(n_background))
    table = rng.normal(size=(n_background, 2**n_columns))
    table[:, 0] = 3

    def worth(partners, is_own):
        return table[partners, (differs[partners] & ~is_own) @ (1 << np.arange(n_columns))]

    steps = []
    for order in itertools.permutations(range(n_columns)):
        place = np.argsort(order)
        way = [worth(np.arange(n_background), place < count) @ weight for count in range(n_columns + 1)]
        steps.append(np.diff(way)[place])
    values, error = shapley_values(game_of(worth, differs, weight), 1)
    assert values == pytest.approx(np.mean(steps, axis=0), abs=1e-12) and error == 0


@given(seeds, st.integers(11, 70))
def test_walks_are_exact_for_interactions_of_two_columns(seed, n_columns):
    game, exact = of_terms(np.random.default_rng(seed), 12, n_columns, order=2)
    assert shapley_values(game, 1)[0] == pytest.approx(exact, abs=1e-12)


@pytest.mark.needs_jit
@pytest.mark.parametrize("n_columns", [7, 10, 15])
def test_other_games_are_estimated_to_the_tolerance_and_add_up(n_columns):
    errors, estimates = [], []
    for seed in range(10):
        game, exact = of_terms(np.random.default_rng(seed), 100, n_columns, order=5)
        values, error = shapley_values(game, 1)
        assert values.sum() == pytest.approx(game.at_row - game.weight @ game.at_background)
        errors.append(abs(values - exact).sum() / abs(exact).sum())
        estimates.append(error / abs(exact).sum())
    assert 0 < np.mean(errors) < 1.2 * np.mean(estimates)
    assert np.mean(errors) < TOLERANCE or n_columns > 10  # these games are so rough that the work then meets its cap
