"""What the benchmarks share: data, splits, timing, tables and resumable results.

Import it before NumPy: it limits BLAS and OpenMP to one thread, so that peers run on one too.
"""

import os

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(variable, "1")
os.environ.setdefault("NUMBA_NUM_THREADS", str(os.cpu_count()))  # or our default would obey the first of those

import argparse
import itertools
import json
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

import csovo_numba as cs
from csovo_numba.costs import randomized_proportional

PAPER_SETS = ["zoo", "glass", "vehicle", "vowel", "yeast", "segment", "dna", "pageblock", "satimage", "usps"]


def parser(description: str | None, splits: int, sets: Sequence[str] = ()) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("data", type=Path, help="a folder of NAME.npz files (see docs/performance.md)")
    arguments.add_argument("--splits", type=int, default=splits)
    if sets:
        arguments.add_argument("--sets", nargs="+", default=list(sets), metavar="NAME")
    return arguments


@dataclass(frozen=True)
class Split:
    X: Any
    y: np.ndarray
    X_test: Any
    y_test: np.ndarray
    matrix: np.ndarray

    def cost(self, predictions: np.ndarray) -> float:
        return float(self.matrix[self.y_test, predictions].mean())

    def mapped(self, center: np.ndarray, scale: np.ndarray) -> "Split":
        scale = np.where(scale > 1e-12, scale, 1)
        return replace(self, X=(self.X - center) / scale, X_test=(self.X_test - center) / scale)

    def standardised(self) -> "Split":
        return self.mapped(self.X.mean(axis=0), self.X.std(axis=0))

    def in_unit_box(self) -> "Split":
        low, high = self.X.min(axis=0), self.X.max(axis=0)
        return self.mapped((low + high) / 2, (high - low) / 2)


@cache
def load(folder: Path, name: str) -> tuple[Any, np.ndarray]:
    """Features and class numbers. "synthetic" is 50 overlapping Gaussian classes in 128 dimensions."""
    if name == "synthetic":
        return blobs(13_334, 128, 50)  # 10,000 training rows
    with np.load(folder / f"{name}.npz") as data:
        y = np.unique(data["y"], return_inverse=True)[1]
        if "X" in data:
            return data["X"].astype(np.float64), y
        from scipy.sparse import csr_matrix

        parts = data["data"].astype(np.float64), data["indices"], data["indptr"]
        return csr_matrix(parts, shape=tuple(data["shape"])).sorted_indices(), y


def blobs(n_rows: int, n_features: int, n_classes: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    centers = np.random.default_rng(0).normal(size=(n_classes, n_features)) * 3 / n_features**0.5
    rng = np.random.default_rng([1, seed])
    y = rng.integers(n_classes, size=n_rows)
    return centers[y] + rng.normal(size=(n_rows, n_features)), y


def train_and_test(n_rows: int, seed: int) -> list[np.ndarray]:
    return np.split(np.random.default_rng([2, seed]).permutation(n_rows), [3 * n_rows // 4])


def split(folder: Path, name: str, seed: int) -> Split:
    """A random 75/25 split, with its own draw of randomized proportional costs."""
    X, y = load(folder, name)
    train, test = train_and_test(len(y), seed)
    return Split(X[train], y[train], X[test], y[test], randomized_proportional(y, random_state=seed))


def timed(call: Callable[..., Any], *arguments: Any, repeats: int = 1, **named: Any) -> tuple[float, Any]:
    """The least wall time of some calls, and the last result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = call(*arguments, **named)
        times.append(time.perf_counter() - start)
    return min(times), result


def peak_bytes(call: Callable[..., Any], *arguments: Any) -> int:
    """The most memory that a call had allocated at once."""
    tracemalloc.start()
    call(*arguments)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def warm_up() -> None:
    """Compile, or load, whatever the default learners may need."""
    for n_classes in (2, 4):
        X, y = blobs(1200, 4, n_classes)
        for method in (cs.CSOVO, cs.MinimumRisk):
            for learner in (cs.KernelSVM(max_rows=600), cs.GradientBoosting(4), cs.RandomForest(2), None):
                method(learner).fit(X, y).predict(X)
        cs.CostSensitiveCV().fit(X, y).predict(X)


def geometric_mean(values: Iterable[float]) -> float:
    return float(np.exp(np.mean(np.log(list(values)))))


def with_means(rows: list[list]) -> list[list]:
    return [*rows, ["geometric mean", *map(geometric_mean, np.transpose([row[1:] for row in rows]))]]


def mean_and_error(values: Sequence[float]) -> tuple[float, float]:
    return float(np.mean(values)), float(np.std(values, ddof=1) / len(values) ** 0.5) if len(values) > 1 else np.nan


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print Markdown, ready for the docs."""

    def cell(value: Any) -> str:
        return (f"{value:.3g}" if abs(value) < 999 else f"{value:,.0f}") if isinstance(value, float) else str(value)

    print()
    for row in itertools.chain([header, ["---"] * len(header)], rows):
        print("| " + " | ".join(map(cell, row)) + " |", flush=True)


def logged(log: Path) -> dict[tuple, Any]:
    lines = log.read_text().splitlines() if log.exists() else []
    return {tuple(key): result for key, result in (json.loads(line) for line in lines if line.endswith("}]"))}


def run_all(task: Callable[..., Any], folder: Path, keys: Sequence[tuple], log: Path, jobs: int) -> dict[tuple, Any]:
    """`task(folder, *key)` for each key, in `jobs` processes. Results already in the log are not run again."""
    log.parent.mkdir(parents=True, exist_ok=True)
    done, pool = logged(log), ProcessPoolExecutor(jobs)
    try:
        futures = {pool.submit(task, folder, *key): key for key in keys if key not in done}
        for count, future in enumerate(as_completed(futures), 1):
            key = futures[future]
            done[key] = future.result()
            with log.open("a") as file:
                file.write("\n" + json.dumps([key, done[key]]))
            print(f"{count}/{len(futures)}", *key, file=sys.stderr, flush=True)
    finally:
        pool.shutdown(cancel_futures=True)
    return {key: done[key] for key in keys}
