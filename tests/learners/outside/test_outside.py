"""Other libraries' classifiers as learners."""

import threading

import numpy as np
import pytest
import sklearn
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import csovo_numba as cs

from common import MATRIX, REDUCTIONS, agreement, blobs, each


def test_a_learner_with_only_fit_and_predict():
    class NearestMean:
        def fit(self, X, y):
            self.means = np.array([X[y == k].mean(axis=0) for k in (0, 1)])

        def predict(self, X):
            return ((X[:, None] - self.means) ** 2).sum(axis=2).argmin(axis=1)

    X, y = blobs(gap=6)
    learner = NearestMean()
    assert agreement(cs.CSOVO(learner, cost_matrix=MATRIX).fit(X, y).predict(X), y) > 0.9
    assert not hasattr(learner, "means")


class Eager(LogisticRegression):
    """Its threshold is in its code."""

    def predict(self, X):
        return self.classes_[(self.predict_proba(X)[:, 1] > 0.15) * 1]


class Plain:
    """It has no `get_params`."""

    def __init__(self):
        self.threshold = 0.15

    def fit(self, X, y):
        self.inner = LogisticRegression().fit(X, y)
        return self

    def predict(self, X):
        return self.inner.classes_[(self.inner.predict_proba(X)[:, 1] > self.threshold) * 1]


TIED = {
    "a plain object": lambda labels: Plain(),
    "class weights": lambda labels: LogisticRegression(class_weight=dict(zip(labels, [1, 10]))),
    "in a pipeline": lambda labels: make_pipeline(StandardScaler(), TIED["class weights"](labels)),
    "in a grid": lambda labels: GridSearchCV(LogisticRegression(), {"class_weight": [{labels[1]: 10}]}, cv=2),
    "monotone": lambda labels: HistGradientBoostingClassifier(max_iter=5, monotonic_cst=[-1, 1, 0, 0]),
    "threshold": lambda labels: FixedThresholdClassifier(LogisticRegression(), threshold=0.15, pos_label=labels[1]),
    "its own predict": lambda labels: Eager(),
}


@each("kind", TIED)
@pytest.mark.parametrize(("labels", "classes"), [([0, 1], None), (["ok", "fraud"], None), ([1, 2], [2, 1])])
def test_with_two_classes_it_answers_as_it_does_alone(kind, labels, classes):
    X, y = blobs(200, 2, gap=1)
    y, learner = np.array(labels)[y], TIED[kind](labels)
    alone = TIED[kind](labels).fit(X, y).predict(X)
    assert agreement(alone, LogisticRegression().fit(X, y).predict(X)) < 0.97
    methods = [method for method in REDUCTIONS if method is not cs.SECOC]  # its problems have other weights
    for method in [*methods, cs.WeightedBinary]:
        assert method(learner, classes=classes, standardize=False).fit(X, y).predict(X).tolist() == alone.tolist()


@each("named", [{}, {"pos_label": "fraud"}])
def test_a_search_inside_gets_labels_that_its_scorer_knows(named):
    X, y = blobs(200, 2)
    search = GridSearchCV(
        LogisticRegression(), {"C": [1e-9, 1]}, scoring=make_scorer(f1_score, **named), cv=2, error_score="raise"
    )
    labels = np.where(y, "fraud", "ok")
    assert cs.CSOVO(search).fit(X, labels).score(X, labels) > -0.1


def test_a_threshold_keeps_the_order_of_the_scores():
    X, y = blobs(200, 2, gap=1)
    scores = cs.CSOVO(Eager(), standardize=False).fit(X, y).decision_function(X)
    assert np.array_equal(scores.argsort(), Eager().fit(X, y).decision_function(X).argsort())


