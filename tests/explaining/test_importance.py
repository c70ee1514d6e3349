"""`importance`, against the mean over every way to lend a cell to another row."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import csovo_numba as cs

from common import MATRIX, blobs, each


def by_every_pair(model, X, y, column, **costs):
    rows, lenders = np.nonzero(~np.eye(len(X), dtype=bool))
    shuffled = X[rows]
    shuffled[:, column] = X[lenders, column]
    return model.score(X, y, **costs) - model.score(shuffled, y[rows], **{k: v[rows] for k, v in costs.items()})


@each("model", [cs.CSOVO(cs.Logistic()), cs.MinimumRisk(cs.Untouched(LogisticRegression())), cs.PolicyTree()])
@each("per_row", [False, True])
def test_it_is_what_shuffling_costs(model, per_row):
    X, y = blobs(n=200, gap=2)
    costs = MATRIX[y] * (1 + abs(X[:, :1])) if per_row else None
    model = model._with(cost_matrix=None if per_row else MATRIX).fit(X, y, costs=costs)
    X, y, costs = X[:30], y[:30], {"costs": costs[:30]} if per_row else {}
    worth = model.importance(X, y, **costs)
    assert worth.mean == pytest.approx([by_every_pair(model, X, y, column, **costs) for column in range(4)])
    assert (
        worth.mean_cost == pytest.approx(-model.score(X, y, **costs))
        and worth[1] == worth.mean[1]
        and worth.mean.max() > 0
    )


def test_the_interval_covers_the_truth_as_often_as_it_says():
    model = cs.MinimumRisk(cs.Logistic(), cost_matrix=MATRIX).fit(*blobs(n=300, gap=2))
    truth = model.importance(*blobs(n=200_000, gap=2, seed=1)).mean
    found = [model.importance(*blobs(n=300, gap=2, seed=seed)) for seed in range(2, 102)]
    assert 0.9 < np.mean([(own.low <= truth) & (truth <= own.high) for own in found], axis=0)[:3].mean() < 0.995


def test_costs_that_are_known_steer_the_answers():
    X, y = blobs(n=100, k=2)
    model = cs.MinimumRisk(cs.Logistic()).fit(X, y)
    free = {0: {0: 0, 1: np.zeros(100)}, 1: {0: 5, 1: 0}}  # the answer 1 never costs anything
    assert not model.importance(X, y, costs=free).mean.any() and model.importance(X, y).mean[0] > 0.05


def test_a_date_is_one_column_and_an_id_is_worth_nothing():
    pytest.importorskip("matplotlib").use("agg")
    when = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.random.default_rng(0).integers(0, 9000, 400), "h")
    X, y = pd.DataFrame({"id": [f"T-{row}" for row in range(400)], "<when>": when.astype(str)}), when.hour > 12
    worth = cs.CSOVO(cs.Logistic()).fit(X, y).importance(X, y)
    assert list(dict(worth)) == list(X) and worth["id"] == 0 and worth.low[1] < 0.5 < worth.high[1]
    assert repr(worth).splitlines()[1].startswith("<when>") and "&lt;when&gt;" in worth._repr_html_()
    assert [bar.get_width() for bar in worth.plot().patches] == [worth["<when>"], 0]


def test_an_infinite_cost_gives_no_nan():
    X, y = blobs(n=60, k=2, gap=20)
    model = cs.CSOVO(cs.Logistic()).fit(X, y)
    worth = model.importance(X, y, costs=np.where(y[:, None] == [0, 1], 0, np.inf))
    assert worth.mean[0] == worth.low[0] == np.inf and worth.mean[3] == worth.high[3] == 0


def test_errors_name_their_cause():
    X, y = blobs()
    model = cs.CSOVO(cs.Logistic()).fit(X, costs=MATRIX[y])
    with pytest.raises(ValueError, match="needs costs for these rows"):
        model.importance(X, y)
    with pytest.raises(ValueError, match="needs at least 10 rows to shuffle, but X has 5"):
        model.importance(X[:5], costs=MATRIX[y[:5]])
    with pytest.raises(KeyError, match="No column is named 'x'"):
        model.importance(X, costs=MATRIX[y])["x"]
