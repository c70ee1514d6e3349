"""`SECOC`: sensitive error-correcting output codes."""

from dataclasses import KW_ONLY, dataclass

import numpy as np

from .._core.decoder import Decoder, Guarantee, masked
from .._core.learner import Trainer
from .._core.regrets import Regrets
from .._core.scorer import Scorer, check_scorer
from .._features.batch import Batch
from .._help.estimators import describe_settings
from .._records.record import expect
from .._runtime import settings
from .._runtime.arrays import Array
from .._runtime.compiler import compiled
from .._runtime.memory import require_memory
from .._targets.forms import Targets
from .._targets.labels import MOST_PAIRED_CLASSES, show
from .margins import all_margins, weighted_errors
from .reduction import BaseReduction


def code_length(n_classes: int) -> int:
    return 1 << (n_classes - 1).bit_length()


@compiled()
def _hadamard(values: Array) -> None:
    """Multiply by the matrix `H[s, k] = (-1) ** popcount(s & k)`, in place. The length is a power of two."""
    half = 1
    while half < len(values):
        for start in range(0, len(values), 2 * half):
            for at in range(start, start + half):
                low, high = values[at], values[at + half]
                values[at], values[at + half] = low + high, low - high
        half *= 2


@compiled()
def _hadamard_rows(table: Array) -> None:
    for row in range(len(table)):
        _hadamard(table[row])


def code_problems(costs: Array, n_thresholds: int) -> tuple[Array, Array, Array]:
    """A table and its column pairs, as a `Round` takes them: for each code row but 0, for each threshold."""
    total = costs.sum(axis=1, keepdims=True)
    coded = np.zeros((len(costs), code_length(costs.shape[1])))
    coded[:, : costs.shape[1]] = costs
    _hadamard_rows(coded)
    subset_costs = (total + coded[:, 1:]) / 2
    thresholds = total * (np.arange(n_thresholds) + 0.5) / n_thresholds
    subset, threshold = np.divmod(np.arange(subset_costs.shape[1] * n_thresholds), n_thresholds)
    return np.concatenate([thresholds, subset_costs], axis=1), threshold, n_thresholds + subset


@compiled()
def code_scores(margins: Array, room: Array, out: Array) -> None:
    """Write minus each class's estimated share of the total cost. Ties go by the summed margins.

    `room` is (2, the code's length).
    """
    counted, summed = room[0], room[1]
    length = len(counted)
    n_thresholds = margins.shape[1] // (length - 1)
    for row in range(len(margins)):
        counted[0] = n_thresholds  # code row 0 is all the classes, whose share is above every threshold
        summed[0] = 0
        for subset in range(1, length):
            lead = 0
            total = 0.0
            for margin in margins[row, (subset - 1) * n_thresholds : subset * n_thresholds]:
                lead += 1 if margin >= 0 else -1
                total += np.float64(margin)
            counted[subset] = lead
            summed[subset] = total
        _hadamard(counted)
        _hadamard(summed)
        largest = 0.0
        for k in range(out.shape[1]):
            largest = max(largest, abs(summed[k]))
        for k in range(out.shape[1]):
            out[row, k] = -(counted[k] + summed[k] / (3 + 3 * largest)) / (length * n_thresholds)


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

    def scores(self, batch: Batch, allowed: Array | None) -> Array:
        scores = batch.empty(self.n_classes)
        room = batch.room((2, code_length(self.n_classes)), np.float64)
        batch.run(code_scores, self.scorer.scores(batch), room, scores)
        return masked(batch, scores, allowed)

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


@describe_settings
@dataclass(eq=False, repr=False)
class SECOC(BaseReduction):
    """Sensitive error-correcting output codes: each class's cost is decoded from questions about subsets of classes.

    For each subset of classes in a Hadamard code, two-class problems ask whether the subset's share of a row's total
    cost is above each of several thresholds. The answers are decoded into each class's share, and the least wins.

    Parameters
    ----------
    learner, cost_matrix, classes, categorical, columns, time, standardize
    n_jobs, random_state, verbose, executor, blend
    n_thresholds : int, default=16
        The number of evenly spaced thresholds for each subset. Shares closer than their spacing are not told apart.

    Attributes
    ----------
    classes_, decisions_, n_features_in_, feature_names_in_, columns_, learner_, converged_

    References
    ----------
    Langford and Beygelzimer, "Sensitive error correcting output codes", 2005.

    Examples
    --------
    >>> from csovo_numba import SECOC
    >>> X, y = [[1], [1], [1], [5], [9]] * 10, [0, 0, 1, 1, 2] * 10
    >>> too_low_is_dear = [[0, 1, 2], [5, 0, 1], [10, 5, 0]]
    >>> SECOC(cost_matrix=too_low_is_dear).fit(X, y).predict([[1], [9]]).tolist()
    [1, 2]
    """

    _: KW_ONLY
    blend: float = 0.0
    n_thresholds: int = 16

    def _n_problems(self, n_classes: int) -> int:
        return (code_length(n_classes) - 1) * settings.whole("n_thresholds", self.n_thresholds)

    def _most_classes(self) -> int:
        return MOST_PAIRED_CLASSES

    def _own_targets(self, targets: Targets) -> Targets:
        targets = super()._own_targets(targets)
        self._require_memory(*targets.table.shape)  # now, before any work on the costs or the rows
        return targets

    def _require_memory(self, n_rows: int, n_classes: int) -> None:
        n_thresholds = settings.whole("n_thresholds", self.n_thresholds)
        n_columns = 3 * code_length(n_classes) + 2 * n_thresholds  # that `code_problems` holds at once
        size = 8 * n_rows * n_columns + 32 * self._n_problems(n_classes)
        what = f"Coding {n_rows:,} x {n_classes:,} costs with {n_thresholds:,} thresholds"
        require_memory(size, what, "Use fewer rows or thresholds, or CostTree, which needs no code.")

    def _train(self, trainer: Trainer, regrets: Regrets, classes: Array) -> Codes:
        self._require_memory(*regrets.table.shape)
        problems = code_problems(regrets.blended(self.blend).table, self.n_thresholds)
        return Codes(trainer.fit(regrets.round(*problems)), len(classes))
