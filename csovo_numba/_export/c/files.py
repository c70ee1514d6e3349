"""`to_c`: the header with a model's public functions, and the C file that defines them."""

import itertools
import os
import re
import textwrap
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from ... import __version__
from ..._runtime.files import replace_files
from ..description import CHANCES, SCORES, SCORES_AT_COSTS, Description
from . import cells
from .library import needed
from .programs import Programs
from .text import byte_table, commented, identifiers, listed, quoted, table, wrapped
from .translation import Translator
from .values import TYPES

MOST_NUMBERS = 100_000_000  # they take a gigabyte as source
MOST_IN_DIGITS = 1_000_000  # in a model with more, each table of over a hundredth of that is a string of bytes
MOST_STACK = 4 << 20  # bytes; half of what a program's first thread usually has
_MARK = "Written by csovo_numba"
_GUARDS = """\
#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "Compile this file without -ffast-math: a blank is NaN, and a forbidden answer costs INFINITY."
#endif
#if {NAME}_HEADER_CHECKSUM != {checksum}
#error "This file and its header come from different models."
#endif"""

_GUARDS_OF_BYTES = """\
#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "This model's large tables are written for a little-endian processor."
#endif
#ifdef __GNUC__
#pragma GCC diagnostic ignored "-Woverlength-strings"
#endif"""


class _Public(NamedTuple):
    """A function. In its texts, `{name}` is the model's name, and `{NAME}` is that in capitals."""

    declaration: str
    about: str
    body: list[str]


def write_c(description: Description, method: str, path: "str | os.PathLike[str]") -> None:
    source = os.fsdecode(path)
    found = re.fullmatch(r"([A-Za-z]\w*)\.c", os.path.basename(source), re.ASCII)
    if not found:
        raise ValueError(
            f"path {source!r} must end in NAME.c, where NAME is a letter and then letters, digits or underscores, "
            "since it begins the names of the C functions."
        )
    files = _Files(description, found[1], method)
    header = f"{source[:-1]}h"
    for each in filter(os.path.isfile, (source, header)):
        with open(each, "rb") as earlier:
            if (start := earlier.read(1000)) and _MARK.encode() not in start:
                raise FileExistsError(f"{each!r} is not a file that to_c wrote. Remove it, or choose another path.")
    replace_files({source: (piece.encode() for piece in files.source()), header: [files.header.encode()]})


def _comment(text: str) -> str:
    return "/* " + "\n * ".join(textwrap.wrap(" ".join(text.split()), 110)) + " */"


