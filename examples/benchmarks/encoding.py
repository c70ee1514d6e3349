"""From a pandas frame to features, beside scikit-learn's imputer, one-hot encoder and scaler. One thread."""

import harness  # isort: skip

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from csovo_numba import SGDSVM, KernelSVM
from csovo_numba._features.views import Views
from csovo_numba._runtime.workers import Workers
from csovo_numba._tables.raw import as_raw
from csovo_numba._tables.reading import first_table


def mixed_frame(n_rows: int, most_levels: int = 30) -> pd.DataFrame:
    """Eight columns of floats, half with blanks; three of counts, two of booleans, four of text, three categorical."""
    rng = np.random.default_rng(0)

    def levels(n_levels: int) -> pd.Categorical:
        codes = np.where(rng.random(n_rows) < 0.02, -1, rng.integers(n_levels, size=n_rows))
        return pd.Categorical.from_codes(codes, [f"level {level}" for level in range(n_levels)])

    columns: list[Any] = [rng.normal(size=n_rows) for _ in range(6)] + [rng.lognormal(0, 2, n_rows) for _ in range(2)]
    for column in columns[::2]:
        column[rng.random(n_rows) < 0.1] = np.nan
    columns += [rng.poisson(5, n_rows) for _ in range(3)]
    columns += [rng.random(n_rows) < 0.3 for _ in range(2)]
    columns += [pd.Series(np.asarray(levels(n_levels))) for n_levels in (3, 5, 10, most_levels)]
    columns += [levels(n_levels) for n_levels in (2, 7, 12)]
    return pd.DataFrame({f"x{position}": column for position, column in enumerate(columns)})


def ours(learner: Any, frame: pd.DataFrame) -> Any:
    """All that `fit` does to X before the learner starts."""
    workers = Workers(1)
    views = Views.of(first_table(as_raw(frame), None), np.ones(len(frame)), True, workers)
    return views.features(learner._abilities.view).whole(workers)


def theirs(frame: pd.DataFrame) -> Any:
    numeric = list(frame.select_dtypes(["number", "bool"]))
    return make_column_transformer(
        (make_pipeline(SimpleImputer(add_indicator=True), StandardScaler()), numeric),
        (OneHotEncoder(handle_unknown="ignore"), [name for name in frame if name not in numeric]),
    ).fit_transform(frame)


ENCODERS = {"for a linear learner": partial(ours, SGDSVM()), "for a kernel": partial(ours, KernelSVM()), "peer": theirs}

rows = []
for n_rows, most_levels in ((10**6, 30), (10**6, 100_000), (2 * 10**6, 100_000)):
    frame = mixed_frame(n_rows, most_levels)
    seconds = [harness.timed(encode, frame, repeats=2)[0] for encode in ENCODERS.values()]
    megabytes = [harness.peak_bytes(encode, frame) / 1e6 for encode in ENCODERS.values()]
    rows.append([f"{n_rows:,}", f"{most_levels:,}", *seconds, *megabytes])
harness.table(["rows", "most levels", *(f"{unit}, {name}" for unit in ("s", "peak MB") for name in ENCODERS)], rows)
