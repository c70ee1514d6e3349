"""`RandomForest`: its leaves, its size, and its out-of-bag scores."""

import numpy as np
import pytest

import csovo_numba as cs
from csovo_numba._learners.trees import forest

from common import MATRIX, agreement, blobs, each, peak_bytes


def test_a_margin_is_the_mean_signed_weight_of_like_rows():
    rng = np.random.default_rng(0)
    cell, costs, weight = np.arange(900) % 3, rng.exponential(size=(900, 2)), rng.uniform(1, 3, 900)
    costs[:, 0] += cell - 1
    model = cs.CSOVO(cs.RandomForest(400)).fit(cell[:, None], costs=costs, sample_weight=weight)
    gaps = costs[:, 0] - costs[:, 1]
    expected = np.bincount(cell, weight * gaps) / np.bincount(cell, weight) / np.average(abs(gaps), weights=weight)
    assert model.decision_function([[0], [1], [2]]) == pytest.approx(expected, abs=0.01)


def test_100_classes_need_100_values_in_a_leaf():
    X, y = blobs(1000, 100, 4, gap=8)
    model = cs.CSOVO(cs.RandomForest(10))
    assert peak_bytes(lambda: model.fit(X, y)) < 1000 * 4950 * 4 / 2
    assert model._model.decoder.scorer.inner.forest.trees.values.shape[1] == 100
    assert agreement(model.predict(X), y) > 0.9


@each("method", [cs.CSOVO, cs.FilterTree, cs.MinimumRisk])
def test_out_of_bag_costs_stand_in_for_folds(method, monkeypatch):
    (X, y), new = blobs(1500, gap=1), blobs(6000, gap=1, seed=1)
    grown, grow = [], forest.grow_bagged
    monkeypatch.setattr(forest, "grow_bagged", lambda *arguments: grown.append(1) or grow(*arguments))
    search = cs.CostSensitiveCV(candidates=[method(cs.RandomForest())], cost_matrix=MATRIX).fit(X, y)
    assert len(grown) == {cs.MinimumRisk: 1, cs.CSOVO: 2, cs.FilterTree: 3}[method]  # one a round, one for chances
    reported, error = search.cv_results_["mean_cost"][0], search.cv_results_["standard_error"][0]
    assert abs(reported + search.score(*new)) < 2.5 * error and -search.score(X, y) < reported - 5 * error


def test_no_class_that_occurs_gets_the_chance_0():
    X, y = blobs(gap=20)
    chances = cs.MinimumRisk(cs.RandomForest(), classes=range(4)).fit(X, y).predict_proba(X)
    assert chances[:, :3].min() > 0 and not chances[:, 3].any() and chances[np.arange(150), y].mean() > 0.9
