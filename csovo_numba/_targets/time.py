"""`time`: which column is the clock, and what that means for the rows that are held out."""

import numbers
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .._runtime.arrays import Array
from .._tables.adapters import cells_of
from .._tables.calendar import DAY
from .._tables.dates import DateReader, DurationReader
from .._tables.frames import is_pandas
from .._tables.kinds import choose_reader, date_reader
from .._tables.levels import LevelReader
from .._tables.numbers import NumberReader
from .._tables.raw import as_raw
from .._tables.reader import IGNORED, LeftOut, Reader
from .._tables.schema import NOT_AT_ALL
from .._tables.table import Table
from .folding import Folding, Split, by_first_row, joined_groups
from .folds import forward

_IN_ORDER = 0.95  # the rank correlation with the rows' places, which allows for some that were entered late
_FEWEST_DAYS = 5  # to hold some out
_LARGEST_GROUP = 0.5  # of the rows


class Clock(NamedTuple):
    key: Any  # of the column
    times: Array  # NaN for a blank
    ticks: Array  # the days or, if there are few of those or it holds no dates, the times again

    @classmethod
    def of(cls, key: Any, reader: Reader, values: Array) -> "Clock":
        days = reader.local(values) // DAY if isinstance(reader, DateReader) else values
        return cls(key, values, days if _n_distinct(days) >= _FEWEST_DAYS else values)

    def order(self) -> float:
        """1 if the rows are in its order, -1 if the newest come first, and near 0 if they are shuffled."""
        ticks = self.ticks[~np.isnan(self.ticks)]
        if len(ticks) < max(2, len(self.ticks) / 2) or not np.ptp(ticks):
            return 0.0
        steps = np.diff(ticks)
        if steps.min() >= 0 or steps.max() <= 0:
            return float(np.sign(ticks[-1] - ticks[0]))
        _, places, counts = np.unique(ticks, return_inverse=True, return_counts=True)
        return float(np.corrcoef((counts.cumsum() - counts / 2)[places], np.arange(len(ticks)))[0, 1])


def is_off(time: Any) -> bool:
    return isinstance(time, bool | np.bool_) and not time


def with_time(folding: Folding, table: Table, labels: Array, time: Any) -> Folding:
    """The folding of a table that may be dated. The user's own splits stand, unless they mistake the rows' order."""
    if is_off(time):
        return folding
    clocks = list(_date_columns(table)) if time is None else [_named_clock(table, time)]
    if not clocks:
        return folding
    orders = [clock.order() for clock in clocks]
    if folding.given is not None:
        if _run_forward(folding.given) and max(orders) < _IN_ORDER:
            raise ValueError(
                f"cv tests on later rows, but X is not sorted by its dates, such as column {clocks[0].key!r}. "
                "Sort it, the oldest first, or leave out cv. If the rows are in time order as they are, set time=False."
            )
        return folding
    clock, order = max(zip(clocks, orders), key=lambda pair: abs(pair[1]))
    if time is not None or abs(order) >= _IN_ORDER:
        ticks = _filled(clock.ticks, abs(order) >= _IN_ORDER)
        if _leaves_rows(ticks, folding.groups, 0.5 if time is None else 0):
            return replace(folding, clock=ticks, dated_by=clock.key, knows_copies=True)
        if time is not None:
            raise ValueError(f"time is {time!r}, but no rows are earlier than others and outside of their groups.")
    return _with_whole_days(folding, clocks, labels)


def _date_columns(table: Table) -> Iterator[Clock]:
    """Dates tell the time also if the learners get them in another form, or not at all."""
    schema = table.schema
    for reader in schema.columns:
        if isinstance(reader, DateReader):
            yield Clock.of(schema.key(reader.position), reader, table.source(reader.position).values)
    for position, key, column in _columns_not_read_as_dates(table):
        try:
            cells = cells_of(column, key)
            if date := date_reader(position, cells):
                yield Clock.of(key, date, date.read(cells)[np.asarray(table.numbers)])
        except (TypeError, ValueError):  # the user has said that we need not understand it
            continue


