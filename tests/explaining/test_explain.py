"""`explain`, against Shapley's formula on the public predictions of mixed rows."""

import math
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse as sp
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import csovo_numba as cs
from csovo_numba._explaining.explainer import _runs
from csovo_numba._features.batch import Batch

from common import ESTIMATORS, LEARNERS, MATRIX, blobs, data_for, each, peak_bytes

COSTS = {"bad": {"approve": 900, "review": 150, "decline": 0}, "good": {"approve": 0, "review": 60, "decline": 200}}


def loans(n=240, seed=0):
    rng = np.random.default_rng(seed)
    income, home, late = rng.integers(900, 9000, n), rng.choice(["own", "rent", "Rent "], n), rng.poisson(1, n)
    y = np.where(late - income / 2500 + (home != "own") + rng.normal(0, 0.5, n) > 0, "bad", "good")
    return pd.DataFrame({"income": [f"${own:,}" for own in income], "home": home, "late": late}), y


def merits_of(model, **terms):
    if hasattr(model, "expected_costs"):
        return lambda X: -model.expected_costs(X, **terms)
    return lambda X: np.outer(s, [-0.5, 0.5]) if (s := model.decision_function(X)).ndim == 1 else s


def exact(merits, answers, why, X, background):
    """The values and baselines of the rows of `why`, from every mix of each with each background row."""
    X, background = pd.DataFrame(X), pd.DataFrame(background)
    d, n = X.shape[1], len(background)
    is_own = np.arange(2**d)[:, None] >> np.arange(d) & 1 > 0
    size = is_own.sum(axis=1, keepdims=True)
    chance = np.array([1 / (d * math.comb(d - 1, before)) for before in range(d)] + [0])
    weights = np.where(is_own, chance[size - 1], -chance[size])
    values, baselines = [], []
    for row in range(len(why)):
        both = pd.concat([background, X.iloc[[row]]], ignore_index=True)
        origin = np.where(is_own[:, None], n, np.arange(n)[:, None]).reshape(-1, d)
        mixes = pd.DataFrame({name: both[name].array[origin[:, at]] for at, name in enumerate(X)})
        found = merits(mixes if isinstance(X.columns[0], str) else mixes.to_numpy())
        answer, runner_up = (list(answers).index(own[row]) for own in (why.answers, why.runners_up))
        means = (found[:, answer] - found[:, runner_up]).reshape(-1, n).mean(axis=1)
        values.append(means @ weights)
        baselines.append(means[0])
    return np.array(values), np.array(baselines)


def assert_exact(model, X, background, merits=None, tolerance=1e-4):
    why = model.explain(X, background)
    values, baselines = exact(merits or merits_of(model), model.decisions_, why, X, background)
    margin = tolerance * abs(values).max()
    assert why.contributions == pytest.approx(values, abs=margin) and why.baseline == pytest.approx(
        baselines, abs=margin
    )
    assert why.contributions.sum(axis=1) + why.baseline == pytest.approx(why.advantage, rel=1e-12, abs=1e-12)
    assert why.answers.tolist() == model.predict(X).tolist() and (why.answers != why.runners_up).all()
    return why


@each("method", [*ESTIMATORS, cs.PolicyTree])
def test_every_estimator(method):
    X, y, matrix = data_for(method, gap=1.5)
    model = (method() if method is cs.PolicyTree else method(cs.Logistic())).set_params(cost_matrix=matrix).fit(X, y)
    answering = getattr(model, "best_estimator_", model)
    why = assert_exact(model, X[:3], X[20:35], merits_of(answering))
    ranked = np.sort(merits_of(answering)(X[:3]))
    assert why.advantage == pytest.approx(ranked[:, -1] - ranked[:, -2])
    assert why.unit == ("cost" if hasattr(answering, "expected_costs") or method is cs.PolicyTree else "score")


@each("learner", [*LEARNERS, LogisticRegression(), cs.Untouched(LogisticRegression())])
def test_every_learner(learner):
    X, y = blobs(n=400, gap=1.5)
    assert_exact(cs.MinimumRisk(learner, cost_matrix=MATRIX).fit(X, y), X[:2], X[20:32], tolerance=5e-3)


