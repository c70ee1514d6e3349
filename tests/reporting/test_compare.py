"""`compare`, its table and its plots."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import sklearn
from scipy.stats import ttest_1samp
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import csovo_numba as cs
from csovo_numba._targets.folds import stratified

from common import MATRIX, blobs, each
from tables import loan_costs, loans


@each("form", [np.asarray, pd.DataFrame, sp.csr_matrix])
@each("per_example", [False, True])
def test_compare_reports_cross_validated_costs(form, per_example):
    X, y = blobs(gap=2)
    methods = {
        "ours": cs.CSOVO(cs.Logistic()),
        "piped": make_pipeline(StandardScaler(with_mean=False), cs.CSOVO(cs.Logistic())),
        "theirs": SVC(),
    }
    table = cs.compare(form(X), y, methods, **({"costs": MATRIX[y]} if per_example else {"cost_matrix": MATRIX}))
    data, predicted = X if form is pd.DataFrame else form(X), np.empty(150, int)
    for kept, held in stratified(y, 5, 0):
        predicted[held] = cs.CSOVO(cs.Logistic(), cost_matrix=MATRIX).fit(data[kept], y[kept]).predict(data[held])
    paid, constant, ours = MATRIX[y, predicted], MATRIX.mean(axis=0).min(), table["ours"]
    assert ours[1:5] == pytest.approx(
        (paid.mean(), paid.std() / 150**0.5, 1 - paid.mean() / constant, np.mean(predicted != y))
    )
    assert table["piped"].mean_cost == pytest.approx(ours.mean_cost) == ours.cost_by_class.sum()
    assert table["best constant"].mean_cost == pytest.approx(constant)
    assert {result.method for result in table} == {*methods, "cost-blind", "best constant"}


def test_compare_never_trains_ours_blind():
    X, y = blobs(gap=1)
    methods = {"plain": cs.CSOVO(cs.Logistic()), "search": GridSearchCV(cs.CSOVO(cs.Logistic()), {"learner__C": [1]})}
    table = cs.compare(X, y, methods, cost_matrix=MATRIX)
    assert table["plain"].mean_cost == table["search"].mean_cost
    with pytest.raises(ValueError, match="cannot reach"):
        cs.compare(X, y, methods, costs=MATRIX[y])


@each("routing", [False, True])
def test_compare_on_data_that_needs_a_pipeline(routing):
    y = np.arange(60) % 3
    texts = [["red wine", "green tea", "black coffee"][k] for k in y]
    methods = {
        name: make_pipeline(TfidfVectorizer(), m) for name, m in (("cost-blind", cs.OneVsOne()), ("ours", cs.CSOVO()))
    }
    with sklearn.config_context(enable_metadata_routing=routing):
        assert cs.compare(texts, y, methods, costs=MATRIX[y])["ours"].mean_cost == 0
    with pytest.raises(ValueError, match="cost-blind"):
        cs.compare(texts, y, [methods["ours"]])


def test_compare_prints_escapes_and_plots():
    pytest.importorskip("matplotlib").use("agg")
    X, y = blobs(gap=0)
    table = cs.compare(X, np.array(["$a_", "b$", "$c^$"])[y], {"<b>&": cs.CSOVO()}, cost_matrix=MATRIX)
    assert "&lt;b&gt;&amp;" in table._repr_html_() and "<b>" not in table._repr_html_()
    assert len({len(line) for line in str(table).splitlines()[:4]}) == 1 and "No method is clearly cheaper" in str(
        table
    )
    bars, cells = table.plot(), table.plot_costs("<b>&")
    for ax in (bars, cells):
        ax.figure.canvas.draw()
    assert [bar.get_width() for bar in bars.patches] == [result.mean_cost for result in table]
    assert np.array_equal(cells.images[0].get_array(), table["<b>&"].cost_by_class)


def test_compare_names_bad_input():
    X, y = blobs()
    with pytest.raises(ValueError, match="cost_matrix of its own"):
        cs.compare(X, y, [cs.CSOVO(cost_matrix=MATRIX)])
    X[77, 1] = np.inf
    with pytest.raises(ValueError, match="inf at row 77, column 1"):
        cs.compare(X, y)


@each("n_groups", [2, 3, 4, 10, 150])
def test_the_saving_has_a_paired_interval_over_the_groups(n_groups):
    X, y = blobs(300, gap=1)
    groups, rule = np.arange(300) % n_groups, (X[:, 1] > 0).astype(int)
    table = cs.compare(X, y, [], cost_matrix=MATRIX * [1, 1, 0], baseline=rule, groups=groups)
    saved = MATRIX[y, rule]  # since the answer 2 is free
    means = np.bincount(groups, saved) / np.bincount(groups)
    interval = ttest_1samp(means, 0).confidence_interval()
    assert table.against_baseline["best constant"] == pytest.approx((saved.mean(), *interval, 1), rel=0.01, abs=0.01)
    assert table["baseline"].mean_cost == pytest.approx(saved.mean()) and "95% interval" in str(table)


def test_the_forms_of_a_baseline_agree():
    X, y = loans()
    forms = [lambda rows: np.where(rows.risk > -np.inf, "accept", "reject"), pd.Series(["accept"] * 400), "accept"]
    tables = [cs.compare(X, y, [cs.MinimumRisk(cs.Logistic())], costs=loan_costs(X), baseline=form) for form in forms]
    assert tables[0].against_baseline == tables[1].against_baseline == tables[2].against_baseline
    assert tables[0]["baseline"].mean_cost == pytest.approx((0.75 * X.amount * (y == "bad")).mean())
    assert tables[0].against_baseline[tables[0][0].method].is_clear


@each("baseline", ["decision", [0, 1], [7] * 150, lambda X: None, cs.CSOVO()])
def test_bad_baseline(baseline):
    with pytest.raises(ValueError, match="baseline"):
        cs.compare(*blobs(), [], baseline=baseline)


def test_a_baseline_that_gives_a_forbidden_answer_loses_clearly():
    table = cs.compare(*blobs(gap=20), [], cost_matrix=MATRIX + np.diag([np.inf], 2), baseline=2)
    assert table.against_baseline["cost-blind"][:3] == (np.inf,) * 3 and "nan" not in str(table)


def test_the_table_tells_savings_from_the_fall_of_the_bill():
    X, y = blobs(gap=20)
    table = cs.compare(X, y, [], cost_matrix=4 - 3 * np.eye(3))
    assert table[0].savings == 1 and table.least_cost == pytest.approx(1)
    assert "avoidable" in str(table) and "whole bill by 66.7%" in " ".join(str(table).split())


def test_tied_rows_are_blamed_on_no_class():
    pytest.importorskip("matplotlib").use("agg")
    costs = np.repeat([[900, 900, 900], [5, 5, 7], [9, 9, 1]], [60, 20, 20], axis=0)
    table = cs.compare(np.random.default_rng(0).normal(size=(100, 2)), costs=costs, methods=[], baseline=2)
    drawn = table.plot_costs("baseline").images[0].get_array()
    assert np.asarray(drawn) == pytest.approx(np.array([[0, 0, 0.2], [0, 0, 0.2], [0, 0, 0]]))
    assert table["baseline"].error_rate == pytest.approx(0.2)


def test_true_labels_need_not_be_answers():
    X, y = loans()
    matrix = {"bad": {"accept": 5, "reject": 0}, "good": {"accept": 0, "reject": 1}}
    search = GridSearchCV(cs.MinimumRisk(cs.Logistic()), {"learner__C": [1]})
    table = cs.compare(X, y, [cs.CSOVO(), cs.MinimumRisk(), SVC(), search], cost_matrix=matrix)
    assert max(table["CSOVO()"].mean_cost, table["MinimumRisk()"].mean_cost) < table["cost-blind"].mean_cost
    assert table.true_classes.tolist() == ["bad", "good"]
