"""What trees are asked to learn: some outputs for each entry, from a round or from weighted labels."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..._core.regrets import without_lone_freaks
from ..._core.round import Round
from ..._runtime.arrays import Array

_LIGHTEST = 1e-15  # of the heaviest; its square still fits float32


@dataclass(frozen=True, eq=False)
class Objective:
    """Entry e is the row `rows[e]` of X, and has the targets `weight[e] * table[index[e]]`.

    A target is a problem's signed weight, or the weight of a label.
    """

    table: Array
    index: Array
    rows: Array
    weight: Array
    multinomial: bool = False
    base: Any = 0.0  # the best scores without any tree

    @classmethod
    def of_round(cls, problems: Round) -> "Objective":
        return cls(problems.signed(slice(None)), problems.index, problems.rows, problems.weight)

    @property
    def n_outputs(self) -> int:
        return self.table.shape[1]

    @cached_property
    def mass(self) -> Array:
        """Of each row of the table."""
        return np.bincount(self.index, self.weight, len(self.table))

    def totals(self, table: Array) -> Array:
        """The weighted sum over the entries of some table like ours."""
        return np.einsum("t,tp->p", self.mass, table)

    def _tamed(self) -> "Objective":
        weight = without_lone_freaks(self.weight / self.weight.max(), abs(self.table).max(axis=1)[self.index])
        return replace(self, weight=np.maximum(weight / weight.max(), _LIGHTEST))

    def for_regression(self) -> tuple["Objective", float]:
        """With float32 targets about their mean, of at most 1 in size; and their unit."""
        tamed = self._tamed()
        mean = tamed.totals(self.table) / tamed.mass.sum()
        table = self.table - mean
        unit = float(abs(table).max()) or 1.0
        return replace(tamed, table=(table / unit).astype(np.float32, order="C"), base=mean), unit

    def for_boosting(self) -> "Objective":
        """With targets in units of their dispersion, the slopes' variance over their curvature at the base.

        That is 1 for unweighted labels. In these units a leaf's sums say as much as those of so many unweighted
        rows would, so one penalty suits any costs (McCullagh and Nelder, 1989).
        """
        tamed = self._tamed()
        squared = replace(tamed, weight=tamed.weight**2)
        if self.multinomial:
            size = self.table.sum(axis=1, keepdims=True)
            totals = tamed.totals(self.table)
            base = np.log(np.maximum(totals / totals.max(), 1e-9))
            return replace(tamed, table=self.table * (totals.sum() / squared.totals(size**2)), base=base)
        peak = abs(self.table).max(axis=0)
        table = np.divide(self.table, peak, out=np.zeros(self.table.shape), where=peak > 0)
        positive, negative = np.maximum(table, 0), np.maximum(-table, 0)
        ups, downs = tamed.totals(positive), tamed.totals(negative)
        answer = np.sign(ups - downs)
        learnable = np.minimum(ups, downs) > 1e-100  # else it scores its one label, or 0, as with other learners
        ups, downs = np.where(learnable, ups, 1), np.where(learnable, downs, 1)
        variance = squared.totals(positive**2) * downs / ups + squared.totals(negative**2) * ups / downs
        table *= np.divide(ups + downs, variance, out=np.zeros(len(ups)), where=learnable)
        base = np.where(learnable, np.log(ups / downs).clip(-30, 30), answer)
        return replace(tamed, table=table.clip(-1e15, 1e15), base=base)
