"""scikit-learn's protocol, searches and metadata routing."""

import joblib
import numpy as np
import pytest
import sklearn
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import BaggingClassifier, StackingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, make_scorer
from sklearn.model_selection import GridSearchCV, KFold, TunedThresholdClassifierCV, cross_val_predict, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import csovo_numba as cs
from csovo_numba.metrics import CostScorer

from common import ESTIMATORS, MATRIX, blobs, each, run

X, y = blobs(gap=1)
FOLDS = KFold(3, shuffle=True, random_state=0)
REASON = "it asks for 1e-7; solvers stop at their tol in float32, and SGD and folds depend on the order of rows"
EXCEPTIONS = {f"check_sample_weight_equivalence_on_{kind}_data": REASON for kind in ("dense", "sparse")}


@each(
    "model",
    [
        *(method() for method in ESTIMATORS if method is not cs.CostSensitiveCV),
        pytest.param(cs.CostSensitiveCV(), marks=pytest.mark.slow),
        cs.PolicyTree(2),
        cs.CSOVO(cs.SGDSVM()),
        cs.OneVsAll(cs.Perceptron()),
        cs.MinimumRisk(cs.Logistic()),
    ],
)
@pytest.mark.filterwarnings("ignore:Estimator .* does not inherit")
def test_check_estimator(model):
    results = check_estimator(model, expected_failed_checks=EXCEPTIONS, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 50


def by_hand(C):
    return np.mean(
        [cs.CSOVO(cs.Logistic(C), cost_matrix=MATRIX).fit(X[a], y[a]).score(X[b], y[b]) for a, b in FOLDS.split(X)]
    )


@pytest.mark.parametrize(
    ("routing", "kind"), [(r, k) for r in (False, True) for k in ("matrix", "as y")] + [(True, "costs=")]
)
@each("scoring", [None, CostScorer()])
@each("piped", [False, True])
def test_searches_tune_on_cost(routing, kind, scoring, piped):
    if kind == "costs=" and piped and not scoring and tuple(map(int, sklearn.__version__.split(".")[:2])) < (1, 8):
        pytest.skip("the default scorer of older versions routes nothing through a pipeline")
    model, key = cs.CSOVO(cs.Logistic(), cost_matrix=MATRIX if kind == "matrix" else None), "learner__C"
    if piped:
        model, key = make_pipeline(StandardScaler(), model), "csovo__learner__C"
    target, params = MATRIX[y] if kind == "as y" else y, {"costs": MATRIX[y]} if kind == "costs=" else {}
    with sklearn.config_context(enable_metadata_routing=routing):
        search = GridSearchCV(model, {key: [1e-3, 1]}, cv=FOLDS, scoring=scoring, error_score="raise")
        search.fit(X, target, **params)
        scores = cross_val_score(model, X, target, cv=FOLDS, scoring=scoring, params=params, error_score="raise")
    assert search.cv_results_["mean_test_score"] == pytest.approx([by_hand(1e-3), by_hand(1)])
    assert scores.mean() == pytest.approx(by_hand(1))


@each("scoring", [None, CostScorer()])
def test_costs_that_cannot_reach_the_scorer_are_not_ignored(scoring):
    with pytest.raises(ValueError, match="pass the costs as y, or enable metadata routing"):
        cross_val_score(cs.CSOVO(), X, y, scoring=scoring, params={"costs": MATRIX[y]}, error_score="raise")


def test_requests_can_be_renamed():
    with sklearn.config_context(enable_metadata_routing=True):
        model = cs.CSOVO(cs.Logistic()).set_fit_request(costs="price").set_score_request(costs="price")
        assert cross_val_score(model, X, y, cv=FOLDS, params={"price": MATRIX[y]}).mean() == pytest.approx(by_hand(1))


def test_the_scorer_scores_any_classifier_but_never_blindly():
    model = LogisticRegression().fit(X, y)
    expected = pytest.approx(-MATRIX[y, model.predict(X)].mean())
    assert CostScorer(MATRIX)(model, X, y) == expected == CostScorer()(model, X, y, costs=MATRIX[y])
    with pytest.raises(ValueError, match="no costs"):
        CostScorer()(model, X, y)
    with pytest.raises(ValueError, match="not sorted"):
        CostScorer(MATRIX)(cs.CSOVO(classes=[2, 0, 1]).fit(X, y), X, y)


@each("labels", [[0, 1], ["ok", "fraud"]])
def test_the_scorer_tunes_a_threshold(labels):
    matrix = {labels[0]: dict(zip(labels, [0, 1])), labels[1]: dict(zip(labels, [10, 0]))}
    target = np.array(labels)[(y == 2) * 1]

    def cost(true, predicted):
        return np.mean([matrix[t][p] for t, p in zip(true.tolist(), predicted.tolist())])

    def threshold(scoring, **params):
        return (
            TunedThresholdClassifierCV(LogisticRegression(), scoring=scoring, thresholds=20)
            .fit(X, target, **params)
            .best_threshold_
        )

    expected = threshold(make_scorer(cost, greater_is_better=False))
    assert threshold(CostScorer(matrix)) == expected and abs(expected - 0.5) > 0.2
    with sklearn.config_context(enable_metadata_routing=True):
        costs = np.array([[matrix[t][p] for p in sorted(labels)] for t in target.tolist()])
        assert threshold(CostScorer(), costs=costs) == expected
    with pytest.raises(ValueError, match="no costs"):
        threshold(CostScorer())


def test_a_routed_pipeline_passes_on_what_predict_takes():
    with sklearn.config_context(enable_metadata_routing=True):
        piped = make_pipeline(StandardScaler(), cs.MinimumRisk(cs.Logistic())).fit(X, y)
        assert set(piped.predict(X, allowed=[True, False, True])) == {0, 2}
        assert np.isneginf(piped.decision_function(X, allowed=[True, False, True])[:, 1]).all()
        assert np.count_nonzero(piped.predict(X, capacity={0: 5}) == 0) == 5
        piped[-1].set_predict_request(allowed="open")
        assert set(piped.predict(X, open=[False, True, False])) == {1}


@each("method", [cs.CSOVO, cs.MinimumRisk])
@each("piped", [False, True])
def test_scorers_that_assume_sorted_classes(method, piped):
    matrix = {"ok": {"ok": 0, "fraud": 1}, "fraud": {"ok": 20, "fraud": 0}}
    target = np.where(y == 2, "fraud", "ok")

    def model(**settings):
        ours = method(cs.Logistic(), cost_matrix=matrix, **settings)
        return make_pipeline(StandardScaler(), ours) if piped else ours

    with pytest.raises(ValueError, match="as if the classes were sorted"):
        cross_val_score(model(), X, target, scoring="roc_auc", error_score="raise")
    with pytest.raises(ValueError, match="as if the classes were sorted"):
        CalibratedClassifierCV(model()).fit(X, target).predict_proba(X)
    in_order = model(classes=["fraud", "ok"])
    assert cross_val_score(in_order, X, target, scoring="roc_auc").mean() > 0.7
    named = make_scorer(average_precision_score, response_method="decision_function", pos_label="fraud")
    found, expected = (cross_val_score(each, X, target, scoring=named) for each in (model(), in_order))
    assert found == pytest.approx(expected, abs=1e-3)
    assert CalibratedClassifierCV(in_order).fit(X, target).score(X, target) > 0.7
    assert TunedThresholdClassifierCV(model(), thresholds=10).fit(X, target).best_score_ > 0.6
    assert model().fit(X, target).decision_function(X).shape == (150,)


def test_cross_validated_scores_of_unsorted_classes():
    with pytest.raises(ValueError, match="as if the classes were sorted"):
        cross_val_predict(cs.MinimumRisk(cs.Logistic(), classes=[2, 0, 1]), X, y, method="predict_proba")
    for ensemble in (OneVsRestClassifier, BaggingClassifier):
        with pytest.raises(ValueError, match="as if the classes were sorted"):
            ensemble(cs.MinimumRisk(cs.Logistic(), classes=[1, 0])).fit(X, y % 2).predict(X)


def test_calibration_of_three_unsorted_classes_is_right_or_refused():
    model = cs.CSOVO(cs.Logistic(), classes=[2, 0, 1])
    stacked = StackingClassifier([("ours", model)])
    for wrapper in (CalibratedClassifierCV(model), CalibratedClassifierCV(model, ensemble=False), stacked):
        assert wrapper.fit(*blobs()).score(*blobs()) > 0.9
    if tuple(map(int, sklearn.__version__.split(".")[:2])) >= (1, 8):
        with pytest.raises(ValueError, match="as if the classes were sorted"):
            CalibratedClassifierCV(model, method="temperature").fit(X, y)


@each("method", ESTIMATORS)
def test_decisions_are_the_answers_and_the_columns_of_the_scores(method):
    X, y = blobs(k=2, gap=5)
    matrix = {"b": {"b": 0, "a": 9, "ask": 1}, "a": {"b": 9, "a": 0, "ask": 1}}
    if method is cs.WeightedBinary:
        matrix = {"b": {"b": 0, "a": 9}, "a": {"b": 9, "a": 0}}
    model = method(cost_matrix=matrix).fit(X, np.array(["a", "b"])[y])
    scores = model.decision_function(X)
    assert model.decisions_.tolist() == list(matrix["a"])
    assert (model.decisions_[scores.argmax(axis=1) if scores.ndim == 2 else 1 * (scores > 0)] == model.predict(X)).all()


def test_clone_and_nested_settings():
    model = cs.CSOVO(cs.Nystroem(cs.LinearSVM()), cost_matrix=MATRIX).fit(X, y)
    copy = clone(model).set_params(learner__learner__C=3)
    assert (copy.learner.learner.C, model.learner.learner.C, hasattr(copy, "classes_")) == (3, 1, False)
    with pytest.raises(ValueError, match="learner is None"):
        cs.CSOVO().set_params(learner__C=1)


@pytest.mark.slow
def test_a_fitted_search_loads_in_a_fresh_process(tmp_path):
    search = GridSearchCV(
        cs.CSOVO(cs.KernelSVM(), cost_matrix=MATRIX), {"learner__C": [1, 9]}, scoring=CostScorer()
    ).fit(X, y)
    joblib.dump((search, X, y), tmp_path / "search")
    code = "import joblib, sys; search, X, y = joblib.load(sys.argv[1]); print(search.score(X, y))"
    assert float(run(code, tmp_path / "search")) == search.score(X, y)
