"""`decisions.assign` on a million rows, against sorting them; and on many answers, against SciPy."""

import harness
import numpy as np
from scipy.optimize import linear_sum_assignment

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


def capacities() -> None:
    rows = []
    for name, table in tables().items():
        sorting, _ = harness.timed(np.argsort, table, axis=0, repeats=3)
        ours = [harness.timed(decisions.assign, table, capacity, repeats=3)[0] for capacity in CAPACITIES.values()]
        rows.append([name, sorting, *(seconds / sorting for seconds in ours)])
    harness.table(["table", "argsort, s", *CAPACITIES], rows)


def budgets() -> None:
    """A third of what the cheapest answers would spend, against the quicker of the two ways to sort the table."""
    rows = []
    prices = np.array([8.0, 4, 2, 1, 0])
    spends = [prices, prices * np.random.default_rng(1).lognormal(size=(N_ROWS, 5))]
    for name, table in tables().items():
        sorting = min(harness.timed(np.argsort, table, axis=axis, repeats=3)[0] for axis in (0, 1))
        ratios, gaps = [], []
        for spend in spends:
            budget = np.broadcast_to(spend, table.shape)[np.arange(N_ROWS), table.argmin(axis=1)].sum() / 3
            seconds, plan = harness.timed(decisions.assign, table, budget=budget, spend=spend, repeats=3)
            ratios.append(seconds / sorting)
            gaps.append(plan.gap / np.ptp(table, axis=1).mean())
        rows.append([name, sorting, *ratios, max(gaps)])
    harness.table(["table", "argsort, s", "a number for each answer", "a table", "gap over a mean row's range"], rows)


def many_answers() -> None:
    rng = np.random.default_rng(0)
    cases = {
        "uniform": (rng.random((1000, 1000)), 1),
        "urgency times delay": (rng.random((1000, 1)) * np.arange(1000), 1),
        "ten whole numbers": (rng.integers(10, size=(1000, 1000)).astype(float), 1),
        "uniform, half as many rows": (rng.random((500, 1000)), 1),
        "uniform, four places each": (rng.random((4000, 1000)), 4),
    }
    rows = []
    for name, (table, places) in cases.items():
        ours, plan = harness.timed(decisions.assign, table, dict.fromkeys(range(1000), places), repeats=3)
        theirs, cells = harness.timed(linear_sum_assignment, each_place := table.repeat(places, axis=1), repeats=3)
        assert np.isclose(plan.total_cost, each_place[cells].sum())
        rows.append([name, theirs, ours / theirs])
    harness.table(["1,000 answers", "SciPy, s", "our time over that"], rows)


if __name__ == "__main__":
    capacities()
    budgets()
    many_answers()
