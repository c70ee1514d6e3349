"""What each answer is expected to cost, given the true class and the row."""

from dataclasses import dataclass

import numpy as np

from .._core.job import Job
from .._core.learner import Learner
from .._core.regrets import FREAK
from .._core.scorer import Encoded, Scorer, check_scorer
from .._features.batch import Batch
from .._features.standardising import StandardisedView
from .._features.views import Features
from .._learners.linear.scorer import LinearScorer
from .._records.record import Record, expect, expect_array
from .._runtime.arrays import Array
from .._runtime.memory import BLOCK_BYTES, spans
from .._runtime.simd.rows import dense
from .._runtime.workers import Demand
from .evidence import Labelled

_MOST_SLOPES = 1 << 20


@dataclass(frozen=True, eq=False)
class Prices(Record, tag="prices"):
    """A cost matrix, or an estimate of one from per-example costs, which may vary with the features."""

    matrix: Array  # (n_truths, n_answers)
    trend: Scorer | None = None  # for each cell, what to add, in multiples of `unit`
    limits: Array | None = None  # (2, n_truths, n_answers): the least and the most seen
    unit: float = 1.0

    def matrices(self, batch: Batch) -> Array:
        """(1 or n_rows, n_truths, n_answers)."""
        if self.trend is None or self.limits is None:
            return self.matrix[None]
        change = self.trend.scores(batch).astype(np.float64).reshape(-1, *self.matrix.shape)
        return np.clip(self.matrix + self.unit * change, *self.limits)

    def demand(self, length: int) -> Demand:
        if self.trend is None:
            return Demand()
        return self.trend.demand(length).plus(Demand(width=8 * self.matrix.size))

    def check(self, n_features: int, shape: tuple[int, int]) -> None:
        expect(self.matrix.dtype == np.float64 and self.matrix.shape == shape, "the price matrix")
        expect((self.matrix > -np.inf).all() and (self.trend is None) == (self.limits is None), "the price matrix")
        if self.trend is not None and self.limits is not None:
            check_scorer(self.trend, n_features, self.matrix.size)
            expect_array(self.limits, np.float64, (2, *shape), "the price trend")


def fit_prices(job: Job, data: Labelled, learners: list[Learner]) -> Prices:
    """The cost matrix; or each class's mean cost above the cheapest answer, and a linear trend if one shows."""
    if job.targets.matrix is not None:
        return Prices(job.targets.matrix.values)
    n_classes = len(data.truths)
    features = _trend_features(job, learners, n_classes)
    depth = 0 if features is None else features.width + 1
    means = np.zeros((n_classes, n_classes))
    limits = np.zeros((2, n_classes, n_classes))
    slopes = np.zeros((n_classes, n_classes, depth), np.float32)
    for truth in np.unique(data.labels):
        part = data.take(np.flatnonzero(data.labels == truth))
        regrets = _without_freaks(job.regrets.table[job.targets.index[part.rows]])
        means[truth] = np.average(regrets, axis=0, weights=part.weight)
        limits[0, truth] = regrets.min(axis=0)
        limits[1, truth] = regrets.max(axis=0)
        if features is not None and len(part.rows) > 2 * depth and np.ptp(regrets, axis=0).any():
            slopes[truth] = _regress(features, part, regrets - means[truth]).T
    unit = min(job.regrets.unit, 1e290) * 2
    if features is None or not slopes.any():
        return Prices(means * unit)
    trend = Encoded(features.encoding, LinearScorer(slopes.reshape(-1, depth)))
    return Prices(means * unit, trend, limits * unit, unit)


def _trend_features(job: Job, learners: list[Learner], n_classes: int) -> Features | None:
    """Affine features, since a cost is often a share of some amount in X. None where a trend is out of reach."""
    readers = [learner for learner in learners if learner._abilities.view.reads_cells]
    if not readers or (job.views.table.sparse and all(job.features(learner).sparse for learner in readers)):
        return None
    features = job.views.features(StandardisedView(tails="clip", needs_dense=True))
    depth = features.width + 1
    return features if max(n_classes**2, depth) * depth <= _MOST_SLOPES else None


def _without_freaks(regrets: Array) -> Array:
    """A cost far beyond the rest of its column is lowered to the largest of those."""
    freak = regrets > FREAK * (1 + np.median(regrets, axis=0))
    largest_usual = np.where(freak, 0, regrets).max(axis=0)
    return np.where(freak, largest_usual, regrets)


def _regress(features: Features, part: Labelled, centred: Array) -> Array:
    """Least squares, shrunk by the F statistic so that pure noise leaves next to nothing."""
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
    return slopes * np.clip(1 - 2 * by_chance / np.maximum(explained, 1e-100), 0, 1)
