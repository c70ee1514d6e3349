"""Lin's cost transformation."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import csovo_numba as cs
from csovo_numba import kernels, theory
from csovo_numba.costs import minimum_shift, mixture_weights, split, zero_one

from cases import answers, cost_vectors, losses, n_classes, pairs, tournaments


@given(cost_vectors())
def test_cost_equivalence(costs):
    costs = costs * (len(costs) - 1)  # keeps the split whole
    q = split(costs)
    for g in range(len(costs)):
        assert q.sum() - q[g] == costs[g]
        assert theory.cost_equivalence(costs, g) == (costs[g], costs[g])


@given(cost_vectors())
def test_the_split_is_unique(costs):
    k = len(costs)
    assert np.allclose((np.ones((k, k)) / (k - 1) - np.eye(k)) @ zero_one(k), np.eye(k))
    assert split(costs) == pytest.approx(np.linalg.solve(zero_one(k), costs), abs=1e-12 * abs(costs).max())


@given(cost_vectors())
def test_splittable_iff_the_sum_is_large_enough(costs):
    assert (split(costs) >= 0).all() == (costs.sum() >= (len(costs) - 1) * costs.max())
    regrets = costs - costs.min()
    is_classification_cost = (regrets == regrets.max()).sum() >= len(costs) - 1
    assert (split(regrets) >= 0).all() == is_classification_cost


@given(cost_vectors(), st.integers(-50, 50))
def test_a_shift_adds_its_share_to_every_weight(costs, shift):
    k = len(costs)
    assert (split((k - 1) * (costs + shift)) == split((k - 1) * costs) + shift).all()


@given(cost_vectors())
def test_minimum_shift_is_splittable_and_least(costs):
    shift = minimum_shift(costs)
    assert shift == (len(costs) - 1) * costs.max() - costs.sum()
    assert (split(costs + shift) == mixture_weights(costs)).all()
    assert (mixture_weights(costs) == costs.max() - costs).all()
    assert split(costs + shift - 0.25).min() < 0
    assert minimum_shift(costs - costs.min()) >= 0


@given(cost_vectors(), st.sampled_from([0.01, 1, 100]))
def test_minimum_shift_has_the_least_entropy(costs, more):
    assume(np.ptp(costs) > 0)
    shift, q = minimum_shift(costs), (costs.max() - costs) / (costs.max() - costs).sum()
    least = theory.mixture_entropy(costs, shift)
    assert least == pytest.approx(-sum(p * np.log(p) for p in q if p))
    larger = split(costs + shift + more * np.ptp(costs))
    larger /= larger.sum()
    assert (
        least < theory.mixture_entropy(costs, shift + more * np.ptp(costs)) == pytest.approx(-larger @ np.log(larger))
    )


@given(n_classes, st.integers(-9, 9))
def test_constant_costs_vanish(k, a):
    assert minimum_shift([a] * k) == -a
    assert not mixture_weights([a] * k).any()


@given(cost_vectors(2))
def test_two_classes_leave_one_weighted_label(costs):
    assert split(costs).tolist() == costs[::-1].tolist()
    assert minimum_shift(costs) == -costs.min()
    assert sorted(mixture_weights(costs)) == [0, abs(costs[0] - costs[1])]


def test_the_slides_examples():
    assert split([3, 2, 3, 4]).tolist() == [1, 2, 1, 0]
    assert split([1, 0, 1, 2]) == pytest.approx([float(Fraction(n, 3)) for n in (1, 4, 1, -2)])
    assert split([0, 1000]).tolist() == [1000, 0]
    assert (minimum_shift([1, 0, 1, 2]), minimum_shift([1, 0, 0, 0, 2, 3])) == (2, 9)
    assert mixture_weights([1, 0, 0, 0, 2, 3]).tolist() == [2, 3, 3, 3, 1, 0]


@given(cost_vectors())
def test_tsew_keeps_regrets(costs):
    error = zero_one(len(costs)) @ mixture_weights(costs)
    assert (error - error.min() == costs - costs.min()).all()


@given(cost_vectors())
def test_tsew_hands_the_learner_the_mixture(costs):
    seen = []

    class Learner:
        def fit(self, X, y, sample_weight):
            seen.append(np.bincount(y, sample_weight, len(costs)))

        def predict(self, X):
            return np.zeros(len(X))

    costs = costs % 10**6  # CostTransform caps costs of over 1e7 units
    q = costs.max() - costs
    assume(np.count_nonzero(q) > 1)
    cs.CostTransform(Learner()).fit([[0.0]], costs=[costs])
    assert seen[0] / seen[0].max() == pytest.approx(q / q.max(), abs=1e-9)


@given(tournaments())
def test_transformation_plus_ovo_is_csovo_plus_a_constant(case):
    costs, margins = case
    q, given_answers = mixture_weights(costs), answers(len(costs), margins)
    for ((i, j), h), loss in zip(given_answers.items(), theory.pair_losses(costs, margins)):
        assert q[i] * (h != i) + q[j] * (h != j) == loss + costs.max() - max(costs[i], costs[j])
    total = sum(losses(costs, margins)) + sum(min(q[i], q[j]) for i, j in given_answers)
    assert theory.transformation_identity(costs, margins) == (total, total)


def test_the_constant_still_changes_a_log_loss_fit():
    def chance(estimator):
        fitted = estimator.fit(np.zeros((2, 1)), costs=[[0, 1, 2]] * 2)
        return 1 / (1 + np.exp(-fitted.linear_weights()[1][0]))

    assert chance(cs.CostTransform(cs.OneVsOne(cs.Logistic()))) == pytest.approx(2 / 3, abs=1e-4)
    assert chance(cs.CSOVO(cs.Logistic())) > 0.7  # a one-sided problem


@given(n_classes, st.data())
def test_ovo_is_the_special_case(k, data):
    y = data.draw(st.integers(0, k - 1))
    signed = np.empty((1, len(pairs(k))))
    kernels.pair_weights(zero_one(k, [y]), signed)
    assert signed[0].tolist() == [(y == i) - (y == j) for i, j in pairs(k)]
