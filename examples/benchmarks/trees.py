"""`GradientBoosting` against LightGBM on many classes and on two, and the trees' time and memory as a job grows."""

import tracemalloc
from pathlib import Path
from typing import Any

import harness
import lightgbm
import lightgbm_peer
import numpy as np
import real_tables
from harness import timed

import csovo_numba as cs

MANY = ["satimage", "segment", "dna", "letter", "usps", "diamonds_cut"]


def our_chances(learner: Any, X: Any, y: np.ndarray, X_test: Any) -> np.ndarray:
    return cs.MinimumRisk(learner, n_jobs=1).fit(X, y).predict_proba(X_test)


def many_classes(folder: Path, names: list[str]) -> None:
    matched = cs.GradientBoosting(learning_rate=lightgbm_peer.LEARNING_RATE, n_folds=lightgbm_peer.N_FOLDS)
    rows = []
    for name in names:
        X, y = harness.load(folder, name) if (folder / f"{name}.npz").exists() else real_tables.read(folder, name)[:2]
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


def two_classes(folder: Path) -> None:
    """LightGBM's own defaults on both sides: 100 trees of 31 leaves, 255 bins, and no sampling."""
    learner = cs.GradientBoosting(100, n_leaves=31, n_bins=255, min_rows=20, row_share=1, column_share=1, n_folds=None)
    credit = real_tables.read(folder, "credit_kaggle")
    cases = {"credit_kaggle": (credit.X.to_numpy(float), credit.y, 5), "1,000,000 x 30": (*interactions(10**6), 1)}
    rows = []
    for name, (X, y, repeats) in cases.items():
        ours = cs.MinimumRisk(learner, n_jobs=1)
        ours.fit(X[:70_000], y[:70_000]).predict(X[:99])  # compile
        times, losses = [], []
        for model in (lightgbm.LGBMClassifier(n_jobs=1, verbose=-1), ours):
            times.append(timed(model.fit, X, y, repeats=repeats)[0])
            seconds, chances = timed(model.predict_proba, X, repeats=repeats)
            times.append(seconds)
            losses.append(-np.log(chances[np.arange(len(y)), y]).mean())
        threaded = timed(ours.set_params(n_jobs=2).fit, X, y, repeats=repeats)[0]
        speed_ups = times[0] / times[2], times[1] / times[3], times[2] / threaded
        rows.append([name, times[0], *speed_ups, losses[1] / losses[0]])
    header = ["set", "peer's fit, s", "fit speed-up", "predict speed-up", "gain of two threads", "training loss ratio"]
    harness.table(header, rows)


def growth() -> None:
    boosting, forest = cs.GradientBoosting(20, n_leaves=16, n_folds=None), cs.RandomForest(20)
    cases = [(learner, n_rows, 10) for learner in (boosting, forest) for n_rows in (50_000, 500_000)]
    cases += [(learner, n_rows, 100) for learner in (boosting, forest) for n_rows in (3000, 30_000)]
    rows = []
    for learner, n_rows, n_classes in cases:
        X, y = harness.blobs(n_rows, 32, n_classes)
        model = cs.CSOVO(learner, cost_matrix=cs.costs.absolute(n_classes), n_jobs=1)
        if n_rows > 65_536:
            model.fit(X[:70_000], y[:70_000])  # compile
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
