"""Ordinal costs: grade red wine, where rating a wine too high costs 4 a grade and too low costs 1.

Data: Cortez, Cerdeira, Almeida, Matos and Reis (2009), doi:10.24432/C56S3T, CC BY 4.0.
"""

from pathlib import Path

import numpy as np

from csovo_numba import CSOVO, OneVsOne, costs, metrics

wines = np.loadtxt(Path(__file__).parent / "data" / "winequality-red.csv", delimiter=";", skiprows=1)
X, y = wines[:, :-1], wines[:, -1].astype(int)
train, test = np.split(np.random.default_rng(0).permutation(len(y)), [1200])

grades = [3, 4, 5, 6, 7, 8]
matrix = costs.absolute(len(grades), over=4, under=1)  # matrix[true class, answer]


def cost(rows: np.ndarray, predictions: np.ndarray) -> float:
    return metrics.mean_cost(y[rows], predictions, matrix, classes=grades)


constant = min(grades, key=lambda grade: cost(train, np.full(len(train), grade)))
answers = {
    "CSOVO": CSOVO(cost_matrix=matrix, classes=grades).fit(X[train], y[train]).predict(X[test]),
    "cost-blind OVO": OneVsOne().fit(X[train], y[train]).predict(X[test]),
    f"best constant ({constant})": np.full(len(test), constant),
}
print(f"Mean cost on {len(test)} held-out wines:")
for name, predictions in answers.items():
    print(f"  {name:<18} {cost(test, predictions):.3f}")
