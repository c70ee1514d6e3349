"""Little memory, wide sparse tables, and places that cannot be saved to."""

import errno
import os
import pickle
import re
import stat
import sys

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.base import clone

import csovo_numba as cs
from csovo_numba._runtime.memory import explaining_memory_errors

from common import LINEAR, MATRIX, blobs, each, peak_bytes, run

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs resource limits and /proc")

CAPPED = """
import resource, sys, numpy as np, csovo_numba as cs
rng = np.random.default_rng(0)
def leave(mebibytes, kind=resource.RLIMIT_AS, use="VmSize"):
    used = int(open("/proc/self/status").read().split(use + ":")[1].split()[0]) * 1024
    resource.setrlimit(kind, (used + mebibytes * 2**20, resource.getrlimit(kind)[1]))
"""


@linux
def test_jobs_are_refused_by_the_memory_that_is_left():
    code = """
X, y, costs = rng.normal(size=(200_000, 2)), rng.integers(100, size=200_000), rng.random((200_000, 65))
cs.CostTree(cs.SGDSVM(1)).fit(X[:999], y[:999])
leave(200, resource.RLIMIT_DATA, "VmData")
for method, target in [(cs.AllPairsFilterTree, y), (cs.MinimumRisk, y), (cs.CostSensitiveCV, y), (cs.CSOVO, costs)]:
    try:
        method(n_jobs=1).fit(X, target)
    except MemoryError as error:
        print(error)
try:
    cs.SECOC(n_jobs=1).fit(X[:70_000], costs[:70_000])
except MemoryError as error:
    print(error)
print(len(cs.CostTree(cs.SGDSVM(1), n_jobs=1).fit(X, y).classes_))
"""
    *refusals, n_classes = run(CAPPED + code).splitlines()
    assert [line.split()[0] for line in refusals] == ["A", "Calibrating", "Calibrating", "Working", "Coding"]
    assert all(re.search(r"needs about [\d.]+ GiB, but only [\d.]+ GiB is free\. \w", line) for line in refusals)
    assert n_classes == "100"


@linux
@pytest.mark.slow
def test_classes_are_taken_up_to_the_limit_and_refused_at_once_beyond_it():
    code = """
X, y = rng.normal(size=(40_002, 2)), np.arange(40_002) // 2
cs.CSOVO(cs.SGDSVM(1), n_jobs=1).fit(X[:60], y[:60] % 30)
leave(400)
paired = [cs.CSOVO, cs.OneVsOne, cs.AllPairsFilterTree, cs.SECOC, cs.CostTransform, cs.MinimumRisk, cs.CostSensitiveCV]
others = [cs.FilterTree(), cs.OneVsAll(), cs.MinimumRisk(cs.Logistic()), cs.CostTransform(cs.Logistic())]
for fit, n in [*((method().fit, 2002) for method in paired), (cs.compare, 2002), *((m.fit, 40_002) for m in others)]:
    try:
        fit(X[:n], y[:n])
    except ValueError as error:
        print(error)
print(len(cs.CSOVO(cs.SGDSVM(1), n_jobs=1).fit(X[:2000], y[:2000]).classes_))
"""
    *refusals, n_classes = run(CAPPED + code, timeout=120).splitlines()
    expected = [("1,001", "1,000")] * 8 + [("20,001", "20,000")] * 4
    assert [tuple(re.findall(r"[\d,]{5,}", line)[:2]) for line in refusals] == expected
    assert n_classes == "1000"


def test_an_allocation_that_no_estimate_foresaw():
    with pytest.raises(MemoryError, match=r"1,000,000,000 x 1,000,000 values needs about"), explaining_memory_errors():
        np.empty((10**9, 10**6))


@linux
def test_the_default_makes_do_with_less_than_its_gram_matrix():
    code = """
y = rng.integers(3, size=9000)
X = 6 * np.eye(3)[y] + rng.normal(size=(9000, 3))
ample = cs.CSOVO(n_jobs=1).fit(X, y)
leave(200)  # the Gram matrix takes 309
tight = cs.CSOVO(n_jobs=1).fit(X, y)
print(type(tight.learner_).__name__, np.array_equal(tight.decision_function(X), ample.decision_function(X)))
"""
    assert run(CAPPED + code) == "KernelSVM True"