def test_settings_that_cannot_act_as_they_say_are_refused():
    X, y = blobs()
    for model, labels, message in [
        (cs.CSOVO(LogisticRegression(class_weight={0: 1, 1: 9})), y, "stand for other classes each time"),
        (cs.CSOVO(TIED["class weights"]([0, 1])), np.where(y, "ok", "fraud"), "gets as 0 and 1 in sorted order"),
        (cs.CSOVO(TIED["monotone"](None)), y, "monotonic_cst=.* stand for other classes"),
        (cs.CSOVO(TIED["threshold"]([0, 1])), np.where(y, "ok", "fraud"), "pos_label=1, but the classes are"),
        (cs.MinimumRisk(SVC(class_weight={1: 9})), y % 2, "would skew its probabilities"),
        (cs.MinimumRisk(LogisticRegression(class_weight={1: 9})), y % 2, "would skew its probabilities"),
        (cs.MinimumRisk(TIED["threshold"]([0, 1])), y % 2, "threshold of its own, which would be ignored"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.fit(X, labels)


@each("method", [cs.CSOVO, cs.MinimumRisk])
def test_a_classifier_that_names_columns_of_categories_gets_them_as_they_are(method):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.integers(12, size=600), rng.normal(size=600)])
    y = np.isin(X[:, 0], [0, 2, 4, 7, 9]) * 1

    class Checking(HistGradientBoostingClassifier):
        def fit(self, X, y, sample_weight=None):
            assert set(X[:, 0]) == set(range(12))
            return super().fit(X, y, sample_weight)

    assert method(Checking(max_iter=9, max_depth=1, categorical_features=[0])).fit(X, y).score(X, y) == 0


def test_scikit_learns_settings_hold_on_our_threads():
    seen, both_started = set(), threading.Barrier(2, timeout=30)

    class Spy(LogisticRegression):
        def fit(self, X, y, sample_weight=None):
            both_started.wait()
            seen.add((threading.get_ident(), sklearn.get_config()["working_memory"]))
            return super().fit(X, y)

    with sklearn.config_context(working_memory=77):
        cs.CSOVO(Spy(), n_jobs=2).fit(*blobs(k=4))
    assert [memory for _, memory in seen] == [77, 77]


def test_costing_counts_a_few_heavy_rows_in_full():
    shares = []

    class Counting:
        def fit(self, X, y):
            shares.append(np.mean(X[:, 0] == 0))

        def predict(self, X):
            return np.zeros(len(X))

    weight = np.r_[5000, np.ones(5000)]
    cs.CSOVO(Counting(), standardize=False).fit(np.c_[:5001] / 7, np.arange(5001) % 2, sample_weight=weight)
    assert np.mean(shares) == pytest.approx(0.5, abs=0.05)


def test_the_probabilities_of_a_classifier_that_balances_the_classes_are_put_right():
    X, y = blobs(3000, 15, gap=2)
    model = cs.MinimumRisk(LogisticRegression(class_weight="balanced")).fit(X, y == 0)
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(1 / 15, rel=0.1)


class Strict(LogisticRegression):
    """It takes only the labels 0, 1, 2, ..., as XGBoost does."""

    def fit(self, X, y, sample_weight=None):
        if np.unique(y).tolist() != list(range(len(set(y)))):
            raise ValueError("Invalid classes")
        return super().fit(X, y, sample_weight)


@each("method", [cs.MinimumRisk, cs.CostTransform, cs.CSOVO])
@pytest.mark.parametrize(
    ("labels", "classes"),
    [(["c", "a", "b"], None), ([1, 2, 3], None), ([0, 2, 3], [3, 2, 1, 0]), ([0, 2, 2], [0, 1, 2])],
)
def test_a_learner_that_needs_plain_numbers(method, labels, classes):
    X, y = blobs(gap=1.5)
    strict, easy = (
        method(kind(), classes=classes).fit(X, np.array(labels)[y]) for kind in (Strict, LogisticRegression)
    )
    assert strict.decision_function(X) == pytest.approx(easy.decision_function(X), abs=1e-6)
    assert agreement(strict.predict(X), np.array(labels)[y]) > 0.7


def test_such_a_classifier_in_a_comparison():
    X, y = blobs(gap=1.5)
    methods = {"strict": Strict(), "easy": LogisticRegression(), "cost-blind": cs.OneVsOne(cs.Logistic())}
    table = cs.compare(X, np.array(["c", "a", "b"])[y], methods, cost_matrix=MATRIX)
    assert table["strict"].mean_cost == table["easy"].mean_cost