@each(
    "learner",
    [
        *(cs.KernelSVM(name) for name in ("perceptron", "rbf", "laplacian", "linear", "poly")),
        cs.GradientBoosting(150, n_differences=3),
        cs.RandomForest(140),
    ],
)
@each("n_classes", [2, 4])
def test_runs_are_only_a_hint(learner, n_classes):
    """Some rows are mixes of two, and the others have nothing in common. One lies far out."""
    X, y = blobs(n=300, k=n_classes, d=7, gap=1)
    X[:, 1] += 3 * X[:, 0]
    model = cs.CSOVO(learner, standardize=False).fit(X, y)
    rows = np.vstack([np.where(np.random.default_rng(0).random((100, 7)) < 0.5, X[0], X[1]), X[:70]])
    rows[50, 2] = 300
    table, scorer = model._same_table(model._model, rows), model._model.decoder.scorer
    plain, in_runs = (
        scorer.scores(Batch(table, runs=runs)) for runs in (None, _runs(np.repeat([0, 1, 2], [99, 1, 70])))
    )
    assert in_runs == pytest.approx(
        plain, rel=1e-3, abs=2e-2 if getattr(learner, "kernel", "") == "perceptron" else 5e-3
    )


@each("learner", [cs.GradientBoosting(60), cs.KernelSVM(), cs.Logistic()])
def test_ten_columns_are_within_five_percent(learner):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 10))
    model = cs.MinimumRisk(learner, cost_matrix=MATRIX[:2, :2]).fit(X, X[:, 0] + X[:, 1] * X[:, 2] + X[:, 3] > 0.5)
    why = model.explain(X[:4], X[100:140])
    values, _ = exact(merits_of(model), model.decisions_, why, X, X[100:140])
    assert abs(why.contributions - values).sum() < 0.05 * abs(values).sum()


def test_a_large_background_is_stood_for_by_few_rows():
    X, y = blobs(n=3000, gap=1.5)
    model = cs.MinimumRisk(cs.Logistic(), cost_matrix=MATRIX).fit(X, y)
    X = X[np.argsort(y)]  # so that its first rows would not do
    why = model.explain(X[::400], X)
    values, baselines = exact(merits_of(model), model.decisions_, why, X[::400], X)
    assert abs(why.contributions - values).sum() < 0.02 * abs(values).sum() and why.baseline == pytest.approx(baselines)
    assert why.contributions.sum(axis=1) + why.baseline == pytest.approx(why.advantage, rel=1e-12)


def test_so_it_is_where_a_rare_class_is_dear_and_columns_interact():
    rng = np.random.default_rng(1)
    X = rng.normal(size=(2000, 4))
    y = X[:, 0] * X[:, 1] + X[:, 2] * (X[:, 3] > 0) + rng.normal(0, 0.5, 2000) > 2
    model = cs.MinimumRisk(cs.GradientBoosting(60), cost_matrix=[[0, 1], [20, 0]]).fit(X, y)
    why = model.explain(X[:10], X)
    values, _ = exact(merits_of(model), model.decisions_, why, X, X)
    assert abs(why.contributions - values).sum() < 0.03 * abs(values).sum() and "256 of them" in " ".join(why._notes())


def test_a_column_that_is_not_read_is_not_shown():
    X, y = loans()
    model = cs.CSOVO(cs.Logistic(), columns={"home": "ignore"}).fit(X, y)
    text = repr(model.explain({"income": "$1,000", "home": "own", "late": 3}, X))
    assert "income = '$1,000'" in text and "home" not in text


def test_dates_and_texts_are_one_column_each_though_they_are_read_together():
    rng, n = np.random.default_rng(0), 600
    opened = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 9000, n), "h")
    wait, word, other = rng.integers(1, 20, n), rng.choice(["refund", "thanks"], n), rng.choice(["angry", "calm"], n)
    X = pd.DataFrame(
        {
            "ticket": [f"T-{row}" for row in range(n)],
            "opened": opened.strftime("%d.%m.%Y %H:%M"),
            "closed": opened + pd.to_timedelta(wait, "D"),
            "title": [f"a {own} note on case {row % 97}" for row, own in enumerate(word)],
            "body": [f"I am {own} about order {row % 89}" for row, own in enumerate(other)],
        }
    )
    y = (wait > 10) * 1 + (word == "refund") + (other == "angry") + (opened.hour > 12) > 2
    model = cs.MinimumRisk(cs.Logistic(), time=False).fit(X, y)
    assert "time between" in model.columns_["opened"] and "together with" in model.columns_["title"]
    why = assert_exact(model, X[:3], X[10:22])
    assert why.columns == list(X) and not why.contributions[:, 0].any() and why.contributions[:, 1:].all()


