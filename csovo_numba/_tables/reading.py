"""From the user's X to a `Table`: for a first fit, for a fitted model, and for a further batch of training."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from .._runtime.arrays import Array
from .._runtime.memory import require_table_memory
from .._runtime.simd.rows import Sparse, dense
from .._runtime.sparing import brief_call
from .adapters import cells_of
from .cells import LARGEST_CODE
from .columns import Cells, Coded
from .frames import SEPARATOR
from .kinds import CATEGORY, IGNORE, choose_reader, is_reading, may_be_days
from .levels import FEWEST_IDS, as_repeats
from .matching import aligned, without_odd_extras
from .moments import Moments
from .numbers import NumberReader
from .raw import Raw, as_raw
from .reader import ALL_BLANK, IGNORED, LeftOut, Reader
from .remarks import ValueReader
from .schema import AS_TYPED, NOT_AT_ALL, Schema
from .table import Table

_FEWEST_IDS_IN_A_STREAM = 1000  # a small first batch holds few levels twice


def first_table(
    raw: Raw, columns: Any = None, categorical: Any = None, weight: Array | None = None, stream: bool = False
) -> Table:
    """Read training rows, and choose each column's reader. Nothing is derived yet, since that takes the labels."""
    readings = _readings(raw, columns, categorical)
    schema = _bare_schema(raw)
    if raw.matrix is not None and not readings and not _may_be_dates_or_long_codes(raw):
        return Table(schema, raw.matrix, raw.original, range(raw.shape[0]))
    if isinstance(raw.matrix, Sparse):
        setting = "columns says how to read cells" if columns else "categorical names columns of codes"
        raise ValueError(f"{setting}, but X is sparse; pass X.toarray().")
    if not readings:
        _require_separated(raw)
    repeats = None if weight is None else as_repeats(weight)
    fewest_ids = _FEWEST_IDS_IN_A_STREAM if stream else FEWEST_IDS
    readers: list[Reader] = []
    cells: list[Cells | None] = []
    for position, column in enumerate(raw.all_columns()):
        reading = readings.get(position)
        own = None if reading == IGNORE else cells_of(column, schema.key(position))
        cells.append(own)
        if own is None:
            readers.append(LeftOut(position, IGNORED))
        else:
            readers.append(choose_reader(position, own, reading, repeats, fewest_ids))
    return _read(raw, _with_readers(schema, readers), cells)


def unread_table(raw: Raw) -> Table:
    """Training rows for learners that all take X untouched."""
    return _unread(raw, replace(_bare_schema(raw), reading=NOT_AT_ALL))


def same_table(X: Any, schema: Schema, owner: str, learning: bool = False, derive: bool = True) -> Table:
    """Read rows for the model called `owner`. While it is `learning`, the schema takes in new levels."""
    if _is_plain(X, schema) and not learning:  # the steps below come to the same, but take as long as answering a row
        return Table(schema, X, X, range(len(X)))
    raw = aligned(as_raw(without_odd_extras(X, schema)), schema, owner)
    if schema.reading == NOT_AT_ALL:
        return _unread(raw, schema)
    if raw.matrix is not None and schema.takes_floats and not (learning and any(r.is_blank for r in schema.columns)):
        return Table(schema, raw.matrix, raw.original, range(raw.shape[0]))
    cells = [
        cells_of(column, schema.key(reader.position)) if reader.is_read or (learning and reader.is_blank) else None
        for reader, column in zip(schema.readers, raw.all_columns())
    ]
    if learning:
        schema = _with_readers(schema, map(_extended, schema.readers, cells))
    table = _read(raw, schema, cells)
    with brief_call(len(table.values)):
        return with_derived(table) if derive else table


def with_derived(table: Table, ready: Mapping[Any, Array] = {}) -> Table:
    """The table as the learners get it. Some derived columns may be `ready`."""
    schema = table.schema
    if not (schema.derived or schema.dates or table.cells):
        return table
    values = _room(table.shape[0], schema.width)
    values[:, : schema.n_features] = dense(table.values)
    for derived, place in schema.placed:
        made = ready[derived] if derived in ready else derived.compute(*map(table.source, derived.sources))
        values[:, place] = made.reshape(len(values), -1)
    values[:, schema.unused] = np.nan
    for reader in schema.dates:
        if reader.span is not None:  # so that no answer drifts as the years go by
            np.clip(values[:, reader.position], *reader.span, out=values[:, reader.position])
    return Table(schema, values, table.original, table.numbers, table.reported, table.is_part, table.labels)


def for_training(table: Table, moments: Moments | None, first: bool) -> Table:
    """The table, with its blanks and its empty columns noted in the schema. Its own blanks are no surprise."""
    if moments is None or not moments.blank_share.any():
        return replace(table, reported=None)
    schema = table.schema
    readers = {reader.position: reader for reader in schema.columns}
    if first:
        for position in np.flatnonzero(~moments.has_values[: schema.n_features]).tolist():
            readers.setdefault(position, LeftOut(position, ALL_BLANK))
    blanks = np.union1d(schema.blanks, np.flatnonzero(moments.blank_share))
    return replace(table, schema=replace(schema, columns=tuple(readers.values()), blanks=blanks), reported=None)


