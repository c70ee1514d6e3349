"""From the user's X to a `Table`: for a first fit, for a fitted model, and for a further batch of training."""

import numbers
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from .._runtime.memory import require_memory
from .._runtime.simd.rows import Sparse
from .cells import BLANK, NUMBER
from .columns import read_column
from .conversion import convert, with_new_levels
from .kinds import infer_column
from .moments import Moments
from .raw import Raw, aligned, as_raw
from .schema import AS_NUMBERS, NOT_AT_ALL, Column, Schema
from .table import Table


def as_rows(X: Any) -> Raw | Table:
    """X with its shape checked. `compare` reads a table once, and passes its folds on as they are."""
    return X if isinstance(X, Table) else as_raw(X)


def first_table(raw: Raw | Table, categorical: Any, keep_numbers: bool = False) -> Table:
    """Read training rows, and decide what each column is. See `infer_column` for `keep_numbers`."""
    if isinstance(raw, Table):
        return raw
    named = _categorical_positions(categorical, raw)
    schema = _bare_schema(raw)
    if raw.matrix is not None and not named:
        return Table(schema, raw.matrix, raw.original, range(raw.shape[0]))
    if isinstance(raw.matrix, Sparse):
        raise ValueError("categorical names columns of codes, but X is sparse; pass X.toarray().")
    unknown = tuple(Column(position, BLANK) for position in range(raw.shape[1]))
    return _by_columns(
        raw, replace(schema, columns=unknown), learning=True, categorical=named, keep_numbers=keep_numbers
    )


def unread_table(raw: Raw | Table) -> Table:
    """Training rows for learners that all take X untouched."""
    if isinstance(raw, Table):
        return raw
    return _unread(raw, replace(_bare_schema(raw), reading=NOT_AT_ALL))


def same_table(X: Any, schema: Schema, owner: str, learning: bool = False) -> Table:
    """Read rows for the model called `owner`. While it is `learning`, the schema takes in new levels."""
    if _is_plain(X, schema):  # the steps below would come to the same, but take as long as answering a row
        return Table(schema, X, X, range(len(X)))
    raw = as_rows(X)
    if isinstance(raw, Table):
        return raw
    raw = aligned(raw, schema.n_features, schema.names, owner, schema.keys)
    if schema.reading == NOT_AT_ALL:
        return _unread(raw, schema)
    if raw.matrix is not None and not schema.non_numeric and not (learning and schema.columns):
        return Table(schema, raw.matrix, raw.original, range(raw.shape[0]))
    return _by_columns(raw, schema, learning)


def _is_plain(X: Any, schema: Schema) -> bool:
    if type(X) is not np.ndarray or schema.columns or schema.reading == NOT_AT_ALL:
        return False
    return X.dtype.kind == "f" and X.ndim == 2 and len(X) > 0 and X.shape[1] == schema.n_features


def for_training(table: Table, moments: Moments | None, first: bool) -> Table:
    """The table, with its blanks and its empty columns noted in the schema. Its own blanks are no surprise."""
    if moments is None or not moments.blank_share.any():
        return replace(table, reported=None)
    schema = table.schema
    columns = {column.position: column for column in schema.columns}
    if first:
        for position in np.flatnonzero(~moments.has_values).tolist():
            columns.setdefault(position, Column(position, BLANK))
    blanks = np.union1d(schema.blanks, np.flatnonzero(moments.blank_share))
    return replace(table, schema=replace(schema, columns=tuple(columns.values()), blanks=blanks), reported=None)


def _bare_schema(raw: Raw) -> Schema:
    return Schema(raw.shape[1], raw.names, (), np.zeros(0, np.int64), keys=None if raw.names else raw.keys)


def _unread(raw: Raw, schema: Schema) -> Table:
    return Table(schema, np.empty((raw.shape[0], 0)), raw.original, range(raw.shape[0]))


def _by_columns(
    raw: Raw, schema: Schema, learning: bool, categorical: Iterable[int] = (), keep_numbers: bool = False
) -> Table:
    n_rows, width = raw.shape
    require_memory(8 * n_rows * width, f"A table of {n_rows:,} x {width:,} cells", "Pass it in batches.")
    values = np.empty((n_rows, width), order="F")
    columns = []
    reported = set()
    for position, given in enumerate(raw.all_columns()):
        name = schema.name(position)
        cells = read_column(given, name)
        column = schema.column(position)
        if learning and column.kind == BLANK:
            column = infer_column(position, cells, name, position in categorical, keep_numbers)
        elif learning:
            column = with_new_levels(column, cells, name)
        values[:, position], warned = convert(column, cells, name, strict=schema.reading == AS_NUMBERS)
        if warned:
            reported.add(position)
        if column.kind != NUMBER or column.levels:
            columns.append(column)
    if learning:
        schema = replace(schema, columns=tuple(columns))
    return Table(schema, values, raw.original, range(n_rows), reported)


def _categorical_positions(categorical: Any, raw: Raw) -> set[int]:
    if categorical is None:
        return set()
    if isinstance(categorical, Mapping):
        raise ValueError("categorical must list column names or positions, not be a dict.")
    if isinstance(categorical, str) or not isinstance(categorical, Iterable):
        categorical = [categorical]
    labels = list(raw.labels or ())
    found = set()
    for item in categorical:
        if isinstance(item, bool | np.bool_):
            raise ValueError("categorical must list column names or positions, not be True, False or a mask.")
        if item in labels:
            found |= {position for position, label in enumerate(labels) if label == item}
        elif isinstance(item, numbers.Integral) and 0 <= int(item) < raw.shape[1]:
            found.add(int(item))
        else:
            listed = f"the columns {labels[:20]}" if labels else f"{raw.shape[1]} columns without names"
            raise ValueError(f"categorical names {item!r}, but X has {listed}.")
    return found
