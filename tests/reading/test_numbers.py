"""Numbers as people type them. `property_tests/test_spellings.py` has every plain spelling."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import csovo_numba as cs

from common import agreement, each
from tables import fitted_on, read_as

NAN = np.nan
AMOUNTS = np.round(np.random.default_rng(0).lognormal(6.5, 1, 300), 2)


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        (["1,234", "987", "12", "5"], [1234, 987, 12, 5]),
        (["1,234", "12,5"], [1.234, 12.5]),
        (["1.234", "12,5"], [1234, 12.5]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["1.234 \u20ac", "2.500 \u20ac"], [1234, 2500]),
        (["45,000", "120,500"], [45000, 120500]),
        (["1.234.567", "1.234"], [1234567, 1234]),
        (["12,34,567.50", "\u20b9 5"], [1234567.5, 5]),
        (["12.5", "7.25", "12,5"], [12.5, 7.25, 12.5]),
        (["1,5E+03", ",5", "12,-"], [1500, 0.5, 12]),
        (["$1.2M", "$300k", "$ -", "($5)"], [1.2e6, 3e5, 0, -5]),
        (["1.2m", "300k", "12", "2B"], [1.2e6, 3e5, 12, 2e9]),
        (["1.2M USD", "300K usd", "5 USD", "$1.5 million", "$5MM", "$2T"], [1.2e6, 3e5, 5, 1.5e6, 5e6, 2e12]),
        (["1,5 Mio. \u20ac", "168,3 k\u20ac", "7 \u20ac"], [1.5e6, 168300, 7]),
        (["5 m", "1.5 km", "80m", "3mm"], [5, 1500, 80, 0.003]),
        (["512 B", "2 KB", "30 bytes"], [512, 2000, 30]),
        (["1 night", "2 nights", "14 nights"], [1, 2, 14]),
        (["100 CR", "250 DR"], [100, 250]),
        (["%12,5", "%7"], [12.5, 7]),
        (["R 12.50", "-R1,200.00", "R 7"], [12.5, -1200, 7]),
        ([*["2 kg"] * 5, "ca. 500 g"], [*[2] * 5, 0.5]),
        (["2 kg", "500 g", "3KG", "1 lb"], [2, 0.5, 3, 0.45359237]),
        (["10+ years", "< 1 year", "6 months", "2 years"], [10, 1, 0.5, 2]),
        (["12 m\u00b2", "30 m2"], [12, 30]),
        (["Rs. 12", "Rs.13"], [12, 13]),
        (["\uff11\uff12", "\ufeff5"], [12, 5]),
        (["5", "N/A", "-", "?", "#DIV/0!", "none", " NULL "], [5, *[NAN] * 6]),
        (["TRUE", "false", 2.5, b"4"], [1, 0, 2.5, 4]),
    ],
    ids=str,
)
def test_the_other_cells_settle_how_one_is_read(texts, values):
    np.testing.assert_allclose(read_as(texts), values, rtol=1e-15)


def test_whole_numbers_beside_many_with_three_decimals_show_thousands():
    values = np.r_[5, 70, 800, 1000 + 137 * np.arange(30)]
    assert read_as([f"{value:,}".replace(",", ".") for value in values]).tolist() == values.tolist()


def test_a_long_column_is_settled_by_its_one_telling_cell():
    texts = [f"{value:,}".replace(",", ".") for value in range(1000, 22_000)] + ["3,5"]
    assert read_as(texts).tolist() == [*range(1000, 22_000), 3.5]


@each("texts", [["1,234", "2.345"], ["1,234", "2.5", "2,5"], ["1.234", "5", "60", "700"]])
def test_a_mark_in_doubt_is_refused_and_an_example_settles_it(texts):
    with pytest.raises(ValueError, match=rf"column 'odd' holds '{texts[0]}' at row 0.* columns={{'odd': '1.234,5'}}"):
        read_as(texts)
    point, comma = read_as(texts[:1], "1,234.5")[0], read_as(texts[:1], "#.##0,00")[0]
    assert (point, comma) == ((1234, 1.234) if "," in texts[0] else (1.234, 1234))


def test_the_mark_of_training_is_saved(tmp_path):
    fitted_on(["1.234,50", "7,25"]).save(tmp_path / "model")
    model = cs.load(tmp_path / "model")
    assert model.encode({"odd": ["2.500", "2,500", 2.5, "2.5"]}).ravel().tolist() == [2500, 2.5, 2.5, 2.5]
    assert model.columns_["odd"] == "number: written as 1.234,5"


@pytest.mark.parametrize(
    ("trained", "later", "message"),
    [
        ([1.5, 2.5], "5,500", "may be 5500 or 5.5"),
        ([1.5, 2.5], "12%", "had no unit"),
        ([1.5, 2.5], "10-20", "not one number"),
        (["1.234,50", "7,25"], "1,234.50", "decimal mark is ','"),
        (["$1.50", "$2.50"], "\u20ac5", r"were in \$"),
        (["12%", "50%"], 0.3, "0.3% or 30%"),
        (["1,250", "2,375"], 1.25, "taken to part thousands"),
    ],
    ids=str,
)
def test_a_new_cell_in_doubt_is_refused_alone_and_in_a_batch(trained, later, message):
    model = fitted_on(trained)
    for cells in ([later], [*trained * 20, later]):
        with pytest.raises(ValueError, match=f"column 'odd' holds .* at row {len(cells) - 1}, .*{message}"):
            model.predict({"odd": cells})


def test_a_model_of_floats_reads_typed_amounts():
    model = fitted_on(AMOUNTS, AMOUNTS > 1000)
    assert model.encode({"odd": [f"${value:,.2f}" for value in AMOUNTS]})[:, 0].tolist() == AMOUNTS.tolist()


@each("form", [dict, pd.DataFrame, pl.DataFrame])
def test_what_a_cell_says_beside_a_number_is_learnt(form):
    """Each remark marks a class that the numbers alone do not show."""
    kind = np.arange(300) % 5
    texts = [[f"{value}", "20", "<20", "pending", "refused"][k] for value, k in zip(AMOUNTS, kind)]
    y = np.array([0, 0, 1, 2, 3])[kind]
    model = cs.CSOVO(cs.Logistic(100)).fit(form({"lab": texts}), y)
    assert agreement(model.predict(form({"lab": texts})), y) == 1
    assert model.encode({"lab": "<20"})[0, 0] == 20 and model.predict({"lab": "Refused "}).tolist() == [3]


def test_currencies_stay_apart():
    texts = [f"{sign}{value}" for sign, value in zip("$\u20ac" * 150, AMOUNTS)]
    model = fitted_on(texts)
    assert model.score({"odd": texts}, np.arange(300) % 2) == 0
    assert model.encode({"odd": texts})[:, 0].tolist() == AMOUNTS.tolist()


@pytest.mark.parametrize(("text", "value"), [("about 500", 500), ("30146-A", 30146), ("NRHQ", NAN), ("A1", NAN)])
def test_a_text_that_training_never_saw_is_named_and_keeps_its_number(text, value):
    model = fitted_on(AMOUNTS)
    for cells in ([text], [text, *AMOUNTS]):
        with pytest.warns(cs.InputWarning, match=f"column 'odd' holds {text!r} at row 0") as caught:
            np.testing.assert_equal(model.encode({"odd": cells})[0, 0], value)
        assert len(caught) == 1 and caught[0].filename == __file__


@each(
    "levels",
    [
        ["A11", "A12", "A13", "A14"],
        ["18-25", "26-35", "36-50", "over 50"],
        ["1st", "2nd", "3rd", "4th"],
        ["12A", "12B", "31F", "7C"],
        ["1_2", "2_1", "3_4", "12_1"],
        ["SKU 1", "SKU 2", "SKU 3", "SKU 10"],
        ["1.2.10", "1.3.11", "2.1.12", "2.2.10"],
        ["jan", "feb", "mar", "may"],
        ["89014103211118510720", "89014103211118510721", "89014103211118510722", "5"],
        [2**60, 2**60 + 1, 2**60 + 2, 2**60 + 3],
    ],
)
def test_codes_are_no_numbers(levels):
    assert fitted_on(levels * 20).columns_["odd"] == "category: 4 levels"


def test_a_column_may_be_declared_numbers():
    assert read_as(pd.Categorical(["10", "2", "10"]), "number").tolist() == [10, 2, 10]
    with pytest.raises(ValueError, match="holds 'red' at row 0, and no number at all"):
        read_as(["red", "blue"], "number")


@each("texts", [["$3.459", "$2.999"], ["1,459 \u20ac", "1,799 \u20ac"]])
def test_prices_that_may_have_three_decimals_are_refused(texts):
    with pytest.raises(ValueError, match=r"which may be .*Say which by an example"):
        read_as(texts)


@each("form", ["R{:,.2f}", "S/ {:.2f}", "{:,.2f} per night", "Total: {:.2f} (net)"])
def test_a_text_that_the_cells_share_is_no_part_of_their_numbers(form, tmp_path):
    fitted_on([form.format(value) for value in AMOUNTS]).save(tmp_path / "model")
    assert cs.load(tmp_path / "model").encode({"odd": [form.format(12345.5), 7]})[:, 0].tolist() == [12345.5, 7]


def test_codes_may_be_declared_numbers():
    codes = [f"R{number}" for number in range(30)] * 3
    assert fitted_on(codes).columns_["odd"] == "category: 30 levels"
    assert read_as(codes, "number").tolist() == list(range(30)) * 3


def test_amounts_in_a_categorical_type_are_amounts():
    assert read_as(pd.Categorical([f"${value:,.2f}" for value in AMOUNTS])).tolist() == AMOUNTS.tolist()
