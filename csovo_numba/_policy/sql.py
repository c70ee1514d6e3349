"""A policy tree as one CASE expression.

Each leaf is a WHEN with the questions that said yes on the way to it. Those that said no need no mention, since an
earlier WHEN has taken the rows that say yes. So a comparison with NULL is a no, and no condition is ever negated.
"""

import numbers
from collections.abc import Iterable, Iterator
from typing import Any

from .._runtime.arrays import Array
from .._tables.cells import TEXT, folded, meaning
from .._tables.derived import CalendarPart, Mention, TimeBetween
from .._tables.levels import LevelReader
from .._tables.schema import Schema
from .rules import Node, Question
from .subjects import CLOCK, DATE, Subject

_USUAL_BLANKS = ("", "NA", "N/A", "NULL", "null", "NaN")  # which any column may come to hold, though training had none
_NO_NUMBERS = (*_USUAL_BLANKS, "nan", "-nan")  # with a float's NaN, as DuckDB writes it
_FALSE, _TRUE = ("false", "0", "0.0"), ("true", "1", "1.0")
_DAYS_BEFORE = "000031059090120151181212243273304334"  # each month, in a year of 365 days
_IS_EARLY = "110000000000"  # whether a month comes before the leap day


def case_expression(root: Node, schema: Schema, answers: Array) -> str:
    names = schema.labels
    if names is None:
        raise ValueError("to_sql needs the names of the columns, but X had none. Fit on a frame or a dict of columns.")

    def leaves(node: Node, conditions: list[str]) -> Iterator[tuple[list[str], str]]:
        if node.question is None:
            yield conditions, _literal(answers.tolist()[node.answer])
            return
        condition, is_turned = _condition(node.question, Subject.of(schema, node.question.column), names)
        first, second = node.children[:: -1 if is_turned else 1]
        yield from leaves(first, [*conditions, condition])
        yield from leaves(second, conditions)

    *cases, (_, last) = leaves(root, [])
    while cases and cases[-1][1] == last:
        cases.pop()
    lines = ["  WHEN " + "\n   AND ".join(own) + f" THEN {answer}" for own, answer in cases or [(["1 = 1"], last)]]
    return "\n".join(["CASE", *lines, f"  ELSE {last}", "END"])


def _condition(question: Question, subject: Subject, names: tuple[str, ...]) -> tuple[str, bool]:
    """It, and whether it is the opposite of the question, as it is where a blank says yes to a threshold."""
    own = [names[source] for source in subject.sources]
    if obstacle := question.spelling.obstacle:
        raise ValueError(
            f"to_sql cannot read the column {' or '.join(map(repr, own))} as the fit did, since {obstacle}. Fit again "
            "with it as plain numbers, text or dates without a zone, or leave it out with columns={...: 'ignore'}."
        )
    if twice := [name for name in own if names.count(name) > 1]:
        raise ValueError(f"to_sql cannot tell apart the two columns named {twice[0]!r}.")
    columns = [_quoted(name, '"') for name in own]
    if isinstance(subject.derived, Mention):
        return _mentions(columns[0], subject.derived.word), True
    if subject.has_written_levels:
        return _among_levels(columns[0], question, subject), False
    if question.spelling.is_boolean:  # the side without the blanks is asked for
        words = _FALSE + _TRUE if question.threshold is None else _TRUE if question.blank else _FALSE
        return f"LOWER({_trimmed(columns[0])}) IN {_list(words)}", question.blank
    if subject.derived is None and subject.kind != DATE and not question.spelling.marks:
        return _of_typed_number(columns[0], question)
    value = _value(columns, question, subject)
    if question.levels is not None:  # weekdays or months
        listed = [f"{value} IN {_list(place + 1 for place in question.levels)}"] * bool(question.levels)
        return _any_of([f"{_text(columns[0], question)} IS NULL"] * question.blank + listed), False
    if question.threshold is None:
        return f"{value} IS NULL", False
    if subject.kind in (DATE, CLOCK):
        limit = _literal(subject.written(question.threshold))
    else:
        limit = _literal(subject.seconds(question.threshold) if subject.is_time else question.threshold)
    sign = (">=" if question.blank else "<") if subject.is_time else (">" if question.blank else "<=")
    return f"{value} {sign} {limit}", question.blank


def _of_typed_number(column: str, question: Question) -> tuple[str, bool]:
    """Text would round it, so blanks are tested apart: SQLite casts them to 0, and DuckDB ranks NaN above all."""
    text, blanks = _trimmed(column), _list(_NO_NUMBERS)
    if question.threshold is None:
        return f"({column} IS NULL OR {text} IN {blanks})", False
    comparison = f"CAST({column} AS DOUBLE PRECISION) {'>' if question.blank else '<='} {_literal(question.threshold)}"
    return f"{text} NOT IN {blanks}\n   AND {comparison}", question.blank


