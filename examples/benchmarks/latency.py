"""The time to answer one row of 32 features and 10 classes: from compiled code, and from Python."""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import harness
import numba
import numpy as np
from harness import timed

import csovo_numba as cs
from csovo_numba import kernels

MODELS = [
    "CSOVO(SGDSVM())",
    "FilterTree(SGDSVM())",
    "MinimumRisk(Logistic())",
    "CSOVO(KernelSVM())",
    "CSOVO(Nystroem())",
    "CSOVO(GradientBoosting())",
    "MinimumRisk(GradientBoosting())",
    "CSOVO(RandomForest())",
    "CostSensitiveCV()",
]
X, y = harness.blobs(3000, 32, 10)
MATRIX = cs.costs.randomized_proportional(y)
NEW = harness.blobs(10_000, 32, 10, seed=1)[0]
N_CALLS = 500


def fitted(name: str) -> Any:
    return (
        eval(name, {each: getattr(cs, each) for each in cs.__all__}).set_params(cost_matrix=MATRIX, n_jobs=1).fit(X, y)
    )


def median_call(predict: Callable[[np.ndarray], Any]) -> float:
    """Each call gets another row, so that no path through a tree stays in the cache."""
    predict(NEW[:1])
    times = []
    for n in range(4 * N_CALLS):
        row = NEW[n : n + 1]
        start = time.perf_counter()
        predict(row)
        times.append(time.perf_counter() - start)
    return 1e6 * float(np.median(times))


@numba.njit
def one_by_one(exported: Any, rows: np.ndarray, out: np.ndarray) -> None:
    for n in range(len(rows)):
        kernels.predict(exported, rows[n : n + 1], out[n : n + 1])


def in_a_release(folder: Path, name: str) -> float:
    command = [sys.executable, __file__, "--only", name]
    return float(subprocess.check_output(command, env={**os.environ, "PYTHONPATH": str(folder)}))


def lightgbm_call() -> float:
    """One model of 100 rounds, LightGBM's default."""
    import lightgbm

    booster = lightgbm.train(
        {"objective": "multiclass", "num_class": 10, "num_threads": 1, "verbose": -1}, lightgbm.Dataset(X, y)
    )
    return median_call(lambda row: booster.predict(row, num_threads=1))


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--release", type=Path, help="a checkout of release 1.0.0, to compare with")
    arguments.add_argument("--only", help="print just this model's time from Python")
    options = arguments.parse_args()
    if options.only:
        return print(median_call(fitted(options.only).predict))

    rows = []
    for name in MODELS:
        model = fitted(name)
        exported, out = model.export(), np.empty(len(NEW), np.int64)
        batch, answers = timed(model.predict, NEW, repeats=5)
        compiled_batch, _ = timed(kernels.predict, exported, NEW, out, repeats=3)
        compiled, _ = timed(one_by_one, exported, NEW, out, repeats=3)
        assert (model.classes_[out] == answers).all()
        each_row = [1e6 * seconds / len(NEW) for seconds in (batch, compiled_batch, compiled)]
        row = [name, *each_row, compiled / batch, median_call(model.predict)]
        if "Boosting" in name or "Forest" in name:
            rows.append([*row, "LightGBM", peer := lightgbm_call(), row[-1] / peer])
        elif options.release and name != "CostSensitiveCV()":  # its candidates have changed
            rows.append([*row, "1.0.0", peer := in_a_release(options.release, name), row[-1] / peer])
        else:
            rows.append([*row, "", "", ""])
    header = ["`predict`, batch", "exported, batch", "exported, one row", "over the first", "`predict`, one row"]
    harness.table(["microseconds a row", *header, "peer", "its time", "ratio"], rows)


if __name__ == "__main__":
    main()
