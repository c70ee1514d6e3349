"""Costs as spreadsheets and frame libraries save them, read back by pandas, polars and Arrow."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pytest

import csovo_numba as cs

from common import MATRIX, agreement, blobs, each

X, y = blobs(60, gap=2)
LEVELS = ["low", "mid", "high"]
NAMED = np.array(LEVELS)[y]
LABELLED = pd.DataFrame(MATRIX, LEVELS, LEVELS)
COSTS = pd.DataFrame(MATRIX[y] + 1, columns=LEVELS)
TIMES = COSTS + np.arange(60)[:, None] / 7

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
        (COSTS.sample(frac=1, random_state=0).reset_index().to_csv(index=False), "'index', which holds row numbers"),
        (COSTS.assign(no=2 * np.arange(60) + 10**6).to_csv(index=False), "'no', which holds row numbers"),
        ((-COSTS).assign(Gesamt=-COSTS.sum(axis=1)).to_csv(index=False), "'Gesamt', which holds the sum"),
        ((-COSTS).assign(mittel=-COSTS.mean(axis=1)).round(3).to_csv(index=False), "'mittel', which holds the mean"),
        (TIMES.assign(vbs=TIMES.min(axis=1)).to_csv(index=False), "'vbs', which holds the least"),
        (
            (99 * TIMES).assign(a=(99 * TIMES).min(axis=1).round(1)).eval("b = a").to_csv(index=False),
            "'a', which holds the le",
        ),
        (TIMES.assign(case=np.arange(60) // 2).to_csv(index=False), "'case', which holds row numbers"),
        ((9 + TIMES).assign(fold=np.arange(60) % 5).to_csv(index=False), "'fold', which holds small numbers"),
        (COSTS.to_csv(index=False, sep=";"), "with ';' as the separator"),
    ],
    ids=[
        "saved index",
        "reset index",
        "ids",
        "sum of gains",
        "mean",
        "least",
        "rounded twins",
        "runs",
        "folds",
        "separator",
    ],
)
def test_a_column_of_costs_that_is_no_class(reader, saved, message):
    costs = READERS[reader](saved)
    for arguments in ({"y": NAMED, "costs": costs}, {"costs": costs}, {"y": costs}):
        with pytest.raises(ValueError, match=message):
            cs.CSOVO(cs.Logistic()).fit(X, **arguments)


def test_such_a_column_elsewhere():
    with pytest.raises(ValueError, match="column 0, which holds row numbers"):
        cs.CSOVO(cs.Logistic()).fit(X, y, costs=np.column_stack([np.arange(60), COSTS]))
    with pytest.raises(ValueError, match="column '__index_level_0__'"):
        cs.CSOVO(cs.Logistic()).fit(X, costs=pa.Table.from_pandas(COSTS, preserve_index=True))
    with pytest.raises(ValueError, match="column 'y', which holds the labels"):
        cs.CSOVO(cs.Logistic()).fit(X, y, costs=pd.DataFrame(MATRIX[y]).assign(y=y))
    with pytest.raises(ValueError, match="Its column 'Total' is none of them"):
        cs.CSOVO(cs.Logistic()).fit(X, costs=COSTS).score(X, costs=COSTS.assign(Total=0))
    with pytest.raises(ValueError, match="expected_costs has the column 'best'"):
        cs.decisions.assign(TIMES.assign(best=TIMES.min(axis=1)), {"low": 3})


def test_totals_that_are_never_cheapest_do_no_harm():
    margins = pd.concat([WITH_TOTALS, WITH_TOTALS.sum().to_frame("All").T])
    for method in (cs.CSOVO, cs.MinimumRisk):
        expected = method(cs.Logistic(), cost_matrix=LABELLED).fit(X, NAMED).predict(X)
        for model in (
            method(cs.Logistic(), cost_matrix=WITH_TOTALS).fit(X, NAMED),
            method(cs.Logistic(), cost_matrix=margins).fit(X, NAMED),
            method(cs.Logistic()).fit(X, NAMED, costs=COSTS.assign(Total=COSTS.sum(axis=1))),
        ):
            assert "All" not in model.predict(X) and agreement(model.predict(X), expected) > 0.9


@each("names", [["seq_scan", "index_scan", "id"], ["level 1", "level 2", "total"], ["row", "mean", "sum"]])
def test_names_raise_no_alarm(names):
    costs = pd.DataFrame(np.random.default_rng(0).integers(1, 60, (60, 3)), columns=names)
    assert cs.CSOVO(cs.Logistic()).fit(X, costs=costs).decisions_.tolist() == names


def test_the_name_of_an_axis_counts_only_if_it_says_transposed_and_that_matters():
    for name in ("action", "decision", "target", "actual \\ decision"):
        assert expected_costs(LABELLED.rename_axis(name)) == expected_costs(LABELLED)
    symmetric = LABELLED + LABELLED.T
    assert expected_costs(symmetric.iloc[:, ::-1].rename_axis("predicted")) == expected_costs(symmetric)


@each("reader", READERS)
@each(
    "write",
    [lambda v: f"${v:,.2f}", lambda v: f"{v:,.0f}", lambda v: f"{v:_.2f} \u20ac".replace(".", ",").replace("_", ".")],
)
def test_costs_as_people_type_them(reader, write):
    matrix = LABELLED * 500
    assert expected_costs(READERS[reader](matrix.map(write).to_csv(index_label="true"))) == expected_costs(matrix)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["$1", "\u20ac5"], "mixes currencies"),
        (["1.500 \u20ac", "5"], "decimal mark"),
        (["1,5", "2.5"], "decimal mark"),
    ],
)
def test_typed_costs_that_are_in_doubt(cells, message):
    with pytest.raises(ValueError, match=f"cost_matrix .*{message}"):
        expected_costs([[0, cells[0]], [cells[1], 0]], y % 2)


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
    "totals of gains": ((-1 - WITH_TOTALS).assign(All=-3 - WITH_TOTALS["All"]).to_csv(), "'All', which holds the sum"),
    "predictions": (LABELLED.T.to_csv(index_label="Predicted"), "axis called 'Predicted'.*transpose"),
    "arrows": (LABELLED.T.to_csv(index_label="Actual \u2192 / Predicted \u2193"), "transpose"),
    "another corner cell": (LABELLED.T.to_csv(index_label="decision\\actual"), "transpose"),
    "a corner cell": (LABELLED.T.to_csv(index_label="y_pred / y_true"), "transpose"),
    "semicolons": (LABELLED.to_csv(sep=";"), "with ';' as the separator"),
    "tabs": (LABELLED.to_csv(sep="\t", index_label="true"), r"with '\\t' as the separator"),
    "long": (LONG.to_csv(), "Pivot it"),
    "long, without the zeros": (LONG[LONG > 0].to_csv(), "Pivot it"),
    "long, with an index": (LONG.reset_index().to_csv(), "Pivot it"),
    "long, of numbers": (NUMBERED_LONG.to_csv(index=False), "Pivot it"),
    "long, of two rows": ("actual,predicted,cost\n0,1,1\n1,0,5\n", "Pivot it"),
    "a blank": ("true,low,mid,high\nlow,0,1,4\nmid,6,0,\nhigh,9,3,0\n", "NaN at row 'mid', column 'high'"),
    "a word": ("true,low,mid,high\nlow,0,1,4\nmid,6,0,1\nhigh,lots,3,0\n", "row 'high', column 'low' does not.*lots"),
}


@each("reader", READERS)
@each("mistake", MISTAKES)
def test_a_mistake_in_a_saved_matrix_is_named(reader, mistake):
    saved, message = MISTAKES[mistake]
    matrix, fitted = READERS[reader](saved), cs.MinimumRisk(cs.Logistic()).fit(X, NAMED)
    for call in (lambda: expected_costs(matrix), lambda: fitted.predict(X, cost_matrix=matrix)):
        with pytest.raises(ValueError, match=message):
            call()


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (LABELLED.T.rename_axis(index="predicted", columns="truth"), "transpose"),
        (LABELLED.assign(review=1).T, "row for 'review' but no column.* transpose it"),
        (LABELLED.T.rename_axis(columns="Actual class"), "axis called 'Actual class'"),
        (LONG.reset_index().to_dict("records"), "Pivot it"),
        (LONG.reset_index().iloc[:, ::-1].assign(note="ok"), "Pivot it"),
        (LONG.reset_index().pivot(index="truth", columns="estimate"), "columns in several levels"),
        (LONG, "Pivot it"),
        (LONG.to_frame(), "Pivot it"),
        (READERS["pandas"](LABELLED.reset_index().to_csv()), "'Unnamed: 0', which has no name"),
        (READERS["pandas"](LABELLED.reset_index(drop=True).to_csv()), "'Unnamed: 0'"),
        (LABELLED.replace(3, np.nan).to_dict("index"), "NaN at row 'high', column 'mid'"),
    ],
)
def test_a_mistake_in_a_frame_is_named(matrix, message):
    with pytest.raises(ValueError, match=message):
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
    model = cs.CSOVO(cs.Logistic(), classes=LEVELS)
    expected = model.fit(X, NAMED, costs=MATRIX[y]).decision_function(X)
    for prefix in ("", "f"):
        matrix, costs = (pa.table({f"{prefix}{k}": table[:, k] for k in range(3)}) for table in (MATRIX, MATRIX[y]))
        assert expected_costs(matrix) == expected_costs(MATRIX)
        assert np.array_equal(model.fit(X, NAMED, costs=costs).decision_function(X), expected)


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
