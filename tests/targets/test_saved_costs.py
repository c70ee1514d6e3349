"""Costs as spreadsheets and frame libraries save them, read back by pandas, polars and Arrow."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pytest

import csovo_numba as cs

from common import MATRIX, blobs, each

X, y = blobs(60, gap=2)
LEVELS = ["low", "mid", "high"]
NAMED = np.array(LEVELS)[y]
LABELLED = pd.DataFrame(MATRIX, LEVELS, LEVELS)
COSTS = pd.DataFrame(MATRIX[y] + 1, columns=LEVELS)
TOLD = (ValueError, cs.InputWarning)

READERS = {
    "pandas": lambda text: pd.read_csv(io.StringIO(text)),
    "polars": lambda text: pl.read_csv(io.StringIO(text)),
    "arrow": lambda text: pyarrow.csv.read_csv(io.BytesIO(text.encode())),
    "pandas with an index": lambda text: pd.read_csv(io.StringIO(text), index_col=0),
}
PLAIN_READERS = list(READERS)[:3]


def expected_costs(matrix, labels=NAMED, **settings):
    model = cs.MinimumRisk(cs.Logistic(), cost_matrix=matrix, **settings).fit(X, labels)
    return model.decisions_.tolist(), model.expected_costs(X).tolist()


@each("reader", PLAIN_READERS)
@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (COSTS.to_csv(), "column '(Unnamed: 0)?', which has no name"),
        (COSTS.sample(frac=1, random_state=0).reset_index().to_csv(index=False), "'index', which looks like row"),
        (COSTS.assign(no=np.arange(60) + 1).to_csv(index=False), "'no', which looks like row numbers"),
        (COSTS.assign(CustomerID=np.arange(60) ** 2).to_csv(index=False), "'CustomerID', which looks like row"),
        (COSTS.assign(Gesamt=COSTS.sum(axis=1)).to_csv(index=False), "'Gesamt', which looks like totals"),
        (COSTS.assign(Total=-1).to_csv(index=False), "'Total', which looks like totals"),
        (COSTS.to_csv(index=False, sep=";"), "with ';' as the separator"),
    ],
    ids=["saved index", "reset index", "numbers", "ids", "sum", "total", "separator"],
)
def test_a_column_of_costs_that_is_no_class(reader, saved, message):
    costs = READERS[reader](saved)
    for arguments in ({"y": NAMED, "costs": costs}, {"costs": costs}, {"y": costs}):
        with pytest.raises(TOLD, match=message):
            cs.CSOVO(cs.Logistic()).fit(X, **arguments)


def test_such_a_column_elsewhere():
    with pytest.raises(cs.InputWarning, match="column 0, which looks like row numbers"):
        cs.CSOVO(cs.Logistic()).fit(X, y, costs=np.column_stack([np.arange(60), COSTS]))
    with pytest.raises(ValueError, match="column '__index_level_0__'"):
        cs.CSOVO(cs.Logistic()).fit(X, costs=pa.Table.from_pandas(COSTS, preserve_index=True))
    with pytest.raises(cs.InputWarning, match="column 'y', which looks like the labels"):
        cs.CSOVO(cs.Logistic()).fit(X, y, costs=pd.DataFrame(MATRIX[y]).assign(y=y))
    with pytest.raises(ValueError, match="Its column 'Total' is none of them"):
        cs.CSOVO(cs.Logistic()).fit(X, costs=COSTS).score(X, costs=COSTS.assign(Total=0))
    with pytest.raises(cs.InputWarning, match="expected_costs has the column 'Total'"):
        cs.decisions.assign(COSTS.assign(Total=0), {"low": 3})


def test_answers_that_only_resemble_those():
    abstain = pd.DataFrame({"low": y != 0, "mid": y == 0, "check_id": 1.0})
    assert cs.CSOVO(cs.Logistic()).fit(X, costs=abstain).classes_.tolist() == ["low", "mid", "check_id"]
    assert expected_costs(LABELLED.assign(Total=2), classes=[*LEVELS, "Total"])[0] == [*LEVELS, "Total"]
    ratings = ["poor", "good", "average"]
    assert cs.metrics.mean_cost(["poor"], ["good"], pd.DataFrame(MATRIX, ratings, ratings)) == 1
    assert cs.metrics.mean_cost(["a"], [""], {"": {"": 0, "a": 1}, "a": {"": 3, "a": 0}}) == 3
    grades = pd.DataFrame(cs.costs.absolute(25), list(range(25)), list(range(25)))
    assert expected_costs(grades, y + 1)[0] == list(range(25))


WITH_TOTALS = LABELLED.assign(All=LABELLED.sum(axis=1))
LONG = LABELLED.rename_axis(index="truth", columns="estimate").stack().rename("cost")
NUMBERED_LONG = pd.DataFrame(MATRIX).stack().reset_index().set_axis(["i", "j", "c"], axis=1)
MISTAKES = {
    "a column of totals": (WITH_TOTALS.to_csv(), "column 'All', which looks like totals"),
    "margins": (pd.concat([WITH_TOTALS, WITH_TOTALS.sum().to_frame("All").T]).to_csv(), "'All', which looks like tot"),
    "a row of totals": (LABELLED.to_csv() + "Total,15,4,5\n", "row 'Total', which looks like totals"),
    "predictions": (LABELLED.T.to_csv(index_label="Predicted"), "calls its rows 'Predicted'.*Transpose"),
    "a corner cell": (LABELLED.T.to_csv(index_label="y_pred / y_true"), "Transpose"),
    "semicolons": (LABELLED.to_csv(sep=";"), "with ';' as the separator"),
    "tabs": (LABELLED.to_csv(sep="\t", index_label="true"), r"with '\\t' as the separator"),
    "long": (LONG.to_csv(), "Pivot it"),
    "long, without the zeros": (LONG[LONG > 0].to_csv(), "Pivot it"),
    "long, with an index": (LONG.reset_index().to_csv(), "Pivot it"),
    "long, of numbers": (NUMBERED_LONG.to_csv(index=False), "Pivot it"),
    "long, of two rows": ("actual,predicted,cost\n0,1,1\n1,0,5\n", "Pivot it"),
    "a blank": ("true,low,mid,high\nlow,0,1,4\nmid,6,0,\nhigh,9,3,0\n", "NaN at row 'mid', column 'high'"),
    "a word": ("true,low,mid,high\nlow,0,1,4\nmid,6,0,1\nhigh,$9,3,0\n", "row 'high', column 'low' does not.*\\$9"),
}


@each("reader", READERS)
@each("mistake", MISTAKES)
def test_a_mistake_in_a_saved_matrix_is_named(reader, mistake):
    saved, message = MISTAKES[mistake]
    matrix, fitted = READERS[reader](saved), cs.MinimumRisk(cs.Logistic()).fit(X, NAMED)
    for call in (lambda: expected_costs(matrix), lambda: fitted.predict(X, cost_matrix=matrix)):
        with pytest.raises(TOLD, match=message):
            call()


@pytest.mark.parametrize(
    ("matrix", "error", "message"),
    [
        (LABELLED.T.rename_axis(index="predicted", columns="truth"), ValueError, "Transpose"),
        (LABELLED.T.rename_axis(columns="Actual class"), cs.InputWarning, "calls its columns 'Actual class'"),
        (LONG.reset_index().to_dict("records"), ValueError, "Pivot it"),
        (LONG.reset_index().iloc[:, ::-1].assign(note="ok"), ValueError, "Pivot it"),
        (LONG.reset_index().pivot(index="truth", columns="estimate"), ValueError, "columns in several levels"),
        (LABELLED.assign(All=LABELLED.mean(axis=1)), cs.InputWarning, "'All', which looks like totals"),
        (LONG, ValueError, "Pivot it"),
        (LONG.to_frame(), ValueError, "Pivot it"),
        (READERS["pandas"](LABELLED.reset_index().to_csv()), ValueError, "'Unnamed: 0', which has no name"),
        (READERS["pandas"](LABELLED.reset_index(drop=True).to_csv()), ValueError, "'Unnamed: 0'"),
        (LABELLED.replace(3, np.nan).to_dict("index"), ValueError, "NaN at row 'high', column 'mid'"),
    ],
)
def test_a_mistake_in_a_frame_is_named(matrix, error, message):
    with pytest.raises(error, match=message):
        expected_costs(matrix)


@each("reader", READERS)
@each("labels", [LEVELS, [0, 1, 2]])
@each("corner", ["", "true \\ predicted", "Actual", "label"])
def test_blank_lines_and_columns_of_decisions(reader, labels, corner):
    for answers in (labels, ["accept", "review", "reject"]):
        frame = pd.DataFrame(MATRIX, labels, answers)
        clean = frame.to_csv(index_label=corner)
        expected = expected_costs(frame.to_dict("index"), np.array(labels)[y])
        for saved in (clean, clean + ",,,\n,,,\n", clean.replace("\n", ",\n")):
            found = expected_costs(READERS[reader](saved), np.array(labels)[y])
            assert repr(found) == repr(expected)


def test_other_places_for_the_true_labels():
    expected = expected_costs(LABELLED)
    assert expected_costs(pa.Table.from_pandas(LABELLED)) == expected
    assert expected_costs(LABELLED.reset_index().iloc[[0, 1, 2]].set_axis([3, 5, 8])) == expected
    assert expected_costs(pa.Table.from_pandas(LABELLED.rename_axis("risk"))) == expected


@each("frame", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"fraud": [0, 1], "pass": [0, 5], "stop": [1, 0]}, "not its rows"),
        ({"label_spam": [1, 0], "keep": [0, 5], "review": [2, 2]}, "not its rows"),
        ({"true": [1, 2], "pass": [0, 5], "stop": [1, 0]}, r"label 0 .* are \[1, 2\]"),
    ],
)
def test_a_first_column_that_may_be_labels_or_costs_is_not_guessed(frame, columns, message):
    with pytest.raises(ValueError, match=message):
        expected_costs(frame(columns), y % 2)


def test_the_default_names_of_an_arrow_table_are_no_labels():
    expected = cs.CSOVO(cs.Logistic()).fit(X, NAMED, costs=MATRIX[y]).decision_function(X)
    for prefix in ("", "f"):
        matrix, costs = (pa.table({f"{prefix}{k}": table[:, k] for k in range(3)}) for table in (MATRIX, MATRIX[y]))
        assert expected_costs(matrix) == expected_costs(MATRIX)
        assert np.array_equal(cs.CSOVO(cs.Logistic()).fit(X, NAMED, costs=costs).decision_function(X), expected)


def test_a_bad_cell_of_a_frame_is_named_by_its_labels():
    index = [f"c{n}" for n in range(60)]
    spoilt = COSTS.set_axis(index).copy()
    spoilt.loc["c7", "mid"] = np.nan
    for arguments, message in [
        ({"costs": spoilt}, r"costs contains NaN at row 7 \(index 'c7'\), column 'mid'"),
        ({"costs": pl.from_pandas(spoilt)}, "costs contains NaN at row 7, column 'mid'"),
        ({"y": y, "sample_weight": spoilt["mid"]}, r"sample_weight contains NaN or inf at row 7 \(index 'c7'\)"),
        ({"y": spoilt["mid"]}, r"y contains NaN or inf at row 7 \(index 'c7'\)"),
        ({"X": spoilt.fillna(np.inf), "y": y}, r"X contains inf at row 7 \(index 'c7'\), column 'mid'"),
    ]:
        with pytest.raises(ValueError, match=message):
            cs.CSOVO(cs.Logistic()).fit(**{"X": X, **arguments})
