"""What trees are asked to learn: some outputs for each entry, from a round or from weighted labels."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..._core.regrets import FREAK
from ..._core.round import Round
from ..._runtime.arrays import Array


@dataclass(frozen=True, eq=False)
class Objective:
    """Entry e is the row `rows[e]` of X, and has the targets `weight[e] * table[index[e]]`.

    A target is a problem's signed weight or, if they are `multinomial`, the weight of a label.
    """

    table: Array
    index: Array
    rows: Array
    weight: Array
    multinomial: bool = False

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

    def tamed(self) -> "Objective":
        """With no lone freak: among a few entries far heavier than all others, each counts as ten of the next."""
        size = self.weight * abs(self.table).max(axis=1)[self.index]
        present = np.sort(size[size > 0])
        if len(present) < 4 or present[-1] <= FREAK * present[len(present) // 2]:
            return self
        limit = 10 * present[-3 - len(present) // 2000]
        freak = size > max(limit, FREAK * present[len(present) // 2])
        return replace(self, weight=self.weight * np.divide(limit, size, out=np.ones(len(size)), where=freak))

    def standardised(self) -> tuple["Objective", Array, float]:
        """Fit for float32 regression: weights and targets of at most 1, about the mean. Also that mean and the unit."""
        weight = np.maximum(self.weight / self.weight.max(), 1e-15)
        mean = np.einsum("t,tp->p", self.mass / self.mass.sum(), self.table)
        table = self.table - mean
        unit = float(abs(table).max()) or 1.0
        return replace(self, table=(table / unit).astype(np.float32, order="C"), weight=weight), mean, unit
