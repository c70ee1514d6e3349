"""Categories as features: rare, unseen, very many, and late."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import csovo_numba as cs

from common import agreement, each, peak_bytes
from tables import orders


def towns(n_rows, n_levels, seed=0):
    """The label is a property of the town, which no order of the names reveals."""
    codes = np.random.default_rng(seed).integers(n_levels, size=n_rows)
    label_of = np.random.default_rng(9).integers(2, size=n_levels)
    return pd.DataFrame({"town": pd.Categorical.from_codes(codes, [f"town {n}" for n in range(n_levels)])}), label_of[
        codes
    ]


def test_the_features_are_those_of_an_imputer_and_a_one_hot_encoder():
    columns, y = orders()
    frame = pd.DataFrame(columns)[["colour", "shop", "weight"]]
    weight = frame["weight"]
    by_hand = np.c_[
        pd.get_dummies(frame[["colour", "shop"]], dummy_na=True),
        ((weight - weight.mean()) / weight.std(ddof=0)).fillna(0),
        weight.isna(),
    ].astype(float)
    ours = cs.MinimumRisk(LogisticRegression(tol=1e-10)).fit(frame, y).predict_proba(frame)
    assert ours == pytest.approx(LogisticRegression(tol=1e-10).fit(by_hand, y).predict_proba(by_hand), abs=1e-5)


@each("learner", [None, cs.Logistic(), cs.SGDSVM(), LogisticRegression()])
@each("n_levels", [20, 300])
def test_levels_are_told_apart(learner, n_levels):
    X, y = towns(3000, n_levels)
    X_new, y_new = towns(500, n_levels, seed=1)
    is_linear_in_signs = isinstance(learner, LogisticRegression) and n_levels > 64
    assert agreement(cs.CSOVO(learner).fit(X, y).predict(X_new), y_new) > (0.55 if is_linear_in_signs else 0.97)


@each("learner", [None, cs.Logistic()])
def test_an_unseen_level_gets_the_answer_of_the_levels_seen_once(learner):
    makers = ["acme", "zenith"] * 100 + [f"maker {n}" for n in range(30)]
    y = ["known"] * 200 + ["small"] * 30
    assert cs.CSOVO(learner).fit({"maker": makers}, y).predict({"maker": "newcomer"}).tolist() == ["small"]


@each("learner", [None, cs.Logistic()])
def test_an_unseen_level_leaves_the_answer_to_the_other_columns(learner):
    columns, y = orders()
    new, y_new = orders(seed=1)
    model = cs.CSOVO(learner).fit(columns, y)
    assert agreement(model.predict({**new, "shop": ["shop 0"] + ["a new shop"] * 239}), y_new) > 0.85


@each("learner", [None, cs.Logistic()])
def test_a_column_of_ids_does_not_leak_the_target(learner):
    y = np.random.default_rng(0).integers(2, size=600)
    X = {"id": [f"row {n}" for n in range(600)]}
    assert agreement(cs.CSOVO(learner, categorical=["id"]).fit(X, y).predict(X), y) < 0.6


@pytest.mark.slow
@each("learner", [cs.SGDSVM(2), cs.Nystroem(cs.SGDSVM(2), n_components=30)])
def test_100_000_levels_take_linear_memory(learner):
    X, y = towns(200_000, 100_000)
    assert peak_bytes(lambda: cs.CSOVO(learner).fit(X, y).predict(X)) < 600 * len(y)


def test_a_model_of_categories_has_no_linear_weights():
    with pytest.raises(ValueError, match="column 'town' holds categories"):
        cs.CSOVO(cs.Logistic()).fit(*towns(100, 5)).linear_weights()


@each("method", [cs.CSOVO, cs.OneVsAll])
def test_partial_fit_learns_levels_that_come_later(method, tmp_path):
    X, y = towns(20_000, 200)
    X = X.astype(str)
    early = X["town"].str.len() < len("town 10")
    model = method(cs.SGDSVM(), classes=[0, 1]).partial_fit(X[early], y[early])
    assert agreement(model.predict(X), y) < 0.7
    model.save(tmp_path / "model")
    resumed = cs.load(tmp_path / "model")
    for batch in np.array_split(np.arange(20_000), 5):
        model.partial_fit(X.iloc[batch], y[batch])
        resumed.partial_fit(X.iloc[batch], y[batch])
    assert agreement(model.predict(X), y) > 0.98
    assert np.array_equal(resumed.decision_function(X), model.decision_function(X))


@each("later", ["blanks", "numbers", "text"])
def test_partial_fit_learns_from_blanks_and_values_that_come_later(later):
    rng = np.random.default_rng(0)
    y = np.arange(2000) % 2
    first = rng.normal(size=200) if later == "blanks" else [None] * 200
    signal = {
        "blanks": np.where(y, np.nan, rng.normal(size=2000)),
        "numbers": 5e4 + 900 * y,
        "text": np.array(["no", "yes"])[y],
    }
    X = {"noise": rng.normal(size=2000), "late": signal[later]}
    model = cs.CSOVO(cs.SGDSVM()).partial_fit({"noise": X["noise"][:200], "late": first}, y[:200])
    assert agreement(model.partial_fit(X, y).predict(X), y) > 0.95
