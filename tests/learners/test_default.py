"""The learner that is picked when none is named."""

import numpy as np
import pytest
import scipy.sparse as sp

import csovo_numba as cs
from csovo_numba._learners.default import widest_approximation

from common import agreement, blobs, each


def test_the_approximation_narrows_with_the_size_until_none_is_affordable():
    sizes = [(20_000, 20), (60_000, 784), (10**6, 20), (10**7, 100)]
    small, wide, long, huge = (widest_approximation(n_rows, n_features, 45) for n_rows, n_features in sizes)
    assert small == (3000, 15) and small > wide > long and huge is None


def test_many_problems_rule_out_the_exact_kernel(monkeypatch):
    monkeypatch.setattr("csovo_numba._learners.default._EXACT_WORK", 5 * 150**2)
    assert [type(cs.CSOVO().fit(*blobs(k=k)).learner_) for k in (3, 4)] == [cs.KernelSVM, cs.Nystroem]


@each("method", [cs.CSOVO, cs.FilterTree, cs.MinimumRisk])
@each("standardize", [True, False])
def test_narrow_sparse_rows_get_the_model_of_their_dense_twin(method, standardize):
    X = np.random.default_rng(0).integers(2, size=(400, 8)).astype(float)
    y = X[:, 0] != X[:, 1]
    X[:, 7] *= np.random.default_rng(1).lognormal(0, 3, 400) if standardize else 1
    dense, sparse = (method(standardize=standardize).fit(form(X), y) for form in (np.asarray, sp.csr_array))
    assert repr(sparse.learner_) == repr(dense.learner_) and agreement(sparse.predict(sp.csc_matrix(X)), y) > 0.98
    assert np.array_equal(sparse.decision_function(sp.csr_array(X)), dense.decision_function(X))


def test_wide_sparse_rows_get_a_linear_model():
    X, y = sp.random(60, 2000, 0.01, "csr", random_state=0), np.arange(60) % 2
    assert isinstance(cs.CSOVO().fit(X, y).learner_, cs.SGDSVM)
    assert cs.CostSensitiveCV().fit(X, y).predict(X).shape == (60,)
    with pytest.raises(ValueError, match="X is sparse with 2,000 columns, but KernelSVM takes at most 1,024"):
        cs.CSOVO(cs.KernelSVM()).fit(X, y)


def test_the_default_c_follows_the_noise():
    assert [cs.CSOVO().fit(*blobs(900, gap=gap)).learner_.C for gap in (0, 9)] == [1.2, 20]


@each("k", [2, 6])
def test_the_default_beyond_the_exact_kernel(k):
    X = np.random.default_rng(0).normal(size=(17_000, 2))
    y = np.minimum(np.hypot(*X.T) // 0.5, k - 1)
    model = cs.CSOVO().fit(X, y)
    assert isinstance(model.learner_, cs.Nystroem) and agreement(model.predict(X), y) > 0.97
