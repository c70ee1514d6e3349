"""How the time and the memory of the default estimators grow with the rows, columns, levels and classes.

Each size is about three times the one before. The last part compares sparse tables of neighbouring widths.
"""

import argparse
import tracemalloc
from collections.abc import Iterator
from typing import Any

import harness
import numpy as np
import scipy.sparse as sp

import csovo_numba as cs

USUAL = {"rows": 10_000, "columns": 20, "levels": 0, "classes": 4}
SIZES = {
    "rows": [2000, 6000, 20_000, 60_000, 200_000],
    "columns": [5, 15, 50, 150, 500],
    "levels": [10, 30, 100, 300, 1000],
    "classes": [2, 6, 20, 60, 200],
}
NEW_ROWS = 2000


def table(kind: str, rows: int, columns: int, levels: int, classes: int) -> tuple[Any, np.ndarray]:
    """Round clusters suit a kernel machine, and steps in two columns suit trees. A tenth of the labels are noise."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows + NEW_ROWS, columns))
    if kind == "clusters":
        cluster = rng.integers(5 * classes, size=len(X))
        X += 5 / columns**0.5 * rng.normal(size=(5 * classes, columns))[cluster]
        y = cluster % classes
    else:
        y = (X[:, 0] + 1.5 * (X[:, 1] > 0)).argsort().argsort() * classes // len(X)
    y = np.where(rng.random(len(y)) < 0.1, rng.integers(classes, size=len(y)), y)
    if levels:
        level = np.where(rng.random(len(y)) < 0.3, y, 0) + classes * rng.integers(1 + levels // classes, size=len(y))
        X = np.column_stack([X, rng.permutation(levels)[level % levels]])
    return X, y


def words(kind: str, width: int, rows: int = 20_000) -> tuple[Any, np.ndarray]:
    """Each row fills twenty columns, mostly early ones. The class goes by their sum, or by whether two differ."""
    rng = np.random.default_rng(0)
    rows += NEW_ROWS
    columns = (width ** rng.random(20 * rows)).astype(int)
    X = sp.csr_array((np.ones(len(columns)), (np.arange(rows).repeat(20), columns)), shape=(rows, width)).sign()
    if kind == "sum":
        score = X @ rng.normal(size=width) + rng.normal(size=rows) / 2
        return X, 1 * (score > np.median(score))
    return X, (X[:, [2, 3]].sum(axis=1) + (rng.random(rows) < 0.05)).astype(int) % 2


def measure(model: Any, X: Any, y: np.ndarray) -> Iterator[Any]:
    """Seconds, peak MiB, the cost on new rows, and the learners."""
    tracemalloc.start()
    seconds = harness.timed(model.fit, X[:-NEW_ROWS], y[:-NEW_ROWS])[0]
    yield from (seconds, tracemalloc.get_traced_memory()[1] / 2**20)
    tracemalloc.stop()
    yield -model.score(X[-NEW_ROWS:], y[-NEW_ROWS:])
    learners = model.learner_ if isinstance(model.learner_, list) else [model.learner_]
    yield ", ".join(dict.fromkeys(type(learner).__name__ for learner in learners))


def lines(method: Any, part: str, graded: bool) -> Iterator[list[Any]]:
    for size in SIZES.get(part, [100, 1024, 1025, 10_000, 100_000]):
        line = [f"{size:,}"]
        for kind in ("sum", "differ") if part == "sparse" else ("clusters", "steps"):
            shape = USUAL | {part: size}
            X, y = words(kind, size) if part == "sparse" else table(kind, **shape)
            model = method(cost_matrix=cs.costs.absolute(y.max() + 1) if graded else None, n_jobs=1)
            line += measure(model.set_params(categorical=[X.shape[1] - 1] if part == "levels" else None), X, y)
        yield line


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--method", default="CSOVO")
    parser.add_argument("--parts", nargs="+", default=[*SIZES, "sparse"])
    parser.add_argument("--graded", action="store_true", help="a mistake costs the distance between the classes")
    args = parser.parse_args()
    harness.warm_up()
    for part in args.parts:
        first, second = ("sum", "differ") if part == "sparse" else ("clusters", "steps")
        header = [part, f"{first}, s", "MiB", "cost", "learner", f"{second}, s", "MiB", "cost", "learner"]
        harness.table(header, lines(getattr(cs, args.method), part, args.graded))


if __name__ == "__main__":
    main()
