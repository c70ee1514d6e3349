"""`WeightedBinary`: the distribution that each strategy induces, and the majority vote of costing."""

import numpy as np
import pytest

import csovo_numba as cs
from csovo_numba import theory

from cases import assert_rounded_by_chance, numbered, recorder
from samples import sample

GAPS = np.array([4, -5, 7, -11, 16, 0])  # what the second class costs above the first


def fitted(script, costs, sample_weight=None, **settings):
    learner, posed = recorder(script)
    model = cs.WeightedBinary(learner, standardize=False, **settings)
    return model.fit(numbered(len(costs)), costs=costs, sample_weight=sample_weight), posed


def gap_costs(n_rows):
    gaps = np.resize(GAPS, n_rows)
    return gaps, np.column_stack([np.full(n_rows, 3), 3 + gaps])


@pytest.mark.parametrize(("strategy", "one_copy"), [("subsample", 16), ("costing", 16), ("oversample", 4)])
def test_every_strategy_induces_the_weighted_distribution(strategy, one_copy):
    """A row is copied in proportion to its gap, and each copy has the row's own weight."""
    gaps, costs = gap_costs(4200)
    weight = np.resize([1, 0, 2, 0.5, 3], len(gaps))
    _, posed = fitted(np.ones((len(gaps), 3)), costs, weight, strategy=strategy, n_estimators=3)
    assert len({signed.tobytes() for _, signed in posed}) == len(posed) == (3 if strategy == "costing" else 1)
    for rows, signed in posed:
        copies = np.bincount(rows, signed / weight[rows], len(gaps))
        copies /= copies[gaps == one_copy].max()
        for gap in GAPS:
            assert_rounded_by_chance(copies[(gaps == gap) & (weight > 0)], gap / one_copy)


@pytest.mark.parametrize("strategy", ["weight", "oversample"])
def test_weights_and_whole_copies_pose_the_problem_of_csovo(strategy):
    costs, weight = np.resize([[0, 3], [6, 0], [1, 1], [2, 14]], (12, 2)), np.arange(1, 13)
    learner, expected = recorder(np.ones((12, 1)))
    cs.CSOVO(learner, standardize=False).fit(numbered(12), costs=costs, sample_weight=weight)
    assert np.allclose(fitted(np.ones((12, 1)), costs, weight, strategy=strategy)[1], expected)


def test_oversampling_repeats_the_rows_for_a_learner_without_weights():
    seen = []

    class Learner:
        def fit(self, X, y):
            seen.append(np.bincount(X[:, 0].astype(int), 2 * y - 1, len(gaps)))

        def predict(self, X):
            return np.zeros(len(X))

    gaps, costs = gap_costs(3000)
    for seed in (0, 1):
        model = cs.WeightedBinary(Learner(), strategy="oversample", standardize=False, random_state=seed)
        model.fit(numbered(len(gaps)), costs=costs)
    assert len(seen) == 2 and (seen[0] != seen[1]).any()
    for gap in GAPS:
        assert_rounded_by_chance(seen[0][gaps == gap], gap / 4)


@pytest.mark.parametrize("strategy", ["subsample", "oversample", "costing"])
def test_the_seed_alone_decides_a_strategys_rows(strategy):
    def drawn(seed):
        _, posed = fitted(np.ones((120, 11)), gap_costs(120)[1], strategy=strategy, random_state=seed)
        return np.concatenate(posed, axis=1).tolist()

    assert drawn(1) == drawn(1) != drawn(2)


@pytest.mark.parametrize("strategy", ["weight", "subsample", "oversample", "costing"])
def test_equal_costs_leave_nothing_to_sample(strategy):
    model, posed = fitted(np.ones((4, 11)), np.ones((4, 2)), strategy=strategy)
    assert not posed and not model.predict(numbered(4)).any()