class _Files:
    def __init__(self, description: Description, name: str, method: str) -> None:
        self.description, self.name, self.capitals = description, name, name.upper()
        self.title = f"{name}: a fitted {commented(method)}. {_MARK} {__version__}; do not edit."
        self.cells = cells.cells_of(description.schema)
        self.stack = max(sum(array.nbytes for array in each.scratch) for each in description.programs.values())
        self.n_numbers = sum(array.size for array in description.constants)
        _require_at_most(self.n_numbers, MOST_NUMBERS, "numbers")
        _require_at_most(self.stack, MOST_STACK, "bytes of stack for a row")
        self.lists = {
            "COLUMN": [cell.name for cell in self.cells],
            "ANSWER": list(map(str, description.answers.tolist())),
            "CLASS": list(map(str, description.truths.tolist())),
        }
        self.members = {kind: identifiers(f"{self.capitals}_{kind}", texts) for kind, texts in self.lists.items()}
        self.reading = cells.definitions(self.cells)
        own = "predict predict_with_costs scores probabilities encode level time column_names answer_names class_names"
        self.translator = Translator([*self.reading, "best_of", *(f"{name}_{each}" for each in own.split())])
        self.programs = Programs(description, self.translator)
        self.functions = [*self._answering(), *self._building()]
        self.checksum = zlib.crc32(self._declarations().encode())

    def _named(self, text: str) -> str:
        return text.replace("{name}", self.name).replace("{NAME}", self.capitals)

    def _answering(self) -> Iterator[_Public]:
        best = "return best_of(scores, {NAME}_N_ANSWERS);"
        yield _Public(
            "int {name}_predict(const double *row)",
            """The answer for a row of {NAME}_N_FEATURES values from {name}_encode: one of {NAME}_ANSWER_...; or -1 if
            the row holds INFINITY, a value too large to use, or a category that is not from {name}_level.""",
            ["double scores[{NAME}_N_ANSWERS];", "return {name}_scores(row, scores);"],
        )
        yield _Public(
            "int {name}_scores(const double *row, double *scores)",
            "The same, and it writes {NAME}_N_ANSWERS scores, of which the answer has the highest.",
            [*self.programs.body(SCORES, "scores"), best],
        )
        if CHANCES not in self.description.programs:
            return
        yield _Public(
            "int {name}_probabilities(const double *row, double *probabilities)",
            "Writes the probability of each of the {NAME}_N_CLASSES true classes. Returns 0, or -1 for such a row.",
            [*self.programs.body(CHANCES, "probabilities"), "return 0;"],
        )
        yield _Public(
            "int {name}_predict_with_costs(const double *row, const double *costs)",
            """The answer of least expected cost, if it costs costs[true_class * {NAME}_N_ANSWERS + answer] for this
            row. INFINITY forbids an answer. Also -1 if a cost is NaN or -INFINITY, or a class has only INFINITY.""",
            ["double scores[{NAME}_N_ANSWERS];", *self.programs.body(SCORES_AT_COSTS, "scores"), best],
        )

    def _building(self) -> Iterator[_Public]:
        yield _Public(
            "void {name}_encode(const double *cells, double *row)",
            """Writes the row that the functions above take, from {NAME}_N_COLUMNS cells in another array. A blank is
            NAN, a duration is its seconds, and a date is its seconds since 1970: in UTC if its column has a zone, and
            else by its own clock. If a cell is INFINITY, as one that could not be read is, the row gets -1.""",
            cells.encoding(self.description.schema, self.members["COLUMN"]),
        )
        if "cell_of_text" in self.reading:
            yield _Public(
                "double {name}_level(int column, const char *text)",
                """The cell for a UTF-8 text in a column that is a category. Case and spaces do not matter, NULL is a
                blank, and the level may be one that training never saw. INFINITY for any other column, and for a
                remark on a number that is written in an unknown form.""",
                ["return cell_of_text(column, text);"],
            )
        if "cell_of_stamp" in self.reading:
            yield _Public(
                "double {name}_time(int column, const char *text)",
                """The cell for a time stamp in a column of dates: "2024-03-31", "2024-03-31T14:05:00+02:00", or
                "31/03/2024 2:05 PM" in the column's order. It has an offset from UTC only if the column has a zone, and
                then needs one. NULL is a blank. INFINITY for any other text or column.""",
                ["return cell_of_stamp(column, text);"],
            )

    def _declarations(self) -> str:
        notes = {"COLUMN": [f" {commented(cell.about)}" for cell in self.cells]}
        about = {"COLUMN": "The cells.", "ANSWER": "The answers.", "CLASS": "The true classes."}
        parts = [self._named("#define {NAME}_N_FEATURES ") + str(self.description.schema.width)]
        for kind, texts in self.lists.items():
            if texts:
                rows = zip(self.members[kind], texts, notes.get(kind, itertools.repeat("")))
                members = "".join(f'    {member}, /* "{commented(text)}"{note} */\n' for member, text, note in rows)
                count = f"{self.capitals}_N_{kind}{'ES' if kind == 'CLASS' else 'S'}"
                names = f"extern const char *const {self.name}_{kind.lower()}_names[{count}];"
                parts.append(f"/* {about[kind]} */\n#define {count} {len(texts)}\nenum {{\n{members}}};\n{names}")
        return "\n\n".join(
            [*parts, *(f"{_comment(self._named(f.about))}\n{self._named(f.declaration)};" for f in self.functions)]
        )

    @property
    def header(self) -> str:
        about = f"""{self.title} Compile {self.name}.c with your program, and link with -lm. The functions allocate
        nothing, and threads may call them at once. A call needs about {1 + self.stack // 1024:,} KiB of stack."""
        guard = f"{self.capitals}_HEADER_CHECKSUM"
        start = f"#ifndef {guard}\n#define {guard} {self.checksum}\n\n#include <math.h>"
        opening, closing = (f"#ifdef __cplusplus\n{line}\n#endif" for line in ('extern "C" {', "}"))
        return "\n\n".join([_comment(about), start, opening, self._declarations(), closing, "#endif\n"])

    def source(self) -> Iterator[str]:
        """The code comes first, for its readers; then the constants; and then the functions that pass them to it."""
        public = "\n\n".join(
            self._named("\n".join([f"{each.declaration} {{", *(f"    {line}" for line in each.body), "}"]))
            for each in self.functions
        )
        constants = self.programs.constants(public)
        is_large = self.n_numbers > MOST_IN_DIGITS
        tables = [
            (byte_table if is_large and array.size > MOST_IN_DIGITS // 100 else table)(name, array)
            for name, array in constants.items()
        ]
        types = " ".join(["u8", *(TYPES[array.dtype.name] for array in constants.values())])
        definitions = needed(self.translator.definitions | self.reading | {"best_of": _BEST_OF}, f"{public} {types}")
        guards = _GUARDS.format(NAME=self.capitals, checksum=self.checksum) + f"\n{_GUARDS_OF_BYTES}" * is_large
        yield "\n\n".join([_comment(self.title), f'#include "{self.name}.h"', guards, *definitions, ""])
        yield from itertools.chain(*tables)
        for kind, texts in self.lists.items():
            if texts:
                yield f"\nconst char *const {self.name}_{kind.lower()}_names[] = {listed(map(quoted, texts))}\n"
        yield f"\n{wrapped(public)}\n"


_BEST_OF = """\
static int best_of(const double *scores, int n_answers) {
    int best = 0;
    for (int k = 1; k < n_answers; k++)
        if (scores[k] > scores[best]) best = k;
    return best;
}"""


def _require_at_most(count: int, most: int, what: str) -> None:
    if count > most:
        raise ValueError(
            f"This model needs {count:,} {what}, and to_c writes at most {most:,}. Fit a smaller one, or use export."
        )