def _value(columns: list[str], question: Question, subject: Subject) -> str:
    """What a question compares, from text. Dates are taken apart as text, which is all that databases agree on."""
    if subject.derived is None and subject.kind != DATE:
        text = _text(columns[0], question)
        for mark in question.spelling.marks:
            text = f"REPLACE({text}, {_literal(mark)}, '')"
        return f"CAST({text} AS DOUBLE PRECISION)"
    date = _text(columns[0], question)
    if isinstance(subject.derived, TimeBetween):
        end = _text(columns[1], question)
        return f"({_days(end)} - {_days(date)}) * 8.64E4 + {_seconds(end)} - {_seconds(date)}"
    if not isinstance(subject.derived, CalendarPart):
        return f"REPLACE({date}, 'T', ' ')"
    parts = {
        "hour": f"SUBSTR({date}, 12)",
        "weekday": f"({_days(date)} + 5) % 7 + 1",  # Monday is 1
        "day of the month": _digits(date, 9, 2),
        "month": _digits(date, 6, 2),
    }
    return parts[subject.derived.part]


def _trimmed(column: str) -> str:
    return f"TRIM(CAST({column} AS VARCHAR(99)))"


def _text(column: str, question: Question) -> str:
    """NULL for a blank."""
    text = _trimmed(column)
    for blank in dict.fromkeys(_USUAL_BLANKS + question.spelling.texts):
        text = f"NULLIF({text}, {_literal(blank)})"
    return text


def _digits(text: str, start: int | str, length: int) -> str:
    return f"CAST(SUBSTR({text}, {start}, {length}) AS INTEGER)"


def _days(date: str) -> str:
    """Since the start of the year 0, less a constant. Each division is exact, so it does not matter how it rounds."""
    year, month = _digits(date, 1, 4), _digits(date, 6, 2)
    last = f"({year} - {_digits(_literal(_IS_EARLY), month, 1)})"  # the last year whose February is over
    leap_days = " ".join(
        f"{sign} CAST(({last} - {last} % {n}) / {n} AS INTEGER)" for sign, n in zip("+-+", (4, 100, 400))
    )
    return (
        f"(365 * {year} {leap_days} + {_digits(_literal(_DAYS_BEFORE), f'3 * {month} - 2', 3)} + {_digits(date, 9, 2)})"
    )


def _seconds(date: str) -> str:
    """Since midnight. A date without a time has an empty text there, which the zero makes a number."""
    parts = [(3600, 12, 2), (60, 15, 2), (1, 18, 9)]
    terms = (
        f"{unit} * CAST('0' || SUBSTR({date}, {start}, {length}) AS DOUBLE PRECISION)" for unit, start, length in parts
    )
    return f"({' + '.join(terms)})"


def _among_levels(column: str, question: Question, subject: Subject) -> str:
    """Case and spaces do not count, unless they tell two levels apart. Numbers are left for the database to compare."""
    reader, levels = subject.reader, subject.levels
    is_blank = question.blank
    if isinstance(reader, LevelReader) and reader.blank_level is not None:
        is_blank = levels.index(reader.blank_level) in (question.levels or ())
    texts = [*(levels[place] for place in question.levels or ()), *question.spelling.texts]
    blanks = [text for text in _USUAL_BLANKS if is_blank and folded(text) not in map(folded, levels)]
    conditions = [f"{column} IS NULL"] * is_blank
    if any(meaning(level)[0] == TEXT for level in levels) and len(set(map(folded, levels))) == len(levels):
        value = f"LOWER(REPLACE({column if subject.derived is None else f'CAST({column} AS VARCHAR(99))'}, ' ', ''))"
        bare = [text.replace(" ", "") for text in texts + blanks]
        listed = [_literal(text.lower()) if text.isascii() else f"LOWER({_literal(text)})" for text in bare]
    else:
        value, listed = column, [_literal(text) for text in texts if text]
        conditions += [f"{_trimmed(column)} IN {_list(blanks)}"] * bool(blanks)
    return _any_of(conditions + [f"{value} IN ({', '.join(dict.fromkeys(listed))})"] * bool(listed))


def _mentions(column: str, word: str) -> str:
    """The word has only letters, so it holds no wildcard. SQLite lowers only those of ASCII."""
    text = f"LOWER({column})"
    for letter in dict.fromkeys(word):
        if not letter.isascii() and letter.upper().lower() == letter != letter.upper():
            text = f"REPLACE({text}, {_literal(letter.upper())}, {_literal(letter)})"
    return f"{text} LIKE {_literal(f'%{word}%')}"


def _any_of(conditions: list[str]) -> str:
    return conditions[0] if len(conditions) == 1 else f"({' OR '.join(conditions)})"


def _list(values: Iterable[Any]) -> str:
    return f"({', '.join(map(_literal, values))})"


def _literal(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):  # a long decimal would be rounded twice, and the exponent makes it a float at once
        text = repr(value).removesuffix(".0")
        return text + "E0" * (len(text) > 15 and "e" not in text)
    if isinstance(value, numbers.Integral):
        return str(value)
    return _quoted(value.decode() if isinstance(value, bytes) else str(value), "'")


def _quoted(text: str, quote: str) -> str:
    if "\0" in text:
        raise ValueError(f"to_sql cannot write {text!r}, since SQL has no way to write its NUL character.")
    return quote + text.replace(quote, 2 * quote) + quote