@pytest.mark.parametrize(
    ("settings", "weight", "missed"),
    [
        ({"alpha": 4, "pos_label": "ill"}, None, [4, 1]),
        ({"alpha": 0.25, "pos_label": "well"}, None, [1, 0.25]),
        ({"alpha": 2, "pos_label": "well"}, None, [1, 2]),
        ({"alpha": 1}, None, [1, 1]),
        ({"alpha": "balanced"}, None, [3, 1]),
        ({"alpha": "balanced"}, [12, 1, 2, 3], [1, 2]),
        ({"alpha": "balanced", "pos_label": "well"}, None, [1, 1 / 3]),
        ({"alpha": "balanced"}, [0, 1, 1, 1], [1, 1]),
        ({"alpha": "balanced"}, [1, 0, 0, 0], [1, 1]),
    ],
)
def test_alpha_is_the_cost_of_a_missed_positive(settings, weight, missed):
    X, y = numbered(4), np.array(["ill", "well", "well", "well"])
    learner, posed = recorder(np.ones((4, 1)))
    model = cs.WeightedBinary(learner, standardize=False, **settings).fit(X, y, sample_weight=weight)
    for rows, signed in posed:
        expected = np.where(y == "ill", missed[0], -missed[1]) * (weight or 1)
        assert signed / signed[0] == pytest.approx(expected[rows] / expected[0])
    wrong = int(model.predict(X[:1])[0] == "ill")
    assert -model.score(X[:1], [["ill", "well"][wrong]]) == pytest.approx(missed[wrong])


def test_the_classes_keep_their_given_order():
    model, _ = fitted(np.ones((2, 1)), [[0, 1], [1, 0]], classes=["well", "ill"])
    assert model.predict(numbered(2)).tolist() == ["well", "well"]


def voters(seed, n_voters):
    data = sample(seed, 2, n_rows=120)
    model, posed = fitted(data.script, data.costs, strategy="costing", n_estimators=n_voters)
    assert len(posed) == n_voters
    return data, model, data.script[:, :n_voters]


@pytest.mark.parametrize("n_voters", [1, 2, 3, 4])
def test_the_majority_wins_and_a_tie_goes_to_the_summed_margin(n_voters):
    data, model, margins = voters(n_voters, n_voters)
    X, lead, summed = numbered(len(margins)), np.where(margins >= 0, 1, -1).sum(axis=1), margins.sum(axis=1)
    answers = np.where(lead == 0, summed < 0, lead < 0)
    assert (model.predict(X) == answers).all()
    assert (
        model.predict(X, allowed=data.allowed) == np.where(data.allowed.all(axis=1), answers, data.allowed[:, 1])
    ).all()
    score = summed if n_voters == 1 else (lead + summed / (2 + 2 * abs(summed))) / n_voters
    assert np.allclose(model.decision_function(X), -score)


@pytest.mark.parametrize("n_voters", [2, 3, 4])
def test_a_majority_pays_at_most_twice_its_voters_mean(n_voters):
    data, model, margins = voters(n_voters, n_voters)
    paid = np.where(margins >= 0, data.regrets[:, :1], data.regrets[:, 1:]).mean(axis=0)
    proof = theory.certificate(model, numbered(len(margins)), costs=data.costs)
    assert proof.statement == "regret <= 2 x the voters' mean weighted error"
    assert proof.shares == pytest.approx({f"voter {n}": 2 * paid[n] / n_voters for n in range(n_voters)})
    assert proof.holds


def test_the_majority_bound_is_tight():
    model, _ = fitted(np.tile([1, -2], (120, 1)), gap_costs(120)[1], strategy="costing", n_estimators=2)
    proof = theory.certificate(model, numbered(1), costs=[[0, 5]])
    assert proof.cost == proof.bound == 5


def test_one_voter_pays_exactly_its_weighted_error():
    data, model, margins = voters(0, 1)
    proof = theory.certificate(model, numbered(len(margins)), costs=data.costs)
    assert proof.statement == "regret = weight x [wrong]"
    assert proof.shares == pytest.approx({"0 vs 1": proof.cost - proof.floor})
