"""A model answers alike in a batch, for one row, and exported: to the last bit."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import csovo_numba as cs
from csovo_numba import kernels

METHODS = [
    *(cs.CSOVO(voting=voting) for voting in ("hard", "soft")),
    *(cs.OneVsAll(voting=voting) for voting in ("hard", "soft")),
    cs.WeightedAllPairs(),
    cs.OneVsOne(),
    cs.FilterTree(),
    cs.AllPairsFilterTree(),
    cs.CostTree(),
    cs.LabelTree(),
    cs.SECOC(n_thresholds=3),
    cs.CostTransform(),
    cs.WeightedBinary(),
    cs.WeightedBinary(strategy="costing", n_estimators=4),
    cs.MinimumRisk(n_folds=2),
]
LEARNERS = [
    cs.SGDSVM(2),
    cs.Logistic(tol=0.01),
    *(cs.KernelSVM(kernel, C=0.1, tol=0.1) for kernel in ("perceptron", "rbf", "laplacian", "linear", "poly")),
    cs.Nystroem(n_components=20),
    cs.Nystroem(cs.KernelSVM(), n_components=7),
    cs.GradientBoosting(5, min_rows=2, n_folds=None, n_differences=2),
    cs.RandomForest(4),
]
pytestmark = pytest.mark.filterwarnings("ignore::csovo_numba.InputWarning")


@st.composite
def fits(draw, method):
    """A fitted model and new rows. Their columns call for every encoding: tails, blanks, few levels and many."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    k = 2 if isinstance(method, cs.WeightedBinary) else draw(st.sampled_from([2, 3, 4, 7]))
    y = np.arange(330) % k
    X = rng.normal(size=(330, draw(st.sampled_from([5, 19])))) + y[:, None] / 2
    X[:, 1] = X[:, 0] + X[:, 1] / 9
    categorical = None
    if draw(st.booleans()):
        X[:, 2] = np.exp(3 * X[:, 2])
        X[:, 3:5] = rng.permutation(330)[:, None] % [3, draw(st.sampled_from([9, 140]))]
        X[rng.random(X.shape) < 0.02] = np.nan
        X[-1, 3] = 77  # a level that training never saw
        categorical = [3, 4]
    costs = rng.integers(4, size=(k, k))[y] * (1 + draw(st.integers(0, 1)) * np.nan_to_num(X[:, :1]) ** 2)
    model = method.set_params(learner=draw(st.sampled_from(LEARNERS)), categorical=categorical)
    allowed = (rng.random((30, k)) < 0.5) | np.eye(k, dtype=bool)[rng.integers(k, size=30)]
    return model.fit(X[:300], y[:300], costs=costs[:300]), X[300:], draw(st.sampled_from([None, allowed]))


@pytest.mark.parametrize("method", METHODS, ids=repr)
@settings(max_examples=settings().max_examples // 5)
@given(data=st.data())
def test_a_row_gets_the_very_same_scores_in_a_batch_alone_and_exported(method, data):
    model, X, allowed = data.draw(fits(method))
    expected = model.decision_function(X, allowed=allowed)
    for n in range(len(X)):
        own = None if allowed is None else allowed[n]
        assert np.array_equal(model.decision_function(X[n : n + 1], allowed=own), expected[n : n + 1])

    exported = model.export()
    answers, scores = np.empty(len(X), np.int64), np.empty((len(X), exported.n_classes))
    kernels.predict(exported, model.encode(X), answers, allowed)
    kernels.scores(exported, model.encode(X), scores, allowed)
    assert np.array_equal(model.classes_[answers], model.predict(X, allowed=allowed))
    assert np.array_equal(scores[:, 1] - scores[:, 0] if exported.n_classes == 2 else scores, expected)