def hashed(n_columns=2**20, n_rows=300):
    """The same rows of words twice: in just the columns that they use, and spread over many."""
    rng = np.random.default_rng(0)
    y = np.arange(n_rows) % 3
    words = (rng.random((n_rows, 60)) < np.where(np.arange(60) % 3 == y[:, None], 0.3, 0.05)).astype(float)
    words[: n_rows // 2, 40:] = 0  # these come only in the second half
    columns = np.sort(rng.choice(n_columns, 60, replace=False))
    narrow = sp.csr_matrix(words)
    wide = sp.csr_matrix((narrow.data, columns[narrow.indices], narrow.indptr), shape=(n_rows, n_columns))
    return wide, y, columns


@pytest.fixture
def unnarrowed(monkeypatch):
    """Fits a model that has a weight for every column."""

    def fit(call):
        with monkeypatch.context() as patch:
            patch.setattr("csovo_numba._features.standardising.NARROW", np.inf)
            return call()

    return fit


@each("model", [*map(cs.CSOVO, [*LINEAR, None]), cs.MinimumRisk(cs.Logistic()), cs.FilterTree(cs.SGDSVM())])
def test_a_wide_sparse_model_has_the_size_of_the_columns_in_use(model, tmp_path):
    X, y, _ = hashed()
    model = clone(model).set_params(cost_matrix=MATRIX).fit(X, y)
    model.save(tmp_path / "model")
    assert (tmp_path / "model").stat().st_size < 20_000 and len(pickle.dumps(model)) < 20_000
    assert np.array_equal(cs.load(tmp_path / "model").decision_function(X), model.decision_function(X))
    assert np.mean(model.predict(X) == y) > 0.8


def test_fitting_needs_no_room_for_the_empty_columns():
    X, y, _ = hashed(2**28)
    assert peak_bytes(lambda: cs.MinimumRisk().fit(X, y).predict(X)) < 5e6


@each("learner", LINEAR)
def test_leaving_out_empty_columns_changes_no_weight(learner, unnarrowed):
    X, y, _ = hashed(3000)
    model = cs.CSOVO(learner, voting="soft")
    full = unnarrowed(lambda: clone(model).fit(X[:150], y[:150]))
    model.fit(X[:150], y[:150])
    for ours, expected in zip(model.linear_weights(), full.linear_weights()):
        assert ours == pytest.approx(expected, abs=1e-3)
    for rows in (X, X.toarray(), X[-1].toarray()):  # with columns that it never saw
        assert model.decision_function(rows) == pytest.approx(full.decision_function(rows), abs=1e-3)
    answers = np.empty(300, np.int64)
    cs.kernels.predict(model.export(), X.toarray(), answers)
    assert np.array_equal(answers, model.predict(X))


@each("form", [sp.csr_matrix, sp.csr_matrix.toarray])
def test_a_later_batch_brings_new_columns(form, unnarrowed):
    X, y, columns = hashed(3000)

    def in_two_batches():
        return cs.CSOVO(cs.SGDSVM()).partial_fit(X[:150], y[:150]).partial_fit(form(X[150:]), y[150:])

    coef, _ = in_two_batches().linear_weights()
    assert coef[:, columns[40:]].any(axis=0).all()
    assert coef == pytest.approx(unnarrowed(in_two_batches).linear_weights()[0], abs=1e-4)


def test_a_bad_value_in_a_wide_table_is_named_by_its_own_column():
    X, y, columns = hashed(3000)
    model = cs.CSOVO().fit(X, y)
    row = np.zeros((1, 3000))
    row[0, columns[7]] = 1e200
    for form in (np.asarray, sp.csr_matrix):
        with pytest.raises(ValueError, match=rf"too large.*column {columns[7]}\."):
            model.predict(form(row))


@pytest.fixture(scope="module")
def fitted():
    return cs.CSOVO(cs.SGDSVM(1)).fit(*blobs())


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_saving_replaces_no_pipe(fitted, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "link").symlink_to(tmp_path / "pipe")
    for name in ("pipe", "link"):
        with pytest.raises(OSError, match=f"{name}' is a pipe"):
            fitted.save(tmp_path / name)
    assert stat.S_ISFIFO((tmp_path / "pipe").stat().st_mode)


def test_a_failed_save_is_named_by_the_users_path(fitted, tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "fsync", full_disk)
    for path in ("model.csovo", ".", "absent/model.csovo", "long" * 99):
        with pytest.raises(OSError, match=re.escape(repr(path))) as failure:
            fitted.save(path)
        assert ".tmp" not in str(failure.value)
    assert not list(tmp_path.iterdir())
