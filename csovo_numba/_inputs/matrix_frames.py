"""A cost matrix in a frame, as people save it: where its labels are, and which way round it stands."""

from typing import Any, NamedTuple

import numpy as np

from .._runtime.arrays import Array
from .._runtime.errors import warn_about_input
from .cells import BLANK, TEXT, meaning
from .frames import column_labels, frame_columns, is_numbered, is_pandas
from .headers import PREDICTED, TRUE, is_unnamed, names_labels, require_separated, role_of, words_of
from .labels import label_array, respell


class Parts(NamedTuple):
    """A labelled matrix whose cells have not been read yet."""

    cells: Any
    rows: list[Any] | None  # None if they have no labels
    columns: list[Any]


def frame_parts(name: str, frame: Any, known: list[Any], listed: list[Any]) -> Parts:
    """The labels that are `known` from y, and those `listed` as classes, tell a column of labels from one of costs."""
    require_separated(name, frame)
    if 0 in frame.shape:
        raise ValueError(f"{name} is empty: it has shape {frame.shape}.")
    has_index = is_pandas(frame) and not (is_numbered(frame.index) and frame.index.name is None)
    corner = frame.index.name if has_index else None
    cells = np.column_stack([np.asarray(column).astype(object) for column in frame_columns(frame)])
    cells, rows, columns = _without_blank_lines(cells, list(frame.index) if has_index else None, column_labels(frame))
    if rows is not None and corner is None and _is_text(cells[:, 0]) and not any(_is_text([row]) for row in rows):
        rows = None  # row numbers that a filter has left

    if is_numbered(column_labels(frame)):
        columns = list(range(len(columns)))
    elif _is_long(cells, rows, corner, columns):
        raise long_form(name)
    elif rows is None and (place := _label_column(name, cells, columns, known, listed)) is not None:
        corner = columns.pop(place)
        rows = cells[:, place].tolist()
        cells = np.delete(cells, place, axis=1)
    _check_direction(name, corner, getattr(column_labels(frame), "name", None))
    if rows is not None and len(rows) < frame.shape[0]:  # a blank row made floats of whole numbers
        rows = [int(label) if isinstance(label, float) and label.is_integer() else label for label in rows]
    return Parts(cells, rows, columns)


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
    return all(meaning(cell)[0] == TEXT for cell in cells)


def _is_long(cells: Array, rows: list[Any] | None, corner: Any, headers: list[Any]) -> bool:
    """Whether each row is one cell of the matrix: two labels and a cost, perhaps after a saved index."""
    columns = list(cells.T)
    if rows is not None:
        columns, headers = [rows, *columns], [corner, *headers]
    if len(headers) == 4 and is_unnamed(headers[0]):
        columns, headers = columns[1:], headers[1:]
    if len(headers) != 3:
        return False
    first, second = set(columns[0]), set(columns[1])
    n_rows = len(columns[0])
    n_cells = len(first) * len(second)
    is_grid = n_rows > max(3, len(first)) and n_rows in (n_cells, n_cells - len(first))  # or all but the diagonal
    is_named = {role_of(headers[0]), role_of(headers[1])} == {TRUE, PREDICTED} and "cost" in words_of(headers[2])
    return is_grid or is_named or (_is_text(second) and not first.isdisjoint(second))


def long_form(name: str) -> ValueError:
    return ValueError(
        f"{name} is in long form, with a row for each pair of labels. "
        "Pivot it, so that it has a row for each true label and a column for each answer."
    )


def _label_column(name: str, cells: Array, columns: list[Any], known: list[Any], listed: list[Any]) -> int | None:
    """Read from a file without an index, the true labels are the first column. Arrow puts an index last."""
    first = label_array(cells[:, 0].tolist())
    header = respell(label_array(columns), [first, label_array(known + listed)]).tolist()
    if (
        len(columns) > 2
        and names_labels(columns[-1])
        and _lists(cells[:, -1], known)
        and header[-1] not in known + listed
    ):
        return len(columns) - 1
    if len(columns) > 2 and is_unnamed(columns[0]) and not _is_text(first) and _is_text(cells[:, 1]):
        raise ValueError(f"{name} has the column {columns[0]!r}, a saved index, before its true labels; drop it.")
    lists_columns = set(first.tolist()) <= set(header[1:]) and len(set(first.tolist())) == len(first) < len(columns)
    if first.dtype.kind in "Ub" or lists_columns:
        return 0
    if header[0] in known + listed or not _lists(first, known):
        return None
    if not names_labels(columns[0]):
        warn_about_input(
            f"{name} has no index, so its first column, {columns[0]!r}, is read as the true labels of its rows. "
            "If that is an answer, label the rows; if not, call it 'true' or make it the index."
        )
    return 0


def _lists(cells: Array, labels: list[Any]) -> bool:
    found = respell(label_array(cells.tolist()), [label_array(labels)]).tolist()
    return bool(labels) and len(set(found)) == len(found) and set(labels) <= set(found)


def _check_direction(name: str, of_rows: Any, of_columns: Any) -> None:
    """One name may be that of the user's target column, such as "decision". Two leave no doubt."""
    rows_are_wrong = role_of(of_rows) == PREDICTED
    columns_are_wrong = role_of(of_columns) == TRUE
    if not (rows_are_wrong or columns_are_wrong) or role_of(of_rows) == TRUE or of_rows == of_columns:
        return
    said = f"its rows {of_rows!r}" if rows_are_wrong else f"its columns {of_columns!r}"
    message = (
        f"{name} calls {said}, but the rows are read as the true labels, and the columns as the answers. "
        "Transpose it or, if it does stand that way, change the name."
    )
    if rows_are_wrong and columns_are_wrong:
        raise ValueError(message)
    warn_about_input(message)
