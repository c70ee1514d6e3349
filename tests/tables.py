"""One raw table, with a column of each kind, in every container that X may be."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

import csovo_numba as cs
from csovo_numba._tables.raw import as_raw
from csovo_numba._tables.reading import first_table


def orders(n=240, k=3, seed=0):
    """A dict of columns of Python values, and labels that depend mostly on the text column."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(n) % k
    start = datetime.datetime(2024, 1, 1)
    colour = np.where(rng.random(n) < 0.95, y, rng.integers(3, size=n))
    columns = {
        "colour": [["red", "green", "blue"][code] for code in colour],
        "shop": [None if n % 11 == 0 else f"shop {code}" for n, code in enumerate(rng.integers(4, size=n))],
        "weight": [None if n % 7 == 0 else value for n, value in enumerate((y + rng.normal(size=n)).tolist())],
        "count": rng.integers(9, size=n).tolist(),
        "gift": [None if n % 13 == 0 else flag for n, flag in enumerate((rng.random(n) < 0.4).tolist())],
        "placed": [start + datetime.timedelta(hours=hours) for hours in rng.integers(9000, size=n).tolist()],
        "wait": [datetime.timedelta(minutes=minutes) for minutes in rng.integers(600, size=n).tolist()],
    }
    return columns, y


def records(columns):
    return [dict(zip(columns, row)) for row in zip(*columns.values())]


def records_without_their_blanks(columns):
    """The first record is whole, so the columns keep their order."""
    first, *others = records(columns)
    return [first, *({name: cell for name, cell in record.items() if cell is not None} for record in others)]


def arrays(columns):
    return {name: column.to_numpy() for name, column in pd.DataFrame(columns).items()}


def pandas_objects(columns):
    return pd.DataFrame(columns, dtype=object)


def pandas_nullable(columns):
    return pd.DataFrame(columns).convert_dtypes()


def pandas_categories(columns):
    frame = pd.DataFrame(columns).astype({"shop": "category"})
    return frame.assign(colour=pd.Categorical(columns["colour"], ["unused", "red", "blue", "green"]))


def pandas_in_another_time_zone(columns):
    frame = pd.DataFrame(columns)
    zone = datetime.timezone(datetime.timedelta(hours=9))
    return frame.assign(placed=frame["placed"].dt.tz_localize("UTC").dt.tz_convert(zone))


def pandas_over_arrow(columns):
    return pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype)


def polars(columns):
    return pl.DataFrame(columns)


def polars_categories(columns):
    return pl.DataFrame(columns).cast({"colour": pl.Categorical, "shop": pl.Categorical})


def arrow(columns):
    return pa.table(columns)


def arrow_in_chunks_with_dictionaries(columns):
    whole = pa.table(columns)
    parts = [whole.slice(0, 5), whole.slice(5)]
    return pa.concat_tables([part.set_column(0, "colour", part["colour"].dictionary_encode()) for part in parts])


def arrow_batch(columns):
    return pa.RecordBatch.from_pydict(columns)


def pandas(columns):
    return pd.DataFrame(columns)


FORMS = [
    dict,
    arrays,
    records,
    records_without_their_blanks,
    pandas,
    pandas_objects,
    pandas_nullable,
    pandas_categories,
    pandas_in_another_time_zone,
    pandas_over_arrow,
    polars,
    polars_categories,
    arrow,
    arrow_in_chunks_with_dictionaries,
    arrow_batch,
]


def loans(n=400, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"risk": rng.normal(size=n), "amount": rng.lognormal(6, 1, n)})
    return X, np.where(X.risk + rng.logistic(size=n) / 2 > 0.7, "bad", "good")


def loan_costs(X):
    return {
        "bad": {"accept": 0.75 * X.amount, "reject": 0, "review": 60},
        "good": {"accept": 0, "reject": 0.2 * X.amount, "review": 60},
    }


def fitted_on(column, y=None, **settings):
    """A quick model of one column, called "odd"."""
    y = np.arange(len(column)) % 2 if y is None else y
    return cs.CSOVO(cs.Logistic(), **settings).fit({"odd": column}, y)


def read_as(column, reading=None):
    """A training column as its reader reads it, before anything is derived from it or left out."""
    return first_table(as_raw({"odd": column}), reading and {"odd": reading}).values[:, 0]


def tickets(n=600, seed=0):
    """Short texts in which one word in six tells the class, and those classes."""
    rng = np.random.default_rng(seed)
    y = rng.integers(3, size=n)
    telling = [["refund", "Refunds", "money"], ["crash", "error!", "bug"], ["parcel", "late", "courier"]]
    filler = [f"w{letter}{other}" for letter in "abcdefgh" for other in "ijklmnop"]
    return [" ".join(rng.permutation([rng.choice(telling[k]), *rng.choice(filler, 5)])) for k in y], y


def moments(n, days=365, seed=0, start="2023-01-01"):
    seconds = np.random.default_rng(seed).integers(days * 86400, size=n)
    return pd.Series(pd.Timestamp(start) + pd.to_timedelta(seconds, "s"))
