"""What boosting and forests share: bins, blanks, categories and settings."""

import numpy as np
import pytest
import scipy.sparse as sp

import csovo_numba as cs
from csovo_numba._features.batch import Batch
from csovo_numba._features.bins import BinnedView

from common import MATRIX, TREE_LEARNERS, agreement, blobs, each


@each("n_bins", [2, 7, 64, 255])
def test_bins_are_numpys_and_finest_in_the_tails(n_bins):
    rng = np.random.default_rng(0)
    X = np.column_stack([1.7e9 + rng.random(5000), rng.lognormal(0, 9, 5000), np.arange(5000) % 5, rng.random(5000)])
    X[:4000, 3], X[::7, 1] = 0.5, np.nan
    model = cs.CSOVO(cs.RandomForest(1, n_bins=n_bins)).fit(X, np.arange(5000) % 2)
    bins = model._model.decoder.scorer.encoding
    codes = bins.encode(Batch(model._same_table(model._model, X)))
    for column, edges, found in zip(X.T, bins.edges, codes.T):
        assert np.array_equal(found, np.where(np.isnan(column), 0, 1 + np.searchsorted(edges, column)))
    assert codes.max(axis=0)[:3].tolist() == [n_bins, n_bins, min(5, n_bins)]
    counts = np.bincount(codes[:, 0])[1:]
    assert counts.max() < 1.6 * 5000 / n_bins + 1 and max(counts[0], counts[-1]) < 2.5 * 5000 / n_bins**2 + 2
    assert n_bins < 64 or np.count_nonzero(codes[:, 3] == codes[0, 3]) == 4000  # the common value has its own bin


@each("learner", TREE_LEARNERS)
def test_only_the_order_of_a_columns_values_matters(learner):
    X, y = blobs(300)
    plain, warped = (cs.CSOVO(learner).fit(form, y).decision_function(form) for form in (X, np.exp(9 * X)))
    assert np.array_equal(plain, warped)


@each("learner", [cs.GradientBoosting(1, learning_rate=1, n_leaves=2, column_share=1), cs.RandomForest(9)])
def test_one_split_parts_blanks_or_any_set_of_levels(learner):
    rng = np.random.default_rng(0)
    level, amount = rng.integers(100, size=3000), rng.normal(size=3000)
    y = (rng.random(100) < 0.5)[level]
    assert agreement(cs.CSOVO(learner, categorical=[0]).fit(level[:, None], y).predict(level[:, None]), y) == 1
    X = np.where(y, np.nan, amount)[:, None]
    assert agreement(cs.CSOVO(learner).fit(X, y).predict(X), y) == 1


@each("learner", TREE_LEARNERS)
def test_new_levels_and_first_blanks_go_with_the_most_rows(learner):
    X, y = {"shop": ["a"] * 90 + ["b"] * 30 + ["c"] * 30}, [1] * 90 + [0] * 60
    assert cs.CSOVO(learner).fit(X, y).predict({"shop": ["new", "b"]}).tolist() == [1, 0]
    for sign in (1, -1):
        model = cs.CSOVO(learner).fit(sign * np.arange(150.0)[:, None], y)
        with pytest.warns(cs.InputWarning, match="blank"):
            assert model.predict([[np.nan]]).tolist() == [1]
    with pytest.raises(ValueError, match="X contains inf at row 1"):
        model.predict([[0], [-np.inf]])


def test_columns_of_random_levels_do_little_harm():
    (X, y), (new, truth) = blobs(1500, gap=1.5), blobs(6000, gap=1.5, seed=1)
    ids = np.random.default_rng(2).integers(150, size=(7500, 4))
    clean = -cs.CSOVO(cs.GradientBoosting()).fit(X, y).score(new, truth)
    model = cs.CSOVO(cs.GradientBoosting(), categorical=[4, 5, 6, 7]).fit(np.hstack([X, ids[:1500]]), y)
    assert -model.score(np.hstack([new, ids[1500:]]), truth) < 1.06 * clean


@each("learner", [cs.GradientBoosting(), cs.RandomForest(50)])
@each("share", [0, 0.002])
def test_columns_that_never_or_hardly_vary_do_no_harm(learner, share):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=1200), rng.random((1200, 200)) < share])
    assert -cs.CSOVO(learner).fit(X[:600], X[:600, 0] > 0.6).score(X[600:], X[600:, 0] > 0.6) < 0.04


@pytest.mark.parametrize(
    ("learner", "factor"), [(None, 1e3), (None, 1e4), (cs.GradientBoosting(), 1e3), (cs.RandomForest(50), 1e4)]
)
def test_one_dear_row_spares_the_others(learner, factor):
    (X, y), (new, truth) = blobs(600, gap=4), blobs(600, gap=4, seed=1)
    for row in range(3):
        costs = 1 - np.eye(3)[y]
        costs[row] *= factor
        model = cs.CSOVO(learner).fit(X, costs=costs)
        assert agreement(model.predict(new), truth) > 0.9 and model.predict(X)[row] == y[row]


def test_a_dozen_rows_are_enough():
    X = np.arange(12.0)[:, None]
    assert cs.CSOVO(cs.GradientBoosting()).fit(X, X[:, 0] > 5).predict([[1], [10]]).tolist() == [False, True]


def test_nystroem_refuses_trees():
    with pytest.raises(ValueError, match="do not suit trees"):
        cs.CSOVO(cs.Nystroem(cs.RandomForest())).fit(*blobs())


def test_rounds_folds_and_candidates_share_the_bins(monkeypatch):
    fits, fit = [], BinnedView.fit
    monkeypatch.setattr(BinnedView, "fit", lambda view, views: fits.append(view) or fit(view, views))
    candidates = [method(learner) for method in (cs.FilterTree, cs.MinimumRisk) for learner in TREE_LEARNERS]
    cs.CostSensitiveCV(candidates=candidates, cost_matrix=MATRIX).fit(*blobs())
    assert len(fits) == 1


@each("learner", TREE_LEARNERS)
def test_sparse_rows(learner):
    X, y = blobs()
    X = X.clip(0)
    dense, sparse = (cs.CSOVO(learner).fit(form(X), y).decision_function(form(X)) for form in (np.array, sp.csr_array))
    assert np.array_equal(dense, sparse)
    with pytest.raises(ValueError, match="X is sparse with 2,000 columns, but trees take at most 1,024"):
        cs.CSOVO(learner).fit(sp.eye(150, 2000), y)


@each("learner", TREE_LEARNERS)
def test_each_bad_setting_is_named(learner):
    for name in learner.get_params():
        too_low = -1 if name == "n_differences" else 0
        for bad in (
            too_low,
            -1,
            "many",
            np.nan,
            *([256] if name == "n_bins" else []),
            *([1.5] if name != "l2" else []),
        ):
            with pytest.raises(ValueError, match=f"^{name} must"):
                cs.CSOVO(learner._with(**{name: bad})).fit(*blobs())
