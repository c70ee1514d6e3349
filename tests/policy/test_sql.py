"""`to_sql`, against `predict`, in SQLite and DuckDB."""

import contextlib
import sqlite3

import duckdb
import numpy as np
import pandas as pd
import pytest

import csovo_numba as cs

from common import each

pytestmark = pytest.mark.filterwarnings("ignore::csovo_numba.InputWarning")
N = 1200
rng = np.random.default_rng(0)
NUMBERS = rng.integers(0, 3000, N) / 10
WHEN = pd.Series(pd.Timestamp("1899-06-01") + pd.to_timedelta(rng.integers(0, 6_400_000_000, N), "s"))
WAIT = pd.to_timedelta(rng.integers(0, 90 * 86400, N), "s")


def assert_same(tree, frame):
    """The rows are repeated with each column blank in turn."""
    nullable = frame.astype({name: "boolean" for name in frame if frame[name].dtype == bool})
    frame = pd.concat([nullable, *(nullable[:50].assign(**{name: nullable[name][:50].shift(50)}) for name in frame)])
    frame, query = frame.reset_index(drop=True), f"SELECT {tree.to_sql()} FROM t"
    expected = [(answer,) for answer in tree.predict(frame).tolist()]
    assert query.count("CASE") == 1
    with contextlib.closing(sqlite3.connect(":memory:")) as lite, duckdb.connect() as duck:
        frame.to_sql("t", lite, index=False)
        duck.register("t", frame)
        assert lite.execute(query).fetchall() == expected
        assert duck.execute(query).fetchall() == expected
        for name in ('"' + own.replace('"', '""') + '"' for own in frame):  # as SQLite imports a CSV file's blanks
            lite.execute(f"UPDATE t SET {name} = '' WHERE {name} IS NULL")
        assert lite.execute(query).fetchall() == expected


def some_blank(cells, blank=None):
    return pd.Series(cells).mask(np.arange(N) % 9 == 0, blank)


