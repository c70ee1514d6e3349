"""How SQL must read the columns of a tree's questions, to get what the fit got from the training cells.

SQL takes typed values, and text that a few replacements make plain. Of other text, only the obstacle is noted.
"""

import functools
import math
import re
from dataclasses import replace
from typing import Any

import numpy as np

from .._runtime.simd.rows import dense
from .._tables.adapters import adapter, cells_of
from .._tables.cells import BLANK, DATE, NUMBER, TEXT, has_no_value, is_missing, meaning
from .._tables.columns import Cells, Numbers
from .._tables.dates import DateReader, DurationReader
from .._tables.derived import Remarks
from .._tables.raw import as_raw
from .._tables.reader import Reader
from .._tables.table import Table
from .rules import Node, Question, Spelling
from .subjects import WORD, Subject

_PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_MARKS = re.compile(r"[^\d.+-]+")
_ISO = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?)?", re.ASCII)
_MOST_TEXTS = 12  # for blanks, or marks


def with_spellings(root: Node, table: Table) -> Node:
    schema = table.schema
    if not schema.labels:  # SQL needs names
        return root
    columns = as_raw(table.original).all_columns()

    @functools.cache
    def cells(position: int) -> Cells:
        return cells_of(columns[position], schema.key(position))

    def spelt(question: Question) -> Question:
        subject = Subject.of(schema, question.column)
        if subject.kind == WORD:
            return question
        own = cells(subject.sources[0])
        is_boolean = subject.derived is None and _is_boolean(columns[subject.sources[0]])
        if subject.has_written_levels:
            spelling = _of_levels(subject, question, own, _readings(table, question.column, own))
            spelling = replace(spelling, is_boolean=is_boolean)
        elif is_boolean:
            spelling = Spelling(is_boolean=True)
        elif isinstance(subject.reader, DateReader):
            parts = [_of_dates(schema.reader(source), cells(source)) for source in subject.sources]
            blanks = tuple(sorted({text for part in parts for text in part.texts}))
            spelling = next((part for part in parts if part.obstacle), Spelling(blanks))
        elif isinstance(subject.reader, DurationReader):
            spelling = Spelling(obstacle="each database has its own type for durations")
        else:
            spelling = Spelling() if isinstance(own, Numbers) else _of_numbers(_readings(table, question.column, own))
        return replace(question, spelling=spelling)

    return root.with_questions(spelt)


def _is_boolean(column: Any) -> bool:
    texts = (str(cell).strip().lower() for cell in adapter(column).objects(column) if not is_missing(cell))
    return all(text in ("true", "false") or has_no_value(text) for text in texts)


def _readings(table: Table, column: int, cells: Cells) -> dict[str, float]:
    """The text of each distinct training cell, with the value that one of the learners' columns has for it."""
    coded = cells.coded()
    codes, firsts = np.unique(coded.codes[np.asarray(table.numbers)], return_index=True)
    values = dense(table.values)[firsts, column].tolist()
    return {coded.texts[code]: value for code, value in zip(codes.tolist(), values) if code >= 0}


def _of_levels(subject: Subject, question: Question, cells: Cells, readings: dict[str, float]) -> Spelling:
    says_yes = question.says_yes(np.array(list(readings.values()))).tolist()
    texts = tuple(sorted(text for text, is_yes in zip(readings, says_yes) if is_yes))
    if isinstance(subject.derived, Remarks):
        if question.blank or any(character.isdigit() for text in texts for character in text):
            return Spelling(obstacle="the rule goes by what stands beside its numbers")
        return Spelling(texts)
    kinds = {cells.kind} if isinstance(cells, Numbers) else {meaning(cell)[0] for cell in cells.coded().distinct[:100]}
    are_plain = kinds <= {TEXT, NUMBER, BLANK}
    return Spelling(texts) if are_plain else Spelling(obstacle="its levels are dates or durations")


def _of_dates(reader: Reader, cells: Cells) -> Spelling:
    assert isinstance(reader, DateReader)
    if reader.zone is not None:
        return Spelling(obstacle="its dates have a time zone")
    if isinstance(cells, Numbers) and cells.kind != NUMBER:
        return Spelling()
    coded = cells.coded()
    written = [text for cell, text in zip(coded.distinct, coded.texts) if meaning(cell)[0] != DATE]
    others = sorted({text.strip() for text in written if not _ISO.fullmatch(text.strip())})
    is_iso = (reader.format or "%Y-%m-%d").startswith("%Y-%m-%d") and len(others) <= _MOST_TEXTS
    if is_iso and all(has_no_value(text) or not re.search(r"\d", text) for text in others):
        return Spelling(tuple(others))
    return Spelling(obstacle="its dates are not written like 2024-01-31")


def _of_numbers(readings: dict[str, float]) -> Spelling:
    blanks = sorted({text.strip() for text, value in readings.items() if math.isnan(value)})
    numbers = {text.strip(): value for text, value in readings.items() if not math.isnan(value)}
    found = {mark for text in numbers if not _PLAIN.fullmatch(text) for mark in _MARKS.findall(text)}
    marks = sorted(found | {","}, key=lambda mark: (-len(mark), mark))

    def is_read_alike(text: str, value: float) -> bool:
        for mark in marks:
            text = text.replace(mark, "")
        return bool(_PLAIN.fullmatch(text)) and math.isclose(float(text), value, rel_tol=1e-6)

    if max(len(blanks), len(marks)) <= _MOST_TEXTS and all(map(is_read_alike, numbers, numbers.values())):
        return Spelling(tuple(blanks), tuple(marks))
    return Spelling(obstacle="its numbers are text with a decimal comma, several units or the like")
