"""What a search leaves behind: the winner's decoder, and the table of results."""

from dataclasses import dataclass

import numpy as np

from .._core.decoder import Decoder, Wrapper
from .._core.estimator import Estimator
from .._deciding.risk import Risk
from .._records.record import expect
from .._runtime.arrays import Array
from .._runtime.workers import Demand


@dataclass(frozen=True, eq=False)
class Selected(Wrapper, tag="selected"):
    chosen: Decoder
    candidates: tuple[Estimator, ...]
    best: int
    mean_cost: Array
    standard_error: Array
    companion: Risk | None = None  # gives probabilities if the winner has none to speak of

    @property
    def wrapped(self) -> Decoder:
        return self.chosen

    def demand(self, length: int) -> Demand:
        own = self.chosen.demand(length)
        return own if self.companion is None else own.plus(self.companion.demand(length))

    def check(self, n_features: int, n_classes: int) -> None:
        expect(0 <= self.best < len(self.candidates), "the chosen candidate")
        for column in (self.mean_cost, self.standard_error):
            expect(column.dtype == np.float64 and column.shape == (len(self.candidates),), "the table of results")
        self.chosen.check(n_features, n_classes)
        if self.companion is not None:
            self.companion.check(n_features, n_classes)
