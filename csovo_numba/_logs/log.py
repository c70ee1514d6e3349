"""The arguments of `costs.logged`, checked."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._runtime.arrays import Array
from .._tables.arrays import as_numbers, refuse
from .._tables.frames import is_pandas
from .._targets.forms import OwnForm, Targets
from .._targets.labels import as_labels, distinct_labels, infer_classes, label_array, positions, respell
from .._targets.order import require_one_row_order

_FEWEST_ROWS = 10
_LARGEST_COST, _LEAST_PROPENSITY = 1e100, 1e-30  # so that the square of their ratio is finite


@dataclass(frozen=True, eq=False, repr=False)
class Log(OwnForm):
    """What `costs.logged` returns. Index it as an array to take some of its rows."""

    taken: Array
    paid: Array
    propensity: Array | None
    series: Mapping[str, Any]

    @classmethod
    def of(cls, taken: Any, paid: Any, propensity: Any) -> "Log":
        given = {"taken": taken, "paid": paid, "propensity": propensity}
        for name, value in given.items():
            if isinstance(value, str):
                raise ValueError(f"{name} must have a value for each row, but is {value!r}; pass the column itself.")
        require_one_row_order(**given)
        answers = as_labels("taken", taken).copy()
        costs = _column("paid", paid, len(answers), "Give only the cost of the answer that was taken.")
        advice = " Write 0 if nothing was paid, or drop the row if its cost is unknown."
        refuse("paid", np.isnan(costs), "a blank outcome (NaN)", paid, advice)
        refuse("paid", abs(costs) > _LARGEST_COST, "inf, or a value beyond 1e100,", paid)
        chances = None if propensity is None else _as_propensity(propensity, answers)
        series = {name: value for name, value in given.items() if is_pandas(value) and len(value) == len(answers)}
        return cls(answers, costs, chances, series)

    @property
    def shape(self) -> tuple[int]:
        """With this, scikit-learn splits it along with X."""
        return (len(self),)

    def __len__(self) -> int:
        return len(self.paid)

    def __getitem__(self, rows: Any) -> "Log":
        places = np.atleast_1d(np.arange(len(self))[rows])
        propensity = None if self.propensity is None else self.propensity[places]
        series = {name: value.iloc[places] for name, value in self.series.items()}
        return Log(self.taken[places], self.paid[places], propensity, series)

    def __repr__(self) -> str:
        return f"<a log of {len(self):,} decisions, {'without' if self.propensity is None else 'with'} propensities>"

    def targets(self, classes: Array | None, weight: Array, other: str) -> Targets:
        from .targets import LoggedTargets  # not at the top, so that the module `costs` loads quickly

        if len(self) != len(weight):
            raise ValueError(f"costs is a log of {len(self):,} rows, but {other} has {len(weight):,} rows.")
        if (n_rows := np.count_nonzero(weight)) < _FEWEST_ROWS:
            raise ValueError(f"costs is a log of only {n_rows} rows, but an estimate takes at least {_FEWEST_ROWS}.")
        classes = infer_classes("taken", self.taken) if classes is None else classes
        taken = positions("taken", self.taken, classes, loosely=True)
        return LoggedTargets.of(classes, taken, self.paid, self.propensity, weight)


def _column(name: str, value: Any, n_rows: int, advice: str) -> Array:
    column = as_numbers(name, value).astype(np.float64)
    if column.shape not in ((n_rows,), (n_rows, 1)):
        message = f"{name} must have one number for each of the {n_rows:,} rows of taken, got shape {column.shape}."
        raise ValueError(f"{message} {advice}" if column.ndim > 1 else message)
    return column.ravel()


def _as_propensity(given: Any, taken: Array) -> Array:
    """One number, a column, or a dict or series with a number for each answer."""
    if is_pandas(given) and given.ndim == 1 and len(given) < len(taken) and set(taken.tolist()) <= set(given.index):
        given = dict(given.items())
    if isinstance(given, Mapping):
        answers = respell(label_array(list(given)), [distinct_labels(taken)])
        each = _column("propensity", list(given.values()), len(given), "A dict has one number for each answer.")
        chances = each[positions("taken", taken, answers, "the keys of propensity", loosely=True)]
    elif np.ndim(given) == 0:
        chances = as_numbers("propensity", [given]).astype(np.float64).repeat(len(taken))
    else:
        chances = _column("propensity", given, len(taken), "Give only the chance of the answer that was taken.")
    refuse("propensity", np.isnan(chances), "a blank", given)
    if (is_bad := (chances < _LEAST_PROPENSITY) | (chances > 1)).any():
        refuse("propensity", is_bad, f"{chances[is_bad][0]:g}, which is no probability in (0, 1],", given)
    return np.where(chances > 1 - 1e-9, 1, chances)