def _columns_not_read_as_dates(table: Table) -> Iterator[tuple[int, Any, Any]]:
    """The position, key and cells of those that may hold some. A pandas index is one."""
    schema, X = table.schema, table.original
    if is_pandas(X) and X.index.dtype.kind == "M":
        yield 0, X.index.name or "index", X.index
    positions: Sequence[int] = [reader.position for reader in schema.columns if _may_hide_dates(reader)]
    if not positions and schema.reading != NOT_AT_ALL:
        return
    raw = as_raw(X)
    if schema.reading == NOT_AT_ALL and raw.matrix is None:
        positions = range(schema.n_features)
    columns = raw.all_columns() if positions else []
    for position in positions:
        yield position, schema.key(position), columns[position]


def _may_hide_dates(reader: Reader) -> bool:
    if isinstance(reader, LeftOut):
        return reader.reason == IGNORED
    return isinstance(reader, LevelReader | NumberReader) and reader.declared


def _named_clock(table: Table, time: Any) -> Clock:
    if isinstance(time, bool | np.bool_) or not isinstance(time, str | tuple | numbers.Integral):
        raise ValueError(f"time must be the name of a column of X, None or False, but is a {type(time).__name__}.")
    raw = as_raw(table.original)
    position = raw.positions(time, "time")[0]
    key, reader = table.schema.key(position), table.schema.reader(position)
    if table.schema.reading != NOT_AT_ALL and reader.is_read and not (reader.is_category or table.sparse):
        values = table.source(position).values
    else:
        reader, values = _read(raw.all_columns()[position], position, key)
        values = values[np.asarray(table.numbers)]
    has_ranks = reader.places is not None and not reader.is_category
    if not (isinstance(reader, DateReader | DurationReader | NumberReader) or has_ranks):
        raise ValueError(f"time is {time!r}, but that column holds neither dates nor numbers.")
    return Clock.of(key, reader, np.asarray(values, np.float64))


def _read(column: Any, position: int, key: Any) -> tuple[Reader, Array]:
    cells = cells_of(column, key)
    reader = choose_reader(position, cells, None, None, fewest_ids=1)
    return reader, np.broadcast_to(reader.read(cells), len(column))


def _n_distinct(values: Array) -> int:
    return len(np.unique(values[~np.isnan(values)]))


def _run_forward(splits: list[Split]) -> bool:
    """As those of scikit-learn's `TimeSeriesSplit` do. A single one may just be a way to hold some rows out."""
    return len(splits) > 1 and all(kept[-1] < held[0] for kept, held in splits)


def _filled(ticks: Array, in_order: bool) -> Array:
    """A row without a date goes with its neighbour if the rows are in order. Else it is never held out."""
    is_dated = ~np.isnan(ticks)
    if not in_order:
        return np.where(is_dated, ticks, -np.inf)
    return ticks[np.maximum.accumulate(np.where(is_dated, np.arange(len(ticks)), is_dated.argmax()))]


def _leaves_rows(ticks: Array, groups: Array | None, share: float) -> bool:
    """Whether over that share of the earlier rows is left to train on, once those of held-out groups have gone."""
    n_left, n_earlier = (sum(len(kept) for kept, _ in forward(ticks, each, 5)) for each in (groups, None))
    return n_left > share * n_earlier


def _with_whole_days(folding: Folding, clocks: list[Clock], labels: Array) -> Folding:
    """Days become groups: those of the column whose days share their labels most, or else have the most rows."""
    rows = np.arange(len(labels))
    usable = [
        (clock.key, np.where(np.isnan(clock.ticks), rows, by_first_row(clock.ticks)))
        for clock in clocks
        if clock.ticks is not clock.times
    ]
    for key, days in sorted(usable, key=lambda pair: (-_likeness(pair[1], labels), len(np.unique(pair[1])))):
        groups = days if folding.groups is None else joined_groups(days, folding.groups)
        if np.bincount(groups).max() <= _LARGEST_GROUP * len(groups):
            return replace(folding, groups=groups, dated_by=key)
    return folding


def _likeness(days: Array, labels: Array) -> float:
    """How much more often than by chance a row has the label of the one before it on its day; 0 if not clearly."""
    order = np.lexsort((np.random.default_rng(0).random(len(days)), days))
    agree = (np.diff(labels[order]) == 0)[np.diff(days[order]) == 0]
    chance = ((np.bincount(labels) / len(labels)) ** 2).sum()
    excess = agree.sum() - chance * len(agree)
    return float(excess) if excess > 3 * (len(agree) * chance * (1 - chance)) ** 0.5 else 0.0
