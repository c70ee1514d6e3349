"""How `compare` judges other libraries' classifiers, pretrained models, and methods under limits."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import csovo_numba as cs

from common import each

rng = np.random.default_rng(0)
X = rng.normal(size=(1500, 2))
y = (X[:, 0] + rng.logistic(size=1500) / 2 > 1.5).astype(int)
MATRIX = np.array([[0, 1, 0.3], [10, 0, 0.3]])
AMOUNT = rng.lognormal(size=1500)
FOLDS = [(np.flatnonzero(np.arange(1500) % 3 != k), np.flatnonzero(np.arange(1500) % 3 == k)) for k in range(3)]


def compare(methods, X=X, **options):
    return cs.compare(X, y, methods, cv=FOLDS, **({} if "costs" in options else {"cost_matrix": MATRIX}), **options)


def notes(result):
    return " ".join(str(result).split())


def held_out(model, method="predict_proba"):
    return cross_val_predict(model, X, y, cv=FOLDS, method=method)


def test_a_classifier_answers_by_least_expected_cost():
    chances = held_out(LogisticRegression())
    result = compare({"theirs": LogisticRegression()})
    assert result["theirs"].mean_cost == pytest.approx(MATRIX[y, (chances @ MATRIX).argmin(axis=1)].mean())
    assert "least expected cost under its probabilities: theirs." in notes(result)

    known = {0: {0: 0, 1: 1}, 1: {0: 10 * AMOUNT, 1: 0}}
    answers = chances[:, 1] * 10 * AMOUNT > chances[:, 0]
    paid = cs.metrics.mean_cost(y, answers * 1, costs=known)
    assert compare({"theirs": LogisticRegression()}, costs=known)["theirs"].mean_cost == pytest.approx(paid)
    measured = compare({"theirs": LogisticRegression()}, costs=MATRIX[y, :2])["theirs"].mean_cost
    assert measured == pytest.approx(MATRIX[y, (chances @ MATRIX[:, :2]).argmin(axis=1)].mean())


@each(
    "theirs",
    [
        LinearSVC(),
        LogisticRegression(class_weight={0: 1, 1: 10}),
        FixedThresholdClassifier(LogisticRegression(), threshold=0.1),
    ],
)
def test_one_with_a_rule_of_its_own_keeps_it(theirs):
    result = compare({"theirs": theirs})
    assert result["theirs"].mean_cost == pytest.approx(MATRIX[y, held_out(theirs, "predict")].mean())
    assert "Judged by its own answers" in notes(result)


def test_a_pretrained_model_is_not_refitted():
    theirs = LogisticRegression().fit(X, X[:, 1] > 0)  # it knows nothing of y
    wrapped = cs.MinimumRisk(cs.Pretrained(theirs))
    result = compare({"bare": cs.Pretrained(theirs), "wrapped": wrapped, "plain": theirs})
    assert result["bare"].mean_cost == result["wrapped"].mean_cost > 1.3 * result["plain"].mean_cost
    assert "these rows: bare, wrapped." in notes(result) and "wrap it in Pretrained: plain." in notes(result)
    assert compare([cs.Pretrained()], X[:, 0])[0].mean_cost < 1.05 * result["plain"].mean_cost


@pytest.mark.parametrize("limits", [{"capacity": {2: 0.04}}, {"capacity": {2: 60}}, {"budget": 300, "spend": {2: 5}}])
def test_every_method_keeps_the_limits(limits):
    ours = cs.MinimumRisk(cs.Logistic())
    methods = {"ours": ours, "piped": make_pipeline(StandardScaler(), ours), "theirs": LogisticRegression()}
    result = compare(methods | {"pairs": cs.CSOVO(cs.Logistic()), "svm": LinearSVC()}, baseline=2, **limits)
    n_reviews = {each.method: round(each.cost_by_class[:, 2].sum() / 0.3 * 1500) for each in result}
    assert n_reviews == dict.fromkeys([*methods, "pairs", "best constant"], 60) | {
        "svm": 0,
        "cost-blind": 0,
        "baseline": 1500,
    }
    answers = cs.decisions.assign(held_out(LogisticRegression()) @ MATRIX, **limits).answers
    assert result["theirs"].mean_cost == pytest.approx(MATRIX[y, answers].mean())
    assert result["ours"].mean_cost == pytest.approx(result["piped"].mean_cost, rel=0.02)
    assert "The baseline's, which are taken as they are, do not." in notes(result)


def test_without_probabilities_a_classifier_gives_way_where_it_is_least_sure():
    scores = held_out(LinearSVC(), "decision_function")
    assert (scores > 0).sum() > 60
    result = compare({"svm": LinearSVC()}, capacity={1: 30})
    assert result["svm"].mean_cost == pytest.approx(MATRIX[y, 1 * (scores >= np.sort(scores)[-30])].mean())
