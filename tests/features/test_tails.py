"""Robust scaling."""

import numpy as np
import pytest
from sklearn.preprocessing import StandardScaler

import csovo_numba as cs

from common import MATRIX, agreement, blobs, each

X, y = blobs(1500, gap=2.5)
X_new, y_new = blobs(3000, gap=2.5, seed=1)
LEARNERS = [None, cs.Nystroem(n_components=60), cs.Logistic(), cs.SGDSVM()]


def cost(learner, X, X_new):
    return -cs.CSOVO(learner, cost_matrix=MATRIX).fit(X, y).score(X_new, y_new)


@each("learner", LEARNERS)
@each("wild", [1e4, -1e12])
def test_one_wild_cell_in_each_column_costs_little(learner, wild):
    spoilt = X.copy()
    np.fill_diagonal(spoilt, wild)
    assert cost(learner, spoilt, X_new) < 1.2 * cost(learner, X, X_new)


@each("learner", LEARNERS[:2])
def test_log_normal_columns_cost_a_kernel_little(learner):
    assert cost(learner, np.exp(2 * X), np.exp(2 * X_new)) < 1.2 * cost(learner, X, X_new)


def test_a_rare_class_may_live_in_the_tail():
    X = np.random.default_rng(0).lognormal(size=(4000, 2))
    rare = np.arange(4000) % 200 == 0
    X[rare, 0] += 300
    assert agreement(cs.CSOVO().fit(X[:2000], rare[:2000]).predict(X[2000:]), rare[2000:]) > 0.998


@each("learner", [cs.KernelSVM("rbf", C=2, gamma=0.3), cs.Logistic(0.1)])
def test_clean_columns_get_their_mean_and_standard_deviation(learner):
    rng = np.random.default_rng(0)
    clean = np.c_[5 + 40 * X, rng.random(1500), rng.random(1500) < 0.02, rng.integers(5, size=1500)]
    scaled = StandardScaler().fit_transform(clean)
    ours = cs.MinimumRisk(learner).fit(clean, y).predict_proba(clean)
    assert ours == pytest.approx(
        cs.MinimumRisk(learner, standardize=False).fit(scaled, y).predict_proba(scaled), abs=5e-3
    )


@each("learner", [cs.Logistic(), cs.SGDSVM()])
def test_a_linear_model_of_heavy_tails_stays_affine(learner):
    heavy = np.exp(2 * X)
    model = cs.CSOVO(learner).fit(heavy, y == 0)
    coef, intercept = model.linear_weights()
    far_out = 50 * heavy
    margins = far_out @ coef[0] + intercept[0]
    assert abs(model.decision_function(far_out)) == pytest.approx(abs(margins), rel=1e-3, abs=1e-2)


def test_a_row_without_weight_does_not_set_the_scale():
    spoilt = X.copy()
    spoilt[0] = 1e9
    weighted = cs.MinimumRisk(cs.Logistic()).fit(spoilt, y, sample_weight=np.arange(1500) > 0)
    without = cs.MinimumRisk(cs.Logistic()).fit(X[1:], y[1:])
    assert weighted.predict_proba(X_new) == pytest.approx(without.predict_proba(X_new), abs=1e-3)
