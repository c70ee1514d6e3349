"""The sampling theorems, and the F-measure."""

from fractions import Fraction
from functools import partial

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from csovo_numba import metrics, sampling, theory

from cases import assert_rounded_by_chance, at_most

rows = st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=20).map(lambda r: np.array(r).T)
weighted_rows = st.lists(st.tuples(st.integers(0, 1000), st.booleans()), min_size=1, max_size=20)


@given(rows, st.integers(1, 1000))
def test_subsampling_theorem(data, alpha):
    positive, wrong = data
    kept = [Fraction(1) if p else Fraction(1, alpha) for p in positive]
    induced = sum(k for k, w in zip(kept, wrong) if w) / sum(kept)
    share = Fraction(int(positive.sum()), len(positive))
    exact = (alpha * share + 1 - share) * induced
    assert theory.sampling_identity(np.where(positive, alpha, 1), wrong) == pytest.approx((float(exact),) * 2)
    assert exact <= alpha * induced
    assert (exact == alpha * induced) == (alpha == 1 or share == 1 or induced == 0)


def test_the_lectures_equality_is_only_a_bound():
    weights, wrong = np.array([9] + [1] * 9), np.array([1] + [0] * 9)
    kept = sampling.keep_probabilities(weights)
    assert theory.sampling_identity(weights, wrong).left == pytest.approx(0.9)
    assert 9 * (kept @ wrong) / kept.sum() == pytest.approx(4.5)


@given(rows, st.integers(1, 9))
def test_oversampling_induces_the_same_distribution(data, alpha):
    positive, wrong = data
    assume(0 < positive.sum() < len(positive))
    weights = np.where(positive, alpha, 1)
    assert np.bincount(sampling.oversample(positive, alpha)).tolist() == weights.tolist()
    weighted_error = theory.sampling_identity(weights, wrong).left
    assert weighted_error == pytest.approx(weights.mean() * wrong[sampling.oversample(positive, alpha)].mean())


@pytest.mark.parametrize("alpha", [0.25, 0.6, 1, 1.25, 2.5, 3.75, 10])
@pytest.mark.parametrize("sampler", [sampling.subsample, sampling.oversample])
def test_samplers_follow_their_probabilities(sampler, alpha):
    y = np.arange(40_000) % 2
    base = max(alpha, 1) if sampler is sampling.subsample else min(alpha, 1)
    copies = np.bincount(sampler(y, alpha), minlength=len(y))
    assert_rounded_by_chance(copies[y == 0], 1 / base)
    assert_rounded_by_chance(copies[y == 1], alpha / base)
    assert np.array_equal(sampler(np.where(y, "ill", "well"), alpha, pos_label="ill"), sampler(y, alpha))


def test_costing_keeps_a_row_with_its_share_of_the_largest_weight():
    weights = np.arange(120_000) % 6
    copies = np.bincount(sampling.costing(weights), minlength=len(weights))
    for weight in range(6):
        assert_rounded_by_chance(copies[weights == weight], weight / 5)


@pytest.mark.parametrize(
    "sample",
    [
        partial(sampling.costing, np.arange(200)),
        partial(sampling.subsample, np.arange(200) % 2, 2),
        partial(sampling.oversample, np.arange(200) % 2, 2.5),
    ],
)
def test_the_seed_alone_decides_a_sample(sample):
    assert sample(random_state=1).tolist() == sample(random_state=1).tolist() != sample(random_state=2).tolist()


@given(weighted_rows)
def test_costing_theorem(data):
    weights, wrong = np.array(data).T
    assume(weights.any())
    left, right = theory.sampling_identity(weights, wrong)
    kept = sampling.keep_probabilities(weights)
    assert left == pytest.approx(right) == (weights @ wrong) / len(data)
    assert kept.max() == 1 and at_most(left, weights.max() * (kept @ wrong) / kept.sum())


@given(st.tuples(*[st.integers(0, 9)] * 3), st.sampled_from([0.5, 1, 2, 3]))
def test_the_forms_of_f_agree(counts, beta):
    tp, fp, fn = counts
    true, predicted = [1] * tp + [0] * fp + [1] * fn + [0], [1] * tp + [1] * fp + [0] * fn + [0]
    f = metrics.f_beta(true, predicted, beta, zero_division=np.nan)
    assert np.isnan(f) == (tp == fp == fn == 0)
    if tp:
        p, r, alpha = metrics.precision(true, predicted), metrics.recall(true, predicted), 1 / (1 + beta**2)
        assert (p, r) == pytest.approx((tp / (tp + fp), tp / (tp + fn)))
        assert f == pytest.approx(1 / (alpha / p + (1 - alpha) / r))
        assert f == pytest.approx((1 + beta**2) * p * r / (beta**2 * p + r))
        assert f == pytest.approx((1 + beta**2) * tp / ((1 + beta**2) * tp + beta**2 * fn + fp))
        assert (f == pytest.approx(1 / (0.3 / p + 0.7 / r))) == (p == r)  # no other alpha will do
