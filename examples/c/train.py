"""Fit a model of loans, write it as C, and let `main.c` decide on new applications with no Python.

The loans are made up. It needs a C compiler called `cc`.
"""

import subprocess
import tempfile
from pathlib import Path

import numpy as np

from csovo_numba import GradientBoosting, MinimumRisk

rng = np.random.default_rng(0)
n = 4000
applied = np.datetime64("2024-01-01T00:00") + rng.integers(365 * 24 * 60, size=n)
loans = {
    "amount": rng.lognormal(8.5, 0.7, n).round(),
    "score": np.where(rng.random(n) < 0.1, np.nan, rng.normal(650, 60, n).round()),
    "job": rng.choice(["employed", "self-employed", "retired"], n),
    "applied": applied.astype(str),
}
at_night = applied.astype("M8[h]").astype(np.int64) % 24 < 5
odds = (600 - np.nan_to_num(loans["score"], nan=620)) / 40 + (loans["job"] == "self-employed") + 2 * at_night - 1.5
outcome = np.where(odds + rng.logistic(size=n) > 0, "bad", "good")
costs = {
    "bad": {"accept": 0.75 * loans["amount"], "reject": 0, "review": 400},
    "good": {"accept": 0, "reject": 0.12 * loans["amount"], "review": 400},
}
model = MinimumRisk(GradientBoosting()).fit(loans, outcome, costs=costs)

with tempfile.TemporaryDirectory() as folder:
    source, program = Path(folder, "loans.c"), Path(folder, "decide")
    model.to_c(source)
    main = Path(__file__).with_name("main.c")
    subprocess.run(["cc", "-std=c99", "-O2", "-I", folder, main, source, "-o", program, "-lm"], check=True)
    print(subprocess.check_output([program], text=True), end="")
