"""How often the interval of `compare` on a simulated log holds the true saving, and how often noise shows one.

Each log has its own size, number of answers, logger, effects and kind of outcome. The logger leans on the columns that
drive the costs. The true saving is that of the method once fitted on the whole log, against the logger, on fresh rows.
"""

import argparse
import warnings
from pathlib import Path

import harness
import numpy as np

import csovo_numba as cs

N_FRESH = 20_000


def world(seed: int, n_rows: int, is_noise: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """X, each answer's expected cost, and the logger's chances. The first rows are the log's."""
    rng = np.random.default_rng([seed, 1])
    n_answers, X = rng.integers(2, 5), rng.normal(size=(n_rows + N_FRESH, 6))
    bent = np.column_stack([np.sign(X[:, :2]), np.sin(2 * X[:, 2]), X[:, 0] * X[:, 1] / 2, X[:, :3]])
    shape = bent.shape[1], n_answers
    effects = rng.normal(size=shape) * (rng.random(shape) < 0.4) * rng.choice([0.1, 0.3, 0.6])
    costs = (bent @ effects + bent @ rng.normal(size=(shape[0], 1)) / 2) * (not is_noise)
    leaning = np.exp(bent @ rng.normal(size=shape) * rng.choice([0, 0.3, 0.6]))
    chances = 0.8 * leaning / leaning.sum(axis=1, keepdims=True) + 0.2 / n_answers
    return X, 1 / (1 + np.exp(2 - costs)) if seed % 3 == 0 else costs, chances


def one_log(_: Path, seed: int, is_known: bool, is_noise: bool) -> dict[str, list[float]]:
    """For the method and for the best constant answer: the interval, and the true saving."""
    warnings.simplefilter("ignore", cs.InputWarning)
    rng = np.random.default_rng([seed, 2])
    n_rows = int(rng.choice([600, 1200, 2400]))
    X, costs, chances = world(seed, n_rows, is_noise)
    rows = np.arange(n_rows)
    taken = (chances[rows].cumsum(axis=1) > rng.random((n_rows, 1))).argmax(axis=1)
    expected = costs[rows, taken]
    paid = [rng.random(n_rows) < expected, expected + rng.normal(size=n_rows), expected + rng.exponential(size=n_rows)]
    log = cs.costs.logged(taken, paid[seed % 3], chances[rows, taken] if is_known else None)
    method = (cs.CSOVO if seed % 2 else cs.MinimumRisk)(n_jobs=1)
    savings = cs.compare(X[rows], costs=log, methods={"method": method}, n_jobs=1).against_baseline

    fresh = costs[n_rows:]
    as_logged = (fresh * chances[n_rows:]).sum(axis=1).mean()
    answers = {
        "method": method.fit(X[rows], costs=log).predict(X[n_rows:]),
        "best constant": cs.MinimumRisk([]).fit(X[rows], costs=log).predict(X[n_rows:]),
    }
    return {
        name: [savings[name].low, savings[name].high, as_logged - fresh[np.arange(N_FRESH), given].mean()]
        for name, given in answers.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--logs", type=int, default=500)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--results", type=Path, default=Path("results/log_intervals.jsonl"))
    args = parser.parse_args()
    kinds = [(is_known, is_noise) for is_noise in (False, True) for is_known in (True, False)]
    keys = [(seed, *kind) for seed in range(args.logs) for kind in kinds]
    results = harness.run_all(one_log, Path(), keys, args.results, args.jobs)
    rows = []
    for is_known, is_noise in kinds:
        own = [results[seed, is_known, is_noise] for seed in range(args.logs)]
        low, high, true = np.array([[each["method"], each["best constant"]] for each in own]).T
        has_figure = np.isfinite(low)
        holds = ((low <= true) & (true <= high) & has_figure).sum(axis=1) / has_figure.sum(axis=1)
        shares = *holds, (low > 0).any(axis=0).mean(), 1 - has_figure.mean()
        names = "noise" if is_noise else "signal", "known" if is_known else "estimated"
        rows.append([*names, *(f"{share:.1%}" for share in shares)])
    header = ["holds the method's saving", "the best constant's", "either is clear", "no figure"]
    harness.table(["outcomes", "propensities", *header], rows)


if __name__ == "__main__":
    main()
