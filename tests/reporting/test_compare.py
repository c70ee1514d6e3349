"""`compare`, its table and its plots."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import sklearn
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import csovo_numba as cs
from csovo_numba._core.folds import stratified

from common import MATRIX, blobs, each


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
