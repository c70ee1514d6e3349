"""`SECOC`: sensitive error-correcting output codes."""

from dataclasses import KW_ONLY, dataclass

import numpy as np

from .._core.decoder import Decoder, Guarantee, masked
from .._core.learner import Trainer
from .._core.regrets import Regrets
from .._core.scorer import Scorer, check_scorer
from .._features.batch import Batch
from .._inputs import settings
from .._inputs.labels import show
from .._records.record import expect
from .._runtime.arrays import Array
from .._runtime.workers import Demand
from .margins import all_margins, weighted_errors
from .reduction import Reduction


def code_length(n_classes: int) -> int:
    return 1 << (n_classes - 1).bit_length()


def hadamard(table: Array) -> Array:
    """Each row times the matrix `H[s, k] = (-1) ** popcount(s & k)`, after padding to a power of two."""
    out = np.zeros((len(table), code_length(table.shape[1])))
    out[:, : table.shape[1]] = table
    for level in range(out.shape[1].bit_length() - 1):
        low, high = np.moveaxis(out.reshape(len(out), -1, 2, 1 << level), 2, 0)
        low[:], high[:] = low + high, low - high
    return out


def code_problems(costs: Array, n_thresholds: int) -> tuple[Array, Array, Array]:
    """A table and its column pairs, as a `Round` takes them: for each code row but 0, for each threshold."""
    total = costs.sum(axis=1, keepdims=True)
    subset_costs = (total + hadamard(costs)[:, 1:]) / 2
    thresholds = total * (np.arange(n_thresholds) + 0.5) / n_thresholds
    subset, threshold = np.divmod(np.arange(subset_costs.shape[1] * n_thresholds), n_thresholds)
    return np.concatenate([thresholds, subset_costs], axis=1), threshold, n_thresholds + subset


def code_scores(margins: Array, n_classes: int) -> Array:
    """Minus each class's estimated share of the total cost. Ties go by the summed margins."""
    length = code_length(n_classes)
    margins = margins.astype(np.float64).reshape(len(margins), length - 1, -1)
    n_thresholds = margins.shape[2]

    def decode(values: Array, row_zero: float) -> Array:
        return hadamard(np.insert(values.sum(axis=2), 0, row_zero, axis=1))[:, :n_classes]

    counted = decode(np.where(margins >= 0, 1.0, -1.0), n_thresholds)
    summed = decode(margins, 0)
    tie_break = summed / (3 + 3 * abs(summed).max(axis=1, keepdims=True))
    return -(counted + tie_break) / (length * n_thresholds)


def squared_shares(costs: Array, margins: Array) -> Array:
    """The shares of the bound on the *squared* regret. The last is that of the threshold grid."""
    length = code_length(costs.shape[1])
    n_thresholds = margins.shape[1] // (length - 1)
    total = costs.sum(axis=1, keepdims=True)
    table, first, second = code_problems(costs, n_thresholds)
    errors = weighted_errors(table[:, second] - table[:, first], margins)
    return np.concatenate([16 * total * errors / (length * n_thresholds), 2 * (total / n_thresholds) ** 2], axis=1)


@dataclass(frozen=True, eq=False)
class Codes(Decoder, tag="codes"):
    scorer: Scorer
    n_classes: int

    def demand(self, length: int) -> Demand:
        return self.scorer.demand(length).plus(Demand(width=4 * self.scorer.n_problems))

    def scores(self, batch: Batch, allowed: Array | None) -> Array:
        return masked(code_scores(self.scorer.scores(batch), self.n_classes), allowed)

    def guarantee(self, classes: Array) -> Guarantee:
        def shares(costs: Array, batch: Batch) -> Array:
            """The root of the squared bound, divided in the same proportions."""
            squared = squared_shares(costs - costs.min(axis=1, keepdims=True), all_margins(self.scorer, batch))
            return squared / np.sqrt(np.maximum(squared.sum(axis=1, keepdims=True), 1e-300))

        n_subsets = code_length(len(classes)) - 1
        names = []
        for code_row in range(1, n_subsets + 1):
            members = [(code_row & k).bit_count() % 2 == 0 for k in range(len(classes))]
            names += [f"subset {show(classes[members])}"] * (self.scorer.n_problems // n_subsets)
        return Guarantee("regret <= sqrt(16 S R + 2 S^2 / T^2) on each row", [*names, "threshold grid"], shares)

    def check(self, n_features: int, n_classes: int) -> None:
        n_subsets = code_length(n_classes) - 1
        expect(self.n_classes == n_classes, "the number of classes")
        check_scorer(self.scorer, n_features, max(1, self.scorer.n_problems // n_subsets) * n_subsets)


@dataclass(eq=False, repr=False)
class SECOC(Reduction):
    """Sensitive error-correcting output codes (Langford and Beygelzimer, 2005).

    For each subset of classes in a Hadamard code, binary problems ask whether the subset's share of a row's
    total cost is above each of several thresholds. The answers are decoded into each class's share.

    Parameters
    ----------
    n_thresholds : evenly spaced thresholds for each subset. Shares closer than their spacing are not told apart.
    blend : as for `CSOVO`.
    """

    _: KW_ONLY
    blend: float = 0.0
    n_thresholds: int = 16

    def _n_problems(self, n_classes: int) -> int:
        return (code_length(n_classes) - 1) * settings.whole("n_thresholds", self.n_thresholds)

    def _train(self, trainer: Trainer, regrets: Regrets, classes: Array) -> Codes:
        problems = code_problems(regrets.blended(self.blend).table, settings.whole("n_thresholds", self.n_thresholds))
        return Codes(trainer.fit(regrets.round(*problems)), len(classes))
