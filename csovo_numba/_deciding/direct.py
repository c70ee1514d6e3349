"""Estimating per-example costs directly, for when a row's class says little about them, as with solvers' run times.

Such costs have heavy tails, and a leaf's mean is mostly the luck of one timeout. So the leaves hold the mean *root*
of each regret, and a rising curve, fitted on held-out rows, turns that back into an expected regret. The trees
take turns to split on the regrets, their roots and their ranks, which makes their mistakes less alike.

Answers share a curve only if their dear rows cost about the same. Else one's timeouts would be charged to the other.
"""

from dataclasses import dataclass

import numpy as np

from .._core.learner import Trainer
from .._core.scorer import Scorer, check_scorer
from .._core.trials import Trial
from .._features.batch import Batch
from .._features.curves import interpolate
from .._probability.evidence import Labelled
from .._records.record import Record, expect, expect_array, expect_positions
from .._runtime.arrays import Array
from .._runtime.compiler import compiled

_MOST_KNOTS = 12
_CELLS_PER_KNOT = 100
_ALIKE = 4  # a factor between the dear regrets of two answers


@dataclass(frozen=True, eq=False)
class Blend(Record, tag="blend"):
    """How estimated roots become regrets, and what `share` of the final estimate those are."""

    roots: Array
    regrets: Array  # at those roots, in the user's units
    share: float
    answers: Array | None = None  # that it is for; None is all

    def mix_into(self, batch: Batch, by_class: Array, roots: Array) -> None:
        answers = np.arange(by_class.shape[1], dtype=np.int64) if self.answers is None else self.answers
        batch.run(mix_in_roots, roots, answers, self.roots, self.regrets, self.share, by_class)

    def check(self, n_answers: int) -> None:
        for knots in (self.roots, self.regrets):
            expect_array(knots, np.float64, (max(1, self.roots.size),), "the curve of the regrets")
        expect(0 <= self.share <= 1, "the direct estimate's share")
        if self.answers is not None:
            expect_positions(self.answers, n_answers, "the curve of the regrets")


@compiled()
def mix_in_roots(roots: Array, answers: Array, knots: Array, heights: Array, share: float, regrets: Array) -> None:
    for row in range(len(regrets)):
        for k in answers:
            direct = interpolate(np.float64(roots[row, k]), knots, heights)
            regrets[row, k] = (1 - share) * regrets[row, k] + share * direct


@dataclass(frozen=True, eq=False)
class Direct(Record, tag="direct"):
    roots: Scorer
    blend: Blend
    more_blends: tuple[Blend, ...] = ()  # for the other answers

    def mix_into(self, batch: Batch, by_class: Array) -> None:
        roots = self.roots.scores(batch)
        for blend in (self.blend, *self.more_blends):
            blend.mix_into(batch, by_class, roots)

    def check(self, n_features: int, n_answers: int) -> None:
        check_scorer(self.roots, n_features, n_answers)
        for blend in (self.blend, *self.more_blends):
            blend.check(n_answers)


@dataclass(frozen=True)
class RootsTrial(Trial):
    """Regresses the roots of the entries' regrets."""

    data: Labelled
    regrets: Array  # in multiples of `unit`
    unit: float

    @property
    def task(self) -> str:
        return "roots"

    def fit(self, trainer: Trainer, entries: Array) -> Scorer:
        part, regrets = self.data.take(entries), self.regrets[entries]
        guides = [table - table.mean(axis=1, keepdims=True) for table in (regrets, np.sqrt(regrets), _ranks(regrets))]
        return trainer.fit_regression(part.rows, np.sqrt(regrets), part.weight, guides)

    def read(self, trainer: Trainer, model: Scorer, entries: Array) -> Array:
        return trainer.scores(model, self.data.rows[entries])


def fit_blends(by_class: Array, roots: Array, regrets: Array, weight: Array, unit: float) -> tuple[Blend, ...]:
    """From two held-out estimates and the `regrets` that came about. All but the result are in multiples of `unit`."""
    weight = weight / weight.max()
    blends = []
    for answers in _alike(regrets, weight):
        own, true = roots[:, answers], regrets[:, answers]
        knots, heights = _rising_curve(own.ravel(), true.ravel(), np.repeat(weight, len(answers)))
        apart, missed = (table - by_class[:, answers] for table in (np.interp(own, knots, heights), true))
        if len(answers) > 1:  # only the differences within a row decide anything
            apart -= apart.mean(axis=1, keepdims=True)
        agreement, spread = ((weight[:, None] * apart * table).sum() for table in (missed, apart))
        if share := float(np.clip(agreement / spread, 0, 1)) if spread else 0.0:
            blends.append(Blend(knots, heights * unit, share, answers))
    return tuple(blends)


def _alike(regrets: Array, weight: Array) -> list[Array]:
    """The answers in groups, by the regret that a random unit of each one's regrets is part of."""
    dear = weight @ regrets**2 / np.maximum(weight @ regrets, 1e-300)
    order = np.argsort(dear)
    return [
        np.sort(group) for group in np.split(order, 1 + np.flatnonzero(dear[order][1:] > _ALIKE * dear[order][:-1]))
    ]


def _rising_curve(x: Array, y: Array, weight: Array) -> tuple[Array, Array]:
    """The means of equally many points each, made to rise strictly, and carried on to 0 and to the largest root."""
    parts = np.array_split(x.argsort(kind="stable"), min(_MOST_KNOTS, 1 + len(x) // _CELLS_PER_KNOT))
    knots, heights = (np.array([np.average(z[part], weights=weight[part]) for part in parts]) for z in (x, y))
    heights = (np.maximum.accumulate(heights) + np.minimum.accumulate(heights[::-1])[::-1]) / 2
    knots = np.concatenate([[min(0, knots[0])], knots, [max(y.max() ** 0.5, knots[-1])]])
    heights = np.concatenate([[0], heights, [y.max()]])
    knots, firsts = np.unique(knots, return_index=True)
    return knots, np.maximum.accumulate(heights[firsts]) + 1e-3 * np.maximum(knots, 0) ** 2


def _ranks(table: Array) -> Array:
    """For each cell, how many in its row are smaller, less how many are larger."""
    ranks = np.zeros(table.shape)
    for column in table.T:
        ranks += np.sign(table - column[:, None])
    return ranks
