"""`csovo_numba.kernels`, as a user's own compiled code calls it."""

import numba
import numpy as np
import pytest

import csovo_numba as cs
from csovo_numba import kernels
from csovo_numba._learners.linear.online_entries import shuffled

from common import MATRIX, agreement, blobs


@numba.njit(fastmath=True)
def train_and_predict(X, costs, orders, hinge):
    signed, margins, scores = np.empty((len(X), 3)), np.empty((len(X), 3)), np.empty((len(X), 3))
    coef, intercept, state = np.empty((3, X.shape[1])), np.empty(3), cs.kernels.new_state(3, X.shape[1])
    kernels.pair_weights(costs, signed)
    for order in orders:
        if hinge:
            kernels.train_sgd_svm(X, signed, order, state)
        else:
            kernels.train_perceptron(X, signed, order, state)
    kernels.averaged_weights(state, coef, intercept)
    kernels.linear_scores(X, coef, intercept, margins)
    kernels.vote(margins, scores)
    return scores, coef


@pytest.mark.parametrize("learner", [cs.SGDSVM(4), cs.Perceptron(4)], ids=repr)
def test_compiled_callers_get_the_estimators_model(learner):
    X, y = blobs(gap=2)
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    orders = np.array([shuffled(150, 0, 150 * epoch) for epoch in range(4)])
    scores, coef = train_and_predict(X, 1 - np.eye(3)[y], orders, isinstance(learner, cs.SGDSVM))
    model = cs.CSOVO(learner).fit(X, y)
    assert coef == pytest.approx(model.linear_weights()[0], abs=1e-3)
    assert agreement(scores.argmax(axis=1), model.predict(X)) == 1


def test_a_callers_fastmath_does_not_hide_nan():
    X, y = blobs()
    X[3, 1] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        train_and_predict(X, MATRIX[y], np.arange(150)[None], True)


def test_an_exported_model_predicts_through_the_kernels():
    X, y = blobs()
    model, (margins, scores) = cs.CSOVO(cs.LinearSVM(), cost_matrix=MATRIX).fit(9 * X + 50, y), np.empty((2, 150, 3))
    kernels.linear_scores(9 * X + 50, *model.linear_weights(), margins)
    kernels.vote(margins, scores)
    assert scores == pytest.approx(model.decision_function(9 * X + 50), abs=1e-4)


def test_kernels_release_the_gil():
    assert all(getattr(kernels, name).targetoptions["nogil"] for name in kernels.__all__)


def test_wrong_shapes_are_errors_and_leave_the_state_alone():
    X, signed, state, small = np.ones((4, 2)), np.ones((4, 3)), kernels.new_state(3, 2), np.zeros((1, 3))
    for call in (
        lambda: kernels.minimum_shift(signed, np.zeros(3)),
        lambda: kernels.split(signed, small),
        lambda: kernels.mixture_weights(signed, X),
        lambda: kernels.pair_weights(signed, X),
        lambda: kernels.vote(X, signed),
        lambda: kernels.soft_vote(signed, signed.copy(), small > 0),
        lambda: kernels.train_sgd_svm(X, signed, np.array([0, 4]), state),
        lambda: kernels.train_perceptron(X, small, np.array([0]), state),
        lambda: kernels.train_perceptron(signed, signed, np.array([0]), state),
        lambda: kernels.averaged_weights(state, X, np.zeros(4)),
        lambda: kernels.linear_scores(X, small, np.zeros(1), signed),
    ):
        with pytest.raises(ValueError, match=r"must|not"):
            call()
    assert not state.any()