def _is_plain(X: Any, schema: Schema) -> bool:
    if type(X) is not np.ndarray or not schema.takes_floats:
        return False
    return X.dtype.kind == "f" and X.ndim == 2 and len(X) > 0 and X.shape[1] == schema.n_features


def _may_be_dates_or_long_codes(raw: Raw) -> bool:
    """Of a frame of numbers, by its first rows. Its columns are then read one by one, as those of any frame are."""
    if raw.labels is None or not isinstance(raw.matrix, np.ndarray):
        return False
    first_rows = raw.matrix[:256]
    return bool(may_be_days(first_rows).any() or (first_rows >= LARGEST_CODE).any())


def _bare_schema(raw: Raw) -> Schema:
    return Schema(raw.shape[1], raw.names, (), np.zeros(0, np.int64), AS_TYPED, None if raw.names else raw.keys)


def _with_readers(schema: Schema, readers: Iterable[Reader]) -> Schema:
    listed = (reader for reader in readers if not (isinstance(reader, NumberReader) and reader.is_plain))
    return replace(schema, columns=tuple(listed))


def _extended(reader: Reader, cells: Cells | None) -> Reader:
    """A column that was blank so far may become numbers or a category. To derive columns takes a new fit."""
    if cells is None:
        return reader
    if not reader.is_blank:
        return reader.extended(cells)
    reading = reader.reading if isinstance(reader, LeftOut) else None
    new = choose_reader(reader.position, cells, reading, None, _FEWEST_IDS_IN_A_STREAM)
    if new.is_feature:
        return replace(new, remarks=None) if isinstance(new, ValueReader) else new
    if new.is_read:
        raise ValueError(
            f"X column {cells.key!r} was blank in the first batch, so nothing can be derived from its dates or words. "
            f"Start again with a batch that has some, or with columns={{{cells.key!r}: 'ignore'}}."
        )
    return reader


def _unread(raw: Raw, schema: Schema) -> Table:
    return Table(schema, np.empty((raw.shape[0], 0)), raw.original, range(raw.shape[0]))


def _room(n_rows: int, width: int) -> Array:
    if n_rows > 1:
        require_table_memory(n_rows, width)
    return np.empty((n_rows, width), order="F")


def _read(raw: Raw, schema: Schema, columns: list[Cells | None]) -> Table:
    values = _room(*raw.shape)
    reported = set()
    kept: dict[int, Coded] = {}
    for position, (reader, cells) in enumerate(zip(schema.readers, columns)):
        values[:, position] = np.nan if cells is None else reader.read(cells)
        if cells is not None and cells.was_warned_of:
            reported.add(position)
        if cells is not None and reader.keeps_cells:
            kept[position] = cells.coded()
    return Table(schema, values, raw.original, range(raw.shape[0]), reported, cells=kept)


def _readings(raw: Raw, columns: Any, categorical: Any) -> dict[int, str]:
    """What the two settings say of each position."""
    if isinstance(categorical, Mapping):
        raise ValueError("categorical must list column names or positions, not be a dict; a dict goes in columns=.")
    if isinstance(categorical, str) or not isinstance(categorical, Iterable):
        categorical = [] if categorical is None else [categorical]
    readings = {position: CATEGORY for key in categorical for position in raw.positions(key, "categorical")}
    if columns is not None and not isinstance(columns, Mapping):
        raise ValueError(f"columns must be a dict from column names to readings, not a {type(columns).__name__}.")
    for key, reading in (columns or {}).items():
        if not is_reading(reading):
            raise ValueError(
                f"columns gives {key!r} the reading {reading!r}. It must be 'number', 'category', 'words', 'ignore', "
                "a date format such as '%d/%m/%Y', or a number such as '1.234,5' that shows its decimal mark."
            )
        for position in raw.positions(key, "columns"):
            if readings.setdefault(position, reading) != reading:
                raise ValueError(f"columns reads {key!r} as {reading!r}, but it is also a {readings[position]!r}.")
    return readings


def _require_separated(raw: Raw) -> None:
    """A file that is read with the wrong separator has its whole header in one name, and as many parts in its cells."""
    names = [name for name in raw.names or () if name != "None"]  # csv.DictReader's key for cells beyond the header
    if len(names) != 1 or not (found := SEPARATOR.search(names[0])):
        return
    texts = cells_of(raw.all_columns()[0], names[0]).coded().texts[:100]
    if found[0] in ";\t" or 2 * sum(text.count(found[0]) == names[0].count(found[0]) for text in texts) > len(texts):
        raise ValueError(
            f"X has the one column {names[0]!r}. Read its file again, with {found[0]!r} as the separator. "
            "If it really is one column, say how to read it in columns=."
        )
