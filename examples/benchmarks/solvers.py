"""Picking a solver for each instance of ASlib's scenarios, on their own ten folds; one thread each.

A figure is the share closed of the gap from the single best solver to the best for each instance. The peer is one
scikit-learn regression forest on the runtimes, less each instance's mean.
"""

import warnings

import harness
import numpy as np
from sklearn.ensemble import RandomForestRegressor

import csovo_numba as cs

OURS = {repr(model): model for model in (cs.CostSensitiveCV(), cs.CSOVO(), cs.CSOVO(cs.RandomForest()))}
METHODS = ["scikit-learn's forest", *OURS]


def pick(method: str, seed: int, X: np.ndarray, runtimes: np.ndarray, X_test: np.ndarray) -> np.ndarray:
    if method in OURS:
        return OURS[method].set_params(n_jobs=1, random_state=seed).fit(X, costs=runtimes).predict(X_test)
    forest = RandomForestRegressor(200, max_features="sqrt", random_state=seed)
    return forest.fit(X, runtimes - runtimes.mean(axis=1, keepdims=True)).predict(X_test).argmin(axis=1)


def judge(method: str, seed: int, X: np.ndarray, runtimes: np.ndarray, folds: np.ndarray) -> tuple[float, float]:
    picks, seconds = np.empty(len(X), int), 0.0
    for fold in np.unique(folds):
        held = folds == fold
        spent, picks[held] = harness.timed(pick, method, seed, X[~held], runtimes[~held], X[held])
        seconds += spent
    single, perfect = runtimes.sum(axis=0).min(), runtimes.min(axis=1).sum()
    return (single - runtimes[np.arange(len(X)), picks].sum()) / (single - perfect), seconds


def main() -> None:
    parser = harness.parser(__doc__, splits=1)
    parser.add_argument("--methods", nargs="+", default=METHODS, choices=METHODS)
    args = parser.parse_args()
    warnings.simplefilter("ignore", cs.InputWarning)
    harness.warm_up()
    rows = []
    for path in sorted((args.data / "aslib").glob("*.npz")):
        with np.load(path) as data:
            scenario = data["X"], data["costs"], data["folds"]
        runs = [[judge(method, seed, *scenario) for method in args.methods] for seed in range(args.splits)]
        rows.append([path.stem, *np.mean(runs, axis=0).T.ravel()])
    rows.append(["mean", *np.mean([row[1:] for row in rows], axis=0)])
    harness.table(["scenario", *args.methods, *(f"{method}, s" for method in args.methods)], rows)


if __name__ == "__main__":
    main()
