"""Ids, saved indexes and running numbers."""

import csv
import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import csovo_numba as cs

from common import agreement, each

N = 400
RNG = np.random.default_rng(0)
y = np.arange(N) // (N // 2)  # the file is sorted by class
X = pd.DataFrame({"a": y + RNG.normal(size=N), "b": RNG.normal(size=N)})

WITH_IDS = {
    "saved by pandas": pd.read_csv(io.StringIO(X.to_csv())),
    "read by polars": pl.read_csv(X.to_csv().encode()),
    "read by csv": list(csv.DictReader(io.StringIO(X.to_csv()))),
    "kept by Arrow": pa.Table.from_pandas(X.set_axis(np.arange(N) * 3 + np.arange(N) % 2)),
    "reset": X.reset_index(),
    "named": X.assign(customerID=np.sort(RNG.choice(10**6, N, replace=False))),
    "text": X.assign(ticket=[f"T-{n:05}" for n in range(N)]),
    "long": X.assign(card=2**60 + np.arange(N)),
}


@each("name", list(WITH_IDS))
@each("learner", [cs.KernelSVM(), cs.GradientBoosting(20)])
def test_ids_change_no_answer_and_are_not_needed(name, learner):
    model = cs.CSOVO(learner).fit(WITH_IDS[name], y)
    assert sum(line.startswith("left out") for line in model.columns_.values()) == 1
    assert agreement(model.predict(X), cs.CSOVO(learner).fit(X, y).predict(X)) > 0.93
    assert np.array_equal(model.decision_function(WITH_IDS[name]), model.decision_function(X))


def test_a_numbering_that_goes_with_the_labels_is_refused_unless_it_is_all_there_is():
    numbered = X.assign(line=np.arange(N))
    with pytest.raises(ValueError, match=r"column 'line' numbers the rows.*columns=\{'line': 'number'\}"):
        cs.CSOVO().fit(numbered, y)
    assert cs.CSOVO(columns={"line": "ignore"}).fit(numbered, y).score(numbered, y) < -0.1
    named = X.assign(order_number=np.arange(N))
    assert cs.CSOVO().fit(named, y).score(named, y) < -0.1
    assert cs.CSOVO(columns={"line": "number"}).fit(numbered, y).score(numbered, y) > -0.02
    assert cs.CSOVO().fit(numbered[["b", "line"]], y).score(numbered, y) > -0.02


def test_a_rank_is_refused_and_not_dropped():
    order = np.random.default_rng(0).permutation(N)
    ranked, labels = X.assign(rank=order + 1), order / N + X.b / 4 > 0.5
    with pytest.raises(ValueError, match="column 'rank' numbers the rows, from 1 on"):
        cs.CSOVO().fit(ranked, labels)


def test_a_sorted_measurement_is_kept_even_if_it_matters_only_with_another_column():
    size = np.sort(RNG.choice(90_000, N, replace=False))
    for labels in (size > 30_000, (size > 45_000) ^ (X.b > 0)):
        assert cs.CSOVO().fit(X.assign(size=size), labels).score(X.assign(size=size), labels) > -0.05


@each("step", [1, 37, 0.5])
def test_a_running_number_that_says_nothing_does_no_harm_later(step):
    labels = X.b.abs() < 0.7
    model = cs.CSOVO(cs.KernelSVM()).fit(X.assign(order=(np.arange(N) * step).astype(int)), labels)
    assert model.score(X.assign(order=10**7), labels) > -0.03


def test_a_frame_of_numbers_with_an_id_is_not_copied():
    values = np.c_[np.arange(N), X]
    frame = pd.DataFrame(values, columns=["id", "a", "b"], copy=False)
    model = cs.CSOVO()
    table = model._job_on(*model._read(frame, y, None, None, None), model._workers()).views.table
    assert table.schema.unused == [0] and np.shares_memory(table.values, values)


@each("column", ["id", "loaded"])
def test_copies_are_found_behind_their_ids_and_dates(column):
    order = RNG.permutation(3 * N)
    copies = pd.DataFrame(RNG.normal(size=(N, 4)).repeat(3, 0)[order], columns=list("abcd"))
    copies[column] = np.arange(3 * N) if column == "id" else np.datetime64("2020-01-01") + RNG.integers(900, size=3 * N)
    labels = RNG.integers(2, size=N).repeat(3)[order]
    assert cs.compare(copies, labels, {"ours": cs.CSOVO()})["ours"].mean_cost > 0.42


@each("with_others", [None, "guest", "blanks"])
def test_a_model_file_holds_no_address(with_others, tmp_path):
    emails = np.array([f"person{n}@example.com" for n in range(N)], object)
    if with_others:
        emails[y == 0] = "guest" if with_others == "guest" else None
    model = cs.CSOVO().fit(X.assign(email=emails), y)
    model.save(tmp_path / "model")
    assert b"example.com" not in (tmp_path / "model").read_bytes()
    assert (model.score(X.assign(email=emails), y) == 0) == bool(with_others)


@each("name", ["customerid", "Order #", "order_number"])
def test_a_name_may_put_distinct_numbers_in_doubt_but_their_values_decide(name):
    numbers = np.random.default_rng(1).choice(900_000, N, replace=False) + 100_000
    assert cs.CSOVO(cs.Logistic()).fit(X.assign(**{name: numbers}), y).columns_[name].startswith("left out")
    assert cs.CSOVO(cs.Logistic()).fit(X.assign(**{name: numbers}), numbers > 500_000).columns_[name] == "number"


def test_a_measurement_without_a_header_is_no_index():
    table = X.assign(**{"Unnamed: 2": (30 * X.a).abs().astype(int), "": (100 * X.b).astype(int)})
    assert set(cs.CSOVO(cs.Logistic()).fit(table, y).columns_.values()) == {"number"}


def test_neither_weights_nor_batches_make_levels_of_ids():
    table = X.assign(email=[f"buyer{row}@example.com" for row in range(N)])
    weighted = cs.CSOVO(cs.Logistic()).fit(table, y, sample_weight=1 + 4 * y)
    assert weighted.columns_["email"].startswith("left out")
    streamed = cs.CSOVO(cs.SGDSVM())
    for first in range(4):
        streamed.partial_fit(table[first::4], y[first::4], classes=[0, 1])
    assert streamed.columns_["email"].startswith("category: ids")