def test_reasons_are_the_strongest_cells_as_they_were_written():
    X, y = loans()
    model = cs.MinimumRisk(cs.Logistic(), cost_matrix=COSTS).fit(X, y)
    why = model.explain(X[:30], X)
    for row, reasons in enumerate(why.reasons(top=2)):
        ranked = sorted(zip(why.contributions[row], X), reverse=True)[:2]
        assert reasons == [(name, X[name][row], value) for value, name in ranked if value > 0]
    assert {len(reasons) for reasons in why.reasons()} > {3} and "'Rent '" in repr(why) and "10 more rows" in repr(why)
    X.loc[:, "income"] = "$1"
    assert "$1" not in {reason.cell for reasons in why.reasons() for reason in reasons}
    with pytest.raises(ValueError, match="top must be"):
        why.reasons(0)


@each(
    "form",
    [
        pl.from_pandas,
        pa.Table.from_pandas,
        lambda X: X.to_dict("list"),
        lambda X: X.to_dict("records"),
        lambda X: X.iloc[:, ::-1].assign(more=1),
    ],
)
def test_every_kind_of_table_gives_the_same(form):
    X, y = loans()
    model = cs.MinimumRisk(cs.Logistic(), cost_matrix=COSTS).fit(X, y)
    assert model.explain(form(X[:20])).reasons() == model.explain(X[:20]).reasons()


def test_sparse_rows():
    X, y = blobs()
    X[X < 0] = 0
    for learner in (cs.Logistic(), cs.Untouched(LogisticRegression())):
        model = cs.CSOVO(learner).fit(sp.csr_matrix(X), y)
        why = model.explain(sp.csr_matrix(X[:12]))
        assert why.contributions == pytest.approx(exact(merits_of(model), range(3), why, X, X[:12])[0], abs=1e-4)


def test_it_repeats_whatever_the_threads_and_the_other_rows(tmp_path):
    X, y = blobs(n=400, d=12, gap=1)
    model = cs.CSOVO(cs.GradientBoosting(30), cost_matrix=MATRIX, n_jobs=1).fit(X, y)
    model.save(tmp_path / "before")
    first = model.explain(X[:6], X)
    model.save(tmp_path / "after")
    assert (tmp_path / "before").read_bytes() == (tmp_path / "after").read_bytes()
    model.set_params(n_jobs=3)
    assert np.array_equal(model.explain(X[5::-1], X).contributions[::-1], first.contributions)
    assert np.array_equal(model.explain(X[:20]).contributions, model.explain(X[:20], X[:20]).contributions)
    assert pickle.loads(pickle.dumps(first)).reasons() == first.reasons()


def test_costs_of_the_call_and_of_each_row():
    X, y = loans()
    model = cs.MinimumRisk(cs.Logistic(), cost_matrix=COSTS).fit(X, y)
    amounts = np.array([100, 5000, 900])
    costs = {"bad": {"lend": amounts, "refuse": 0}, "good": {"lend": 0, "refuse": 80}}
    why = model.explain(X[:3], X[10:30], costs=costs)
    assert why.answers.tolist() == model.predict(X[:3], costs=costs).tolist()
    for row, amount in enumerate(amounts):
        matrix = {**costs, "bad": {"lend": amount, "refuse": 0}}
        values, _ = exact(merits_of(model, cost_matrix=matrix), ["lend", "refuse"], why[row], X[row:], X[10:30])
        assert why.contributions[row] == pytest.approx(values[0], rel=1e-4)
        assert model.explain(X[row : row + 1], X[10:30], matrix).contributions == pytest.approx(values, rel=1e-4)


def test_costs_that_the_model_estimates_from_the_row():
    X, y = blobs(n=300, gap=1.5)
    model = cs.MinimumRisk(cs.Logistic()).fit(X, y, costs=MATRIX[y] * (5 + X[:, 3:]))
    assert_exact(model, X[:3], X[20:35])


@each("scale", [1e-200, 1e200])
def test_the_unit_of_the_costs_does_not_matter(scale):
    X, y = blobs(n=300, d=9)
    plain, scaled = (
        cs.MinimumRisk(cs.Logistic(), cost_matrix=MATRIX * own).fit(X, y).explain(X[:3], X) for own in (1, scale)
    )
    assert abs(scaled.contributions / scale - plain.contributions).sum() < 0.01 * abs(plain.contributions).sum()


def test_a_promise_may_give_the_dearer_answer():
    X, y = loans(1500)
    model = cs.MinimumRisk(cs.Logistic(), cost_matrix=COSTS, at_most={(None, "decline"): 0.1}).fit(X, y)
    forced = X[model.predict(X) != model.decisions_[model.expected_costs(X).argmin(axis=1)]][:3]
    why = assert_exact(model, forced, X[:12])
    assert (why.advantage < 0).all() and set(why.runners_up) == {"decline"} and "promise" in repr(why)


