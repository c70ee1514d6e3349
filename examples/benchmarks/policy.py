"""`PolicyTree`: its exact search against STreeD's, and its held-out cost against a greedy tree's."""

import warnings
from functools import partial
from typing import Any

import harness
import numpy as np
import pandas as pd
import real_tables
from pystreed import STreeDInstanceCostSensitiveClassifier
from sklearn.tree import DecisionTreeRegressor

import csovo_numba as cs


def simulated(n_rows: int = 5000, n_columns: int = 35, n_answers: int = 7) -> tuple[np.ndarray, np.ndarray]:
    """Columns of five values, and noisy costs that follow products of two."""
    rng = np.random.default_rng(0)
    X = rng.integers(5, size=(n_rows, n_columns))
    first, second = (X[:, rng.choice(n_columns, n_answers)] - 2 for _ in range(2))
    return X, np.exp((first * second + first) / 6 + rng.normal(0, 0.5, (n_rows, n_answers)))


def solvers(folder: Any, name: str) -> tuple[np.ndarray, np.ndarray]:
    """An ASlib scenario's first 35 columns, each cut at its quintiles."""
    with np.load(folder / "aslib" / f"{name}.npz") as data:
        X, costs = np.nan_to_num(data["X"][:, :35]), data["costs"].astype(float)
    return (X[:, :, None] > np.quantile(X, [0.2, 0.4, 0.6, 0.8], axis=0).T).sum(axis=2), costs


def race(name: str, X: np.ndarray, costs: np.ndarray, depth: int, limit: int) -> list[Any]:
    """STreeD gets a column of 0 and 1 for each threshold."""
    binary = np.column_stack([column > value for column in X.T for value in np.unique(column)[:-1]]).astype(int)
    rows = np.arange(len(X))
    ours = [cs.PolicyTree(depth, caution=0, classes=range(costs.shape[1]), n_jobs=n_jobs) for n_jobs in (1, 2)]
    seconds = [harness.timed(tree.fit, X, costs=costs, repeats=3 if depth < 4 else 1)[0] for tree in ours]
    theirs = STreeDInstanceCostSensitiveClassifier(max_depth=depth, time_limit=limit)
    their_seconds = harness.timed(theirs.fit, binary, costs)[0]
    paid, their_paid = costs[rows, ours[0].predict(X)].sum(), costs[rows, theirs.predict(binary)].sum()
    verdict = "the same" if np.isclose(paid, their_paid, rtol=1e-9) else f"{their_paid / paid:.4f} times ours"
    size = f"{len(X):,} x {binary.shape[1]} x {costs.shape[1]}"
    return [name, size, depth, *seconds, their_seconds, their_seconds / seconds[0], verdict]


def greedy(X: pd.DataFrame, y: np.ndarray, costs: np.ndarray, matrix: Any, X_test: pd.DataFrame) -> np.ndarray:
    coded = pd.get_dummies(pd.concat([X, X_test])).to_numpy(float)
    tree = DecisionTreeRegressor(max_depth=3, random_state=0).fit(
        coded[: len(X)], costs - costs.mean(axis=1, keepdims=True)
    )
    return tree.predict(coded[len(X) :]).argmin(axis=1)


def main() -> None:
    parser = harness.parser(__doc__, splits=12)
    parser.add_argument("--scenario", default="ASP-POTASSCO")
    parser.add_argument("--limit", type=int, default=600, help="the seconds after which STreeD gives its best so far")
    args = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    problems = {"simulated": simulated(), args.scenario: solvers(args.data, args.scenario)}
    for X, costs in problems.values():
        cs.PolicyTree(2).fit(X, costs=costs)  # compile
    header = [
        "table",
        "rows x thresholds x answers",
        "depth",
        "ours, s",
        "two threads",
        "STreeD, s",
        "speed-up",
        "its cost",
    ]
    harness.table(
        header, (race(name, *own, depth, args.limit) for depth in (2, 3, 4) for name, own in problems.items())
    )

    rows = []
    for path in sorted((args.data / "tables").glob("*.csv.gz")):
        data = real_tables.read(path.parent, name := path.name.removesuffix(".csv.gz"), 6000)
        folds = [np.random.default_rng(split // 4).permutation(len(data.y)) % 4 for split in range(args.splits)]
        splits = [(fold != split % 4, fold == split % 4) for split, fold in enumerate(folds)]
        (theirs, _), (ours, seconds) = (
            real_tables.judge(method, data, splits) for method in (greedy, partial(real_tables.decide, "PolicyTree"))
        )
        rows.append([name, theirs, ours, ours / theirs, seconds])
    harness.table(["table", "greedy", "`PolicyTree()`", "ratio", "seconds"], harness.with_means(rows))


if __name__ == "__main__":
    main()
