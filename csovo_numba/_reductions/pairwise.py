"""The rules of our all-pairs methods: one problem for each pair of classes, and a vote."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from .._core.regrets import Regrets
from .._core.round import Round
from .._features.batch import Batch
from .._runtime import settings
from .._runtime.arrays import Array
from .margins import weighted_errors
from .pairs import all_pairs, n_pairs, pair_names
from .posed import Rule
from .transform import signed_pair_weights, wap_values
from .voting import VOTING, pair_scores


@dataclass(frozen=True)
class PairRule(Rule):
    """Each pair learns which of its classes has the lower value, weighted by the difference."""

    voting: str
    blend: float = 0.0

    hard_factor: ClassVar[int] = 1  # of the weighted errors, in the bound under hard voting
    weight_name: ClassVar[str] = "weight"

    def values(self, costs: Array) -> Array:
        return np.ascontiguousarray(costs)

    def n_problems(self, n_classes: int) -> int:
        return n_pairs(n_classes)

    def problem_names(self, classes: Array) -> list[str]:
        return pair_names(classes, *all_pairs(len(classes)))

    def pose(self, regrets: Regrets) -> Round:
        return regrets.round(self.values(regrets.blended(self.blend).table), *all_pairs(regrets.n_classes))

    def decode(self, batch: Batch, margins: Array, n_classes: int, allowed: Array | None) -> Array:
        return pair_scores(batch, margins, n_classes, self.voting, allowed)

    def bound(self, costs: Array, margins: Array) -> Array:
        return self.shares(signed_pair_weights(self.values(costs)), margins)

    def shares(self, signed: Array, margins: Array) -> Array:
        """The bound, from the pairs' signed weights."""
        if self.voting == "hard":
            return self.hard_factor * weighted_errors(signed, margins)
        confidence_in_wrong = np.exp(-np.logaddexp(0, np.sign(signed) * margins))
        return 2 * abs(signed) * confidence_in_wrong

    def statement(self) -> str:
        left = "error" if self.counts_errors else "regret"
        if self.voting == "soft":
            return f"{left} <= 2 x sum over pairs of {self.weight_name} x confidence in the wrong class (soft voting)"
        factor = "" if self.hard_factor == 1 else f"{self.hard_factor} x "
        return f"{left} <= {factor}sum over pairs of {self.weight_name} x [wrong] (hard voting)"

    def check(self, n_classes: int) -> None:
        settings.choice("voting", self.voting, VOTING)


class CSOVORule(PairRule, tag="csovo_rule"):
    """The values are the costs."""


class WAPRule(PairRule, tag="wap_rule"):
    hard_factor = 2
    weight_name = "WAP weight"

    def values(self, costs: Array) -> Array:
        return wap_values(costs)


@dataclass(frozen=True)
class OneVsOneRule(PairRule, tag="one_vs_one_rule"):
    blend: ClassVar[float] = 1.0  # type: ignore[misc]
    counts_errors = True
