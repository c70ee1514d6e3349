"""A cost matrix in a frame, as people save it: where its labels are, and which way round it stands."""

import itertools
from typing import Any, NamedTuple

import numpy as np

from .._runtime.arrays import Array
from .._tables.cells import BLANK, TEXT, meaning
from .._tables.frames import column_labels, frame_columns, has_numbered_columns, is_numbered, is_pandas, is_unnamed
from .._tables.numerals import amount
from .headers import PREDICTED, TRUE, names_labels, require_named, require_separated, role_of, transposing_name
from .labels import label_array, respell


class Parts(NamedTuple):
    """A labelled matrix whose cells have not been read yet."""

    cells: Any
    rows: list[Any] | None  # None if they have no labels
    columns: list[Any]
    transposed_by: Any = None  # the name of an axis that says so


def frame_parts(name: str, frame: Any, known: list[Any], listed: list[Any]) -> Parts:
    """The labels that are `known` from y, and those `listed` as classes, tell a column of labels from one of costs."""
    require_separated(name, frame)
    if 0 in frame.shape:
        raise ValueError(f"{name} is empty: it has shape {frame.shape}.")
    has_index = is_pandas(frame) and not (is_numbered(frame.index) and frame.index.name is None)
    corner = frame.index.name if has_index else None
    cells = np.column_stack([np.asarray(column).astype(object) for column in frame_columns(frame)])
    cells, rows, columns, _ = _without_blank_lines(
        cells, list(frame.index) if has_index else None, column_labels(frame)
    )
    if rows is not None and corner is None and _is_text(cells[:, 0]) and not any(_is_text([row]) for row in rows):
        rows = None  # row numbers that a filter has left

    if has_numbered_columns(frame):
        columns = list(range(len(columns)))
    elif _is_long(Parts(cells, rows, columns), corner, known):
        raise long_form(name)
    elif rows is None and (place := _label_column(cells, columns, known, listed)) is not None:
        corner = columns.pop(place)
        rows = cells[:, place].tolist()
        cells = np.delete(cells, place, axis=1)
    elif rows is None and is_pandas(frame) and _are_numbered_by_label(cells, columns, known):
        rows = list(range(len(cells)))
    require_named(name, columns, [*known, *listed])
    if rows is not None and len(rows) < frame.shape[0]:  # a blank row made floats of whole numbers
        rows = [int(label) if isinstance(label, float) and label.is_integer() else label for label in rows]
    return Parts(cells, rows, columns, transposing_name(corner, getattr(column_labels(frame), "name", None)))


def _without_blank_lines(cells: Array, rows: list[Any] | None, headers: Any) -> Parts:
    """A spreadsheet saves every row and column that was ever touched."""
    columns = list(headers)
    kept_rows = [n for n, row in enumerate(cells) if not (_is_blank(row) and (rows is None or _is_blank([rows[n]])))]
    kept_columns = [k for k, header in enumerate(columns) if not (is_unnamed(header) and _is_blank(cells[:, k]))]
    if not (kept_rows and kept_columns):
        return Parts(cells, rows, columns)
    rows = None if rows is None else [rows[n] for n in kept_rows]
    return Parts(cells[np.ix_(kept_rows, kept_columns)], rows, [columns[k] for k in kept_columns])


def _is_blank(cells: Any) -> bool:
    return all(meaning(cell)[0] == BLANK for cell in cells)


def _is_text(cells: Any) -> bool:
    return all(meaning(cell)[0] == TEXT and not amount(cell) for cell in cells)


def _is_long(parts: Parts, corner: Any, known: list[Any]) -> bool:
    """Whether two columns hold labels, so that each row is one cell of the matrix."""
    columns = dict(zip(parts.columns, parts.cells.T.tolist()))
    if parts.rows is not None:
        columns = {corner: parts.rows, **columns}
    if len(columns) > 6:
        return False
    n_rows = len(parts.cells)
    may_be_grid = n_rows > len(columns) and (parts.rows is None or len(set(parts.rows)) < n_rows)
    for (one, first), (other, second) in itertools.combinations(columns.items(), 2):
        are_named = names_labels(one) and names_labels(other) and {role_of(one), role_of(other)} == {TRUE, PREDICTED}
        are_text = _is_text(first) and _is_text(second) and (len(set(first)) < n_rows or set(first) & set(second))
        pairs_differ = len(set(zip(first, second))) == n_rows > max(len(set(first)), len(set(second)))
        if are_named or are_text or (may_be_grid and pairs_differ and len(set(first)) == len(known)):
            return True
    return False


def long_form(name: str) -> ValueError:
    return ValueError(
        f"{name} is in long form, with a row for each pair of labels. Pivot it, so that it has a row for each "
        "true label and a column for each answer: frame.pivot(index=..., columns=..., values=...)."
    )


def _label_column(cells: Array, columns: list[Any], known: list[Any], listed: list[Any]) -> int | None:
    """Read from a file without an index, the true labels are the first column. Arrow puts an index last."""
    first = label_array(cells[:, 0].tolist())
    header = respell(label_array(columns), [first, label_array(known + listed)]).tolist()
    lists_columns = set(first.tolist()) <= set(header[1:]) and len(set(first.tolist())) == len(first) < len(columns)
    if first.dtype.kind == "b" or _is_text(first) or lists_columns:
        return 0
    for place, column in enumerate(cells.T):
        if header[place] in known + listed:
            continue
        is_called_so = names_labels(columns[place])
        if (is_called_so or is_unnamed(columns[place]) or isinstance(column[0], str)) and _lists(column, known):
            return place
        if is_called_so and place == 0:  # the labels differ from y's, which the caller will say
            return place
    return None


def _lists(cells: Array, labels: list[Any]) -> bool:
    found = respell(label_array(cells.tolist()), [label_array(labels)]).tolist()
    return bool(labels) and len(set(found)) == len(found) and set(labels) <= set(found)


def _are_numbered_by_label(cells: Array, columns: list[Any], known: list[Any]) -> bool:
    """Whether pandas's row numbers are the labels in y, and nothing suggests other labels or another order."""
    numbers = range(len(cells))
    first = set(cells[:, 0].tolist())
    first_may_be_labels = first in (set(numbers), set(range(1, len(cells) + 1)))
    headers = respell(label_array(columns), [np.array(numbers)]).tolist()
    own_columns = [header for header in headers if header in numbers]
    return set(known) == set(numbers) and not first_may_be_labels and own_columns == sorted(own_columns)
