"""`GradientBoosting(n_differences=...)`."""

import numpy as np
import pytest

import csovo_numba as cs

from common import agreement, each


def balances(n, seed):
    """The label is whether a balance rose, by a little beside its size. The second is in other units."""
    rng = np.random.default_rng(seed)
    before, change = rng.normal(size=n), rng.normal(size=n) / 10
    return np.column_stack([before, -1000 * (before + change), rng.normal(size=n)]), change > 0


def test_trees_see_what_sets_two_close_columns_apart(tmp_path):
    (X, y), (X_new, y_new) = balances(500, 0), balances(2000, 1)
    X[::50, 0] = np.nan
    cs.CSOVO(cs.GradientBoosting(n_differences=5)).fit(X, y).save(tmp_path / "model")
    model = cs.load(tmp_path / "model")
    assert (
        agreement(model.predict(X_new), y_new)
        > 0.93
        > 0.85
        > agreement(cs.CSOVO(cs.GradientBoosting()).fit(X, y).predict(X_new), y_new)
    )
    X_new[7, 1] = np.inf
    with pytest.raises(ValueError, match="inf at row 7, column 1"):
        model.predict(X_new)


@each("scale", [1e-100, 1, 1e100])
def test_columns_that_differ_or_are_copies_add_nothing(scale):
    X, y = balances(200, 0)
    X[:, 1] = X[:, 0]
    plain, wider = (cs.CSOVO(cs.GradientBoosting(20, n_differences=n)).fit(X * scale, y) for n in (0, 5))
    assert np.array_equal(plain.decision_function(X * scale), wider.decision_function(X * scale))
