"""The defaults where they are likeliest to do harm: rare classes, rare costs and heavy tails.

Each case knows its new rows' expected costs, so a figure is free of the luck of those rows. It is the cost paid,
over that of the best constant answer of the training rows, and is a mean over the seeds.
"""

import argparse
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import harness
import numpy as np

import csovo_numba as cs

N_NEW = 5000


class Draw(NamedTuple):
    X: np.ndarray
    y: np.ndarray | None
    costs: np.ndarray
    expected: np.ndarray  # each answer's cost, given X
    matrix: np.ndarray | None = None


Case = Callable[[int, np.random.Generator], Draw]


def sigmoid(logit: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-logit))


def rare_class(share: float, ratio: float, shift: float, n_rows: int, rng: np.random.Generator) -> Draw:
    """Two Gaussians in ten dimensions. Missing the rare one costs `ratio` false alarms."""
    y = rng.permutation(np.arange(n_rows) < n_rows * share) * 1
    X = rng.normal(size=(n_rows, 10)) + shift * y[:, None]
    chance = sigmoid(np.log(share / (1 - share)) + shift * X.sum(axis=1) - 5 * shift**2)
    matrix = np.array([[0, 1], [ratio, 0]])
    return Draw(X, y, matrix[y], np.column_stack([1 - chance, chance]) @ matrix, matrix)


def timeouts(share: float, penalty: float, signal: float, n_rows: int, rng: np.random.Generator) -> Draw:
    """The quickest of three solvers sometimes times out. With a signal, a column tells where that is likelier."""
    X = rng.normal(size=(n_rows, 5))
    usual = np.column_stack([np.ones(n_rows), 3 + 0.3 * X[:, 0], 3 - 0.3 * X[:, 0]])
    chance = sigmoid(np.log(share) + signal * X[:, 1] - signal**2 / 2)
    first = np.eye(3)[0] * penalty
    return Draw(X, None, usual + np.outer(rng.random(n_rows) < chance, first), usual + np.outer(chance, first))


def runtimes(n_answers: int, spread: float, signal: float, n_rows: int, rng: np.random.Generator) -> Draw:
    """Log-normal times. The solver with the lowest median has the longest tail, and the highest mean."""
    X = rng.normal(size=(n_rows, 5))
    sigma = np.linspace(spread, 0.3, n_answers)
    expected = np.linspace(1.5, 1, n_answers) * np.exp(signal * X[:, :n_answers] - signal**2 / 2)
    return Draw(X, None, expected * rng.lognormal(-(sigma**2) / 2, sigma, expected.shape), expected)


def fraud(share: float, spread: float, signal: float, n_rows: int, rng: np.random.Generator) -> Draw:
    """A missed fraud costs its log-normal amount, which is a column of X. A check costs the mean loss."""
    X = rng.normal(size=(n_rows, 6))
    X[:, 0] = rng.lognormal(4, spread, n_rows)
    chance = sigmoid(np.log(share) + signal * (X[:, 1] + X[:, 2]) / 2**0.5 - signal**2 / 2)
    y = (rng.random(n_rows) < chance) * 1
    fee = np.full(n_rows, share * np.exp(4 + spread**2 / 2))
    return Draw(X, y, np.column_stack([y * X[:, 0], fee]), np.column_stack([chance * X[:, 0], fee]))


def cases() -> Iterator[tuple[partial[Draw], int]]:
    """Each with its number of training rows."""
    for settings in product((0.5, 0.1, 0.01, 0.001), (1, 10, 100, 1000, 1e5, 1e7), (0, 0.2, 0.6, 1.5)):
        yield partial(rare_class, *settings), 4000
    for n_rows, share in ((500, 0.02), (3000, 0.002), (3000, 0.01), (3000, 0.05)):
        for settings in product((10, 100, 1000, 1e4, 1e7), (0, 2)):
            yield partial(timeouts, share, *settings), n_rows
    for n_rows, *settings in product((500, 3000), (2, 4), (1, 2), (0, 0.5)):
        yield partial(runtimes, *settings), n_rows
    for n_rows, *settings in product((1000, 6000), (0.01, 0.05), (1, 2), (0, 2)):
        yield partial(fraud, *settings), n_rows


def over_constant(method: str, n_seeds: int, case: Case, n_rows: int) -> float:
    paid = constant = 0.0
    for seed in range(n_seeds):
        rng = np.random.default_rng(seed)
        old, new = case(n_rows, rng), case(N_NEW, rng)
        model: Any = eval(method, {name: getattr(cs, name) for name in cs.__all__}).set_params(
            cost_matrix=old.matrix, n_jobs=1
        )
        model.fit(old.X, old.y, costs=old.costs if old.matrix is None else None)
        paid += new.expected[np.arange(N_NEW), model.predict(new.X)].mean()
        constant += new.expected[:, old.costs.mean(axis=0).argmin()].mean()
    return paid / constant


def sweep(methods: list[str], kinds: list[str], n_seeds: int, n_jobs: int, show_all: bool) -> None:
    chosen = [(case, n_rows) for case, n_rows in cases() if case.func.__name__ in kinds]
    with ProcessPoolExecutor(n_jobs) as pool:
        figures = [list(pool.map(partial(over_constant, method, n_seeds), *zip(*chosen))) for method in methods]
    rows = [[case.func.__name__, f"{case.args}, {n_rows} rows", *row] for (case, n_rows), *row in zip(chosen, *figures)]
    harness.table(["kind", "case", *methods], [row for row in rows if show_all or max(row[2:]) > 1.02])
    summary = []
    for kind in kinds:
        own = np.array([row[2:] for row in rows if row[0] == kind])
        summary += [[kind, "the worst", *own.max(axis=0)], [kind, "the mean", *own.mean(axis=0)]]
    harness.table(["kind", "case", *methods], summary)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=["CSOVO()", "MinimumRisk()", "CostSensitiveCV()"])
    parser.add_argument("--kinds", nargs="+", default=["rare_class", "timeouts", "runtimes", "fraud"])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--all", action="store_true", help="show every case, not only those above 1.02")
    options = parser.parse_args()
    sweep(options.methods, options.kinds, options.seeds, options.jobs, options.all)
