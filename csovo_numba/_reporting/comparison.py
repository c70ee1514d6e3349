"""The result of `compare`: a table for terminals and notebooks, and two plots."""

import html
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .._runtime.arrays import Array

BLIND, CONSTANT = "cost-blind", "best constant"
_HEADER = ("method", "mean cost", "std. error", "savings", "error rate", "seconds")


class Result(NamedTuple):
    method: str
    mean_cost: float
    standard_error: float  # over the rows
    savings: float  # the share of the best constant answer's avoidable cost that is avoided
    error_rate: float
    seconds: float  # to fit and predict a typical fold
    cost_by_class: Array  # [true, predicted]; it sums to `mean_cost`


@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    """One `Result` for each method, cheapest first. Index it by name or position, or iterate over it."""

    results: tuple[Result, ...]
    classes: Array

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __getitem__(self, key: str | int) -> Result:
        names = [result.method for result in self]
        if isinstance(key, str) and key not in names:
            raise KeyError(f"No method is named {key!r}; there are {names}.")
        return self.results[names.index(key) if isinstance(key, str) else key]

    def _cells(self) -> list[tuple[str, ...]]:
        return [
            (
                r.method,
                _rounded(r.mean_cost, 4),
                _rounded(r.standard_error, 2),
                f"{r.savings:.1%}",
                f"{r.error_rate:.1%}",
                f"{r.seconds:.3f}",
            )
            for r in self
        ]

    def __repr__(self) -> str:
        rows = [_HEADER, *self._cells()]
        widths = [max(map(len, column)) for column in zip(*rows)]
        lines = ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows]
        return "\n".join([*lines, *self._verdict()])

    def _repr_html_(self) -> str:
        def line(tag: str, cells: tuple[str, ...]) -> str:
            parts = [f'<{tag} style="text-align:left">{html.escape(cells[0])}</{tag}>']
            parts += [f'<{tag} style="text-align:right">{html.escape(cell)}</{tag}>' for cell in cells[1:]]
            return f"<tr>{''.join(parts)}</tr>"

        body = "".join(line("td", cells) for cells in self._cells())
        notes = "".join(f"<p>{note}</p>" for note in self._verdict())
        return f"<table><thead>{line('th', _HEADER)}</thead><tbody>{body}</tbody></table>{notes}"

    def _verdict(self) -> list[str]:
        best, constant = self[0], self[CONSTANT]
        close = constant.mean_cost <= best.mean_cost + np.hypot(best.standard_error, constant.standard_error)
        return ["No method is clearly cheaper than always giving the same answer."] if close else []

    def plot(self, ax: Any = None) -> Any:
        """Draw each method's mean cost with its standard error, and return the matplotlib axes."""
        ax = ax or _new_axes(7, 1.2 + 0.45 * len(self))
        costs = np.array([result.mean_cost for result in self])
        ax.barh(
            range(len(self)),
            np.where(np.isfinite(costs), costs, 0),
            xerr=np.nan_to_num([result.standard_error for result in self]),
            color=["#b0b0b0" if result.method in (BLIND, CONSTANT) else "#3b76af" for result in self],
            capsize=3,
        )
        for place, result in enumerate(self):
            end = max(0, result.mean_cost + result.standard_error) if np.isfinite(result.mean_cost) else 0
            ax.annotate(_rounded(result.mean_cost, 3), (end, place), (5, 0), textcoords="offset points", va="center")
        ax.set_yticks(range(len(self)), [textwrap.fill(_plain(result.method), 40) for result in self])
        ax.set_xlabel("cross-validated mean cost, with its standard error")
        ax.margins(x=0.12)
        ax.invert_yaxis()
        ax.spines[["top", "right"]].set_visible(False)
        return ax

    def plot_costs(self, method: str | int = 0, ax: Any = None) -> Any:
        """Draw where a method's cost goes, by true and predicted class; by default for the cheapest method."""
        result = self[method]
        cells = result.cost_by_class
        names = [_plain(label) for label in self.classes.tolist()]
        side = min(10, 3.5 + 0.3 * len(names))
        ax = ax or _new_axes(side + 1, side)
        largest = abs(cells[np.isfinite(cells)]).max(initial=0) or 1
        colours, lowest = ("RdBu_r", -largest) if cells.min() < 0 else ("Reds", 0)
        image = ax.imshow(np.clip(cells, -largest, largest), cmap=colours, vmin=lowest, vmax=largest)
        for (true, predicted), value in np.ndenumerate(cells):
            if value and len(names) <= 12:
                ink = "white" if abs(value) > 0.6 * largest else "black"
                ax.text(predicted, true, _rounded(value, 2), ha="center", va="center", color=ink, size=9)
        ticks = range(0, len(names), 1 + len(names) // 40)
        rotation, anchor = (45, "right") if max(map(len, names)) > 3 else (0, "center")
        ax.set_xticks(ticks, [names[t] for t in ticks], rotation=rotation, ha=anchor)
        ax.set_yticks(ticks, [names[t] for t in ticks])
        ax.set(xlabel="predicted class", ylabel="true class")
        ax.set_title(textwrap.fill(f"{_plain(result.method)}: mean cost {_rounded(result.mean_cost, 3)}", 50))
        ax.figure.colorbar(image, ax=ax, shrink=0.8, label="part of the mean cost")
        return ax


def _rounded(value: float, digits: int) -> str:
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e9 else f"{value:.{digits}g}"


def _plain(label: Any) -> str:
    return str(label).replace("$", r"\$")  # or matplotlib would read it as mathematics


def _new_axes(width: float, height: float) -> Any:
    try:
        import matplotlib.pyplot as plt
    except ImportError as error:
        raise ImportError("Plots need matplotlib: install it, or this package's `plot` extra.") from error
    return plt.subplots(figsize=(width, height), layout="constrained")[1]
