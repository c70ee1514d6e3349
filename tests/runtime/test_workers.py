"""Progress, executors and other machines."""

import os
import pickle
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.base import clone

import csovo_numba as cs
from csovo_numba._runtime.progress import Progress

from common import LEARNERS, blobs, each


@each("learner", [cs.SGDSVM(2), cs.KernelSVM(), cs.Logistic()])
def test_progress_only_on_request(learner, capsys):
    cs.CSOVO(learner).fit(*blobs())
    assert capsys.readouterr() == ("", "")
    cs.CSOVO(learner, verbose=True).fit(*blobs())
    assert capsys.readouterr().err.endswith(("2/2\n", "3/3\n"))


def test_progress_tells_the_time_left(capsys, monkeypatch):
    clock = iter(range(0, 1000, 2))
    monkeypatch.setattr("csovo_numba._runtime.progress.time", SimpleNamespace(perf_counter=lambda: next(clock)))
    monkeypatch.setattr(Progress, "say", lambda _, text: print(text))
    cs.CSOVO(cs.RandomForest(5), verbose=True, n_jobs=1).fit(*blobs())
    cs.CSOVO(cs.GradientBoosting(12), verbose=True, n_jobs=1).fit(*blobs())
    lines = capsys.readouterr().out.splitlines()
    assert "RandomForest, trees: 2/5, about 6 s left" in lines
    assert "GradientBoosting, trees: 8/12, at most 2 s left" in lines


@each(
    "model",
    [
        *map(cs.FilterTree, LEARNERS),
        cs.CSOVO(),
        cs.CSOVO(cs.GradientBoosting()),
        cs.MinimumRisk(cs.Logistic()),
        cs.MinimumRisk([cs.SGDSVM(), cs.RandomForest(9)]),
        cs.CostSensitiveCV(cs.Nystroem(n_components=9)),
    ],
)
def test_every_stage_names_its_learner_and_ends(model, capsys):
    clone(model).set_params(verbose=True, n_jobs=2).fit(*blobs(1100))
    lines = [line for line in capsys.readouterr().err.splitlines() if "compiling" not in line]
    running = set()
    for line in lines:
        stage, learner, done, total = re.search(r"\] ((\w+).*): (\d+)/(\d+)", line).groups()
        assert learner in cs.__all__ and (done == "0") == (stage not in running), line
        running = running - {stage} if done == total else running | {stage}
    assert lines and not running


class Counting(ThreadPoolExecutor):
    """Sends everything through pickle, as to another machine."""

    calls = 0

    def submit(self, task, *arguments):
        self.calls += 1
        return super().submit(task, *pickle.loads(pickle.dumps(arguments)))


@each(
    "model",
    [
        *map(cs.CSOVO, LEARNERS),
        cs.CSOVO(cs.KernelSVM(max_rows=99)),
        cs.OneVsOne(cs.SGDSVM()),
        cs.FilterTree(),
        cs.MinimumRisk(),
        cs.CostSensitiveCV(),
    ],
)
def test_an_executor_gives_the_local_model(model):
    X, y = blobs(200, 9, gap=2)
    model = clone(model).set_params(cost_matrix=cs.costs.absolute(9))
    with Counting(2) as executor:
        spread = clone(clone(model).set_params(executor=executor)).fit(X, y)
    assert (0 if isinstance(model.learner, cs.GradientBoosting) else 1) < executor.calls < 40  # one block, one call
    assert np.array_equal(pickle.loads(pickle.dumps(spread)).decision_function(X), model.fit(X, y).decision_function(X))


@pytest.mark.slow
def test_a_dask_cluster_that_loses_a_worker(tmp_path):
    distributed = pytest.importorskip("distributed")
    X, y = blobs(400, 9, gap=2)

    def dying(task, *arguments):
        """The second block to start takes its worker down with it."""
        for name in ("first", "second"):
            try:
                os.mkdir(tmp_path / name)
            except FileExistsError:
                continue
            if name == "second":
                os.kill(os.getpid(), signal.SIGKILL)
            break
        return task(*arguments)

    class Unlucky:
        def submit(self, task, *arguments):
            return executor.submit(dying, task, *arguments)

    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
        "local_directory": tmp_path,
    }
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        executor = client.get_executor()
        refits = [(cs.SGDSVM(), client)] * 8
        for learner, used in [*refits, (cs.KernelSVM(), executor), (cs.KernelSVM(), Unlucky())]:
            local, spread = (
                cs.CSOVO(learner, cost_matrix=cs.costs.absolute(9), executor=e).fit(X, y) for e in (None, used)
            )
            assert np.array_equal(spread.decision_function(X), local.decision_function(X))
    assert (tmp_path / "second").exists()
