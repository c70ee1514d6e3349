"""`partial_fit`."""

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.base import clone

import csovo_numba as cs

from common import agreement, blobs, each


@each("method", [cs.CSOVO, cs.WeightedAllPairs, cs.OneVsOne, cs.OneVsAll])
@each("learner", [cs.SGDSVM(1), cs.Perceptron(1)])
@each("storage", [np.asarray, sp.csr_matrix])
def test_a_stream_learns_as_well_as_one_pass(method, learner, storage):
    (X, y), (new, truth) = blobs(4000, 7, 8, gap=2), blobs(3000, 7, 8, gap=2, seed=1)
    stream = method(learner, cost_matrix=cs.costs.absolute(7), classes=range(7))
    for rows in np.array_split(np.arange(4000), [200, 201, 205, 900, 2000]):
        stream.partial_fit(storage(X[rows]), y[rows])
    assert stream.score(new, truth) > 1.15 * clone(stream).fit(storage(X), y).score(new, truth)


def test_partial_fit_follows_a_changed_matrix():
    X, y = blobs(2000, 2, gap=1)
    model = cs.CSOVO(cs.SGDSVM()).partial_fit(X[:200], y[:200]).set_params(cost_matrix=[[0, 1], [20, 0]])
    assert model.partial_fit(X, y).predict(X).mean() > 0.85


def test_partial_fit_guards():
    X, y = blobs()
    with pytest.raises(AttributeError, match="SGDSVM"):
        cs.CSOVO().partial_fit(X, y)
    with pytest.raises(ValueError, match="first batch"):
        cs.CSOVO(cs.SGDSVM()).partial_fit(X[:1], y[:1], classes=[0, 1, 2])
    model = cs.CSOVO(cs.SGDSVM()).partial_fit(X[y < 2], y[y < 2], classes=[0, 1, 2])
    before = model.decision_function(X)
    for bad, message in (
        ({"y": y + 1}, "unknown label 3"),
        ({"classes": [0, 1]}, "classes differs"),
        ({"X": X * np.inf}, "inf"),
    ):
        with pytest.raises(ValueError, match=message):
            model.partial_fit(**{"X": X, "y": y, **bad})
    assert np.array_equal(model.decision_function(X), before)
    assert agreement(model.partial_fit(X, y).partial_fit(X, y).predict(X), y) > 0.8
