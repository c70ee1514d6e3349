"""The time to answer one row of 32 features and 10 classes: from compiled code, and from Python."""

from collections.abc import Callable
from typing import Any

import harness
import lightgbm
import numba
import numpy as np
from harness import timed
from sklearn.ensemble import RandomForestClassifier
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import csovo_numba as cs
from csovo_numba import kernels

PAIRS = [  # LightGBM, with its default 100 rounds, is the peer where there is none
    (cs.CSOVO(cs.SGDSVM()), SGDClassifier()),
    (cs.FilterTree(cs.SGDSVM()), SGDClassifier()),
    (cs.MinimumRisk(cs.Logistic()), LogisticRegression()),
    (cs.CSOVO(cs.KernelSVM()), SVC()),
    (cs.CSOVO(cs.Nystroem()), make_pipeline(Nystroem(n_components=1000), SGDClassifier())),
    (cs.CSOVO(cs.RandomForest()), RandomForestClassifier(200)),
    (cs.CSOVO(cs.GradientBoosting(100, n_folds=None)), None),
    (cs.CSOVO(cs.GradientBoosting()), None),
    (cs.MinimumRisk(cs.GradientBoosting()), None),
    (cs.CostSensitiveCV(), None),
]
X, y = harness.blobs(3000, 32, 10)
MATRIX = cs.costs.randomized_proportional(y)
NEW = harness.blobs(4096, 32, 10, seed=1)[0]
N_ROUNDS = 7  # all sides take turns, and each keeps its best round, since a shared machine has slow spells


def median_call(predict: Callable[[np.ndarray], Any]) -> float:
    """Each call gets another row, so that no path through a tree stays in the cache."""
    return float(np.median([timed(predict, NEW[n : n + 1])[0] for n in range(200)]))


@numba.njit
def one_by_one(exported: Any, rows: np.ndarray, out: np.ndarray) -> None:
    for n in range(len(rows)):
        kernels.predict(exported, rows[n : n + 1], out[n : n + 1])


def row_for(model: Any, peer: Any, peer_name: str) -> list[Any]:
    name = repr(model)
    model.set_params(cost_matrix=MATRIX, n_jobs=1).fit(X, y)
    exported, out = model.export(), np.empty(len(NEW), np.int64)
    rounds = []
    for _ in range(N_ROUNDS):
        batch, answers = timed(model.predict, NEW)
        whole, _ = timed(kernels.predict, exported, NEW, out)
        alone, _ = timed(one_by_one, exported, NEW, out)
        assert (model.classes_[out] == answers).all()
        rounds.append(
            [batch / len(NEW), whole / len(NEW), alone / len(NEW), *map(median_call, (model.predict, peer.predict))]
        )
    batch, whole, alone, python, other = (1e6 * np.min(rounds, axis=0)).tolist()
    return [f"`{name}`", batch, whole, alone, alone / batch, python, peer_name, other, python / other]


def main() -> None:
    booster = lightgbm.train({"objective": "multiclass", "num_class": 10, "verbose": -1}, lightgbm.Dataset(X, y))
    rows = [
        row_for(model, booster, "LightGBM") if peer is None else row_for(model, peer.fit(X, y), type(peer).__name__)
        for model, peer in PAIRS
    ]
    header = ["`predict`, a batch", "exported, a batch", "exported, one row", "over the first", "`predict`, one row"]
    harness.table(["microseconds a row", *header, "peer", "its time", "ratio"], rows)


if __name__ == "__main__":
    main()
