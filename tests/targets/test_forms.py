"""Data as people hold it, and bad input."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pytest
import scipy.sparse as sp

import csovo_numba as cs

from common import LEARNERS, MATRIX, blobs, each

X, y = blobs(gap=1.5)
X = np.round(X * 10)
NAMES = np.array(["a", "b", "c"])


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


FEATURES = {
    "list": lambda: X.tolist(),
    "int16": lambda: X.astype(np.int16),
    "float32": lambda: X.astype(np.float32),
    "big-endian": lambda: X.astype(">f8"),
    "object": lambda: X.astype(object),
    "fortran": lambda: np.asfortranarray(X),
    "strided": lambda: X.repeat(2, axis=1)[:, ::2],
    "read-only": lambda: read_only(X),
    "masked": lambda: np.ma.array(X),
    "pandas": lambda: pd.DataFrame(X, index=np.arange(150)[::-1]),
    "nullable": lambda: pd.DataFrame(X).astype({0: "Int64", 1: "Float64"}),
    "arrow": lambda: pa.table(dict(zip("abcd", X.T))),
    "dict": lambda: dict(zip("abcd", X.T)),
    "records": lambda: [dict(zip("abcd", row)) for row in X],
    "structured": lambda: np.rec.fromarrays(X.T),
    "text": lambda: X.astype(str),
    "polars": lambda: pl.DataFrame(X).cast({"column_0": pl.Int32}),
}


@each("form", FEATURES)
@each("learner", [None, cs.SGDSVM()])
def test_forms_of_features(form, learner):
    expected = cs.CSOVO(learner, cost_matrix=MATRIX).fit(X, y).decision_function(X)
    given = FEATURES[form]()
    assert np.array_equal(cs.CSOVO(learner, cost_matrix=MATRIX).fit(given, y).decision_function(given), expected)


LABELS = {
    "list": lambda: NAMES[y].tolist(),
    "bytes": lambda: NAMES[y].astype("S"),
    "floats": lambda: y + 1.0,
    "negative": lambda: y - 5,
    "uint8": lambda: y.astype(np.uint8),
    "dates": lambda: y.astype("datetime64[D]"),
    "column": lambda: y[:, None],
    "frame": lambda: pd.DataFrame({"y": NAMES[y]}),
    "categorical": lambda: pd.Series(pd.Categorical(NAMES[y], categories=["c", "b", "a", "unused"])),
    "string": lambda: pd.Series(NAMES[y], dtype="string"),
    "Int64": lambda: pd.Series(y, dtype="Int64"),
    "polars": lambda: pl.Series(NAMES[y]),
    "arrow": lambda: pa.chunked_array([NAMES[y]]),
    "polars categorical": lambda: pl.Series(NAMES[y]).cast(pl.Categorical),
}


@each("form", LABELS)
@pytest.mark.filterwarnings("ignore:A column-vector")
def test_forms_of_labels(form):
    given, expected = LABELS[form](), cs.CSOVO(cost_matrix=MATRIX).fit(X, y)
    model = cs.CSOVO(cost_matrix=MATRIX).fit(X, given)
    assert model.predict(X).tolist() == np.unique(np.asarray(given))[expected.predict(X)].tolist()
    assert model.score(X, given) == expected.score(X, y)


def test_boolean_and_mixed_labels():
    assert cs.CSOVO().fit(X, pd.Series(y == 0, dtype="boolean")).predict(X).dtype == bool
    mixed = [[1, "one", 2.5][k] for k in y]
    assert set(cs.CSOVO(classes=[1, "one", 2.5]).fit(X, mixed).predict(X).tolist()) == {1, "one", 2.5}


def csv(labels):
    return pd.DataFrame(MATRIX, labels, labels).iloc[[2, 0, 1], [1, 2, 0]].to_csv()


MATRICES = {
    "shuffled frame": lambda labels: pd.DataFrame(MATRIX, labels, labels).iloc[[2, 0, 1], [1, 2, 0]],
    "dict": lambda labels: pd.DataFrame(MATRIX, labels, labels).iloc[:, ::-1].to_dict("index"),
    "csv with an index": lambda labels: pd.read_csv(io.StringIO(csv(labels)), index_col=0),
    "csv without": lambda labels: pd.read_csv(io.StringIO(csv(labels))),
    "polars csv": lambda labels: pl.read_csv(io.StringIO(csv(labels))),
    "arrow csv": lambda labels: pyarrow.csv.read_csv(io.BytesIO(csv(labels).encode())),
    "header only": lambda labels: pd.DataFrame(MATRIX, columns=labels),
    "unlabelled frame": lambda labels: pd.DataFrame(MATRIX),
    "unlabelled polars": lambda labels: pl.DataFrame(MATRIX),
}


@each("form", MATRICES)
@each("labels", [["a", "b", "c"], [0, 1, 2], [3, 5, 10], ["1", "2", "3"], [1.0, 2.0, 3.0]])
def test_forms_of_the_matrix(form, labels):
    labels, matrix = np.array(labels), MATRICES[form](labels)
    expected = labels[cs.CSOVO(cs.Logistic(), cost_matrix=MATRIX).fit(X, y).predict(X)]
    assert cs.CSOVO(cs.Logistic(), cost_matrix=matrix).fit(X, labels[y]).predict(X).tolist() == expected.tolist()
    assert cs.metrics.mean_cost(labels[y], labels[y[::-1]], matrix) == pytest.approx(MATRIX[y, y[::-1]].mean())


@each("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_named_per_example_costs_are_aligned(frame):
    costs = dict(zip("abc", MATRIX[y].T))
    model = cs.CSOVO().fit(X, costs=frame(costs))
    assert set(model.predict(X)) == set(NAMES)
    shuffled = frame({name: costs[name] for name in "cab"})
    assert (
        model.score(X, costs=shuffled) == model.score(X, shuffled) == cs.CSOVO().fit(X, MATRIX[y]).score(X, MATRIX[y])
    )


@each("learner", LEARNERS)
@each("standardize", [True, False])
def test_the_callers_arrays_are_neither_changed_nor_kept(learner, standardize):
    given = [X.astype(np.float32), MATRIX.copy(), np.arange(150.0), np.arange(3)]
    copies = [array.copy() for array in given]
    model = cs.CSOVO(learner, cost_matrix=given[1], classes=given[3], standardize=standardize)
    score = model.fit(given[0], y, sample_weight=given[2]).score(X, y)
    assert all(np.array_equal(a, b) and a.flags.writeable for a, b in zip(given, copies))
    for array in given:
        array[:] = 0
    assert model.score(X, y) == score


def with_value(array, value):
    array = np.array(array, object if value is None else float)
    array.flat[4] = value
    return array


BAD = [
    ({}, {"X": X[:, 0]}, "X must have two dimensions"),
    ({}, {"X": X[:0], "y": y[:0]}, "X is empty"),
    ({}, {"X": [[1, 2], [3]], "y": [0, 1]}, "X must be rectangular"),
    ({}, {"X": X + 1j}, "Complex data not supported in X"),
    ({}, {"X": with_value(X, np.inf)}, "X contains inf at row 1, column 0"),
    ({}, {"X": with_value(X, 1e200)}, "too large.*row 1, column 0"),
    ({}, {"X": X * 1e-200}, "X varies by too little"),
    ({}, {"X": pd.DataFrame(X).assign(town="Ely", far=np.inf)}, "X contains inf at row 0, column 'far'"),
    ({}, {"X": {"a": X[:, 0], "b": X[1:, 1]}}, r"X\['a'\] has 150 cells, but X\['b'\] has 149"),
    ({}, {"X": {"a": X[:, 0], "b": "one"}}, r"X\['b'\] is a single value"),
    ({}, {"X": pd.DataFrame(X).to_dict()}, r"X\[0\] must be a flat list of cells"),
    ({}, {"X": [{"a": 1}, [2]]}, "row 1 is a list, not a dict"),
    ({}, {"X": pl.DataFrame(X).lazy()}, "pass X.collect"),
    ({"categorical": ["town"]}, {}, "categorical names 'town', but X has 4 columns without names"),
    ({"categorical": [True, False, False, False]}, {}, "not be True, False or a mask"),
    ({"categorical": [0]}, {"X": sp.csr_matrix(X)}, "categorical names columns of codes, but X is sparse"),
    ({"columns": {0: "ignore"}}, {"X": sp.csr_matrix(X)}, "columns says how to read cells, but X is sparse"),
    ({}, {"y": y[:-1]}, "y has 149 labels, but X has 150 rows"),
    ({}, {"y": None}, "pass labels or costs"),
    ({}, {"y": y + 0.5}, "y is continuous"),
    ({}, {"y": with_value(y, None)}, "y contains a missing label.*row 4"),
    ({}, {"y": pd.get_dummies(y)}, "y looks one-hot"),
    ({}, {"y": y % 2 + 1, "costs": MATRIX[y % 2]}, "If a class is absent from y"),
    ({"cost_matrix": MATRIX}, {"y": pd.Categorical(NAMES[y], ["c", "a", "b"], ordered=True)}, "y is ordered as"),
    ({}, {"y": y * 0}, "only 1 class"),
    ({}, {"y": ["a", 1] * 75}, "y mixes label types"),
    ({}, {"costs": MATRIX[y][:-1]}, "costs has 149 rows"),
    ({}, {"costs": MATRIX[y][:, :2]}, "costs has 2 columns"),
    ({}, {"costs": MATRIX[y, 0]}, "costs must have one column for each"),
    ({}, {"costs": with_value(MATRIX[y], -np.inf)}, "costs contains -inf at row 1, column 1"),
    ({}, {"costs": MATRIX[y] + np.inf}, "forbids every class"),
    ({}, {"y": MATRIX[y], "costs": MATRIX[y]}, "one kind only"),
    ({}, {"sample_weight": -np.ones(150)}, "sample_weight contains a negative"),
    ({}, {"sample_weight": np.ones(3)}, "sample_weight must have shape"),
    ({"cost_matrix": MATRIX}, {"costs": MATRIX[y]}, "one kind only"),
    ({"cost_matrix": MATRIX[:2, :2]}, {}, r"cost_matrix has shape \(2, 2\), but there are 3 classes"),
    ({"cost_matrix": np.ones((4, 4))}, {}, "classes="),
    ({"cost_matrix": with_value(MATRIX, np.nan)}, {}, "cost_matrix contains NaN at row 1, column 1"),
    ({"cost_matrix": {0: {0: 0, 1: 1}, 1: {0: 1}}}, {}, r"cost_matrix\[1\] has no cost for 1"),
    ({"cost_matrix": pd.DataFrame(MATRIX, columns=[2, 1, 0])}, {}, "not its rows"),
    ({"cost_matrix": pd.DataFrame(MATRIX, [0, 1, 2], [1, 0, 7])}, {}, "a row for 2 but no column"),
    ({"cost_matrix": pd.DataFrame(MATRIX, NAMES, NAMES)}, {}, "y has the unknown label"),
    ({"classes": [0, 1]}, {}, "y has the unknown label 2"),
    ({"classes": [0, 1, 1, 2]}, {}, "classes names 1 twice"),
    ({"classes": {0, 1, 2}}, {}, "classes must have an order"),
    ({"n_jobs": 0}, {}, "n_jobs"),
    ({"random_state": "x"}, {}, "random_state"),
    ({"standardize": "no"}, {}, "standardize"),
    ({"blend": 2}, {}, "blend"),
    ({"voting": "loud"}, {}, "voting"),
    ({"executor": 4}, {}, "executor"),
    ({"learner": MATRIX}, {}, "Costs go in cost_matrix"),
    ({"learner": cs.SGDSVM}, {}, "an instance"),
    ({"learner": cs.SGDSVM(0)}, {}, "epochs"),
    ({"learner": cs.SGDSVM(alpha=-1)}, {}, "alpha"),
    ({"learner": cs.KernelSVM("sigmoid")}, {}, "kernel"),
    ({"learner": cs.KernelSVM(C=0)}, {}, "C must be positive"),
    ({"learner": cs.KernelSVM(gamma=np.nan)}, {}, "gamma"),
    ({"learner": cs.Nystroem(n_components=0)}, {}, "n_components"),
    ({"learner": cs.Untouched(cs.Logistic())}, {}, "must be another library"),
    ({"learner": cs.Untouched(None)}, {}, "The classifier in Untouched"),
]


@pytest.mark.parametrize(("options", "arguments", "message"), BAD, ids=[case[2] for case in BAD])
def test_bad_input_is_named_and_loses_nothing(options, arguments, message):
    model = cs.CSOVO().fit(X, y)
    before = model.decision_function(X)
    with pytest.raises(ValueError, match=message):
        model.set_params(**options).fit(**{"X": X, "y": y, **arguments})
    assert np.array_equal(model.set_params(n_jobs=None).decision_function(X), before)


def test_a_labelled_mask_is_aligned_and_a_list_of_labels_is_refused():
    model, mask = cs.CSOVO().fit(X, NAMES[y]), {"c": False, "a": True, "b": True}
    for allowed in (
        mask,
        pd.Series(mask),
        pd.DataFrame(mask, range(150)),
        pl.DataFrame([mask] * 150),
        pa.Table.from_pylist([mask] * 150),
    ):
        assert set(model.predict(X, allowed=allowed)) == {"a", "b"}
    with pytest.raises(ValueError, match="not a list of labels"):
        cs.CSOVO().fit(X, y % 2).predict(X, allowed=[0, 1])


def test_partly_named_columns_are_matched():
    frame = pd.DataFrame(X, columns=["a", "b", "c", 0])
    assert np.array_equal(cs.CSOVO().fit(frame, y).encode(frame.iloc[:, ::-1]), X)


def test_class_zero_may_be_absent_beside_per_example_costs():
    assert cs.CSOVO().fit(X[y > 0], y[y > 0], costs=MATRIX[y[y > 0]]).classes_.tolist() == [0, 1, 2]


def test_predicting_before_fitting_or_with_other_features():
    with pytest.raises(cs.NotFittedError, match="call fit"):
        cs.CSOVO().predict(X)
    with pytest.raises(ValueError, match="X has 3 features, but CSOVO is expecting 4"):
        cs.CSOVO().fit(X, y).predict(X[:, :3])


@each("layout", [sp.csr_matrix, sp.csc_matrix])
@pytest.mark.parametrize(
    ("part", "value"), [("indices", 999), ("indices", -1), ("indptr", 10**6), ("indptr", -1), ("data", np.nan)]
)
def test_broken_sparse_structure(layout, part, value):
    broken = layout(X)
    getattr(broken, part)[2] = value
    with pytest.raises(ValueError, match=r"not a valid sparse matrix|NaN, which only a dense X may hold, at row"):
        cs.CSOVO().fit(broken, y)


def test_unsorted_and_repeated_sparse_entries():
    columns = np.tile([3, 0, 2, 1, 0], 150)
    messy = sp.csr_matrix(((X[:, [3, 0, 2, 1, 0]] * [1, 0.5, 1, 1, 0.5]).ravel(), columns.copy(), np.arange(151) * 5))
    expected = cs.CSOVO().fit(sp.csr_matrix(X), y).decision_function(sp.csr_matrix(X))
    assert cs.CSOVO().fit(messy, y).decision_function(messy) == pytest.approx(expected, abs=1e-4)
    assert np.array_equal(messy.indices, columns)
