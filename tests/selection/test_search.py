"""`CostSensitiveCV`."""

import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

import csovo_numba as cs
from csovo_numba._learners.trees import boosting
from csovo_numba._targets.folds import stratified

from common import MATRIX, agreement, blobs, each
from tables import orders


def test_shared_grams_and_warm_starts_give_the_costs_of_separate_fits():
    X, y = blobs(900, gap=1.5)
    candidates = [
        method(cs.KernelSVM("rbf", C=C, gamma=0.2)) for method in (cs.CSOVO, cs.FilterTree) for C in (0.01, 0.1, 10, 1)
    ]
    candidates += [cs.CSOVO(cs.Logistic(C)) for C in (1e-3, 1)]
    search = cs.CostSensitiveCV(candidates=candidates, cost_matrix=MATRIX, standardize=False, n_folds=3, caution=0).fit(
        X, y
    )
    for candidate, reported in zip(candidates, search.cv_results_["mean_cost"]):
        model = candidate._with(cost_matrix=MATRIX, standardize=False)
        separate = [-model.fit(X[a], y[a]).score(X[b], y[b]) for a, b in stratified(y, 3, 0)]
        assert reported == pytest.approx(np.mean(separate), abs=0.015)
    assert search.best_index_ == search.cv_results_["mean_cost"].argmin()
    refit = candidates[search.best_index_]._with(cost_matrix=MATRIX, standardize=False).fit(X, y)
    assert np.array_equal(search.decision_function(X), refit.decision_function(X))
    assert np.array_equal(search.best_estimator_.predict(X), search.predict(X))


def test_the_first_candidate_yields_only_to_a_clear_winner():
    X, y = blobs(400, gap=2)
    near, poor = [cs.CSOVO(cs.Logistic(C)) for C in (1, 0.3, 3, 10)], cs.MinimumRisk([])
    picks = [
        cs.CostSensitiveCV(candidates=c, cost_matrix=MATRIX, caution=4).fit(X, y).best_index_
        for c in (near, [poor, *near])
    ]
    assert picks[0] == 0 < picks[1]


@each("learner", [None, cs.SGDSVM(), cs.Nystroem(n_components=20), SVC()])
def test_classes_smaller_than_the_folds(learner, capsys):
    X, y = blobs(90, gap=5)
    kept = (y < 2) | ((y == 2).cumsum() <= 1)
    search = cs.CostSensitiveCV(learner, cost_matrix=MATRIX, verbose=True).fit(X[kept], y[kept])
    assert agreement(search.predict(X[y < 2]), y[y < 2]) > 0.9
    assert pd.DataFrame(search.cv_results_).shape[1] == 3 and "folds" in capsys.readouterr().err


@each(
    "candidates",
    [
        [],
        [SVC()],
        [cs.CSOVO(cost_matrix=MATRIX)],
        [cs.CSOVO(categorical=[0])],
        [cs.CSOVO(classes=[2, 1, 0])],
    ],
)
def test_bad_candidates(candidates):
    with pytest.raises(ValueError, match="candidates"):
        cs.CostSensitiveCV(candidates=candidates).fit(*blobs())


def test_a_candidate_without_a_learner_gets_the_default():
    X = np.random.default_rng(0).normal(size=(300, 2))
    search = cs.CostSensitiveCV(candidates=[cs.CSOVO(cs.Logistic()), cs.CSOVO()]).fit(X, (X**2).sum(axis=1) > 1.4)
    assert search.best_index_ == 1 and isinstance(search.learner_, cs.KernelSVM)
    with pytest.raises(ValueError, match="Only binary"):
        cs.CostSensitiveCV(candidates=[cs.WeightedBinary()]).fit(*blobs())


