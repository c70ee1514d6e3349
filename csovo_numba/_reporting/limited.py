"""A comparison under a capacity or a budget."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._assigning.limits import within_limits
from .._runtime.arrays import Array, read_only
from .._targets.forms import Targets
from .._targets.limits import Limits


@dataclass(frozen=True)
class Judge:
    """The held-out rows of all folds are answered together, within their part of the limits."""

    limits: Limits | None  # for all rows of X
    rows: Array  # of X, one for each time that it was held out
    targets: Targets
    seed: int

    @cached_property
    def _order(self) -> Array:
        """Rows that tie are served in turn, and X may be sorted by its labels."""
        return np.random.default_rng([self.seed, 14]).permutation(len(self.rows))

    @cached_property
    def _part(self) -> Limits | None:
        if (limits := self.limits) is None:
            return None
        n_held, n_rows = len(self.rows), len(self.targets.index)
        spend = None if limits.spend is None else read_only(limits.spend[self.rows[self._order]])
        places = limits.places * n_held // n_rows
        if places.sum() < n_held and limits.places.sum() >= n_rows:  # rounding has taken the last place
            places = -(-limits.places * n_held // n_rows)
        return Limits(places, spend, limits.budget * (n_held / n_rows))

    def answers(self, name: str, said: Array) -> Array:
        """Under limits, a method has `said` what each answer would cost; else it has answered already."""
        if self._part is None:
            return said
        answers = np.empty(len(said), np.intp)
        try:
            answers[self._order] = within_limits(said[self._order], self._part, self.targets.classes)[0]
        except ValueError as error:
            raise ValueError(f"For the method {name!r}, {error}") from None
        return answers

    def notes(self, baseline: Array | None) -> list[str]:
        if self._part is None:
            return []
        note = "Each method's held-out answers keep the limits."
        if baseline is None:
            return [note]
        places, spend, budget = self._part
        spent = 0 if spend is None else spend[np.arange(len(baseline)), baseline[self._order]].sum()
        is_within = (np.bincount(baseline, minlength=len(places)) <= places).all() and spent <= budget
        return [note if is_within else f"{note} The baseline's, which are taken as they are, do not."]
