"""What users see: settings, numbers, and the notebook views."""

import html
import re

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.linear_model import LogisticRegression

import csovo_numba as cs
from csovo_numba._showing.text import figure

from common import MATRIX, blobs


@pytest.mark.parametrize(
    ("model", "shown"),
    [
        (cs.CSOVO(), "CSOVO()"),
        (cs.CSOVO(cs.KernelSVM(C=3.7 * 0.2, gamma=np.float64(0.5))), "CSOVO(learner=KernelSVM(C=0.74, gamma=0.5))"),
        (cs.CSOVO(cost_matrix=np.array([[0, 1], [5, 0]])), "CSOVO(cost_matrix=[[0, 1], [5, 0]])"),
        (cs.CSOVO(cost_matrix={"a  b": {1: 0.1 + 0.2}}), "CSOVO(cost_matrix={'a  b': {1: 0.3}})"),
        (cs.CSOVO(cost_matrix=np.ones((9, 9))), "CSOVO(cost_matrix=<ndarray of shape (9, 9)>)"),
        (cs.CSOVO(cost_matrix=pd.DataFrame(MATRIX)), "CSOVO(cost_matrix=<DataFrame of shape (3, 3)>)"),
        (cs.CSOVO(cost_matrix=pl.DataFrame(MATRIX)), "CSOVO(cost_matrix=<DataFrame of shape (3, 3)>)"),
        (cs.CSOVO(cost_matrix=pa.table({"a": [1]})), "CSOVO(cost_matrix=<Table of shape (1, 1)>)"),
        (
            cs.CSOVO(cs.Logistic(np.float32(0.1)), classes=pd.Index(["b", "a"])),
            "CSOVO(learner=Logistic(C=0.1), classes=['b', 'a'])",
        ),
        (cs.metrics.CostScorer([[0, 1], [5, 0]]), "CostScorer(cost_matrix=[[0, 1], [5, 0]])"),
    ],
)
def test_settings(model, shown):
    assert repr(model) == shown


def test_a_long_list_is_cut_between_its_items():
    shown = repr(cs.MinimumRisk([cs.Logistic(C) for C in range(2, 40)]))
    assert re.fullmatch(r"MinimumRisk\(learner=\[(Logistic\(C=\d+\), ){2,9}\.\.\.\]\)", shown)


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        (0.5, "0.5000"),
        (-12.345678, "-12.35"),
        (999.97, "1,000"),
        (1234567.8, "1,234,568"),
        (-0.0, "0"),
        (np.inf, "inf"),
        (2e-9, "2.000e-09"),
    ],
)
def test_figures(value, shown):
    assert figure(value) == shown


def test_a_table_stays_narrow_and_tells_costs_apart_beside_an_offset():
    class Wordy(LogisticRegression):
        def __repr__(self):
            return "Wordy(" + "unset_setting=None, " * 40 + "depth=3)"

    X, y = blobs()
    lines = str(cs.compare(X, y, [Wordy()], cost_matrix=MATRIX + 1e5)).splitlines()
    assert max(map(len, lines)) < 100 and any(line.startswith("Wordy(depth=3) ") for line in lines)
    assert all(re.search(r" 100,00\d\.\d", line) for line in lines[1:4])


def test_tables_and_certificates_write_costs_alike_and_escape_labels():
    X, y = blobs(gap=1)
    labels, costs = np.array(["<b>low", "mid & co", "<script>"]), {"cost_matrix": 12_345 * MATRIX}
    costs["classes"] = labels
    search = cs.CostSensitiveCV(
        candidates=[cs.CSOVO(cs.Logistic()), cs.CostTree(cs.Logistic(), hierarchy=list(labels))], **costs
    )
    assert "<script>" not in search._repr_html_()
    search.fit(X, labels[y])
    proof = cs.theory.certificate(search, X, labels[y])
    table = cs.compare(X, labels[y], {"<script>": cs.CSOVO(cs.Logistic())}, **costs)
    for view, cost in ((search, search.cv_results_["mean_cost"][1]), (proof, proof.cost), (table, table[0].mean_cost)):
        page = view._repr_html_()
        assert f">{cost:,.0f}<" in page and html.escape("<script>") in page and "<script>" not in page
        assert view is search or f" {cost:,.0f}" in str(view)
    assert search._repr_html_().count(">chosen<") == 1