def test_the_order_of_mixed_candidates_changes_none_of_their_answers():
    columns, y = orders()
    X = pd.DataFrame(columns).assign(constant=0.0, price=1.05 ** np.arange(len(y)))
    X_new = X.assign(constant=100.0)
    candidates = [cs.CSOVO(cs.SGDSVM()), cs.CSOVO(cs.KernelSVM()), cs.MinimumRisk(LogisticRegression())]
    costs, answers = [], []
    for order in itertools.permutations(range(3)):
        listed = [candidates[position] for position in order]
        search = cs.CostSensitiveCV(candidates=listed, cost_matrix=MATRIX, caution=0).fit(X, y)
        costs.append(search.cv_results_["mean_cost"][np.argsort(order)].tolist())
        answers.append(search.decision_function(X_new).tolist())
    assert len(set(costs[0])) == 3 and costs == costs[:1] * 6 and answers == answers[:1] * 6


@each("learner", [cs.SGDSVM(), cs.KernelSVM(), SVC()])
def test_a_winner_answers_as_it_would_alone(learner):
    columns, y = orders()
    X = pd.DataFrame(columns).assign(price=1.05 ** np.arange(len(y)))
    hopeless = [cs.CSOVO(cs.Logistic(1e-9)), cs.CSOVO(SVC(C=1e-9))]
    search = cs.CostSensitiveCV(candidates=[*hopeless, cs.CSOVO(learner)], cost_matrix=MATRIX).fit(X, y)
    alone = cs.CSOVO(learner, cost_matrix=MATRIX).fit(X, y)
    assert search.best_index_ == 2 and np.array_equal(search.decision_function(X), alone.decision_function(X))


