"""The result of `compare`: a table for terminals and notebooks, and two plots."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._help.types import Axes
from .._runtime.arrays import Array
from .._showing.axes import BLUE, GREY, ORANGE, bars
from .._showing.text import digits_for, figure, html_table, percent, shortened, text_table, with_notes
from .plots import heat_map

BLIND, CONSTANT, BASELINE, LOGGED = "cost-blind", "best constant", "baseline", "as logged"


class Result(NamedTuple):
    """How one method of a `Comparison` did on the held-out rows.

    A log shows no row's cheapest answer, so there `savings` and `error_rate` are NaN, and `cost_by_class` has no rows.

    Attributes
    ----------
    method : str
        Its name.
    mean_cost : float
        What it paid for a row, in your units; NaN if a log cannot support an estimate.
    standard_error : float
        The standard error of that, over the rows or over the groups.
    savings : float
        The share of the best constant answer's avoidable cost that it avoided. Cost is *avoidable* if it is above that
        of the row's cheapest answer.
    error_rate : float
        The share of rows that it got wrong. If the labels are not answers, those whose answer is not a cheapest one.
    seconds : float
        The time to fit and predict a typical fold.
    cost_by_class : ndarray of shape (n_true_classes, n_classes)
        Where its cost goes, `[true, predicted]`. It sums to `mean_cost`.

    Examples
    --------
    >>> from csovo_numba import compare
    >>> X, y = [[size] for size in range(50)], ["ok"] * 40 + ["fraud"] * 10
    >>> result = compare(X, y, methods=[])["best constant"]
    >>> round(result.error_rate, 2), result.savings
    (0.2, 0.0)
    """

    method: str
    mean_cost: float
    standard_error: float  # over the rows, or over the groups
    savings: float  # the share of the best constant answer's avoidable cost that is avoided
    error_rate: float  # if the labels are not answers, the share of rows whose answer is not a cheapest one
    seconds: float  # to fit and predict a typical fold
    cost_by_class: Array  # [true, predicted]; it sums to `mean_cost`


class Saving(NamedTuple):
    """How much less than the baseline a method pays for a row, in the units of the costs.

    If a log cannot support an estimate, the mean is NaN, and the interval is from -inf to inf.

    Attributes
    ----------
    mean : float
        The saving for an average row. It is negative if the method pays more.
    low : float
        The lower end of its 95% interval, which covers the luck of the rows but not that of training.
    high : float
        The upper end of that interval.
    share : float
        The saving as a share of the baseline's whole bill; NaN unless that is positive.
    is_clear : bool
        Whether the whole interval is above zero.

    Examples
    --------
    >>> from csovo_numba import compare
    >>> X, y = [[size] for size in range(50)], ["ok"] * 40 + ["fraud"] * 10
    >>> saving = compare(X, y, methods=[], baseline="fraud").against_baseline["best constant"]
    >>> round(saving.mean, 2), round(saving.share, 2), saving.is_clear
    (0.6, 0.75, True)
    """

    mean: float
    low: float  # the ends of a 95% interval
    high: float
    share: float  # of the baseline's whole bill; NaN unless that is positive

    @property
    def is_clear(self) -> bool:
        """Whether the saving is more than the luck of the rows.

        Returns
        -------
        bool
            True if the whole interval is above zero.
        """
        return self.low > 0


@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    """What `compare` returns: a `Result` for each method. Print it, index it by name or position, or iterate over it.

    Attributes
    ----------
    results : tuple of Result
        Each method's result, cheapest first.
    classes : ndarray of shape (n_classes,)
        The answers, which are the columns of each table by class.
    true_classes : ndarray of shape (n_true_classes,)
        The true classes, which are the rows of those tables.
    least_cost : float
        The mean cost if every row got its cheapest answer. Any cost above it is *avoidable*.
    avoidable_by_class : dict of str to ndarray
        For each method's name, where its avoidable cost goes, `[true, predicted]`.
    against_baseline : dict of str to Saving
        For each method's name, what it saves against the baseline; empty without one.
    effective_rows : dict of str to float
        After a log, for each method's name, how many equal rows would support its estimate as well; else empty.

    Examples
    --------
    >>> from csovo_numba import compare
    >>> X, y = [[size] for size in range(50)], ["ok"] * 40 + ["fraud"] * 10
    >>> [result.method for result in compare(X, y, methods=[])]
    ['cost-blind', 'best constant']
    """

    results: tuple[Result, ...]
    classes: Array
    true_classes: Array
    least_cost: float
    avoidable_by_class: dict[str, Array]
    against_baseline: dict[str, Saving]
    effective_rows: dict[str, float]
    _how: list[str]  # the rows were split, and the methods judged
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
            "method": shortened(result.method),
            "mean cost": figure(result.mean_cost, digits_for(each.mean_cost for each in self)),
            "std. error": figure(result.standard_error, 2),
        }
        if np.isnan(result.mean_cost):
            cells |= {"mean cost": "no figure", "std. error": ""}
        if not self.against_baseline:
            cells["savings"] = percent(result.savings)
        elif (saving := self.against_baseline.get(result.method)) and not self._lacks_a_figure(result):
            cells["saving"] = figure(saving.mean)
            cells["95% interval"] = f"{figure(saving.low)} to {figure(saving.high)}"
            cells["of the bill"] = percent(saving.share)
        else:
            cells |= dict.fromkeys(["saving", "95% interval", "of the bill"], "")
        if self.effective_rows:
            cells["effective rows"] = f"{self.effective_rows[result.method]:,.0f}"
        else:
            cells["error rate"] = percent(result.error_rate)
        return cells | {"seconds": f"{result.seconds:.3f}"}

    def _lacks_a_figure(self, result: Result) -> bool:
        return bool(np.isnan([result.mean_cost, self[BASELINE].mean_cost]).any())

    def _rows(self) -> list[list[str]]:
        return [list(self._cells(self[0])), *(list(self._cells(result).values()) for result in self)]

    def __repr__(self) -> str:
        return with_notes(text_table(self._rows()), self._notes())

    def _repr_html_(self) -> str:
        return html_table(self._rows(), self._notes())

    def _notes(self) -> list[str]:
        if self.against_baseline:
            notes = [
                *self._how,
                "Saving: how much less than the baseline is paid for an average row, in the units of the costs.",
            ]
            has_figures = not all(np.isnan(saving.mean) for saving in self.against_baseline.values())
            if has_figures and not any(saving.is_clear for saving in self.against_baseline.values()):
                notes.append("No method is clearly cheaper than the baseline.")
            return notes
        best, constant = self[0], self[CONSTANT]
        notes = [*self._how, "Savings: the share of the best constant answer's avoidable cost that is avoided."]
        if self.least_cost:
            notes.append(f"Even the cheapest answers cost {figure(self.least_cost)} a row, which is not counted.")
        if self.least_cost and 0 < constant.mean_cost < np.inf:
            notes[-1] += f" The first method cuts the whole bill by {1 - best.mean_cost / constant.mean_cost:.1%}."
        if not self._against_constant.is_clear:
            notes.append("No method is clearly cheaper than always giving the same answer.")
        return notes

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw each method's mean cost as a bar, with its standard error. It needs matplotlib.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.
        """
        colours = {BLIND: GREY, CONSTANT: GREY, LOGGED: GREY, BASELINE: ORANGE}
        names = [result.method for result in self]
        costs, errors = np.array([(result.mean_cost, result.standard_error) for result in self]).T
        label = "cross-validated mean cost, with its standard error"
        return bars(names, costs, errors, [colours.get(name, BLUE) for name in names], label, ax)

    def plot_costs(self, method: str | int = 0, ax: "Axes | None" = None) -> "Axes":
        """Draw where a method's avoidable cost goes, by true class and answer. It needs matplotlib.

        Parameters
        ----------
        method : str or int, default=0
            The method's name or position. 0 is the cheapest.
        ax : matplotlib.axes.Axes, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.
        """
        if self.effective_rows:
            raise ValueError("plot_costs needs each row's true class or cheapest answer, which a log lacks. Use plot.")
        name = self[method].method
        cells = self.avoidable_by_class[name]
        title = f"{name}\navoidable cost {figure(cells.sum())} a row"
        ax = heat_map(cells, self.true_classes, self.classes, title, ax)
        ax.set(xlabel="answer given", ylabel="true class" if self._has_labels else "cheapest answer")
        return ax
