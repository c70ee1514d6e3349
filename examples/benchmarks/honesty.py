"""The cost that `CostSensitiveCV` reports for its choice, against its cost on fresh rows, on small noisy data."""

import harness
import numpy as np

import csovo_numba as cs

MATRIX = np.array([[0, 1, 4], [6, 0, 1], [9, 3, 0]])
N_SEEDS = 20


def noisy(n_rows: int, signal: float, seed: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng([seed, n_rows])
    y = rng.integers(3, size=n_rows)
    return rng.normal(size=(n_rows, 10)) + signal * np.eye(3, 10)[y], y


def reported_and_fresh(n_rows: int, signal: float, seed: int) -> tuple[float, float, float]:
    search = cs.CostSensitiveCV(cost_matrix=MATRIX, random_state=seed).fit(*noisy(n_rows, signal, seed))
    reported, error = (search.cv_results_[name][search.best_index_] for name in ("mean_cost", "standard_error"))
    return reported, error, -search.score(*noisy(20_000, signal, seed))


def main() -> None:
    rows = []
    for n_rows, signal in [(60, 0), (60, 1), (200, 0), (200, 1)]:
        reported, error, fresh = np.transpose([reported_and_fresh(n_rows, signal, seed) for seed in range(N_SEEDS)])
        gap, gap_error = harness.mean_and_error(fresh - reported)
        rows.append([n_rows, signal, reported.mean(), error.mean(), fresh.mean(), gap / error.mean(), gap / gap_error])
    gaps = ["gap, in its standard errors", "gap, in those of the mean gap"]
    harness.table(["rows", "signal", "reported", "its standard error", "fresh", *gaps], rows)


if __name__ == "__main__":
    main()
