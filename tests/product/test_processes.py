"""Threads, processes and interrupts, each in a fresh interpreter."""

import sys

import pytest

from common import ROOT, each, run

SETUP = """
import sys, numpy as np, csovo_numba as cs
rng = np.random.default_rng(0)
X, y = rng.normal(size=(1500, 9)), rng.integers(7, size=1500)
def scores(learner):
    return cs.CSOVO(learner, cost_matrix=cs.costs.absolute(7), voting="soft", n_jobs=2).fit(X, y).decision_function(X)
"""
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs fork, signals or resource limits")


def test_importing_loads_neither_numpy_nor_numba():
    assert run("import sys, csovo_numba; print({'numpy', 'numba'} & set(sys.modules))") == "set()"


def test_everything_runs_with_only_numpy_and_numba(tmp_path):
    extras = ["scipy", "sklearn", "pandas", "polars", "pyarrow", "matplotlib", "dask"]
    blocked = f"import sys; sys.modules.update(dict.fromkeys({extras}))"
    code = """
[getattr(cs, name) for name in cs.__all__]
cs.CostSensitiveCV().fit(X[:99], y[:99]).save(sys.argv[1])
print(len(cs.load(sys.argv[1]).predict(X)), len(scores(cs.Nystroem(n_components=9))))
"""
    assert run(blocked + SETUP + code, tmp_path / "model") == "1500 1500"


def test_fits_and_predictions_from_several_threads():
    code = """
from concurrent.futures import ThreadPoolExecutor
learners = [cs.SGDSVM(), cs.KernelSVM()] * 3
shared = cs.CSOVO().fit(X, y)
with ThreadPoolExecutor(6) as pool:
    together = list(pool.map(scores, learners))
    seen = list(pool.map(lambda i: (shared.fit(X, y) if i % 3 == 0 else shared).decision_function(X), range(9)))
alone = [scores(learner) for learner in learners[:2]] * 3
print(np.array_equal(together, alone), np.ptp(seen, axis=0).max())
"""
    assert run(SETUP + code) == "True 0.0"


@posix
@each("method", ["fork", "spawn"])
def test_children_after_use(method):
    code = """
import multiprocessing
expected, model = scores(None), cs.CSOVO(cost_matrix=cs.costs.absolute(7), voting="soft", n_jobs=2)
with multiprocessing.get_context(sys.argv[1]).Pool(1) as pool:
    fitted = pool.apply_async(model.fit, (X, y)).get(120)
    print(np.array_equal(pool.apply_async(fitted.decision_function, (X,)).get(120), expected))
"""
    assert run(SETUP + code, method) == "True"


@posix
@pytest.mark.slow
def test_ctrl_c_stops_a_refit_and_leaves_the_earlier_model():
    code = """
import os, signal, threading, time
signal.signal(signal.SIGINT, signal.default_int_handler)
big_X, big_y = rng.normal(size=(8000, 60)), rng.integers(30, size=8000)
endless = {"epochs": 10**6}, {"C": 1e6}, {"tol": 1e-30, "max_iter": 10**6}
endless += {"n_trees": 10**6, "n_folds": None}, {"n_trees": 10**4, "min_rows": 50}
learners = cs.SGDSVM(), cs.KernelSVM("linear"), cs.Logistic(), cs.GradientBoosting(), cs.RandomForest()
for learner, slow in zip(learners, endless):
    for n_jobs in (1, 2):
        model = cs.CSOVO(learner._with(), cost_matrix=cs.costs.absolute(7), n_jobs=n_jobs).fit(X[:99], y[:99])
        before = model.decision_function(X)
        model.set_params(cost_matrix=cs.costs.absolute(30)).learner.set_params(**slow)
        threading.Timer(0.4, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            model.fit(big_X, big_y)  # it would run for hours
        except KeyboardInterrupt:
            time.sleep(0.05)
            print(np.array_equal(model.decision_function(X), before) and threading.active_count() == 1)
"""
    assert run(SETUP + code, timeout=240).split() == ["True"] * 10


THREE_FITS = f"""{SETUP}
X, y = X[:40], y[:40]
learners = cs.SGDSVM(1), cs.KernelSVM("rbf"), cs.GradientBoosting(1, n_folds=None)
print([float(scores(learner)[0].std()) for learner in learners])
"""


@pytest.mark.slow
def test_other_vector_widths_and_plain_python_agree():
    expected = pytest.approx(eval(run(THREE_FITS)), rel=1e-3)
    assert eval(run(THREE_FITS, timeout=900, NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES="")) == expected
    assert eval(run(THREE_FITS, NUMBA_DISABLE_JIT=1)) == expected


@pytest.mark.slow
def test_odd_input_with_bounds_checks_on():
    code = "import runpy, sys; runpy.run_path(sys.argv[1], run_name='__main__')"
    fitted, refused = map(int, run(code, ROOT / "tests" / "fuzz.py", timeout=900, NUMBA_BOUNDSCHECK=1).split())
    assert fitted > 50 and refused > 50
