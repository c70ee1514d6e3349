"""`GradientBoosting`: its losses and steps against NumPy, its stopping, and its steadiness."""

import numpy as np
import pytest
from scipy.special import expit, log_softmax, softmax

import csovo_numba as cs
from csovo_numba._features.batch import Batch
from csovo_numba._learners.trees.losses import logistic, multinomial, multinomial_loss
from csovo_numba._runtime.arrays import read_only

from common import agreement, blobs, each, peak_bytes


def flat(table):
    return np.append(table, np.zeros(16)).astype(np.float32)


def n_trees(model):
    return model._model.decoder.sole_scorer().inner.n_trees


@each("width", [1, 5, 21])
def test_the_losses_and_their_derivatives(width):
    rng = np.random.default_rng(0)
    signed, scores = rng.normal(size=(2, 37, width)) * np.array([1, 4])[:, None, None]
    slopes, curvatures = flat(0 * scores), flat(0 * scores)
    logistic(flat(signed), flat(scores), slopes, curvatures, True)
    assert slopes == pytest.approx(flat(abs(signed) * np.logaddexp(0, -np.sign(signed) * scores)), abs=1e-4)
    logistic(flat(signed), flat(scores), slopes, curvatures, False)
    assert slopes == pytest.approx(flat(signed * expit(-np.sign(signed) * scores)), abs=1e-5)
    assert curvatures == pytest.approx(flat(abs(signed) * expit(scores) * expit(-scores)), abs=1e-5)

    mass, chances = abs(signed), softmax(scores, axis=1)
    expected = mass.sum(axis=1, keepdims=True) * chances
    loss = multinomial_loss(flat(mass), flat(scores), width, np.arange(0, 37, 2, dtype=np.uint32))
    assert loss == pytest.approx(-(mass * log_softmax(scores, axis=1))[::2].sum(), rel=1e-5, abs=1e-4)
    multinomial(flat(mass), flat(mass.sum(axis=1).repeat(width)), flat(scores), slopes, curvatures, width)
    assert slopes[:-16] == pytest.approx((mass - expected).ravel(), abs=1e-4)
    assert curvatures[:-16] == pytest.approx((expected * (1 - chances)).ravel(), abs=1e-4)


def test_each_problem_converges_to_its_weighted_log_odds():
    rng = np.random.default_rng(0)
    cell, costs = np.arange(400) % 4, rng.exponential(size=(400, 5))
    costs[np.arange(400), cell] /= 3
    learner = cs.GradientBoosting(150, learning_rate=0.5, l2=1e-3, n_folds=None)
    scorer = cs.CSOVO(learner).fit(cell[:, None], costs=costs)._model.decoder.scorer.inner
    margins = scorer.scores(Batch(read_only(np.uint8([[1], [2], [3], [4]]))))
    first, second = np.triu_indices(5, 1)
    signed = (costs[:, second] - costs[:, first]).reshape(100, 4, -1)
    assert margins == pytest.approx(np.log(signed.clip(0).sum(axis=0) / (-signed).clip(0).sum(axis=0)), abs=1e-3)


@each("k", [2, 4])
def test_probabilities_converge_to_the_weighted_shares(k):
    rng = np.random.default_rng(0)
    cell, y, weight = np.arange(300) % 3, rng.integers(k, size=300), rng.uniform(1, 9, 300)
    model = cs.MinimumRisk(cs.GradientBoosting(150, learning_rate=0.5, l2=1e-3, n_folds=None), classes=range(k + 1))
    mass = np.bincount(cell * (k + 1) + y, weight, 3 * (k + 1)).reshape(3, -1)
    chances = model.fit(cell[:, None], y, sample_weight=weight).predict_proba([[0], [1], [2]])
    assert chances == pytest.approx(mass / mass.sum(axis=1, keepdims=True), abs=1e-3) and not chances[:, k].any()


def test_it_stops_at_once_on_noise_and_later_on_a_signal():
    noise, signal = (n_trees(cs.CSOVO(cs.GradientBoosting()).fit(*blobs(600, gap=gap))) / 4 for gap in (0, 2))
    assert noise < 10 < signal < 300
    assert n_trees(cs.CSOVO(cs.GradientBoosting(7, n_folds=None)).fit(*blobs(600, gap=0))) == 7


