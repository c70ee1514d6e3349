"""Levels and blanks. Any warning that a test does not expect fails it."""

import csv
import datetime
import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import csovo_numba as cs

from common import each
from tables import fitted_on, read_as

N = 100
y = np.arange(N) % 2
AMOUNTS = (1000 + 37.25 * np.arange(N) + 2000 * y).tolist()
COLOURS = ["red", "blue"] * (N // 2)


def changed(column, row, cell):
    return [*column[:row], cell, *column[row + 1 :]]


@each("twin", ["Red", "red ", " RED", "r ed", "re\u200bd", "\uff52ed"])
def test_levels_that_differ_by_case_or_spaces_are_one_unless_declared(twin):
    typed = changed(COLOURS, 4, twin)
    assert read_as(typed).tolist() == read_as(COLOURS).tolist()
    assert fitted_on(COLOURS).encode({"odd": typed})[:, 0].tolist() == read_as(COLOURS).tolist()
    for model in (fitted_on(typed, categorical="odd"), fitted_on(pd.Categorical(typed))):
        assert len(set(model.encode({"odd": typed})[:, 0])) == 3


@each("word", ["None", "NA", "N/A", "n/a", "NULL", "null", "NaN", "#N/A", "<NA>", ""])
@each("declared", [None, "plan"])
def test_a_word_for_a_blank_means_the_same_from_pandas_and_from_csv(word, declared):
    text = "plan,price\n" + "".join(f"{[word, 'Basic', 'Gold'][n % 3]},{n % 7 or word}\n" for n in range(N))
    forms = [pd.read_csv(io.StringIO(text)), list(csv.DictReader(io.StringIO(text)))]
    for trained in forms:
        model = cs.CSOVO(cs.Logistic(), categorical=declared).fit(trained, np.arange(N) % 3)
        np.testing.assert_array_equal(*map(model.encode, forms))
        assert model.score(forms[0], np.arange(N) % 3) == 0


def test_none_in_another_case_is_a_level_apart_from_a_blank():
    np.testing.assert_array_equal(read_as(["none", "mild", None, "None", "-"]), [2, 1, np.nan, 2, 0])


def test_a_column_in_which_no_level_is_known_gets_a_warning():
    model = fitted_on(COLOURS)
    assert model.encode({"odd": ["green", "red"]}).tolist() == [[-1], [1]]
    for later in (["rot", "blau"], [1, 2]):
        with pytest.warns(
            cs.InputWarning, match="column 'odd' holds .* and no level that training saw, such as 'blue'"
        ):
            model.predict({"odd": later})


def test_one_new_level_is_no_surprise_where_many_were_rare():
    model = fitted_on([f"guest{n}" if n % 3 == 0 else "member" for n in range(N)])
    model.predict({"odd": "guest1000"})
    with pytest.warns(cs.InputWarning, match="no level that training saw"):
        model.predict({"odd": ["Mitglied"] * 20})


def test_bands_and_codes_are_known_however_their_numbers_are_written():
    age = np.random.default_rng(0).uniform(1, 100, N)
    whole, real = (pd.cut(age, edges) for edges in ([0, 50, 100], [0.0, 50.0, 100.0]))
    for later in (real, real.astype(str)):
        assert fitted_on(whole).encode({"odd": later})[:, 0].tolist() == whole.codes.tolist()
    model = fitted_on(np.float32([0.1, 0.2])[y], categorical=["odd"])
    assert model.predict({"odd": [0.1, "0.20"]}).tolist() == [0, 1]


@each("form", [np.array, pd.Series, pd.Categorical, pl.Series, pa.array, lambda ids: pd.Series(ids, dtype="Int64")])
def test_long_whole_numbers_keep_their_last_digits(form):
    ids = (2**60 + np.arange(N) % 4).tolist()
    assert read_as(form(ids)).tolist() == (np.arange(N) % 4).tolist()
    assert cs.CSOVO(cs.Logistic()).fit(pd.DataFrame({"shop": ids}), y).score({"shop": list(map(str, ids))}, y) == 0


def test_arrow_chunks_have_dictionaries_of_their_own():
    def chunks(*columns):
        return pa.concat_tables(pa.Table.from_pandas(pd.DataFrame({"c": column})) for column in columns)["c"]

    names = [[f"{part}{n:02}" for n in range(100)] * 2 for part in "ab"]
    assert read_as(chunks(*map(pd.Categorical, names))).tolist() == [*range(100)] * 2 + [*range(100, 200)] * 2
    low_high, low_mid_high, high_low = (pd.CategoricalDtype(list(order), True) for order in ("lh", "lmh", "hl"))
    first = pd.Series(["l", "h"], dtype=low_high)
    assert read_as(chunks(first, pd.Series(["m"], dtype=low_mid_high))).tolist() == [0, 2, 1]
    with pytest.raises(ValueError, match="column 'odd' has chunks that disagree on the order"):
        read_as(chunks(first, pd.Series(["l"], dtype=high_low)))


@pytest.mark.parametrize("column", [AMOUNTS, COLOURS], ids=["numbers", "text"])
@each("blank", [None, np.nan, "", pd.NA, "n/a"])
def test_a_blank_where_training_had_none(column, blank):
    later = {"odd": changed(column, 3, blank)}
    with pytest.warns(cs.InputWarning, match="column 'odd' is blank at row 3, but never was in training"):
        assert np.isfinite(fitted_on(column).decision_function(later)).all()
    fitted_on(changed(column, 50, None)).predict(later)


def test_a_blank_in_a_numeric_array_where_training_had_none():
    X = np.c_[AMOUNTS, AMOUNTS]
    model = cs.CSOVO().fit(X, y)
    X[70, 1] = np.nan
    with pytest.warns(cs.InputWarning, match="column 1 is blank at row 70"):
        model.predict(X)


def test_a_new_level_of_an_ordered_column_has_no_place():
    model = fitted_on(pd.Categorical(COLOURS, ["red", "blue"], ordered=True))
    with pytest.warns(cs.InputWarning, match="'green' at row 0, which has no place among its ordered levels"):
        model.predict({"odd": "green"})


DAYS = [datetime.date(2024, 1, 1) + datetime.timedelta(n) for n in range(N)]
KINDS = {"numbers": AMOUNTS, "categories": COLOURS, "dates": DAYS}


@each("form", [dict, pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize(("before", "after"), [(a, b) for a in KINDS for b in KINDS if a != b])
def test_a_column_of_another_kind_is_an_error(before, after, form):
    model = fitted_on(KINDS[before], np.arange(N) // 50, time=False)
    with pytest.raises(ValueError, match=f"column 'odd' .*held {before}.* in training"):
        model.predict(form({"odd": KINDS[after]}))
