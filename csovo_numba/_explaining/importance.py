"""`Importance`: what a model would pay more without each column."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from .._help.types import Axes, Label
from .._runtime.arrays import Array
from .._showing.text import figure, html_table, text_table, title_of, with_notes

_MOST_LISTED, _MOST_DRAWN = 40, 20  # columns


@dataclass(frozen=True, eq=False, repr=False)
class Importance(Mapping[Label, float]):
    """What `importance` returns. Print it or plot it. It also maps each column to its `mean`.

    Attributes
    ----------
    columns : list
        The names of the columns that the model was fitted on or, if they had none, their positions.
    mean : ndarray of shape (n_columns,)
        What an average row would cost more if that column were shuffled, in the units of the costs.
    low, high : ndarray of shape (n_columns,)
        The ends of its 95% interval, over the luck of these rows.
    mean_cost : float
        What an average row costs as it is.

    Examples
    --------
    >>> from csovo_numba import PolicyTree
    >>> X, y = {"debt": [1, 9] * 30, "home": ["own", "own", "rent"] * 20}, ["good", "bad"] * 30
    >>> worth = PolicyTree().fit(X, y).importance(X, y)
    >>> round(worth["debt"], 1), worth["home"]
    (0.5, 0.0)
    """

    columns: list[Label]
    mean: Array
    low: Array
    high: Array
    mean_cost: float

    def __getitem__(self, column: Label) -> float:
        if column not in self.columns:
            raise KeyError(f"No column is named {column!r}; there are {self.columns[:20]}.")
        return float(self.mean[self.columns.index(column)])

    def __iter__(self) -> Iterator[Label]:
        return iter(self.columns)

    def __len__(self) -> int:
        return len(self.columns)

    def _ranking(self) -> list[int]:
        return np.argsort(-self.mean, kind="stable").tolist()

    def _rows(self) -> list[list[str]]:
        return [["column", "extra cost", "95% interval"]] + [
            [
                title_of(self.columns[at]),
                figure(self.mean[at], 3),
                f"{figure(self.low[at], 3)} to {figure(self.high[at], 3)}",
            ]
            for at in self._ranking()[:_MOST_LISTED]
        ]

    def _notes(self) -> list[str]:
        n_more = len(self.columns) - _MOST_LISTED
        return [f"{n_more:,} more columns are not shown."] * (n_more > 0) + [
            f"An average row costs {figure(self.mean_cost)}. The extra cost is with one column shuffled."
        ]

    def __repr__(self) -> str:
        return with_notes(text_table(self._rows()), self._notes(), width=100)

    def _repr_html_(self) -> str:
        return html_table(self._rows(), self._notes())

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw a bar for each of the 20 columns that matter most, with its interval. It needs matplotlib.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.
        """
        from .._showing.axes import BLUE, GREY, bars

        order = self._ranking()[:_MOST_DRAWN]
        with np.errstate(invalid="ignore"):
            errors = self.high[order] - self.mean[order]
        colours = [BLUE if low > 0 else GREY for low in self.low[order]]
        label = "extra cost of a row if the column is shuffled, with its 95% interval"
        return bars([title_of(self.columns[at]) for at in order], self.mean[order], errors, colours, label, ax)
