"""Other libraries' classifiers as learners."""

import numpy as np

import csovo_numba as cs

from common import MATRIX, agreement, blobs


def test_a_learner_with_only_fit_and_predict():
    class NearestMean:
        def fit(self, X, y):
            self.means = np.array([X[y == k].mean(axis=0) for k in (0, 1)])

        def predict(self, X):
            return ((X[:, None] - self.means) ** 2).sum(axis=2).argmin(axis=1)

    X, y = blobs(gap=6)
    learner = NearestMean()
    assert agreement(cs.CSOVO(learner, cost_matrix=MATRIX).fit(X, y).predict(X), y) > 0.9
    assert not hasattr(learner, "means")
