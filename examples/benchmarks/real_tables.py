"""Our estimators on raw tables, against LightGBM with the least-expected-cost rule; one thread each.

A figure is the cost above each row's cheapest answer, over the best constant answer's.
"""

import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import harness
import lightgbm_peer
import numpy as np
import pandas as pd

import csovo_numba as cs


class Priced(NamedTuple):
    X: pd.DataFrame
    y: np.ndarray
    costs: np.ndarray
    matrix: np.ndarray | None


def read(folder: Path, name: str, most_rows: int | None = None) -> Priced:
    """A table's costs are its columns "cost:LABEL", or a matrix in NAME.costs.csv. Else rare classes are dear."""
    path = folder / f"{name}.csv.gz"
    frame = pd.read_csv(path, keep_default_na=False, na_values=[""], low_memory=False)
    if most_rows is not None and len(frame) > most_rows:
        frame = frame.sample(most_rows, random_state=0)
    labels = frame.pop("target").astype(str)
    own = frame.filter(regex="^cost:")
    if own.size:
        y = own.columns.get_indexer("cost:" + labels)
        return Priced(frame.drop(columns=own.columns), y, own.to_numpy(float), None)
    if (listed := path.with_name(f"{name}.costs.csv")).exists():
        table = pd.read_csv(listed, index_col=0, keep_default_na=False)
        y, matrix = table.columns.get_indexer(labels), table.to_numpy(float)
    else:
        _, y, counts = np.unique(labels, return_inverse=True, return_counts=True)
        matrix = np.sqrt(counts.max() / counts)[:, None] * cs.costs.zero_one(len(counts))
    return Priced(frame, y, matrix[y], matrix)


def decide(method: str, X: Any, y: np.ndarray, costs: np.ndarray, matrix: Any, X_test: Any) -> np.ndarray:
    if method == "LightGBM":
        return lightgbm_peer.decide(X, y, costs, matrix, X_test)
    model = getattr(cs, method)(cost_matrix=matrix, classes=range(costs.shape[1]), n_jobs=1)
    return model.fit(X, y, costs=costs if matrix is None else None).predict(X_test)


def judge(method: Callable[..., np.ndarray], data: Priced, splits: list[tuple]) -> tuple[float, float]:
    """The figure over all test sets, and the mean seconds of a fit and its prediction."""
    X, y, costs, matrix = data
    regrets = costs - costs.min(axis=1, keepdims=True)
    paid = constant = seconds = 0.0
    for kept, held in splits:
        spent, answers = harness.timed(method, X[kept], y[kept], costs[kept], matrix, X[held])
        seconds += spent
        paid += regrets[held, answers].sum()
        constant += regrets[held, regrets[kept].sum(axis=0).argmin()].sum()
    return paid / constant, seconds / len(splits)


def main() -> None:
    parser = harness.parser(__doc__, splits=4)
    parser.add_argument("--methods", nargs="+", default=["LightGBM", "CSOVO", "CostSensitiveCV"])
    parser.add_argument("--large", action="store_true", help="all rows of the tables above 30,000, not 6,000 of each")
    args = parser.parse_args()
    warnings.simplefilter("ignore", cs.InputWarning)
    harness.warm_up()
    rows = []
    for path in sorted((args.data / "tables").glob("*.csv.gz")):
        name = path.name.removesuffix(".csv.gz")
        data = read(path.parent, name, None if args.large else 6000)
        if args.large and len(data.y) < 30_000:
            continue
        folds = [np.random.default_rng(split // 4).permutation(len(data.y)) % 4 for split in range(args.splits)]
        splits = [(fold != split % 4, fold == split % 4) for split, fold in enumerate(folds)]
        figures, seconds = zip(*(judge(partial(decide, method), data, splits) for method in args.methods))
        rows.append([name, *figures, *seconds])
    harness.table(["table", *args.methods, *(f"{method}, s" for method in args.methods)], harness.with_means(rows))


if __name__ == "__main__":
    main()
