"""`Pretrained`, and scikit-learn's frozen classifiers."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.special import expit, softmax
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

import csovo_numba as cs
from csovo_numba import kernels

from common import agreement, blobs, each

rng = np.random.default_rng(0)
SCORE = rng.normal(650, 60, 3000).round()
CHANCE = expit((590 - SCORE) / 30)
OUTCOME = np.where(rng.random(3000) < CHANCE, "bad", "good")
FRAME = pd.DataFrame({"credit score": SCORE, "age": rng.normal(45, 12, 3000)})
COSTS = {"bad": {"approve": 10, "review": 1, "decline": 0}, "good": {"approve": 0, "review": 1, "decline": 3}}


def on(model=None, **settings):
    return cs.MinimumRisk(cs.Pretrained(model), **settings)


def assert_calibrated(model, X):
    assert abs(model.predict_proba(X)[:, 0] - CHANCE).mean() < 0.02


@pytest.mark.parametrize(
    "X",
    [
        SCORE,
        (-SCORE).tolist(),
        pd.Series(SCORE, dtype="Int64"),
        pl.Series(SCORE),
        {"score": [f"{score:.0f} " for score in SCORE], "id": [f"A-{n}" for n in range(3000)]},
        np.column_stack([CHANCE**3, 1 - CHANCE**3]),
        np.column_stack([SCORE / 9, -SCORE / 9]) + rng.normal(size=(3000, 1)),
    ],
    ids=["array", "list", "pandas", "polars", "typed", "probabilities", "logits"],
)
def test_a_score_in_any_form(X):
    assert_calibrated(on().fit(X, OUTCOME), X)


def test_the_printed_bands_are_the_rule():
    model = on(cost_matrix=COSTS).fit({"score": SCORE}, OUTCOME)
    rule = [line.rsplit(maxsplit=1) for line in str(model).splitlines()[3:]]
    assert [answer for _, answer in rule] == ["decline", "review", "approve"]
    for score in (300, *range(560, 680), 900):
        assert [answer for band, answer in rule if eval(band, {"score": score})] == model.predict(score).tolist()
    assert "&lt;" in model._repr_html_() and str(on()) == repr(on())


@each("method", [cs.MinimumRisk, cs.CostSensitiveCV])
def test_plain_scores_are_saved_and_exported(method, tmp_path):
    X = np.where(np.arange(3000) % 50, SCORE, np.nan)[:, None]
    model = method(cs.Pretrained(), cost_matrix=COSTS, at_most={("bad", "approve"): 0.02}).fit(X, OUTCOME)
    model.save(tmp_path / "model")
    loaded, out = cs.load(tmp_path / "model"), np.empty(3000, np.int64)
    kernels.predict(loaded.export(), loaded.encode(X), out)
    assert np.array_equal(model.decisions_[out], model.predict(X)) and str(loaded) == str(model)
    assert np.array_equal(np.concatenate([model.predict(row) for row in X[:200]]), model.predict(X[:200]))
    with pytest.raises(ValueError, match="at_most"):
        kernels.predict(model.export(), X, out, np.array([True, False, False]))


def test_rows_without_a_score_have_their_own_rate():
    is_blank = rng.random(3000) < np.where(OUTCOME == "bad", 0.4, 0.05)
    model = on().fit(np.where(is_blank, np.nan, SCORE), OUTCOME)
    assert model.predict_proba([np.nan])[0, 0] == pytest.approx(np.mean(OUTCOME[is_blank] == "bad"), abs=0.01)


@each("score", [[5.0] * 6, [0, 0, 0, 1, 1, 1], [1e-300, 1e-200, 0, 1e100, 2, 3]])
def test_odd_scores_give_probabilities(score):
    chances = on(classes=[0, 1, 2]).fit(score, [0, 0, 0, 1, 1, 1]).predict_proba([*score, -7, 1e9])
    assert chances.sum(axis=1) == pytest.approx(1) and not chances[:, 2].any()
    assert on(classes=[0, 1]).fit(score, [1] * 6).predict(score).tolist() == [1] * 6


@each("form", ["logits", "distances", "probabilities", "named"])
def test_columns_find_their_classes(form):
    X, y = blobs(n=1500, d=3, gap=1.5)
    scores = (4 * X + [3, 0, -1])[:, [2, 0, 1]]
    scores = {"logits": scores, "distances": 50 - scores}.get(form, softmax(scores, axis=1))
    scores = pd.DataFrame(scores, columns=["2", "0", "1"]) if form == "named" else scores
    assert abs(on().fit(scores, y).predict_proba(scores) - softmax(1.5 * X, axis=1)).mean() < 0.025


def test_a_model_may_know_more_classes_or_fewer():
    X, y = blobs(n=800, k=4)
    all_four, three = (LogisticRegression().fit(X[y < k], y[y < k]) for k in (4, 3))
    for kept in (y > 0, y > 1):
        assert agreement(on(all_four).fit(X[kept], y[kept]).predict(X[kept]), y[kept]) > 0.9
    assert agreement(on(three).fit(X, y).predict(X), y) > 0.8


@each(
    "theirs", [LogisticRegression(class_weight={0: 1, 1: 9}), LinearSVC(), LinearRegression(), cs.CSOVO(cs.Logistic())]
)
def test_any_fitted_model_is_calibrated_and_left_alone(theirs):
    theirs = clone(theirs).fit(FRAME, (OUTCOME == "bad") * 1)
    before = pickle.dumps(theirs)
    X = FRAME.assign(note="x")[["note", "age", "credit score"]]
    model = clone(on(theirs)).fit(X, OUTCOME)
    assert_calibrated(pickle.loads(pickle.dumps(model)), X)
    assert model.learner_.model is theirs and pickle.dumps(theirs) == before


def test_a_function_is_asked_once_and_cannot_be_saved(tmp_path):
    calls = []
    model = cs.CostSensitiveCV(cs.Pretrained(lambda X: calls.append(len(X)) or X["credit score"])).fit(FRAME, OUTCOME)
    assert calls == [3000]
    assert_calibrated(model, FRAME)
    with pytest.raises(ValueError, match="pickle"):
        model.save(tmp_path / "model")
    with pytest.raises(ValueError, match="cannot be exported"):
        model.export()


def test_a_plain_column_keeps_its_name_and_its_form():
    model = on().fit(pd.Series(SCORE, name="fico"), OUTCOME)
    assert "fico <" in str(model) and model.predict({"fico": 500}) == model.predict(500) == "bad"
    texts = [f"score {score:.0f}" for score in SCORE]
    model = on(lambda texts: [float(text[6:]) for text in texts]).fit(texts, OUTCOME)
    assert_calibrated(model, pd.Series(texts))
    assert model.predict("score 500") == "bad"


def test_boosters_get_their_columns_in_their_own_order():
    lightgbm, xgboost = pytest.importorskip("lightgbm"), pytest.importorskip("xgboost")
    settings = {"max_depth": 2, "verbosity": 0, "nthread": 1}
    for booster in (
        lightgbm.train(
            settings | {"objective": "binary", "verbosity": -1}, lightgbm.Dataset(FRAME, OUTCOME == "bad"), 40
        ),
        xgboost.train(settings | {"objective": "binary:logitraw"}, xgboost.DMatrix(FRAME, OUTCOME == "bad"), 15),
    ):
        assert_calibrated(on(booster).fit(FRAME.iloc[:, ::-1], OUTCOME), FRAME)


def test_it_stands_beside_other_learners_and_inside_a_search():
    blend = cs.MinimumRisk([cs.Pretrained(lambda X: X["credit score"]), cs.Logistic()]).fit(FRAME, OUTCOME)
    assert_calibrated(blend, FRAME)
    assert cross_val_score(on(), SCORE, OUTCOME, cv=2).max() > -0.18


def test_a_frozen_rebalanced_model_is_calibrated():
    theirs = HistGradientBoostingClassifier(max_iter=30, max_depth=2, class_weight="balanced").fit(FRAME, OUTCOME)
    assert theirs.predict_proba(FRAME)[:, 0].mean() > CHANCE.mean() + 0.1
    assert_calibrated(cs.MinimumRisk(cs.Untouched(FrozenEstimator(theirs))).fit(FRAME, OUTCOME), FRAME)


def test_a_frozen_part_gets_x_as_it_was_fitted_on_it():
    X = FRAME.to_numpy()
    frozen = FrozenEstimator(LogisticRegression().fit(X, OUTCOME))
    assert_calibrated(cs.MinimumRisk(CalibratedClassifierCV(frozen)).fit(X, OUTCOME), X)
    with pytest.raises(ValueError, match="holds a frozen classifier"):
        cs.CSOVO(FixedThresholdClassifier(frozen)).fit(X, OUTCOME)
    scaled = make_pipeline(FrozenEstimator(StandardScaler().fit(X)), LogisticRegression())
    assert agreement(cs.CSOVO(scaled).fit(X, OUTCOME).predict(X), frozen.predict(X)) > 0.99


def test_the_scorer_takes_a_frozen_pipeline():
    pipeline = make_pipeline(StandardScaler(), "passthrough", cs.MinimumRisk(cs.Logistic())).fit(FRAME, OUTCOME)
    known = {"bad": {"bad": 0, "good": SCORE / 50}, "good": {"bad": 1, "good": 0}}
    paid = cs.metrics.mean_cost(OUTCOME, pipeline.predict(FRAME, costs=known), costs=known)
    assert cs.metrics.CostScorer()(FrozenEstimator(pipeline), FRAME, OUTCOME, costs=known) == -paid


@pytest.mark.parametrize(
    ("model", "X", "message"),
    [
        (on(), FRAME, "not the probabilities or logits"),
        (on(), FRAME.assign(age=SCORE + rng.normal(0, 30, 3000)), "not the probabilities or logits"),
        (on(), FRAME.assign(more=1.5), "has 3 columns of numbers"),
        (on(), {"grade": np.where(SCORE > 600, "A", "B")}, "'grade' holds categories"),
        (on(), np.append(SCORE[1:], np.inf), "inf at row 2999"),
        (on(), pd.Series(SCORE)[::-1], "index of X in another order"),
        (on(SCORE), FRAME, r"write Pretrained\(\)"),
        (on(SVC(decision_function_shape="ovo")), FRAME, "not each pair"),
        (on(LogisticRegression), FRAME, "not the class"),
        (on(LogisticRegression()), FRAME, "not fitted"),
        (on(lambda X: SCORE[:5]), FRAME, r"shape \(5,\) for 3,000 rows"),
        (on(lambda X: SCORE * np.nan), FRAME, "NaN at row 0"),
        (cs.CSOVO(cs.Pretrained()), SCORE[:, None], r"MinimumRisk\(Pretrained"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_misuse_is_named(model, X, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, pd.Series(OUTCOME))
