"""The default `CSOVO()` where a default is likeliest to fail: rare, dear classes, and the limits of its rule."""

from itertools import product

import harness
import numpy as np

import csovo_numba as cs

SHARES, RATIOS, SHIFTS, N_SEEDS = (0.5, 0.1, 0.01, 0.001), (1, 10, 100, 1000), (0, 0.2, 0.6, 1.5), 5


def over_constant(share: float, ratio: float, shift: float, seed: int) -> float:
    """Two Gaussians in ten dimensions. The test rows are half of each, and are weighted back."""
    rng = np.random.default_rng(seed)
    y, y_test = (np.arange(4000) < 4000 * share) * 1, np.arange(4000) % 2
    X, X_test = (rng.normal(size=(4000, 10)) + shift * labels[:, None] for labels in (y, y_test))
    model = cs.CSOVO(cost_matrix=[[0, 1], [ratio, 0]], n_jobs=1).fit(X, y)
    paid = -model.score(X_test, y_test, sample_weight=np.where(y_test, share, 1 - share))
    return paid / min(1 - share, share * ratio)


def sweep() -> None:
    rows = []
    for share, ratio in product(SHARES, RATIOS):
        means = [np.mean([over_constant(share, ratio, shift, seed) for seed in range(N_SEEDS)]) for shift in SHIFTS]
        rows.append([share, ratio, *means])
    harness.table(["share", "cost ratio", *(f"shift {shift}" for shift in SHIFTS)], rows)
    print(f"\nThe highest mean cost over the best constant's: {max(max(row[2:]) for row in rows):.3f}")


def limits() -> None:
    rows = []
    for n_classes, sizes in ((5, (999, 1000, 16_384, 16_385)), (50, (12_700, 12_800))):
        X, y = harness.blobs(30_000, 32, n_classes)
        model = cs.CSOVO(cost_matrix=cs.costs.randomized_proportional(y), n_jobs=1)
        for n_rows in sizes:
            seconds = harness.timed(model.fit, X[:n_rows], y[:n_rows])[0]
            rows.append([n_classes, n_rows, model.learner_, seconds, -model.score(X[20_000:], y[20_000:])])
    harness.table(["K", "N", "learner", "fit, s", "cost"], rows)


if __name__ == "__main__":
    harness.warm_up()
    sweep()
    limits()
