"""Progress, executors and other machines."""

import os
import pickle
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.base import clone

import csovo_numba as cs

from common import LEARNERS, blobs, each


@each("learner", [cs.SGDSVM(2), cs.KernelSVM(), cs.Logistic()])
def test_progress_only_on_request(learner, capsys):
    cs.CSOVO(learner).fit(*blobs())
    assert capsys.readouterr() == ("", "")
    cs.CSOVO(learner, verbose=True).fit(*blobs())
    assert capsys.readouterr().err.endswith(("2/2\n", "3/3\n"))


class Counting(ThreadPoolExecutor):
    """Sends everything through pickle, as to another machine."""

    calls = 0

    def submit(self, task, *arguments):
        self.calls += 1
        return super().submit(task, *pickle.loads(pickle.dumps(arguments)))


@each(
    "model",
    [*map(cs.CSOVO, LEARNERS), cs.OneVsOne(cs.SGDSVM()), cs.FilterTree(), cs.MinimumRisk(), cs.CostSensitiveCV()],
)
def test_an_executor_gives_the_local_model(model):
    X, y = blobs(200, 9, gap=2)
    model = clone(model).set_params(cost_matrix=cs.costs.absolute(9))
    with Counting(2) as executor:
        spread = clone(clone(model).set_params(executor=executor)).fit(X, y)
    assert 1 < executor.calls < 36
    assert np.array_equal(pickle.loads(pickle.dumps(spread)).decision_function(X), model.fit(X, y).decision_function(X))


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
        for learner, used in ((cs.SGDSVM(), executor), (cs.KernelSVM(), executor), (cs.KernelSVM(), Unlucky())):
            local, spread = (
                cs.CSOVO(learner, cost_matrix=cs.costs.absolute(9), executor=e).fit(X, y) for e in (None, used)
            )
            assert np.array_equal(spread.decision_function(X), local.decision_function(X))
    assert (tmp_path / "second").exists()
