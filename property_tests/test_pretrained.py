"""The calibration of scores from elsewhere, and probabilities under changed class rates."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import expit, softmax

import csovo_numba as cs
from csovo_numba._probability.priors import estimate_shares


@settings(max_examples=max(10, settings().max_examples // 4))
@given(st.integers(0, 1000), st.integers(2, 3), st.sampled_from([-1e-3, 1, 1e6]))
def test_the_bands_are_the_answers(seed, n_classes, scale):
    rng = np.random.default_rng(seed)
    y = rng.permutation(200) % n_classes
    score = scale * (rng.normal(y * 1.5) + 10)
    costs = np.column_stack([(1 - np.eye(n_classes)) * rng.uniform(1, 3, n_classes), np.full(n_classes, 0.4)])
    model = cs.MinimumRisk(cs.Pretrained(), cost_matrix=costs).fit(score, y)
    lows, highs, answers = map(np.array, zip(*model.bands_))
    assert np.array_equal(lows[1:], highs[:-1]) and (np.diff(answers) != 0).all()
    asked = np.concatenate([scale * np.linspace(-50, 50, 2000), lows[1:], np.nextafter(lows[1:], -np.inf)])
    assert np.array_equal(model.predict(asked), answers[np.searchsorted(lows, asked, side="right") - 1])
    assert n_classes > 2 or len(set(answers)) == len(answers)
    logs = np.log(model.predict_proba(np.sort(score / scale) * scale))
    assert (np.diff(np.diff(logs, axis=1), axis=0) >= 0).all()


@pytest.mark.parametrize("disguise", [lambda z: 600 - 40 * z, lambda z: expit(3 * z + 2), np.exp, lambda z: z**3])
@pytest.mark.parametrize("truth", [lambda z: expit(2 * z - 2), lambda z: 0.05 + 0.6 * expit(8 * z - 4)])
def test_the_curve_recovers_any_rising_truth(truth, disguise):
    rng = np.random.default_rng(0)
    z = rng.normal(size=8000)
    model = cs.MinimumRisk(cs.Pretrained()).fit(disguise(z), rng.random(8000) < truth(z))
    assert abs(model.predict_proba(disguise(z))[:, 1] - truth(z)).mean() < 0.012


def test_priors_follow_bayes_rule():
    rng = np.random.default_rng(0)
    y = rng.choice(3, 300, p=[0.6, 0.3, 0.1])
    X, weight, costs = rng.normal(np.eye(3)[y]), rng.random(300), rng.random((3, 3))
    model = cs.MinimumRisk(cs.Logistic(), cost_matrix=costs).fit(X, y, sample_weight=weight)
    for priors in rng.dirichlet([1, 1, 1], 5):
        chances = model.predict_proba(X) * priors / np.bincount(y, weight)
        chances /= chances.sum(axis=1, keepdims=True)
        assert model.predict_proba(X, priors=priors) == pytest.approx(chances)
        assert model.expected_costs(X, priors=priors) == pytest.approx(chances @ costs)
        assert np.array_equal(model.predict(X, priors=priors), (chances @ costs).argmin(axis=1))


@pytest.mark.parametrize("gap", [0.3, 2])
def test_the_estimated_shares_are_the_most_probable(gap, monkeypatch):
    """Plain EM would need hundreds of steps where the classes overlap."""
    monkeypatch.setattr("csovo_numba._probability.priors._MOST_ROUNDS", 10)
    rng = np.random.default_rng(0)
    trained, shares = np.array([0.6, 0.3, 0.1]), np.array([0.3, 0.2, 0.5])
    X = rng.normal(gap * np.eye(3)[rng.choice(3, 5000, p=shares)])
    chances = softmax(gap * X + np.log(trained), axis=1)

    def loss(logs):
        factors = np.exp(logs)
        return 2500 * (trained @ factors - np.log(chances @ factors).mean()) - 0.5 * (logs - factors).sum()

    found = estimate_shares(np.column_stack([chances, np.zeros(5000)]), np.append(5000 * trained, 0))
    best = softmax(minimize(loss, np.zeros(3)).x + np.log(trained))
    assert found == pytest.approx([*best, 0], abs=1e-4) and best == pytest.approx(shares, abs=0.05 / gap)


def test_a_class_that_has_gone_keeps_a_tiny_share():
    """Thirty rows are each sure of their class, so the estimate counts them, with one row more of each class."""
    found = estimate_shares(np.eye(3)[[0] * 20 + [1] * 10], np.array([14.0, 15, 1]))
    factors = (np.array([20, 10, 0]) + 1) / (np.array([14, 15, 1]) + 1)
    assert found == pytest.approx(factors * [14, 15, 1] / (factors @ [14, 15, 1]))


def test_the_estimate_stops_once_every_share_has_settled(monkeypatch):
    """Two classes overlap, a third is plain to see, and the fourth has all but gone."""
    rng = np.random.default_rng(0)
    centres = np.array([0, 0.5, 30, 1.5])
    X = rng.normal(centres[rng.choice(4, 3000, p=[0.6, 0.2, 0.2, 0])])
    chances, counts = softmax(-((X[:, None] - centres) ** 2) / 2, axis=1), np.full(4, 1e5)
    monkeypatch.setattr("csovo_numba._probability.priors._MOST_ROUNDS", 10**9)
    found = estimate_shares(chances, counts)
    factors, prior = np.ones(4), 0.5 * (1 / 3000 + 1 / 4e5)
    for _ in range(5000):
        factors = ((chances * factors / (chances @ factors)[:, None]).mean(axis=0) + prior) / (0.25 + prior)
    assert found == pytest.approx(factors / factors.sum(), rel=1e-4)
