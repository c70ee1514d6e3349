"""How settings, numbers and tables are shown, in a terminal and in a notebook."""

import html
import math
import textwrap
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from .._records.record import is_ours

_LONGEST = 100  # characters of one setting
_MOST_CELLS = 25  # of an array that is written out


def figure(value: float, digits: int = 4) -> str:
    """A cost, to that many significant digits, or to its last whole one: 0.5000, 12.35, 12,346."""
    if value == 0 or not math.isfinite(value):
        return f"{value + 0.0:g}"
    exponent = math.floor(math.log10(abs(float(f"{value:.{digits}g}"))))
    if not -5 <= exponent < 12:
        return f"{value:.{digits - 1}e}"
    return f"{value:,.{max(0, digits - 1 - exponent)}f}"


def signed(value: float, digits: int = 3) -> str:
    return "+" * bool(value > 0) + figure(value, digits)


def digits_for(costs: Iterable[float]) -> int:
    """Four, or as many as tell apart costs that share a large part."""
    finite = [cost for cost in costs if math.isfinite(cost)]
    spread = max(finite, default=0) - min(finite, default=0)
    return min(12, max(4, 2 + math.ceil(math.log10(max(map(abs, finite)) / spread)))) if spread else 4


def one_line(label: Any) -> str:
    return " ".join(str(label).split())


def title_of(column: Any) -> str:
    """A column's name, or else its position."""
    return one_line(column) if isinstance(column, str) else f"column {column}"


def percent(share: float) -> str:
    return "" if math.isnan(share) else f"{share:.1%}"


def setting(value: Any) -> str:
    """A setting on one line. A frame or a large array is only described, and a long list is cut between items."""
    if isinstance(value, float | np.floating):
        return repr(float(f"{float(str(value)):.12g}"))  # without the noise of arithmetic, or of float32
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(shape := getattr(value, "shape", None), tuple):
        is_small = 0 < len(shape) <= (2 if isinstance(value, np.ndarray) else 1) and math.prod(shape) <= _MOST_CELLS
        return setting(list(np.asarray(value))) if is_small else f"<{type(value).__name__} of shape {tuple(shape)}>"
    if isinstance(value, Mapping):
        return "{" + _listed(f"{setting(key)}: {setting(item)}" for key, item in value.items()) + "}"
    if type(value) is list:
        return f"[{_listed(map(setting, value))}]"
    if type(value) is tuple:
        return f"({_listed(map(setting, value))}{',' if len(value) == 1 else ''})"
    text = " ".join(line.strip() for line in repr(value).splitlines())
    return text if is_ours(type(value)) else shortened(text)


def shortened(call: str) -> str:
    """Another library's repr may list dozens of settings that are not set."""
    if len(call) <= _LONGEST or not call.endswith(")"):
        return call
    name, _, settings = call[:-1].partition("(")
    given = [item for item in settings.split(", ") if not item.endswith(("=None", "=nan"))]
    return f"{name}({_listed(given)})"


def _listed(items: Iterable[str]) -> str:
    text = ""
    for item in items:
        if text and len(text) + len(item) > _LONGEST:
            return text + ", ..."
        text += f", {item}" if text else item
    return text


def text_table(rows: list[list[str]], are_numbers: bool = True) -> list[str]:
    """The lines of a table whose first column holds names, and the others numbers or text."""
    widths = [max(map(len, column)) for column in zip(*rows)]
    align = str.rjust if are_numbers else str.ljust
    return ["  ".join([row[0].ljust(widths[0]), *map(align, row[1:], widths[1:])]).rstrip() for row in rows]


def with_notes(lines: list[str], notes: Iterable[str], width: int | None = None) -> str:
    """The lines of a table, and its notes below. Unless a `width` is given, those are as wide as the table, or 80."""
    return "\n".join([*lines, *(textwrap.fill(note, width or max(80, len(lines[0]))) for note in notes)])


def html_table(rows: list[list[str]], notes: Iterable[str] = (), title: str = "", are_numbers: bool = True) -> str:
    """A table for a notebook. The first row is the header. All text is escaped, since labels come from data."""
    side = "right" if are_numbers else "left"

    def line(tag: str, cells: list[str]) -> str:
        parts = [f'<{tag} style="text-align:left">{html.escape(cells[0])}</{tag}>']
        parts += [f'<{tag} style="text-align:{side}">{html.escape(cell)}</{tag}>' for cell in cells[1:]]
        return f"<tr>{''.join(parts)}</tr>"

    body = "".join(line("td", cells) for cells in rows[1:])
    table = f"<table><thead>{line('th', rows[0])}</thead><tbody>{body}</tbody></table>"
    heading = f"<p><b>{html.escape(title)}</b></p>" if title else ""
    after = "".join(f"<p>{html.escape(note)}</p>" for note in notes)
    # These classes keep a notebook from reading "$5 vs $10" as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{heading}{table}{after}</div>'