def two_signals(n, seed):
    """A slanted plane, which suits a linear model, and steps in two columns, which suit trees."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 20))
    odds = 0.8 * X[:, :18].sum(axis=1) + 4 * (abs(X[:, 18]) < 0.6) - 4 * (abs(X[:, 19]) < 0.6)
    return X, (odds + rng.logistic(size=n) > 0).astype(int)


@each("per_example", [False, True])
def test_the_combination_beats_each_of_its_parts(per_example):
    (X, y), (X_new, y_new) = two_signals(800, 0), two_signals(20_000, 1)
    matrix = np.array([[0, 1], [2, 0]])

    def paid(model):
        model.set_params(cost_matrix=None if per_example else matrix)
        return matrix[y_new, model.fit(X, y, costs=matrix[y] if per_example else None).predict(X_new)].mean()

    parts = [cs.KernelSVM(), cs.GradientBoosting(), cs.RandomForest(), cs.Logistic()]
    assert paid(cs.CostSensitiveCV()) < min(paid(cs.MinimumRisk(part)) for part in parts)


@pytest.mark.slow
def test_no_case_is_answered_by_a_combiner_that_saw_it():
    """Forty learners that each see one column of noise let the combiner overfit, if it is scored on its own rows."""
    reported = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        X, y = rng.normal(size=(60, 40)), np.arange(60) % 2
        learners = [make_pipeline(FunctionTransformer(lambda X, j=j: X[:, [j]]), GaussianNB()) for j in range(40)]
        search = cs.CostSensitiveCV(candidates=[cs.MinimumRisk([cs.Untouched(learner) for learner in learners])])
        reported.append(search.fit(X, y).cv_results_["mean_cost"][0])
    assert np.mean(reported) > 0.35


@pytest.mark.slow
def test_a_family_that_adds_nothing_is_left_out():
    X = np.random.default_rng(0).normal(size=(17_000, 12))
    is_flipped = np.arange(len(X)) % 10 == 0
    search = cs.CostSensitiveCV().fit(X, (X[:, 0] > 0.5) ^ (X[:, 1] > -1) ^ is_flipped)
    assert not any(isinstance(learner, cs.KernelSVM) for learner in search.learner_)
    assert search.cv_results_["mean_cost"][search.best_index_] < 0.11


def test_a_dear_family_joins_where_it_helps():
    rng = np.random.default_rng(0)
    cluster = rng.integers(60, size=2500)
    search = cs.CostSensitiveCV().fit(rng.normal(size=(60, 10))[cluster] + rng.normal(size=(2500, 10)), cluster % 3)
    assert any(isinstance(learner, cs.KernelSVM) for learner in search.learner_)


@each("folds", ["random", "groups", "time", "given"])
def test_boosting_on_the_folds_of_the_search_is_fitted_once_and_flatters_nothing(folds, monkeypatch):
    """Each row is far from the others, so a model that had seen it would know its random label."""
    rng, fits = np.random.default_rng(0), []
    X, y = rng.normal(size=(1000, 30)), rng.integers(2, size=1000)
    y[X[:, 1] > 0] = 1  # so that it goes on for many trees
    boost = boosting.boost
    monkeypatch.setattr(boosting, "boost", lambda *given: fits.append(given) or boost(*given))
    learner = cs.GradientBoosting(learning_rate=0.5, n_leaves=64, min_rows=1, n_folds=7 if folds == "given" else 5)
    settings = {"time": {"time": 0}, "given": {"cv": stratified(y, 7, 1)}}.get(folds, {})
    groups = np.arange(1000) // 100 if folds == "groups" else None
    search = cs.CostSensitiveCV(candidates=[cs.MinimumRisk(learner)], **settings).fit(X, y, groups=groups)
    assert len(fits) == 1 and search.cv_results_["mean_cost"][0] == pytest.approx(0.25, abs=0.04)
    alone = cs.MinimumRisk(learner, **settings).fit(X, y, groups=groups)
    assert agreement(alone.predict(X), search.predict(X)) > 0.9


def test_boosting_on_earlier_folds_knows_nothing_of_later_class_rates():
    """The last 30% of the rows are all of one class. Only a model that had seen them would answer so before."""
    X, y = np.random.default_rng(0).random((1000, 1)), (np.arange(1000) >= 700) | (np.arange(1000) % 100 == 0)
    cv = [(np.arange(start), np.arange(start, start + 100)) for start in (500, 600)]
    candidates = [cs.MinimumRisk(cs.GradientBoosting(1, learning_rate=0.01)), cs.MinimumRisk([])]
    search = cs.CostSensitiveCV(candidates=candidates, cv=cv, cost_matrix=[[0, 1], [9, 0]]).fit(X, y)
    assert search.cv_results_["mean_cost"] == pytest.approx([0.09, 0.09])


@each("candidates", [None, [cs.CSOVO(cs.KernelSVM())], [cs.FilterTree(SVC())], [cs.MinimumRisk([]), cs.CSOVO()]])
def test_any_winner_offers_probabilities_and_new_costs(candidates):
    (X, y), (X_new, y_new) = blobs(300, gap=2), blobs(600, gap=2, seed=1)
    search = cs.CostSensitiveCV(candidates=candidates, cost_matrix=MATRIX).fit(X, y)
    chances = search.predict_proba(X_new)
    assert -np.log(chances[np.arange(600), y_new]).mean() < 0.5
    assert search.expected_costs(X_new) == pytest.approx(chances @ MATRIX)
    assert np.array_equal(search.predict(X_new, cost_matrix=MATRIX.T), (chances @ MATRIX.T).argmin(axis=1))
    assert np.array_equal(search.predict(X_new), search.best_estimator_.predict(X_new))
    proof = cs.theory.certificate(search, X_new, y_new)
    assert -search.score(X_new, y_new) == pytest.approx(proof.cost) and proof.cost <= proof.bound


def test_the_companion_of_a_reduction_is_saved(tmp_path):
    X, y = blobs()
    search = cs.CostSensitiveCV(candidates=[cs.CSOVO(cs.SGDSVM())]).fit(X, y)
    search.save(tmp_path / "model")
    assert np.array_equal(cs.load(tmp_path / "model").predict_proba(X), search.predict_proba(X))


def test_candidates_whose_settings_print_alike_are_both_fitted():
    X, y = blobs(400, 40, gap=1)
    orders = [list(range(40)), [*range(30), *range(39, 29, -1)]]
    candidates = [cs.FilterTree(cs.SGDSVM(1), hierarchy=[order[:-5], order[-5:]]) for order in orders]
    assert repr(candidates[0]) == repr(candidates[1])
    search = cs.CostSensitiveCV(candidates=candidates, cost_matrix=cs.costs.absolute(40)).fit(X, y)
    assert len(set(search.cv_results_["mean_cost"])) == 2
