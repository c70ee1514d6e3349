"""`CostTransform`: the weighted labels that it hands on, and its certificate."""

from dataclasses import replace

import numpy as np
import pytest

import csovo_numba as cs
from csovo_numba import theory

from cases import numbered, pairs, recorder
from samples import sample


def fitted(data, learner, **settings):
    model = cs.CostTransform(learner, classes=data.labels, cost_matrix=data.matrix, standardize=False, **settings)
    return model.fit(numbered(len(data.costs)), **data.targets, sample_weight=data.weight)


def mixtures(data, costs):
    return (costs.max(axis=1, keepdims=True) - costs) * data.weight[:, None]


def multiclass(data):
    """A learner that answers `data.y`, and the table in which it notes each row's weight for each label."""
    seen = np.zeros(data.costs.shape)

    class Learner:
        def fit(self, X, y, sample_weight):
            np.add.at(seen, (X[:, 0].astype(int), y), sample_weight)

        def predict(self, X):
            return data.y[X[:, 0].astype(int)]

    return Learner(), seen


@pytest.mark.parametrize("blend", [0, 1])
@pytest.mark.parametrize("form", ["matrix", "labelled"])
def test_tsew_multiplies_the_mixture_by_the_rows_weight(form, blend):
    data = sample(0, 4, form=form)
    learner, seen = multiclass(data)
    fitted(data, learner, blend=blend)
    expected = mixtures(data, data.zero_one if blend else data.costs)
    assert np.allclose(seen / seen.max(), expected / expected.max())


@pytest.mark.parametrize("giant", [1e300, np.inf])
def test_tsew_beside_a_giant_cost_keeps_the_others_apart_and_the_weights_in_range(giant):
    data = sample(0, 3)
    data = replace(data, costs=np.vstack([[0, 1, giant], data.costs[1:]]))
    learner, seen = multiclass(data)
    fitted(data, learner)
    largest = data.regrets[1:].max()
    assert 1 - seen[0, 1] / seen[0, 0] == pytest.approx(1e-9 / largest, rel=1e-3) and seen[0, 2] == 0
    assert seen[0, 0] == pytest.approx(data.weight[0])


def test_tsew_gives_the_first_class_where_all_costs_are_equal():
    data = sample(0, 3, largest=0)
    for learner in (multiclass(data)[0], cs.Logistic(), cs.OneVsAll(recorder(data.script)[0])):
        assert set(fitted(data, learner).predict(numbered(30))) == {"a"}


@pytest.mark.parametrize("form", ["matrix", "labelled"])
def test_tsew_with_ovo_gives_each_pair_both_labels_of_a_row(form):
    data = sample(1, 4, form=form)
    learner, posed = recorder(data.script)
    fitted(data, cs.OneVsOne(learner))
    q = mixtures(data, data.costs)
    seen = np.array(
        [[np.bincount(rows, np.maximum(side * signed, 0), 30) for side in (1, -1)] for rows, signed in posed]
    )
    expected = np.array([[q[:, i], q[:, j]] for i, j in pairs(4) if q[:, i].any() and q[:, j].any()])
    assert np.allclose(seen / seen.max(), expected / expected.max())


def test_tsew_trains_any_reduction_on_the_mixture():
    data = sample(2, 4)
    learner, posed = recorder(data.script)
    model = fitted(data, cs.OneVsAll(learner))
    q = mixtures(data, data.costs)
    seen, expected = np.column_stack([np.bincount(*problem, 30) for problem in posed]), 2 * q - q.sum(axis=1)[:, None]
    assert np.allclose(seen / seen.max(), expected / expected.max())
    assert np.array_equal(model.decision_function(numbered(30)), data.script[:, :4])


def test_tsew_hands_a_cost_sensitive_reduction_zero_one_costs():
    data = sample(1, 4)
    (first, tree), (second, votes) = recorder(data.script), recorder(data.script)
    fitted(data, cs.CostTree(first, hierarchy=[["a", "b"], ["c", "d"]]))
    fitted(data, cs.OneVsOne(second))
    assert np.array_equal(tree[0], votes[0]) and np.array_equal(tree[1], votes[-1])


@pytest.mark.parametrize("learner", [cs.Logistic(), cs.LinearSVM()], ids=repr)
def test_tsew_with_our_learners_finds_the_least_expected_cost(learner):
    model = cs.CostTransform(learner).fit(np.zeros((3, 1)), costs=[[0, 1, 9], [0, 1, 9], [9, 0, 3]])
    assert model.predict([[0], [0]], allowed=[[True, True, True], [True, False, True]]).tolist() == [1, 0]


@pytest.mark.parametrize("giant_weight, is_ruled", [(1, True), (1e-6, False)])
def test_tsew_works_in_the_unit_of_a_giant_cost_only_if_that_outweighs_the_rest(giant_weight, is_ruled):
    costs = np.array([[0, 1], [1, 0], [0, 1], [10**6, 0]])
    data = replace(sample(0, 2, n_rows=4), costs=costs, weight=np.array([1, 1, 1, giant_weight]))
    learner, posed = recorder(data.script)
    fitted(data, cs.OneVsOne(learner))
    ((rows, signed),) = posed
    assert np.allclose(
        np.bincount(rows, signed), [1, -1, 1, -(10**6)] * data.weight / (10**6 if is_ruled else 1), atol=0
    )


def test_the_tsew_certificate_is_the_regret():
    data = sample(3, 4)
    model = fitted(data, multiclass(data)[0])
    regrets = np.bincount(data.costs.argmin(axis=1), data.regrets[np.arange(30), data.y]) / 30
    proof = theory.certificate(model, numbered(30), costs=data.costs)
    assert proof.statement == "regret = the weighted error on the mixture, less the least possible"
    assert proof.shares == pytest.approx({f"label {label} missed": paid for label, paid in zip(data.labels, regrets)})
