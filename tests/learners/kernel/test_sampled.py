"""`KernelSVM(max_rows=)`, and the sampling behind it."""

import numpy as np
import pytest

import csovo_numba as cs
from csovo_numba._core.priority import priority_sample

from common import MATRIX, agreement, blobs, each


def test_priority_sampling_is_unbiased():
    size = np.append(np.random.default_rng(0).exponential(size=18) + 0.3, [1000, 0])
    counts = np.zeros(20)
    for seed in range(4000):
        items, factors = priority_sample(size, 8, seed)
        assert len(items) == 8
        counts[items] += factors
    assert counts[:18] == pytest.approx(4000, rel=0.12) and counts[18:].tolist() == [4000, 0]


@each("method", [cs.CSOVO, cs.FilterTree, cs.CostTransform, cs.MinimumRisk])
def test_the_hard_rows_stand_for_all(method):
    (X, y), (new, _) = blobs(3000, gap=3), blobs(5000, gap=3, seed=1)
    exact, sampled = (method(cs.KernelSVM(C=1, max_rows=most), cost_matrix=MATRIX).fit(X, y) for most in (None, 900))
    first_rows = method(cs.KernelSVM(C=1), cost_matrix=MATRIX).fit(X[:900], y[:900])
    ours, plain = (agreement(model.predict(new), exact.predict(new)) for model in (sampled, first_rows))
    assert 1 - ours < 0.7 * (1 - plain)


def test_no_more_than_max_rows_are_kept():
    model = cs.CSOVO(cs.KernelSVM(max_rows=50)).fit(*blobs(400, gap=0))
    assert 40 < len(model._model.decoder.scorer.inner.vectors) <= 50
    with pytest.raises(ValueError, match="max_rows must be a whole number"):
        cs.CSOVO(cs.KernelSVM(max_rows=0)).fit(*blobs())


@each("n_absent", [0, 350])
def test_it_samples_kernel_features_too(n_absent):
    X, y = blobs(600, gap=4)
    model = cs.CSOVO(cs.Nystroem(cs.KernelSVM(max_rows=300), n_components=30))
    assert agreement(model.fit(X, y, sample_weight=np.arange(600) >= n_absent).predict(X), y) > 0.95


@each("method", [cs.CSOVO, cs.OneVsAll, cs.MinimumRisk])
def test_a_sample_keeps_a_rare_class(method):
    X, y = blobs(9000, gap=8)
    kept = (y < 2) | (np.arange(9000) < 18)
    for seed in range(3):
        model = method(cs.KernelSVM(max_rows=100), random_state=seed).fit(X[kept], y[kept])
        assert np.mean(model.predict(X[y == 2]) == 2) > 0.9
    with pytest.raises(ValueError, match="max_rows is 2, but a sample needs a row of each of the 3 classes"):
        method(cs.KernelSVM(max_rows=2)).fit(X, y)
