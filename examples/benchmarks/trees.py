"""`GradientBoosting` against its peers on many classes and on two, and the trees' time and memory as a job grows."""

import math
import tracemalloc
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import harness
import lightgbm
import lightgbm_peer
import numpy as np
import real_tables
import xgboost
from harness import timed
from threadpoolctl import threadpool_limits

import csovo_numba as cs

MANY = ["satimage", "segment", "dna", "letter", "usps", "diamonds_cut"]


def our_chances(learner: Any, X: Any, y: np.ndarray, X_test: Any) -> np.ndarray:
    return cs.MinimumRisk(learner, n_jobs=1).fit(X, y).predict_proba(X_test)


def many_classes(folder: Path, names: list[str]) -> None:
    matched = cs.GradientBoosting(learning_rate=lightgbm_peer.LEARNING_RATE, n_folds=lightgbm_peer.N_FOLDS)
    rows = []
    for name in names:
        is_array = (folder / f"{name}.npz").exists()
        X, y = harness.load(folder, name) if is_array else real_tables.read(folder / "tables", name)[:2]
        held = np.isin(np.arange(len(y)), harness.train_and_test(len(y), 0)[1])
        data = X[~held], y[~held], X[held]
        runs = [timed(lightgbm_peer.chances, *data, y.max() + 1)]
        runs += [timed(our_chances, learner, *data) for learner in (cs.GradientBoosting(), matched)]
        losses = [-np.log(chances[np.arange(held.sum()), y[held]]).mean() for _, chances in runs]
        peer, ours, slower = (seconds for seconds, _ in runs)
        rows.append([name, peer, losses[0], peer / ours, losses[1] / losses[0], peer / slower, losses[2] / losses[0]])
    header = ["set", "peer, s", "its log loss", "speed-up", "loss ratio", "same folds and rate: speed-up", "loss ratio"]
    harness.table(header, harness.with_means(rows))


def interactions(n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 30))
    signal = X[:, :10].sum(axis=1) + 2 * X[:, 10] * X[:, 11] + np.sin(3 * X[:, 12])
    return X, (signal > rng.normal(size=n_rows)) * 1


def same_trees(n_jobs: int) -> list[Any]:
    """Ours, LightGBM and XGBoost, at LightGBM's defaults: 100 trees of 31 leaves, 255 bins, and no sampling."""
    learner = cs.GradientBoosting(100, n_leaves=31, n_bins=255, min_rows=20, row_share=1, column_share=1, n_folds=None)
    best_first = {"grow_policy": "lossguide", "max_leaves": 31, "max_depth": 0, "max_bin": 255}
    return [
        cs.MinimumRisk(learner, n_jobs=n_jobs),
        lightgbm.LGBMClassifier(n_jobs=n_jobs, verbose=-1),
        xgboost.XGBClassifier(n_estimators=100, learning_rate=0.1, n_jobs=n_jobs, **best_first),
    ]


def two_class_tables(folder: Path) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    credit = real_tables.read(folder / "tables", "credit_kaggle")
    yield "bankmarketing", *harness.load(folder, "bankmarketing")
    yield "credit_kaggle", credit.X.to_numpy(float), credit.y
    for n_rows in (30_000, 200_000, 1_000_000):
        yield "synthetic", *interactions(n_rows)


def two_classes(folder: Path) -> None:
    """The sides take turns, and each one's best time counts."""
    rows = []
    for name, X, y in two_class_tables(folder):
        row: list[Any] = [f"{name}, {len(X):,} x {X.shape[1]}"]
        for n_jobs in (2, 1):
            models, n_rounds = same_trees(n_jobs), min(5, math.ceil(300_000 / len(X)))
            with threadpool_limits(n_jobs, "openmp"):  # XGBoost would else keep to the harness's one thread
                fits = np.min([[timed(model.fit, X, y)[0] for model in models] for _ in range(n_rounds)], axis=0)
            row[1:1] = [fits[1], fits[2], fits[1:].min() / fits[0]]
        times, chances = zip(*(timed(model.predict_proba, X, repeats=n_rounds) for model in models))
        losses = [-np.log(each[np.arange(len(y)), y]).mean() for each in chances]
        rows.append([*row, min(times[1:]) / times[0], losses[0] / losses[1]])
    fit = ["LightGBM, s", "XGBoost, s", "speed-up"]
    harness.table(["set", *fit, "on two threads: " + fit[0], *fit[1:], "predict speed-up", "training loss ratio"], rows)


def growth() -> None:
    boosting, forest = cs.GradientBoosting(20, n_leaves=16, n_folds=None), cs.RandomForest(20)
    cases = [(learner, n_rows, 10) for learner in (boosting, forest) for n_rows in (50_000, 500_000)]
    cases += [(learner, n_rows, 100) for learner in (boosting, forest) for n_rows in (3000, 30_000)]
    rows = []
    for learner, n_rows, n_classes in cases:
        X, y = harness.blobs(n_rows, 32, n_classes)
        model = cs.CSOVO(learner, cost_matrix=cs.costs.absolute(n_classes), n_jobs=1)
        tracemalloc.start()
        seconds = timed(model.fit, X, y)[0]
        rows.append([type(learner).__name__, n_rows, n_classes, seconds, tracemalloc.get_traced_memory()[1] / 2**20])
        tracemalloc.stop()
    harness.table(["learner", "N", "K", "fit, s", "peak MiB"], rows)


def main() -> None:
    parser = harness.parser(__doc__, splits=1, sets=MANY)
    parser.add_argument("--parts", nargs="+", default=["many", "two", "growth"], choices=["many", "two", "growth"])
    args = parser.parse_args()
    harness.warm_up()
    if "two" in args.parts:
        two_classes(args.data)
    if "growth" in args.parts:
        growth()
    if "many" in args.parts:
        many_classes(args.data, args.sets)


if __name__ == "__main__":
    main()