@each("method", [cs.CSOVO, cs.MinimumRisk])
@each("n_rare", [1, 3, 12])
def test_a_few_dear_rows_of_noise_leave_the_best_constant(method, n_rare):
    X = np.random.default_rng(n_rare).normal(size=(4000, 5))
    y = (np.arange(2000) < n_rare) * 1
    model = method(cs.GradientBoosting(), cost_matrix=[[0, 1], [1000, 0]]).fit(X[:2000], y)
    alarms = model.predict(X[2000:]).mean()
    paid = alarms * (2000 - n_rare) + (1 - alarms) * 1000 * n_rare
    assert paid < 1.25 * min(2000 - n_rare, 1000 * n_rare)


def test_a_class_of_a_few_rows_is_learnt_where_it_stands_apart():
    X, y = blobs(600, gap=4)
    X[:6], y[:6] = X[:6] + 20, 3
    matrix = (1 - np.eye(4)) * np.array([1, 1, 1, 100])[:, None]
    predicted = cs.CSOVO(cs.GradientBoosting(), cost_matrix=matrix).fit(X, y).predict(X)
    assert (predicted[:6] == 3).all() and agreement(predicted, y) > 0.9


def test_the_scale_of_the_weights_changes_nothing():
    X, y = blobs(300)
    plain, heavy = (cs.CSOVO(cs.GradientBoosting(20)).fit(X, y, sample_weight=np.full(300, w)) for w in (1, 2.0**70))
    assert np.array_equal(plain.decision_function(X), heavy.decision_function(X))


@each("n_folds", [None, 2])
@each("n_classes", [2, 9])
def test_shards_give_the_same_model_on_any_number_of_threads(n_folds, n_classes, monkeypatch):
    X, y = blobs(6000, n_classes, 40, gap=1)
    learner = cs.GradientBoosting(8, n_folds=n_folds, row_share=1)
    whole = cs.MinimumRisk(learner).fit(X, y).predict_proba(X)
    monkeypatch.setattr("csovo_numba._learners.trees.booster.SHARD_ROWS", 400)
    one, six = (cs.MinimumRisk(learner, n_jobs=n_jobs).fit(X, y).predict_proba(X) for n_jobs in (1, 6))
    assert np.array_equal(one, six) and np.median(abs(one - whole)) < 1e-5


def test_trees_of_more_leaves_than_a_byte_can_number():
    X = np.random.default_rng(0).integers(25, size=(4000, 2))
    y = np.random.default_rng(1).integers(2, size=(25, 25))[X[:, 0], X[:, 1]]
    learner = cs.GradientBoosting(1, learning_rate=1, n_leaves=600, min_rows=1, l2=1e-3, row_share=1, n_folds=None)
    model = cs.MinimumRisk(learner).fit(X, y)
    assert len(model._model.decoder.sole_scorer().inner.values) > 256 and agreement(model.predict(X), y) > 0.97


@each("time", [None, 0])
def test_a_problem_of_pure_noise_gets_no_trees_while_another_learns(time):
    rng = np.random.default_rng(0)
    X, new = rng.normal(size=(2, 3000, 4))
    costs = np.column_stack([1 + 1000 * (rng.random(3000) < 0.01), 3 + X[:, 1] / 3, 3 - X[:, 1] / 3])
    answers = cs.CSOVO(cs.GradientBoosting(), time=time).fit(X, costs=costs).predict(new)
    assert agreement(answers, 1 + (new[:, 1] > 0)) > 0.98


def test_100_classes_are_boosted_within_the_budget(monkeypatch):
    monkeypatch.setattr("csovo_numba._learners.trees.trainer.ROUND_BYTES", 1 << 23)
    X, y = blobs(1000, 100, 4, gap=8)
    model = cs.CSOVO(cs.GradientBoosting(4, learning_rate=1, min_rows=2, n_folds=None))
    assert peak_bytes(lambda: model.fit(X, y)) < 1000 * 4950 * 4
    assert agreement(model.predict(X), y) > 0.5
