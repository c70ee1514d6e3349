"""`Explanation`: the reasons for some rows' answers."""

from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np

from .._help.types import Axes, Label
from .._runtime import settings
from .._runtime.arrays import Array
from .._showing.text import figure, html_table, one_line, setting, signed, text_table, title_of, with_notes
from .._tables.cells import is_missing

MOST_BACKGROUND = 256  # rows that are used in full
_MOST_LISTED = 20  # rows, or columns of one row
_LONGEST_CELL = 40  # characters that are printed
_ROUNDING = 1e-5  # of all that adds up to a row's advantage; less is no reason


class Reason(NamedTuple):
    """A cell that speaks for a row's answer. It prints as `income = '$12,000' (+310)`.

    Attributes
    ----------
    column : str or int
        The column's name or, if X had none, its position.
    cell : object
        The cell, as it was written in X.
    contribution : float
        What it adds to the answer's advantage.

    Examples
    --------
    >>> from csovo_numba import PolicyTree
    >>> X = {"income": ["$900", "$2,500"] * 5}
    >>> tree = PolicyTree(caution=0).fit(X, ["decline", "approve"] * 5)
    >>> tree.explain(X).reasons()[0]
    [Reason(column='income', cell='$900', contribution=1.0)]
    """

    column: Label
    cell: object
    contribution: float

    def __str__(self) -> str:
        return f"{_with_cell(self.column, self.cell)} ({signed(self.contribution)})"


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """What `explain` returns. Print it, plot it, or take its `reasons`. `explanation[n]` is that of row n alone.

    For each row, `baseline + contributions.sum(axis=1)` is its `advantage`.

    Attributes
    ----------
    contributions : ndarray of shape (n_rows, n_columns)
        The Shapley value of each cell: positive if it speaks for the row's answer, negative if for its runner-up.
    baseline : ndarray of shape (n_rows,)
        The mean advantage of the row's answer over its runner-up, among the background rows.
    advantage : ndarray of shape (n_rows,)
        By how much the answer is cheaper than the runner-up, or scores higher.
    answers, runners_up : ndarray of shape (n_rows,)
        The answer that `predict` gives, and the best of the others.
    columns : list
        The names of the columns that the model was fitted on or, if they had none, their positions.
    unit : {"cost", "score"}
        Whether the figures are expected costs, in your units, or differences of `decision_function`.

    Examples
    --------
    >>> from csovo_numba import PolicyTree
    >>> X = {"debt": [1, 9] * 6, "home": ["own", "own", "rent"] * 4}
    >>> costs = {"bad": {"approve": 50, "decline": 0}, "good": {"approve": 0, "decline": 10}}
    >>> why = PolicyTree(caution=0, cost_matrix=costs).fit(X, ["good", "bad"] * 6).explain(X)[1]
    >>> why.answers.tolist(), why.baseline.round(6).tolist(), why.contributions.round(6).tolist()
    (['decline'], [20.0], [[30.0, 0.0]])
    """

    contributions: Array
    baseline: Array
    advantage: Array
    answers: Array
    runners_up: Array
    columns: list[Label]
    unit: str
    _errors: Array  # the expected absolute errors of each row's contributions, summed
    _heard: list[int]  # the columns that the model reads
    _cells: Array  # as they were written
    _row_names: Array
    _n_background: int

    def __len__(self) -> int:
        return len(self.answers)

    def __getitem__(self, rows: Any) -> "Explanation":
        kept = np.atleast_1d(np.arange(len(self))[rows])
        values = (getattr(self, field.name) for field in fields(self))
        return Explanation(*(value[kept] if isinstance(value, np.ndarray) else value for value in values))  # type: ignore[arg-type]

    def reasons(self, top: int = 3) -> list[list[Reason]]:
        """The cells that speak most for each row's answer.

        Parameters
        ----------
        top : int, default=3
            The most reasons for a row. It has fewer if its other cells do not speak for its answer.

        Returns
        -------
        list of list of Reason
            For each row, `(column, cell, contribution)`, the strongest first.
        """
        places = np.argsort(-self.contributions, axis=1, kind="stable")[:, : settings.whole("top", top)]
        least = _ROUNDING * (abs(self.contributions).sum(axis=1) + abs(self.baseline))
        return [
            [Reason(self.columns[at], cells[at], float(values[at])) for at in own if values[at] > floor]
            for own, cells, values, floor in zip(places.tolist(), self._cells, self.contributions, least)
        ]

    def plot(self, row: int | None = None, ax: "Axes | None" = None) -> "Axes":
        """Draw one row's way from its baseline to its advantage, or the contributions of all. It needs matplotlib.

        Parameters
        ----------
        row : int, default=None
            The position of the row. None draws a dot for each cell of all rows, in the colour of the row's answer.
        ax : matplotlib.axes.Axes, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.
        """
        from . import plots

        unit = "expected cost" if self.unit == "cost" else "score"
        if row is None and len(self) > 1:
            return plots.dots([title_of(column) for column in self.columns], self.contributions, self.answers, unit, ax)
        if not (row is None or (isinstance(row, int | np.integer) and -len(self) <= row < len(self))):
            raise ValueError(f"row must be the position of one of the {len(self):,} rows, got {row!r}.")
        one = self[row or 0]
        answer, runner_up = one._contest()
        label = f"advantage of {answer} over {runner_up}, in {unit}"
        return plots.waterfall(*one._steps(10), one.baseline[0], label, ax)

    def _contest(self) -> tuple[str, str]:
        return one_line(self.answers[0]), one_line(self.runners_up[0])

    def _steps(self, most: int) -> tuple[list[str], Array]:
        """The first row's cells that count most, and their contributions; then those of the rest together."""
        values = self.contributions[0]
        order = np.array(sorted(self._heard, key=lambda at: -abs(values[at])), np.intp)
        shown, rest = np.split(order, [most - 1 if len(order) > most else most])
        names = [_with_cell(self.columns[at], self._cells[0, at]) for at in shown]
        if not len(rest):
            return names, values[shown]
        return [*names, f"{len(rest):,} other columns"], np.append(values[shown], values[rest].sum())

    def _rows(self) -> list[list[str]]:
        if len(self) == 1:
            return [
                ["{} over {}".format(*self._contest()), "advantage"],
                ["a background row, on average", figure(self.baseline[0])],
                *([name, signed(value, 4)] for name, value in zip(*self._steps(_MOST_LISTED))),
                ["this row", figure(self.advantage[0])],
            ]
        first = self[:_MOST_LISTED]
        rows = [["row", "answer", "runner-up", "advantage", "main reasons"]]
        for *labels, advantage, reasons in zip(
            first._row_names, first.answers, first.runners_up, first.advantage, first.reasons()
        ):
            rows.append(
                [*map(one_line, labels), figure(advantage), ", ".join(map(str, reasons)) or "none but the baseline"]
            )
        return rows

    def _notes(self) -> list[str]:
        notes = [f"{len(self) - _MOST_LISTED:,} more rows are not shown."] * (len(self) > _MOST_LISTED)
        how = "is expected to cost less" if self.unit == "cost" else "scores higher"
        notes.append(
            f"The advantage is by how much the answer {how} than the runner-up. A cell's figure is what it adds to "
            f"that, against {self._n_background:,} background rows."
        )
        if self._n_background > MOST_BACKGROUND and len(self._heard) > 1:
            notes[-1] += f" Those are estimates, from {MOST_BACKGROUND} of them that stand for all."
        elif (error := self._errors.sum()) > 0.005 * (size := abs(self.contributions).sum()):
            notes[-1] += f" Those are estimates, to within about {error / size:.0%} in all."
        if (self.advantage < -_ROUNDING * abs(self.baseline)).any():
            notes.append("Where it is negative, a promise or a gap in the log rules out the cheaper answer.")
        return notes

    def __repr__(self) -> str:
        return with_notes(text_table(self._rows(), are_numbers=len(self) == 1), self._notes(), width=100)

    def _repr_html_(self) -> str:
        return html_table(self._rows(), self._notes(), are_numbers=len(self) == 1)


def _with_cell(column: Label, cell: object) -> str:
    if is_missing(cell) or (isinstance(cell, str) and not cell.strip()):
        return f"{title_of(column)} is blank"
    if isinstance(cell, str):
        text = repr(str(cell[:_LONGEST_CELL]) + "..." * (len(cell) > _LONGEST_CELL))
    else:
        text = setting(cell).removesuffix(".0") if isinstance(cell, float | np.floating) else one_line(cell)
    return f"{title_of(column)} = {text}"
