"""`columns_`: how each column of X was read."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from .._showing.text import html_table, text_table
from .._tables.dates import DateReader
from .._tables.schema import NOT_AT_ALL, Schema

_MOST_LISTED = 60  # columns; of more, the plain numbers are only counted


class Columns(Mapping[Any, str]):
    """From each column's name, or else its position, to a line that starts with how it is read, or "left out"."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema

    @cached_property
    def _positions(self) -> dict[Any, int]:
        return {key: position for position, key in enumerate(self)}

    def __iter__(self) -> Iterator[Any]:
        return iter(self._schema.names or range(self._schema.n_features))

    def __len__(self) -> int:
        return self._schema.n_features

    def __getitem__(self, key: Any) -> str:
        return self._line(self._positions[key])

    def _line(self, position: int) -> str:
        schema = self._schema
        if schema.reading == NOT_AT_ALL:
            return "untouched: the learner gets it as it is"
        reader = schema.reader(position)
        made = [
            derived.describe([repr(schema.key(source)) for source in derived.sources if source != position])
            for derived in schema.derived
            if position in derived.sources
        ]
        if isinstance(reader, DateReader) and reader.span is not None:
            made.insert(0, "how late it is")
        if not made and reader.is_read and not reader.is_feature:
            made = ["nothing, since it says nothing about held-out rows"]
        return reader.describe() + (f"; gives {', '.join(made)}" if made else "")

    def _rows(self) -> list[list[str]]:
        schema = self._schema
        shown = range(len(self)) if len(self) <= _MOST_LISTED else sorted(reader.position for reader in schema.columns)
        rows = [[str(schema.key(position)), self._line(position)] for position in shown]
        if len(rows) < len(self):
            first = next(position for position in range(len(self)) if position not in shown)
            rows.append([f"{len(self) - len(rows):,} {'more' if rows else 'columns'}", self._line(first)])
        return [["column", "read as"], *rows]

    def __repr__(self) -> str:
        return "\n".join(text_table(self._rows(), are_numbers=False))

    def _repr_html_(self) -> str:
        return html_table(self._rows(), are_numbers=False)

    def __getstate__(self) -> dict[str, Any]:
        return {"_schema": self._schema}
