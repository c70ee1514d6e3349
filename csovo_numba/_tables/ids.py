"""Columns of whole numbers that may number the rows, and not measure anything. Their values alone are looked at."""

import re
from typing import NamedTuple

import numpy as np

from .._runtime.arrays import Array
from .._runtime.simd.rows import dense
from .frames import is_unnamed
from .levels import FEWEST_IDS
from .numbers import NumberReader
from .table import Table

_PROBE = 64  # rows
_LONG = 1e7  # numbers of eight digits
_NAMES_AN_ID = re.compile(r"(?i:(.*[\W_])?(id|uid|key|nr|no)|index|level_0|row|row.?(num|number)|#)\.?|.*[a-z]I[dD]")
_MAY_NAME_AN_ID = re.compile(r"(?i).*(id|#|no|nr|num|number|code|ref)\.?")  # but so does "paid"
_NOT_FIRST = re.compile(r"Unnamed: [1-9]\d*")


class Serial(NamedTuple):
    position: int
    is_id: bool  # each row has a number of its own
    is_dense: bool  # and these leave too few gaps to be measurements, of which some would be equal
    is_named: bool  # as only ids are
    may_be_named: bool  # as ids are, but also some measurements


def saved_indexes(table: Table) -> list[int]:
    """Columns without a name, whose whole numbers are many or all different. An index is saved first."""
    found = []
    for position, name in enumerate(table.schema.names or ()):
        if is_unnamed(name) and table.values.shape[1] and _may_be_id(table, position):
            values = dense(table.values)[:, position]
            fewest = 0.98 * len(values) if _NOT_FIRST.fullmatch(name) else min(len(values), FEWEST_IDS)
            if _are_whole(values) and values.min() >= 0 and len(np.unique(values)) >= fewest:
                found.append(position)
    return found


def serials(table: Table) -> list[Serial]:
    """Columns that run up or down the table, or are distinct and either dense, long or named as ids.

    An array has none: it is no export, and whoever made it chose its columns.
    """
    n_rows, n_features = table.shape[0], table.schema.n_features
    if table.schema.names is None or n_rows < FEWEST_IDS or not table.values.shape[1]:
        return []
    values = dense(table.values)
    probe = np.sort(values[:: 1 + n_rows // _PROBE, :n_features].astype(np.float64), axis=0)
    with np.errstate(invalid="ignore"):
        are_many = np.count_nonzero(np.diff(probe, axis=0) > 0, axis=0) >= 0.6 * len(probe)
    found = []
    for position in np.flatnonzero(are_many & _are_whole(probe)).tolist():
        if _may_be_id(table, position) and (serial := _serial(table, position)):
            found.append(serial)
    return found


def _may_be_id(table: Table, position: int) -> bool:
    reader = table.schema.reader(position)
    return isinstance(reader, NumberReader) and not (
        reader.declared or reader.units or reader.affixes or reader.remarks
    )


def _are_whole(values: Array) -> Array:
    """For each column. Seconds since 1970 count as whole, whatever their decimals."""
    with np.errstate(invalid="ignore"):
        return (((values % 1 == 0) | (values > 1e9)) & np.isfinite(values)).all(axis=0)


def _serial(table: Table, position: int) -> Serial | None:
    values = dense(table.values)[:, position].astype(np.float64)
    if not _are_whole(values):
        return None
    rises = np.count_nonzero(np.diff(values) > 0)
    falls = np.count_nonzero(np.diff(values) < 0)
    runs = min(rises, falls) <= 0.01 * max(rises, falls)
    values.sort()
    gaps = np.diff(values)
    n_equal, n_next = np.count_nonzero(gaps == 0), np.count_nonzero(gaps == 1)
    is_distinct = bool(n_equal <= 0.02 * len(gaps))
    is_dense = is_distinct and bool(n_next >= max(30, len(gaps) / 4))
    name = str(table.schema.key(position)).strip()
    is_named = is_distinct and bool(_NAMES_AN_ID.fullmatch(name))
    may_be_named = is_distinct and bool(_MAY_NAME_AN_ID.fullmatch(name))
    is_long = values[0] >= _LONG and values[-1] < 10 * values[0]
    is_in_doubt = runs or is_dense or may_be_named or (is_distinct and is_long)
    return Serial(position, is_distinct, is_dense, is_named, may_be_named) if is_named or is_in_doubt else None
