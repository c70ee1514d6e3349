"""Calibration against known chances on imbalanced classes, and against its objective, written out case by case."""

from types import SimpleNamespace

import numpy as np
import pytest

import csovo_numba as cs
from csovo_numba._features.batch import Batch
from csovo_numba._learners.linear.rising import derivatives
from csovo_numba._probability.calibration import calibrate, least_chances
from csovo_numba._probability.chances import combine
from csovo_numba._probability.evidence import Labelled
from csovo_numba._runtime.workers import Workers

from cases import knowing, numbered


def labelled(labels, k, weight=None):
    weight = np.ones(len(labels)) if weight is None else weight
    return Labelled(np.arange(len(labels)), np.asarray(labels), weight, np.arange(k))


def normalised(logs):
    odds = np.exp(logs - logs.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def gaussians(rng, counts, distance=1.5):
    """Labels, and points about a centre for each class. A point times `distance` is its log-likelihood of each."""
    labels = np.repeat(np.arange(len(counts)), counts)
    return labels, rng.normal(size=(len(labels), len(counts))) + distance * np.eye(len(counts))[labels]


@pytest.mark.parametrize("counts", [(5700, 300), (5000, 800, 200)])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("knows_shares", [False, True])
def test_calibration_finds_the_true_chances_of_rare_classes(counts, weighted, knows_shares):
    """The source is twice too bold. Weights that go by the class change the shares, and so the truth."""
    rng, k = np.random.default_rng(0), len(counts)
    labels, points = gaussians(rng, counts)
    data = labelled(labels, k, rng.uniform(1, 3, len(labels)) / (1 + 2 * labels) if weighted else None)
    log_odds = 1.5 * points + np.log(data.mass)
    evidence = 2 * (log_odds if knows_shares else 1.5 * points)
    (weight,), offset = calibrate(evidence[None], np.array([0]), data, data.mass, Workers(1))
    chances, true = normalised(weight * evidence + offset), normalised(log_odds)
    assert weight == pytest.approx(0.5, abs=0.04)
    assert data.weight @ chances == pytest.approx(data.mass, rel=0.1)
    assert np.median(abs(np.log(chances / true)), axis=0).max() < 0.25


def test_a_source_that_is_wrong_or_blind_gets_no_say():
    rng = np.random.default_rng(1)
    labels, points = gaussians(rng, (1800, 200))
    other = gaussians(rng, (1800, 200))[1]
    data, evidence = labelled(labels, 2), np.array([1.5 * points, -other, rng.normal(size=points.shape)])
    sound, wrong, blind = calibrate(evidence, np.arange(3), data, data.mass, Workers(1)).weights
    assert sound == pytest.approx(1, abs=0.15) and wrong == 0 and 0 <= blind < 0.1


def objective(evidence, kinds, data, mass):
    """Minus the log-posterior of the sources' weights, followed by the offsets."""
    share = mass / mass.sum()
    counted = data.weight / data.weight.sum() / np.sqrt(share[data.labels])
    rare = counted * (1 - share[data.labels])
    counted /= np.average(counted, weights=rare)
    n_rare = counted @ (1 - share[data.labels])
    luck = 3 * np.clip(1 / n_rare - 1 / 20, 0, 1 - 1 / 20)
    say = np.array([1 / kinds.count(kind) / len(set(kinds)) for kind in kinds])
    # An offset is a multiple of the log share plus a part of its own, and both are Gaussian.
    spread = np.outer(np.log(share), np.log(share)) / 0.5 + np.eye(len(mass)) / 5

    def value(point):
        weights, offset = point[: len(kinds)], point[len(kinds) :]
        tilted = normalised(np.tensordot(weights, evidence, 1) + offset + np.log(share**-0.5))
        total = weights.sum()
        prior = 2.5 * say @ (weights / say - total) ** 2 + (0.1 + luck) * (total - 0.75) ** 2
        prior += offset @ np.linalg.solve(spread, offset)
        return prior / 2 - counted @ np.log(tilted[np.arange(len(tilted)), data.labels])

    return value


def slopes(function, point, step=1e-5):
    return np.array([function(point + move) - function(point - move) for move in step * np.eye(len(point))]) / step / 2


@pytest.mark.parametrize("counts", [(1, 0), (2, 1), (30, 2), (40, 9, 3), (150, 60, 30, 1)])
@pytest.mark.parametrize("kinds", [[0], [0, 1], [1, 0, 1, 1]])
def test_calibration_is_the_least_of_its_objective(counts, kinds):
    """It is convex, so it is least where no slope leads down but to a negative weight."""
    for seed, scale in enumerate([1, 1, 0.2, 4, 12, 1]):
        rng, k = np.random.default_rng(seed), len(counts)
        evidence = np.array([scale * rng.choice([-1, 1, 2]) * gaussians(rng, counts)[1] for _ in kinds])
        labels = np.repeat(np.arange(k), counts)
        data = labelled(labels, k, rng.uniform(0.2, 5, len(labels)) * [1, 1e-200, 1e200][seed % 3])
        mass = data.mass + data.weight.mean() * rng.random(k)  # training has more rows than are held out
        weights, offset = calibrate(evidence, np.array(kinds), data, mass, Workers(1))
        slope = slopes(objective(evidence, kinds, data, mass), np.append(weights, offset))
        is_held = np.append(weights == 0, np.zeros(k, bool)) & (slope > 0)
        assert weights.min() >= 0 and abs(slope[~is_held]).max() < 0.01 * max(1, scale)


def test_calibration_takes_newton_steps():
    """The derivatives agree with finite differences, so a few steps are enough."""
    rng = np.random.default_rng(0)
    labels, points = gaussians(rng, (20, 6, 2))
    terms, weight, truth = np.array([points, rng.normal(size=(28, 3))]), rng.random(28), np.eye(3, dtype=bool)[labels]

    def chances(point):
        return normalised(np.tensordot(point[:2], terms, 1) + point[2:])

    def gradient(point):
        return slopes(lambda at: -weight @ np.log(chances(at)[truth]), point)

    point = rng.normal(size=5)
    first, second = derivatives(terms, chances(point), truth * weight[:, None])
    assert np.allclose(first, gradient(point)) and np.allclose(second, slopes(gradient, point, 1e-3), atol=1e-5)
    steps, data = [], labelled(labels, 3, weight)
    calibrate(terms, np.arange(2), data, data.mass, SimpleNamespace(check=lambda: steps.append(1)))
    assert 2 <= len(steps) <= 5


def test_a_class_that_training_lacks_has_no_chance():
    labels, points = gaussians(np.random.default_rng(0), (20, 5))
    two, three = labelled(labels, 2), labelled(2 * labels, 3)
    weights, offset = calibrate(points[None], np.array([0]), two, two.mass, Workers(1))
    wider = calibrate(np.insert(points, 1, 9, axis=1)[None], np.array([0]), three, three.mass, Workers(1))
    assert np.allclose(wider.weights, weights) and np.allclose(wider.offset, np.insert(offset, 1, -np.inf))


@pytest.mark.parametrize("n_cases, mass", [(0, [3.0, 1.0]), (5, [5.0, 0.0])])
def test_with_nothing_to_learn_from_each_kind_of_source_has_the_same_say(n_cases, mass):
    data = labelled(np.zeros(n_cases, int), 2)
    weights, offset = calibrate(np.ones((3, n_cases, 2)), np.array([0, 1, 1]), data, np.array(mass), Workers(1))
    assert np.allclose(weights, [0.375, 0.1875, 0.1875]) and offset[0] == 0


@pytest.mark.parametrize(
    "counts, least",
    [
        ((10, 10), [1e-4, 1e-4]),
        ((91, 5, 4, 0), [1e-4, 1e-4, 1e-3, 0]),  # rare is under 5% of the rows
        ((1960, 20, 0, 19, 1), [5e-5, 5e-5, 0, 5e-4, 5e-4]),  # and under 20 rows
    ],
)
def test_the_least_chance_is_a_tenth_of_a_row_and_ten_times_that_for_a_rare_class(counts, least):
    """But it is at most 1 in 10,000 for a common class. Weights add no knowledge, so rows are counted."""
    labels = np.repeat(np.arange(len(counts)), counts)
    assert least_chances(labelled(labels, len(counts), 1.0 + 99 * labels)) == pytest.approx(least)


def test_the_least_chance_is_at_most_a_fifth_of_the_share():
    data = labelled([0, 0, 1, 1, 2], 3, np.array([1e5, 99_970, 5, 15, 10]))
    assert least_chances(data) == pytest.approx([1e-4, 2e-5, 1e-5])


def test_a_calibrated_model_rules_out_no_class_that_it_has_seen():
    """Each learner is sure of every row, and right. Calibrated evidence stops at -30, so a 0 is no surer than that."""
    y = np.arange(40) % 2
    learner = knowing(np.vstack([np.eye(2)[y], [1, 1e-3], [1, np.exp(-30)], [1, 0]]))
    model = cs.MinimumRisk([learner] * 2, standardize=False, n_folds=2).fit(numbered(40), y)
    chances = model.predict_proba(numbered(43))[40:, 1]
    assert chances[0] > chances[1] >= 0.999e-4 and chances[1] == pytest.approx(chances[2], rel=1e-9, abs=0)


def test_lifted_chances_sum_to_one_and_keep_above_the_least():
    logs, least = np.array([[0, -1, -2], [0, -800, -900], [-900, -3, 0.0]]), np.array([0.01, 0, 0.24])
    lifted = combine(Batch(numbered(3)), [logs + 1000], np.ones(1), np.zeros(3), False, least)
    assert np.allclose(lifted, 0.8 * normalised(logs) + 0.8 * least) and np.allclose(lifted.sum(axis=1), 1)


@pytest.mark.needs_jit
@pytest.mark.parametrize("learner", [cs.KernelSVM(), cs.RandomForest(100, min_rows=10)], ids=["kernel", "forest"])
def test_fitted_chances_are_near_the_true_ones_on_imbalanced_gaussians(learner):
    rng, shares = np.random.default_rng(0), np.array([0.85, 0.1, 0.05])
    (y, X), (_, new) = (gaussians(rng, np.rint(n * shares).astype(int)) for n in (2000, 4000))
    chances, true = cs.MinimumRisk(learner).fit(X, y).predict_proba(new), normalised(1.5 * new + np.log(shares))
    assert chances.mean(axis=0) == pytest.approx(shares, rel=0.15)
    assert (true * np.log(true / chances)).sum(axis=1).mean() < 0.04  # the shares alone are 0.2 off
