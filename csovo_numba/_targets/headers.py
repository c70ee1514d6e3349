"""What the name of a column, or of an axis, says about it."""

import re
from collections.abc import Iterable
from typing import Any

from .._tables.frames import SEPARATOR, column_labels, is_pandas, is_unnamed

TRUE, PREDICTED = "true", "predicted"

_ROLES = dict.fromkeys(["true", "truth", "actual"], TRUE)
_ROLES |= dict.fromkeys(["pred", "predict", "predicted", "prediction"], PREDICTED)
_LABEL_WORDS = {"label", "class", "y", "index", "category", "state", "status", "outcome", "target", "observed", "vs"}


def _words(header: Any) -> list[str]:
    """The names "TrueClass", "true_class" and "True class" are the same words."""
    if not isinstance(header, str):
        return []
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*", header)]


def role_of(header: Any) -> str | None:
    """TRUE or PREDICTED, by the first word that says so."""
    roles = (_ROLES.get(word.removesuffix("s")) for word in _words(header))
    return next(filter(None, roles), None)


def names_labels(header: Any) -> bool:
    """Whether a column of this name holds labels. "Actual class" does, but "no action" holds costs."""
    words = _words(header)
    return bool(words) and all(role_of(word) or word in _LABEL_WORDS for word in words)


def transposing_name(corner: Any, of_columns: Any) -> Any:
    """The name, if any, by which a matrix says that its rows are predictions. A corner cell names the rows first."""
    of_rows, *rest = re.split(r"[\\/|]| vs\b", corner, maxsplit=1) if isinstance(corner, str) else [corner]
    if rest and ("\u2192" in of_rows or "\u2193" in rest[0]):  # unless arrows say otherwise
        of_rows, rest = rest[0], [of_rows]
    if role_of(of_rows) == TRUE or corner == of_columns:
        return None
    if role_of(of_rows) == PREDICTED or TRUE in map(role_of, rest):
        return corner
    return of_columns if role_of(of_columns) == TRUE else None


def require_named(name: str, headers: Iterable[Any], meant: list[Any]) -> None:
    """Each column of costs must have a name of its own, unless that is `meant` as a label."""
    for header in headers:
        if is_unnamed(header) and header not in meant:
            raise ValueError(
                f"{name} has the column {header!r}, which has no name of its own, as a saved index has none. "
                "Drop it, or read the file with index_col=0."
            )
        if isinstance(header, tuple) and not any(isinstance(label, tuple) for label in meant) and meant:
            raise ValueError(f"{name} has columns in several levels, such as {header!r}; keep the answers' level.")


def require_separated(name: str, frame: Any, sample: Any = None) -> None:
    """A file that is read with the wrong separator has its whole header in one name.

    Where one column may be right, the separator must be in a `sample` of its cells too.
    """
    headers = list(column_labels(frame))
    if not headers and is_pandas(frame):
        headers = [frame.index.name]
    if len(headers) != 1 or not isinstance(headers[0], str):
        return
    found = SEPARATOR.search(headers[0])
    if found and (sample is None or found[0] in str(sample)):
        raise ValueError(
            f"{name} has the one column {headers[0]!r}. Read its file again, with {found[0]!r} as the separator."
        )