LEVELS = np.array(["web", "Web ", "shop", "O'Neil; --", "Élan", "ÉLAN", 'say "hi"', "50%", "a\\b", "N/A"])
CODES = rng.integers(len(LEVELS), size=N)
COLUMNS = {  # each with what its labels follow, and cells that training lacks
    "numbers": (NUMBERS, NUMBERS // 70, [-5, 1e9, 70, 69.9]),
    "float32": (NUMBERS.astype("f4"), NUMBERS // 70, []),
    "with blanks": (some_blank(NUMBERS), NUMBERS // 110, []),
    "long decimals": (1 + NUMBERS * 1e-15, NUMBERS // 110, []),
    "digits": (some_blank(NUMBERS.astype(str), ""), NUMBERS // 110, []),
    "money": (some_blank([f"${100 * own:,.2f}" for own in NUMBERS], "N/A"), NUMBERS // 110, ["$1,000,000.00"]),
    "remarks": (
        some_blank(NUMBERS.astype(str), "pending").mask(CODES == 0, "lost"),
        np.where(CODES, NUMBERS > 99, 3),
        [],
    ),
    "booleans as text": (some_blank((NUMBERS > 99).astype(str), ""), NUMBERS > 99, ["TRUE"]),
    "small amounts": ([f"${own}" for own in NUMBERS], NUMBERS // 110, ["$1,200.50", "", "N/A"]),
    "booleans": (NUMBERS > 99, NUMBERS > 99, []),
    "levels": (some_blank(LEVELS[CODES]), np.maximum(CODES, 1) // 2, ["new", "WEB", " shop", "null", "NA"]),
    "twin levels": (pd.Categorical(LEVELS[CODES]), CODES, []),
    "a level for blanks": (pd.Categorical(np.array(["None", "low", "high"])[CODES % 3]), CODES % 3, []),
    "codes": (pd.Categorical(CODES * 10), CODES, []),
    "codes with blanks": (some_blank(pd.Categorical(CODES * 10)), CODES, []),
    "ordered": (some_blank(pd.Categorical.from_codes(CODES % 5, list("EDCBA"), ordered=True)), CODES % 5, []),
    "rare levels": (
        [f"guest{n}x" if n % 8 == 0 else LEVELS[code] for n, code in enumerate(CODES)],
        CODES // 2 * (np.arange(N) % 8 > 0),
        ["new"],
    ),
    "words": (
        [f"Case {n}: {['a REFUND', 'ÜBER alles', 'thanks'][code % 3]} to you" for n, code in enumerate(CODES)],
        CODES % 3,
        ["über", ""],
    ),
    "dates": (WHEN, WHEN.dt.year // 70, []),
    "days as text": (some_blank(WHEN.dt.strftime("%Y-%m-%d"), ""), WHEN.dt.year // 70, []),
    "hours": (WHEN.dt.strftime("%Y-%m-%dT%H:%M"), WHEN.dt.hour // 7, ["2024-02-29", ""]),
    "weekdays": (some_blank(WHEN), WHEN.dt.day_of_week, []),
    "months": (WHEN, WHEN.dt.month, []),
    "days of the month": (WHEN, WHEN.dt.day // 9, []),
}


@pytest.mark.parametrize("kind", COLUMNS)
def test_every_kind_of_column(kind):
    cells, cause, new = COLUMNS[kind]
    X = pd.DataFrame({"x": cells})
    y = np.asarray(cause, int) % 3
    is_blank = X["x"].isna() | X["x"].isin(["", "pending"])
    for of_blanks in range(3 if is_blank.any() else 1):
        tree = cs.PolicyTree(caution=0, time=False).fit(X, np.where(is_blank, of_blanks, y))
        assert -tree.score(X, np.where(is_blank, of_blanks, y)) < 0.15
        assert_same(tree, pd.concat([X, pd.DataFrame({"x": new})], ignore_index=True) if new else X)


def test_the_time_between_two_dates():
    X = pd.DataFrame({"from": WHEN.dt.strftime("%Y-%m-%d"), "to": WHEN.dt.floor("D") + WAIT})
    tree = cs.PolicyTree(2, caution=0, time=False).fit(X, WAIT.days // 30)
    assert "time from from to to" in str(tree)
    assert_same(tree, X)


@each("labels", [["it's", '"x"); DROP TABLE t; --', "ü\n%"], [-1, 0, 7], [0.5, 1.5, 2.0]])
def test_names_and_labels_stay_what_they_are(labels):
    X = pd.DataFrame({"a \"b\" 'c'; --": NUMBERS, "select": LEVELS[CODES]})
    tree = cs.PolicyTree(classes=labels).fit(X, np.array(labels)[(NUMBERS > 99) * 1 + (CODES == 3)])
    assert set(tree.predict(X).tolist()) == set(labels)
    assert_same(tree, X)


def test_a_tree_without_a_split_is_still_an_expression():
    X = pd.DataFrame({"x": [1.0] * 60})
    assert_same(cs.PolicyTree().fit(X, [True, True, False] * 20), X)


def test_text_that_training_saw_may_be_typed_in_the_database():
    tree = cs.PolicyTree().fit({"x": [f"${100 * own:,.2f}" for own in NUMBERS]}, NUMBERS > 99)
    assert_same(tree, pd.DataFrame({"x": 100 * NUMBERS}))


@each("of_blanks", range(3))
def test_numbers_that_training_saw_may_have_any_usual_blank_in_the_database(of_blanks):
    cells = some_blank(NUMBERS - 50)
    tree = cs.PolicyTree(2, caution=0).fit({"x": cells}, np.where(cells.isna(), of_blanks, cells > 99))
    query = f"SELECT {tree.to_sql()} FROM t"
    with contextlib.closing(sqlite3.connect(":memory:")) as lite, duckdb.connect() as duck:
        for database, blanks in ((lite, ["", " ", "NA", "N/A", "NULL", "nan"]), (duck, ["nan", "-nan"])):
            database.execute("CREATE TABLE t (x DOUBLE)")
            database.executemany("INSERT INTO t VALUES (?)", [(cell,) for cell in ["7", *blanks]])
            assert database.execute(query).fetchall() == [(0,)] + [(of_blanks,)] * len(blanks)
            assert (tree.predict({"x": blanks}) == of_blanks).all()


@pytest.mark.parametrize(
    ("cells", "cause", "obstacle"),
    [
        ([f"{own:.2f}".replace(".", ",") for own in NUMBERS], NUMBERS > 99, "decimal comma"),
        ([f"{own} kg" if own % 2 < 1 else f"{1000 * own:.0f} g" for own in NUMBERS], NUMBERS > 99, "several units"),
        (WHEN.dt.strftime("%d/%m/%Y"), WHEN.dt.day_of_week > 4, "not written like 2024-01-31"),
        (WHEN.dt.tz_localize("UTC"), WHEN.dt.hour > 12, "time zone"),
        (WAIT, WAIT.days > 30, "durations"),
    ],
)
def test_what_sql_would_misread_is_refused(cells, cause, obstacle):
    tree = cs.PolicyTree(1, time=False).fit(pd.DataFrame({"x": cells}), cause)
    with pytest.raises(ValueError, match=f"cannot read the column 'x' .*{obstacle}"):
        tree.to_sql()


def test_it_needs_names_that_sql_can_write():
    with pytest.raises(ValueError, match="needs the names of the columns"):
        cs.PolicyTree(1).fit(NUMBERS[:, None], NUMBERS > 99).to_sql()
    with pytest.raises(ValueError, match="NUL"):
        cs.PolicyTree(1).fit({"a\0": NUMBERS}, NUMBERS > 99).to_sql()
