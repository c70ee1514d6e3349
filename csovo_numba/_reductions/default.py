"""The learner that is used when the user names none: a kernel machine or trees, whichever suits the data."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from .._core.decoder import Decoder
from .._core.folds import mean_and_error, stratified
from .._core.job import Job
from .._core.learner import Learner, Trainer
from .._core.priority import priority_sample
from .._core.regrets import Regrets
from .._learners.kernel.function import KERNEL_VIEW
from .._learners.kernel.svm import KernelSVM
from .._learners.linear.online import SGDSVM
from .._learners.neighbours import Noise, neighbour_noise
from .._learners.trees.boosting import GradientBoosting
from .._learners.trees.forest import RandomForest
from .._runtime.arrays import Array

Train = Callable[[Trainer, Regrets], Decoder]

_KERNEL_ROWS = 16_384  # the Gram matrix fills the default memory budget
_KERNEL_WORK = 2.5e10  # the sum over the problems of their rows, squared
_BOOSTED_PROBLEMS = 100  # a forest's work does not grow with the pairs
_FEWEST_FOR_TRIAL = 1000  # rows; a quarter of fewer could not tell two learners apart
_TRIAL_ROWS = 4096  # to train on, and as many to hold out
_CAUTION = 1.5  # standard errors by which the favourite must lose


class Defaults:
    """The two contenders for a job. `regrets` are the costs that the method trains with."""

    def __init__(self, job: Job, regrets: Regrets, n_problems: int) -> None:
        self.job = job
        self.regrets = regrets
        self.n_problems = n_problems
        self.features = job.views.features(KERNEL_VIEW)
        self.stakes = regrets.stakes()
        self.labels = regrets.table.argmin(axis=1)[regrets.index]

    @cached_property
    def noise(self) -> Noise:
        size = np.sqrt(self.stakes) * self.regrets.weight  # so that a few dear rows count, but not alone
        return neighbour_noise(self.features, self.regrets.rows, self.labels, size, self.job.workers)

    @cached_property
    def kernel(self) -> KernelSVM:
        C = _suited_c(self.noise, self.stakes, self.regrets.weight)
        return KernelSVM(C=C, max_rows=_most_rows(self.regrets, self.n_problems))

    def best(self, train: Train) -> Learner:
        """Nearest neighbours name a favourite, and a trial of the method `train` may overturn it."""
        if self.features.sparse:  # too wide to fill in
            return SGDSVM()
        trees, quick_trees = _trees(len(self.labels), self.n_problems)
        # Distances serve well if they part the classes cleanly, or far better than any one column does.
        favours_trees = self.noise.overall > max(0.2, self.noise.best_column / 1.5)
        if len(self.labels) >= _FEWEST_FOR_TRIAL and self.stakes.any():
            saving, doubt = self._trial(train, quick_trees)
            if abs(saving) > _CAUTION * doubt:
                favours_trees = saving > 0
        return trees if favours_trees else self.kernel

    def _trial(self, train: Train, trees: Learner) -> tuple[float, float]:
        """What trees save against the kernel on a held-out quarter of the rows, and the standard error of that."""
        kept, held = map(self._dearer_rows, stratified(self.labels, 4, self.job.seed)[0])
        kernel = self.kernel._with(max_rows=min(len(kept.rows), self.kernel.max_rows or _KERNEL_ROWS), tol=0.01)

        def paid(learner: Learner) -> Array:
            trainer = self.job.trainer(learner)
            return held.table[held.index, trainer.answers(train(trainer, kept), held.rows)]

        costs = self.job.workers.map(paid, [kernel, trees], stage="trials of a kernel and of trees", threaded=False)
        saving, doubt = mean_and_error(costs[0] - costs[1], held.weight)
        return float(saving), float(doubt)

    def _dearer_rows(self, entries: Array) -> Regrets:
        part = self.regrets.take(entries)
        drawn, factors = priority_sample((self.stakes[entries] + 1e-9) * part.weight, _TRIAL_ROWS, self.job.seed)
        return replace(part.take(drawn), weight=part.weight[drawn] * factors / factors.mean())


def _suited_c(noise: Noise, stakes: Array, weight: Array) -> float:
    """Clean classes repay a close fit; overlapping ones punish it. So do costs that rest on a few rows."""
    closeness = np.clip(2 * (1 - noise.overall) / max(noise.overall, 0.01), 0.5, 20)
    if not stakes.any():
        return float(closeness)
    weight = np.where(stakes > 0, weight / weight.max(), 0)
    evenness = np.average(stakes, weights=weight) ** 2 / np.average(stakes**2, weights=weight)  # Kish's, from 0 to 1
    return float(f"{closeness * evenness:.2g}")


def _most_rows(regrets: Regrets, n_problems: int) -> int | None:
    """As many as the kernel can afford, or None if that is all. A row takes no part in a pair whose costs tie."""
    table = regrets.table[regrets.index[:: 1 + len(regrets.index) // 256]]
    tied = np.diff(np.sort(table, axis=1), axis=1) == 0
    presence = min(1, 2 * (1 - tied.mean()))  # about the share of the pairs that a row is in
    most = min(_KERNEL_ROWS, math.isqrt(int(_KERNEL_WORK / max(n_problems * presence**2, 1))))
    return most if len(regrets.rows) > most else None


def _trees(n_rows: int, n_problems: int) -> tuple[Learner, Learner]:
    """The trees to use, and a quicker version for the trial. Very many rows allow fewer and longer steps."""
    if n_problems > _BOOSTED_PROBLEMS:
        return RandomForest(), RandomForest(50, min_rows=2)
    haste = round(min(3, max(1, (n_rows / 50_000) ** 0.5)), 1)
    trees = GradientBoosting(round(1000 / haste**2), learning_rate=round(0.1 * haste, 2))
    return trees, GradientBoosting(200, learning_rate=0.2, n_folds=3)
