"""Another library's classifier runs on one thread, unless its own settings ask for more."""

import os
import threading

import joblib
import pytest
import sklearn
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_info, threadpool_limits

import csovo_numba as cs
from csovo_numba._learners.outside.threads import predict_options, set_one_thread
from csovo_numba._runtime.pools import one_thread_in

from common import blobs, each, run


def pool_sizes(kind=None):
    return {pool["num_threads"] for pool in threadpool_info() if kind in (None, pool["user_api"])}


@each("method", [cs.CSOVO, cs.MinimumRisk, cs.CostTransform])
@each("n_jobs", [None, 1, 3])
def test_the_pools_have_one_thread_in_every_call_and_are_then_restored(method, n_jobs):
    seen = set()

    class Spy(LogisticRegression):
        def fit(self, X, y, sample_weight=None):
            seen.update(("fit", size) for size in {*pool_sizes(), joblib.effective_n_jobs(None)})
            return super().fit(X, y, sample_weight)

        def decision_function(self, X):
            seen.update(("predict", size) for size in {*pool_sizes(), joblib.effective_n_jobs(None)})
            return super().decision_function(X)

    X, y = blobs(1200)
    with threadpool_limits(4), joblib.parallel_config(n_jobs=4):
        method(Spy(), n_jobs=n_jobs).fit(X, y).predict(X)
        assert pool_sizes() == {4}
    assert seen == {("fit", 1), ("predict", 1)}


def test_limits_that_overlap_in_two_threads_leave_the_pools_as_they_were():
    has_entered, may_leave = threading.Event(), threading.Event()

    def second():
        with one_thread_in("blas"):
            has_entered.set()
            may_leave.wait(30)

    thread = threading.Thread(target=second)
    with threadpool_limits(4):
        with one_thread_in("blas"):
            thread.start()
            has_entered.wait(30)
        may_leave.set()
        thread.join()
        assert pool_sizes("blas") == {4}


_COUNT_STARTED = """
    import os, sys, threading
    import numpy as np
    import csovo_numba as cs
    from sklearn import ensemble, pipeline, preprocessing

    library = __import__(sys.argv[1])
    X = np.random.default_rng(0).normal(size=(3000, 20))
    y = X[:, :3].argmax(axis=1)
    started, start = [], threading.Thread.start
    threading.Thread.start = lambda thread: (started.append(thread), start(thread))[1]

    def starts_threads(model):  # OpenMP's stay alive, and Python's are noted
        before = len(os.listdir("/proc/self/task")) + len(started)
        model.fit(X, y).predict(X)
        return len(os.listdir("/proc/self/task")) + len(started) > before

    plain, threaded = eval(sys.argv[2]), eval(sys.argv[3])
    in_pipeline = pipeline.make_pipeline(preprocessing.StandardScaler(), plain)
    quiet = [cs.CSOVO(plain), cs.MinimumRisk(plain, n_jobs=1), cs.OneVsOne(cs.Untouched(in_pipeline), n_jobs=1)]
    print(*map(starts_threads, [*quiet, threaded]))
"""


@pytest.mark.slow
@pytest.mark.skipif(not os.path.isdir("/proc/self/task") or joblib.cpu_count() < 2, reason="it needs Linux and cores")
@pytest.mark.parametrize(
    ("library", "call"),
    [
        ("lightgbm", "library.LGBMClassifier(n_estimators=3, verbose=-1, {})"),
        ("xgboost", "library.XGBClassifier(n_estimators=3, {})"),
        ("sklearn", "ensemble.RandomForestClassifier(3, {})"),
        ("sklearn", "ensemble.HistGradientBoostingClassifier(max_iter=3)"),
    ],
)
def test_real_libraries_start_threads_only_if_their_settings_ask(library, call):
    pytest.importorskip(library)
    threaded = f"cs.CSOVO({call.format('n_jobs=2')}, n_jobs=1)" if "{}" in call else call
    assert run(_COUNT_STARTED, library, call.format(""), threaded, OMP_NUM_THREADS=2) == "False False False True"


def test_only_unset_counts_of_unfrozen_parts_are_filled_in():
    unset, given, frozen = cs.CSOVO(), cs.CSOVO(n_jobs=3), cs.CSOVO(cs.SGDSVM()).fit(*blobs())
    theirs = LogisticRegression()
    set_one_thread(make_pipeline(make_pipeline(unset), given, FrozenEstimator(frozen), theirs))
    assert [part.n_jobs for part in (unset, given, frozen, theirs)] == [1, 3, None, None]


def test_catboosts_methods_get_its_thread_count_only_where_they_can_take_it():
    class StandIn(sklearn.base.BaseEstimator):
        __module__ = "catboost.core"

        def __init__(self, thread_count=3):
            self.thread_count = thread_count

        def predict(self, X, thread_count=-1): ...

        def predict_proba(self, X): ...

    pipeline = make_pipeline(StandIn())
    assert predict_options(StandIn(), "predict") == predict_options(pipeline, "predict") == {"thread_count": 3}
    assert not predict_options(StandIn(), "predict_proba")
    with sklearn.config_context(enable_metadata_routing=True):
        assert predict_options(StandIn(), "predict") and not predict_options(pipeline, "predict")
