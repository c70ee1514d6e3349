"""What each answer is expected to cost, given the true class and the row."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._core.job import Job
from .._core.learner import Learner
from .._core.regrets import LARGEST_REGRET, WIDEST_GAP
from .._core.scorer import Encoded, Scorer, check_scorer
from .._features.batch import Batch
from .._features.standardising import StandardisedView
from .._features.views import Features, is_too_wide
from .._learners.linear.scorer import LinearScorer
from .._probability.evidence import Labelled
from .._records.record import Record, expect, expect_array
from .._runtime.arrays import Array, native
from .._runtime.compiler import compiled
from .._runtime.memory import BLOCK_BYTES, require_memory, spans
from .._runtime.simd.rows import dense
from .._runtime.workers import Demand
from .._targets.forms import Targets

_MOST_SLOPES = 1 << 20
_MUCH = 0.1  # of the costs' variance
_NOTICEABLE = 1e-3  # of that variance
_MOST_BENT_CLASSES = 20
_SIDE_TREES = 50  # in a forest that only corrects or reports


@dataclass(frozen=True, eq=False)
class Prices(Record, tag="prices"):
    """A cost matrix, or an estimate of one from per-example costs, which may vary with the features."""

    matrix: Array  # (n_truths, n_answers); within one prediction, maybe one such for each row
    trend: Scorer | None = None  # what to add to each cell, or to all, in multiples of `unit`
    limits: Array | None = None  # (2, n_truths, n_answers): the least and the most that a cell may be
    unit: float = 1.0
    bend: Scorer | None = None  # what the trend misses, of which `trust` is added too
    trust: float = 0.0

    def matrices(self, batch: Batch) -> Array:
        """(1 or n_rows, n_truths, n_answers)."""
        if self.limits is None:
            return self.matrix.reshape(-1, *self.matrix.shape[-2:])
        out = batch.repeated(np.zeros(self.matrix.size)).reshape(len(batch), *self.matrix.shape)
        for part, share in self._parts():
            batch.run(add_change, part.scores(batch), share, out)
        batch.run(apply_change, self.matrix, self.unit, self.limits, out)
        return out

    def regrets(self, batch: Batch) -> Array:
        """`matrices`, less the cheapest answer for each true class."""
        if self.limits is None and self.matrix.ndim == 2:
            return self._fixed_regrets
        return _less_the_cheapest(batch, self.matrices(batch))

    @cached_property
    def _fixed_regrets(self) -> Array:
        return _less_the_cheapest(Batch(None), self.matrix[None])

    def _parts(self) -> list[tuple[Scorer, float]]:
        return [(part, share) for part, share in ((self.trend, 1.0), (self.bend, self.trust)) if part is not None]

    def demand(self, length: int) -> Demand:
        total = Demand()
        for part, _ in self._parts():
            total = total.plus(part.demand(length)).plus(Demand(width=8 * self.matrix.size))
        return total

    def check(self, n_features: int, shape: tuple[int, int]) -> None:
        expect(self.matrix.dtype == np.float64 and self.matrix.shape == shape, "the price matrix")
        expect((self.matrix > -np.inf).all() and bool(self._parts()) == (self.limits is not None), "the price matrix")
        for part, share in self._parts():
            expect(0 <= share <= 1, "the price trend")
            check_scorer(part, n_features, 1 if part.n_problems == shape[1] == 1 else self.matrix.size)
        if self.limits is not None:
            expect_array(self.limits, np.float64, (2, *shape), "the price trend")


@compiled()
def add_change(scores: Array, share: float, out: Array) -> None:
    """The scores are one for each cell of a matrix, or one for each answer that serves every true class."""
    n_answers = out.shape[2]
    for row in range(len(out)):
        for truth in range(out.shape[1]):
            own = scores[row, truth * n_answers % scores.shape[1] :]
            for answer in range(n_answers):
                out[row, truth, answer] += share * own[answer]


@compiled()
def apply_change(matrix: Array, unit: float, limits: Array, out: Array) -> None:
    for row in range(len(out)):
        for truth in range(out.shape[1]):
            for answer in range(out.shape[2]):
                cost = matrix[truth, answer] + unit * out[row, truth, answer]
                out[row, truth, answer] = min(max(cost, limits[0, truth, answer]), limits[1, truth, answer])


def _less_the_cheapest(batch: Batch, matrices: Array) -> Array:
    out = batch.room(matrices.shape, np.float64)
    batch.run(subtract_cheapest, native(matrices), out)
    return out


@compiled()
def are_costs(matrices: Array) -> bool:
    """Whether none is NaN or -inf, and each true class has an answer that inf does not forbid."""
    for row in range(len(matrices)):
        for truth in range(matrices.shape[1]):
            has_answer = False
            for cost in matrices[row, truth]:
                if not cost > -np.inf:
                    return False
                has_answer |= cost < np.inf
            if not has_answer:
                return False
    return True


@compiled()
def subtract_cheapest(matrices: Array, out: Array) -> None:
    """It makes inf finite. So where every answer risks inf, the one that is least likely to has the least regret."""
    for row in range(len(matrices)):
        for truth in range(matrices.shape[1]):
            costs = matrices[row, truth]
            least = np.inf
            for cost in costs:
                least = min(least, cost)
            for answer in range(len(costs)):
                out[row, truth, answer] = min(costs[answer] - least, LARGEST_REGRET)


class FixedPrices(NamedTuple):
    """As `PriceTable`, for a cost matrix, which leaves nothing to estimate."""

    matrix: Array

    def prices(self, entries: Array) -> Prices:
        return Prices(self.matrix)

    def bent(self, prices: Prices, regressor: Learner | None) -> Prices:
        return prices

    def floor(self, regressor: Learner | None) -> None:
        return None


class PriceTable:
    """A job's per-example costs, from which `Prices` are estimated."""

    def __init__(self, job: Job, data: Labelled, learners: list[Learner]) -> None:
        self.job = job
        self.data = data
        self.learners = learners
        self.regrets, self.unit = _own_regrets(job.targets.take(data.rows))

    def prices(self, entries: Array) -> Prices:
        """Each class's mean cost above the cheapest answer, and a linear trend if one shows."""
        return self._by_class(self.data.take(entries), self.regrets[entries], self.unit)

    def needs_direct_estimate(self) -> bool:
        """Whether the regrets vary much even for one who knows the true class."""
        if self.job.targets.follow_the_class:
            return False
        missed = self._missed(self.prices(np.arange(len(self.regrets))), self.regrets, self.unit)
        return self._share_of_variance(missed, self.regrets) > _MUCH

    def bent(self, prices: Prices, regressor: Learner | None) -> Prices:
        """The prices of all entries, with a forest for each class on what they miss, trusted as it does out of bag."""
        data, targets = self.data, self.job.targets
        if regressor is None or not targets.has_labels or len(data.truths) > _MOST_BENT_CLASSES:
            return prices
        missed = self._missed(prices, self.regrets, self.unit)
        if self._share_of_variance(missed, self.regrets) < _NOTICEABLE:
            return prices
        trainer = self.job.trainer(regressor._with(n_trees=_SIDE_TREES))
        found = np.zeros(missed.shape)
        forests = []
        for truth in range(len(data.truths)):
            own = np.flatnonzero(data.labels == truth)
            if not len(own):  # its chance is 0, so anything will do
                forests.append(trainer.fit_regression(data.rows[:1], 0 * missed[:1], data.weight[:1]))
                continue
            forests.append(trainer.fit_regression(data.rows[own], missed[own], data.weight[own]))
            found[own] = trainer.scores(forests[-1], data.rows[own])
        agreement, spread = ((data.weight[:, None] * found * table).sum() for table in (missed, found))
        if agreement <= spread / 2:  # it would add more noise than it removes
            return prices
        limits = _limits(data, self.regrets) * self.unit if prices.limits is None else prices.limits
        trust = float(min(1, agreement / spread))
        return replace(prices, limits=limits, unit=self.unit, bend=Encoded.join(forests), trust=trust)

    def floor(self, regressor: Learner | None) -> Prices:
        """What each row's cheapest answer costs: by class as well or, if that leaves much, by the `regressor`."""
        least = self.job.targets.least()[self.data.rows, None]
        unit = float(abs(least).max()) or 1.0
        table = least / unit
        by_class = self._by_class(self.data, table, unit)
        if regressor is None or self._share_of_variance(self._missed(by_class, table, unit), table) <= _MUCH:
            return by_class
        trainer = self.job.trainer(regressor._with(n_trees=_SIDE_TREES))
        trend = trainer.fit_regression(self.data.rows, table, self.data.weight)
        zeros = np.zeros(by_class.matrix.shape)
        return Prices(zeros, trend, np.array([zeros + least.min(), zeros + least.max()]), unit)

    def _by_class(self, data: Labelled, table: Array, unit: float) -> Prices:
        features = self._trend_features
        shape = len(data.truths), table.shape[1]
        depth = 0 if features is None else features.width + 1
        means = np.zeros(shape)
        slopes = np.zeros((*shape, depth), np.float32)
        is_exact = np.zeros(shape, bool)
        for truth in np.unique(data.labels):
            members = np.flatnonzero(data.labels == truth)
            part, own = data.take(members), table[members]
            means[truth] = np.average(own, axis=0, weights=part.weight)
            if features is not None and len(own) > 2 * depth and np.ptp(own, axis=0).any():
                slopes[truth], is_exact[truth] = _regress(features, part, own - means[truth])
        if features is None or not slopes.any():
            return Prices(means * unit)
        trend = Encoded(features.encoding, LinearScorer(slopes.reshape(-1, depth)))
        limits = _limits(data, table) * unit
        limits[1, is_exact] = LARGEST_REGRET  # a cost that follows an amount goes on rising beyond the amounts seen
        return Prices(means * unit, trend, limits, unit)

    def _missed(self, prices: Prices, table: Array, unit: float) -> Array:
        """Each entry's row of the table, less what the prices say for its true class."""
        data = self.data
        X = self.job.views.table
        parts = []
        for span in spans(len(data.rows), BLOCK_BYTES // (8 * (prices.matrix.size + X.row_length))):
            matrices = prices.matrices(Batch(X.take(data.rows[span])))
            labels = data.labels[span]
            own_matrix = np.arange(len(labels)) if len(matrices) > 1 else 0
            parts.append(matrices[own_matrix, labels])
        return table - np.concatenate(parts) / unit

    def _share_of_variance(self, missed: Array, table: Array) -> float:
        if not np.ptp(table, axis=0).any():
            return 0.0
        weight = self.data.weight
        centred = table - np.average(table, axis=0, weights=weight)
        left, total = ((weight[:, None] * part**2).sum() for part in (missed, centred))
        return float(left / total) if total else 0.0

    @cached_property
    def _trend_features(self) -> Features | None:
        """Affine features, since a cost is often a share of some amount in X. None where a trend is out of reach."""
        job = self.job
        readers = [
            each for each in self.learners if each._abilities.view.reads_cells and not each._abilities.pretrained
        ]
        table = job.views.table
        if not readers or is_too_wide(table) or (table.sparse and all(job.features(each).sparse for each in readers)):
            return None
        features = job.views.features(StandardisedView(tails="clip", needs_dense=True))
        depth = features.width + 1
        return features if max(len(self.data.truths) * job.regrets.n_classes, depth) * depth <= _MOST_SLOPES else None


def _own_regrets(targets: Targets) -> tuple[Array, float]:
    """Each row's regrets as shares of the largest, and that. They keep the user's scale, to be reported on it."""
    n_rows, n_answers = len(targets.index), len(targets.classes)
    what = f"Modelling {n_rows:,} x {n_answers:,} costs"
    require_memory(24 * n_rows * n_answers, what, "Use a cost matrix, or a reduction such as CSOVO.")
    halves = targets.table[targets.index] * 0.5
    halves -= halves.min(axis=1, keepdims=True)
    is_forbidden = np.isinf(halves)
    largest = float(halves.max(where=~is_forbidden, initial=0)) or 0.5
    above = WIDEST_GAP if is_forbidden.any() else 1
    halves /= largest
    halves /= above
    halves[is_forbidden] = 1
    return halves, min(2 * largest * above, LARGEST_REGRET)


def _limits(data: Labelled, table: Array) -> Array:
    limits = np.zeros((2, len(data.truths), table.shape[1]))
    for truth in np.unique(data.labels):
        own = table[data.labels == truth]
        limits[:, truth] = own.min(axis=0), own.max(axis=0)
    return limits


def _regress(features: Features, part: Labelled, centred: Array) -> tuple[Array, Array]:
    """Each column's slopes, shrunk by the F statistic so that noise leaves next to nothing; and whether they fit."""
    depth = features.width + 1
    weight = part.weight / part.weight.mean()
    gram = np.zeros((depth, depth))
    moment = np.zeros((depth, centred.shape[1]))
    for span in spans(len(part.rows), BLOCK_BYTES // (8 * depth)):
        X = np.ones((len(weight[span]), depth))
        X[:, :-1] = dense(features.batch(part.rows[span]).X)  # not clipped, since the costs are not
        gram += (X.T * weight[span]) @ X
        moment += (X.T * weight[span]) @ centred[span]
    slopes = np.linalg.solve(gram + np.diag(1e-6 * gram.diagonal() + 1e-9), moment)
    explained = (slopes * moment).sum(axis=0)
    total = weight @ centred**2
    by_chance = (total - explained) * depth / (len(weight) - depth)
    kept = np.clip(1 - 2 * by_chance / np.maximum(explained, 1e-100), 0, 1)
    return (slopes * kept).T, kept * explained > (1 - _MUCH) * total
