"""A typing mistake never becomes a silent category. Any warning that a test does not expect fails it."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

import csovo_numba as cs

from common import each

N = 100
y = np.arange(N) % 2
AMOUNTS = (1000 + 37.25 * np.arange(N) + 2000 * y).tolist()
COLOURS = ["red", "blue"] * (N // 2)


def fit(column, form=dict, **settings):
    return cs.CSOVO(cs.Logistic(), **settings).fit(form({"odd": column}), y)


def changed(column, row, cell):
    return [*column[:row], cell, *column[row + 1 :]]


@each("form", [dict, pd.DataFrame, pl.DataFrame])
@each("stray", ["n/a", "$5", "?", "12,5"])
def test_a_stray_cell_among_numbers_is_named_and_read_as_a_blank(stray, form):
    with pytest.warns(cs.InputWarning, match="column 'odd' holds numbers, except for 1 of its cells") as caught:
        model = fit(changed([str(amount) for amount in AMOUNTS], 17, stray), form)
    assert len(caught) == 1 and f"{stray!r} at row 17" in str(caught[0].message) and caught[0].filename == __file__
    clean = {"odd": AMOUNTS}
    assert np.array_equal(model.decision_function(clean), fit(changed(AMOUNTS, 17, None)).decision_function(clean))


MISREAD = {
    "decimal comma": [str(amount).replace(".", ",") for amount in AMOUNTS],
    "thousands separator": [f"{amount:,}" for amount in AMOUNTS],
    "a symbol": [f"${amount}" for amount in AMOUNTS],
    "a unit": [f"{n % 30} kg" for n in range(N)],
    "dates": [str(datetime.date(2024, 1, 1) + datetime.timedelta(n % 9)) for n in range(N)],
    "dates or times": [f"{1 + n % 5}/12/2024 10:30" for n in range(N)],
    "ids": [f"customer-{n}" for n in range(N)],
}


@each("form", [dict, pd.DataFrame, pl.DataFrame])
@each("cause", list(MISREAD))
def test_text_that_is_not_meant_as_categories_is_named(cause, form):
    column = MISREAD[cause]
    with pytest.warns(cs.InputWarning, match=f"column 'odd' seems to hold .*{cause}") as caught:
        fit(column, form)
    assert len(caught) == 1 and any(f"{cell!r} at row" in str(caught[0].message) for cell in column)
    fit(column, form, categorical=["odd"])  # the user's word settles it


@each(
    "levels",
    [
        ["A11", "A12", "A13", "A14"],
        ["0", "1", "2", "3+"],
        ["18-25", "26-35", "36-50", "over 50"],
        ["jan", "feb", "mar", "may"],
        ["1st", "2nd", "3rd", "crew"],
        [f"district {n}" for n in range(25)],
    ],
)
def test_ordinary_categories_get_no_warning(levels):
    column = levels * (N // len(levels))
    assert fit(column)._model.schema.categories[0].levels == tuple(sorted(levels))


@each("twin", ["Red", "red ", " RED", "r ed"])
def test_a_level_that_differs_by_case_or_spaces(twin):
    with pytest.warns(cs.InputWarning, match="column 'odd' has both .*, which are read as two levels"):
        fit(changed(COLOURS, 4, twin))
    model = fit(COLOURS)
    with pytest.warns(cs.InputWarning, match=f"column 'odd' holds {twin!r} at row 1, where training had 'red'"):
        scores = model.decision_function({"odd": ["red", twin]})
    assert scores[0] == scores[1]


@pytest.mark.parametrize("column", [AMOUNTS, COLOURS], ids=["numbers", "text"])
@each("blank", [None, np.nan, "", pd.NA])
def test_a_blank_where_training_had_none(column, blank):
    later = {"odd": changed(column, 3, blank)}
    with pytest.warns(cs.InputWarning, match="column 'odd' is blank at row 3, but never was in training"):
        assert np.isfinite(fit(column).decision_function(later)).all()
    fit(changed(column, 50, None)).predict(later)


def test_a_blank_in_a_numeric_array_where_training_had_none():
    X = np.c_[AMOUNTS, AMOUNTS]
    model = cs.CSOVO().fit(X, y)
    X[70, 1] = np.nan
    with pytest.warns(cs.InputWarning, match="column 1 is blank at row 70"):
        model.predict(X)


def test_a_new_level_of_an_ordered_column_has_no_place():
    model = fit(pd.Categorical(COLOURS, ["red", "blue"], ordered=True))
    with pytest.warns(cs.InputWarning, match="'green' at row 0, which has no place among its ordered levels"):
        model.predict({"odd": "green"})


DAYS = [datetime.date(2024, 1, 1) + datetime.timedelta(n) for n in range(N)]
KINDS = {"numbers": AMOUNTS, "categories": COLOURS, "dates": DAYS}


@each("form", [dict, pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize(("before", "after"), [(a, b) for a in KINDS for b in KINDS if a != b])
def test_a_column_of_another_kind_is_an_error(before, after, form):
    with pytest.raises(ValueError, match=f"column 'odd' held {before}.* in training, but now holds"):
        fit(KINDS[before], form).predict(form({"odd": KINDS[after]}))


@each("slip", ["Red", " red ", "red.", "\uff52ed"])
def test_a_misspelt_label_is_no_silent_class(slip):
    labels = changed(COLOURS, 4, slip)
    with pytest.warns(cs.InputWarning, match="y has both .* read as two classes") as caught:
        cs.CSOVO(cs.Logistic()).fit({"amount": AMOUNTS}, labels)
    assert repr(slip) in str(caught[0].message)
    meant = cs.CSOVO(cs.Logistic(), classes=["red", "blue", slip]).fit({"amount": AMOUNTS}, labels)
    assert meant.classes_.tolist() == ["red", "blue", slip]


def test_ids_too_long_for_a_float_are_named():
    ids = ["89014103211118510720", "89014103211118510721"] * (N // 2)
    with pytest.warns(cs.InputWarning, match="seems to hold ids, such as '89014103211118510720' at row 0"):
        fit(ids)
    assert fit(ids, categorical=["odd"]).score({"odd": ids}, y) == 0


def test_float32_codes_are_recognised_in_a_record():
    model = fit(np.float32([0.1, 0.2])[y], categorical=["odd"])
    with pytest.warns(cs.InputWarning, match="it is read as that level"):
        assert model.predict({"odd": [0.1, 0.2]}).tolist() == [0, 1]
