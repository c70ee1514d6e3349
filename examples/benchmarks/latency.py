"""The time to answer one row of 32 features and 10 classes: from compiled code, and from Python."""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import harness
import lightgbm
import numba
import numpy as np
from harness import timed

import csovo_numba as cs
from csovo_numba import kernels

MODELS = [  # as text, since release 1.0.0 has no trees
    "CSOVO(SGDSVM())",
    "FilterTree(SGDSVM())",
    "MinimumRisk(Logistic())",
    "CSOVO(KernelSVM())",
    "CSOVO(Nystroem())",
    "CSOVO(GradientBoosting(100, n_folds=None))",
    "CSOVO(GradientBoosting())",
    "MinimumRisk(GradientBoosting())",
    "CSOVO(RandomForest())",
    "CostSensitiveCV()",
]
X, y = harness.blobs(3000, 32, 10)
MATRIX = cs.costs.randomized_proportional(y)
NEW = harness.blobs(4096, 32, 10, seed=1)[0]
N_ROUNDS = 7  # all sides take turns, and each keeps its best round, since a shared machine has slow spells


@cache
def fitted(name: str) -> Any:
    model = eval(name, {each: getattr(cs, each) for each in cs.__all__})
    return model.set_params(cost_matrix=MATRIX, n_jobs=1).fit(X, y)


def median_call(predict: Callable[[np.ndarray], Any]) -> float:
    """Each call gets another row, so that no path through a tree stays in the cache."""
    return float(np.median([timed(predict, NEW[n : n + 1])[0] for n in range(500)]))


@numba.njit
def one_by_one(exported: Any, rows: np.ndarray, out: np.ndarray) -> None:
    for n in range(len(rows)):
        kernels.predict(exported, rows[n : n + 1], out[n : n + 1])


def released(folder: Path) -> Callable[[str], float]:
    """A function that times a model in the release, which runs in a process of its own."""
    environment = {**os.environ, "PYTHONPATH": str(folder)}
    command = [sys.executable, __file__, "--serve"]
    child: Any = subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def ask(name: str) -> float:
        print(name, file=child.stdin, flush=True)
        return float(child.stdout.readline())

    return ask


def row_for(name: str, peer_name: str, peer: Callable[[], float]) -> list[Any]:
    model = fitted(name)
    exported, out = model.export(), np.empty(len(NEW), np.int64)
    rounds = []
    for _ in range(N_ROUNDS):
        batch, answers = timed(model.predict, NEW)
        whole, _ = timed(kernels.predict, exported, NEW, out)
        alone, _ = timed(one_by_one, exported, NEW, out)
        assert (model.classes_[out] == answers).all()
        rounds.append([batch / len(NEW), whole / len(NEW), alone / len(NEW), median_call(model.predict), peer()])
    batch, whole, alone, python, other = (1e6 * np.min(rounds, axis=0)).tolist()
    return [f"`{name}`", batch, whole, alone, alone / batch, python, peer_name, other, python / other]


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("release", nargs="?", type=Path, help="a checkout of release 1.0.0, to compare with")
    arguments.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    options = arguments.parse_args()
    if options.serve:
        for name in sys.stdin:
            print(median_call(fitted(name).predict), flush=True)
        return

    booster = lightgbm.train({"objective": "multiclass", "num_class": 10, "verbose": -1}, lightgbm.Dataset(X, y))
    in_release = options.release and released(options.release)
    rows = []
    for name in MODELS:
        if "Boosting" in name or "Forest" in name:
            rows.append(row_for(name, "LightGBM", partial(median_call, booster.predict)))
        elif in_release:
            rows.append(row_for(name, "1.0.0", partial(in_release, name)))
        else:
            rows.append(row_for(name, "none", lambda: np.nan))
    header = ["`predict`, a batch", "exported, a batch", "exported, one row", "over the first", "`predict`, one row"]
    harness.table(["microseconds a row", *header, "peer", "its time", "ratio"], rows)


if __name__ == "__main__":
    main()
