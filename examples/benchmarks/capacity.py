"""`decisions.assign` on a million rows of five answers, against `np.argsort(table, axis=0)` on the same table."""

import harness
import numpy as np

from csovo_numba import decisions

N_ROWS = 1_000_000


def tables() -> dict[str, np.ndarray]:
    rng = np.random.default_rng(0)
    risk = rng.beta(0.5, 3, (N_ROWS, 1))
    along_risk = risk * [20, 8, 4, 1, 0] + [0, 1, 2, 4, 6]
    return {
        "uniform": rng.random((N_ROWS, 5)),
        "skewed": rng.lognormal(np.arange(5), 1, (N_ROWS, 5)),
        "along one risk": along_risk,
        "sorted by that risk": along_risk[risk[:, 0].argsort()],
        "ten whole numbers": rng.integers(10, size=(N_ROWS, 5)).astype(float),
    }


CAPACITIES = {
    "one limit": {0: 0.05},
    "four limits": {0: 0.05, 1: 0.1, 2: 0.1, 3: 0.2},
    "no spare place": dict.fromkeys(range(5), 0.2),
}


def main() -> None:
    rows = []
    for name, table in tables().items():
        sorting, _ = harness.timed(np.argsort, table, axis=0, repeats=3)
        ours = [harness.timed(decisions.assign, table, capacity, repeats=3)[0] for capacity in CAPACITIES.values()]
        rows.append([name, sorting, *(seconds / sorting for seconds in ours)])
    harness.table(["table", "argsort, s", *CAPACITIES], rows)


if __name__ == "__main__":
    main()
