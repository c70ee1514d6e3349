"""From an export of typed money, text dates and short text to numbers, beside skrub's `TableVectorizer`. One thread."""

import harness  # isort: skip

import argparse
from typing import Any

import numpy as np
import pandas as pd
from skrub import TableVectorizer

import csovo_numba as cs
from csovo_numba._runtime.workers import Workers


def export(n_rows: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Nearly every date and note is distinct. The label depends on all three columns, so that none is left out."""
    rng = np.random.default_rng(0)
    amount = rng.lognormal(6, 1.5, n_rows)
    when = pd.Timestamp("2022") + pd.to_timedelta(rng.integers(3 * 365 * 86400, size=n_rows), "s")
    vocabulary = np.array(["".join(rng.choice(list("abcdefghiklmnoprstuw"), rng.integers(3, 9))) for _ in range(5000)])
    words = (rng.zipf(1.2, (n_rows, 6)) - 1) % len(vocabulary)
    score = np.log(amount) - 6 + (when.day_of_week >= 5) + (when.hour < 6) + (words % 7 == 1).sum(axis=1)
    columns = {
        "amount": [f"${value:,.2f}" for value in amount],
        "opened": when.strftime("%d/%m/%Y %H:%M:%S"),
        "note": [" ".join(row) for row in vocabulary[words].tolist()],
    }
    return pd.DataFrame(columns), np.asarray(score + rng.logistic(size=n_rows) > 2)


def ours(X: pd.DataFrame, y: np.ndarray) -> Any:
    """All that `fit` does before a learner starts, which includes learning from the words."""
    model = cs.CSOVO()
    return model._job_on(*model._read(X, y, None, None, None), Workers(1))


def theirs(X: pd.DataFrame, y: np.ndarray) -> Any:
    return TableVectorizer().fit_transform(X, y)


arguments = argparse.ArgumentParser(description=__doc__)
arguments.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
ours(*export(2000))  # to compile
rows = []
for n_rows in arguments.parse_args().rows:
    X, y = export(n_rows)
    characters = sum(int(X[name].str.len().sum()) for name in X)
    seconds = [harness.timed(read, X, y, repeats=1)[0] for read in (ours, theirs)]
    megabytes = harness.peak_bytes(ours, X, y) / 1e6
    rows.append([f"{n_rows:,}", f"{characters:,}", *seconds, seconds[0] / seconds[1], megabytes])
harness.table(["rows", "characters", "s, ours", "s, skrub", "ratio", "peak MB, ours"], rows)
