"""The result of `compare`: a table for terminals and notebooks, and two plots."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .._core.display import figure, html_table, percent, text_table
from .._runtime.arrays import Array
from .plots import bars, heat_map

BLIND, CONSTANT, BASELINE = "cost-blind", "best constant", "baseline"


class Result(NamedTuple):
    method: str
    mean_cost: float
    standard_error: float  # over the rows, or over the groups
    savings: float  # the share of the best constant answer's avoidable cost that is avoided
    error_rate: float  # if the labels are not answers, the share of rows whose answer is not a cheapest one
    seconds: float  # to fit and predict a typical fold
    cost_by_class: Array  # [true, predicted]; it sums to `mean_cost`


class Saving(NamedTuple):
    """How much less than the baseline a method pays for a row, in the units of the costs."""

    mean: float
    low: float  # the ends of a 95% interval
    high: float
    share: float  # of the baseline's whole bill; NaN unless that is positive

    @property
    def is_clear(self) -> bool:
        """Whether the whole interval is above zero."""
        return self.low > 0


@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    """One `Result` for each method, cheapest first. Index it by name or position, or iterate over it.

    Attributes
    ----------
    true_classes, classes : the rows and the columns of each table by class.
    least_cost : the mean cost if every row got its cheapest answer. Any cost above it is *avoidable*.
    avoidable_by_class : for each method's name, where its avoidable cost goes, `[true, predicted]`.
    against_baseline : for each method's name, its `Saving`; empty without a baseline.
    """

    results: tuple[Result, ...]
    classes: Array
    true_classes: Array
    least_cost: float
    avoidable_by_class: dict[str, Array]
    against_baseline: dict[str, Saving]
    _has_labels: bool
    _against_constant: Saving  # of the first method

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __getitem__(self, key: str | int) -> Result:
        names = [result.method for result in self]
        if isinstance(key, str) and key not in names:
            raise KeyError(f"No method is named {key!r}; there are {names}.")
        return self.results[names.index(key) if isinstance(key, str) else key]

    def _cells(self, result: Result) -> dict[str, str]:
        cells = {
            "method": result.method,
            "mean cost": figure(result.mean_cost),
            "std. error": figure(result.standard_error, 2),
        }
        if not self.against_baseline:
            cells["savings"] = percent(result.savings)
        elif saving := self.against_baseline.get(result.method):
            cells["saving"] = figure(saving.mean)
            cells["95% interval"] = f"{figure(saving.low)} to {figure(saving.high)}"
            cells["of the bill"] = percent(saving.share)
        else:
            cells |= dict.fromkeys(["saving", "95% interval", "of the bill"], "")
        return cells | {"error rate": percent(result.error_rate), "seconds": f"{result.seconds:.3f}"}

    def _rows(self) -> list[list[str]]:
        return [list(self._cells(self[0])), *(list(self._cells(result).values()) for result in self)]

    def __repr__(self) -> str:
        lines = text_table(self._rows())
        return "\n".join([*lines, *(textwrap.fill(note, max(80, len(lines[0]))) for note in self._notes())])

    def _repr_html_(self) -> str:
        return html_table(self._rows(), self._notes())

    def _notes(self) -> list[str]:
        if self.against_baseline:
            notes = ["Saving: how much less than the baseline is paid for an average row, in the units of the costs."]
            if not any(saving.is_clear for saving in self.against_baseline.values()):
                notes.append("No method is clearly cheaper than the baseline.")
            return notes
        best, constant = self[0], self[CONSTANT]
        notes = ["Savings: the share of the best constant answer's avoidable cost that is avoided."]
        if self.least_cost:
            notes.append(f"Even the cheapest answers cost {figure(self.least_cost)} a row, which is not counted.")
        if self.least_cost and 0 < constant.mean_cost < np.inf:
            notes[-1] += f" The first method cuts the whole bill by {1 - best.mean_cost / constant.mean_cost:.1%}."
        if not self._against_constant.is_clear:
            notes.append("No method is clearly cheaper than always giving the same answer.")
        return notes

    def plot(self, ax: Any = None) -> Any:
        """Draw each method's mean cost with its standard error, and return the matplotlib axes."""
        colours = {BLIND: "#b0b0b0", CONSTANT: "#b0b0b0", BASELINE: "#e08a3c"}
        names = [result.method for result in self]
        costs, errors = np.array([(result.mean_cost, result.standard_error) for result in self]).T
        return bars(names, costs, errors, [colours.get(name, "#3b76af") for name in names], ax)

    def plot_costs(self, method: str | int = 0, ax: Any = None) -> Any:
        """Draw where a method's avoidable cost goes, by true class and answer; by default for the cheapest method."""
        name = self[method].method
        cells = self.avoidable_by_class[name]
        title = f"{name}\navoidable cost {figure(cells.sum())} a row"
        ax = heat_map(cells, self.true_classes, self.classes, title, ax)
        ax.set(xlabel="answer given", ylabel="true class" if self._has_labels else "cheapest answer")
        return ax