def test_a_pretrained_model_gets_frames_as_it_knows_them():
    X, y = loans()
    X = X.assign(income=X["income"].str.len(), home=X["home"].astype("category"))
    theirs = make_pipeline(
        make_column_transformer((OneHotEncoder(), ["home"]), remainder="passthrough"), LogisticRegression()
    )
    model = cs.MinimumRisk(cs.Pretrained(theirs.fit(X, y)), cost_matrix=COSTS).fit(X, y)
    assert_exact(model, X[:3], X[10:25])
    with pytest.raises(ValueError, match="background"):
        model.explain(X[:3], X[10:25].to_dict("list"))


@each(
    ("form"),
    [
        pl.DataFrame,
        pa.table,
        dict,
        lambda X: pd.DataFrame(X).to_dict("records"),
        lambda X: pd.DataFrame(X).to_numpy().tolist(),
    ],
)
def test_a_pretrained_function_gets_the_kind_of_table_that_was_given(form):
    X, y = loans()
    given, kinds = form({"home": X["home"].to_numpy(str), "late": X["late"].to_numpy()}), set()

    def score(rows):
        kinds.add(type(rows))
        home, late = (rows.to_pandas() if hasattr(rows, "to_pandas") else pd.DataFrame(rows)).to_numpy().T
        return (late * (1 + (home != "own"))).astype(float)

    why = cs.MinimumRisk(cs.Pretrained(score)).fit(given, y).explain(given)
    assert kinds == {type(given)}
    frame = X[["home", "late"]]
    assert why.contributions == pytest.approx(
        cs.MinimumRisk(cs.Pretrained(score)).fit(frame, y).explain(frame).contributions
    )


def test_a_lone_score_has_the_whole_advantage():
    score = np.linspace(400, 800, 60)
    model = cs.MinimumRisk(cs.Pretrained(), cost_matrix=COSTS).fit(
        score, np.where(score % 130 + score < 660, "bad", "good")
    )
    why = model.explain(score)
    assert why.contributions[:, 0] == pytest.approx(why.advantage - why.baseline) and why.reasons()[0][0].cell == 400


def test_errors_name_their_cause():
    X, y = loans()
    model = cs.MinimumRisk(cs.Logistic(), cost_matrix=COSTS).fit(X, y)
    ruinous = {"bad": {"lend": np.inf, "refuse": 0}, "good": {"lend": 0, "refuse": 1}}
    for arguments, message in [
        ((X[:1],), "X, which is the default background, has 1 row,"),
        ((X, X[:9]), "background has 9 rows, but .* at least 10"),
        ((X, X[["home"]]), "In background.* no column 'income'"),
        ((X, X, ruinous), "row 0 .* infinite cost"),
        ((X, X, [[0, 1]]), "costs"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.explain(*arguments)
    with pytest.raises(ValueError, match="costs cannot change the answers of a fitted CSOVO"):
        cs.CSOVO(cs.Logistic()).fit(X, y).explain(X, costs=COSTS)
    with pytest.raises(cs.NotFittedError):
        cs.CSOVO().explain(X)
    wide = sp.eye(20, 3000, format="csr")
    with pytest.raises(ValueError, match="3,000 columns, but at most 2,048"):
        cs.CSOVO().fit(wide, y[:20]).explain(wide)


@pytest.mark.slow
def test_memory_does_not_grow_with_the_mixes():
    X, y = blobs(n=100, d=20)
    model = cs.CSOVO(cs.Logistic(), n_jobs=1).fit(X, y)
    assert peak_bytes(lambda: model.explain(X, X[:50])) < 2 * peak_bytes(lambda: model.explain(X[:5], X[:50]))


def test_users_text_stays_text():
    pytest.importorskip("matplotlib").use("agg")
    X = {"<b>$a$": ["$\\x$", "<i>"] * 10, "size": [None, 2.5] * 10}
    why = cs.PolicyTree(caution=0).fit(X, ["_$\\no$", "<u>"] * 10).explain(X)
    for shown in (why, why[0]):
        page = shown._repr_html_()
        assert "&lt;b&gt;" in page and not any(tag in page for tag in ("<b>", "<i>", "<u>"))
    assert "size is blank" in repr(why[0])
    for ax in (why.plot(), why.plot(1)):
        ax.figure.canvas.draw()
        assert any("<b>" in label.get_text() for label in ax.get_yticklabels())
    bars = why.plot(0).patches
    assert [bar.get_width() for bar in bars] == pytest.approx(
        [why.baseline[0], *why.contributions[0], why.advantage[0]]
    )
    assert sum(len(dots.get_offsets()) for dots in why.plot().collections) == 40
