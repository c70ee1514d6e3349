"""Memory: files on disk, sparse rows and many classes."""

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.base import clone

import csovo_numba as cs

from common import MATRIX, agreement, blobs, each, peak_bytes


def test_sparse_rows_for_a_model_of_dense_ones():
    X, y = blobs(300, 7)
    X = np.maximum(X + 1, 0)
    kernel = cs.CSOVO().fit(X, y)
    assert np.array_equal(kernel.decision_function(sp.csr_matrix(X)), kernel.decision_function(X))
    online = cs.CSOVO(cs.SGDSVM(), cost_matrix=cs.costs.absolute(7))
    mixed, plain = (clone(online).fit(X, y).partial_fit(form(X), y) for form in (sp.csr_matrix, np.asarray))
    assert np.array_equal(mixed.decision_function(sp.csr_matrix(X)), plain.decision_function(X))


def test_a_linear_fit_keeps_one_working_copy():
    X, y = blobs(20_000, 10, 400)
    assert peak_bytes(lambda: cs.CSOVO(cs.SGDSVM(1), cost_matrix=cs.costs.absolute(10)).fit(X, y)) < 0.6 * X.nbytes


@each("learner", [cs.SGDSVM(2), cs.Nystroem(cs.SGDSVM(2), n_components=20)])
def test_a_memory_map_is_read_in_blocks(learner, tmp_path, monkeypatch):
    monkeypatch.setattr("csovo_numba._learners.linear.online.BLOCK_BYTES", 1 << 16)
    X, y = blobs(20_000, 5, 400)
    np.save(tmp_path / "X.npy", X.astype(np.float32))
    mapped, model = np.load(tmp_path / "X.npy", mmap_mode="r"), cs.CSOVO(learner, cost_matrix=cs.costs.absolute(5))
    assert peak_bytes(lambda: model.fit(mapped, y)) < 0.3 * mapped.nbytes
    assert np.array_equal(
        model.decision_function(mapped), clone(model).fit(np.array(mapped), y).decision_function(mapped)
    )


def test_sparse_input_stays_sparse():
    y = np.arange(3000) % 3
    X = sp.csr_matrix((np.ones(3000), (np.arange(3000), 50_000 * y + np.arange(3000) % 7)), shape=(3000, 200_000))
    model = cs.CSOVO(cost_matrix=MATRIX)
    assert peak_bytes(lambda: model.fit(X, y).predict(X)) < 50e6
    assert agreement(model.predict(X), y) == 1


@pytest.mark.slow
def test_200_classes_need_no_rows_by_pairs_array():
    X, y = blobs(6000, 200, 8, gap=8)
    model = cs.CSOVO(cs.SGDSVM(2), cost_matrix=cs.costs.randomized_proportional(y), blend=0.99)
    assert peak_bytes(lambda: model.fit(X, y).predict(X)) < 6000 * 19_900 * 4 / 4
    assert agreement(model.predict(X), y) > 0.3


@each("method", [cs.LabelTree, cs.CostTree, cs.FilterTree])
def test_trees_with_1000_classes(method):
    y = np.arange(5000) % 1000
    X = (y[:, None] >> np.arange(10) & 1) + np.random.default_rng(0).normal(0, 0.05, (5000, 10))
    groups = list(range(1000))
    while len(groups) > 2:
        groups = [groups[at : at + 2] for at in range(0, len(groups), 2)]
    assert agreement(method(cs.SGDSVM(), hierarchy=groups).fit(X, y).predict(X), y) > 0.95


@each("learner", [cs.SGDSVM(), cs.Logistic(), cs.KernelSVM()])
def test_an_impossible_request_is_refused_at_once(learner, monkeypatch):
    monkeypatch.setattr("csovo_numba._runtime.memory.free_memory", lambda: 2**30)
    with pytest.raises(MemoryError, match=r"needs about [\d.,]+ GiB.*FilterTree"):
        cs.CSOVO(learner, classes=range(1000)).fit(np.ones((1000, 1000)), np.arange(1000))
