"""What trees are asked to learn: some outputs for each entry, from a round or from weighted labels."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..._core.apart import FEWEST_DEAR_ROWS
from ..._core.regrets import without_lone_giants
from ..._core.round import Round
from ..._runtime.arrays import Array

_LIGHTEST = 1e-15  # of the heaviest; its square still fits float32


@dataclass(frozen=True, eq=False)
class Objective:
    """Entry e is the row `rows[e]` of X, and has the targets `weight[e] * table[index[e]]`.

    A target is a problem's signed weight, the weight of a label, or a number to regress on.
    """

    table: Array
    index: Array
    rows: Array
    weight: Array
    multinomial: bool = False
    is_seen: Array | None = None  # for boosting by the squared loss: which cells of the table count; the others are 0
    base: Any = 0.0  # the best scores without any tree
    guides: tuple[Array, ...] = ()  # if any, each tree of a forest splits by one of these in place of `table`

    @classmethod
    def of_round(cls, problems: Round) -> "Objective":
        return cls(problems.signed(slice(None)), problems.index, problems.rows, problems.weight)

    @property
    def n_outputs(self) -> int:
        return self.table.shape[1]

    def totals(self, table: Array, weight: Array) -> Array:
        """The weighted sum over the entries of some table like ours."""
        return np.einsum("t,tp->p", np.bincount(self.index, weight, len(table)), table)

    def _relative_weight(self) -> Array:
        return np.maximum(self.weight / self.weight.max(), _LIGHTEST)

    def for_regression(self) -> tuple["Objective", float]:
        """With float32 targets about their mean, of at most 1 in size; and their unit."""
        weight = self._relative_weight()
        mean = self.totals(self.table, weight / weight.sum())
        table = self.table - mean
        unit = float(abs(table).max()) or 1.0
        table /= unit
        guides = [guide - self.totals(guide, weight / weight.sum()) for guide in self.guides]
        guides = [guide * (table.std() / (guide.std() or 1)) for guide in guides]
        table, *guides = (each.astype(np.float32, order="C") for each in (table, *guides))
        return replace(self, table=table, weight=weight, base=mean, guides=tuple(guides)), unit

    def for_boosting(self) -> "Objective":
        """With targets in units of the dispersion: the slopes' variance over their curvature at the base.

        That is 1 for unweighted labels. In these units a leaf's sums say as much as those of so many unweighted rows
        would, so one penalty suits any costs.
        """
        weight = self._relative_weight()
        usual = without_lone_giants(weight, abs(self.table).max(axis=1)[self.index])
        in_units = self._labels_in_units if self.multinomial else self._problems_in_units
        table, base = in_units(weight)
        table = table if usual is weight else in_units(usual)[0]
        if not self.multinomial:
            table[:, self._hangs_on_luck(weight)] = 0
        return replace(self, table=table, weight=weight, base=base)

    def base_of(self, entries: Array) -> Array:
        """Of labels that are ready `for_boosting`: the base of only some entries, which knows nothing of the others."""
        weight = np.zeros(len(self.weight))
        weight[entries] = self.weight[entries]
        sides = self.table if self.multinomial else np.maximum(self.table * [1, -1], 0)
        totals = self.totals(sides, weight)
        # A label that they lack keeps its weight. No calibration counts such cases.
        totals = np.where(totals > 0, totals, self.totals(sides, self.weight))
        logs = np.log(np.maximum(totals / max(totals.max(), 1e-300), 1e-9))
        return logs if self.multinomial else logs[:1] - logs[1:]

    def _labels_in_units(self, weight: Array) -> tuple[Array, Array]:
        totals = self.totals(self.table, weight)
        squares = self.totals(self.table.sum(axis=1, keepdims=True) ** 2, weight**2)
        return self.table * (totals.sum() / squares), np.log(np.maximum(totals / totals.max(), 1e-9))

    def _problems_in_units(self, weight: Array) -> tuple[Array, Array]:
        peak = abs(self.table).max(axis=0)
        table = np.divide(self.table, peak, out=np.zeros(self.table.shape), where=peak > 0)
        positive, negative = np.maximum(table, 0), np.maximum(-table, 0)
        ups, downs = self.totals(positive, weight), self.totals(negative, weight)
        answer = np.sign(ups - downs)
        learnable = np.minimum(ups, downs) > 1e-100  # else it scores its one label, or 0, as with other learners
        ups, downs = np.where(learnable, ups, 1), np.where(learnable, downs, 1)
        variance = self.totals(positive**2, weight**2) * downs / ups + self.totals(negative**2, weight**2) * ups / downs
        table *= np.divide(ups + downs, variance, out=np.zeros(len(ups)), where=learnable)
        base = np.where(learnable, np.log(ups / downs).clip(-30, 30), answer)
        return table.clip(-1e15, 1e15), base

    def _hangs_on_luck(self, weight: Array) -> Array:
        """For each problem, whether a few rows each far outweigh its other side. No folds could vouch for its trees."""
        sides = np.maximum(self.table, 0), np.maximum(-self.table, 0)
        totals = np.array([self.totals(side, weight) for side in sides])
        dear = np.array([self.totals(side**2, weight**2) for side in sides]) / np.maximum(totals, 1e-300)
        return ((dear > 10 * totals[::-1]) & (totals < FEWEST_DEAR_ROWS * dear)).any(axis=0)
