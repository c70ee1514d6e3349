"""A column of numbers or dates is read back as it was written, in each spelling, and alone as among others."""

import datetime
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from csovo_numba._tables.adapters import cells_of
from csovo_numba._tables.raw import as_raw
from csovo_numba._tables.reading import first_table, same_table

GROUPINGS = [("", "."), ("", ","), (",", "."), (".", ","), (" ", ","), ("\u202f", ","), ("'", "."), ("\u00a0", ".")]
DRESSES = [
    "{}",
    "${}",
    "{} \u20ac",
    "\u00a3 {}",
    "CHF {}",
    "{} USD",
    "R$ {}",
    "{}%",
    "{} kg",
    " {} ",
    "{} km/h",
    "kr {}",
]
MINUSES = ["-{}", "\u2212{}", "({})", "{}-"]

DAYS = ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%d/%m/%y", "%m/%d/%y", "%d.%m.%y"]
DAYS += ["%d %b %Y", "%d-%b-%y", "%B %d, %Y", "%a, %d %b %Y", "%A %d %B %Y", "{m}/{d}/%Y", "{d}. {m}. %Y", "%d%b%Y"]
TIMES = {"": 86400, " %H:%M": 60, "T%H:%M:%S": 1, " %I:%M %p": 60, ", %I:%M:%S%p": 1, " {h}:%M": 60, " %H:%M:%S.000": 1}
ZONES = {"": 0, "Z": 0, " UTC": 0, "+09:00": 9, " -0330": -3.5}
EPOCH = datetime.datetime(1970, 1, 1)


def read_back(texts):
    """The column as training reads it, having checked that each cell alone is read alike."""
    table = first_table(as_raw({"column": texts}))
    (reader,) = table.schema.readers
    assert [reader.read(cells_of([text], "column"))[0] for text in texts] == table.values[:, 0].tolist()
    return table


@settings(max_examples=5 * settings().max_examples)
@given(
    st.lists(st.integers(-(10**11), 10**11), max_size=8),
    st.sampled_from(GROUPINGS),
    st.sampled_from(DRESSES),
    st.sampled_from(MINUSES),
    st.booleans(),
)
def test_a_number_is_read_back_from_any_spelling(cents, grouping, dress, minus, sign_is_inside):
    def written(value):
        digits = f"{abs(value):,.2f}".translate({ord(","): grouping[0], ord("."): grouping[1]})
        sign = minus if value < 0 else "{}"
        is_inside = sign_is_inside and not dress.strip().startswith("{}") and minus != "{}-"
        return dress.format(sign.format(digits)) if is_inside else sign.format(dress.format(digits).strip())

    values = [Decimal(amount) / 100 for amount in [*cents, 123456]]
    table = read_back([written(value) for value in values])
    assert table.values[:, 0].tolist() == [float(value) for value in values]
    later = same_table([{"column": written(Decimal(7000))}, {"column": 2.5}], table.schema, "it")
    assert later.values[:, 0].tolist() == [7000, 2.5]


@settings(max_examples=5 * settings().max_examples)
@given(
    st.lists(st.datetimes(datetime.datetime(1995, 1, 1), datetime.datetime(2035, 1, 1)), max_size=8),
    st.sampled_from(DAYS),
    st.sampled_from(list(TIMES)),
    st.sampled_from(list(ZONES)),
)
def test_a_date_is_read_back_from_any_spelling(moments, day, time, zone):
    moments += [datetime.datetime(1999, 12, 31, 23, 59, 59), datetime.datetime(2024, 2, 29)]  # they show the order
    zone = zone if time and not time.endswith("%p") else ""
    texts = [at.strftime((day + time + zone).format(d=at.day, m=at.month, h=at.hour)) for at in moments]
    step = TIMES[time]
    expected = [(at - EPOCH) // datetime.timedelta(seconds=step) * step - 3600 * ZONES[zone] for at in moments]
    assert read_back(texts).values[:, 0].tolist() == expected


@pytest.mark.parametrize("spelling", ["%Y-%m-%dT%H:%M:%S.%f+02:00", "%m/%d/%Y %I:%M:%S %p", "%d.%m.%Y %H:%M"])
def test_many_dates_are_read_as_the_standard_library_reads_each(spelling):
    offsets = np.random.default_rng(0).uniform(0, 40 * 86400, 5000)
    texts = [(datetime.datetime(2024, 1, 1) + datetime.timedelta(seconds=each)).strftime(spelling) for each in offsets]
    shift = 7200 * spelling.endswith("+02:00")
    expected = [(datetime.datetime.strptime(text, spelling) - EPOCH).total_seconds() - shift for text in texts]
    assert first_table(as_raw({"column": texts})).values[:, 0] == pytest.approx(expected, abs=1e-6, rel=0)
